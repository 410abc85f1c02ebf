"""Rows that only add up the others: a total, and the subtotals above it."""

import re
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from fastbn._data.cells import Cells, Column
from fastbn._data.numerals import decimal_mark, parse_either
from fastbn._data.sources.header import ROWS_FOR_EVIDENCE
from fastbn._runtime.wording import counted

_Floats = NDArray[np.float64]
_Mask = NDArray[np.bool_]

_WORDS = r"(?:grand |sub-? ?)?(?:totals?|totale|totaal|sum|summe|gesamt|insgesamt)"
_TOTAL = re.compile(rf"(?:.{{1,40}} )?{_WORDS}(?: .{{1,40}}|:)?|all", re.IGNORECASE)
_PLAIN_TOTAL = re.compile(rf"{_WORDS}:?", re.IGNORECASE)
_LABEL_COLUMNS = 3
_MOST_TRIED = 20
_MOST_LABELS = 10_000  # past this, only the first and last record are looked at
_FEWEST_TERMS = 5  # of a sum that no word announces


def without_totals(cells: Cells) -> Cells:
    """A row is a total by its numbers. Its label only lowers the evidence that is needed."""
    if cells.records < 3:
        return cells
    marked = _marked(cells)
    ends = np.zeros((2, cells.records), np.bool_)
    last = cells.records - 1 - int(cells.spacers()[::-1].argmin())
    ends[0, last], ends[1, 0] = True, marked[0]
    for totals in (marked, *ends):
        if totals.any() and _add_up(totals, bool(marked[totals].all()), cells):
            where = cells.place(int(totals.argmax()))
            note = (
                f"Skipped {counted(int(totals.sum()), 'row')} of totals, from {where}: the numbers there are "
                "sums of other rows. To read every row, set footer_rows to 0."
            )
            return replace(cells.take(~totals), doubts=(*cells.doubts, note))
    plain = any(_PLAIN_TOTAL.fullmatch(column.text(last)) for column in cells.columns[:_LABEL_COLUMNS])
    if marked[last] and plain and cells.records > ROWS_FOR_EVIDENCE:
        note = (
            "The last row is called a total, but does not hold the sums of the others, and was read as data. "
            "If it is no record, leave it out with footer_rows."
        )
        return replace(cells, doubts=(*cells.doubts, note))
    return cells


def _marked(cells: Cells) -> _Mask:
    """The records with a label such as Total. One that recurs is a category, unless it is Subtotal."""
    marked = np.zeros(cells.records, np.bool_)
    for column in (column for column in cells.columns[:_LABEL_COLUMNS] if column.numbers is None):
        few = len(column.texts) <= _MOST_LABELS
        for place in range(len(column.texts)) if few else column.index[[0, -1]].tolist():
            if _TOTAL.fullmatch(text := (column.texts[place] or "").strip()):
                holds = column.index == place
                marked |= holds & (holds.sum() == 1 or text.lower().startswith("sub"))
    return marked


def _add_up(totals: _Mask, announced: bool, cells: Cells) -> bool:
    """Announced totals may have means in some columns. Others need sums in all, and in two or more."""
    last, sums, others = int(np.flatnonzero(totals)[-1]), 0, 0
    for column in cells.columns:
        if (stated := parse_either(column.text(last))) is None:
            continue
        if (announced or _is_largest(stated, column, last)) and _holds_sums(
            _values(column), totals, announced
        ):
            sums += 1
        elif announced:
            others += 1
        else:
            return False
        if sums + others == _MOST_TRIED:
            break
    return sums >= (1 if announced else 2) and 3 * sums >= others


def _is_largest(stated: float, column: Column, record: int) -> bool:
    """A look at the first few records, which spares nearly every table the parsing of a whole column."""
    first = (parse_either(column.text(other)) for other in range(min(record, _MOST_TRIED)))
    return all(value is None or value < stated for value in first)


def _holds_sums(values: _Floats, totals: _Mask, announced: bool) -> bool:
    """Whether each total is the sum of all the terms, or of those since the total before."""
    terms = np.where(totals | ~np.isfinite(values), 0, values)
    if np.count_nonzero(terms) < (2 if announced else _FEWEST_TERMS) or (not announced and terms.min() < 0):
        return False
    places = np.flatnonzero(totals)
    with np.errstate(over="ignore", invalid="ignore"):
        running, stated = np.cumsum(terms), values[places]
        leeway = 2e-3 * np.abs(stated)  # rounded terms miss their sum
        whole, part = (
            np.abs(stated - sums) <= leeway for sums in (running[-1], np.diff(running[places], prepend=0))
        )
    # One value may dwarf the rest, and then any row that is near it looks like their sum.
    spread = announced or 2 * terms.max() < running[-1] or stated[0] == running[-1]
    return bool(np.all(whole | part) and stated.any() and spread)


def _values(column: Column) -> _Floats:
    if column.numbers is not None:
        return column.numbers
    decimal = decimal_mark(column.cleaned) or "."
    found: _Floats = np.array([parse_either(text, decimal) for text in column.cleaned], np.float64)
    return found.take(column.index)
