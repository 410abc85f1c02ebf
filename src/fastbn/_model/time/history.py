"""The rows that a forecast starts from."""

from dataclasses import dataclass
from typing import Unpack

import numpy as np

from fastbn._data.cells import Cells
from fastbn._data.clock import Clock
from fastbn._data.coded import SERIES, CodedTable
from fastbn._data.coding import GAP
from fastbn._data.dataset import Dataset, coded_in
from fastbn._data.options import FileOptions
from fastbn._data.recode import Recoded, recode
from fastbn._data.saving import saved_columns
from fastbn._data.series.timeline import Timeline
from fastbn._data.series.windows import lags_in
from fastbn._graph.steps import at_step
from fastbn._model.model import Model
from fastbn._model.normal import Floats
from fastbn._model.time.unrolling import memories, present
from fastbn._runtime.errors import InputError


@dataclass(frozen=True, eq=False)
class History:
    """The present variables at the times since the last hole, oldest first. An unknown cell is a `GAP`.

    `times` are by its own `clock`, and count rows unless it `is_timed`. `positions` are by the network's.
    """

    rows: CodedTable
    clock: Clock
    times: Floats
    positions: Floats
    series: int | None  # the state of series(), if that is a node and is known
    notes: tuple[str, ...]

    @property
    def is_timed(self) -> bool:
        return self.clock.time is not None


def read_history(model: Model, source: object, **options: Unpack[FileOptions]) -> History:
    if (coded := coded_in(source)) and coded.series is not None and coded.series.any():
        raise InputError("A history must be of one series, but this Dataset has more. Give the rows of one.")
    if isinstance(source, Dataset) and source._roles.unlagged:
        source = Cells(tuple(saved_columns(source._table, source._roles)[0]))
    variables, read = present(model), memories(model)
    rows = recode(
        source,
        {node: model.codings[node] for node in model.dag.nodes},
        optional=[*model.lagged, *(node for node in variables if node not in read)],
        continuous=model.continuous,
        lagged=model.lagged,
        clock=model.clock,
        is_history=True,
        **options,
    )
    if absent := [node for node in rows.absent if node in read]:
        raise InputError(f'The history has no column "{absent[0]}", but the forecast depends on its past.')
    codes = dict(zip(rows.codings, rows.codes, strict=True))
    for (node, coding), blank in zip(rows.codings.items(), rows.blank, strict=True):
        if node not in model.continuous and coding.gap_state is not None:
            codes[node][blank] = coding.gap_state

    lags, line = lags_in(model.lagged)[-1], rows.timeline or _in_order(rows)
    positions, times = line.placed(model.clock or Clock(), is_history=True)[0], line.times
    lag_nodes = {node for node, (_, lag) in model.lagged.items() if lag}.difference(rows.absent)
    if lag_nodes and lag_nodes <= rows.places.keys():
        # The lags came as columns, so the last row holds its own past.
        def past(columns: dict[str, np.ndarray], node: str, unknown: float) -> list[float]:
            names = (at_step(node, -lag) for lag in range(lags, -1, -1))
            return [columns[name][line.order[-1]] if name in columns else unknown for name in names]

        states = np.array([past(codes, node, GAP) for node in variables])
        numbers = {n: np.array(past(dict(rows.numbers), n, np.nan)) for n in variables if n in rows.numbers}
        back = np.arange(-lags, 1.0)
        positions, times = positions[-1] + back, line.clock.after(times[-1], back)
    else:
        rows.latest(lags)  # refuses several series, and too few rows
        run = slice(-1 - line.depth[-1], None)
        states = np.array([codes[node][line.order[run]] for node in variables])
        numbers = {node: values[line.order[run]] for node, values in rows.numbers.items()}
        positions, times = positions[run], times[run]
    table = CodedTable({node: model.codings[node] for node in variables}, states, numbers=numbers)
    series = int(codes[SERIES][line.order[-1]]) if SERIES in model.lagged else GAP
    is_timed = line.clock.time is not None and model.clock is not None and model.clock.time is not None
    clock = line.clock if is_timed else Clock(series=line.clock.series)
    times = times if is_timed else positions
    return History(table, clock, times, positions, None if series == GAP else series, rows.notes)


def _in_order(rows: Recoded) -> Timeline:
    order = np.arange(rows.cells.records)
    return Timeline(Clock(), order, np.zeros_like(order), order.astype(np.float64), order > 0)
