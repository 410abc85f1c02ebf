from collections.abc import Sequence
from typing import final

import numpy as np
from numpy.typing import NDArray

from fastbn._scores.gaussian.scorer import GaussianScorer

@final
class Subsets:
    def __init__(
        self,
        scorer: GaussianScorer,
        child: int,
        required: Sequence[int],
        optional: Sequence[int],
        room: int,
        flag: NDArray[np.int32],
    ) -> None: ...
    def undominated(
        self, most_sets: int
    ) -> tuple[NDArray[np.float64], NDArray[np.int32], NDArray[np.int32]]: ...
    def best_of_all(self) -> tuple[NDArray[np.float64], NDArray[np.int32], NDArray[np.int32]]: ...
