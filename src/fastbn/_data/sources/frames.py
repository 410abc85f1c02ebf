"""Tables in memory, as cells: pandas, Polars and Arrow tables, NumPy arrays, dicts and lists."""

from collections.abc import Iterable, Mapping, Sequence, Sized
from typing import Any

import numpy as np

from fastbn._data.cells import Cells, Column
from fastbn._data.labels import cell_text
from fastbn._data.limits import check_shape
from fastbn._runtime.errors import InputError
from fastbn._runtime.wording import counted, named, quoted

_ORIGIN = "the table"


def read_frame(source: Any) -> Cells:
    if _library(source) == "pandas" and source.ndim == 2:
        check_shape(_ORIGIN, *source.shape)
        return _of_columns(source.items(), _index_note(source.index.names))
    if isinstance(source, Mapping):
        return _of_columns(source.items())
    if isinstance(source, np.ndarray):
        return _of_array(source)
    if isinstance(source, list | tuple):
        return _of_rows(source)
    if hasattr(source, "__arrow_c_stream__") and not hasattr(source, "dtype") and not hasattr(source, "type"):
        return _of_stream(source)
    raise InputError(
        f"Cannot read a table from {type(source).__name__}. Give a path, a pandas, Polars or Arrow table, "
        f"a 2-D array or a dict of columns.{' Call collect() first.' if hasattr(source, 'collect') else ''}"
    )


def read_arrow(table: Any, origin: str) -> Cells:
    import pyarrow as pa

    check_shape(origin, table.num_rows, table.num_columns)
    index = [
        name
        for name in (table.schema.pandas_metadata or {}).get("index_columns", ())
        if isinstance(name, str)
    ]
    columns = []
    for field, chunks in zip(table.schema, table.columns, strict=True):
        # A Polars Categorical is only a way to store text. Its Enum is what declares categories.
        stored = any(key.startswith(b"_PL_CATEGORICAL") for key in field.metadata or ())
        if field.name not in index:
            columns.append(_of_chunks(field.name, chunks, pa.types.is_dictionary(field.type) and not stored))
    return Cells(tuple(columns), origin, _index_note(n for n in index if not n.startswith("__index_level_")))


def _of_stream(source: Any) -> Cells:
    import pyarrow as pa

    if _library(source) == "polars":
        # Arrow has no type for these: it would refuse the integers, and see only the objects' addresses.
        foreign = [
            name for name, kind in source.schema.items() if str(kind) in ("Object", "Int128", "UInt128")
        ]
        if foreign:
            return _of_columns(
                (s.name, s.to_list() if s.name in foreign else s) for s in source.get_columns()
            )
    try:
        table = pa.RecordBatchReader.from_stream(source).read_all()
    except pa.ArrowException as error:
        raise InputError(f"Cannot read a table from {type(source).__name__}: {error}") from None
    return read_arrow(table, _ORIGIN)


def _library(value: object) -> str:
    """The table library that a value's class comes from, found without importing any."""
    modules = {kind.__module__.partition(".")[0] for kind in type(value).__mro__}
    return next((name for name in ("pandas", "polars", "pyarrow") if name in modules), "")


def _index_note(names: Iterable[object]) -> tuple[str, ...]:
    given = [str(name) for name in names if name is not None]
    return (f"Left out the frame's index, {named(given)}. Call reset_index() to use it.",) if given else ()


def _of_array(array: Any) -> Cells:
    if array.dtype.names and array.ndim == 1:
        return _of_columns((name, array[name]) for name in array.dtype.names)
    if array.ndim != 2:
        raise InputError(f"An array must have 2 dimensions, rows and columns, but this has {array.ndim}.")
    check_shape(_ORIGIN, *array.shape)
    return _of_columns(enumerate((np.asarray(array) if isinstance(array, np.matrix) else array).T))


def _of_rows(rows: Sequence[Any]) -> Cells:
    if all(isinstance(row, Mapping) for row in rows):
        names = dict.fromkeys(name for row in rows for name in row)
        return _of_columns((name, [row.get(name) for row in rows]) for name in names)
    for number, row in enumerate(rows, 1):
        if not isinstance(row, list | tuple | np.ndarray):
            raise InputError(f"A list must hold rows, as dicts or lists, but item {number:,} is {row!r}.")
        if len(row) != len(rows[0]):
            raise InputError(
                f"Row {number:,} has {counted(len(row), 'cell')}, but row 1 has {len(rows[0]):,}."
            )
    return _of_columns(enumerate(zip(*rows, strict=True)))


def _of_columns(items: Iterable[tuple[Any, Any]], notes: tuple[str, ...] = ()) -> Cells:
    given = []
    for key, values in items:
        name = " ".join(filter(None, map(str, key))) if isinstance(key, tuple) else cell_text(key) or ""
        if isinstance(values, str | bytes | Mapping | set) or not isinstance(values, Iterable):
            raise InputError(f"Column {quoted(name)} must be a list of values, not {type(values).__name__}.")
        if (dimensions := getattr(values, "ndim", 1)) != 1:
            raise InputError(f"Column {quoted(name)} must have 1 dimension, but it has {dimensions}.")
        given.append((name, values if isinstance(values, Sized) else list(values)))
    for name, values in given:
        if len(values) != len(given[0][1]):
            raise InputError(
                f"Column {quoted(name)} has {counted(len(values), 'value')}, "
                f"but {quoted(given[0][0])} has {len(given[0][1]):,}."
            )
    check_shape(_ORIGIN, len(given[0][1]) if given else 0, len(given))
    return Cells(tuple(_column(name, values) for name, values in given), _ORIGIN, notes)


def _column(name: str, values: Any) -> Column:
    library = _library(values)
    if library == "polars":
        return read_frame(values.to_frame(name)).columns[0]
    if library == "pyarrow":
        import pyarrow as pa

        chunks = values if isinstance(values, pa.ChunkedArray) else pa.chunked_array([values])
        return _of_chunks(name, chunks, pa.types.is_dictionary(chunks.type))
    try:
        if library == "pandas" and values.dtype != object:
            return _of_pandas(name, getattr(values, "array", values))
        if type(values) is np.ndarray and values.dtype.kind in "biufMmSU":
            distinct, index = np.unique(values, return_inverse=True)
            return Column.of_index(name, _texts(distinct), index)
        return Column.of_texts(name, map(cell_text, values))
    except (InputError, NotImplementedError) as error:
        raise _unreadable(name, error) from None


def _of_pandas(name: str, array: Any) -> Column:
    declared = hasattr(array, "categories")
    index, distinct = (array.codes, array.categories) if declared else array.factorize()
    texts = _texts(distinct.to_numpy() if distinct.dtype.kind == "f" else distinct)
    return Column.of_index(name, [*texts, None], np.where(index < 0, np.intp(len(texts)), index), declared)


def _texts(distinct: Any) -> list[str | None]:
    # Python's own numbers are quicker to spell, but would give a short float digits that it never had.
    exact = distinct.dtype.kind in "biu" or distinct.dtype == np.float64
    return list(map(cell_text, distinct.tolist() if exact else distinct))


def _of_chunks(name: str, chunks: Any, declared: bool) -> Column:
    from fastbn._data.arrow import from_arrow

    try:
        return from_arrow(name, chunks, declared)
    except (ValueError, TypeError, OverflowError, NotImplementedError) as error:
        raise _unreadable(name, error) from None


def _unreadable(name: str, error: Exception) -> InputError:
    return InputError(f"Column {quoted(name)} cannot be read as labels: remove or convert it. {error}")
