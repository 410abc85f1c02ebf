"""Proof by search over subsets: sweeps of rising width under pattern databases of rising size."""

import numpy as np
from numpy.typing import NDArray

from fastbn._kernels.subsets import BestParents, Pattern, Sweep
from fastbn._scores.parent_sets import ParentSets
from fastbn._search.proof import Budget, Proof

MOST_VARIABLES = 64
_FIRST_GROUP, _LARGEST_GROUP = 12, 30
_PARTITIONS = 4
_CYCLES_PER_LOOKUP, _CYCLES_PER_STEP = 25, 100


class SubsetSearch:
    """Each `step` costs some four times the last, and the one whose group holds every variable is exact."""

    def __init__(self, proof: Proof, budget: Budget) -> None:
        self.proof, self.budget = proof, budget
        self._group = _FIRST_GROUP
        self._parents: BestParents | None = None
        self._affinity = _affinity(proof.sets)
        self._random = np.random.default_rng(0)
        self._is_final = False

    @property
    def _shape(self) -> tuple[int, int, int]:
        """The next step's group size, number of partitions and width."""
        n = self.proof.sets.variables
        if n <= self._group + 2:
            return n, 1, 2**n
        return self._group, _PARTITIONS, 2**self._group // 4

    @property
    def next_cycles(self) -> float:
        group, partitions, width = self._shape
        sets = self.proof.sets
        n = sets.variables
        lookup = _CYCLES_PER_LOOKUP * (1 + len(sets) / n / 1000)
        sweep = 0 if group == n else width * n * n / 8 * _CYCLES_PER_STEP
        return float(partitions * (n // group) * 2**group * group / 2 * lookup + sweep)

    @property
    def next_bytes(self) -> float:
        group, partitions, width = self._shape
        n = self.proof.sets.variables
        fixed = len(self.proof.sets) * (8 + n) + 8 * partitions * -(-n // group) * 2**group
        return float(fixed + (0 if group == n else width * self._bytes_per_width))

    @property
    def can_step(self) -> bool:
        return not self._is_final and self._shape[0] <= _LARGEST_GROUP and self.next_bytes <= self.budget.memory

    @property
    def _bytes_per_width(self) -> int:
        return 500 + 8 * self.proof.sets.variables

    def step(self) -> None:
        proof, workers = self.proof, self.budget.workers
        n = proof.sets.variables
        group, count, width = self._shape
        if group == n:
            width = min(width, 1 + int(self.budget.memory - self.next_bytes) // self._bytes_per_width)
        self._is_final = group == n
        self._group += 2
        parents = self._parents = self._parents or workers.run(lambda: BestParents(proof.sets))
        partitions = [self._partition(group, i) for i in range(count)]
        groups = list(dict.fromkeys(members for partition in partitions for members in partition))
        built = workers.map(lambda members: Pattern(parents, members, workers.flag), groups)
        if workers.stopped:
            return
        patterns = dict(zip(groups, built, strict=True))
        bound = min(sum(patterns[members].whole for members in partition) for partition in partitions)
        sweep = Sweep(parents, [[patterns[members] for members in partition] for partition in partitions])
        # A narrow sweep first, since a better incumbent prunes the wide one.
        for room in [width] if group == n else [width // 16, width]:
            floor = (max(bound, proof.target) if group == n else proof.target) - proof.slack / 2
            chosen = workers.run(lambda: sweep.run(floor, room, workers.flag))  # noqa: B023
            if chosen is not None:
                proof.offer(chosen, wins_ties=True)
            proof.tighten(min(bound, max(sweep.dropped, floor, proof.target)))
            if proof.is_closed:
                return

    def _partition(self, size: int, attempt: int) -> tuple[tuple[int, ...], ...]:
        """Groups of `size`, and one of the rest, that cut little affinity. Later attempts cut elsewhere."""
        n = self.proof.sets.variables
        if n <= size:
            return (tuple(range(n)),)
        if attempt == 0:
            self._weights = self._affinity.copy()
        starts = [self._random.permutation(n) // size for _ in range(6)]
        labels = min((_improved(start, self._weights) for start in starts), key=lambda found: found[0])[1]
        self._weights[labels[:, None] != labels] *= 3
        return tuple(tuple(np.flatnonzero(labels == label).tolist()) for label in range(labels.max() + 1))


def _affinity(sets: ParentSets) -> NDArray[np.float64]:
    """How much two variables can gain from each other: a set's gain is shared among its parents."""
    gains = sets.scores - sets.scores[sets.first[1:] - 1][sets.children]
    shares = np.zeros((sets.variables, sets.variables))
    share = gains / np.maximum(sets.sizes, 1)
    np.maximum.at(shares, (sets.children[sets.owners], sets.members), share[sets.owners])
    return (shares + shares.T) ** 2


def _improved(labels: NDArray[np.int64], weights: NDArray[np.float64]) -> tuple[float, NDArray[np.int64]]:
    """Swap pairs between groups while that lowers the weight of the cut."""
    everyone = np.arange(len(labels))
    for _ in everyone:
        pull = weights @ (labels[:, None] == labels)  # of each variable towards each other's group
        gain = pull - pull[everyone, everyone][:, None]
        gain = gain + gain.T - 2 * weights
        a, b = divmod(int(gain.argmax()), len(labels))
        if gain[a, b] <= 0:
            break
        labels[a], labels[b] = labels[b], labels[a]
    return float(weights[labels[:, None] != labels].sum()), labels
