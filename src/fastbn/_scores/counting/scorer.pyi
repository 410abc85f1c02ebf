from collections.abc import Sequence
from typing import Any, final

from fastbn._scores.counting.records import Records
from fastbn._scores.family_scorer import FamilyScorer

@final
class Scorer(FamilyScorer):
    def __init__(self, records: Records, formula: dict[str, Any], blanks: Sequence[int]) -> None: ...
    @property
    def records(self) -> Records: ...
    @property
    def columns(self) -> int: ...
