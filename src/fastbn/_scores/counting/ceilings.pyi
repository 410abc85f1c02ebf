import numpy as np
from numpy.typing import NDArray

from fastbn._scores.counting.scorer import Scorer

def best_fits(scorer: Scorer, flag: NDArray[np.int32]) -> tuple[list[float], float]: ...
