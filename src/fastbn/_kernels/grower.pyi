from collections.abc import Iterable, Sequence
from typing import final

import numpy as np
from numpy.typing import NDArray

from fastbn._kernels.pool import Pool
from fastbn._kernels.scorer import Scorer

@final
class Grower:
    def __init__(
        self,
        pool: Pool,
        scorer: Scorer,
        optional: NDArray[np.bool_],
        max_parents: int,
        flag: NDArray[np.int32],
    ) -> None: ...
    def plant(self, requests: Iterable[tuple[int, Sequence[int]]]) -> float: ...
    def step(self, requests: Iterable[tuple[int, int, bool]]) -> float: ...
    def leap(self, requests: Iterable[tuple[int, int, int, Sequence[int]]]) -> float: ...
