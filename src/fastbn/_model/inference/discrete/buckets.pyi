from collections.abc import Sequence
from typing import final

import numpy as np
from numpy.typing import NDArray

@final
class Factors:
    def __init__(
        self, arities: Sequence[int], members: Sequence[Sequence[int]], entries: NDArray[np.float64]
    ) -> None: ...

@final
class BucketPlan:
    def __init__(self, families: Factors) -> None: ...
    def ask(
        self, targets: Sequence[int], wanted: Sequence[int], forced: Sequence[int], needs_likelihood: bool
    ) -> None: ...
