"""CSV and its kin, from bytes to cells."""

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
from fastbn._data.sources.layout import HEAD_ROWS, find_header, odd_rows
from fastbn._runtime.errors import InputError
from fastbn._runtime.wording import counted

_SEPARATORS = "\t;|,"  # in order of preference: a comma is the likeliest to be inside a cell
_SAMPLE_BYTES = 1 << 16
_ARROW_FROM_BYTES = 1 << 18  # a smaller file is parsed in less time than pyarrow takes to import
_BLOCK_BYTES = 1 << 22
_CELLS_AT_ONCE = 200_000
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1e]")
_SEP_LINE = re.compile(rb'"?sep=([^"\r\n])"?[,;\t]*(?=[\r\n])')
_QUOTED_CELL = re.compile(r'(?<![^,;|\t\r\n]) *"(?:[^"]|"")*+"')


def read_delimited(data: bytes, origin: str, sep: str | None, encoding: str | None) -> Cells:
    data, notes = as_utf8(data, origin, encoding)
    if declared := _SEP_LINE.match(data):  # a first line that tells Excel the separator
        sep, data = sep or declared[1].decode(), data[declared.end() :]
    source = _Text(data, origin, sep or _separator(data, origin))
    try:
        header = find_header([row for _, row in islice(source.rows(), HEAD_ROWS)], origin)
    except InputError:
        source.check_quotes()
        raise
    source = replace(source, skip=header.row + 1, width=len(header.names))
    lines = max(data.count(b"\n"), data.count(b"\r")) if len(data) > SMALL_BYTES else 0
    check_shape(origin, lines, source.width)

    columns = _by_arrow(source) if len(data) >= _ARROW_FROM_BYTES else None
    if columns is None:
        source.check_quotes()
        columns = _by_rows(source)
    if b"'" in data:
        columns = [replace(c, texts=[text and unshielded(text) for text in c.texts]) for c in columns]
    columns = [replace(column, name=name) for column, name in zip(columns, header.names, strict=True)]
    cells = Cells(tuple(columns), origin, place=source.place, typed=False, sep=source.sep)
    if source.width == 1 and sep is None and re.search(r"\S[\s;|:]+\S", header.names[0]):
        notes += ("Only one column was found. If there are more, name their separator with sep.",)
    return replace(cells, notes=notes + header.notes + odd_rows(cells))


@dataclass(frozen=True)
class _Text:
    """UTF-8 bytes whose records have `width` cells each, and start after `skip` rows."""

    data: bytes
    origin: str
    sep: str
    skip: int = 0
    width: int = 0

    def lines(self) -> Iterator[str]:
        return io.TextIOWrapper(io.BytesIO(self.data), "utf-8", newline="")

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """Every row, with the line that it ends on."""
        padded = self.sep == " " or self._pads_quotes()
        reader = csv.reader(self.lines(), delimiter=self.sep, skipinitialspace=padded)
        try:
            for row in reader:
                yield reader.line_num, row
        except csv.Error as error:
            raise InputError(f"{self.origin} line {reader.line_num:,} cannot be read: {error}.") from None

    def records(self) -> Iterator[tuple[int, list[str]]]:
        for line, row in islice(self.rows(), self.skip, None):
            if len(row) == self.width:
                yield line, row
            elif any(map(cleaned, row)):
                start = line - sum(cell.count("\n") for cell in row)
                cells = counted(len(row), "cell")
                raise InputError(
                    f"{self.origin} line {start:,} has {cells}, but the header has {self.width:,}."
                )

    def place(self, record: int) -> str:
        return f"line {next(islice(self.records(), record, None))[0]:,}"

    def check_quotes(self) -> None:
        """Refuse a quote that swallows the lines after it. Both parsers would take them as one cell."""
        if b'"' not in self.data:
            return
        sep = re.escape(self.sep.encode())
        opening = rb'(?<![^%b\r\n]) *+"' % sep
        closed = rb'%b(?:(?:[^"\r\n]++|"")*+"|(?:[^"]++|"")*+"(?=[ \t]*(?:[%b\r\n]|\Z)))' % (opening, sep)
        sound = re.match(rb"(?:%b|(?!%b)[^%b\r\n]++|[%b\r\n]++)*+" % (closed, opening, sep, sep), self.data)
        if sound and sound.end() < len(self.data):
            line = len(self.data[: sound.end() + 1].splitlines())
            raise InputError(
                f'{self.origin} line {line:,} has an unclosed quote: a cell opens with " and never ends.'
            )

    def _pads_quotes(self) -> bool:
        return (
            b' "' in self.data
            and re.search(rb'[%b\r\n] +"|\A +"' % re.escape(self.sep.encode()), self.data) is not None
        )


