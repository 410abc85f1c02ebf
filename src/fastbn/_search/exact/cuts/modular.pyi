import numpy as np
from numpy.typing import NDArray

from fastbn._search.exact.cuts.inequalities import Inequalities, Inequality

def modular_cuts(
    store: Inequalities,
    tight: list[Inequality],
    columns: NDArray[np.int32],
    weights: NDArray[np.float64],
    p: int,
    light: float,
    most: int,
    seed: int,
) -> list[Inequality]: ...
