from typing import final

import numpy as np
from numpy.typing import NDArray

from fastbn._scores.family_scorer import FamilyScorer

def score_families(
    scorer: FamilyScorer,
    sums: NDArray[np.int64] | None,
    child: int,
    required: int,
    allowed: int,
    most_parents: int,
    scores: NDArray[np.float64],
    flag: NDArray[np.int32],
) -> None: ...

@final
class Posterior:
    def __init__(self, n: int, flag: NDArray[np.int32]) -> None: ...
    def weigh(self, child: int, scores: NDArray[np.float64]) -> None: ...
    def edges(self, probabilities: NDArray[np.float64]) -> None: ...
