"""Regressions from a table of numbers with gaps, by EM (Dempster, Laird and Rubin 1977)."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import reduce
from operator import add

import numpy as np

from fastbn._data.coded import CodedTable
from fastbn._graph.dag import DAG
from fastbn._model.fitting import experiments, model_from_counts
from fastbn._model.gaussian.dense import complete
from fastbn._model.model import Model
from fastbn._model.normal import Floats
from fastbn._model.regression import Moments
from fastbn._runtime.errors import InputError
from fastbn._runtime.wording import named
from fastbn._scores.gaussian.floor import variance_floor

MOST_STEPS = 1500
TOLERANCE = 1e-13  # a step that raises the log-likelihood by less than this for each cell is the last


@dataclass(frozen=True, eq=False)
class Expected:
    """A model, and the log-likelihood under it of the observed cells that were not set or lagged.

    `moments[child]` has the expected means and scatter of all the variables, in the table's order, over the
    rows that count for the child's family. Children whose rows are the same share the arrays.
    """

    model: Model
    moments: Mapping[str, Moments]
    log_likelihood: float
    converged: bool = False


def check_one_kind(data: CodedTable) -> None:
    if data.states and data.continuous:
        raise InputError(
            'missing="em" needs variables of one kind, but this table has continuous ones '
            f"({named(data.continuous, 3)}) and discrete ones ({named(data.states, 3)}). Name them all "
            'in continuous or none, drop the discrete columns, or set missing to "state" or "drop".'
        )


class GaussianEM:
    """For a table whose variables are all continuous. Rows with only gaps are left out of `data`.

    Once `is_stopped`, an E-step returns early, and means nothing.
    """

    def __init__(self, data: CodedTable, is_stopped: Callable[[], bool] = lambda: False) -> None:
        self._is_stopped = is_stopped
        check_one_kind(data)
        values = np.stack([data.numbers[name] for name in data.variables], axis=1)
        kept = ~np.isnan(values).all(axis=1)
        self.data, values = data.take(kept), values[kept]
        weights = np.ones(len(values)) if self.data.weights is None else self.data.weights
        self._groups = [
            (were_set, values[rows], weights[rows]) for were_set, rows in experiments(self.data.interventions)
        ]
        counts = {}
        for name, column in zip(data.variables, values.T, strict=True):
            if not (seen := ~np.isnan(column) & (weights > 0)).any():
                raise InputError(f'"{name}" has no values, so there is nothing to estimate it from.')
            counts[name] = _moments(column[seen, np.newaxis], weights[seen], variance_floor(column, weights))
        self._floors = {name: moments.floor for name, moments in counts.items()}
        self.independent = model_from_counts(DAG((), data.variables), data, counts)

    def fit(self, dag: DAG, tolerance: float = TOLERANCE) -> Expected:
        """From the variables' own means and variances."""
        start = self.maximise(dag, self.expect(self.independent))
        return deque(self.steps(start, tolerance), maxlen=1)[0]

    def steps(self, model: Model, tolerance: float = TOLERANCE) -> Iterator[Expected]:
        """Estimates until the log-likelihood settles. The first is of `model`, which `maximise` made."""
        latest = self.expect(model)
        for _ in range(MOST_STEPS):
            yield latest
            before, latest = latest, self.expect(self.maximise(model.dag, latest))
            if latest.log_likelihood - before.log_likelihood <= tolerance * self.data.rows * len(
                self._floors
            ):
                yield replace(latest, converged=True)
                return

    def expect(self, model: Model) -> Expected:
        """The E-step. In the rows where a variable was set, it is cut off from its parents."""
        groups, total = [], 0.0
        for were_set, values, weights in self._groups:
            roots = {name: self.independent.regressions[name] for name in were_set}
            cut = replace(model, regressions={**model.regressions, **roots})
            completion = complete(cut, values, weights, {*were_set, *model.lagged}, self._is_stopped)
            moments = _moments(completion.filled, weights, 0)
            groups.append((were_set, replace(moments, scatter=moments.scatter + completion.doubt)))
            total += float(weights @ completion.log_likelihoods)
        whole = reduce(add, (moments for _, moments in groups))
        families = {}
        for name, floor in self._floors.items():
            own = [moments for were_set, moments in groups if name not in were_set]
            families[name] = replace(reduce(add, own) if 0 < len(own) < len(groups) else whole, floor=floor)
        return Expected(model, families, total)

    def maximise(self, dag: DAG, expected: Expected) -> Model:
        """The M-step, for any DAG over the variables."""
        places = {name: place for place, name in enumerate(self.data.variables)}
        counts = {}
        for child, moments in expected.moments.items():
            family = [places[member] for member in (*dag.parents(child), child)]
            counts[child] = replace(
                moments, means=moments.means[family], scatter=moments.scatter[np.ix_(family, family)]
            )
        return model_from_counts(DAG(dag.edges, places), self.data, counts)


def _moments(values: Floats, weights: Floats, floor: float) -> Moments:
    return Moments.of(list(values.T), np.zeros(len(values), dtype=np.intp), (), weights, floor)
