import numpy as np
from numpy.typing import NDArray

def enumerate_dags(nodes: int) -> NDArray[np.uint8]: ...
def best_row(
    table: NDArray[np.uint8], scores: NDArray[np.float64], parameters: NDArray[np.float64], tolerance: float
) -> int: ...
