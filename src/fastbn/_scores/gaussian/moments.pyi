from collections.abc import Sequence
from typing import final

import numpy as np
from numpy.typing import NDArray

def add_products(
    values: NDArray[np.float64], weights: NDArray[np.float64], first: int, end: int, out: NDArray[np.float64]
) -> None: ...

@final
class Sample:
    def __init__(
        self,
        values: NDArray[np.float64],
        weights: NDArray[np.float64],
        codes: Sequence[NDArray[np.uint16] | None],
        arities: Sequence[int],
    ) -> None: ...
    @property
    def records(self) -> int: ...
    @property
    def columns(self) -> int: ...
