"""The rows and cells of a text whose separator is known."""

import codecs
import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from fastbn._data.cells import Cells, Column
from fastbn._data.labels import cleaned, unshielded
from fastbn._data.limits import SMALL_BYTES, check_shape
from fastbn._data.sources.layout import records_end
from fastbn._data.sources.separator import SAMPLE_BYTES
from fastbn._data.sources.title import HEAD_ROWS
from fastbn._runtime.errors import InputError
from fastbn._runtime.wording import counted

_ARROW_FROM_BYTES = 1 << 18  # a smaller file is parsed in less time than pyarrow takes to import
_CELLS_AT_ONCE = 200_000


@dataclass(frozen=True)
class TextGrid:
    """UTF-8 bytes whose records have `width` cells each, and start after `skip` rows."""

    data: bytes
    origin: str
    sep: str
    padded: bool  # with spaces before its quoted cells
    numbers: bool
    above: int  # lines of comment, which `data` lacks
    skip: int = 0
    width: int = 0

    def head(self, rows: int) -> list[list[str]]:
        try:
            return [row for _, row in islice(self.rows(), rows)]
        except InputError:
            self.check_quotes()
            raise

    def tail(self, rows: int) -> list[list[str]]:
        return [row for _, row in self._last_rows(rows)]

    def cells(self, skip: int, footer_rows: int, width: int) -> Cells:
        source = replace(self, data=self._without(footer_rows), skip=skip, width=width)
        data = source.data
        lines = _count(data, "\n") or _count(data, "\r")
        check_shape(self.origin, lines if len(data) > SMALL_BYTES else 0, width)
        columns = _by_arrow(source, lines) if len(data) >= _ARROW_FROM_BYTES else None
        if columns is None:
            source.check_quotes()
            columns = _by_rows(source)
        if b"'" in data:
            columns = [
                replace(c, texts=[text and unshielded(text) for text in c.texts]) if c.numbers is None else c
                for c in columns
            ]
        return Cells(tuple(columns), self.origin, place=source.place, typed=False, sep=self.sep)

    def _without(self, footer_rows: int) -> bytes:
        if not footer_rows:
            return self.data
        last = self._last_rows(HEAD_ROWS + 4 * footer_rows)
        kept = records_end([row for _, row in last], footer_rows)
        if kept == len(last) or (not kept and last and last[0][0]):
            raise InputError(f"footer_rows cannot be counted in {self.origin}: a line has an unclosed quote.")
        return self.data[: last[kept][0]]

    def _last_rows(self, rows: int) -> list[tuple[int, list[str]]]:
        """Each with its first byte. From the end, a row starts where a line does and the quotes pair up."""
        size = SAMPLE_BYTES
        while len(lines := self.data[-size:].splitlines(keepends=True)) <= rows and size < len(self.data):
            size *= 4
        found, start, text = [], len(self.data), b""
        for line in reversed(lines[size < len(self.data) :][-rows:]):
            start, text = start - len(line), line + text
            try:
                row, *more = csv.reader(
                    io.StringIO(text.decode(), ""), delimiter=self.sep, skipinitialspace=self.padded
                )
            except csv.Error:
                break
            if text.count(b'"') % 2 == 0 and not more:
                found.append((start, row))
                text = b""
        return found[::-1]

    def lines(self) -> Iterator[str]:
        return io.TextIOWrapper(io.BytesIO(self.data), "utf-8", newline="")

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """Every row, with the line that it ends on."""
        reader = csv.reader(self.lines(), delimiter=self.sep, skipinitialspace=self.padded)
        try:
            for row in reader:
                yield reader.line_num, row
        except csv.Error as error:
            raise InputError(
                f"{self.origin} line {self.above + reader.line_num:,} cannot be read: {error}."
            ) from None

    def records(self) -> Iterator[tuple[int, list[str]]]:
        for line, row in islice(self.rows(), self.skip, None):
            if len(row) == self.width:
                yield line, row
            elif any(map(cleaned, row)):
                start = self.above + line - sum(cell.count("\n") for cell in row)
                cells = counted(len(row), "cell")
                raise InputError(
                    f"{self.origin} line {start:,} has {cells}, but the header has {self.width:,}."
                )

    def place(self, record: int) -> str:
        return f"line {self.above + next(islice(self.records(), record, None))[0]:,}"

    def check_quotes(self) -> None:
        """Refuse a quote that swallows the lines after it. Both parsers would take them as one cell."""
        if b'"' not in self.data:
            return
        sep = re.escape(self.sep.encode())
        opening = rb'(?<![^%b\r\n]) *+"' % sep
        closed = rb'%b(?:(?:[^"\r\n]++|"")*+"|(?:[^"]++|"")*+"(?=[ \t]*(?:[%b\r\n]|\Z)))' % (opening, sep)
        sound = re.match(rb"(?:%b|(?!%b)[^%b\r\n]++|[%b\r\n]++)*+" % (closed, opening, sep, sep), self.data)
        if sound and sound.end() < len(self.data):
            line = self.above + len(self.data[: sound.end() + 1].splitlines())
            raise InputError(
                f'{self.origin} line {line:,} has an unclosed quote: a cell opens with " and never ends.'
            )


