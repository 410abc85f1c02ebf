from collections.abc import Iterable
from typing import final

import numpy as np
from numpy.typing import NDArray

from fastbn._scores.parent_sets.sets import ParentSets

@final
class Pattern:
    def __init__(self, sets: ParentSets, group: Iterable[int], low_bits: int) -> None: ...
    @property
    def best(self) -> NDArray[np.float64]: ...
    @property
    def members(self) -> tuple[int, ...]: ...
    @property
    def levels(self) -> int: ...
    @property
    def whole(self) -> float: ...
    def fill(self, level: int, share: int, shares: int, flag: NDArray[np.int32]) -> None: ...
