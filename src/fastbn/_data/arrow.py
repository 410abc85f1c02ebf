"""Columns to and from Arrow arrays.

Codes cross as raw buffers: pyarrow's own conversions to and from NumPy import pandas, which is slow.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from fastbn._data.cells import Column
from fastbn._data.labels import cell_text


def from_arrow(name: str, chunks: Any, declared: bool = False) -> Column:
    """The column of a chunked array of any flat type."""
    if not pa.types.is_dictionary(chunks.type):
        chunks = _comparable(chunks).dictionary_encode()
    parts = chunks.chunks
    if not pa.types.is_string(chunks.type.value_type) or any(part.dictionary.null_count for part in parts):
        return _merged(name, chunks, declared)
    if len(parts) > 1:
        parts = chunks.unify_dictionaries().chunks
    texts = [*(parts[0].dictionary.to_pylist() if parts else ()), None]
    small = np.min_scalar_type(len(texts))
    codes = [_codes(part.indices, null=len(texts) - 1).astype(small) for part in parts if len(part)]
    return Column(name, texts, np.concatenate([np.empty(0, small), *codes]), declared)


def to_floats(chunks: Any) -> NDArray[np.float64]:
    """With NaN for a null."""
    parts = [np.empty(0)]
    for chunk in _comparable(chunks).cast(pa.float64(), safe=False).chunks:
        if len(chunk):
            values = np.frombuffer(chunk.buffers()[1], np.float64, len(chunk), 8 * chunk.offset)
            parts.append(np.where(_valid(chunk), values, np.nan) if chunk.null_count else values)
    return np.concatenate(parts)


def widened(values: NDArray[np.float32]) -> NDArray[np.float64]:
    """As their shortest texts read, so that 0.1 is not 0.10000000149."""
    buffer = pa.py_buffer(np.ascontiguousarray(values, np.float32))
    return to_floats(pa.chunked_array([pa.Array.from_buffers(pa.float32(), len(values), [None, buffer])]))


def _merged(name: str, chunks: Any, declared: bool) -> Column:
    """Chunks may each have their own dictionary. They are merged by text, which works for every type."""
    positions: dict[str | None, int] = {}
    parts, dictionary, moved = [np.empty(0, np.uint8)], None, np.empty(0, np.uint8)
    for chunk in chunks.chunks:
        if dictionary is None or not _same_memory(dictionary, chunk.dictionary):
            dictionary = chunk.dictionary
            texts = [*map(cell_text, _comparable(dictionary).to_pylist()), None]
            places = [positions.setdefault(text, len(positions)) for text in texts]
            moved = np.array(places, np.min_scalar_type(len(positions)))
        if len(chunk):
            parts.append(moved.take(_codes(chunk.indices, null=len(dictionary))))
    return Column.of_index(name, list(positions), np.concatenate(parts), declared)


def to_arrow(columns: Iterable[Column], weights: tuple[str, NDArray[np.float64]] | None = None) -> Any:
    """A table of numbers and text columns, the declared ones as dictionaries, and then the named weights."""
    names, arrays = [], []
    for column in columns:
        names.append(column.name)
        if column.numbers is not None:
            arrays.append(pa.array(column.numbers, mask=np.isnan(column.numbers)))
            continue
        labels = list(dict.fromkeys(text for text in column.texts if text is not None))
        places = {label: place for place, label in enumerate(labels)}
        codes = np.array([-1 if text is None else places[text] for text in column.texts], np.int32)[
            column.index
        ]
        array = pa.DictionaryArray.from_arrays(pa.array(codes, mask=codes < 0), pa.array(labels, pa.string()))
        arrays.append(array if column.declared else array.dictionary_decode())
    if weights is not None:
        names.append(weights[0])
        arrays.append(pa.array(weights[1]))
    return pa.Table.from_arrays(arrays, names)


def _comparable(array: Any) -> Any:
    """In a type that can be dictionary-coded, and whose values reach Python as they were meant."""
    kind = array.type
    if pa.types.is_float16(kind) or pa.types.is_float32(kind):
        return array.cast(pa.float32()).cast(pa.string()).cast(pa.float64())
    if getattr(kind, "unit", None) == "ns":
        if pa.types.is_timestamp(kind):
            return array.cast(pa.timestamp("us", kind.tz), safe=False)
        return array.cast(pa.time64("us") if pa.types.is_time(kind) else pa.duration("us"), safe=False)
    return array.cast(pa.large_string()) if pa.types.is_string_view(kind) or pa.types.is_null(kind) else array


def _same_memory(one: Any, other: Any) -> bool:
    def location(array: Any) -> list[int]:
        return [array.offset, len(array), *(buffer.address for buffer in array.buffers() if buffer)]

    return location(one) == location(other)


def _valid(array: Any) -> NDArray[np.uint8]:
    bits = np.frombuffer(array.buffers()[0], np.uint8)
    return np.unpackbits(bits, count=array.offset + len(array), bitorder="little")[array.offset :]


def _codes(indices: Any, null: int) -> NDArray[np.integer[Any]]:
    data = indices.buffers()[1]
    end = indices.offset + len(indices)
    codes: NDArray[np.integer[Any]] = np.frombuffer(data, str(indices.type), end)[indices.offset :]
    if indices.null_count:
        return np.where(_valid(indices), codes.astype(np.int64), null)
    return codes.astype(np.int64) if codes.dtype == np.uint64 else codes  # which cannot be an index
