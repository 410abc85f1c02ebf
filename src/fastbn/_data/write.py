"""Tables written as CSV, TSV or Parquet, to a file or to standard output."""

import gzip
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fastbn._data.cells import Column
from fastbn._data.labels import cell_text, shielded
from fastbn._data.numerals import number_text
from fastbn._runtime.errors import InputError
from fastbn._runtime.files import PathLike, check_writable, replacing

_SEPARATORS = {".csv": ",", ".txt": ",", "": ",", ".tsv": "\t", ".tab": "\t"}
_PARQUET = (".parquet", ".pq")
_NEEDS_QUOTES = frozenset(',;|\t"\r\n')  # every separator, so that none can be taken for the file's own
_CELLS_AT_ONCE = 500_000


def check_table_path(path: PathLike | None) -> None:
    """Refuse a path that a table cannot be written to, before the work that would fill it starts."""
    if path is None or path == "-":
        return
    if not isinstance(path, str) and not hasattr(path, "__fspath__"):
        raise InputError(f"A table is saved to a path, not to {path!r}.")
    if _format(path) not in _SEPARATORS and Path(path).suffix.lower() not in _PARQUET:
        raise InputError(
            f"Cannot write {path}: a table is saved as .csv, .tsv, .csv.gz, .tsv.gz or .parquet."
        )
    check_writable(path)


def write_labels(columns: Mapping[str, Iterable[object]], path: PathLike | None = None) -> None:
    """Write named columns of labels or numbers. A path of None or "-" is standard output."""
    write_columns([Column.of_texts(name, map(cell_text, values)) for name, values in columns.items()], path)


def write_columns(
    columns: Sequence[Column], path: PathLike | None, weights: tuple[str, NDArray[np.float64]] | None = None
) -> None:
    """Write in the format that the suffix names, with the named weights as a last column."""
    check_table_path(path)
    if path is not None and _format(path) in _PARQUET:
        import pyarrow.parquet

        from fastbn._data.arrow import to_arrow

        with replacing(path) as temporary:
            pyarrow.parquet.write_table(to_arrow(columns, weights), temporary)
        return
    if weights is not None:
        columns = [*columns, Column.of_texts(weights[0], map(cell_text, weights[1].tolist()))]
    if path is None or path == "-":
        _print(_blocks(columns, ","))
        return
    blocks = (block.encode(errors="replace") for block in _blocks(columns, _SEPARATORS[_format(path)]))
    with replacing(path) as temporary, temporary.open("wb") as file:
        if Path(path).suffix.lower() == ".gz":
            with gzip.GzipFile("", "wb", 6, file, mtime=0) as packed:
                packed.writelines(blocks)
        else:
            file.writelines(blocks)


def _format(path: PathLike) -> str:
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


def _print(blocks: Iterable[str]) -> None:
    """As UTF-8 in any locale, like a file."""
    sys.stdout.flush()
    for block in blocks:
        if hasattr(sys.stdout, "buffer"):
            sys.stdout.buffer.write(block.encode(errors="replace"))
        else:
            sys.stdout.write(block)
    sys.stdout.flush()


def _blocks(columns: Sequence[Column], sep: str) -> Iterator[str]:
    empty = '""' if len(columns) == 1 else ""  # a blank line would not be a record
    yield sep.join(_field(column.name) or empty for column in columns) + "\n"
    cells = [_fields(column, empty) for column in columns]
    step = _CELLS_AT_ONCE // len(columns) + 1
    for start in range(0, len(columns[0].index), step):
        parts = [fields(slice(start, start + step)) for fields in cells]
        yield "\n".join(map(sep.join, zip(*parts, strict=True))) + "\n"


def _fields(column: Column, empty: str) -> Callable[[slice], list[str]]:
    """What gives the fields of a run of records."""
    if (numbers := column.numbers) is not None:
        return lambda run: [number_text(n) if n == n else empty for n in numbers[run].tolist()]
    fields = np.array([_field(text or "") or empty for text in column.texts], dtype=object)
    return lambda run: fields.take(column.index[run]).tolist()


def _field(text: str) -> str:
    text = shielded(text)
    return text if _NEEDS_QUOTES.isdisjoint(text) else '"' + text.replace('"', '""') + '"'
