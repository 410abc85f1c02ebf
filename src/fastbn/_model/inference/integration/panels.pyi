from typing import final

import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float64]

BEND: float

@final
class Panels:
    def __init__(
        self,
        curves: _Floats,
        places: NDArray[np.intp],
        firsts: _Floats,
        seconds: _Floats,
        noises: _Floats,
        peaks: _Floats,
        ends: NDArray[np.intp],
    ) -> None: ...
    def integrals(self, lows: _Floats, highs: _Floats, limits: _Floats, tolerance: float) -> _Floats: ...
