from collections.abc import Sequence
from typing import final

from fastbn._runtime.workers import Workers
from fastbn._scores.parent_sets.sets import ParentSets
from fastbn._search.exact.proof import Prices
from fastbn._search.exact.subsets.patterns import Pattern

@final
class BestParents:
    def __init__(self, sets: ParentSets) -> None: ...

@final
class Sweep:
    def __init__(
        self, parents: BestParents, partitions: Sequence[Sequence[Pattern]], prices: Prices | None = None
    ) -> None: ...
    @property
    def dropped(self) -> float: ...
    @property
    def expanded(self) -> float: ...
    def run(self, floor: float, width: int, workers: Workers, gives_up: bool = False) -> list[int] | None: ...
