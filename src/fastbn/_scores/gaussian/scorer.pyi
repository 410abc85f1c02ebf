from typing import final

from fastbn._scores.family_scorer import FamilyScorer
from fastbn._scores.gaussian.statistics import Statistics

@final
class GaussianScorer(FamilyScorer):
    def __init__(self, statistics: Statistics, most_bytes: float) -> None: ...
    @property
    def was_floored(self) -> bool: ...
