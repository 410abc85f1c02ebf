from collections.abc import Sequence
from typing import final

import numpy as np
from numpy.typing import NDArray

from fastbn._scores.counting.scorer import Scorer
from fastbn._scores.counting.set_sums import SetSums

@final
class ChildLevels:
    def __init__(
        self,
        scorer: Scorer,
        rule: int,
        child: int,
        required: Sequence[int],
        optional: Sequence[int],
        ceilings: NDArray[np.float64],
    ) -> None: ...
    @property
    def best(self) -> float: ...
    @property
    def open_bound(self) -> float: ...
    @property
    def found_sets(self) -> int: ...
    @property
    def proposals(self) -> int: ...
    @property
    def bytes(self) -> int: ...
    def parent_sets(self) -> tuple[NDArray[np.float64], NDArray[np.int32], NDArray[np.int32]]: ...
    def propose(self, scorer: Scorer, most: int, flag: NDArray[np.int32]) -> bool: ...
    def request(self, scorer: Scorer, known: SetSums, batch: SetSums, flag: NDArray[np.int32]) -> None: ...
    def judge(
        self, scorer: Scorer, known: SetSums, batch: SetSums, is_last: bool, flag: NDArray[np.int32]
    ) -> None: ...

def best_fits(scorer: Scorer, flag: NDArray[np.int32]) -> tuple[list[float], float]: ...
