"""Proof by search over subsets: sweeps of rising width under pattern databases of rising size."""

import math
from collections.abc import Sequence
from functools import cached_property, partial

import numpy as np

from fastbn._runtime.workers import Workers
from fastbn._scores.parent_sets.sets import Indices, ParentSets
from fastbn._search.exact.proof import Budget, Proof
from fastbn._search.exact.subsets.grouping import Grouper
from fastbn._search.exact.subsets.patterns import Pattern
from fastbn._search.exact.subsets.sweep import BestParents, Sweep
from fastbn._search.plan import SubsetStep
from fastbn._search.tuning import FIRST_GROUP, LARGEST_GROUP, SHARED_GROUP

MOST_VARIABLES = 64


def build_patterns(
    sets: ParentSets, groups: Sequence[Sequence[int]], low_bits: int, workers: Workers
) -> list[Pattern]:
    """Unfinished if stopped."""

    def fill(pattern: Pattern, level: int, shares: int, share: int) -> None:
        pattern.fill(level, share, shares, workers.flag)

    def build(group: Sequence[int]) -> Pattern:
        pattern = Pattern(sets, group, low_bits)
        shares = workers.threads if len(group) >= SHARED_GROUP else 1
        for level in range(pattern.levels):
            workers.map(partial(fill, pattern, level, shares), range(shares))
        return pattern

    return workers.map(build, groups)


class SubsetSearch:
    """Each `step` costs some four times the last, and the one whose group holds every variable is exact."""

    def __init__(self, proof: Proof, budget: Budget, kept: Indices | None = None) -> None:
        """`kept` are all the sets that a DAG above the proof's target could use, and the incumbent's."""
        self._proof, self._budget = proof, budget
        self._origin = np.arange(len(proof.sets)) if kept is None else kept
        self.sets = proof.sets if kept is None else proof.sets.take(kept)
        self.next = self._step_with(FIRST_GROUP)
        self._shortfall = math.inf  # how far above the target the last step's bound was
        self._is_final = False

    @property
    def can_step(self) -> bool:
        return (
            not self._is_final and self.next.group <= LARGEST_GROUP and self.next.bytes <= self._budget.memory
        )

    def step(self) -> None:
        proof, workers, step = self._proof, self._budget.workers, self.next
        widest = (self._budget.memory - step.table_bytes) // step.bytes_per_width
        self._is_final, self.next = step.is_exact, self._step_with(step.group + 2)
        parents = workers.run(lambda: self._parents)
        partitions: list[tuple[tuple[int, ...], ...]] = [(tuple(range(step.variables)),)]
        if not step.is_exact:
            partitions = workers.run(lambda: self._grouper.partitions(step.group, step.partitions))
        groups = list(dict.fromkeys(members for partition in partitions for members in partition))
        patterns = dict(zip(groups, build_patterns(self.sets, groups, step.low_bits, workers), strict=True))
        if workers.stopped:
            return
        bound = min(sum(patterns[members].whole for members in partition) for partition in partitions)
        sweep = Sweep(parents, [[patterns[members] for members in partition] for partition in partitions])

        def shortfall(room: int) -> float:
            floor = (max(bound, proof.target) if step.is_exact else proof.target) - proof.slack / 2
            chosen = workers.run(partial(sweep.run, floor, min(room, widest), workers))
            if chosen is not None:
                proof.offer(self._origin[chosen].tolist(), wins_ties=True)
            proof.tighten(max(min(bound, max(sweep.dropped, floor)), proof.target))
            return sweep.dropped - proof.target

        # A narrow sweep goes first, since a better incumbent prunes the wide one.
        if step.is_exact or (shortfall(step.width // 16) > proof.slack and not workers.stopped):
            last, self._shortfall = self._shortfall, shortfall(step.width)
            if not proof.is_closed and not workers.stopped and self._shortfall < 0.45 * last < math.inf:
                shortfall(4 * step.width)  # nearly there: cheaper than the next tables

    def _step_with(self, group: int) -> SubsetStep:
        return SubsetStep.choose(self.sets.variables, len(self.sets), group, self._budget.memory)

    @cached_property
    def _parents(self) -> BestParents:
        return BestParents(self.sets)

    @cached_property
    def _grouper(self) -> Grouper:
        return Grouper(self.sets)
