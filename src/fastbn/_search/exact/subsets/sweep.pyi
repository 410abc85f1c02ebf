from collections.abc import Sequence
from typing import final

import numpy as np
from numpy.typing import NDArray

from fastbn._scores.parent_sets.sets import ParentSets
from fastbn._search.exact.subsets.patterns import Pattern

@final
class BestParents:
    def __init__(self, sets: ParentSets) -> None: ...

@final
class Sweep:
    def __init__(self, parents: BestParents, partitions: Sequence[Sequence[Pattern]]) -> None: ...
    @property
    def dropped(self) -> float: ...
    def run(self, floor: float, width: int, flag: NDArray[np.int32]) -> list[int] | None: ...
