"""The rows that a forecast starts from."""

from typing import Unpack

import numpy as np

from fastbn._data.coded import CodedTable
from fastbn._data.coding import GAP
from fastbn._data.dataset import coded_in
from fastbn._data.options import FileOptions
from fastbn._data.recode import recode
from fastbn._graph.steps import at_step
from fastbn._model.model import Model
from fastbn._model.time.unrolling import memories, present
from fastbn._runtime.errors import InputError


def read_history(model: Model, source: object, **options: Unpack[FileOptions]) -> CodedTable:
    """The present variables at the times since the last hole, oldest first. An unknown cell is a `GAP`."""
    if (coded := coded_in(source)) and coded.series is not None and coded.series.any():
        raise InputError("A history must be of one series, but this Dataset has more. Give the rows of one.")
    variables, read = present(model), memories(model)
    rows = recode(
        source,
        {node: model.codings[node] for node in model.dag.nodes},
        optional=[*model.lagged, *(node for node in variables if node not in read)],
        continuous=model.continuous,
        lagged=model.lagged,
        clock=model.clock,
        **options,
    )
    if absent := [node for node in rows.absent if node in read]:
        raise InputError(f'The history has no column "{absent[0]}", but the forecast depends on its past.')
    codes = dict(zip(rows.codings, rows.codes, strict=True))
    for (node, coding), blank in zip(rows.codings.items(), rows.blank, strict=True):
        if node not in model.continuous and coding.gap_state is not None:
            codes[node][blank] = coding.gap_state

    lags = max(lag for _, lag in model.lagged.values())
    if rows.timeline is None and codes.keys() & model.lagged.keys() - set(rows.absent):
        # The lags came as columns, so the last row holds its own past.
        def past(columns: dict[str, np.ndarray], node: str, unknown: float) -> list[float]:
            names = (at_step(node, -lag) for lag in range(lags, -1, -1))
            return [columns[name][-1] if name in columns else unknown for name in names]

        states = np.array([past(codes, node, GAP) for node in variables])
        numbers = {n: np.array(past(dict(rows.numbers), n, np.nan)) for n in variables if n in rows.numbers}
    else:
        rows.latest(lags)  # refuses several series, and too few rows
        line = rows.timeline
        order = np.arange(rows.cells.records) if line is None else line.order[-1 - line.depth[-1] :]
        states = np.array([codes[node][order] for node in variables])
        numbers = {node: values[order] for node, values in rows.numbers.items()}
    return CodedTable(
        {node: model.codings[node] for node in variables}, states, None, rows.notes, numbers=numbers
    )
