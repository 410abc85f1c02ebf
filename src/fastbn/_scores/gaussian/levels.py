"""The parent sets of continuous children, by rising size."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from fastbn._graph.parameters import family_parameters
from fastbn._runtime.workers import Workers
from fastbn._scores.choices import Choices
from fastbn._scores.gaussian.scorer import GaussianScorer
from fastbn._scores.gaussian.sizes import Sizes
from fastbn._scores.gaussian.statistics import Statistics
from fastbn._scores.parent_sets.sets import BYTES_PER_SET, Floats, Ints, ParentSets, TooManySets
from fastbn._scores.source import Levels

_MOST_FOR_CEILING = 200  # candidates, past which their joint fit costs much and bounds little
_MOST_SIZE = 40  # parents: no level so deep is in reach


class GaussianLevels(Levels):
    """Of `children` alone. Every other variable has only the empty set, with a score of 0."""

    def __init__(
        self,
        statistics: Statistics,
        scorer: Callable[[], GaussianScorer],
        children: Sequence[int],
        choices: Choices,
        workers: Workers,
    ) -> None:
        self._statistics, self._scorer, self._choices, self._workers = statistics, scorer, choices, workers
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
            self._sizes[v].advance(self._scorer(), self._choices.room(v) == self.size + 1, self._workers.flag)

        self._workers.map(advance, self._open)
        if self._workers.stopped:
            return False
        self.size += 1
        self._close(self._open)
        return True

    def parent_sets(self, memory: float = math.inf) -> ParentSets:
        if (count := sum(sizes.found_sets for sizes in self._sizes.values())) * BYTES_PER_SET > memory:
            raise TooManySets(count)
        return gaussian_sets({v: sizes.parent_sets() for v, sizes in self._sizes.items()}, self._statistics)

    def upper_bound(self) -> float:
        best = {v: sizes.best for v, sizes in self._sizes.items()}
        best |= {v: max(best[v], self._sizes[v].open_bound) for v in self._open}
        return sum(best.values()) + len(best) * self._statistics.tolerance

    def _close(self, children: list[int]) -> None:
        self._open = [v for v in children if self._sizes[v].live_share and self._choices.room(v) > self.size]
        self.is_complete = not self._open

    def _count(self, child: int, size: int) -> float:
        return float(min(math.comb(int(np.count_nonzero(self._choices.optional[child])), size), 10**30))

    def _families(self, size: int) -> float:
        if not self._statistics.is_bge and size + 3 > self._statistics.rows + 1:
            return 0.0
        return sum(self._count(v, size) for v in self._open if self._choices.room(v) >= size)

    def _first_level(self, child: int) -> Sizes:
        required, optional = self._choices.required[child], self._choices.optional_of(child)
        return Sizes(self._scorer(), child, required, optional, self._ceiling(child, {*required, *optional}))

    def _ceiling(self, child: int, candidates: set[int]) -> float:
        """The fit with every candidate as a parent, if that is defined; and else the fit at the floor."""
        statistics = self._statistics
        if statistics.is_bge:
            return math.inf
        is_plain = len(candidates) <= _MOST_FOR_CEILING and candidates.issubset(statistics.continuous)
        if is_plain and (score := self._scorer().family_score(child, sorted(candidates))) > -math.inf:
            score += statistics.edge_price * len(candidates)
            return score + statistics.price * family_parameters(None, 1, len(candidates))
        column = statistics.continuous.index(child)
        log_floor = math.log(2 * math.pi * statistics.floors[column]) + float(statistics.log_scales[column])
        return -statistics.rows / 2 * (log_floor + 1)


def gaussian_sets(families: Mapping[int, tuple[Floats, Ints, Ints]], statistics: Statistics) -> ParentSets:
    """From some children's scores, set sizes and members. The others get the empty set, with a score of 0."""
    arities = np.array(statistics.arities)
    arities[statistics.continuous] = 1
    empty = np.zeros(1), np.zeros(1, np.int32), np.zeros(0, np.int32)
    every = [families.get(v, empty) for v in range(len(arities))]
    sets = ParentSets.of_families(every, np.maximum(arities, 2).tolist(), statistics.tolerance)
    lines = np.bincount(sets.owners, np.isin(sets.members, statistics.continuous), len(sets)).astype(float)
    configurations = np.exp(
        np.minimum(np.bincount(sets.owners, np.log(arities)[sets.members], len(sets)), 600)
    )
    return replace(sets, parameters=family_parameters(None, np.rint(configurations), lines))
