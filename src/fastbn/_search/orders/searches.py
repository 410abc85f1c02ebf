"""The order search that suits each kind of source."""

import math
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from itertools import starmap
from typing import Protocol

import numpy as np

from fastbn._runtime.workers import Workers
from fastbn._scores.choices import Parents
from fastbn._scores.listed import ListedSource
from fastbn._scores.parent_sets.sets import TooManySets
from fastbn._scores.source import Levels, Source, TableSource
from fastbn._search.orders.growth import Growth
from fastbn._search.orders.search import OrderSearch, order_of, pool_of
from fastbn._search.stepwise.search import StepwiseSearch
from fastbn._search.tuning import (
    FULL,
    SEEDED_SIZE,
    SEEDING_BYTES,
    SEEDING_ROUND,
    SEEDING_SHARE,
    STUCK_SEEDING_SHARE,
)

_LEAST_REACH = 1e4  # a smaller loss is never shrunk


class Search(Protocol):
    """The best so far, whenever it is cut off. A later `run` with more effort goes on from the last."""

    parents: list[Parents]
    family_scores: list[float]
    score: float

    def run(self, effort: float) -> None: ...


def open_search(source: Source, start: Sequence[Parents], seed: int, workers: Workers, memory: int) -> Search:
    if isinstance(source, ListedSource):
        return _ListSearch(source, start, seed, workers)
    assert isinstance(source, TableSource)
    if source.is_dense:
        return StepwiseSearch(source, start, order_of(start), seed, workers, memory)
    return _GrowingSearch(source, start, seed, workers, memory)


class _GrowingSearch(OrderSearch):
    def __init__(
        self, source: TableSource, start: Sequence[Parents], seed: int, workers: Workers, memory: int
    ) -> None:
        self._source, self._memory = source, memory
        self._levels: Levels | None = None
        self._seeded = 1  # the size up to which every set has been counted, or will not be
        self._seeds = False
        options = source.choices.optional.sum(axis=1).tolist()
        self._seed_cycles = {
            size: source.level_cycles(sum(math.comb(count, size) for count in options), size)
            for size in range(2, min(source.choices.max_parents, SEEDED_SIZE) + 1)
        }
        growth = Growth(source, workers, memory, start)
        super().__init__(growth.pool, order_of(start), seed, workers, growth)

    def run(self, effort: float = FULL) -> None:
        self._seeds = effort == FULL
        super().run(effort)

    def _grow_pool(self, growth: Growth) -> None:
        """Count every small set once that is cheap: no greedy step finds parents that act like XOR."""
        cycles = self._seed_cycles.get(self._seeded + 1, math.inf)
        is_stuck = self._seeded == 1 and self._rounds - self._gain[0] >= 2
        share = STUCK_SEEDING_SHARE if is_stuck else SEEDING_SHARE
        if self._seeds and self._rounds >= SEEDING_ROUND and cycles <= share * self.cycles * self._cheapness:
            self._seed(growth)
        super()._grow_pool(growth)

    def _seed(self, growth: Growth) -> None:
        self._seeded += 1
        levels = self._levels or self._source.levels(self._workers, has_bounds=False)
        memory = min(self._memory, max(SEEDING_BYTES, 100 * len(self.parents) ** 2))
        while levels.size < self._seeded and not levels.is_complete:
            if not (levels.propose(memory) and (levels.is_complete or levels.count())):
                break
        has_next = levels.size == self._seeded and not levels.is_complete
        if levels.size == self._seeded or levels.is_complete:
            with suppress(TooManySets):
                growth.add_counted(levels.parent_sets(memory))
            self.renew(self._seeded == 2)
        self._levels = levels if has_next and self._seeded < SEEDED_SIZE else None
        self._seeded = self._seeded if has_next else SEEDED_SIZE


class _ListSearch(OrderSearch):
    """Some files bar a set with a huge loss. The search keeps running totals, so those losses are shrunk."""

    def __init__(self, source: ListedSource, start: Sequence[Parents], seed: int, workers: Workers) -> None:
        sets, self._true_score = source.sets, cache(source.family_score)
        best = np.maximum.reduceat(sets.scores, sets.first[:-1])
        reach = _LEAST_REACH + np.abs(best).sum()
        losses = best[sets.children] - sets.scores
        shrunk = best[sets.children] - reach * (1 + np.log(np.maximum(losses / reach, 1)))
        pool = pool_of(sets, np.where(losses > reach, shrunk, sets.scores))
        super().__init__(pool, order_of(start), seed, workers)

    def _scores_of(self, parents: list[Parents]) -> list[float]:
        return list(starmap(self._true_score, enumerate(parents)))
