"""Whether two columns depend on each other."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

Counts = NDArray[np.float64]


def joint_counts(one: NDArray[Any], other: NDArray[Any], weights: Counts | None = None) -> Counts:
    rows, columns = int(one.max(initial=0)) + 1, int(other.max(initial=0)) + 1
    counts = np.bincount(one.astype(np.intp) * columns + other, weights, rows * columns)
    return counts.astype(np.float64).reshape(rows, columns)


def dependence(counts: Counts) -> float:
    """How much BIC gains by an edge between the two sides of a table of counts."""
    rows, columns, total = counts.sum(axis=1), counts.sum(axis=0), float(counts.sum())
    if total <= 1:
        return 0.0
    seen = counts > 0
    fit = float(counts[seen] @ np.log(counts[seen] * total / np.outer(rows, columns)[seen]))
    return fit - float((np.count_nonzero(rows) - 1) * (np.count_nonzero(columns) - 1)) * math.log(total) / 2
