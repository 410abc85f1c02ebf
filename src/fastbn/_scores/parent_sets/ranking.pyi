from typing import Any

import numpy as np
from numpy.typing import NDArray

def by_tie_rule(
    levels: NDArray[np.int64], parameters: NDArray[np.float64], sizes: NDArray[np.int64], names: NDArray[Any]
) -> NDArray[np.intp]: ...
def undominated(sets: object) -> NDArray[np.bool_]: ...
