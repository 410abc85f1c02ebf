"""Arrow's encoded and extension types, as flat ones that hold the labels which pandas would show."""

import json
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc


def plain_chunks(chunks: Any, field: Any, categorical: bool) -> Any:
    """A `categorical` column becomes a dictionary, in order of value. TypeError says what has no labels."""
    if pa.types.is_run_end_encoded(chunks.type):
        chunks = pc.run_end_decode(chunks)
    kind = chunks.type
    if pa.types.is_dictionary(kind):
        values = kind.value_type
        if not pa.types.is_nested(values) and not isinstance(values, pa.BaseExtensionType):
            return chunks
        parts = []
        for chunk in chunks.chunks:
            labels = plain_chunks(pa.chunked_array([chunk.dictionary]), field.with_type(values), False)
            labels = labels.cast(getattr(labels.type, "value_type", labels.type)).combine_chunks()
            parts.append(pa.DictionaryArray.from_arrays(chunk.indices, labels))
        return pa.chunked_array(parts)

    # An extension type that nothing has registered arrives as its storage, and is named in the metadata.
    metadata = field.metadata or {}
    name, details = (
        metadata.get(b"ARROW:extension:name", b"").decode(),
        metadata.get(b"ARROW:extension:metadata", b""),
    )
    if isinstance(kind, pa.BaseExtensionType):
        name = kind.extension_name
        details = kind.__arrow_ext_serialize__() if name.startswith("pandas.") else b""
        chunks = pa.chunked_array([chunk.storage for chunk in chunks.chunks], kind.storage_type)
    if name == "arrow.uuid":
        raise TypeError("it holds UUIDs, which identify rows")
    if name == "pandas.interval":
        return _intervals(chunks, json.loads(details)["closed"])
    if name == "pandas.period":
        chunks = _periods(chunks, json.loads(details)["freq"])
    elif name == "arrow.bool8":
        chunks = chunks.cast(pa.bool_())
    elif pa.types.is_nested(chunks.type):
        raise TypeError(f"a cell must hold one value, not a {chunks.type}")
    elif pa.types.is_decimal(kind) and kind.bit_width < 128:
        chunks = chunks.cast(pa.decimal128(kind.precision, kind.scale))
    if not categorical or pa.types.is_null(kind):
        return chunks
    distinct = chunks.unique().drop_null().sort()
    return _coded(pc.index_in(chunks, distinct), distinct)


def _coded(codes: Any, labels: Any) -> Any:
    parts = [pa.DictionaryArray.from_arrays(chunk, labels) for chunk in codes.chunks]
    return pa.chunked_array(parts, pa.dictionary(codes.type, labels.type))


def _intervals(chunks: Any, closed: str) -> Any:
    ends = [(e["left"], e["right"]) if e and e["left"] is not None else None for e in chunks.to_pylist()]
    places = {pair: place for place, pair in enumerate(sorted(set(filter(None, ends))))}
    opening, closing = "[" if closed in ("left", "both") else "(", "]" if closed in ("right", "both") else ")"
    labels = pa.array([f"{opening}{left}, {right}{closing}" for left, right in places], pa.string())
    return _coded(pa.chunked_array([[pair and places[pair] for pair in ends]], pa.int32()), labels)


def _periods(chunks: Any, frequency: str) -> Any:
    try:
        import pandas as pd
    except ImportError:
        raise TypeError("it holds periods, which cannot be named unless pandas is installed") from None
    ordinals = chunks.unique().drop_null()
    labels = [str(pd.Period(ordinal=ordinal, freq=frequency)) for ordinal in ordinals.to_pylist()]
    return pa.array(labels, pa.string()).take(pc.index_in(chunks, ordinals))
