from typing import final

import numpy as np
from numpy.typing import NDArray

from fastbn._scores.parent_sets.sets import ParentSets

@final
class Separator:
    def __init__(self, sets: ParentSets, seed: int = 0) -> None: ...
    @property
    def steps(self) -> float: ...
    def broken(
        self,
        indices: NDArray[np.int32],
        weights: NDArray[np.float64],
        most_k: int,
        peels: int,
        flag: NDArray[np.int32],
    ) -> list[tuple[float, int, tuple[int, ...]]]: ...
