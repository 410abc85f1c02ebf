"""Any source of a table, read as cells. A file's format is told by its first bytes, not by its name."""

import os
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any, cast

import numpy as np

from fastbn._data.cells import Cells
from fastbn._data.dataset import coded_in
from fastbn._data.labels import cleaned
from fastbn._data.limits import check_shape
from fastbn._data.sources.arff import is_arff, read_arff
from fastbn._data.sources.covariances import refuse_matrix
from fastbn._data.sources.delimited import read_delimited
from fastbn._data.sources.encoding import as_utf8
from fastbn._data.sources.frames import read_arrow, read_frame
from fastbn._data.sources.joined import without_header_copies
from fastbn._data.sources.labelled import labelled_format, read_labelled
from fastbn._data.sources.layout import Parts, renamed
from fastbn._data.sources.streams import read_bytes, unpacked
from fastbn._data.sources.totals import without_totals
from fastbn._runtime.errors import FastBNError, InputError
from fastbn._runtime.files import expanded
from fastbn._runtime.wording import quoted

_GZIP = b"\x1f\x8b"
_COUNTS = ("header_rows", "footer_rows")
_PARQUET = b"PAR1"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_cells(
    source: Any,
    *,
    sep: str | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    header_rows: int | None = None,
    footer_rows: int | None = None,
    names: Iterable[object] | None = None,
    numbers: bool = False,
    to_learn: bool = False,
) -> Cells:
    """Every cell of a source, as text. `read_data` and `recode` accept the result, or a `take` of it.

    With `numbers`, a column of many plain numbers may hold them as such, with the usual gap spellings as NaN.
    A text file or a sheet loses the rows that are no records, such as a total. Any other source does so only
    if it is read `to_learn` from, since each of its rows may be owed an answer.
    """
    options = {"sep": sep, "encoding": encoding, "sheet": sheet}
    options |= {"header_rows": header_rows, "footer_rows": footer_rows or None}
    parts = Parts.checked(header_rows, footer_rows, names)
    if isinstance(source, str | os.PathLike) or hasattr(type(source), "read"):
        cells = _read_file(source, options, parts, numbers)
    elif isinstance(source, Cells) or coded_in(source):
        refuse_options(options | {"names": names}, "a table that is already read")
        if not (coded := coded_in(source)):
            return cast(Cells, source)
        cells = Cells(tuple(coded.columns()))
    else:
        # The first row of an array is always data, so to say so changes nothing.
        bare = isinstance(source, np.ndarray | list | tuple) and header_rows == 0
        refuse_options(options, "a table that is already in memory", but=["header_rows"] if bare else [])
        cells = read_frame(source, numbers)
    if cells.records and (to_learn or not cells.typed):
        cells = without_header_copies(cells)
        cells = without_totals(cells) if footer_rows is None else cells
        if to_learn:
            refuse_matrix(cells)
    if parts.names is not None:
        cells = renamed(cells, parts.names)
    _check_names(cells, given=names is not None)
    if not cells.records:
        raise InputError(f"There are no rows in {cells.origin}{'' if cells.typed else ', only a header'}.")
    if all(column.unreadable for column in cells.columns):
        raise InputError(f"Column {quoted(cells.names[0])} cannot be read: {cells.columns[0].unreadable}.")
    return cells


def refuse_options(options: Mapping[str, object], what: str, but: Collection[str] = ()) -> None:
    for name, value in options.items():
        if value is not None and name not in but:
            raise InputError(f"The option {name} does not apply to {what}.")


def _read_file(source: Any, options: dict[str, Any], parts: Parts, numbers: bool) -> Cells:
    data, origin, decoded = read_bytes(source)
    if not isinstance(encoding := options["encoding"], str | None):
        raise InputError(f'encoding must be a name such as "cp1252", not {encoding!r}.')
    if data.startswith(_GZIP):
        data = unpacked(data, origin)
    if data.startswith(_PARQUET) and b"\0" in data[:1024]:
        refuse_options(options, f"{origin}, which is a Parquet file")
        return _read_parquet(data, origin, numbers)
    if data.startswith(_WORKBOOKS):
        from fastbn._data.sources.workbook import read_workbook

        refuse_options(options, f"{origin}, which is a workbook", but=["sheet", *_COUNTS])
        return read_workbook(data, origin, options["sheet"], parts)
    if kind := labelled_format(data):
        refuse_options(options, f"{origin}, which is {kind[0]}", but=[] if kind[1] == "por" else ["encoding"])
        path = expanded(source) if isinstance(source, str | os.PathLike) and source != "-" else None
        return read_labelled(data, origin, kind, path, encoding, numbers)

    encodings = [] if decoded else ["encoding"]
    refuse_options(options, f"{origin}, which is text", but=["sep", *_COUNTS, *encodings])
    data, doubts = as_utf8(data, origin, "utf-8" if decoded else encoding)
    if is_arff(data):
        refuse_options(options, f"{origin}, which is an ARFF file", but=encodings)
        cells = read_arff(data, origin, numbers)
    else:
        cells = read_delimited(data, origin, _checked_sep(options["sep"]), parts, numbers)
    return replace(cells, doubts=doubts + cells.doubts)


def _read_parquet(data: bytes, origin: str, numbers: bool) -> Cells:
    import pyarrow as pa
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(pa.BufferReader(data))
        check_shape(origin, file.metadata.num_rows, file.metadata.num_columns)
        return read_arrow(file.read(), origin, numbers)
    except FastBNError:
        raise
    except (pa.ArrowException, OSError, LookupError, ValueError) as error:
        raise InputError(f"{origin} is a damaged Parquet file: {error}") from None


def _checked_sep(sep: object) -> str | None:
    if sep is None:
        return None
    if isinstance(sep, str):
        sep = {"tab": "\t", "\\t": "\t", "space": " "}.get(sep.lower(), sep)
        if len(sep) == 1 and sep.isascii() and sep not in '"\r\n\0':
            return sep
    raise InputError(f'sep must be one character, such as ";", or "tab", not {sep!r}.')


def _check_names(cells: Cells, given: bool) -> None:
    names = [cleaned(name) for name in cells.names]
    for name, times in Counter(names).items():
        if name and times > 1:
            first = names.index(name)
            where = f"in columns {first + 1:,} and {names.index(name, first + 1) + 1:,}"
            if given:
                raise InputError(f"names repeats the name {quoted(name)}, {where}.")
            way_out = "" if cells.typed else ", with header_rows set to 0 if the first row is data, or else 1"
            raise InputError(
                f"The header of {cells.origin} repeats the name {quoted(name)}, {where}. Each column needs "
                f"its own: you can give them as names{way_out}."
            )
