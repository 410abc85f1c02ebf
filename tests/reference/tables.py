"""Slow, obvious views of a Dataset, for comparing tables."""

from collections import Counter

from fastbn._data.coding import GAP
from fastbn._data.read import as_dataset


def column(data, name):
    """One variable's label in each record; None where it is unknown."""
    data = as_dataset(data)
    labels = data.states[name]
    return [None if code == GAP else labels[code] for code in data.codes[data.variables.index(name)]]


def content(data):
    """All that learning can see of a table: its states, and the weight of each different row."""
    data = as_dataset(data)
    rows = list(zip(*(column(data, name) for name in data.variables), strict=True))
    counts = Counter()
    for row, weight in zip(rows, [1] * len(rows) if data.weights is None else data.weights, strict=True):
        counts[row] += weight
    return list(data.states.items()), counts


def noted(data, *words):
    """Whether one note holds all of these words."""
    return any(all(word in note for word in words) for note in data.notes)
