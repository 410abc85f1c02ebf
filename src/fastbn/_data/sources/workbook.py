"""One sheet of an Excel or OpenDocument workbook, as cells."""

import io
import re
import zipfile
import zlib
from dataclasses import replace
from datetime import timedelta
from functools import partial

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from fastbn._data.cells import Cells, Column
from fastbn._data.labels import cell_text
from fastbn._data.limits import check_memory, check_shape
from fastbn._data.moments import time_text
from fastbn._data.sources.layout import HEAD_ROWS, find_header, odd_rows
from fastbn._runtime.errors import InputError, suggestion
from fastbn._runtime.wording import named, quoted

_BYTES_PER_CELL = 64  # a sheet is loaded as a full rectangle, once by the parser and once as Python objects
_DAMAGE = (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)
_DIMENSION = re.compile(rb'<(?:\w+:)?dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,9})"')


def read_workbook(data: bytes, origin: str, sheet: str | int | None) -> Cells:
    try:
        _check_size(data, origin)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        chosen = _sheet(book, origin, sheet)
        rows = [list(map(_text, row)) for row in chosen.to_python(skip_empty_area=False)]
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(
            f"{origin} is a binary file that cannot be read as a workbook ({error}). "
            "If it is a zip archive, unpack it first."
        ) from None
    header = find_header(rows[:HEAD_ROWS], f"{origin}, sheet {quoted(chosen.name)},")
    notes = header.notes
    if sheet is None and len(book.sheet_names) > 1:
        others = named(name for name in book.sheet_names if name != chosen.name)
        notes = (
            f"Read the sheet {quoted(chosen.name)}, and not {others}. Choose another with sheet.",
            *notes,
        )
    body = rows[header.row + 1 :]
    check_shape(origin, len(body), len(header.names))
    columns = [Column.of_texts(name, (row[at] for row in body)) for at, name in enumerate(header.names)]
    cells = Cells(tuple(columns), origin, place=partial(_row, header.row + 2), typed=False)
    return replace(cells, notes=notes + odd_rows(cells))


def _row(first: int, record: int) -> str:
    return f"row {first + record:,}"


def _text(value: object) -> str:
    if isinstance(value, timedelta) and value >= timedelta(0):  # a time in a format such as [h]:mm
        return time_text(value.total_seconds())
    return cell_text(value) or ""


def _sheet(book: CalamineWorkbook, origin: str, sheet: str | int | None) -> CalamineSheet:
    names = book.sheet_names
    if sheet is None:
        visible = (s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible)
        narrow = None  # a sheet of one column is often a cover note
        for found in map(book.get_sheet_by_name, visible):
            if found.height > 1 and found.width > 1:
                return found
            if found.height and narrow is None:
                narrow = found
        if narrow is not None:
            return narrow
        raise InputError(f"{origin} is empty: no sheet has any rows.")
    if sheet in names:
        return book.get_sheet_by_name(str(sheet))
    if isinstance(sheet, int) and 0 <= sheet < len(names):
        return book.get_sheet_by_index(sheet)
    raise InputError(f'{origin} has no sheet "{sheet}".{suggestion(sheet, names)}')


def _check_size(data: bytes, origin: str) -> None:
    """Refuse by the stated extent of each sheet: one stray cell in the far corner would exhaust memory."""
    if not data.startswith(b"PK"):
        return
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_memory(origin, sum(member.file_size for member in archive.infolist()) // 4)
        for member in archive.namelist():
            if not member.startswith("xl/worksheets/sheet"):
                continue
            with archive.open(member) as file:
                corner = _DIMENSION.search(file.read(4096))
            if corner:
                columns = sum(26**place * (letter - 64) for place, letter in enumerate(corner[1][::-1]))
                where = f"{origin}, which reaches to cell {corner[1].decode()}{corner[2].decode()},"
                check_memory(where, _BYTES_PER_CELL * columns * int(corner[2]))
