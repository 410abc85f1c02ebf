from collections.abc import Sequence
from typing import final

import numpy as np
from numpy.typing import NDArray

from fastbn._scores.family_scorer import FamilyScorer
from fastbn._scores.gaussian.statistics import Statistics

@final
class GaussianScorer(FamilyScorer):
    def __init__(self, statistics: Statistics, most_bytes: float, ceilings: NDArray[np.float64]) -> None: ...
    def least_variance(self, child: int, parents: Sequence[int]) -> float: ...
    def is_sound_table(self) -> bool: ...
    @property
    def was_floored(self) -> bool: ...