def _count(data: bytes, letter: str) -> int:
    """Several times faster than `bytes.count`, in pieces that stay in the cache."""
    pieces = np.array_split(np.frombuffer(data, np.uint8), 1 + (len(data) >> 18))
    return sum(int(np.count_nonzero(piece == ord(letter))) for piece in pieces)


def pads_quotes(data: bytes, sep: str) -> bool:
    if sep == " " or b'"' not in data or b" " not in data or b' "' not in data:  # one byte is found fastest
        return False
    return re.search(rb'[%b\r\n] +"|\A +"' % re.escape(sep.encode()), data) is not None


def _by_arrow(source: TextGrid, lines: int) -> list[Column] | None:
    """The columns of a regular file, quickly. None leaves the file to `_by_rows`, to mend or to refuse."""
    from fastbn._data.sources.long_text import read_columns

    head = list(islice(source.rows(), source.skip + HEAD_ROWS))
    if len(head) <= source.skip:
        return None
    header_end = head[source.skip - 1][0] if source.skip else 0
    start = sum(len(line.encode()) for line in islice(source.lines(), header_end))
    if source.data.startswith(codecs.BOM_UTF8, start):
        return None
    sample = [row for _, row in head[source.skip :] if source.numbers and len(row) == source.width]
    samples = list(zip(*sample, strict=True)) or [()] * source.width
    columns = read_columns(source.data, start, lines, source.sep, samples)
    if columns and b'"' in source.data:
        texts = "\0".join(text for c in columns if c.numbers is None for text in c.texts if text)
        if re.search(r'(?:\A|\0) +"', texts):  # pyarrow takes a quote after a space as a letter
            return None
        open_ended = b'"' in re.split(rb"[\r\n]", source.data[-SAMPLE_BYTES:])[-1]
        if "\n" in texts or "\r" in texts or open_ended or header_end > source.skip:
            source.check_quotes()
    return columns


def _by_rows(source: TextGrid) -> list[Column]:
    records = (row for _, row in source.records())
    positions: list[dict[str | None, int]] = [{} for _ in range(source.width)]
    parts = [[np.empty(0, np.uint8)] for _ in range(source.width)]
    while rows := list(islice(records, max(_CELLS_AT_ONCE // source.width, 100))):
        for known, part, texts in zip(positions, parts, zip(*rows, strict=True), strict=True):
            block = Column.of_texts("", texts)
            places = [known.setdefault(text, len(known)) for text in block.texts]
            part.append(np.array(places, np.min_scalar_type(len(known)))[block.index])
    return [
        Column.of_index("", list(k), np.concatenate(part)) for k, part in zip(positions, parts, strict=True)
    ]
