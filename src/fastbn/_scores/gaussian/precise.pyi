from collections.abc import Sequence
from typing import final

import numpy as np
from numpy.typing import NDArray

@final
class PreciseRows:
    def __init__(
        self,
        columns: Sequence[NDArray[np.float64]],
        places: NDArray[np.intp],
        weights: NDArray[np.float64],
        scales: Sequence[float],
        roundings: Sequence[float],
        priors: Sequence[float],
    ) -> None: ...
    @property
    def records(self) -> int: ...
    @property
    def is_reduced(self) -> bool: ...
    def reduce(self, first: int, end: int) -> None: ...
