"""A source whose children are scored by different sources: by their kind, or on different rows."""

import math
import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

import numpy as np

from fastbn._graph.constraints import Constraints
from fastbn._runtime.workers import Workers
from fastbn._scores.by_child import ByChild
from fastbn._scores.choices import Choices, Parents
from fastbn._scores.parent_sets.sets import BYTES_PER_SET, ParentSets
from fastbn._scores.source import Cost, Levels, TableSource


@dataclass(frozen=True)
class Part:
    source: TableSource
    children: list[int]


class CombinedSource(TableSource):
    """The parts number the variables alike. One in no part is given: it has no parents, and scores 0."""

    def __init__(
        self, names: tuple[str, ...], title: str, constraints: Constraints, parts: Sequence[Part]
    ) -> None:
        self.names, self.title, self.constraints, self.parts = names, title, constraints, parts
        self.tolerance = max((part.source.tolerance for part in parts), default=1e-9)
        self.records = max((part.source.records for part in parts), default=0)
        self.is_dense = any(part.source.is_dense for part in parts)
        self.continuous = frozenset(v for part in parts for v in part.source.continuous)
        self.edge_cost = max((part.source.edge_cost for part in parts), default=1.0)
        self._part_of = {v: number for number, part in enumerate(parts) for v in part.children}
        self._local = threading.local()
        whole = Choices.of(names, [True] * len(names), constraints)
        optional = np.zeros_like(whole.optional)
        for part in parts:
            own, varies = np.zeros_like(optional), np.array(part.source.varies)
            own[part.children] = whole.optional[part.children] & np.outer(varies[part.children], varies)
            required = [parents if v in part.children else () for v, parents in enumerate(whole.required)]
            part.source.choices = Choices(required, own, whole.max_parents)
            optional |= own
        self.choices = replace(whole, optional=optional)

    @property
    def varies(self) -> list[bool]:
        """A variable that can have no parents, or no children, adds nothing to the work of a proof."""
        optional = self.choices.optional
        return list(map(bool, np.ravel(optional.any(axis=0) & optional.any(axis=1))))

    @property
    def scorer(self) -> ByChild:
        if not hasattr(self._local, "scorer"):
            owners = [self._part_of.get(v) for v in range(len(self.names))]
            self._local.scorer = ByChild([part.source.scorer for part in self.parts], owners, self.tolerance)
        scorer: ByChild = self._local.scorer
        return scorer

    def parameters(self, child: int, parents: Parents) -> int:
        return (
            self.parts[self._part_of[child]].source.parameters(child, parents)
            if child in self._part_of
            else 0
        )

    def prepare(self, workers: Workers, memory: int, is_brief: bool = False) -> int:
        taken = 0
        for part in self.parts:
            taken += part.source.prepare(workers, memory - taken, is_brief)
        self._local = threading.local()
        return taken

    def levels(self, workers: Workers, has_bounds: bool = True) -> Levels:
        return _CombinedLevels(self, [part.source.levels(workers, has_bounds) for part in self.parts])

    def level_cycles(self, families: float, size: int) -> float:
        shares = (families * len(part.children) / len(self._part_of) for part in self.parts)
        return sum(
            part.source.level_cycles(share, size) for part, share in zip(self.parts, shares, strict=True)
        )

    def lattice_cost(self) -> Cost:
        costs = [part.source.lattice_cost() for part in self.parts]
        return Cost(sum(cost.cycles for cost in costs), max((cost.bytes for cost in costs), default=0))

    def lattice(self, workers: Workers, memory: int) -> ParentSets | None:
        found = []
        for part in self.parts:
            if (sets := part.source.lattice(workers, memory)) is None:
                return None
            found.append(sets)
        return self.joined(found)

    def joined(self, by_part: Sequence[ParentSets]) -> ParentSets:
        """Each child's sets, from its own part."""
        given = np.setdiff1d(np.arange(len(self.names)), list(self._part_of)).astype(np.int32)
        none, zeros = np.zeros(len(given), np.int32), np.zeros(len(given))
        pieces = [ParentSets(0, given, zeros, zeros, none, np.zeros(len(given) + 1, np.int64), none[:0], 0)]
        for part, sets in zip(self.parts, by_part, strict=True):
            pieces.append(sets.take(np.flatnonzero(np.isin(sets.children, part.children))))
        children, scores, parameters, edges, sizes, members = (
            np.concatenate([getattr(piece, name) for piece in pieces])
            for name in ("children", "scores", "parameters", "edges", "sizes", "members")
        )
        starts = np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])
        unsorted = ParentSets(
            len(self.names), children, scores, parameters, edges, starts, members, self.tolerance
        )
        return unsorted.take(np.argsort(children, kind="stable"))


class _CombinedLevels(Levels):
    """The parts' levels, in step."""

    def __init__(self, source: CombinedSource, levels: Sequence[Levels]) -> None:
        self._source, self._levels = source, levels
        # A part's bound includes what it makes of the other parts' children, which have only the empty set.
        self._foreign = math.fsum(
            sets.scores[~np.isin(sets.children, part.children)].sum()
            for part, sets in zip(source.parts, (own.parent_sets() for own in levels), strict=True)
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
            return False
        self.size, self.is_complete = self.size + 1, not self._open
        return True

    def parent_sets(self, memory: float = math.inf) -> ParentSets:
        found: list[ParentSets] = []
        for own in self._levels:
            found.append(own.parent_sets(memory - BYTES_PER_SET * sum(map(len, found))))
        return self._source.joined(found)

    def upper_bound(self) -> float:
        return sum(own.upper_bound() for own in self._levels) - self._foreign
