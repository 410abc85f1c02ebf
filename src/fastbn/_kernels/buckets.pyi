from collections.abc import Sequence
from typing import final

import numpy as np
from numpy.typing import NDArray

@final
class Families:
    def __init__(
        self, arities: Sequence[int], members: Sequence[Sequence[int]], entries: NDArray[np.float64]
    ) -> None: ...

@final
class Plan:
    def __init__(self, families: Families) -> None: ...
    def ask(
        self, targets: Sequence[int], wanted: Sequence[int], forced: Sequence[int], needs_likelihood: bool
    ) -> None: ...
