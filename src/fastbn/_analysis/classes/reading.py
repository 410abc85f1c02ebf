"""The table whose rows are to be put into classes."""

from dataclasses import replace
from typing import Any

import numpy as np

from fastbn._data.coded import CodedTable
from fastbn._data.coding import GAP
from fastbn._data.dataset import coded_in
from fastbn._data.options import ReadOptions, check_choices, split_file_options
from fastbn._data.read import as_dataset, read_cells
from fastbn._data.recode import recode
from fastbn._learning.learn import check_width
from fastbn._runtime.errors import InputError
from fastbn._runtime.wording import quoted
from fastbn._scores.table import check_weights


def read_rows(data: object, options: ReadOptions) -> tuple[CodedTable, CodedTable]:
    """The rows to fit; and those that are owed a class, which include any that are empty or of weight 0."""
    is_state = options.get("missing") == "state"
    if coded_in(data):
        table = _with_gaps(as_dataset(data, **options), is_state)
        return table, table
    check_choices(options)
    of_file, rest = split_file_options({"missing": "em", **options})
    cells = read_cells(data, numbers=options.get("na_values") is None, to_learn=True, **of_file)
    table = _with_gaps(as_dataset(cells, **rest), is_state)
    if table.codes.shape[1] == cells.records or rest["missing"] == "drop":
        return table, table
    every = recode(cells, table.codings, continuous=table.continuous)
    states: Any = [[GAP if own.gap_state is None else own.gap_state] for own in table.codings.values()]
    return table, CodedTable(table.codings, np.where(every.blank, states, every.codes), numbers=every.numbers)


def _with_gaps(table: CodedTable, is_state: bool) -> CodedTable:
    """Checked, and with `GAP` for each gap, unless a label's was asked to be a state."""
    if table.lagged or table.interventions:
        option = "lags" if table.lagged else "interventions"
        raise InputError(
            f"cluster takes rows that are alike but for their class, so no {option}. "
            'Use learn with hidden, such as hidden={"class": 3}.'
        )
    check_width(table)
    check_weights(table)
    codings, codes = dict(table.codings), table.codes.copy()
    for (name, coding), states in zip(table.codings.items(), codes, strict=True):
        if coding.gap_state == len(coding.labels) - 1 > 0 and (name in table.numbers or not is_state):
            states[states == coding.gap_state] = GAP
            codings[name] = replace(coding, labels=coding.labels[:-1])
        if name in table.numbers and states.min() == GAP:
            raise InputError(f"{quoted(name)} has no values, so there is nothing to estimate it from.")
    return table.replace(codings=codings, codes=codes, missing="state" if is_state else "em")
