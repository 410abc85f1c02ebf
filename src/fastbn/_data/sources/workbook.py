"""One sheet of an Excel or OpenDocument workbook, as cells."""

import io
import zipfile
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import partial
from xml.etree.ElementTree import ParseError

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from fastbn._data.cells import Cells, Column
from fastbn._data.labels import cell_text
from fastbn._data.limits import check_memory, check_shape
from fastbn._data.moments import time_text
from fastbn._data.sources.layout import Parts, read_grid, records_end
from fastbn._data.sources.sheet_xml import NO_VALUE, Markup, Place, cell_name, read_markup
from fastbn._runtime.errors import InputError, suggestion
from fastbn._runtime.wording import counted, listed, named, quoted

_DAMAGE = (
    *(CalamineError, zipfile.BadZipFile, zlib.error, ParseError),
    *(EOFError, LookupError, OSError, RuntimeError, ValueError),
)


def read_workbook(data: bytes, origin: str, sheet: str | int | None, parts: Parts) -> Cells:
    try:
        if data.startswith(b"PK"):
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                check_memory(origin, sum(member.file_size for member in archive.infolist()) // 4)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        chosen, markup = _sheet(book, data, origin, sheet)
        grid = _Sheet(_texts(chosen, origin), origin)
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(
            f"{origin} is a binary file that cannot be read as a workbook ({error}). "
            "If it is a zip archive, unpack it first."
        ) from None
    grid.blank(place for places in markup.faults.values() for place in places)
    faults = tuple(_fault_note(kind, places) for kind, places in markup.faults.items())
    try:
        cells = read_grid(grid, f"{origin}, sheet {quoted(chosen.name)},", parts)
    except InputError as error:
        raise type(error)(" ".join([str(error), *faults])) from None
    if faults and cells.spacers().all():
        raise InputError(" ".join([f"There are no rows with values in {origin}.", *faults]))
    doubts = cells.doubts + faults
    if sheet is None and len(book.sheet_names) > 1:
        others = named(name for name in book.sheet_names if name != chosen.name)
        doubts += (f"Read the sheet {quoted(chosen.name)}, and not {others}. Choose another with sheet.",)
    merged = chosen.merged_cell_ranges if markup.merged is None else markup.merged
    return replace(grid.unmerged(cells, merged), doubts=doubts)


@dataclass
class _Sheet:
    rows: list[list[str]]
    origin: str
    first: int = 0  # the row of the first record that was last read

    def head(self, rows: int) -> list[list[str]]:
        return self.rows[:rows]

    def tail(self, rows: int) -> list[list[str]]:
        return self.rows[-rows:]

    def cells(self, skip: int, footer_rows: int, width: int) -> Cells:
        self.first, body = skip, self.rows[skip : records_end(self.rows, footer_rows)]
        check_shape(self.origin, len(body), width)
        columns = tuple(Column.of_texts("", (row[place] for row in body)) for place in range(width))
        return Cells(columns, self.origin, place=partial(_row, skip + 1), typed=False)

    def blank(self, places: Iterable[Place]) -> None:
        for row, column in places:
            if row < len(self.rows) and column < len(self.rows[row]):
                self.rows[row][column] = ""

    def unmerged(self, cells: Cells, merged: Iterable[tuple[Place, Place]]) -> Cells:
        """With each merged cell's value in all the records and columns that it covers."""
        body, width = self.rows[self.first : self.first + cells.records], len(cells.columns)
        filled = []
        for (top, left), (bottom, right) in merged:
            heading = top == bottom and right - left + 1 >= width > 2
            if 0 <= top - self.first < len(body) and left < width and self.rows[top][left] and not heading:
                filled.append(f"{cell_name((top, left))}:{cell_name((bottom, right))}")
                for row in body[top - self.first : bottom - self.first + 1]:
                    row[left : right + 1] = [self.rows[top][left]] * len(row[left : right + 1])
        if not filled:
            return cells
        columns = (Column.of_texts(c.name, (row[at] for row in body)) for at, c in enumerate(cells.columns))
        note = f"Gave the value of a merged cell to each cell that it covers, in {listed(filled, 3)}."
        return replace(cells, columns=tuple(columns), notes=(note,))


def _row(first: int, record: int) -> str:
    return f"row {first + record:,}"


def _fault_note(kind: str, places: list[Place]) -> str:
    where = f"{counted(len(places), 'cell')} ({listed(map(cell_name, places), 3)})"
    if kind == NO_VALUE:
        return f"Took {kind} as a gap in {where}. Open and save the workbook to calculate its formulas."
    return f"Took the error {kind} as a gap in {where}."


def _texts(sheet: CalamineSheet, origin: str) -> list[list[str]]:
    try:
        values = sheet.to_python(skip_empty_area=False)
    except BaseException as error:  # a Rust panic is no Exception, and its class cannot be imported
        if not isinstance(error, OverflowError) and type(error).__name__ != "PanicException":
            raise
        raise InputError(
            f"{origin}, sheet {quoted(sheet.name)}, has a cell that is formatted as a date or a time, but "
            "whose number is too large to be one. Give that cell a number format."
        ) from None
    return [list(map(_text, row)) for row in values]


def _text(value: object) -> str:
    if isinstance(value, timedelta) and value >= timedelta(0):  # a time in a format such as [h]:mm
        return time_text(value.total_seconds())
    return cell_text(value) or ""


def _sheet(
    book: CalamineWorkbook, data: bytes, origin: str, sheet: str | int | None
) -> tuple[CalamineSheet, Markup]:
    def load(name: str) -> tuple[CalamineSheet, Markup]:
        markup = read_markup(data, origin, name)
        return book.get_sheet_by_name(name, load_merged_cells=markup.merged is None), markup

    names = book.sheet_names
    if sheet is None:
        visible = (s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible)
        narrow = None  # a sheet of one column is often a cover note
        for found, markup in map(load, visible):
            if found.height > 1 and found.width > 1:
                return found, markup
            if found.height and narrow is None:
                narrow = found, markup
        if narrow is not None:
            return narrow
        raise InputError(f"{origin} is empty: no sheet has any rows.")
    if sheet in names:
        return load(str(sheet))
    if isinstance(sheet, int) and 0 <= sheet < len(names):
        return load(names[sheet])
    raise InputError(f'{origin} has no sheet "{sheet}".{suggestion(sheet, names)}')
