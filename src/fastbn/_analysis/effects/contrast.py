"""The question behind an effect, and its answer under one DAG."""

import math
from dataclasses import dataclass
from numbers import Real

import numpy as np

from fastbn._analysis.rows import natural_weights
from fastbn._data.coded import CodedTable, has_gaps
from fastbn._data.coding import Coding
from fastbn._data.labels import cell_text
from fastbn._data.numerals import parse_either
from fastbn._graph.dag import DAG
from fastbn._graph.separation import reached
from fastbn._learning.em.observed import fitted_with_gaps
from fastbn._model.distribution import Distribution
from fastbn._model.fitting import fit_model
from fastbn._model.inference.evidence import Evidence
from fastbn._model.inference.front import Inference
from fastbn._model.model import Model
from fastbn._model.regression import Moments
from fastbn._runtime.errors import InputError, suggestion
from fastbn._runtime.wording import named
from fastbn._runtime.workers import Workers


@dataclass(frozen=True)
class Contrast:
    """The outcome with the cause set to the second of `settings`, less that with it set to the first.

    `settings` are states of a discrete cause, or numbers. `state` is None for a continuous outcome.
    """

    cause: str
    outcome: str
    settings: tuple[float, float]
    state: int | None

    @classmethod
    def checked(
        cls, data: CodedTable, cause: object, outcome: object, values: object, label: object
    ) -> "Contrast":
        cause, outcome = _variable(data, "cause", cause), _variable(data, "outcome", outcome)
        if cause == outcome:
            raise InputError(f'"{cause}" is both the cause and the outcome. Name two variables.')
        return cls(cause, outcome, _settings(data, cause, values), _state(data, outcome, label))

    def has_path(self, dag: DAG) -> bool:
        return self.outcome in reached(dag._children, [self.cause])

    def size(
        self, dag: DAG, data: CodedTable, workers: Workers, seed: int, samples: int | None = None
    ) -> float:
        """What `fit` and two queries with `do` give. It means nothing once the workers are stopped."""
        if has_gaps(data):  # any column may then tell of the gaps that matter
            return self._difference(fitted_with_gaps(dag, data, workers), workers, seed, samples)
        nodes = reached(dag._parents, [self.outcome], barred=[self.cause])
        moved = (nodes & reached(dag._children, [self.cause])) - {self.cause}
        if all(name in data.numbers for node in moved for name in (node, *dag.parents(node))):
            return self._along_paths(dag, moved, data)
        edges = [(parent, child) for parent, child in dag.edges if child in nodes and child != self.cause]
        return self._difference(fit_model(DAG(edges, sorted(nodes)), data, 1), workers, seed, samples)

    def _along_paths(self, dag: DAG, moved: set[str], data: CodedTable) -> float:
        """Where each node on the way is one line, the change passes along by its slopes (Wright 1921)."""
        changes = {self.cause: self.settings[1] - self.settings[0]}
        together = np.zeros(data.codes.shape[1], dtype=np.intp)
        for node in filter(moved.__contains__, dag._order):
            parents = dag.parents(node)
            columns = [data.numbers[name] for name in (*parents, node)]
            weights = natural_weights(data, node)  # as in `fit`, one that was always set keeps all its rows
            line = Moments.of(
                columns, together, (), weights if weights.any() else data.weights, 0
            ).regression((), parents)
            changes[node] = float(line.weights @ [changes.get(parent, 0) for parent in parents])
        return changes[self.outcome]

    def _difference(self, model: Model | None, workers: Workers, seed: int, samples: int | None) -> float:
        if model is None or workers.stopped:
            return math.nan
        inference = Inference(model, workers)

        def outcome(value: float) -> float:
            # Both settings get the same random numbers, so most of any error of sampling cancels.
            answer = inference.posterior(self.outcome, Evidence({}, {self.cause: value}, samples, seed))
            return answer.mean if isinstance(answer, Distribution) else [*answer.values()][self.state or 0]

        return outcome(self.settings[1]) - outcome(self.settings[0])


def _variable(data: CodedTable, role: str, name: object) -> str:
    if str(name) not in data.codings:
        raise InputError(f'The {role} "{name}" is not a variable.{suggestion(name, data.variables)}')
    return str(name)


def _settings(data: CodedTable, cause: str, values: object) -> tuple[float, float]:
    coding, is_continuous = data.codings[cause], cause in data.continuous
    is_ordered = hasattr(values, "__iter__") and not isinstance(values, str | set | frozenset | dict)
    if len(pair := list(values) if is_ordered else []) != 2:  # type: ignore[call-overload]
        choices = "numbers" if is_continuous else f"of {named(coding.labels)}"
        raise InputError(
            f'values must be the two settings of "{cause}" to compare, the baseline first: two {choices}.'
        )
    first, second = (_number(cause, v) if is_continuous else _code(cause, coding, v) for v in pair)
    if first == second:
        shown = f"{first:g}" if is_continuous else f'"{coding.labels[int(first)]}"'
        is_binned = coding.cuts is not None and not is_continuous
        advice = "Give values in different bins, or read it as continuous" if is_binned else "Give two"
        raise InputError(f'Both values set "{cause}" to {shown}, so there is nothing to compare. {advice}.')
    return first, second


def _state(data: CodedTable, outcome: str, label: object) -> int | None:
    coding = data.codings[outcome]
    if outcome in data.continuous:
        if label is not None:
            raise InputError(f'"{outcome}" is continuous, so the effect is on its mean. Leave out label.')
        return None
    if label is None:
        or_mean = " For the effect on its mean, read it as continuous." if coding.kind == "number" else ""
        raise InputError(
            f'"{outcome}" is discrete, so label must name the state whose probability is wanted: one of '
            f"{named(coding.labels)}.{or_mean}"
        )
    return _code(outcome, coding, label)


def _code(name: str, coding: Coding, value: object) -> int:
    if (state := coding.code(value)) is None:
        raise InputError(f'"{name}" has no state "{value}".{suggestion(value, coding.labels)}')
    return state


def _number(name: str, value: object) -> float:
    number = value if isinstance(value, Real) else parse_either(cell_text(value) or "")
    if number is None or not math.isfinite(number):
        raise InputError(f'"{name}" is continuous, so it is set to a number, not to {value!r}.')
    return float(number)
