from collections.abc import Sequence
from typing import final

import numpy as np
from numpy.typing import NDArray

from fastbn._scores.counting.scorer import Scorer

@final
class ChildSets:
    def __init__(
        self,
        child: int,
        required: Sequence[int],
        optional: Sequence[int],
        score: float,
        ceiling: float,
        rule: int,
    ) -> None: ...
    @property
    def best(self) -> float: ...
    @property
    def open_bound(self) -> float: ...
    @property
    def found_sets(self) -> int: ...
    @property
    def bytes(self) -> int: ...
    def parent_sets(self) -> tuple[NDArray[np.float64], NDArray[np.int32], NDArray[np.int32]]: ...
    def estimate(self, scorer: Scorer, sample: int) -> float: ...
    def advance(self, scorer: Scorer, is_last: bool, most_sets: int, flag: NDArray[np.int32]) -> bool: ...
