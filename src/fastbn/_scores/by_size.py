"""The parent sets of a source that scores one family at a time, by rising size."""

import math
from collections.abc import Sequence

import numpy as np

from fastbn._runtime.workers import Workers
from fastbn._scores.parent_sets.sets import BYTES_PER_SET, ParentSets, TooManySets
from fastbn._scores.sizes import Sizes
from fastbn._scores.source import Levels, TableSource

_MOST_SIZE = 40  # parents: no level so deep is in reach


class BySize(Levels):
    """Of `children` alone. Every other variable has only the empty set, with a score of 0.

    Among sets that tie, that with the least product of `arities` comes first.
    """

    def __init__(
        self, source: TableSource, children: Sequence[int], arities: Sequence[int], workers: Workers
    ) -> None:
        self._source, self._choices, self._arities, self._workers = source, source.choices, arities, workers
        self._sizes = dict(zip(children, workers.map(self._first_level, children), strict=True))
        self._close(list(children))

    def forecast(self, reached: Sequence[float] | None) -> list[float]:
        return [self._families(size) for size in range(1, _MOST_SIZE + 1)]

    def propose(self, memory: int, most_families: float = math.inf) -> bool:
        families = self._families(self.size + 1)
        self.proposals = int(families)
        # Only the threads' children hold two levels at once.
        stored = [self._count(v, self.size + 1) for v in self._open if self._choices.room(v) > self.size + 1]
        held = sum(self._count(v, self.size) for v in self._open)
        found = sum(sizes.found_sets for sizes in self._sizes.values())
        self.bytes_needed = int(8 * (sum(stored) + held) + (12 + 4 * self.size) * 2 * found)
        return self.bytes_needed <= memory and families <= most_families and not self._workers.stopped

    def count(self) -> bool:
        def advance(v: int) -> None:
            is_last = self._choices.room(v) == self.size + 1
            self._sizes[v].advance(self._source.scorer, is_last, self._workers.flag)

        self._workers.map(advance, self._open)
        if self._workers.stopped:
            return False
        self.size += 1
        self._close(self._open)
        return True

    def parent_sets(self, memory: float = math.inf) -> ParentSets:
        if (count := sum(sizes.found_sets for sizes in self._sizes.values())) * BYTES_PER_SET > memory:
            raise TooManySets(count)
        empty = np.zeros(1), np.zeros(1, np.int32), np.zeros(0, np.int32)
        every = [
            self._sizes[v].parent_sets() if v in self._sizes else empty for v in range(len(self._arities))
        ]
        return ParentSets.of_families(every, self._arities, self._source.tolerance)

    def upper_bound(self) -> float:
        best = {v: sizes.best for v, sizes in self._sizes.items()}
        best |= {v: max(best[v], self._sizes[v].open_bound) for v in self._open}
        return sum(best.values()) + len(best) * self._source.tolerance

    def _close(self, children: list[int]) -> None:
        self._open = [v for v in children if self._sizes[v].live_share and self._choices.room(v) > self.size]
        self.is_complete = not self._open

    def _count(self, child: int, size: int) -> float:
        return float(min(math.comb(int(np.count_nonzero(self._choices.optional[child])), size), 10**30))

    def _families(self, size: int) -> float:
        open_now = (v for v in self._open if self._choices.room(v) >= size)
        return sum(self._count(v, size) * self._sizes[v].live_share for v in open_now)

    def _first_level(self, child: int) -> Sizes:
        return Sizes(
            self._source.scorer, child, self._choices.required[child], self._choices.optional_of(child)
        )
