"""Proof by search over subsets: sweeps of rising width under pattern databases of rising size."""

import math
from functools import partial

import numpy as np

from fastbn._scores.parent_sets.sets import Indices
from fastbn._search.exact.proof import Budget, Proof
from fastbn._search.exact.subsets.grouping import Grouper
from fastbn._search.exact.subsets.sweep import BestParents, Pattern, Sweep
from fastbn._search.tuning import (
    ALWAYS_WHOLE,
    CYCLES_PER_EXPANSION,
    CYCLES_PER_LOOKUP,
    FIRST_GROUP,
    LARGEST_GROUP,
    PARTITIONS,
)

MOST_VARIABLES = 64


class SubsetSearch:
    """Each `step` costs some four times the last, and the one whose group holds every variable is exact."""

    def __init__(self, proof: Proof, budget: Budget, kept: Indices | None = None) -> None:
        """`kept` are all the sets that a DAG above the proof's target could use, and the incumbent's."""
        self._proof, self._budget = proof, budget
        self._origin = np.arange(len(proof.sets)) if kept is None else kept
        self.sets = proof.sets if kept is None else proof.sets.take(kept)
        self._group = FIRST_GROUP
        self._parents: BestParents | None = None
        self._grouper = Grouper(self.sets)
        self._shortfall = math.inf  # how far above the target the last step's bound was
        self._is_final = False

    @property
    def next_cycles(self) -> float:
        group, partitions, width = self._shape
        n = self.sets.variables
        lookup = CYCLES_PER_LOOKUP * (1 + len(self.sets) / n / 1000)
        sweep = 0 if group == n else width * n * n / 8 * CYCLES_PER_EXPANSION
        return float(partitions * (n // group) * 2**group * group / 2 * lookup + sweep)

    @property
    def next_bytes(self) -> int:
        group, _, width = self._shape
        return self._table_bytes + (1 if group == self.sets.variables else width) * self._bytes_per_width

    @property
    def can_step(self) -> bool:
        return (
            not self._is_final and self._shape[0] <= LARGEST_GROUP and self.next_bytes <= self._budget.memory
        )

    def step(self) -> None:
        proof, workers = self._proof, self._budget.workers
        group, count, width = self._shape
        widest = (self._budget.memory - self._table_bytes) // self._bytes_per_width
        self._is_final = group == self.sets.variables
        self._group += 2
        parents = self._parents = self._parents or workers.run(partial(BestParents, self.sets))
        partitions = self._grouper.partitions(group, count)
        groups = list(dict.fromkeys(members for partition in partitions for members in partition))
        built = workers.map(lambda members: Pattern(parents, members, workers.flag), groups)
        if workers.stopped:
            return
        patterns = dict(zip(groups, built, strict=True))
        bound = min(sum(patterns[members].whole for members in partition) for partition in partitions)
        sweep = Sweep(parents, [[patterns[members] for members in partition] for partition in partitions])

        def shortfall(room: int) -> float:
            floor = (max(bound, proof.target) if self._is_final else proof.target) - proof.slack / 2
            chosen = workers.run(partial(sweep.run, floor, min(room, widest), workers.flag))
            if chosen is not None:
                proof.offer(self._origin[chosen].tolist(), wins_ties=True)
            proof.tighten(max(min(bound, max(sweep.dropped, floor)), proof.target))
            return sweep.dropped - proof.target

        # A narrow sweep goes first, since a better incumbent prunes the wide one.
        if self._is_final or (shortfall(width // 16) > proof.slack and not workers.stopped):
            last, self._shortfall = self._shortfall, shortfall(width)
            if not proof.is_closed and not workers.stopped and self._shortfall < 0.45 * last < math.inf:
                shortfall(4 * width)  # nearly there: cheaper than the next tables

    @property
    def _shape(self) -> tuple[int, int, int]:
        """The next step's group size, number of partitions and width."""
        n = self.sets.variables
        if n <= max(self._group + 2, ALWAYS_WHOLE):
            return n, 1, 2**n
        return self._group, PARTITIONS, 2**self._group // 4

    @property
    def _table_bytes(self) -> int:
        group, partitions, _ = self._shape
        n = self.sets.variables
        return len(self.sets) * (8 + n) + 8 * partitions * math.ceil(n / group) * (1 << group)

    @property
    def _bytes_per_width(self) -> int:
        return 500 + 8 * self.sets.variables
