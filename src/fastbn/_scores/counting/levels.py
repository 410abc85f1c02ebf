"""Parent sets by rising size, with bounds in place of a cap."""

import math
import threading
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from fastbn._runtime.workers import Workers
from fastbn._scores.choices import Choices, Parents
from fastbn._scores.counting.ceilings import best_fits
from fastbn._scores.counting.counter import Counter
from fastbn._scores.counting.forecast import families_by_size
from fastbn._scores.counting.level_sets import Extender
from fastbn._scores.counting.level_store import Level, Part
from fastbn._scores.counting.scorer import Scorer
from fastbn._scores.counting.set_sums import Layout, SetSums
from fastbn._scores.definitions import Score, Terms
from fastbn._scores.parent_sets.sets import BYTES_PER_SET, Floats, Ints, ParentSets, TooManySets
from fastbn._scores.source import Levels

SetArrays = tuple[Ints, Floats, Ints, Ints]  # the children, scores, sizes and members of some sets

_SAMPLE = 256  # bases, from which the size of the next level is estimated
_FAMILIES_PER_TASK, _MOST_TASKS = 2000, 512  # bases differ widely in cost, and a task's blocks are held whole
_MOST_TABLE_BYTES = 64e6  # for each thread: larger tables are no quicker than partitions


class LevelCounter(Levels):
    """Only the last level is held. One that does not fit is still scored, but none can be built on it.

    `choices` give no parents to a gappy child.
    """

    def __init__(self, counter: Counter, choices: Choices, workers: Workers, has_bounds: bool = True) -> None:
        self.counter, self.choices, self.workers = counter, choices, workers
        n = self._variables = len(counter.names)
        self.ceilings, self.joint_bound = (
            workers.run(lambda: best_possible(counter, workers.flag)) if has_bounds else (np.zeros(n), 0.0)
        )
        self._rooms = np.array([choices.room(v) for v in range(n)], np.int32)
        self.first_scores = np.array(
            workers.run(lambda: [counter.scorer.family_score(*own) for own in enumerate(choices.required)])
        )
        self._best = self.first_scores.copy()
        self._open_bounds = np.where(self._rooms > 0, self.ceilings, -np.inf)
        sizes = np.array([len(own) for own in choices.required], np.int32)
        members = np.array([v for own in choices.required for v in own], np.int32)
        self._found = [(np.arange(n, dtype=np.int32), self.first_scores, sizes, members)]
        self._levels: list[Level] = []  # one for each set of required parents
        self._tasks: list[tuple[Level, range, range]] = []
        self._room = 0.0  # the bytes for the next level's blocks
        self._most_sets = 0
        self._level_bytes = 0.0  # the memory in which the next level could be kept
        self._layout: Layout | None = None
        self._local = threading.local()
        self.is_complete = not self._rooms.any()

    def forecast(self, reached: Sequence[float] | None) -> list[float]:
        return families_by_size(
            self.counter, self.choices, headroom(self.ceilings, self.first_scores, reached)
        )

    def propose(self, memory: int, most_families: float = math.inf) -> bool:
        if self._layout is None:
            self.workers.run(lambda: self._start(memory))
        if self.is_complete or not self._levels or self.workers.stopped:
            return self.is_complete
        estimates = self.workers.map(self._estimate, self._levels)
        self.proposals = round(sum(families for families, _ in estimates))
        if self.proposals > most_families or self.workers.stopped:
            return False
        self._most_sets = max(memory, 0) // BYTES_PER_SET
        # The rest is for the threads' tables, the tasks under way and the sets that are found.
        self._room = 0.8 * memory - sum(level.bytes for level in self._levels)
        expected = sum(size for _, size in estimates)
        self._level_bytes = memory + (expected - self._room) / 0.8
        if expected > 2 * self._room or self.size + 1 >= self._rooms.max():
            self._room = 0
        self.bytes_needed = min(math.ceil(self._level_bytes), memory) if self._room > 0 else 0
        self._tasks = [
            task
            for level, (families, _) in zip(self._levels, estimates, strict=True)
            for task in self._tasks_of(level, families)
        ]
        return True

    def count(self) -> bool:
        counted: list[Part] = []

        def extend(task: tuple[Level, range, range]) -> Part:
            most_sets = max(self._most_sets - sum(part.found_sets for part in counted), 0)
            room = self._room - sum(part.block_bytes for part in counted)
            counted.append(part := self._extender.extend(*task, True, room, most_sets))
            return part

        parts, tasks = self.workers.map(extend, self._tasks), self._tasks
        self._levels, self._tasks = [], []
        if self.workers.stopped:
            return False
        if sum(part.found_sets for part in parts) > self._most_sets:
            self.bytes_needed = (self._most_sets + 1) * BYTES_PER_SET * 2
            return False
        self.size += 1
        self._open_bounds = np.full(self._variables, -np.inf)
        by_required: dict[Parents, list[Part]] = defaultdict(list)
        for (level, _, _), part in zip(tasks, parts, strict=True):
            by_required[level.required].append(part)
            np.maximum(self._open_bounds, part.open_bounds, out=self._open_bounds)
        for own in (part.parent_sets() for part in parts if part.found_sets):
            np.maximum.at(self._best, own[0], own[1])
            self._found.append(own)
        self.is_complete = bool(self._open_bounds.max() == -np.inf)
        if self.is_complete:
            return True
        if sum(part.block_bytes for part in parts) >= self._room:
            self.bytes_needed = math.ceil(max(self._level_bytes, 1.1 * self._most_sets * BYTES_PER_SET) + 1)
            return True
        del tasks, level  # the last level goes before the index of this one is built
        columns = self.counter.scorer.columns
        self._levels = self.workers.map(
            lambda own: Level(self.size, own[0], columns, own[1]),
            [own for own in by_required.items() if any(part.open_bounds.max() > -np.inf for part in own[1])],
        )
        return True

    def parent_sets(self, memory: float = math.inf) -> ParentSets:
        if (count := sum(len(own[0]) for own in self._found)) * BYTES_PER_SET > memory:
            raise TooManySets(count)
        (children, scores, sizes, members), arities = self._all_found()
        by_child = np.argsort(children, kind="stable")
        starts = np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])
        sets = ParentSets(self._variables, children, scores, scores, sizes, starts, members, 0).take(by_child)
        families = [
            (
                sets.scores[first:end],
                sets.edges[first:end],
                sets.members[sets.starts[first] : sets.starts[end]],
            )
            for first, end in pairwise(sets.first.tolist())
        ]
        return ParentSets.of_families(families, arities, self.counter.scorer.tolerance)

    def upper_bound(self) -> float:
        best = math.fsum(np.maximum(self._best, self._open_bounds).tolist())
        return min(best, self.joint_bound) + self._variables * self.counter.scorer.tolerance

    def _all_found(self) -> tuple[SetArrays, list[int]]:
        """And the arities, all by the caller's numbers for the variables."""
        children, scores, sizes, members = (np.concatenate(part) for part in zip(*self._found, strict=True))
        return (children, scores, sizes, members), self.counter.arities

    @property
    def _extender(self) -> Extender:
        """The calling thread's own."""
        if not hasattr(self._local, "extender"):
            assert self._layout is not None
            sums = SetSums(self.counter.scorer, self._layout, self.workers.flag)
            rule = self.counter.score.definition.bound
            self._local.extender = Extender(sums, rule, self.choices.optional, self._rooms, self.ceilings)
        extender: Extender = self._local.extender
        return extender

    def _start(self, memory: int) -> None:
        """Lay out the records, if that pays and fits, and count the single variables."""
        counter, n = self.counter, self._variables
        has_tables = (
            self._rooms.max() > 1 and counter.records.groups and counter.bytes_to_prepare < memory / 4
        )
        table_bytes = min(_MOST_TABLE_BYTES, memory / 10 / self.workers.threads) if has_tables else 0
        self._layout = Layout(counter.scorer, table_bytes, self.workers.flag)
        children: dict[Parents, list[int]] = defaultdict(list)
        for v in np.flatnonzero(self._rooms).tolist():
            children[self.choices.required[v]].append(v)
        self._levels = []
        if (needed := len(children) * n * 8 * (counter.scorer.columns + 2)) > memory:
            self.bytes_needed = needed
            return
        for required, own in children.items():
            if not self.workers.stopped:
                self._levels.append(
                    self._extender.first_level(required, own, self.first_scores[own].tolist())
                )

    def _estimate(self, level: Level) -> tuple[float, float]:
        """About how many families the next level has, and the bytes of its blocks at most."""
        bases = range(0, len(level), len(level) // _SAMPLE + 1)
        part = self._extender.extend(level, bases, range(self._variables), False, 0, 0)
        return part.families * bases.step, part.block_bytes * bases.step

    def _tasks_of(self, level: Level, families: float) -> list[tuple[Level, range, range]]:
        """A level of few bases is shared out by the variable that extends them."""
        count, n = int(min(families // _FAMILIES_PER_TASK + 1, _MOST_TASKS)), self._variables
        if 0 < len(level) < count:
            ends = _pieces(n, count // len(level))
            return [(level, range(base, base + 1), own) for base in range(len(level)) for own in ends]
        return [(level, bases, range(n)) for bases in _pieces(len(level), count)]


def best_possible(counter: Counter, flag: NDArray[np.int32]) -> tuple[Floats, float]:
    """Each variable's best possible fit, and the saturated model's likelihood, which no score passes.

    Where children are scored on different rows, no such model bounds them.
    """
    fits, joint = best_fits(Scorer(counter.records, Score("loglik").formula, counter.blanks), flag)
    if counter.score.definition.terms == Terms.K2:  # whose fit is not the likelihood
        fits = best_fits(counter.scorer, flag)[0] if counter.records.unit == 1 else [0.0] * len(fits)
    if counter.score.is_penalised_likelihood:
        joint -= sum(counter.score.penalty(counter.records.rows, 1, arity) for arity in counter.arities)
    return np.array(fits), math.inf if counter.gappy else joint


def headroom(ceilings: Floats, first: Floats, reached: Sequence[float] | None) -> list[float]:
    """A set dies against the best of its subsets, which lies between the child's first and its best."""
    left = (ceilings - first) * 0.75 if reached is None else ceilings - (first + np.array(reached)) / 2
    return list(left)


def _pieces(size: int, count: int) -> list[range]:
    step = max(math.ceil(size / count), 1)
    return [range(first, min(first + step, size)) for first in range(0, size, step)]
