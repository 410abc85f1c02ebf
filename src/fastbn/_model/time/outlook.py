"""All that is known of a forecast's steps: the end of a history, the clock, and the user's plans."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from fastbn._data.clock import Clock
from fastbn._data.coded import SERIES, CodedTable
from fastbn._data.coding import GAP
from fastbn._data.labels import cell_text
from fastbn._data.read import read_cells
from fastbn._data.recode import recode, timeline_of
from fastbn._data.report import Report
from fastbn._data.series.time_parts import JOINT
from fastbn._data.series.windows import lags_in
from fastbn._graph.steps import at_step
from fastbn._model.inference.evidence import Evidence
from fastbn._model.model import Model
from fastbn._model.normal import Floats
from fastbn._model.questions.case import _coded
from fastbn._model.time.history import History
from fastbn._model.time.terms import Terms, terms_at
from fastbn._model.time.unrolling import memories, present
from fastbn._runtime.errors import InputError
from fastbn._runtime.wording import counted, named, quoted

BySteps = dict[int, dict[str, Any]]  # by step, a discrete variable's state or a continuous one's number


@dataclass(frozen=True, eq=False)
class Outlook:
    """Step 0 is the last whose lags are all known, so that later gaps in the history are summed out.

    The `first` step of the forecast comes after those. Steps below 0 are `forced`. `times` are the
    forecast's, and the `terms` are for all the steps from 0.
    """

    first: int
    steps: int
    seen: BySteps
    forced: BySteps
    series: int | None
    terms: Terms
    times: Floats
    notes: list[str]
    learned: float  # the steps that the network's rows span
    since: float  # from their end to step 0

    def elapsed(self, step: int) -> float:
        """The time since the network's rows, in their own length. A plan can do at once what time would."""
        return math.inf if self._is_planned else (max(self.since, 1) + step) / self.learned

    @cached_property
    def _is_planned(self) -> bool:
        return max([*self.seen, *self.forced], default=-1) >= self.first

    def evidence(self, steps: int) -> Evidence:
        """On the network that is unrolled for so many steps."""

        def flat(known: BySteps) -> dict[str, Any]:
            return {at_step(v, k): x for k, own in known.items() if k < steps for v, x in own.items()}

        forced = flat(self.forced) | ({} if self.series is None else {SERIES: self.series})
        for name, values in self.terms.items():
            forced |= {at_step(name, step): value for step, value in enumerate(values[:steps].tolist())}
        return Evidence(flat(self.seen), forced)

    def known(self, step: int) -> dict[str, Any]:
        return self.seen.get(step, {}) | self.forced.get(step, {})


def outlook_of(model: Model, history: History, steps: int, future: object, do: object) -> Outlook:
    rows, clock, ahead = history.rows, history.clock, np.arange(1.0, steps + 1)
    length, depths = rows.codes.shape[1], memories(model)
    start = _start(model, rows)
    first, seen, forced = length - start, BySteps(), BySteps()
    for node, codes in zip(rows.variables, rows.codes, strict=True):
        for time in range(start - depths.get(node, 0), length):
            if codes[time] != GAP:
                known = (forced if time < start else seen).setdefault(time - start, {})
                known[node] = rows.numbers.get(node, codes)[time].item()
    times, notes = clock.after(history.times[-1], ahead), list(history.notes)
    for step, node, value in () if future is None else _future(model, history, future, times, notes):
        seen.setdefault(first + step, {})[node] = value
    for step, node, value in () if do is None else _settings(model, do, steps):
        forced.setdefault(first + step, {})[node] = value
        seen.get(first + step, {}).pop(node, None)
    own = model.clock or Clock()
    later = own.positions(times) if history.is_timed else history.positions[-1] + ahead
    positions, moments = np.r_[history.positions[start:], later], np.r_[history.times[start:], times]
    terms = terms_at(model, positions, moments if history.is_timed else None)
    last = max(own.last or 0, 0)
    seen = {step: own for step, own in seen.items() if own}
    return Outlook(
        first, first + steps, seen, forced, history.series, terms, times, notes, last + 1, positions[0] - last
    )


def _start(model: Model, history: CodedTable) -> int:
    codes, length = dict(zip(history.variables, history.codes, strict=True)), history.codes.shape[1]
    depths, lags = memories(model), lags_in(model.lagged)[-1]

    def with_gaps(time: int) -> list[str]:
        return [node for node, depth in depths.items() if (codes[node][time - depth : time] == GAP).any()]

    start = next((time for time in range(length, lags - 1, -1) if not with_gaps(time)), None)
    if start is None:
        raise InputError(
            f"The history has gaps in {named(with_gaps(length))}, and never {counted(lags, 'whole row')} "
            "to start from. Give a longer history, or fill the gaps."
        )
    return start


def _future(
    model: Model, history: History, source: object, times: Floats, notes: list[str]
) -> Iterable[tuple[int, str, Any]]:
    """Each cell that is filled in. Rows find their steps by their times or, with none, come in order."""
    cells, clock, variables = read_cells(source), history.clock, present(model)
    steps, timing = np.arange(cells.records), {clock.time, clock.series, *(clock.time or "").split(JOINT)}
    if history.is_timed and (line := timeline_of(cells, replace(clock, series=None), Report())).clock.time:
        steps[:] = -1
        if clock.step is None:
            steps[line.order] = np.arange(len(line.order))
        else:
            steps[line.order] = replace(clock, origin=times[0]).positions(line.times)
        if not ((steps >= 0) & (steps < len(times))).any():
            raise InputError(
                f"No time in future is among the {counted(len(times), 'step')} after the history. Check "
                f"{quoted(clock.time or '')}, or leave it out to give the steps in order."
            )
    own = (c for name, c in zip(cells.variable_names(), cells.columns, strict=True) if name not in timing)
    if not (cells := replace(cells, columns=tuple(own))).columns:
        return
    rows = recode(
        cells, {v: model.codings[v] for v in variables}, optional=variables, continuous=model.continuous
    )
    notes += rows.notes
    for node, codes in zip(variables, rows.codes, strict=True):
        for record in np.flatnonzero((codes != GAP) & (steps >= 0) & (steps < len(times))).tolist():
            yield int(steps[record]), node, rows.numbers.get(node, codes)[record].item()


def _settings(model: Model, do: object, steps: int) -> Iterable[tuple[int, str, Any]]:
    """One value holds at every step. A list goes step by step, and a blank in it sets nothing."""
    if not isinstance(do, Mapping) and not hasattr(do, "columns"):
        raise InputError(f'do must map variables to steps, as in {{"adverts": [20, None]}}, not {do!r}.')
    for name, given in do.items():  # type: ignore[attr-defined]
        if (node := model.dag._known(name)) in model.lagged:
            raise InputError(f"do names {quoted(node)}, which the history or the clock gives.")
        values = (
            list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given] * steps
        )
        if len(values) > steps:
            raise InputError(
                f"do gives {quoted(node)} {len(values):,} values, but there are {counted(steps, 'step')}."
            )
        for step, value in enumerate(values):
            if cell_text(value):
                yield step, node, _coded(model, "do", {node: value})[node]
