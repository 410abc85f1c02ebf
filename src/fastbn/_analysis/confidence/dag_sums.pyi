from typing import final

import numpy as np
from numpy.typing import NDArray

from fastbn._scores.counting.scorer import Scorer

def score_families(
    scorer: Scorer,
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
