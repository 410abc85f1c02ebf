"""A column whose variable already has a coding, as in new rows for a network."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from fastbn._data.cells import Cells, Column
from fastbn._data.coding import GAP, Coding, Gaps
from fastbn._data.columns.bins import bin_codes
from fastbn._data.columns.gap_codes import codes_beyond
from fastbn._data.columns.strays import MOST_STRAYS, are_gaps
from fastbn._data.limits import FEW_VALUES
from fastbn._data.moments import DATE_ORDERS, needs_order, parse_date
from fastbn._data.numerals import decimal_mark
from fastbn._runtime.errors import InputError
from fastbn._runtime.wording import quoted

LARGEST = 1e150  # whose square is still a float


@dataclass(frozen=True, eq=False)
class Matched:
    """Each record's state: `GAP` where it is `blank`, or is one of the texts that are `unseen`.

    A variable that has cuts also gets `values`, which are NaN where a cell is no number, date or time.
    """

    column: Column
    coding: Coding
    codes: NDArray[np.uint16]
    blank: NDArray[np.bool_]
    unseen: list[str]
    values: NDArray[np.float64] | None
    gap_codes: tuple[float, ...] = ()  # the numbers such as -999 that it holds, and that were taken as gaps
    strays: Sequence[str] = ()  # and the texts

    @property
    def unknown(self) -> NDArray[np.bool_]:
        unknown: NDArray[np.bool_] = (self.codes == GAP) & ~self.blank
        return unknown


def match(
    column: Column, coding: Coding, cells: Cells, na_values: tuple[str, ...] | None, continuous: bool = False
) -> Matched:
    """Code a column as the variable's own cells were. A continuous one takes no bin's label for a number."""
    column.check_readable()
    reading = coding
    if na_values is not None or coding.gap_codes:
        reading = replace(
            coding, na_values=coding.na_values if na_values is None else na_values, gap_codes=()
        )
    matched = _matched(column, coding, reading, cells, na_values, continuous)
    return _without_codes(matched) if coding.kind == "number" and reading.na_values is None else matched


def without_strays(matched: Matched) -> Matched:
    """To learn from, a few texts among many numbers or dates are gaps, as they were in the first rows."""
    column, values = matched.column, matched.values
    if values is None or not matched.unseen or matched.coding.na_values is not None:
        return matched
    if len(matched.unseen) > MOST_STRAYS or len(np.unique(values[~np.isnan(values)])) <= FEW_VALUES:
        return matched
    rows = {
        stray: float(column.holds(text == stray for text in column.cleaned).sum()) for stray in matched.unseen
    }
    if not are_gaps(rows, len(values)) or any(matched.coding.value_of(text) is not None for text in rows):
        return matched
    return replace(matched, blank=matched.blank | matched.unknown, unseen=[], strays=matched.unseen)


def _without_codes(matched: Matched) -> Matched:
    coding, column, values = matched.coding, matched.column, matched.values
    if values is not None:
        codes = [*coding.gap_codes, *codes_beyond(values, coding.span)]
    elif codes := list(coding.gap_codes):
        values = np.array([coding.value_of(text) for text in column.cleaned], np.float64).take(column.index)
    if values is None or not codes or not (coded := np.isin(values, codes)).any():
        return matched
    return replace(
        matched,
        codes=np.where(coded, np.uint16(GAP), matched.codes),
        blank=matched.blank | coded,
        unseen=[text for text in matched.unseen if coding.value_of(text) not in codes],
        values=None if matched.values is None else np.where(coded, np.nan, values),
        gap_codes=tuple(np.unique(values[coded]).tolist()),
    )


def _matched(
    column: Column,
    coding: Coding,
    reading: Coding,
    cells: Cells,
    na_values: tuple[str, ...] | None,
    continuous: bool,
) -> Matched:
    """`reading` is the coding with the gaps that hold for these cells."""
    measured, unbounded = continuous or coding.cuts is not None, coding.low is None and coding.high is None
    if column.numbers is not None and coding.kind == "number" and measured and unbounded:
        numbers = Gaps(reading.na_values).removed_from(column.numbers)
        return Matched(column, coding, bin_codes(numbers, coding.cuts or ()), np.isnan(numbers), [], numbers)

    column = column.spelt()
    places = np.flatnonzero(column.totals()).tolist()
    texts = [column.cleaned[place] for place in places]
    decimal = None
    if coding.kind == "number":
        decimal = decimal_mark(texts)
        if decimal is None and (unsure := [text for text in texts if "," in text or "." in text]):
            decimal = cells.decimal_for(min(unsure))
    dates = _date_order(texts, coding.dates) if coding.kind == "date" else None
    gaps = Gaps(na_values or ())
    states, is_gap = np.full(len(column.texts), GAP, np.uint16), np.zeros(len(column.texts), np.bool_)
    values = np.full(len(column.texts), np.nan)
    unseen = set()
    for place, text in zip(places, texts, strict=True):
        raw = column.texts[place] or ""
        if text in gaps or reading.is_gap(raw):
            is_gap[place] = True
        elif (
            measured and (value := coding.value_of(text, decimal, dates)) is not None and coding.covers(value)
        ):
            values[place] = value
        elif not continuous and (state := reading.state_of(raw, decimal, dates)) is not None:
            states[place] = state
        else:
            unseen.add(text)
    if measured:
        states = np.where(np.isnan(values), states, bin_codes(values, coding.cuts or ()))
    codes, blank = states.take(column.index), is_gap.take(column.index)
    return Matched(
        column, coding, codes, blank, sorted(unseen), values.take(column.index) if measured else None
    )


def check_finite(values: NDArray[np.float64], column: Column, cells: Cells) -> None:
    """Refuse what a continuous variable cannot hold."""
    if np.fmax.reduce(values, initial=0) > LARGEST or np.fmin.reduce(values, initial=0) < -LARGEST:
        record = int(np.argmax(np.abs(values) > LARGEST))
        fault = "is infinite" if np.isinf(values[record]) else f"is past {LARGEST:g} in size"
        raise InputError(
            f"Column {quoted(column.name)} holds {quoted(column.text(record))} at {cells.at(record)}, "
            f"which {fault}, but a continuous variable must be finite. Correct it, list it in "
            "na_values, or bin the column."
        )


def _date_order(texts: list[str], usual: str) -> str:
    """The order that the coding was made with, unless more of these dates fit the other."""
    open_to_order = [text for text in texts if needs_order(text)]
    return max(
        DATE_ORDERS, key=lambda o: (sum(parse_date(t, o) is not None for t in open_to_order), o == usual)
    )
