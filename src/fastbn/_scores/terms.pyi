import numpy as np
from numpy.typing import NDArray

KINDS: tuple[str, ...]

def cell_terms(
    kind: int, ess: float, counts: NDArray[np.float64], q: float, r: float
) -> NDArray[np.float64]: ...
def configuration_terms(
    kind: int, ess: float, counts: NDArray[np.float64], q: float, r: float
) -> NDArray[np.float64]: ...
def family_penalty(kind: int, ess: float, rows: float, q: float, r: float) -> float: ...
