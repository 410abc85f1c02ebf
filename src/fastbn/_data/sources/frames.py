"""Tables in memory, as cells: pandas, Polars and Arrow tables, NumPy arrays, dicts and lists."""

import sys
from collections.abc import Iterable, Mapping, Sequence, Sized
from dataclasses import replace
from decimal import Decimal
from functools import partial
from typing import Any

import numpy as np

from fastbn._data.cells import Cells, Column, IndexLevel, starts_varied
from fastbn._data.labels import cell_text, cleaned
from fastbn._data.limits import EXACT_IN_FLOAT, FEW_VALUES, check_shape
from fastbn._runtime.errors import InputError
from fastbn._runtime.wording import counted, quoted

_ORIGIN = "the table"
_SAMPLE = 1000
_TIMES = ("datetime64", "datetime", "date", "period", "timedelta64", "timedelta")  # as pandas infers types
_UNREADABLE = (ValueError, TypeError, OverflowError, NotImplementedError)


def read_frame(source: Any, numbers: bool) -> Cells:
    if _library(source) == "pandas" and source.ndim == 2:
        return _of_pandas_frame(source, numbers)
    if isinstance(source, Mapping):
        return _of_columns(source.items(), numbers)
    if isinstance(source, np.ndarray):
        return _of_array(source, numbers)
    if isinstance(source, list | tuple):
        return _of_rows(source)
    if hasattr(source, "__arrow_c_stream__") and not hasattr(source, "dtype") and not hasattr(source, "type"):
        return _of_stream(source, numbers)
    raise InputError(
        f"Cannot read a table from {type(source).__name__}. Give a path, a pandas, Polars or Arrow table, "
        f"a 2-D array or a dict of columns.{' Call collect() first.' if hasattr(source, 'collect') else ''}"
    )


def read_arrow(table: Any, origin: str, numbers: bool) -> Cells:
    import pyarrow as pa

    from fastbn._data.sources.arrow_types import plain_chunks

    check_shape(origin, table.num_rows, table.num_columns)
    pandas = table.schema.pandas_metadata or {}
    index = [name for name in pandas.get("index_columns", ()) if isinstance(name, str)]
    # Parquet keeps a dictionary only for text, but pandas records which columns had one.
    categorical = {
        c.get("field_name") for c in pandas.get("columns", ()) if c["pandas_type"] == "categorical"
    }

    def read(field: Any, chunks: Any) -> Column:
        # A Polars Categorical is only a way to store text. Its Enum is what declares categories.
        stored = any(key.startswith(b"_PL_CATEGORICAL") for key in field.metadata or ())
        try:
            chunks = plain_chunks(chunks, field, field.name in categorical)
            declared = pa.types.is_dictionary(chunks.type) and not stored
            column = _of_chunks(field.name, chunks, declared, numbers)
            return replace(column, ordered=declared and getattr(field.type, "ordered", False))
        except _UNREADABLE as error:
            return _unreadable(field.name, len(chunks), error)

    columns, levels = [], []
    for field, chunks in zip(table.schema, table.columns, strict=True):
        if field.name in index:
            name = "" if field.name.startswith("__index_level_") else cleaned(field.name)
            times = pa.types.is_temporal(field.type) or "pandas.period" in f"{field.type}{field.metadata}"
            levels.append(IndexLevel(name, times, partial(read, field, chunks)))
        else:
            columns.append(read(field, chunks))
    return Cells(tuple(columns), origin, index=tuple(levels))


def _of_stream(source: Any, numbers: bool) -> Cells:
    import pyarrow as pa

    if _library(source) == "polars":
        # Arrow has no type for these: it would refuse the integers, and see only the objects' addresses.
        foreign = [
            name for name, kind in source.schema.items() if str(kind) in ("Object", "Int128", "UInt128")
        ]
        if foreign:
            return _of_columns(
                ((s.name, s.to_list() if s.name in foreign else s) for s in source.get_columns()), numbers
            )
    try:
        table = pa.RecordBatchReader.from_stream(source).read_all()
    except pa.ArrowException as error:
        raise InputError(f"Cannot read a table from {type(source).__name__}: {error}") from None
    return read_arrow(table, _ORIGIN, numbers)


def _library(value: object) -> str:
    """The table library that a value's class comes from, found without importing any."""
    modules = {kind.__module__.partition(".")[0] for kind in type(value).__mro__}
    return next((name for name in ("pandas", "polars", "pyarrow") if name in modules), "")


def _of_pandas_frame(frame: Any, numbers: bool) -> Cells:
    check_shape(_ORIGIN, *frame.shape)
    # To take out a series costs more than to read it, which shows in a wide table of measurements.
    floats = all(kind == np.float64 for kind in set(frame.dtypes))
    items = zip(frame.columns, frame.to_numpy().T, strict=True) if floats else frame.items()
    index = []
    for level in map(frame.index.get_level_values, range(frame.index.nlevels)):
        name = "" if level.name is None else cleaned(str(level.name))
        index.append(
            IndexLevel(name, level.inferred_type in _TIMES, partial(read_column, name, level, numbers))
        )
    return replace(_of_columns(items, numbers), index=tuple(index))


def _of_array(array: Any, numbers: bool) -> Cells:
    if array.dtype.names and array.ndim == 1:
        return _of_columns(((name, array[name]) for name in array.dtype.names), numbers)
    if array.ndim != 2:
        raise InputError(f"An array must have 2 dimensions, rows and columns, but this has {array.ndim}.")
    check_shape(_ORIGIN, *array.shape)
    return _of_columns(enumerate((np.asarray(array) if isinstance(array, np.matrix) else array).T), numbers)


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


