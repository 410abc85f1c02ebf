"""The parts of a text file or a sheet: its title, its header, its records and its footer."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Protocol

from fastbn._data.cells import Cells
from fastbn._data.labels import cell_text, cleaned, unshielded
from fastbn._data.report import starting
from fastbn._data.sources.comments import names_in
from fastbn._data.sources.footer import TAIL_ROWS, Remark, remarks
from fastbn._data.sources.header import (
    MOST_HEADER_ROWS,
    ROWS_FOR_EVIDENCE,
    Row,
    count_header_rows,
    joined_names,
    may_be_record,
)
from fastbn._data.sources.profile import ColumnProfile
from fastbn._data.sources.title import HEAD_ROWS, Head
from fastbn._runtime.checks import whole_number
from fastbn._runtime.errors import InputError
from fastbn._runtime.wording import counted


class Grid(Protocol):
    """Rows of cells, blank ones included."""

    def head(self, rows: int) -> Sequence[Row]: ...

    def tail(self, rows: int) -> Sequence[Row]: ...

    def cells(self, skip: int, footer_rows: int, width: int) -> Cells:
        """Unnamed columns, without the first `skip` rows and the last `footer_rows` filled ones."""


@dataclass(frozen=True)
class Parts:
    """What the user says of a table's parts. None leaves one to be worked out."""

    header_rows: int | None = None
    footer_rows: int | None = None
    names: tuple[str, ...] | None = None

    @classmethod
    def checked(cls, header_rows: object, footer_rows: object, names: object) -> "Parts":
        if names is not None:
            if isinstance(names, str | bytes | set) or not isinstance(names, Iterable):
                raise InputError(f"names must be a list with one name for each column, not {names!r}.")
            names = tuple(cell_text(name) or "" for name in names)
            header_rows = 0 if header_rows is None else header_rows
        return cls(
            None if header_rows is None else whole_number("header_rows", header_rows, 0, HEAD_ROWS // 2),
            None if footer_rows is None else whole_number("footer_rows", footer_rows),
            names,
        )


def read_grid(grid: Grid, origin: str, parts: Parts, comments: Sequence[str] = ()) -> Cells:
    """The named columns. They are read once, and again only if the header or the footer is a surprise.

    `comments` are the lines that stood above the grid. The last may hold its names.
    """
    outline = _Outline(grid, origin, parts)
    header_rows, footer_rows = guess = outline.header_rows, outline.footer_rows
    cells = outline.cells(*guess)
    profiles = [ColumnProfile(column) for column in cells.columns]
    doubts: tuple[str, ...] = ()
    top = [[cleaned(cell) for cell in row] for row in outline.top(MOST_HEADER_ROWS)]
    commented = names_in(comments[-1], cells.sep, len(profiles)) if comments and header_rows == 1 else []
    if commented and (outline.title or not may_be_record(top[0], profiles)):
        commented = []
    if commented:
        header_rows = 0
    elif parts.header_rows is None and cells.records:
        header_rows, doubts = count_header_rows(top, cells, profiles, bool(comments))
    if footer := next((remark for remark in outline.remarks if remark.is_foreign(profiles)), None):
        footer_rows = footer.rows
        doubts += (
            f"Skipped {counted(footer_rows, 'line')} below the table{starting(footer.text)}. "
            "To read to the end, set footer_rows to 0.",
        )
    elif outline.remarks:
        footer_rows = 0
    if (header_rows, footer_rows) != guess:
        del cells, profiles  # so that the table is not held twice
        cells = outline.cells(header_rows, footer_rows)

    header = [[unshielded(cell) for cell in row] for row in outline.top(header_rows)[:header_rows]]
    if header or commented:
        names = joined_names(header or [commented])
    else:
        names = [f"column {place + 1}" for place in range(len(cells.columns))]
    if title := [*(comments[:-1] if commented else comments), *outline.title]:
        where = "header" if header or commented else "table"
        doubts = (
            f"Skipped {counted(len(title), 'line')} above the {where}{starting(title[0])}.",
            *doubts,
        )
    return replace(renamed(cells, names), doubts=doubts, header=tuple(header))


class _Outline:
    """What the first and last rows alone suggest: a title, a header of one row, and the longest footer."""

    def __init__(self, grid: Grid, origin: str, parts: Parts) -> None:
        self._grid, self._raw = grid, list(grid.head(HEAD_ROWS))
        clean = cache(cleaned)
        rows: list[Row] = [list(map(clean, row)) for row in self._raw]
        if not any(map(any, rows)):
            raise InputError(f"{origin} is empty: it has no header and no rows.")
        whole = len(rows) < HEAD_ROWS

        def above(footer_rows: int) -> list[Row]:
            return (rows[: records_end(rows, footer_rows)] or rows) if whole else rows

        head = Head(above(parts.footer_rows or 0))
        start = head.names_row() if parts.header_rows in (None, 1) else head.below_title()
        self.title = [" ".join(filter(None, row)) for row in rows[:start] if any(row)]
        self._lines = [number for number in range(start, len(rows)) if rows[number]]
        self.header_rows = 1 if parts.header_rows is None else parts.header_rows
        if self.header_rows > len(self._lines):
            found = counted(len(self._lines), "row")
            raise InputError(f"header_rows is {self.header_rows}, but {origin} has {found}.")

        self.remarks: list[Remark] = []
        if parts.footer_rows is None:
            records = sum(number > start for number in head.filled) if whole else HEAD_ROWS
            tail = grid.tail(TAIL_ROWS)
            self.remarks = [r for r in remarks(tail, head.width, len(head.used)) if r.rows < records]
        self.footer_rows = self.remarks[0].rows if self.remarks else parts.footer_rows or 0
        self._first = list(self._raw[start])
        if self.header_rows:
            self._first = _fitted(self._first, list(filter(any, above(self.footer_rows)[start + 1 :])))

    def top(self, count: int) -> list[Row]:
        """The table's first rows, all of its width."""
        width = len(self._first)
        return [self._first, *([*self._raw[line], *[""] * width][:width] for line in self._lines[1:count])]

    def cells(self, header_rows: int, footer_rows: int) -> Cells:
        skip = self._lines[header_rows - 1] + 1 if header_rows else self._lines[0]
        return self._grid.cells(skip, footer_rows, len(self._first))


def renamed(cells: Cells, names: Sequence[str]) -> Cells:
    """With these names, which may leave out the columns of a file that are empty throughout."""
    columns = cells.columns
    if len(names) < len(columns) and not cells.typed:
        columns = tuple(column for column in columns if not column.blank().all())
    if len(names) != len(columns):
        raise InputError(
            f"names has {counted(len(names), 'name')}, but {cells.origin} has "
            f"{counted(len(cells.columns), 'column')}. Give one for each, and choose among them with columns."
        )
    return replace(cells, columns=tuple(c.renamed(name) for c, name in zip(columns, names, strict=True)))


def records_end(rows: Sequence[Row], footer_rows: int) -> int:
    """How many of the rows stand above the last `footer_rows` filled ones, and the blanks above those."""
    end = len(rows)
    for _ in range(footer_rows + 1 if footer_rows else 0):
        end = next((number for number in reversed(range(end)) if any(map(cleaned, rows[number]))), -1)
        if end < 0:
            return 0
    return end + 1 if footer_rows else end


def _fitted(names: list[str], body: Sequence[Row]) -> list[str]:
    """The names, padded or trimmed where the rows all differ from the header in a known, harmless way."""
    if len(widths := set(map(len, body))) != 1:
        return names
    width = widths.pop()
    if width <= len(names):
        return names if any(map(cleaned, names[width:])) else names[:width]
    if not any(any(row[len(names) :]) for row in body):
        return names + [""] * (width - len(names))
    # R's write.table puts no cell above the row names, and nor does a printed frame.
    first = [row[0] for row in body]
    counts = [str(number) for number in range(len(first) + 1)]
    numbered = len(first) > 2 and first in (counts[1:], counts[:-1])
    if width == len(names) + 1 > 2 and (numbered or len(set(first)) == len(first) > ROWS_FOR_EVIDENCE):
        return ["", *names]
    return names