def as_utf8(data: bytes, origin: str, encoding: str | None) -> tuple[bytes, tuple[str, ...]]:
    notes: tuple[str, ...] = ()
    if encoding is None and not data.isascii():
        from charset_normalizer import from_bytes

        # The threshold is lifted because a table of codes and symbols is not prose, and looks like noise.
        matches = from_bytes(
            data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1e9, preemptive_behaviour=False
        )
        encoding = max((match.encoding for match in matches), default=None)  # Unicode before cp1252
        if encoding is None:
            raise _not_text(origin)
        if encoding == "cp1252":
            notes = (
                "The file is not UTF-8, and was read as cp1252. If labels look wrong, name its encoding.",
            )
    if encoding is not None:
        try:
            data = data.decode(encoding).encode().removeprefix(codecs.BOM_UTF8)
        except LookupError:
            raise InputError(f'There is no encoding "{encoding}". Try utf-8, utf-16 or cp1252.') from None
        except UnicodeError as error:
            line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
            raise InputError(f"{origin} line {line:,} is not in the encoding {encoding}.") from None
    sample = data[:_SAMPLE_BYTES]
    if 100 * len(_CONTROL.findall(sample)) > len(sample) or sample.startswith(b"%PDF-"):
        raise _not_text(origin)
    return data, notes


def _not_text(origin: str) -> InputError:
    return InputError(
        f"{origin} is a binary file, not a table in CSV, TSV, Excel or Parquet form. "
        "If it is text that is not UTF-8, UTF-16 with a byte-order mark or cp1252, name its encoding."
    )


def _separator(data: bytes, origin: str) -> str:
    sample = (
        _QUOTED_CELL.sub("x", data[:_SAMPLE_BYTES].decode(errors="ignore")).replace('"', "").replace("'", "")
    )
    lines = [line for line in re.split(r"[\r\n]+", sample) if line.strip()][:HEAD_ROWS]
    if len(data) > _SAMPLE_BYTES:
        lines = lines[:-1] or lines  # the last is cut short
    candidates = [sep for sep in _SEPARATORS if 2 * sum(sep in line for line in lines) >= len(lines) > 0]
    if len(candidates) < 2:
        return candidates[0] if candidates else ","
    sniffer = csv.Sniffer()
    sniffer.preferred = candidates
    try:
        rows = "\n".join(line for line in lines if any(sep in line for sep in candidates))
        return sniffer.sniff(rows, "".join(candidates)).delimiter
    except csv.Error:
        raise InputError(
            f"The rows of {origin} differ in length whether they are split at "
            f"{' or '.join(map(repr, candidates))}. Name the separator with sep."
        ) from None


def _by_arrow(source: _Text) -> list[Column] | None:
    """The columns of a regular file, quickly. None leaves the file to `_by_rows`, to mend or to refuse."""
    import pyarrow as pa
    import pyarrow.csv

    from fastbn._data.arrow import from_arrow

    if source.sep == " ":
        return None
    header_end, _ = next(islice(source.rows(), source.skip - 1, None))
    start = sum(len(line.encode()) for line in islice(source.lines(), header_end))
    if source.data.startswith(codecs.BOM_UTF8, start):
        return None
    names = [str(place) for place in range(source.width)]
    quotes = b'"' in source.data
    block = max(_BLOCK_BYTES, 2048 * source.width)
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(pa.py_buffer(source.data).slice(start)),
            pyarrow.csv.ReadOptions(
                column_names=names, block_size=block, use_threads=len(source.data) > block
            ),
            pyarrow.csv.ParseOptions(delimiter=source.sep, newlines_in_values=quotes),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.dictionary(pa.int32(), pa.string()))
            ),
        )
    except pa.ArrowInvalid:
        return None
    columns = [from_arrow("", chunks) for chunks in table.columns]
    if quotes:
        texts = "\0".join(text for column in columns for text in column.texts if text)
        if re.search(r'(?:\A|\0) +"', texts):  # pyarrow takes a quote after a space as a letter
            return None
        open_ended = b'"' in re.split(rb"[\r\n]", source.data[-_SAMPLE_BYTES:])[-1]
        if "\n" in texts or "\r" in texts or open_ended or header_end > source.skip:
            source.check_quotes()
    return columns


def _by_rows(source: _Text) -> list[Column]:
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
