"""What calamine does not tell of a sheet, from the XML inside an xlsx or ods file."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import IO
from xml.etree import ElementTree

from fastbn._data.limits import check_memory

Place = tuple[int, int]  # a row and a column, from 0
NO_VALUE = "a formula with no stored value"

_BYTES_PER_CELL = 64  # a sheet is loaded as a full rectangle, once by the parser and once as Python objects
_NAME = re.compile(r"([A-Z]{1,3})(\d{1,9})")
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"
_CALC_TYPE = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}value-type"


@dataclass
class Markup:
    """`faults` has the cells of each kind that hold no value.

    `merged` has the corners of merged cells, but only for OpenDocument: calamine reads those of the others.
    """

    faults: dict[str, list[Place]] = field(default_factory=dict)
    merged: list[tuple[Place, Place]] | None = None


def read_markup(data: bytes, origin: str, sheet: str) -> Markup:
    """Also refuses a sheet whose values lie too far apart to be loaded. Styles alone take no room."""
    if not data.startswith(b"PK"):
        return Markup()
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = archive.namelist()
        if "content.xml" in members:
            return _of_ods(archive.read("content.xml"), sheet)
        if "xl/workbook.xml" in members:
            with archive.open(_sheet_member(archive, sheet)) as xml:
                return _of_xlsx(xml, origin)
    return Markup()


def cell_name(place: Place) -> str:
    letters, column = "", place[1] + 1
    while column:
        column, letter = divmod(column - 1, 26)
        letters = chr(ord("A") + letter) + letters
    return f"{letters}{place[0] + 1}"


@cache
def _column(letters: str) -> int:
    return sum(26**power * (ord(letter) - ord("A") + 1) for power, letter in enumerate(letters[::-1])) - 1


def _sheet_member(archive: zipfile.ZipFile, sheet: str) -> str:
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    keys = {s.get("name"): key for s in sheets for name, key in s.items() if name.endswith("}id")}
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = {link.get("Id"): link.get("Target", "") for link in links}[keys[sheet]]
    path = posixpath.normpath(posixpath.join("" if target.startswith("xl/") else "xl", target)).lstrip("/")
    return {name.lower(): name for name in archive.namelist()}[path.lower()]


def _of_xlsx(xml: IO[bytes], origin: str) -> Markup:
    markup, rows, columns = Markup(), 0, 0
    for place, cell in _filled_cells(xml):
        rows, columns = max(rows, place[0]), max(columns, place[1])
        if cell.get("t") == "e":
            markup.faults.setdefault(cell.findtext("{*}v") or NO_VALUE, []).append(place)
        # A formula whose value is the empty text has the type "str".
        elif cell[0].tag.endswith("}f") and cell.get("t") != "str" and not cell.findtext("{*}v"):
            markup.faults.setdefault(NO_VALUE, []).append(place)
    where = f"{origin}, which reaches to cell {cell_name((rows, columns))},"
    check_memory(where, _BYTES_PER_CELL * (rows + 1) * (columns + 1))
    return markup


def _filled_cells(xml: IO[bytes]) -> Iterator[tuple[Place, ElementTree.Element]]:
    """A row or a cell that does not give its place comes after the one before."""
    row = -1
    for _, line in ElementTree.iterparse(xml):
        if line.tag.endswith("}row"):
            row, column = int(line.get("r", row + 2)) - 1, -1
            for cell in line:
                name = _NAME.fullmatch(cell.get("r", ""))
                row, column = (int(name[2]) - 1, _column(name[1])) if name else (row, column + 1)
                if len(cell):
                    yield (row, column), cell
            line.clear()


def _of_ods(xml: bytes, sheet: str) -> Markup:
    merged: list[tuple[Place, Place]] = []
    markup = Markup(merged=merged)
    if b'-spanned="' not in xml and b':formula="' not in xml:
        return markup
    tables = ElementTree.fromstring(xml).iter(f"{_TABLE}table")
    row = 0
    for line in {table.get(f"{_TABLE}name"): table for table in tables}[sheet].iter(f"{_TABLE}table-row"):
        column = 0
        for cell in line:
            height, width = _count(cell, "rows-spanned"), _count(cell, "columns-spanned")
            if height * width > 1:
                merged.append(((row, column), (row + height - 1, column + width - 1)))
            text = "".join(cell.itertext())
            if cell.get(_CALC_TYPE) == "error":
                markup.faults.setdefault(text, []).append((row, column))
            elif cell.get(f"{_TABLE}formula") and not cell.get(_VALUE_TYPE) and not len(cell):
                markup.faults.setdefault(NO_VALUE, []).append((row, column))
            column += _count(cell, "columns-repeated")
        row += _count(line, "rows-repeated")
    return markup


def _count(element: ElementTree.Element, what: str) -> int:
    return max(1, int(element.get(f"{_TABLE}number-{what}", 1)))
