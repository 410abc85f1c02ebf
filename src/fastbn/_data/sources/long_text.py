"""The records of a long text file: its decimals by our kernel, and its other columns by pyarrow."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.csv

from fastbn._data.arrow import from_arrow
from fastbn._data.cells import Column
from fastbn._data.coding import GAP_SPELLINGS
from fastbn._data.limits import FEW_VALUES
from fastbn._data.numerals import decimal_mark
from fastbn._data.sources.decimals import read_decimals

_BLOCK_BYTES = 1 << 22
_DECIMAL = re.compile(r" *[-+]?[\d.]+(?:[eE][-+]?\d+)? *")
_GAPS = frozenset(spelling.encode() for spelling in GAP_SPELLINGS)


def read_columns(
    data: bytes, start: int, lines: int, sep: str, samples: Sequence[Sequence[str]]
) -> list[Column] | None:
    """None if the records are irregular. A column whose sample is of numbers keeps them as such if it can."""
    columns = _decimals(data, start, lines, sep, [_are_decimals(sample, sep) for sample in samples])
    names = [str(place) for place in range(len(samples))]
    if rest := [name for place, name in enumerate(names) if place not in columns]:
        block = max(_BLOCK_BYTES, 2048 * len(names))
        labels = dict.fromkeys(rest, pa.dictionary(pa.int32(), pa.string()))
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(pa.py_buffer(data).slice(start)),
                pyarrow.csv.ReadOptions(column_names=names, block_size=block, use_threads=len(data) > block),
                pyarrow.csv.ParseOptions(delimiter=sep, newlines_in_values=b'"' in data),
                pyarrow.csv.ConvertOptions(column_types=labels, include_columns=rest),
            )
        except pa.ArrowInvalid:
            return None
        columns |= {int(name): from_arrow("", own) for name, own in zip(rest, table.columns, strict=True)}
    return [columns[place] for place in range(len(names))]


def _are_decimals(sample: Sequence[str], sep: str) -> bool:
    """Whether these are many different numbers, in which a point cannot stand between thousands."""
    if len(different := set(sample)) <= FEW_VALUES:
        return False
    numbers = set(filter(_DECIMAL.fullmatch, different))
    return len(numbers) > FEW_VALUES and (
        sep == "," or "." not in "".join(numbers) or decimal_mark(map(str.strip, numbers)) == "."
    )


def _decimals(data: bytes, start: int, lines: int, sep: str, wanted: Sequence[bool]) -> dict[int, Column]:
    """By place, those of the wanted columns that are numbers and gaps throughout."""
    if not any(wanted):
        return {}
    slots = np.where(wanted, np.cumsum(wanted) - 1, -1).astype(np.intc)
    values = np.empty((sum(wanted), 1 + min(lines, len(data) // len(wanted))))
    if (records := read_decimals(data, start, ord(sep), slots, values, _GAPS)) < 0:
        return {}
    return {p: Column.of_numbers("", values[slot, :records]) for p, slot in enumerate(slots) if slot >= 0}
