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
