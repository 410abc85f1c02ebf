import numpy as np
from numpy.typing import NDArray

def divergences(
    arities: NDArray[np.int64],
    joints: NDArray[np.float64],
    counts: NDArray[np.int64],
    dags: NDArray[np.uint32],
    ess: float,
) -> NDArray[np.float64]: ...
def hamming_distances(truths: NDArray[np.uint32], dags: NDArray[np.uint32]) -> NDArray[np.int64]: ...
