"""Cut points for a column of numbers, dates or times, and the labels of the bins between them."""

import math
from collections.abc import Sequence
from dataclasses import replace
from decimal import ROUND_CEILING, Context, Decimal
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from fastbn._data.coding import GAP, GAP_LABEL, Coding
from fastbn._data.columns.supervised import entropy_splits
from fastbn._data.dataset import CutRule
from fastbn._data.limits import MOST_STATES
from fastbn._data.moments import date_text, parse_date, parse_time, time_text
from fastbn._data.numerals import number_text, parse_either
from fastbn._runtime.errors import InputError
from fastbn._runtime.wording import quoted

Floats = NDArray[np.float64]
Codes = NDArray[np.uint16]

_TIDY_DIGITS = 6
_FEW_CUTS = 16  # for which a pass over the values for each cut is quicker than a search for each value


def binned(
    coding: Coding,
    values: Floats,
    weights: Floats | None,
    rule: CutRule | Sequence[float],
    classes: Codes | None = None,
) -> tuple[Coding, Codes]:
    """The coding with the bins that a rule or these cuts give, and each record's bin: `GAP` for NaN.

    Records of weight 0 get a bin, but have no say. `classes` are the states of the rule's target.
    """
    distinct, totals = _tally(values, weights)
    if not isinstance(rule, CutRule):
        cuts = list(rule)
    else:
        cuts = (
            []
            if rule.target is None or classes is None
            else _supervised_cuts(values, weights, classes, rule, coding.kind)
        )
        # A discrete child sees a continuous parent only through its bins, so that one needs some.
        if rule.target is None or (rule.continuous and not cuts):
            cuts = quantile_cuts(distinct, totals, rule.count, coding.kind, rule.asked)
    labels = bin_labels(cuts, coding.kind) + [GAP_LABEL] * (coding.gap_state is not None)
    means = _means(distinct, totals, cuts) if coding.kind == "number" else None
    return replace(coding, labels=tuple(labels), cuts=tuple(cuts), means=means), bin_codes(values, cuts)


def classes_of(coding: Coding, codes: Codes) -> Codes:
    """A target's states, with `GAP` for its gaps: cuts should predict its values."""
    return codes if coding.gap_state is None else np.where(codes == coding.gap_state, np.uint16(GAP), codes)


def bin_codes(values: Floats, cuts: Sequence[float]) -> Codes:
    if len(cuts) > _FEW_CUTS:
        codes = np.searchsorted(cuts, values).astype(np.uint16)
    else:
        codes = np.zeros(len(values), np.uint16)
        for cut in cuts:
            codes += values > cut
    codes[np.isnan(values)] = GAP
    return codes


def quantile_cuts(
    distinct: Floats, totals: Floats, bins: int, kind: str, every_bin: bool = False
) -> list[float]:
    """Cuts for bins closed on the right, from rising values and the weight of each.

    Rows are split as by the usual interpolated quantiles (type 7 of Hyndman and Fan 1996), but each cut is
    a value of the column, or a short number just above it. Equal values share a bin, so there may be fewer.
    For `every_bin`, the commonest value then gets a bin of its own, and the rest are split among the others.
    """
    places: list[int] = []
    parts = [(0, len(distinct), bins)]
    while parts:
        start, end, count = parts.pop()
        found = _quantile_places(totals[start:end], count)
        if not every_bin or len(found) == min(count, end - start) - 1 or start == end:
            places += (start + found).tolist()
        elif count >= end - start:
            places += range(start, end - 1)
        else:
            top = start + int(np.argmax(totals[start:end]))
            below, above = top - start, end - top - 1
            share = totals[start:top].sum() / (totals[start:top].sum() + totals[top + 1 : end].sum())
            lower = min(
                max(round((count - 1) * share), below > 0, count - 1 - above), below, count - 1 - (above > 0)
            )
            places += [place for place in (top - 1, top) if start <= place < end - 1]
            parts += [(start, top, lower), (top + 1, end, count - 1 - lower)]
    pairs = ((distinct.item(place), distinct.item(place + 1)) for place in sorted(places))
    return [_tidy(low, high) if kind == "number" else low for low, high in pairs if math.isfinite(low)]


def _quantile_places(totals: Floats, bins: int) -> NDArray[np.intp]:
    """The last value of each bin but the top one."""
    if len(totals) < 2:
        return np.empty(0, np.intp)
    below, steps = np.cumsum(totals), np.arange(1, bins)
    if np.all(totals == np.floor(totals)):
        ranks = (below[-1] - 1) * steps // bins + 1
    else:  # shares have no ranks; the margin keeps the order of summing from moving a cut
        ranks = below[-1] * steps / bins * (1 - 1e-9)
    return np.unique(np.minimum(np.searchsorted(below, ranks), len(totals) - 2))


def _supervised_cuts(
    values: Floats, weights: Floats | None, classes: Codes, rule: CutRule, kind: str
) -> list[float]:
    seen = ~np.isnan(values) & (classes != GAP) & (True if weights is None else weights > 0)
    distinct, ranks = np.unique(values[seen], return_inverse=True)
    most = rule.count if rule.asked else MOST_STATES - 1
    cuts = []
    for place in entropy_splits(ranks, classes[seen], None if weights is None else weights[seen], most):
        low, high = distinct[place : place + 2].tolist()
        middle = low / 2 + high / 2
        if kind == "number" and low <= middle < high:
            cuts.append(_tidy(middle, high))
        else:
            cuts.append(low)
    return list(filter(math.isfinite, cuts))


def _tally(values: Floats, weights: Floats | None) -> tuple[Floats, Floats]:
    """The different values in order, and the weight of each."""
    if weights is not None:
        seen = ~np.isnan(values) & (weights > 0)
        distinct, index = np.unique(values[seen], return_inverse=True)
        return distinct, np.bincount(index, weights[seen]).astype(np.float64)
    rising = np.sort(values)
    rising = rising[: np.searchsorted(rising, np.nan)]
    if (differs := rising[1:] != rising[:-1]).all():
        return rising, np.ones(len(rising))
    ends = np.flatnonzero(np.append(differs, True))
    return rising[ends], np.diff(ends, prepend=-1.0)


def _means(distinct: Floats, totals: Floats, cuts: Sequence[float]) -> tuple[float, ...]:
    """Of the finite values in each bin. An empty bin gets the middle of its finite ends."""
    largest = np.finfo(np.float64).max
    ends = [np.searchsorted(distinct, -largest), *np.searchsorted(distinct, [*cuts, largest], side="right")]
    means = []
    for number, (start, end) in enumerate(pairwise(ends)):
        if start < end:
            shares = totals[start:end] / totals[start:end].sum()
            means.append(
                float(np.clip(np.sum(shares * distinct[start:end]), distinct[start], distinct[end - 1]))
            )
        else:
            edges = cuts[max(number - 1, 0) : number + 1]
            means.append(float(sum(edge / len(edges) for edge in edges)))
    return tuple(means)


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
