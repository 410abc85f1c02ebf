"""From a Dataset to its source of family scores."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from fastbn._data.dataset import Dataset
from fastbn._graph.constraints import Constraints
from fastbn._scores.counting.counter import Counter
from fastbn._scores.counting.source import CountSource
from fastbn._scores.definitions import Score
from fastbn._scores.source import TableSource


def source_of(
    data: Dataset,
    score: Score,
    constraints: Constraints,
    counts: NDArray[np.int64] | None = None,
    unit: float = 1.0,
    aliases: Mapping[str, str] | None = None,
) -> TableSource:
    """`data` has no gaps.

    `counts` stand in for its weights, in multiples of `unit`. `aliases` stand in for its names wherever
    those would break a tie.
    """
    return CountSource(Counter(data, score, counts, unit, aliases), constraints)


def given_variables(data: Dataset) -> set[str]:
    """Those that no row can explain, being lagged or always set. They have no parents, and score 0."""
    return {*data._lagged, *(name for name, is_set in data._interventions.items() if is_set.all())}


def set_together(data: Dataset) -> list[list[str]]:
    """The variables that experiments set, in groups that were set in the same rows."""
    groups: dict[bytes, list[str]] = {}
    for name, is_set in sorted(data._interventions.items()):
        if is_set.any():
            groups.setdefault(is_set.tobytes(), []).append(name)
    return list(groups.values())
