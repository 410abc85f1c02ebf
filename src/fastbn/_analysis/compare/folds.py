"""Folds and subsamples of a table. Bins are cut anew from the training rows of each fold."""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from fastbn._analysis.rows import Counts, Weights, distinct_rows, draw, weights_of
from fastbn._data.coded import CodedTable
from fastbn._data.recut import recut
from fastbn._runtime.errors import InputError
from fastbn._runtime.wording import counted


def check_folds(data: CodedTable, folds: int) -> None:
    if data.times is not None and (times := len(np.unique(data.times))) <= folds:
        raise InputError(
            f"With lags, each fold is tested on later rows than it was trained on. So {folds:,} folds need "
            f"{folds + 1:,} different times, but the rows have {times:,}. Use fewer folds or lags."
        )
    if data.rows < folds:
        raise InputError(f"{folds:,} folds need as many rows, but the table has {counted(data.rows, 'row')}.")


class Rows:
    """The parts of a table have all its columns and labels, so any row can be judged.

    Weights count rows: a row of weight w is ceil(w) equal pieces, which are drawn one by one.
    """

    def __init__(self, data: CodedTable) -> None:
        self.data = data

    def folds(
        self, count: int, random: np.random.Generator, is_late: Callable[[], bool] = lambda: False
    ) -> Iterator[tuple[CodedTable, CodedTable]]:
        """The training rows and the held-out rows of each fold, for as long as it is not late."""
        if is_late():
            return
        times = self.data.times
        for training, held in self._dealt(count, random) if times is None else self._in_time(count, times):
            table = self.data
            if table.uncut and not is_late():
                weights = np.bincount(self._distinct[0], self._weights(training), table.codes.shape[1])
                table = recut(table, weights.astype(np.float64), is_late)
            if is_late():
                return
            yield self._part(table, training), self._part(table, held)

    def subsample(self, rows: int, random: np.random.Generator) -> CodedTable:
        """That many rows, drawn without replacement, with the whole table's bins."""
        pieces = int(self._pieces.sum())
        drawn = draw(self._pieces, min(round(rows * pieces / self.data.rows), pieces), random)
        return self._part(self.data, drawn)

    @cached_property
    def _distinct(self) -> tuple[NDArray[np.intp], Weights]:
        data = self.data
        if data.times is not None:
            return np.arange(len(data.times)), weights_of(data)
        return distinct_rows(data, {name: own.values for name, own in data.uncut.items()})

    @cached_property
    def _pieces(self) -> Counts:
        return np.ceil(self._distinct[1]).astype(np.int64)

    def _weights(self, pieces: Counts) -> Weights:
        return pieces * (self._distinct[1] / np.maximum(self._pieces, 1))

    def _dealt(self, count: int, random: np.random.Generator) -> Iterator[tuple[Counts, Counts]]:
        left = self._pieces
        for to_come in range(count, 0, -1):
            held = draw(left, int(left.sum()) // to_come, random) if to_come > 1 else left
            left = left - held
            yield self._pieces - held, held

    def _in_time(self, count: int, times: NDArray[np.float64]) -> Iterator[tuple[Counts, Counts]]:
        """The times are cut into one stretch more than the folds. Each later one is tested on all before."""
        different, ranks = np.unique(times, return_inverse=True)
        for start, end in pairwise(len(different) * step // (count + 1) for step in range(1, count + 2)):
            yield self._pieces * (ranks < start), self._pieces * ((start <= ranks) & (ranks < end))

    def _part(self, table: CodedTable, counts: Counts) -> CodedTable:
        present = np.flatnonzero(counts)
        return table.replace(uncut={}).take(self._distinct[0][present], self._weights(counts)[present])
