from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

class Tester:
    def outcomes(
        self,
        x: int,
        given: Sequence[int],
        targets: Sequence[int],
        flag: NDArray[np.int32],
        alpha: float = 0.0,
    ) -> list[tuple[int, float, float, float, float, float]]: ...
    def separate(
        self,
        x: int,
        pool: Sequence[int],
        size: int,
        targets: Sequence[int],
        least_rows: Sequence[float],
        alpha: float,
        flag: NDArray[np.int32],
        tried: int = 0,
    ) -> tuple[dict[int, tuple[float, list[int]]], list[float]]: ...
