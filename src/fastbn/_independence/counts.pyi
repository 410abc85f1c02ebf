from collections.abc import Sequence
from typing import final

from fastbn._independence.tester import Tester
from fastbn._scores.counting.records import Records

@final
class CountTester(Tester):
    def __init__(self, records: Records, blanks: Sequence[int], is_plain: bool = False) -> None: ...
