from collections.abc import Iterable, Sequence
from typing import final

import numpy as np
from numpy.typing import NDArray

from fastbn._scores.parent_sets.sets import Floats, Ints, ParentSets
from fastbn._search.exact.cuts.inequalities import Inequality

@final
class Simplex:
    def __init__(self, sets: ParentSets, flag: Ints) -> None: ...
    @property
    def steps(self) -> float: ...
    @property
    def value(self) -> float: ...
    def load(
        self,
        rows: Iterable[Inequality],
        held: int,
        columns: Ints,
        costs: Floats,
        is_allowed: NDArray[np.bool_],
    ) -> None: ...
    def basis(self) -> tuple[Ints, NDArray[np.bool_]]: ...
    def start_from(self, columns: Ints, is_tight: Sequence[bool]) -> None: ...
    def run(self, ceiling: float, tolerance: float, most_steps: float) -> bool: ...
    def solution(self) -> tuple[Floats, Floats]: ...
    def trial(
        self, row: int, at: float, ceiling: float, tolerance: float, most_steps: float
    ) -> tuple[float, float]: ...
