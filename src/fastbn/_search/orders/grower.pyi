from collections.abc import Iterable, Sequence
from typing import final

import numpy as np
from numpy.typing import NDArray

from fastbn._scores.family_scorer import FamilyScorer
from fastbn._search.orders.pool import Pool

@final
class Grower:
    def __init__(
        self,
        pool: Pool,
        scorer: FamilyScorer,
        optional: NDArray[np.bool_],
        max_parents: int,
        flag: NDArray[np.int32],
    ) -> None: ...
    def score_sets(self, requests: Iterable[tuple[int, Sequence[int]]]) -> float: ...
    def step(self, requests: Iterable[tuple[int, int, bool]]) -> float: ...
    def add_two(self, requests: Iterable[tuple[int, int, int, Sequence[int]]]) -> float: ...
    def start_over(self, requests: Iterable[tuple[int, int, bytes]]) -> float: ...
