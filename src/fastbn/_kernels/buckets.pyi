from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

class Families:
    def __init__(
        self, arities: Sequence[int], members: Sequence[Sequence[int]], entries: NDArray[np.float64]
    ) -> None: ...

class Plan:
    def __init__(self, families: Families) -> None: ...
    def ask(
        self, targets: Sequence[int], wanted: Sequence[int], forced: Sequence[int], needs_likelihood: bool
    ) -> None: ...
