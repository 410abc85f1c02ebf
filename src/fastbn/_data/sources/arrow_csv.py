"""The records of a long text file, parsed by pyarrow."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray

from fastbn._data.arrow import from_arrow, to_floats
from fastbn._data.cells import Column
from fastbn._data.coding import GAP_SPELLINGS
from fastbn._data.limits import EXACT_IN_FLOAT, FEW_NUMBERS
from fastbn._data.numerals import decimal_mark

_BLOCK_BYTES = 1 << 22
_DECIMAL = re.compile(r" *[-+]?[\d.]+(?:[eE][-+]?\d+)? *")
_GAPS = ["", *GAP_SPELLINGS]
_LABELS = pa.dictionary(pa.int32(), pa.string())


def read_columns(data: bytes, start: int, sep: str, samples: Sequence[Sequence[str]]) -> list[Column] | None:
    """None if the records are irregular. A column whose sample is of numbers keeps them as such if it can."""
    kinds = [_kind(sample, sep) for sample in samples]
    columns = _parsed(data, start, sep, kinds)
    if columns is None and pa.float64() in kinds:  # a word further down must cost only its own column
        return _parsed(data, start, sep, [pa.string() if kind == pa.float64() else kind for kind in kinds])
    return columns


def _kind(sample: Sequence[str], sep: str) -> Any:
    """Whole numbers are parsed as strings, since their spelling may matter."""
    numbers = set(filter(_DECIMAL.fullmatch, sample))
    if len(numbers) <= FEW_NUMBERS:
        return _LABELS
    if "." not in "".join(numbers):
        return pa.string()
    if sep != "," and decimal_mark(map(str.strip, numbers)) != ".":  # 1.234 may be a whole number
        return _LABELS
    return pa.float64() if set(sample) <= {*numbers, *_GAPS} else pa.string()


def _parsed(data: bytes, start: int, sep: str, kinds: Sequence[Any]) -> list[Column] | None:
    names = [str(place) for place in range(len(kinds))]
    block = max(_BLOCK_BYTES, 2048 * len(kinds))
    try:
        waiting = pyarrow.csv.read_csv(
            pa.BufferReader(pa.py_buffer(data).slice(start)),
            pyarrow.csv.ReadOptions(column_names=names, block_size=block, use_threads=len(data) > block),
            pyarrow.csv.ParseOptions(delimiter=sep, newlines_in_values=b'"' in data),
            pyarrow.csv.ConvertOptions(column_types=dict(zip(names, kinds, strict=True)), null_values=_GAPS),
        ).columns[::-1]
    except pa.ArrowInvalid:
        return None
    columns = []
    for kind in kinds:
        chunks = waiting.pop()  # so that each is freed once it is read
        if kind == pa.float64():
            values = to_floats(chunks)
            if np.count_nonzero(np.isnan(values)) > chunks.null_count:  # NaN has more spellings than a gap
                return None
            values += 0.0  # so that -0 is 0
            columns.append(Column.of_numbers("", values))
        else:
            columns.append((_of_decimals(chunks) if kind == pa.string() else None) or from_arrow("", chunks))
    return columns


def _of_decimals(chunks: Any) -> Column | None:
    """Texts as numbers, if each is a gap or a plain decimal that says no more than its float."""
    if (values := _plain_values(chunks)) is not None:
        return Column.of_numbers("", values)
    chunks = pc.ascii_trim_whitespace(chunks)
    filled = pc.invert(pc.is_in(chunks, _strings(_GAPS)))
    if (values := _plain_values(chunks.filter(filled))) is None:
        return None
    numbers = np.full(len(chunks), np.nan)
    numbers[to_floats(filled) > 0] = values
    return Column.of_numbers("", numbers)


def _plain_values(chunks: Any) -> NDArray[np.float64] | None:
    try:
        values = to_floats(chunks)
    except pa.ArrowInvalid:
        return None
    if not (np.abs(values) < EXACT_IN_FLOAT).all():
        return None
    if (whole := values == np.floor(values)).any():
        bits = pa.py_buffer(np.packbits(whole, bitorder="little"))
        texts = chunks.filter(pa.Array.from_buffers(pa.bool_(), len(whole), [None, bits]))
        if pc.any(pc.match_substring_regex(texts, r"^0\d+$")).as_py():  # 007 is a label
            return None
        values += 0.0  # so that -0 is 0
    return values


def _strings(texts: list[str]) -> Any:
    offsets = np.cumsum([0, *map(len, texts)], dtype=np.int32)
    return pa.StringArray.from_buffers(
        len(texts), pa.py_buffer(offsets), pa.py_buffer("".join(texts).encode())
    )
