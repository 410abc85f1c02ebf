"""Whether two columns depend on each other, and edges that only say that both are blank in the same rows."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastbn._data.coded import CodedTable
from fastbn._runtime.wording import counted, quoted

Counts = NDArray[np.float64]

_MOST_CELLS = 1_000_000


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


def blank_together(data: CodedTable, edges: Iterable[tuple[str, str]]) -> str | None:
    """A note on the edges whose ends have their gaps in the same rows, and are independent elsewhere."""
    edges, codes = list(edges), dict(zip(data.variables, data.codes, strict=True))
    found = []
    for parent, child in edges:
        one, other = data.codings[parent], data.codings[child]
        sizes = len(one.labels), len(other.labels)
        # In a column with one label, such as a tick, a blank is the other answer.
        if (
            one.gap_state is None
            or other.gap_state is None
            or min(sizes) < 3
            or math.prod(sizes) > _MOST_CELLS
        ):
            continue
        blank = codes[parent] == one.gap_state, codes[child] == other.gap_state
        gaps, filled = joint_counts(*blank, data.weights), ~(blank[0] | blank[1])
        if (
            gaps.shape == (2, 2)
            and gaps[0, 0] * gaps[1, 1] > gaps[0, 1] * gaps[1, 0]
            and dependence(gaps) > 0
        ):
            weights = None if data.weights is None else data.weights[filled]
            if dependence(joint_counts(codes[parent][filled], codes[child][filled], weights)) <= 0:
                found.append((parent, child))
    if not found:
        return None
    example = " -> ".join(map(quoted, min(found)))
    return (
        f"{len(found):,} of {counted(len(edges), 'edge')} only {'says' if len(found) == 1 else 'say'} that "
        f"two columns are blank together, such as {example}: where both are filled, they are not related. "
        'To learn from the values alone, set missing="em" (--missing em).'
    )
