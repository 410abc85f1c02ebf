"""Tables that might have been observed instead: the bootstrap's resamples."""

import math

import numpy as np
from numpy.typing import NDArray

from fastbn._analysis.rows import Counts, distinct_rows, draw, weights_of
from fastbn._data.coded import CodedTable
from fastbn._runtime.wording import counted

ENOUGH_SERIES = 20  # a bootstrap of fewer is too coarse
# With this share s of the rows, a row's count has the variance 1/s - s = 1 once the number is made up from
# those, as it has in Efron's bootstrap, whose resamples hold 63% of the rows.
_SHARE = (math.sqrt(5) - 1) / 2


class Resampler:
    """Draws a share of the rows without replacement. `notes` say how, where it is not row by row.

    A score would take a repeated row for further evidence: De Bin, Janitza, Sauerbrei and Boulesteix,
    Biometrics 2016.

    Rows with lags depend on their neighbours. They are drawn as whole series or, where those are few, in
    blocks that wrap round within a series: Politis and Romano, "A circular block-resampling procedure for
    stationary data" (1992). The length grows as the cube root, after Hall, Horowitz and Jing (1995).
    """

    def __init__(self, data: CodedTable) -> None:
        self.notes: list[str] = []
        if data.series is None:
            self._table = data.take(*distinct_rows(data))
            return
        self._table = data
        self._lengths = np.unique(data.series, return_counts=True)[1]
        series, longest = len(self._lengths), int(self._lengths.max())
        block = max(round(math.cbrt(longest)), 1 + max((lag for _, lag in data.lagged.values()), default=0))
        if series >= ENOUGH_SERIES or (series > 1 and longest <= 2 * block):
            self._block = longest
            self.notes.append(f"Each resample draws whole series, of the {series:,}.")
        else:
            self._block = block
            self.notes.append(f"Each resample draws blocks of {counted(block, 'consecutive row')}.")

    def draw(self, random: np.random.Generator) -> CodedTable:
        weights = weights_of(self._table)
        if self._table.series is None:
            drawn = _share_of(_rounded(weights, random), random).astype(float)
        else:
            blocks = self._blocks(random)
            drawn = weights * _share_of(np.ones(blocks.max() + 1, np.int64), random)[blocks]
        present = np.flatnonzero(drawn)
        return self._table.take(present, drawn[present])

    def _blocks(self, random: np.random.Generator) -> NDArray[np.intp]:
        """The number of each record's block. Each series is cut from a random start."""
        lengths = self._lengths
        places = np.arange(lengths.sum()) + np.repeat(random.integers(lengths), lengths)
        counts = -(-lengths // self._block)
        firsts = np.repeat(np.cumsum(counts) - counts, lengths)
        return np.asarray(firsts + places % np.repeat(lengths, lengths) // self._block)


def _rounded(weights: NDArray[np.float64], random: np.random.Generator) -> Counts:
    """Whole rows: a weight of 2.3 is 3 of them with the chance 0.3, and otherwise 2. Never none at all."""
    counts = np.floor(weights + random.random(len(weights))).astype(np.int64)
    return counts if counts.any() else random.multinomial(1, weights / weights.sum())


def _share_of(counts: Counts, random: np.random.Generator) -> Counts:
    return draw(counts, round(_SHARE * int(counts.sum())), random)
