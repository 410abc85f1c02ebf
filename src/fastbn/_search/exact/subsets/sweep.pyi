from collections.abc import Sequence
from typing import final

from fastbn._runtime.workers import Workers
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
    def run(self, floor: float, width: int, workers: Workers) -> list[int] | None: ...
