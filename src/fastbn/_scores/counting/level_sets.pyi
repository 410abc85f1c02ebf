from collections.abc import Sequence
from typing import final

import numpy as np
from numpy.typing import NDArray

from fastbn._scores.counting.level_store import Level, Part
from fastbn._scores.counting.set_sums import SetSums

@final
class Extender:
    def __init__(
        self,
        sums: SetSums,
        rule: int,
        optional: NDArray[np.bool_],
        rooms: NDArray[np.int32],
        ceilings: NDArray[np.float64],
    ) -> None: ...
    def first_level(
        self, required: Sequence[int], children: Sequence[int], scores: Sequence[float]
    ) -> Level: ...
    def extend(
        self, level: Level, bases: range, ends: range, scores: bool, most_bytes: float, most_sets: int
    ) -> Part: ...
