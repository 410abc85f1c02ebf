from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

def each_term(
    formula: dict[str, Any], counts: ArrayLike, q: float, r: float, of_configurations: bool
) -> NDArray[np.float64]: ...
def family_penalty(formula: dict[str, Any], rows: float, q: float, r: float) -> float: ...
