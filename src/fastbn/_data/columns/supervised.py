"""Cuts that predict a class: by entropy, with a description-length stop (Fayyad and Irani 1993)."""

import heapq
import math

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Places = NDArray[np.intp]

_PLAIN = 20  # times their description: the gain of cuts that are beyond doubt


def entropy_splits(
    ranks: Places, classes: NDArray[np.uint16], weights: Floats | None, most: int
) -> list[int]:
    """The ranks after which to cut, for `most` bins or fewer. Each record has a value's rank and a class."""
    width = int(classes.max(initial=0)) + 1
    pairs, index = np.unique(ranks * width + classes, return_inverse=True)
    totals = np.bincount(index, weights).astype(np.float64)
    ranks, classes = pairs // width, (pairs % width).astype(np.uint16)
    waiting: list[tuple[float, int, int, int]] = []

    def consider(start: int, end: int) -> None:
        if found := _best_split(ranks[start:end], classes[start:end], totals[start:end]):
            heapq.heappush(waiting, (-found[0], start, start + found[1], end))

    consider(0, len(pairs))
    splits: list[int] = []
    while waiting and len(splits) + 1 < most:
        _, start, middle, end = heapq.heappop(waiting)
        splits.append(int(ranks[middle - 1]))
        consider(start, middle)
        consider(middle, end)
    return sorted(splits)


def is_worth_moving(
    found: Places, usual: Places, classes: NDArray[np.uint16], weights: Floats | None
) -> bool:
    """Whether the bins that were `found` should replace the `usual` ones. Each record has a bin of both.

    Cuts that are picked to fit flatter themselves, and the score of a network does not charge for that. So
    they must beat the usual bins by the bits that describe them, or be too strong for it to matter.
    """
    totals = np.ones(len(classes)) if weights is None else weights

    def bits(bins: Places) -> float:
        cells = np.unique(bins * (int(classes.max()) + 1) + classes, return_inverse=True)[1]
        by_bin, by_cell = (np.bincount(part, totals).astype(np.float64) for part in (bins, cells))
        return float(_n_log_n(by_bin).sum() - _n_log_n(by_cell).sum())

    left, cost = bits(found), int(found.max()) * math.log2(totals.sum())
    return bits(usual) - left > cost or bits(np.zeros_like(found)) - left > _PLAIN * cost


def _best_split(ranks: Places, classes: NDArray[np.uint16], totals: Floats) -> tuple[float, int] | None:
    """The gain in bits, and the size of the lower part, if the best split pays for its description."""
    sizes = np.flatnonzero(np.diff(ranks)) + 1
    rows = float(totals.sum())
    if not len(sizes) or rows <= 1:
        return None
    below = _running_bits(classes, totals)
    above = _running_bits(classes[::-1], totals[::-1])[::-1]
    size = int(sizes[np.argmin(below[sizes - 1] + above[sizes])])
    gain = float(below[-1] - below[size - 1] - above[size])
    kinds, lower, upper = (len(np.unique(part)) for part in (classes, classes[:size], classes[size:]))
    entropies = below[-1] / rows, below[size - 1] / totals[:size].sum(), above[size] / totals[size:].sum()
    delta = math.log2(3**kinds - 2) - (kinds * entropies[0] - lower * entropies[1] - upper * entropies[2])
    return (gain, size) if kinds > 1 and gain > max(math.log2(rows - 1) + delta, 0) else None


def _running_bits(classes: NDArray[np.uint16], totals: Floats) -> Floats:
    """For each prefix, its rows times the entropy of their classes. No table of values by classes is made."""
    order = np.argsort(classes, kind="stable")
    sums = np.append(0, np.cumsum(totals[order]))
    first = sums[np.searchsorted(classes[order], classes[order])]
    added = np.empty(len(totals))
    added[order] = _n_log_n(sums[1:] - first) - _n_log_n(sums[:-1] - first)
    return _n_log_n(np.cumsum(totals)) - np.cumsum(added)


def _n_log_n(counts: Floats) -> Floats:
    return counts * np.log2(np.where(counts > 0, counts, 1))
