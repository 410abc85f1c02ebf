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
    if pa.types.is_nested(chunks.type):
        raise TypeError(f"A cell must hold one value, not a {chunks.type}.")
    if not pa.types.is_dictionary(chunks.type):
        chunks = _comparable(chunks).dictionary_encode()
    if not pa.types.is_string(chunks.type.value_type) or any(c.dictionary.null_count for c in chunks.chunks):
        return _merged(name, chunks, declared)
    parts = chunks.unify_dictionaries().chunks
    texts = [*(parts[0].dictionary.to_pylist() if parts else ()), None]
    small = np.min_scalar_type(len(texts))
    codes = [_codes(part.indices, null=len(texts) - 1).astype(small) for part in parts if len(part)]
    return Column(name, texts, np.concatenate([np.empty(0, small), *codes]), declared)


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
    """A table of text columns, the declared ones as dictionaries, and then the named weights."""
    names, arrays = [], []
    for column in columns:
        labels = list(dict.fromkeys(text for text in column.texts if text is not None))
        places = {label: place for place, label in enumerate(labels)}
        codes = np.array([-1 if text is None else places[text] for text in column.texts], np.int32)[
            column.index
        ]
        array = pa.DictionaryArray.from_arrays(pa.array(codes, mask=codes < 0), pa.array(labels, pa.string()))
        names.append(column.name)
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


def _codes(indices: Any, null: int) -> NDArray[np.integer[Any]]:
    valid, data = indices.buffers()
    end = indices.offset + len(indices)
    codes: NDArray[np.integer[Any]] = np.frombuffer(data, str(indices.type), end)[indices.offset :]
    if indices.null_count:
        bits = np.unpackbits(np.frombuffer(valid, np.uint8), count=end, bitorder="little")
        return np.where(bits[indices.offset :], codes.astype(np.int64), null)
    return codes.astype(np.int64) if codes.dtype == np.uint64 else codes  # which cannot be an index
