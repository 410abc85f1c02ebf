"""Proof by search over subsets: sweeps of rising width under pattern databases of rising size."""

from collections.abc import Sequence
from functools import cached_property, partial

import numpy as np

from fastbn._runtime.workers import Workers
from fastbn._scores.parent_sets.sets import ParentSets
from fastbn._search.exact.proof import Budget, Prices, Proof
from fastbn._search.exact.subsets.grouping import Grouper
from fastbn._search.exact.subsets.patterns import Pattern
from fastbn._search.exact.subsets.sweep import BestParents, Sweep
from fastbn._search.plan import SubsetStep
from fastbn._search.tuning import ENTRIES_PER_BEAM, FIRST_GROUP, LARGEST_GROUP, SHARED_GROUP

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

    def __init__(
        self, proof: Proof, budget: Budget, prices: Prices | None = None, group: int = FIRST_GROUP
    ) -> None:
        self._proof, self._budget, self._prices = proof, budget, prices
        self._origin = np.arange(len(proof.sets)) if prices is None else prices.kept
        self.sets = proof.sets if prices is None else proof.sets.take(prices.kept)
        self.group, self.next = group, self._step_with(group)
        self._is_final = False

    @property
    def can_step(self) -> bool:
        return (
            not self._is_final and self.next.group <= LARGEST_GROUP and self.next.bytes <= self._budget.memory
        )

    def step(self) -> float:
        """Returns its cycles."""
        proof, workers, step = self._proof, self._budget.workers, self.next
        widest = (self._budget.memory - step.table_bytes) // step.bytes_per_width
        self._is_final, self.group = step.is_exact, step.group + 2
        self.next = self._step_with(self.group)
        parents = workers.run(lambda: self._parents)
        partitions: list[tuple[tuple[int, ...], ...]] = [(tuple(range(step.variables)),)]
        if not step.is_exact:
            partitions = workers.run(lambda: self._grouper.partitions(step.group, step.partitions))
        groups = list(dict.fromkeys(members for partition in partitions for members in partition))
        patterns = dict(zip(groups, build_patterns(self.sets, groups, step.low_bits, workers), strict=True))
        if workers.stopped:
            return 0
        bound = min(sum(patterns[members].whole for members in partition) for partition in partitions)
        sweep = Sweep(
            parents, [[patterns[members] for members in partition] for partition in partitions], self._prices
        )

        def run(room: int, gives_up: bool) -> None:
            floor = (max(bound, proof.target) if step.is_exact else proof.target) - proof.slack / 2
            chosen = workers.run(partial(sweep.run, floor, min(room, widest), workers, gives_up))
            if chosen is not None:
                proof.offer(self._origin[chosen].tolist(), wins_ties=True)
            proof.tighten(max(min(bound, max(sweep.dropped, floor)), proof.target))

        # A narrow sweep goes first, since a better incumbent prunes the wide one, which is all or nothing.
        run(step.width // (1 if step.is_exact else ENTRIES_PER_BEAM), False)
        if not step.is_exact and sweep.dropped > proof.target + proof.slack and not workers.stopped:
            run(step.width, True)
        return step.table_cycles + sweep.expanded * step.cycles_per_subset

    def _step_with(self, group: int) -> SubsetStep:
        return SubsetStep.choose(self.sets.variables, len(self.sets), group, self._budget.memory)

    @cached_property
    def _parents(self) -> BestParents:
        return BestParents(self.sets)

    @cached_property
    def _grouper(self) -> Grouper:
        return Grouper(self.sets)
