from collections.abc import Container

import numpy as np
from numpy.typing import NDArray

def read_decimals(
    data: bytes,
    start: int,
    sep: int,
    slots: NDArray[np.intc],
    values: NDArray[np.float64],
    gaps: Container[bytes],
) -> int: ...
