"""The distribution of each variable at each step after a history."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from fastbn._data.coded import CodedTable
from fastbn._data.coding import GAP
from fastbn._model.distribution import weighted_samples
from fastbn._model.inference.discrete.engine import Engine
from fastbn._model.model import Model
from fastbn._model.questions.answers import Answer, Columns, Sampled, Tabular, answer_columns, largest_error
from fastbn._model.questions.case import Case
from fastbn._model.questions.directions import Directions
from fastbn._model.questions.draws import sample
from fastbn._model.questions.posteriors import marginals
from fastbn._model.time.linear import linear_steps
from fastbn._model.time.unrolling import at_step, memories, present, unrolled
from fastbn._runtime.errors import InputError
from fastbn._runtime.wording import counted, named

_SAMPLES = 20_000
_MOST_CELLS = 1e8  # of an exact pass over all the steps
_MOST_NUMBERS = 500  # continuous nodes of a mixed network, whose joint covariance is then formed

Step = Mapping[str, Answer]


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
    future = _Future(model, history, samples or _SAMPLES, seed)
    if model.tables:
        answers = list(future.near_steps(steps))
        answers += future.sampled_steps(len(answers), steps) if len(answers) < steps else []
    else:
        answers = list(linear_steps(model, future.known, future.first, future.first + steps - 1))
    for number, step in enumerate(answers, 1):
        if any(map(largest_error, step.values())):
            future.notes.append(
                f"From step {number:,} on, exact answers would cost too much or have no closed form, so "
                f"{counted(future.samples, 'future')} were sampled. Each such answer has its standard error."
            )
            break
    return Forecast({node: [step[node] for step in answers] for node in present(model)}), future.notes


class _Unrolled:
    def __init__(self, model: Model, last: int) -> None:
        self._model = unrolled(model, last)
        self._directions = Directions(self._model)

    @cached_property
    def _engine(self) -> Engine:
        return Engine(self._model)


class _Future:
    """The steps start at the last time whose lags are all known, so that later gaps are summed out.

    `known` has those lags, and what the history holds after them. The forecast starts at t + `first`.
    """

    def __init__(self, model: Model, history: CodedTable, samples: int, seed: int) -> None:
        self.model, self.samples, self.seed = model, samples, seed
        self.notes: list[str] = []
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
        self.first = length - start
        self.known: dict[str, Any] = {
            at_step(node, time - start): history.numbers.get(node, codes[node])[time].item()
            for node in present(model)
            for time in range(start - depths.get(node, 0), length)
            if codes[node][time] != GAP
        }
        self._lags = {at_step(node, -lag) for node, depth in depths.items() for lag in range(1, depth + 1)}

    def near_steps(self, steps: int) -> Iterator[Step]:
        """Those that inference on the unrolled network can afford. The horizon doubles until it cannot."""
        done = 0
        while done < steps:
            horizon = min(max(2 * done, 1), steps)
            case = self._case(horizon)
            if case.model.regressions:
                if len(case.model.regressions) > _MOST_NUMBERS:
                    return
            elif case.engine.cells(case.row(), case.nodes, list(case.forced)) > _MOST_CELLS:
                return
            nodes = [name for step in range(done, horizon) for name in self._names(step).values()]
            answers = marginals(case, nodes)
            for step in range(done, horizon):
                yield {node: answers[name] for node, name in self._names(step).items()}
            if any(map(largest_error, answers.values())):
                return
            done = horizon

    def sampled_steps(self, done: int, steps: int) -> Iterator[Step]:
        """The rest, from whole futures that are drawn one step after another."""
        futures = sample(self._case(steps), self.samples, np.random.default_rng(self.seed))
        codes = dict(zip(futures.variables, futures.codes, strict=True))

        def estimate(name: str) -> Answer:
            if name in futures.numbers:
                return weighted_samples(futures.numbers[name])
            labels = futures.codings[name].labels
            shares = np.bincount(codes[name], minlength=len(labels)) / self.samples
            return Sampled(labels, shares.tolist(), np.sqrt(shares * (1 - shares) / self.samples).tolist())

        for step in range(done, steps):
            yield {node: estimate(name) for node, name in self._names(step).items()}

    def _names(self, step: int) -> dict[str, str]:
        return {node: at_step(node, self.first + step) for node in present(self.model)}

    def _case(self, steps: int) -> Case:
        case = Case(_Unrolled(self.model, self.first + steps - 1), samples=self.samples, seed=self.seed)
        case.forced = {name: value for name, value in self.known.items() if name in self._lags}
        case.seen = {name: value for name, value in self.known.items() if name not in self._lags}
        case.notes = self.notes
        return case
