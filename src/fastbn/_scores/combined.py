"""A source whose children are scored by different sources: by their kind, or on different rows."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fastbn._graph.constraints import Constraints
from fastbn._runtime.workers import Workers
from fastbn._scores.by_child import ByChild
from fastbn._scores.choices import Choices, Parents
from fastbn._scores.joined import JoinedLevels, joined_sets
from fastbn._scores.parent_sets.sets import ParentSets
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
        self.patience = min((part.source.patience for part in parts), default=1.0)
        self.counting_share = min((part.source.counting_share for part in parts), default=self.counting_share)
        self._part_of = {v: number for number, part in enumerate(parts) for v in part.children}
        self._local = threading.local()
        whole = Choices.of(names, [True] * len(names), constraints)
        optional = np.zeros_like(whole.optional)
        for part in parts:
            own, varies = whole.only(part.children), np.array(part.source.varies)
            own.optional[~varies] = own.optional[:, ~varies] = False
            part.source.choices = own
            optional |= own.optional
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

    def is_floored(self, child: int, parents: Parents) -> bool:
        return child in self._part_of and self.parts[self._part_of[child]].source.is_floored(child, parents)

    def prepare(self, workers: Workers, memory: int, is_brief: bool = False) -> int:
        taken = 0
        for part in self.parts:
            taken += part.source.prepare(workers, memory - taken, is_brief)
        self._local = threading.local()
        return taken

    def guess(self, workers: Workers) -> tuple[list[int], list[Parents]] | None:
        return self.parts[0].source.guess(workers) if len(self.parts) == 1 else None

    def levels(self, workers: Workers, has_bounds: bool = True) -> Levels:
        levels = [part.source.levels(workers, has_bounds) for part in self.parts]
        return JoinedLevels(self, [part.children for part in self.parts], levels)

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
        return joined_sets(self, [part.children for part in self.parts], found)
