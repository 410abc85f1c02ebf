from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

def peel(
    scatter: NDArray[np.float64],
    rows: float,
    price: float,
    optional: NDArray[np.bool_],
    required: Sequence[Sequence[int]],
    max_parents: int,
    flag: NDArray[np.int32],
) -> tuple[list[int], list[tuple[int, ...]]] | None: ...
