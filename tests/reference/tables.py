"""Slow, obvious views of a Dataset, for comparing tables."""

import math
from collections import Counter

from fastbn._data.coding import GAP
from fastbn._data.read import as_dataset


def column(data, name):
    """One variable's label or number in each record; None where it is unknown."""
    data = as_dataset(data)
    labels, codes = data.codings[name].labels, data.codes[data.variables.index(name)]
    found = [None if code == GAP else labels[code] for code in codes]
    numbers = data.numbers[name].tolist() if name in data.numbers else [math.nan] * len(found)
    return [label if math.isnan(x) else x for label, x in zip(found, numbers, strict=True)]


def content(data):
    """All that learning can see of a table: its states, and the weight of each different row."""
    data = as_dataset(data)
    rows = list(zip(*(column(data, name) for name in data.variables), strict=True))
    counts = Counter()
    for row, weight in zip(rows, [1] * len(rows) if data.weights is None else data.weights, strict=True):
        counts[row] += weight
    return [(name, coding.labels) for name, coding in data.codings.items()], counts


def noted(data, *words):
    """Whether one note holds all of these words."""
    return any(all(word in note for word in words) for note in data.notes)
