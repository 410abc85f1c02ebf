"""Cut points for a column of numbers, dates or times, and the labels of the bins between them."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from fastbn._data.coded import CutRule
from fastbn._data.coding import GAP, GAP_LABEL, Coding
from fastbn._data.columns.rounding import cuts_after, summary
from fastbn._data.columns.supervised import entropy_splits, is_worth_moving
from fastbn._data.limits import MOST_STATES
from fastbn._data.moments import date_text, parse_date, parse_time, time_text
from fastbn._data.numerals import number_text, parse_either
from fastbn._runtime.errors import InputError
from fastbn._runtime.wording import quoted

Floats = NDArray[np.float64]
Codes = NDArray[np.uint16]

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
    column = _Sorted.of(values, weights)
    if not isinstance(rule, CutRule):
        cuts = list(rule)
    else:
        cuts = _quantile_cuts(column, rule.count, coding.kind, rule.every_bin)
        if classes is not None and rule.target is not None:
            most = rule.most or MOST_STATES - 1
            found = _supervised_cuts(values, weights, classes, cuts, most, coding.kind)
            # A discrete child sees a continuous parent only through its bins, so that one needs some.
            cuts = found if found or not rule.continuous else cuts
    labels = bin_labels(cuts, coding.kind) + [GAP_LABEL] * (GAP_LABEL in coding.labels)
    described = _summary(column, cuts) if coding.kind == "number" else {}
    return replace(coding, labels=tuple(labels), cuts=tuple(cuts), **described), bin_codes(values, cuts)


@dataclass(frozen=True, eq=False)
class _Sorted:
    """The values that count, in order. With weights, each comes once, with its `totals` and its `rows`."""

    rising: Floats
    totals: Floats | None = None
    rows: Floats | None = None

    @classmethod
    def of(cls, values: Floats, weights: Floats | None) -> "_Sorted":
        """A whole weight repeats its row, and a fractional one does not."""
        if weights is None:
            rising = np.sort(values)
            return cls(
                rising[: rising.searchsorted(np.nan)]
                if len(rising) and math.isnan(rising.item(-1))
                else rising
            )
        seen = ~np.isnan(values) & (weights > 0)
        rising, totals = _tally(values[seen], weights[seen])
        return cls(rising, totals, _tally(values[seen], None)[1] if np.any(weights % 1) else totals)

    def tallied(self) -> "_Sorted":
        """With each value once."""
        if self.totals is not None:
            return self
        distinct, rows = _tally(self.rising, None)
        return _Sorted(distinct, rows, rows)

    def cuts_after(self, places: Iterable[int], kind: str, centred: bool = False) -> list[float]:
        finite = [place for place in places if math.isfinite(self.rising.item(place))]
        return cuts_after(self.rising, self.rows, finite, kind != "number", centred)


def classes_of(coding: Coding, codes: Codes) -> Codes:
    """A target's states, with `GAP` for its gaps: cuts should predict its values."""
    return codes if coding.gap_state is None else np.where(codes == coding.gap_state, np.uint16(GAP), codes)


def bin_codes(values: Floats, cuts: Sequence[float]) -> Codes:
    if len(cuts) > _FEW_CUTS:
        codes = np.searchsorted(cuts, values).astype(np.uint16)
    else:
        passed = np.zeros(len(values), np.uint8)
        for cut in cuts:
            passed += (values > cut).view(np.uint8)
        codes = passed.astype(np.uint16)
    codes[np.isnan(values)] = GAP
    return codes


def _quantile_cuts(column: _Sorted, bins: int, kind: str, every_bin: bool) -> list[float]:
    """Cuts for bins closed on the right.

    Rows are split as by the usual interpolated quantiles (type 7 of Hyndman and Fan 1996), but each cut is
    a round number. Equal values share a bin, so there may be fewer, unless `every_bin` is wanted.
    """
    places = _quantile_places(column.rising, column.totals, bins)
    if every_bin and len(places) < bins - 1:
        column = column.tallied()
        places = _places_around_ties(column.rising, cast(Floats, column.totals), bins)
    return column.cuts_after(places, kind)


def _quantile_places(rising: Floats, totals: Floats | None, bins: int) -> list[int]:
    """The last place in each bin but the top one, which is never empty."""
    if not len(rising) or rising.item(0) == rising.item(-1):
        return []
    steps = np.arange(1, bins)
    if totals is None:
        places = np.array([(len(rising) - 1) * step // bins for step in range(1, bins)], np.intp)
    elif np.all(totals == np.floor(totals)):
        places = np.searchsorted(np.cumsum(totals), (totals.sum() - 1) * steps // bins + 1)
    else:  # shares have no ranks; the margin keeps the order of summing from moving a cut
        places = np.searchsorted(np.cumsum(totals), totals.sum() * steps / bins * (1 - 1e-9))
    top = int(rising.searchsorted(rising.item(-1)))
    return sorted({min(end, top) - 1 for end in rising.searchsorted(rising[places], "right").tolist()})


def _places_around_ties(distinct: Floats, totals: Floats, bins: int) -> list[int]:
    """Wherever quantiles lose a bin, the commonest value gets its own, and those beside it share the rest."""
    places: list[int] = []
    parts = [(0, len(distinct), bins)]
    while parts:
        start, end, count = parts.pop()
        if count >= end - start:
            places += range(start, end - 1)
        elif len(found := _quantile_places(distinct[start:end], totals[start:end], count)) == count - 1:
            places += [start + place for place in found]
        else:
            top = start + int(np.argmax(totals[start:end]))
            below, above, left = top - start, end - top - 1, count - 1
            share = totals[start:top].sum() / (totals[start:top].sum() + totals[top + 1 : end].sum())
            # Each side gets a bin if it has a value, and no more bins than values.
            lower = min(max(round(left * share), below > 0, left - above), below, left - (above > 0))
            places += [place for place in (top - 1, top) if start <= place < end - 1]
            parts += [(start, top, lower), (top + 1, end, left - lower)]
    return sorted(places)


def _supervised_cuts(
    values: Floats, weights: Floats | None, classes: Codes, usual: list[float], most: int, kind: str
) -> list[float]:
    """No cuts, if none tells of the classes; else the best, if clearly better than the `usual`."""
    seen = ~np.isnan(values) & (classes != GAP) & (True if weights is None else weights > 0)
    values, classes, weights = values[seen], classes[seen], None if weights is None else weights[seen]
    column = _Sorted.of(values, weights).tallied()
    places = entropy_splits(np.searchsorted(column.rising, values), classes, weights, most)
    cuts = column.cuts_after(places, kind, centred=True)  # the middle of a wide space predicts best
    found, quantiles = np.searchsorted(cuts, values), np.searchsorted(usual, values)
    return usual if cuts and not is_worth_moving(found, quantiles, classes, weights) else cuts


def _tally(values: Floats, weights: Floats | None) -> tuple[Floats, Floats]:
    distinct, index = np.unique(values, return_inverse=True)
    return distinct, np.bincount(index, weights).astype(np.float64)


def _summary(column: _Sorted, cuts: Sequence[float]) -> dict[str, Any]:
    """The fields of a `Coding` that describe the finite numbers."""
    means, span, whole = summary(column.rising, column.totals, column.rows, cuts) or (None, None, False)
    return {"means": means, "span": span, "nonnegative": span is not None and span[0] >= 0, "whole": whole}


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
