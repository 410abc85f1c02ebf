"""Folds and subsamples of a table. Bins are cut anew from the training rows of each fold."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastbn._analysis.rows import Counts, distinct_rows, draw
from fastbn._data.cells import Cells
from fastbn._data.coding import GAP, GAP_LABEL, Coding, Gaps
from fastbn._data.columns.bins import bin_labels, quantile_cuts
from fastbn._data.columns.survey import Survey
from fastbn._data.columns.weights import read_weights
from fastbn._data.dataset import Dataset
from fastbn._data.options import checked_bins
from fastbn._data.read import as_dataset, read_cells

_FILE_OPTIONS = ("sep", "encoding", "sheet")


@dataclass(frozen=True)
class _Numbers:
    """A column to cut at its quantiles: each record's place among the rising `values`. A gap's is last."""

    bins: int
    values: NDArray[np.float64]
    places: NDArray[np.intp]

    def cut(self, coding: Coding, weights: NDArray[np.float64]) -> tuple[Coding, NDArray[np.uint16]]:
        """The coding and the codes of every record, with the bins that these weights give."""
        totals = np.bincount(self.places, weights, len(self.values) + 1)[:-1].astype(np.float64)
        cuts = quantile_cuts(self.values[totals > 0], totals[totals > 0], self.bins, coding.kind)
        labels, gap = bin_labels(cuts, coding.kind), GAP
        if coding.gap_state is not None:
            labels, gap = [*labels, GAP_LABEL], len(labels)
        states = np.append(np.searchsorted(cuts, self.values), gap).astype(np.uint16)
        return replace(coding, labels=tuple(labels), cuts=tuple(cuts)), states[self.places]


class Rows:
    """`data` is the whole table. Its parts have all its columns and labels, so any row can be judged.

    Weights count rows: a row of weight w is ceil(w) equal pieces, which are drawn one by one.
    """

    def __init__(self, source: object, options: Mapping[str, Any]) -> None:
        numbers: dict[str, _Numbers] = {}
        if isinstance(source, Dataset):
            self.data = as_dataset(source, **options)
        else:
            cells = read_cells(source, **{name: options.get(name) for name in _FILE_OPTIONS})
            self.data = as_dataset(cells, **{k: v for k, v in options.items() if k not in _FILE_OPTIONS})
            numbers = _binned_numbers(cells, self.data, options)
        records, weights = distinct_rows(self.data, [numbers[name].places for name in sorted(numbers)])
        self._numbers = {name: replace(own, places=own.places[records]) for name, own in numbers.items()}
        self._codes = self.data._codes.take(records, axis=1)
        self._counts = np.ceil(weights).astype(np.int64)
        self._piece = weights / self._counts
        self.pieces = int(self._counts.sum())

    def folds(self, count: int, random: np.random.Generator) -> Iterator[tuple[Dataset, Dataset]]:
        """The training rows and the held-out rows of each fold."""
        left = self._counts
        for to_come in range(count, 0, -1):
            held = draw(left, int(left.sum()) // to_come, random) if to_come > 1 else left
            left, training = left - held, self._counts - held
            codings = dict(self.data._codings)
            codes = self._codes.copy() if self._numbers else self._codes
            for name, numbers in self._numbers.items():
                v = self.data.variables.index(name)
                codings[name], codes[v] = numbers.cut(codings[name], training * self._piece)
            yield self._part(codings, codes, training), self._part(codings, codes, held)

    def subsample(self, rows: int, random: np.random.Generator) -> Dataset:
        """That many rows, drawn without replacement, with the whole table's bins."""
        pieces = min(round(rows * self.pieces / self.data.rows), self.pieces)
        return self._part(self.data._codings, self._codes, draw(self._counts, pieces, random))

    def _part(self, codings: Mapping[str, Coding], codes: NDArray[np.uint16], counts: Counts) -> Dataset:
        present = np.flatnonzero(counts)
        return Dataset(codings, codes.take(present, axis=1), (counts * self._piece)[present])


def _binned_numbers(cells: Cells, data: Dataset, options: Mapping[str, Any]) -> dict[str, _Numbers]:
    """The values behind the columns whose cut points were learned, for each record of `data`."""
    columns = dict(zip(cells.variable_names(), cells.columns, strict=True))
    usual, rules = checked_bins(options.get("bins"), columns)
    bins = {
        name: rule
        for name, coding in data._codings.items()
        if coding.cuts is not None and isinstance(rule := rules.get(name, usual), int)
    }
    if not bins:
        return {}
    gaps, weights = Gaps(data._codings[data.variables[0]].na_values), options.get("weights")
    kept = ~cells.spacers() if weights is None else read_weights(cells, weights)[1] > 0
    for name in data.variables if options.get("missing") == "drop" else ():
        kept &= columns[name].holds(text not in gaps for text in columns[name].cleaned)
    found = {}
    for name, count in bins.items():
        survey = Survey(columns[name].take(np.flatnonzero(kept)), cells, None, gaps, options.get("dates"))
        values, places = np.unique(np.array(survey.meaning.values, np.float64), return_inverse=True)
        place_of_text = np.full(len(survey.column.texts), len(values), dtype=np.intp)
        place_of_text[survey.places] = places
        found[name] = _Numbers(count, values, place_of_text[survey.column.index])
    return found
