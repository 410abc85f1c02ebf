"""The parent sets of the children that have gaps, by rising size. Each is counted on its own rows."""

import math
from collections.abc import Sequence

import numpy as np

from fastbn._runtime.workers import Workers
from fastbn._scores.choices import Choices
from fastbn._scores.counting.child_sets import ChildSets
from fastbn._scores.counting.counter import Counter
from fastbn._scores.counting.forecast import families_by_size
from fastbn._scores.counting.levels import best_possible, headroom
from fastbn._scores.parent_sets.sets import BYTES_PER_SET, ParentSets, TooManySets
from fastbn._scores.source import Levels

_SAMPLE = 64  # of a child's live sets, from which the size of its next level is estimated
_BYTES_PER_LIVE_SET = 48  # and 8 for each member, in an index that grows by doubling


class GappyLevels(Levels):
    """`choices` give parents to no other child."""

    def __init__(self, counter: Counter, choices: Choices, workers: Workers, has_bounds: bool) -> None:
        self._counter, self._choices, self._workers = counter, choices, workers
        self._ceilings = np.zeros(len(counter.names))
        if has_bounds:
            self._ceilings = workers.run(lambda: best_possible(counter, workers.flag))[0]
        self._first = np.array(
            workers.run(lambda: [counter.scorer.family_score(*own) for own in enumerate(choices.required)])
        )
        rule = counter.score.definition.bound
        self._sets = [
            ChildSets(v, own, choices.optional_of(v) if choices.room(v) else [], score, ceiling, rule)
            for v, (own, score, ceiling) in enumerate(
                zip(choices.required, self._first, self._ceilings, strict=True)
            )
        ]
        self._most_sets, self._is_cut_off = 0, False
        self.is_complete = not self._open

    def forecast(self, reached: Sequence[float] | None) -> list[float]:
        return families_by_size(self._counter, self._choices, headroom(self._ceilings, self._first, reached))

    def propose(self, memory: int, most_families: float = math.inf) -> bool:
        if self._is_cut_off:
            return False
        counts = self._workers.map(
            lambda v: self._sets[v].estimate(self._counter.scorer, _SAMPLE), self._open
        )
        if self._workers.stopped:
            return False
        self.proposals, self._most_sets = round(sum(counts)), max(memory, 0) // BYTES_PER_SET
        kept = sum(count for v, count in zip(self._open, counts, strict=True) if not self._is_last(v))
        self.bytes_needed = round(kept * (_BYTES_PER_LIVE_SET + 8 * (self.size + 1)))
        self.bytes_needed += sum(sets.bytes for sets in self._sets)
        return self.bytes_needed <= memory and self.proposals <= most_families

    def count(self) -> bool:
        def advance(v: int) -> bool:
            room = max(self._most_sets - self._found + self._sets[v].found_sets, 0)
            return self._sets[v].advance(self._counter.scorer, self._is_last(v), room, self._workers.flag)

        are_whole = self._workers.map(advance, self._open)
        if self._workers.stopped:
            return False
        if not all(are_whole) or self._found > self._most_sets:
            self.bytes_needed, self._is_cut_off = (self._most_sets + 1) * BYTES_PER_SET * 2, True
            return False
        self.size, self.is_complete = self.size + 1, not self._open
        return True

    def parent_sets(self, memory: float = math.inf) -> ParentSets:
        if self._found * BYTES_PER_SET > memory:
            raise TooManySets(self._found)
        families, counter = [sets.parent_sets() for sets in self._sets], self._counter
        return ParentSets.of_families(families, counter.arities, counter.scorer.tolerance, counter.states)

    def upper_bound(self) -> float:
        best = math.fsum(max(sets.best, sets.open_bound) for sets in self._sets)
        return best + len(self._sets) * self._counter.scorer.tolerance

    @property
    def _open(self) -> list[int]:
        return [v for v, sets in enumerate(self._sets) if sets.open_bound > -math.inf]

    @property
    def _found(self) -> int:
        return sum(sets.found_sets for sets in self._sets)

    def _is_last(self, child: int) -> bool:
        return self._choices.room(child) == self.size + 1
