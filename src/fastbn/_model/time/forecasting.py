"""The distribution of each variable at each step after a history."""

import math
from typing import Any

from fastbn._data.coded import CodedTable
from fastbn._data.coding import GAP
from fastbn._graph.steps import at_step
from fastbn._model.distribution import Distribution, largest_error, within
from fastbn._model.inference.evidence import Evidence
from fastbn._model.inference.front import Inference
from fastbn._model.model import Model
from fastbn._model.questions.answers import Columns, Tabular, answer_columns
from fastbn._model.support import STRAIGHT_ON
from fastbn._model.time.unrolling import memories, present, unrolled
from fastbn._runtime.errors import InputError, LimitError
from fastbn._runtime.wording import counted, named

_SAMPLES = 20_000
_MOST_CELLS = 1e8  # of an exact pass over all the steps


class Forecast(dict[str, list[Any]], Tabular):
    """`{variable: [what query gives, for each step]}`."""

    def _columns(self) -> Columns:
        return answer_columns(
            ({"variable": node, "step": step}, answer)
            for node, answers in self.items()
            for step, answer in enumerate(answers, 1)
        )


def forecast(
    model: Model, history: CodedTable, steps: int, samples: int | None, seed: int
) -> tuple[Forecast, list[str]]:
    """`history` has the present variables, with a record for each time, in order. Also gives notes."""
    first, evidence = _start(model, history)
    evidence.samples, evidence.seed = samples or _SAMPLES, seed
    variables = present(model)
    names = [[at_step(node, first + step) for node in variables] for step in range(steps)]
    inference = Inference(unrolled(model, first + steps - 1), most_cells=_MOST_CELLS)
    found = inference.posteriors([name for step in names for name in step], evidence)
    steps_of = (dict(zip(variables, map(found.__getitem__, step), strict=True)) for step in names)
    answers = [[*within(model.supports, step).values()] for step in steps_of]
    for number, step in enumerate(answers, 1):
        if not all(math.isfinite(own.mean + own.sd) for own in step if isinstance(own, Distribution)):
            raise LimitError(
                f"The series grows without bound, past the largest float at step {number:,}. "
                "Ask for fewer steps."
            )
    starts = (node for node in variables if node in model.supports and node in memories(model))
    if beyond := [node for node in starts if model.is_beyond(node, history.numbers[node][-1])]:
        evidence.notes.append(f"The history of {named(beyond)} ends outside the data. {STRAIGHT_ON}")
    if sampled := next((k for k, step in enumerate(answers, 1) if any(map(largest_error, step))), None):
        evidence.notes.append(
            f"From step {sampled:,} on, exact answers would cost too much or have no closed form, so "
            f"{counted(evidence.samples, 'future')} were sampled. Each such answer has its standard error."
        )
    return Forecast(zip(variables, map(list, zip(*answers, strict=True)), strict=True)), evidence.notes


def _start(model: Model, history: CodedTable) -> tuple[int, Evidence]:
    """The steps start at the last time whose lags are all known, so that later gaps are summed out.

    Gives how many of them the history holds, and all that it knows from those lags on.
    """
    codes = dict(zip(history.variables, history.codes, strict=True))
    length, depths = history.codes.shape[1], memories(model)
    lags = max(lag for _, lag in model.lagged.values())

    def with_gaps(time: int) -> list[str]:
        return [node for node, depth in depths.items() if (codes[node][time - depth : time] == GAP).any()]

    start = next((time for time in range(length, lags - 1, -1) if not with_gaps(time)), None)
    if start is None:
        raise InputError(
            f"The history has gaps in {named(with_gaps(length))}, and never {counted(lags, 'whole row')} "
            "to start from. Give a longer history, or fill the gaps."
        )
    evidence = Evidence()
    for node in present(model):
        for time in range(start - depths.get(node, 0), length):
            if codes[node][time] != GAP:
                known = evidence.forced if time < start else evidence.seen
                known[at_step(node, time - start)] = history.numbers.get(node, codes[node])[time].item()
    return length - start, evidence
