"""A source of family scores: all that search and proof know of a table or a file."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

from fastbn._graph.constraints import Constraints
from fastbn._graph.dag import DAG
from fastbn._runtime.workers import Workers
from fastbn._scores.choices import Choices, Parents
from fastbn._scores.family_scorer import FamilyScorer
from fastbn._scores.parent_sets.sets import ParentSets


class Cost(NamedTuple):
    cycles: float
    bytes: float


class Levels(ABC):
    """Lists parent sets by rising size: after `size` calls of `propose` and `count`, all up to that size."""

    size = 0  # in optional parents
    is_complete = False
    proposals = 0  # the families of the level last proposed
    bytes_needed = 0  # for that level

    def forecast(self, reached: Sequence[float] | None) -> list[float]:
        """About how many families each level has, given the family scores that a search `reached`."""
        return []

    def propose(self, memory: int, most_families: float = math.inf) -> bool:
        """Plan the next level. False, for good, if it is stopped or passes either limit."""
        return True

    def count(self) -> bool:
        """Score the proposed level. False, for good, if it is stopped."""
        return True

    @abstractmethod
    def parent_sets(self, memory: float = math.inf) -> ParentSets:
        """Those so far that beat all their subsets."""

    @abstractmethod
    def upper_bound(self) -> float:
        """A bound on every DAG that the choices allow, however little has been counted."""


class Source(ABC):
    """Variables are numbered as in `names`, in a way that does not depend on the order of the columns."""

    names: tuple[str, ...]
    constraints: Constraints
    title: str
    tolerance: float  # scores that are this close tie
    records = 0  # that are read to score a family
    stands_in = False  # for a source that the time was too short to make, so it is not to be searched
    counting_share = 0.5  # of the time limit, that the method "auto" may spend on listing parent sets
    is_dense = False  # so many parent sets beat their subsets that no search could hold a pool of them

    @property
    def varies(self) -> list[bool]:
        """For each variable, whether an edge to or from it can ever help."""
        return [True] * len(self.names)

    @cached_property
    def choices(self) -> Choices:
        return Choices.of(self.names, self.varies, self.constraints)

    @cached_property
    def start(self) -> list[Parents]:
        """A DAG that is allowed."""
        return self.parents_in(self.constraints.required)

    @abstractmethod
    def family_score(self, child: int, parents: Parents) -> float:
        """Minus infinity for a family that the source excludes."""

    @abstractmethod
    def parameters(self, child: int, parents: Parents) -> int: ...

    def is_floored(self, child: int, parents: Parents) -> bool:
        """Whether the family has a variance that is held at the precision of its column."""
        return False

    @abstractmethod
    def levels(self, workers: Workers, has_bounds: bool = True) -> Levels: ...

    def level_cycles(self, families: float, size: int) -> float:
        """The modelled cost of scoring `families` with `size` optional parents."""
        return 0.0

    def lattice_cost(self) -> Cost:
        return Cost(math.inf, math.inf)

    def lattice(self, workers: Workers, memory: int) -> ParentSets | None:
        """Every parent set that beats its subsets, from one pass over all subsets. None if stopped."""
        raise NotImplementedError

    def prepare(self, workers: Workers, memory: int, is_brief: bool = False) -> int:
        """Get ready to score many families, and return how much of `memory` that took."""
        return 0

    def parents_in(self, dag: DAG) -> list[Parents]:
        number = {name: v for v, name in enumerate(self.names)}
        return [tuple(sorted(number[parent] for parent in dag.parents(name))) for name in self.names]

    def dag_of(self, parents: Sequence[Parents], nodes: Sequence[str]) -> DAG:
        return DAG([(self.names[p], self.names[v]) for v, own in enumerate(parents) for p in own], nodes)

    def family_scores(self, parents: Sequence[Parents]) -> list[float]:
        return [self.family_score(child, own) for child, own in enumerate(parents)]


class TableSource(Source):
    """A source that can score any family on demand."""

    continuous: frozenset[int] = frozenset()  # the children that it scores by regression
    # Makes a far cheaper source, whose best network is a good start for a dense one.
    sketch: "Callable[[Workers], TableSource] | None" = None
    patience = 1.0  # of a search that no longer gains: less where families are dear
    edge_cost = 1.0  # about what one of their parents must gain: the scale of a search's temperatures

    @property
    @abstractmethod
    def scorer(self) -> FamilyScorer:
        """The calling thread's own."""

    def guess(self, workers: Workers) -> tuple[list[int], list[Parents]] | None:
        """An order and an allowed network under it, where the source has a quick way to a good one."""
        return None

    def family_score(self, child: int, parents: Parents) -> float:
        return self.scorer.family_score(child, parents)
