from collections.abc import Sequence
from typing import Any, final

import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float64]

LANES: int

@final
class Steps:
    def __init__(self, families: Sequence[Any], weights: _Floats, parameters: int, sums: int) -> None: ...
    @property
    def completions(self) -> tuple[float, float]: ...
    def expect(
        self,
        parameters: _Floats,
        first: int,
        last: int,
        given: _Floats | None = None,
        posteriors: _Floats | None = None,
    ) -> tuple[_Floats, _Floats]: ...
    def maximise(self, sums: _Floats, prior: float) -> tuple[_Floats, NDArray[np.intc]]: ...
