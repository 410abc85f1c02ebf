"""Means and covariances as a source of family scores."""

import math
import threading
from collections.abc import Sequence
from functools import cached_property

from fastbn._graph.constraints import Constraints
from fastbn._graph.parameters import family_parameters
from fastbn._runtime.workers import Workers
from fastbn._scores.choices import Parents
from fastbn._scores.gaussian.levels import GaussianLevels, gaussian_sets
from fastbn._scores.gaussian.scorer import GaussianScorer
from fastbn._scores.gaussian.statistics import Statistics
from fastbn._scores.gaussian.subsets import Subsets
from fastbn._scores.parent_sets.sets import BYTES_PER_SET, Floats, Ints, ParentSets, TooManySets
from fastbn._scores.source import Cost, TableSource

_CYCLES_PER_SUBSET, _CYCLES_PER_BGE_SUBSET = 20, 80  # measured, with the sets that are kept
_MOST_FOR_EVERY_SUBSET = 31  # candidates, whose table then takes 17 GB
_FEWEST_FOR_BOUNDS = 13  # candidates: with fewer, every subset is as quick
_KEPT_BYTES = 100_000_000  # of moments by configuration, on each thread


class GaussianSource(TableSource):
    """It scores `children`, which are continuous. Any variable may be their parent."""

    is_dense = True

    def __init__(
        self,
        names: tuple[str, ...],
        statistics: Statistics,
        title: str,
        constraints: Constraints,
        children: Sequence[int],
    ) -> None:
        self.names, self.title, self.constraints = names, title, constraints
        self.statistics, self.children, self.tolerance = statistics, children, statistics.tolerance
        self.records = 0 if statistics.sample is None else statistics.sample.records
        self.continuous = frozenset(children)
        price = (
            math.log(statistics.rows) / 2 if statistics.is_bge else statistics.price + statistics.edge_price
        )
        self.edge_cost = max(price, 1.0)
        self._continuous = set(statistics.continuous)
        self._local = threading.local()
        self._kept_bytes = _KEPT_BYTES

    @property
    def varies(self) -> list[bool]:
        return [arity > 1 or v in self._continuous for v, arity in enumerate(self.statistics.arities)]

    @property
    def scorer(self) -> GaussianScorer:
        if not hasattr(self._local, "scorer"):
            self._local.scorer = GaussianScorer(self.statistics, self._kept_bytes)
        scorer: GaussianScorer = self._local.scorer
        return scorer

    def parameters(self, child: int, parents: Parents) -> int:
        discrete = [self.statistics.arities[parent] for parent in parents if parent not in self._continuous]
        return family_parameters(None, math.prod(discrete), len(parents) - len(discrete))

    def prepare(self, workers: Workers, memory: int, is_brief: bool = False) -> int:
        if self.statistics.sample is None or is_brief:
            return 0
        # What is kept changes only the speed, so it may depend on the threads. What is returned may not.
        taken = min(2 * _KEPT_BYTES, memory // 2)
        self._kept_bytes, self._local = taken // workers.threads, threading.local()
        return taken

    def levels(self, workers: Workers, has_bounds: bool = True) -> GaussianLevels:
        return GaussianLevels(self.statistics, lambda: self.scorer, self.children, self.choices, workers)

    def level_cycles(self, families: float, size: int) -> float:
        each = 80 + (size + 1) ** 2 * (size + 13) / 6
        discrete = [arity for v, arity in enumerate(self.statistics.arities) if v not in self._continuous]
        if not discrete:
            return families * each
        # Each set of discrete parents takes a pass over the rows, and then multiplies the lines to fit.
        configurations = min(
            (1 + sum(arity - 1 for arity in discrete) / len(self.names)) ** size, self.records / 3
        )
        passes = (len(discrete) / len(self.names)) ** size * (20 + len(self._continuous) ** 2)
        return families * (each * max(configurations, 1) + passes * self.records / len(self.children))

    def lattice_cost(self) -> Cost:
        return self._lattice_cost

    def lattice(self, workers: Workers, memory: int) -> ParentSets | None:
        choices, most = self.choices, memory // BYTES_PER_SET
        families: dict[int, tuple[Floats, Ints, Ints]] = {}

        def list_sets(v: int) -> None:
            room = most - sum(len(own[0]) for own in list(families.values()))
            if room >= 0:
                subsets = Subsets(
                    self.scorer, v, choices.required[v], choices.optional_of(v), choices.room(v), workers.flag
                )
                families[v] = subsets.best_of_all() if self._needs_only_best(v) else subsets.undominated(room)

        at_once = len(self.children) if self._lattice_cost.bytes * workers.threads / 2 <= memory else 2
        for first in range(0, len(self.children), at_once):
            workers.map(list_sets, self.children[first : first + at_once])
        if workers.stopped:
            return None
        if sum(len(own[0]) for own in families.values()) > most:
            raise TooManySets(most + 1)
        return gaussian_sets(families, self.statistics)

    @cached_property
    def _lattice_cost(self) -> Cost:
        """For two threads."""
        statistics, choices, cycles, size = self.statistics, self.choices, 0.0, 0.0
        for v in self.children:
            candidates = choices.optional_of(v)
            count = len(candidates)
            if not self._continuous.issuperset([*candidates, *choices.required[v]]):
                return Cost(math.inf, math.inf)
            if self._needs_only_best(v):
                # Bounds fail until the penalty of more parents outweighs what the candidates fit by chance.
                chance = count / 2 * statistics.rows / max(statistics.rows - count, 1)
                price = statistics.price + statistics.edge_price
                depth = min(math.ceil(chance / max(price, 1e-9)), choices.room(v), count // 4)
                cycles += min(math.comb(count // 2, depth), 10**30) * count**3 / 6
                size = max(size, 8 * count**3)
            elif count <= _MOST_FOR_EVERY_SUBSET:
                cycles += 2**count * (_CYCLES_PER_BGE_SUBSET if statistics.is_bge else _CYCLES_PER_SUBSET)
                size = max(size, 8 * 2**count)
            else:
                return Cost(math.inf, math.inf)
        return Cost(cycles, 2 * size)

    def _needs_only_best(self, child: int) -> bool:
        """A variable that can have no children is in no cycle, so it can always have its best set."""
        has_many = self.choices.optional[child].sum() >= _FEWEST_FOR_BOUNDS
        return bool(has_many and self.names[child] in self.constraints.sinks and not self.statistics.is_bge)
