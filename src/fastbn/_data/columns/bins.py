"""Cut points for a column of numbers, dates or times, and the labels of the bins between them."""

import math
from collections.abc import Sequence
from decimal import ROUND_CEILING, Context, Decimal
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from fastbn._data.moments import date_text, parse_date, parse_time, time_text
from fastbn._data.numerals import number_text, parse_either
from fastbn._runtime.errors import InputError
from fastbn._runtime.wording import quoted

_TIDY_DIGITS = 6


def quantile_cuts(
    values: NDArray[np.float64], totals: NDArray[np.float64], bins: int, kind: str
) -> list[float]:
    """Cuts for bins closed on the right, from values in any order and the weight of each.

    Rows are split as by the usual interpolated quantiles (type 7 of Hyndman and Fan 1996), but each cut is
    a value of the column, or a short number just above it. Equal values share a bin, so there may be fewer.
    """
    distinct, index = np.unique(values, return_inverse=True)
    if len(distinct) < 2:
        return []
    below = np.cumsum(np.bincount(index, totals))
    steps = np.arange(1, bins)
    if np.all(totals == np.floor(totals)):
        ranks = (below[-1] - 1) * steps // bins + 1
    else:  # shares have no ranks; the margin keeps the order of summing from moving a cut
        ranks = below[-1] * steps / bins * (1 - 1e-9)
    places = np.unique(np.minimum(np.searchsorted(below, ranks), len(distinct) - 2))
    pairs = zip(distinct[places].tolist(), distinct[places + 1].tolist(), strict=True)
    return [_tidy(low, high) if kind == "number" else low for low, high in pairs if math.isfinite(low)]


def given_cuts(name: str, texts: Sequence[str], kind: str, dates: str) -> list[float]:
    """The user's cut points. The bins at both ends are open, so infinite ones add nothing."""
    cuts = []
    for text in texts:
        cut = (
            parse_either(text)
            if kind == "number"
            else parse_time(text)
            if kind == "time"
            else parse_date(text, dates)
        )
        if cut is None:
            raise InputError(f'bins gives "{name}" the cut point {quoted(text)}, which is not a {kind}.')
        cuts.append(float(cut))
    if any(low >= high for low, high in pairwise(cuts)):
        raise InputError(f'The cut points for "{name}" must rise, but they are {", ".join(texts)}.')
    if not any(map(math.isfinite, cuts)):
        raise InputError(f'bins gives "{name}" no cut points.')
    return list(filter(math.isfinite, cuts))


def cut_texts(cuts: Sequence[float], kind: str) -> list[str]:
    return list(map({"number": number_text, "date": date_text, "time": time_text}[kind], cuts))


def bin_labels(cuts: Sequence[float], kind: str) -> list[str]:
    edges = ["-inf", *cut_texts(cuts, kind)]
    return [*(f"({low}, {high}]" for low, high in pairwise(edges)), f"({edges[-1]}, inf)"]


def _tidy(low: float, high: float) -> float:
    """`low`, or if that is long, a shorter number that splits the column in the same place."""
    if low.is_integer():
        return low + 0.0  # never -0
    for digits in range(_TIDY_DIGITS, 17):
        if (cut := float(Context(digits, ROUND_CEILING).plus(Decimal(repr(low))))) < high:
            return cut
    return low
