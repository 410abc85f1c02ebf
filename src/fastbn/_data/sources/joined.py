"""The header again among the records, as when files are joined end to end."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from fastbn._data.cells import Cells, Column
from fastbn._data.coding import Gaps
from fastbn._data.labels import cleaned
from fastbn._data.numerals import parse_either
from fastbn._data.sources.profile import is_value
from fastbn._runtime.errors import InputError
from fastbn._runtime.wording import counted

_Mask = NDArray[np.bool_]
_MOST_SHARE = 0.1  # of the records, for copies of a header above labels
_GAPS = Gaps()
_SAMPLE = 30


def without_header_copies(cells: Cells) -> Cells:
    if cells.typed and len(cells.columns) == 1:
        return cells
    names, *below = cells.header or [cells.names]
    _check_order(names, cells)
    if not is_joined(names, cells):
        return cells
    copies = last = _equal(names, cells)
    for row in below:
        last = np.append(False, last[:-1]) & _equal(row, cells)
        copies = copies | last
    note = (
        f"Skipped {counted(int(copies.sum()), 'row')} where the header is repeated, the first at "
        f"{cells.place(int(copies.argmax()))}, as when files are joined."
    )
    return replace(cells.take(~copies), doubts=(*cells.doubts, note))


def is_joined(names: Sequence[str], cells: Cells) -> bool:
    """Whether records repeat the names: one is a word among numbers, or all are labels found nowhere else."""
    equal = _equal(names, cells)
    if not (copies := int(equal.sum())):
        return False
    words = [
        (name, c)
        for name, c in zip(map(cleaned, names), cells.columns, strict=True)
        if name and not is_value(name)
    ]
    alone = [
        (name, column) for name, column in words if name not in _GAPS and _holds(column, name).sum() == copies
    ]
    if any(_are_values(_others(column, [name])) for name, column in alone):
        return True
    rare = copies <= max(1, _MOST_SHARE * cells.records) and not equal[-1]
    return (
        rare
        and len(alone) == len(words) > 0
        and len(names) > 1
        and any(_others(column, [name]) for name, column in alone)
    )


def rows_below_names(top: Sequence[Sequence[str]], cells: Cells) -> int:
    """How many rows of words above numbers, such as units, follow the names and every copy of them."""
    last, count = _equal(top[0], cells), 0
    for row in top[1:] if last.any() else ():
        last = np.append(False, last[:-1])
        words = (
            text not in _GAPS and _are_values(_others(c, [name, text]))
            for name, text, c in zip(top[0], row, cells.columns, strict=True)
        )
        if any(map(is_value, row)) or not _equal(row, cells)[last].all() or not any(words):
            break
        count += 1
    return count


def _check_order(names: Sequence[str], cells: Cells) -> None:
    """Below a header with the same names in another order, every cell would be under the wrong name."""
    wanted, records = list(map(cleaned, names)), np.arange(cells.records)
    known = set(wanted)
    for column in cells.columns:
        if column.numbers is not None or known.isdisjoint(column.texts):
            return
        records = records[column.holds(text in known for text in column.cleaned)[records]]
    for record in records[:_SAMPLE].tolist():
        row = [column.text(record) for column in cells.columns]
        moved = row != wanted and sorted(row) == sorted(wanted) and not any(map(is_value, row))
        if moved and any(_are_values(_others(column, known)) for column in cells.columns):
            raise InputError(
                f"The header is repeated at {cells.at(record)}, with its columns in another order. "
                "Put the columns of each joined file in one order."
            )


def _equal(row: Sequence[str], cells: Cells) -> _Mask:
    equal = np.ones(cells.records, np.bool_)
    for name, column in zip(map(cleaned, row), cells.columns, strict=True):
        if not (equal := equal & _holds(column, name)).any():
            break
    return equal


def _holds(column: Column, name: str) -> _Mask:
    if column.numbers is None:
        spellings = (name, f'"{name}"')  # after a second file's byte-order mark, quotes are not seen as such
        return column.holds(text in spellings for text in column.cleaned)
    if (value := parse_either(name)) is None:
        return np.isnan(column.numbers) & (not name)
    equal: _Mask = column.numbers == value
    return equal


def _others(column: Column, names: Collection[str]) -> list[str]:
    """Some of a column's other texts that are no gaps."""
    texts = (text for text in column.cleaned if text not in _GAPS and text.strip('"') not in names)
    return list(islice(texts, _SAMPLE))


def _are_values(texts: Sequence[str]) -> bool:
    return sum(map(is_value, texts)) > max(1, 0.8 * len(texts))
