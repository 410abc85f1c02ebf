from collections.abc import Sequence
from typing import final

from fastbn._scores.family_scorer import FamilyScorer

@final
class ByChild(FamilyScorer):
    def __init__(
        self, scorers: Sequence[FamilyScorer], part_of: Sequence[int | None], tolerance: float
    ) -> None: ...
