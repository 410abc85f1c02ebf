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
from fastbn._scores.source import Source, TableSource
from fastbn._search.orders.growth import Growth
from fastbn._search.orders.search import OrderSearch, order_of, pool_of
from fastbn._search.stepwise.search import StepwiseSearch
from fastbn._search.tuning import FULL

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
        self._has_pairs = source.choices.max_parents < 2
        growth = Growth(source, workers, memory, start)
        super().__init__(growth.pool, order_of(start), seed, workers, growth)

    def run(self, effort: float = FULL) -> None:
        for share in (0.05, 1) if effort == FULL else ():
            super().run(share * FULL)
            self._seed_pairs()
        super().run(effort)

    def _seed_pairs(self) -> None:
        """Count every pair of parents, if that is cheap: no greedy step finds a pair that acts like XOR."""
        source = self._source
        families = sum(math.comb(int(count), 2) for count in source.choices.optional.sum(axis=1))
        if self._has_pairs or source.level_cycles(families, 2) > 3 * self.cycles * self._cheapness:
            return
        self._has_pairs = True
        levels = source.levels(self._workers, has_bounds=False)
        if self._growth and all(levels.propose(self._memory) and levels.count() for _ in range(2)):
            with suppress(TooManySets):
                self._growth.add_pairs(levels.parent_sets(self._memory))
            self.renew()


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
