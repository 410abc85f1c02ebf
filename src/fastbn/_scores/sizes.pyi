from collections.abc import Sequence
from typing import final

import numpy as np
from numpy.typing import NDArray

from fastbn._scores.family_scorer import FamilyScorer

@final
class Sizes:
    def __init__(
        self,
        scorer: FamilyScorer,
        child: int,
        required: Sequence[int],
        optional: Sequence[int],
    ) -> None: ...
    @property
    def best(self) -> float: ...
    @property
    def open_bound(self) -> float: ...
    @property
    def live_share(self) -> float: ...
    @property
    def found_sets(self) -> int: ...
    def parent_sets(self) -> tuple[NDArray[np.float64], NDArray[np.int32], NDArray[np.int32]]: ...
    def advance(self, scorer: FamilyScorer, is_last: bool, flag: NDArray[np.int32]) -> None: ...
