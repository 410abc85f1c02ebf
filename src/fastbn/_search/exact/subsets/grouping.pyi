from typing import final

from fastbn._scores.parent_sets.sets import ParentSets

@final
class Grouper:
    def __init__(self, sets: ParentSets) -> None: ...
    def partitions(self, size: int, count: int) -> list[tuple[tuple[int, ...], ...]]: ...
