"""Where a table starts in a file or a sheet: below any title, at its row of names."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fastbn._data.cells import Cells
from fastbn._data.coding import Gaps
from fastbn._data.labels import cleaned, unshielded
from fastbn._data.numerals import parse_either
from fastbn._runtime.errors import InputError
from fastbn._runtime.wording import counted, quoted

HEAD_ROWS = 200  # enough to see what the rows of a table look like

_MOST_TITLE_ROWS = 50
_ROWS_FOR_EVIDENCE = 10
_TOTAL = re.compile(r"(grand )?(totals?|sum):?", re.IGNORECASE)

_Rows = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Header:
    """`row` counts from 0. `names` has one entry for each cell of a record, and "" where there is none."""

    row: int
    names: list[str]
    notes: tuple[str, ...]


def find_header(head: _Rows, origin: str) -> Header:
    """The header among the first rows of a file, blank ones included."""
    rows = [[cleaned(cell) for cell in row] for row in head]
    filled = [number for number, row in enumerate(rows) if any(row)]
    if not filled:
        raise InputError(f"{origin} is empty: it has no header and no rows.")
    at = _below_title(rows, filled)
    body = [rows[number] for number in filled if number > at]
    notes = []
    if above := [next(filter(None, rows[number])) for number in filled if number < at]:
        notes.append(f"Skipped {counted(len(above), 'line')} above the header, from {quoted(above[0])}.")
    names = list(filter(None, rows[at]))
    if names[0] != "0" and all(parse_either(name) is not None for name in names):
        notes.append(
            f"The header holds only numbers, such as {quoted(names[0])}. If it is data, add names above it."
        )
    notes += _second_header(body, origin)
    return Header(at, _fitted([unshielded(name) for name in head[at]], body), tuple(notes))


def odd_rows(cells: Cells) -> tuple[str, ...]:
    """Notes on rows that were read as data, but may not be."""
    return _repeated_header(cells) + _totals(cells)


def _totals(cells: Cells) -> tuple[str, ...]:
    for column in cells.columns[:2] if cells.records > _ROWS_FOR_EVIDENCE else ():
        last = column.index[-1]
        if _TOTAL.fullmatch(text := column.cleaned[last]) and np.count_nonzero(column.index == last) == 1:
            return (f"The last row says {quoted(text)}, and was read as data. If it is a total, delete it.",)
    return ()


def _repeated_header(cells: Cells) -> tuple[str, ...]:
    """A note if some record is the header again, as when files are joined end to end."""
    again = None
    for column in cells.columns:
        if (name := cleaned(column.name)) not in column.cleaned:
            return ()
        same = column.holds(text == name for text in column.cleaned)
        again = same if again is None else again & same
    if again is None or len(cells.columns) < 2 or not again.any():
        return ()
    where = cells.place(int(again.argmax()))
    return (f"The header is repeated at {where}, and was read as data. Delete it if it is not.",)


def _below_title(rows: _Rows, filled: list[int]) -> int:
    """The first filled row, unless it does not span the table and the first that does reads like names."""
    later = [rows[number] for number in filled[len(filled) // 2 :]]
    width = Counter(map(len, reversed(later))).most_common(1)[0][0]
    used = sorted({place for row in later if len(row) == width for place, cell in enumerate(row) if cell})

    def spans(row: Sequence[str]) -> bool:
        # An index column has no name, and either the header or the rows may end in a separator.
        return len(row) > used[-1] and not any(row[width:]) and all(row[place] for place in used[1:])

    candidates = filled[: min(_MOST_TITLE_ROWS, len(filled) - 1)]
    at = next((number for number in candidates if spans(rows[number])), filled[0])
    if at == filled[0]:
        return at
    names = rows[at]
    body = [rows[number] for number in filled if number > at and len(rows[number]) == width]
    columns = {place: [row[place] for row in body] for place in used if names[place]}
    recurring = sum(names[place] in column for place, column in columns.items())
    numbers = sum(parse_either(names[place]) is not None for place in columns)
    set_apart = not any(rows[at - 1])
    lone = all(sum(map(bool, rows[number])) == 1 for number in filled if number < at)
    if (set_apart or lone) and 2 * recurring < len(columns) and (set_apart or numbers < len(columns)):
        return at
    unlike_data = any(
        2 * len(set(column)) <= len(column) or all(parse_either(cell) is not None for cell in column)
        for column in columns.values()
    )
    return at if body and unlike_data and not recurring and not numbers else filled[0]


def _fitted(names: list[str], body: _Rows) -> list[str]:
    """The names, padded or trimmed where the rows all differ from the header in a known, harmless way."""
    if len(widths := set(map(len, body))) != 1:
        return names
    width = widths.pop()
    if width <= len(names):
        return names if any(map(cleaned, names[width:])) else names[:width]
    if not any(any(row[len(names) :]) for row in body):
        return names + [""] * (width - len(names))
    # R's write.table puts no cell above the row names.
    first = [row[0] for row in body]
    numbered = len(first) > 2 and first == [str(number + 1) for number in range(len(first))]
    if width == len(names) + 1 > 2 and (numbered or len(set(first)) == len(first) > _ROWS_FOR_EVIDENCE):
        return ["", *names]
    return names


def _second_header(body: _Rows, origin: str) -> list[str]:
    """Refuse a first row with words wherever the rows below have numbers, or note it if it may be data."""
    if len(body) <= _ROWS_FOR_EVIDENCE:
        return []
    gaps, words = Gaps(), []
    filled = {place: cell for place, cell in enumerate(body[0]) if cell not in gaps}
    for place, first in filled.items():
        below = {row[place] for row in body[1:] if place < len(row) and row[place] not in gaps}
        if below and all(parse_either(cell) is not None for cell in below):
            if parse_either(first) is not None:
                return []
            words.append(first)
    if not words:
        return []
    finding = (
        f"The row below the header of {origin} has text, such as {quoted(words[0])}, where the other rows "
        "have numbers, like a row of units or a second header."
    )
    if len(set(words)) > 1 or len(words) == len(filled) > 1:
        raise InputError(f"{finding} Keep one header row, and delete the other.")
    return [f"{finding} It was read as data: delete it if it is not."]
