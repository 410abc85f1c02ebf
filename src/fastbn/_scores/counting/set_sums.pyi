from typing import final

import numpy as np
from numpy.typing import NDArray

from fastbn._scores.counting.scorer import Scorer

@final
class Layout:
    def __init__(self, scorer: Scorer, table_bytes: float, flag: NDArray[np.int32]) -> None: ...

@final
class SetSums:
    def __init__(self, scorer: Scorer, layout: Layout, flag: NDArray[np.int32]) -> None: ...
