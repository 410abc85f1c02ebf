"""A column of counts, as the weight of each record."""

import numpy as np
from numpy.typing import NDArray

from fastbn._data.cells import Cells, Column
from fastbn._data.columns.meaning import Doubt, numbers_of
from fastbn._data.limits import MOST_WEIGHT
from fastbn._data.numerals import parse_either
from fastbn._data.options import checked_name
from fastbn._runtime.errors import InputError, LimitError
from fastbn._runtime.wording import quoted


def read_weights(cells: Cells, weights: object) -> tuple[Column, NDArray[np.float64], Doubt | None]:
    """The column that `weights` names, each record's weight, and any doubt. An empty row of a file has 0."""
    columns = dict(zip(cells.variable_names(), cells.columns, strict=True))
    column, meaning = columns[checked_name("weights", weights, columns) or ""], None
    column.check_readable()
    if column.numbers is not None:
        values = column.numbers.copy()
    else:
        numbers = [text for text in column.cleaned if parse_either(text) is not None]
        meaning = numbers_of(column.name, numbers, cells) if numbers else None
        value_of = dict(zip(numbers, meaning.values, strict=True)) if meaning else {}
        values = np.array([value_of.get(text, np.nan) for text in column.cleaned], np.float64)[column.index]
    values[cells.spacers()] = 0
    if (wrong := ~np.isfinite(values) | (values < 0)).any():
        record = int(wrong.argmax())
        text = column.text(record)
        fault = "a negative weight" if values[record] < 0 else "a weight that is not a finite number"
        raise InputError(
            f"Column {quoted(column.name)} has {f'{fault}, {quoted(text)},' if text else 'no weight'} at "
            f"{cells.at(record)}. Every weight must be a number of 0 or more."
        )
    if values.max(initial=0) > MOST_WEIGHT or values.sum() > MOST_WEIGHT:
        raise LimitError(
            f"The weights in {quoted(column.name)} add up to more than the limit, {MOST_WEIGHT:,}."
        )
    return column, values, meaning.doubt if meaning else None
