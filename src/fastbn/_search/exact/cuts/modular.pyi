from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fastbn._search.exact.cuts.inequalities import Inequalities

def modular_cuts(
    store: Inequalities,
    numbers: Sequence[int],
    columns: NDArray[np.int32],
    weights: NDArray[np.float64],
    p: int,
    light: float,
    most: int,
    seed: int,
) -> list[int]: ...
