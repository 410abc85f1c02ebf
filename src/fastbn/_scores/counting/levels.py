"""Parent sets by rising size, with bounds in place of a cap."""

import math
from collections.abc import Sequence

import numpy as np

from fastbn._runtime.workers import Workers
from fastbn._scores.choices import Choices
from fastbn._scores.counting.counter import Counter
from fastbn._scores.counting.forecast import families_by_size
from fastbn._scores.counting.level_sets import ChildLevels, best_fits
from fastbn._scores.counting.scorer import Scorer
from fastbn._scores.counting.set_sums import SetSums
from fastbn._scores.definitions import Score, Terms
from fastbn._scores.parent_sets.sets import BYTES_PER_SET, ParentSets, TooManySets
from fastbn._scores.source import Levels

_TASKS_PER_THREAD = 16  # bases differ widely in cost


class LevelCounter(Levels):
    def __init__(self, counter: Counter, choices: Choices, workers: Workers, has_bounds: bool = True) -> None:
        self.counter, self.choices, self.workers = counter, choices, workers
        self._variables = len(counter.names)
        self._known = self._batch = self._new_batch()
        self._known.close()
        self.ceilings, self.joint_bound = (
            workers.run(self._bounds) if has_bounds else (np.zeros(self._variables), 0.0)
        )
        self._levels = workers.run(self._first_level)
        self.first_scores = np.array([level.best for level in self._levels])
        self._open = [v for v in range(self._variables) if choices.room(v) > 0]

    def forecast(self, reached: Sequence[float] | None) -> list[float]:
        # A set dies against the best of its subsets, which lies between the child's first and its best.
        if reached is None:
            headroom = (self.ceilings - self.first_scores) * 0.75
        else:
            headroom = self.ceilings - (self.first_scores + np.array(reached)) / 2
        return families_by_size(self.counter, self.choices, headroom.tolist())

    def propose(self, memory: int, most_families: float = math.inf) -> bool:
        each = 56 + 8 * (self.size + self.counter.scorer.columns)
        held = self._known.bytes + sum(level.bytes for level in self._levels)
        self._batch = self._new_batch()

        def plan() -> bool:
            self.bytes_needed, families = held, 0
            for position, v in enumerate(self._open):
                level, scorer, flag = self._levels[v], self.counter.scorer, self.workers.flag
                room = min((memory - self.bytes_needed) // each, most_families - families)
                is_whole = level.propose(scorer, int(room), flag)
                families += level.proposals
                self.bytes_needed += level.proposals * each
                if self.bytes_needed > memory:
                    self.bytes_needed += (
                        (self.bytes_needed - held) * (len(self._open) - position - 1) // (position + 1)
                    )
                    return False
                if not is_whole or families > most_families:
                    return False
                level.request(scorer, self._known, self._batch, flag)
            self._batch.close()
            return True

        if not self.workers.run(plan) or self.workers.stopped:
            return False
        self._open = [v for v in self._open if self._levels[v].proposals]
        self.proposals = sum(self._levels[v].proposals for v in self._open)
        self.is_complete = not self._open
        return True

    def count(self) -> bool:
        batch, flag = self._batch, self.workers.flag
        step = max(1, math.ceil(batch.bases / (_TASKS_PER_THREAD * self.workers.threads)))
        self.workers.map(
            lambda first: batch.count(self.counter.scorer, first, min(first + step, batch.bases), flag),
            range(0, batch.bases, step),
        )
        if self.workers.stopped:
            return False

        def judge(share: int) -> None:
            for v in self._open[share :: self.workers.threads]:
                is_last = self.size + 1 == self.choices.room(v)
                self._levels[v].judge(self.counter.scorer, self._known, batch, is_last, flag)

        self.workers.map(judge, range(self.workers.threads))
        if self.workers.stopped:
            return False
        self.size += 1
        self._known = batch
        self._open = [v for v in self._open if self.choices.room(v) > self.size]
        self.is_complete = not self._open
        return True

    def parent_sets(self, memory: float = math.inf) -> ParentSets:
        if (count := sum(level.found_sets for level in self._levels)) * BYTES_PER_SET > memory:
            raise TooManySets(count)
        families = [level.parent_sets() for level in self._levels]
        return ParentSets.of_families(families, self.counter.arities, self.counter.scorer.tolerance)

    def upper_bound(self) -> float:
        best = [level.best for level in self._levels]
        for v in self._open:
            best[v] = max(best[v], self._levels[v].open_bound)
        return min(math.fsum(best), self.joint_bound) + self._variables * self.counter.scorer.tolerance

    def _new_batch(self) -> SetSums:
        return SetSums(self._variables, self.counter.scorer.columns)

    def _first_level(self) -> list[ChildLevels]:
        scorer, choices = self.counter.scorer, self.choices
        return [
            ChildLevels(
                scorer,
                self.counter.score.definition.bound,
                v,
                choices.required[v],
                choices.optional_of(v),
                self.ceilings,
            )
            for v in range(self._variables)
        ]

    def _bounds(self) -> tuple[np.ndarray[tuple[int], np.dtype[np.float64]], float]:
        """Each variable's best possible fit, and the saturated model's likelihood, which no score passes."""
        counter, flag = self.counter, self.workers.flag
        fits, joint = best_fits(Scorer(counter.records, Score("loglik").formula), flag)
        if counter.score.definition.terms == Terms.K2:  # whose fit is not the likelihood
            fits = best_fits(counter.scorer, flag)[0] if counter.records.unit == 1 else [0.0] * len(fits)
        if counter.score.is_penalised_likelihood:
            joint -= sum(counter.score.penalty(counter.records.rows, 1, arity) for arity in counter.arities)
        return np.array(fits), joint
