from typing import final

from fastbn._independence.columns import Prepared
from fastbn._independence.tester import Tester

@final
class RegressionTester(Tester):
    def __init__(self, prepared: Prepared, counts: Tester | None) -> None: ...
