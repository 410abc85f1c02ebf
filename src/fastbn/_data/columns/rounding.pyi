from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float64]

FEWEST_ROWS: int

def cuts_after(
    rising: _Floats, rows: _Floats | None, places: Iterable[int], moments: bool, centred: bool = False
) -> list[float]: ...
def summary(
    rising: _Floats, totals: _Floats | None, rows: _Floats | None, cuts: Sequence[float]
) -> tuple[tuple[float, ...], tuple[float, float], bool] | None: ...
def span_around(low: float, high: float) -> tuple[float, float]: ...
