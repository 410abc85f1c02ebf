"""Parent sets and levels whose children are listed in different ways."""

import math
from collections.abc import Sequence
from itertools import zip_longest

import numpy as np

from fastbn._scores.parent_sets.sets import BYTES_PER_SET, ParentSets
from fastbn._scores.source import Levels, Source


def joined_sets(source: Source, children: Sequence[Sequence[int]], found: Sequence[ParentSets]) -> ParentSets:
    """The sets of `children[i]` from `found[i]`. Any other variable has the empty set, with a score of 0."""
    variables = len(source.names)
    given = np.setdiff1d(np.arange(variables), [v for own in children for v in own]).astype(np.int32)
    none, zeros = np.zeros(len(given), np.int32), np.zeros(len(given))
    pieces = [ParentSets(0, given, zeros, zeros, none, np.zeros(len(given) + 1, np.int64), none[:0], 0)]
    for own, sets in zip(children, found, strict=True):
        pieces.append(sets.take(np.flatnonzero(np.isin(sets.children, own))))
    owners, scores, parameters, edges, sizes, members = (
        np.concatenate([getattr(piece, name) for piece in pieces])
        for name in ("children", "scores", "parameters", "edges", "sizes", "members")
    )
    starts = np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])
    unsorted = ParentSets(variables, owners, scores, parameters, edges, starts, members, source.tolerance)
    return unsorted.take(np.argsort(owners, kind="stable"))


class JoinedLevels(Levels):
    """Several levels in step. `levels[i]` lists the sets of `children[i]`."""

    def __init__(self, source: Source, children: Sequence[Sequence[int]], levels: Sequence[Levels]) -> None:
        self._source, self._children, self._levels = source, children, levels
        # Each bound includes what it makes of the others' children, which have only one set in it.
        self._foreign = math.fsum(
            sets.scores[~np.isin(sets.children, own)].sum()
            for own, sets in zip(children, (level.parent_sets() for level in levels), strict=True)
        )
        self.is_complete = not self._open

    @property
    def _open(self) -> list[Levels]:
        return [own for own in self._levels if not own.is_complete]

    def forecast(self, reached: Sequence[float] | None) -> list[float]:
        return [
            sum(counts)
            for counts in zip_longest(*(own.forecast(reached) for own in self._open), fillvalue=0.0)
        ]

    def propose(self, memory: int, most_families: float = math.inf) -> bool:
        self.proposals = self.bytes_needed = 0
        for own in self._open:
            is_planned = own.propose(memory - self.bytes_needed, most_families - self.proposals)
            self.bytes_needed += own.bytes_needed
            self.proposals += own.proposals
            if not is_planned:
                return False
        self.is_complete = not self._open
        return True

    def count(self) -> bool:
        if not all(own.count() for own in self._open):
            self.bytes_needed = sum(own.bytes_needed for own in self._open)
            return False
        self.size, self.is_complete = self.size + 1, not self._open
        return True

    def parent_sets(self, memory: float = math.inf) -> ParentSets:
        found: list[ParentSets] = []
        for own in self._levels:
            found.append(own.parent_sets(memory - BYTES_PER_SET * sum(map(len, found))))
        return joined_sets(self._source, self._children, found)

    def upper_bound(self) -> float:
        return sum(own.upper_bound() for own in self._levels) - self._foreign
