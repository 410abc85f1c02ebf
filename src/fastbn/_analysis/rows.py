"""A table's different rows in one fixed order, so that what is drawn from them depends on nothing else.

Neither the order of the rows nor that of the columns matters, and a frequency table equals its expanded rows.
"""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastbn._data.coded import CodedTable

Counts = NDArray[np.int64]
Weights = NDArray[np.float64]

_MOST_KEYS = 2**62
_MOST_FOR_URN = 10**9  # NumPy's limit for drawing without replacement
_RECORDS_AT_ONCE = 1 << 14  # so that they stay in the cache
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def row_numbers(columns: Iterable[NDArray[Any]], records: int, most: int = 0) -> NDArray[np.int64]:
    """For each record, the rank of its row among the different rows. Cells are whole numbers from 0.

    Where there can be only `most` different rows, it is the rank among all those, which needs no sorting.
    """
    keys, span = np.zeros(records, dtype=np.int64), 1
    for column in columns:
        states = int(column.max()) + 1
        if span * states > _MOST_KEYS:
            different, keys = np.unique(keys, return_inverse=True)
            if (span := len(different)) == records:
                return keys
        keys *= states
        keys += column
        span *= states
    return keys if span <= most else np.unique(keys, return_inverse=True)[1]


def distinct_rows(
    data: CodedTable, values: Mapping[str, NDArray[Any]] | None = None
) -> tuple[NDArray[np.intp], Weights]:
    """One record of each different row, and the row's weight. `values` are further numbers to tell apart."""
    records = data.codes.shape[1]
    by_name = sorted(range(len(data.variables)), key=data.variables.__getitem__)
    columns = [data.codes[v] for v in by_name]
    columns += [data.interventions[name] for name in sorted(data.interventions)]
    columns += [np.unique(own, return_inverse=True)[1] for _, own in sorted((values or {}).items())]
    if data.numbers:
        columns.append(_ranks_by_hash([data.numbers[name] for name in sorted(data.numbers)]))
    ranks = row_numbers(columns, records)
    firsts = np.empty(ranks.max() + 1, dtype=np.intp)
    firsts[ranks] = np.arange(records)
    if data.weights is None:
        return firsts, np.bincount(ranks).astype(np.float64)
    order = np.argsort(data.weights)  # a sum of fractions depends on its order
    weights = np.bincount(ranks[order], data.weights[order]).astype(np.float64)
    return firsts[weights > 0], weights[weights > 0]


def weights_of(data: CodedTable) -> Weights:
    return np.ones(data.codes.shape[1]) if data.weights is None else data.weights


def natural_weights(data: CodedTable, name: str) -> Weights:
    """With 0 for the records in which an experiment set the variable."""
    return weights_of(data) * ~data.interventions.get(name, np.False_)


def draw(counts: Counts, size: int, random: np.random.Generator) -> Counts:
    """How many of each row are among `size` drawn without replacement."""
    total = int(counts.sum())
    if total < _MOST_FOR_URN:
        return random.multivariate_hypergeometric(counts, size)
    return random.binomial(counts, size / total)  # of nearly that size


def stream(seed: int, *place: int) -> np.random.Generator:
    """Independent random numbers for each place, as `SeedSequence.spawn` gives them."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=place))


def _ranks_by_hash(columns: list[NDArray[Any]]) -> NDArray[np.intp]:
    """One sort for all the columns. Two of a million rows are mistaken for each other with chance 3e-8."""
    hashes = np.zeros(len(columns[0]), dtype=np.uint64)
    for start in range(0, len(hashes), _RECORDS_AT_ONCE):
        own = hashes[start : start + _RECORDS_AT_ONCE]
        for column in columns:
            own += np.add(column[start : start + len(own)], 0, dtype=np.float64).view(np.uint64)  # never -0
            own ^= own >> np.uint64(32)
            own *= _MULTIPLIER
            own ^= own >> np.uint64(29)
    return np.unique(hashes, return_inverse=True)[1]