def _of_columns(items: Iterable[tuple[Any, Any]], numbers: bool = False) -> Cells:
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
    return Cells(tuple(read_column(name, values, numbers) for name, values in given), _ORIGIN)


def read_column(name: str, values: Any, numbers: bool) -> Column:
    """From a list, an array or any library's series."""
    library = "" if type(values) is np.ndarray else _library(values)
    if library == "polars":
        return read_frame(values.to_frame(name), numbers).columns[0]
    if library == "pyarrow" or (library == "pandas" and hasattr(values.dtype, "pyarrow_dtype")):
        import pyarrow as pa

        return read_arrow(pa.table({name: values}).replace_schema_metadata(), _ORIGIN, numbers).columns[0]
    is_plain = type(values) is np.ndarray or (library == "pandas" and isinstance(values.dtype, np.dtype))
    if is_plain and values.dtype.kind in "iu" and (column := _of_codes(name, np.asarray(values))):
        return column
    try:
        if library == "pandas" and values.dtype != object:
            return _of_pandas(name, getattr(values, "array", values), numbers)
        if type(values) is np.ndarray and values.dtype.kind in "biufMmSU":
            if numbers and (column := _of_numbers(name, values)):
                return column
            distinct, index = np.unique(values, return_inverse=True)
            return Column.of_index(name, _texts(distinct), index)
        if Decimal in set(map(type, values)):
            return _of_decimals(name, list(values))
        return Column.of_texts(name, map(cell_text, values))
    except _UNREADABLE as error:
        return _unreadable(name, len(values), error)


def _of_pandas(name: str, array: Any, numbers: bool) -> Column:
    if numbers and array.dtype.kind in "iuf":
        short = array.dtype.kind == "f" and getattr(array.dtype, "itemsize", 8) < 8
        values = array.to_numpy(f"f{array.dtype.itemsize}" if short else np.float64, na_value=np.nan)
        if column := _of_numbers(name, values):
            return column
    intervals = type(array.dtype).__name__ == "IntervalDtype"
    declared = hasattr(array, "categories")
    index, distinct = (array.codes, array.categories) if declared else array.factorize()
    if intervals:  # which are states in order of value, as they are when pandas cuts a column
        order = distinct.argsort()
        index, distinct = np.append(order.argsort(), -1)[index], distinct[order]
    texts = _texts(distinct.to_numpy() if distinct.dtype.kind == "f" else distinct)
    index = np.where(index < 0, np.intp(len(texts)), index)
    column = Column.of_index(name, [*texts, None], index, declared or intervals)
    return replace(column, ordered=True) if intervals or (declared and array.ordered) else column


def _of_codes(name: str, values: Any) -> Column | None:
    """Whole numbers that lie close together are their own index, with nothing to sort or to hash."""
    if not len(values) or (high := int(values.max())) - (low := int(values.min())) >= FEW_VALUES:
        return None
    return Column.of_index(name, list(map(str, range(low, high + 1))), values - low)


def _of_numbers(name: str, values: Any) -> Column | None:
    """Many different numbers, if floats hold them exactly."""
    sample = values[:: len(values) // _SAMPLE + 1]
    if values.dtype.kind not in "iuf":
        return None
    if not starts_varied(sample) and len(np.unique(sample[sample == sample])) <= FEW_VALUES:
        return None
    if values.dtype.kind == "f" and values.dtype.itemsize < 8:
        from fastbn._data.arrow import widened

        if values.dtype.itemsize < 4:
            return None
        values = widened(values)
    floats = np.add(values, 0.0, dtype=np.float64, casting="unsafe")  # a copy, in which -0 is 0
    return None if np.fmax.reduce(np.abs(floats)) >= EXACT_IN_FLOAT else Column.of_numbers(name, floats)


def _of_decimals(name: str, values: Sequence[Any]) -> Column:
    """Decimals keep the digits that a float would lose. A few such are declared, so that none are merged."""

    def is_long(value: Any) -> bool:
        return isinstance(value, Decimal) and value.is_finite() and Decimal(cell_text(value) or 0) != value

    def text(value: Any) -> str | None:
        if not is_long(value):
            return cell_text(value)
        return str(int(value)) if value == value.to_integral_value() else f"{value:f}".rstrip("0")

    distinct = {value for value in values if cell_text(value) is not None}
    if (
        len(distinct) > FEW_VALUES
        or {type(v) for v in distinct} != {Decimal}
        or not any(map(is_long, distinct))
    ):
        return Column.of_texts(name, map(text, values))
    places = {value: place for place, value in enumerate(sorted(distinct))}
    index = np.array([places.get(value, len(places)) for value in values], np.intp)
    return Column.of_index(name, [*map(text, places), None], index, declared=True)


def _texts(distinct: Any) -> list[str | None]:
    # Python's own numbers are quicker to spell, but would give a short float digits that it never had.
    exact = distinct.dtype.kind in ("b", "i", "u") or distinct.dtype == np.float64
    return list(map(cell_text, distinct.tolist() if exact else distinct))


def _of_chunks(name: str, chunks: Any, declared: bool, numbers: bool) -> Column:
    import pyarrow as pa

    from fastbn._data.arrow import from_arrow, to_floats

    kind = chunks.type
    if pa.types.is_decimal(kind) and kind.precision > sys.float_info.dig:
        return _of_decimals(name, chunks.to_pylist())
    if numbers and (pa.types.is_integer(kind) or pa.types.is_floating(kind)):
        return _of_numbers(name, to_floats(chunks)) or from_arrow(name, chunks)
    return from_arrow(name, chunks, declared)


def _unreadable(name: str, records: int, error: Exception) -> Column:
    reason = str(error).removesuffix(".")
    return Column(name, [None], np.zeros(records, np.uint8), unreadable=reason[:1].lower() + reason[1:])
