from collections.abc import Sequence
from typing import final

import numpy as np
from numpy.typing import NDArray

from fastbn._scores.counting.scorer import Scorer

@final
class Lattice:
    def __init__(
        self, scorer: Scorer, constants: int, sums: NDArray[np.int64], flag: NDArray[np.int32], seen: int = -1
    ) -> None: ...
    def sum_by_partitions(self, free: int, mask: int) -> None: ...
    def sum_by_margins(self, fixed: int, mask: int) -> None: ...
    def parent_sets(
        self, child: int, required: Sequence[int], optional: Sequence[int], most_optional: int, most_sets: int
    ) -> tuple[NDArray[np.float64], NDArray[np.int32], NDArray[np.int32]]: ...
