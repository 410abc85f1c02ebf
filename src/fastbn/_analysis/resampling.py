"""Tables that might have been observed instead: the bootstrap's resamples."""

import math

import numpy as np

from fastbn._analysis.rows import Counts, distinct_rows, weights_of
from fastbn._data.coded import CodedTable
from fastbn._runtime.wording import counted

_ENOUGH_SERIES = 20  # a bootstrap of fewer is too coarse


class Resampler:
    """Draws as many rows as the table has, with replacement. `notes` say how, where it is not row by row.

    Rows with lags depend on their neighbours. They are drawn as whole series or, where those are few, in
    blocks that wrap round within a series: Politis and Romano, "A circular block-resampling procedure for
    stationary data" (1992). The length grows as the cube root, after Hall, Horowitz and Jing (1995).
    """

    def __init__(self, data: CodedTable) -> None:
        self.notes: list[str] = []
        self._block = 0
        if data.series is None:
            self._table = data.take(*distinct_rows(data))
            return
        self._table = data
        self._lengths = np.unique(data.series, return_counts=True)[1]
        series, longest = len(self._lengths), int(self._lengths.max())
        block = max(round(math.cbrt(longest)), 1 + max((lag for _, lag in data.lagged.values()), default=0))
        if series >= _ENOUGH_SERIES or (series > 1 and longest <= 2 * block):
            self.notes.append(f"Each resample draws {series:,} whole series.")
        else:
            self._block = block
            self.notes.append(f"Each resample draws blocks of {counted(block, 'consecutive row')}.")

    def draw(self, random: np.random.Generator) -> CodedTable:
        weights = weights_of(self._table)
        if self._table.series is None:
            drawn = random.multinomial(max(round(weights.sum()), 1), weights / weights.sum()).astype(float)
        elif self._block:
            drawn = weights * np.concatenate([self._blocks(length, random) for length in self._lengths])
        else:
            series = len(self._lengths)
            drawn = weights * np.repeat(random.multinomial(series, np.ones(series) / series), self._lengths)
        present = np.flatnonzero(drawn)
        return self._table.take(present, drawn[present])

    def _blocks(self, length: int, random: np.random.Generator) -> Counts:
        """How often each row of one series is drawn."""
        starts = random.integers(length, size=-(-length // self._block))
        rows = (starts[:, np.newaxis] + np.arange(self._block)).ravel()[:length]
        return np.bincount(rows % length, minlength=length)
