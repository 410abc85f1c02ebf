"""Means and covariances as a source of family scores."""

import math
import threading
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fastbn._graph.constraints import Constraints
from fastbn._graph.parameters import family_parameters
from fastbn._runtime.workers import Workers
from fastbn._scores.by_size import BySize
from fastbn._scores.choices import Parents
from fastbn._scores.gaussian.peeling import peel
from fastbn._scores.gaussian.precise import PreciseRows
from fastbn._scores.gaussian.scorer import GaussianScorer
from fastbn._scores.gaussian.statistics import Statistics
from fastbn._scores.gaussian.subsets import Subsets
from fastbn._scores.parent_sets.sets import BYTES_PER_SET, Floats, Ints, ParentSets, TooManySets
from fastbn._scores.source import Cost, TableSource

_CYCLES_PER_SUBSET, _CYCLES_PER_BGE_SUBSET = 20, 80  # measured, with the sets that are kept
_MOST_FOR_EVERY_SUBSET = 31  # candidates, whose table then takes 17 GB
_FEWEST_FOR_BOUNDS = 13  # candidates: with fewer, every subset is as quick
_MOST_FOR_CEILING = 200  # candidates, past which their joint fit costs much and bounds little
_MOST_TO_REDUCE = 64  # columns: past that, few families of a table are not sound
_MOST_TO_PEEL = 1000  # columns, whose inverse takes about half a second
_PRODUCTS_AT_ONCE = 2e7  # of 32 digits, between two looks for Ctrl-C
_ROUGH_FACTOR = 30  # what a subset costs more, where the table has too few rows for sound sums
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
        self._ceilings = np.full((len(statistics.continuous), 2), np.inf)
        if statistics.precise is not None and statistics.has_scatter:
            self._settle_precision(statistics.precise)

    def _settle_precision(self, precise: PreciseRows) -> None:
        """A narrow table is sound throughout, or else is reduced once, so that no family reads its rows."""
        columns = self.statistics.continuous
        if len(columns) > _MOST_TO_REDUCE:
            return
        if self.scorer.is_sound_table():
            self.statistics, self._local = replace(self.statistics, is_sound=True), threading.local()
            return
        step = int(_PRODUCTS_AT_ONCE / (len(columns) + 1) ** 2)
        for first in range(0, precise.records, step):
            precise.reduce(first, min(first + step, precise.records))

    @property
    def varies(self) -> list[bool]:
        return [arity > 1 or v in self._continuous for v, arity in enumerate(self.statistics.arities)]

    @property
    def scorer(self) -> GaussianScorer:
        if not hasattr(self._local, "scorer"):
            self._local.scorer = GaussianScorer(self.statistics, self._kept_bytes, self._ceilings)
        scorer: GaussianScorer = self._local.scorer
        return scorer

    def parameters(self, child: int, parents: Parents) -> int:
        discrete = [self.statistics.arities[parent] for parent in parents if parent not in self._continuous]
        return family_parameters(None, math.prod(discrete), len(parents) - len(discrete))

    def is_floored(self, child: int, parents: Parents) -> bool:
        self.family_score(child, parents)
        return self.scorer.was_floored and not self.statistics.is_bge

    def prepare(self, workers: Workers, memory: int, is_brief: bool = False) -> int:
        if self.statistics.sample is None or is_brief:
            return 0
        # What is kept changes only the speed, so it may depend on the threads. What is returned may not.
        taken = min(2 * _KEPT_BYTES, memory // 2)
        self._kept_bytes, self._local = taken // workers.threads, threading.local()
        return taken

    def guess(self, workers: Workers) -> tuple[list[int], list[Parents]] | None:
        statistics, choices, n = self.statistics, self.choices, len(self.names)
        spare_rows = statistics.rows - n  # beside which each partial correlation is estimated
        if statistics.sample is not None or n > min(_MOST_TO_PEEL, 2 * spare_rows - 6):
            return None
        allowed = choices.optional, choices.required, choices.max_parents
        return peel(statistics.scatter, spare_rows, self.edge_cost, *allowed, workers.flag)

    def levels(self, workers: Workers, has_bounds: bool = True) -> BySize:
        if not self.statistics.is_bge:
            workers.map(self._set_ceilings, self.children)
        return _Levels(self, self.children, self._arities.tolist(), workers)

    def _set_ceilings(self, child: int) -> None:
        """No line of all rows fits better than that on every candidate, and none passes the floor."""
        statistics, column = self.statistics, self.statistics.continuous.index(child)
        candidates = {*self.choices.required[child], *self.choices.optional_of(child)}
        lines, floor = sorted(candidates & self._continuous), float(statistics.floors[column])
        least = floor
        if len(lines) <= min(_MOST_FOR_CEILING, statistics.rows - 3):
            least = self.scorer.least_variance(child, lines)
        pooled, floored = (
            -(np.log(2 * math.pi * np.array([least, floor])) + statistics.log_scales[column]) / 2
        )
        self._ceilings[column] = (
            pooled - 0.5 if len(lines) == len(candidates) else max(pooled, floored - 0.5),
            pooled,
        )

    @cached_property
    def _arities(self) -> NDArray[np.int64]:
        """With 2 for a continuous variable, which adds to the parameters as a binary one does at first."""
        arities = np.maximum(self.statistics.arities, 2)
        arities[self.statistics.continuous] = 2
        return arities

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
        empty = np.zeros(1), np.zeros(1, np.int32), np.zeros(0, np.int32)
        every = [families.get(v, empty) for v in range(len(self.names))]
        return self.counted(ParentSets.of_families(every, self._arities.tolist(), self.tolerance))

    def counted(self, sets: ParentSets) -> ParentSets:
        """With the parameters of regressions, which break ties."""
        is_line = np.isin(sets.members, self.statistics.continuous)
        logs = np.bincount(sets.owners, np.log(self._arities)[sets.members] * ~is_line, len(sets))
        lines = np.bincount(sets.owners, is_line, len(sets)).astype(float)
        return replace(
            sets, parameters=family_parameters(None, np.rint(np.exp(np.minimum(logs, 600))), lines)
        )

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
                each = _CYCLES_PER_BGE_SUBSET if statistics.is_bge else _CYCLES_PER_SUBSET
                cycles += (
                    2**count
                    * each
                    * (1 if statistics.is_bge or statistics.rows > count + 2 else _ROUGH_FACTOR)
                )
                size = max(size, 8 * 2**count)
            else:
                return Cost(math.inf, math.inf)
        return Cost(cycles, 2 * size)

    def _needs_only_best(self, child: int) -> bool:
        """A variable that can have no children is in no cycle, so it can always have its best set."""
        has_many = _FEWEST_FOR_BOUNDS <= self.choices.optional[child].sum() < self.statistics.rows - 2
        return bool(has_many and self.names[child] in self.constraints.sinks and not self.statistics.is_bge)


class _Levels(BySize):
    _source: GaussianSource

    def parent_sets(self, memory: float = math.inf) -> ParentSets:
        return self._source.counted(super().parent_sets(memory))

    def _families(self, size: int) -> float:
        statistics = self._source.statistics
        is_excluded = not statistics.is_bge and statistics.sample is None and size + 2 > statistics.rows
        return 0.0 if is_excluded else super()._families(size)
