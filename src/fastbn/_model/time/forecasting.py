"""The distribution of each variable at each step after a history."""

import math
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any

import numpy as np

from fastbn._data.clock import Clock
from fastbn._model.distribution import Distribution, largest_error, within
from fastbn._model.model import Model
from fastbn._model.normal import Floats
from fastbn._model.questions.answers import Columns, Tabular, answer_columns
from fastbn._model.support import STRAIGHT_ON, Support
from fastbn._model.time.exact import exact_steps
from fastbn._model.time.futures import Futures
from fastbn._model.time.history import History
from fastbn._model.time.outlook import Outlook
from fastbn._model.time.unrolling import memories, present
from fastbn._runtime.errors import LimitError
from fastbn._runtime.wording import counted, named
from fastbn._scores.flexible.scales import Scale

_SAMPLES = 20_000


class Forecast(dict[str, list[Any]], Tabular):
    """`{variable: [what query gives, for each step]}`.

    Attributes:
        times: each step's time: a `datetime`, or a number as in the time column. With no such column, the
            number of its row, from 0.
    """

    times: Sequence[Any] = ()

    def _columns(self) -> Columns:
        times = [{"time": time} for time in self.times]
        return answer_columns(
            ({"variable": node, "step": step + 1, **(times[step] if step < len(times) else {})}, answer)
            for node, answers in self.items()
            for step, answer in enumerate(answers)
        )


def forecast(
    model: Model, history: History, outlook: Outlook, samples: int | None, seed: int
) -> tuple[Forecast, list[str]]:
    """Also gives notes."""
    variables, supports, notes = present(model), _supports(model), list(outlook.notes)
    times = _times(history.clock, outlook.times)
    with np.errstate(over="ignore", invalid="ignore"):
        exact = list(enumerate(exact_steps(model, outlook)))[outlook.first :]
    _check_finite([answers for _, answers in exact])
    steps = [within(supports, answers, outlook.known(step)) for step, answers in exact]
    if sum(map(len, steps)) < len(times) * len(variables):
        futures = Futures(model, outlook, supports, samples or _SAMPLES, seed)
        steps = [own | (steps[k] if k < len(steps) else {}) for k, own in enumerate(futures.answers())]
        _check_finite(steps)
        notes += futures.notes
    if sampled := next((k for k, step in enumerate(steps, 1) if any(map(largest_error, step.values()))), 0):
        notes.append(
            f"From step {sampled:,} on, exact answers would cost too much or have no closed form, so "
            f"{counted(samples or _SAMPLES, 'future')} were sampled. Each such answer has its standard error."
        )
    starts = (node for node in memories(model) if node in model.supports)
    if beyond := [node for node in starts if model.is_beyond(node, history.rows.numbers[node][-1])]:
        notes.append(f"The history of {named(beyond)} ends outside the data. {STRAIGHT_ON}")
    found = Forecast({node: [step[node] for step in steps] for node in variables})
    found.times = times
    return found, notes


def _check_finite(steps: Sequence[Mapping[str, Any]]) -> None:
    for number, step in enumerate(steps, 1):
        if not all(math.isfinite(a.mean + a.sd) for a in step.values() if isinstance(a, Distribution)):
            raise LimitError(
                f"The series grows without bound, past the largest float at step {number:,}. "
                "Ask for fewer steps."
            )


def _supports(model: Model) -> Mapping[str, Support]:
    """Lines are normal throughout, but their forecasts keep to the support too, unless the network is old."""
    if model.is_flexible or model.clock is None or model.clock.origin is None:
        return model.supports
    return {node: Support.of(model.codings[node], None, Scale()) for node in model.continuous}


def _times(clock: Clock, times: Floats) -> list[Any]:
    if not clock.dates:
        rounded = [float(f"{time:.15g}") for time in times.tolist()]
        return [int(time) for time in rounded] if all(map(float.is_integer, rounded)) else rounded
    try:
        return [datetime(1970, 1, 1) + timedelta(seconds=time) for time in times.tolist()]
    except OverflowError:
        raise LimitError("The forecast would go past the year 9999. Ask for fewer steps.") from None
