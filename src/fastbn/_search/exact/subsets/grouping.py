"""Groups for pattern databases. The bound is tight when different groups gain little from each other."""

import numpy as np
from numpy.typing import NDArray

from fastbn._scores.parent_sets.sets import Floats, ParentSets
from fastbn._search.tuning import GROUPING_STARTS

Partition = tuple[tuple[int, ...], ...]


class Grouper:
    def __init__(self, sets: ParentSets) -> None:
        self._sets = sets
        self._random = np.random.default_rng(0)

    def partitions(self, size: int, count: int) -> list[Partition]:
        """Each has groups of `size` and one of the rest, and cuts elsewhere than those before it."""
        n = self._sets.variables
        if n <= size:
            return [(tuple(range(n)),)]
        weights, found = _affinity(self._sets), []
        for _ in range(count):
            starts = [self._random.permutation(n) // size for _ in range(GROUPING_STARTS if size > 14 else 2)]
            labels = min((_improved(start, weights) for start in starts), key=lambda cut: cut[0])[1]
            weights[labels[:, None] != labels] *= 3
            found.append(tuple(tuple(np.flatnonzero(labels == own).tolist()) for own in np.unique(labels)))
        return found


def _affinity(sets: ParentSets) -> Floats:
    """How much two variables can gain from each other. A set's gain is shared among its parents."""
    gains = sets.scores - sets.scores[sets.first[1:] - 1][sets.children]
    shares = np.zeros((sets.variables, sets.variables))
    share = gains / np.maximum(sets.sizes, 1)
    np.maximum.at(shares, (sets.children[sets.owners], sets.members), share[sets.owners])
    return (shares + shares.T) ** 2


def _improved(labels: NDArray[np.int64], weights: Floats) -> tuple[float, NDArray[np.int64]]:
    """Swap pairs between groups while that lowers the weight of the cut, and return that weight."""
    everyone = np.arange(len(labels))
    for _ in everyone:
        # Summed by NumPy and not by BLAS, whose rounding could depend on its threads.
        by_group = np.stack(
            [weights[:, labels == own].sum(axis=1) for own in range(labels.max() + 1)], axis=1
        )
        pull = by_group[:, labels] - by_group[everyone, labels][:, None]
        gain = pull + pull.T - 2 * weights
        a, b = divmod(int(gain.argmax()), len(labels))
        if gain[a, b] <= 0:
            break
        labels[a], labels[b] = labels[b], labels[a]
    return float(weights[labels[:, None] != labels].sum()), labels
