"""A table's different rows in one fixed order, so that what is drawn from them depends on nothing else.

Neither the order of the rows nor that of the columns matters, and a frequency table equals its expanded rows.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastbn._data.dataset import Dataset

Counts = NDArray[np.int64]
Weights = NDArray[np.float64]

_MOST_KEYS = 2**62
_MOST_FOR_URN = 10**9  # NumPy's limit for drawing without replacement


def row_numbers(columns: Iterable[NDArray[Any]], records: int) -> NDArray[np.intp]:
    """For each record, the rank of its row among the different rows. Cells are whole numbers from 0."""
    keys, span = np.zeros(records, dtype=np.int64), 1
    for column in columns:
        states = int(column.max()) + 1
        if span * states > _MOST_KEYS:
            different, keys = np.unique(keys, return_inverse=True)
            span = len(different)
        keys *= states
        keys += column
        span *= states
    return np.unique(keys, return_inverse=True)[1]


def distinct_rows(data: Dataset, details: Iterable[NDArray[Any]] = ()) -> tuple[NDArray[np.intp], Weights]:
    """One record of each different row, and the row's weight. `details` are further columns to tell apart."""
    by_name = sorted(range(len(data.variables)), key=data.variables.__getitem__)
    numbers = row_numbers([*(data._codes[v] for v in by_name), *details], data._codes.shape[1])
    records = np.empty(numbers.max() + 1, dtype=np.intp)
    records[numbers] = np.arange(len(numbers))
    if data._weights is None:
        return records, np.bincount(numbers).astype(np.float64)
    order = np.argsort(data._weights)  # a sum of fractions depends on its order
    weights = np.bincount(numbers[order], data._weights[order]).astype(np.float64)
    return records[weights > 0], weights[weights > 0]


def draw(counts: Counts, size: int, random: np.random.Generator) -> Counts:
    """How many of each row are among `size` drawn without replacement."""
    total = int(counts.sum())
    if total < _MOST_FOR_URN:
        return random.multivariate_hypergeometric(counts, size)
    return random.binomial(counts, size / total)  # of nearly that size


def stream(seed: int, *place: int) -> np.random.Generator:
    """Independent random numbers for each place, as `SeedSequence.spawn` gives them."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=place))
