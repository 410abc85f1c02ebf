from typing import final

import numpy as np
from numpy.typing import NDArray

@final
class Stepper:
    def __init__(self, optional: NDArray[np.bool_], max_parents: int, flag: NDArray[np.int32]) -> None: ...
