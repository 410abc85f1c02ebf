"""Regressions from a table of numbers with gaps, by EM (Dempster, Laird and Rubin 1977)."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import reduce
from operator import add

import numpy as np

from fastbn._data.coded import CodedTable
from fastbn._graph.dag import DAG
from fastbn._model.fitting import experiments, fit_model, fitted
from fastbn._model.inference.gaussian.scattered import complete
from fastbn._model.model import Model
from fastbn._model.nodes.regression import RegressionNode
from fastbn._model.normal import Floats
from fastbn._model.regression import Moments
from fastbn._runtime.errors import InputError
from fastbn._runtime.wording import named

MOST_STEPS = 1500
TOLERANCE = 1e-13  # a step that raises the log-likelihood by less than this for each cell is the last


@dataclass(frozen=True, eq=False)
class Scatter:
    """The expected means of all the variables, and the sums of products of their deviations."""

    rows: Floats
    means: Floats
    scatter: Floats
    floor: float


@dataclass(frozen=True, eq=False)
class Expected:
    """A model, and the log-likelihood under it of the observed cells that were not set or lagged.

    `moments[child]` has the expected means and scatter of all the variables, in the table's order, over the
    rows that count for the child's family. Children whose rows are the same share the arrays.
    """

    model: Model
    moments: Mapping[str, Scatter]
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
        for name, column in zip(data.variables, values.T, strict=True):
            if not (~np.isnan(column) & (weights > 0)).any():
                raise InputError(f'"{name}" has no values, so there is nothing to estimate it from.')
        self.independent = fit_model(DAG((), data.variables), self.data.replace(interventions={}), 0)
        self._floors = {name: node.counts.floor for name, node in self.independent.nodes.items()}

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
            cut = model.with_nodes(self.independent.nodes[name] for name in were_set)
            completion = complete(cut, values, weights, {*were_set, *model.lagged}, self._is_stopped)
            cells = np.zeros(len(values), dtype=np.intp)
            groups.append(
                (were_set, Moments.of(list(completion.filled.T), cells, (), weights, 0), completion.doubt)
            )
            total += float(weights @ completion.log_likelihoods)
        whole, families = _scatter(groups), {}
        for name, floor in self._floors.items():
            own = [group for group in groups if name not in group[0]]
            families[name] = replace(_scatter(own) if 0 < len(own) < len(groups) else whole, floor=floor)
        return Expected(model, families, total)

    def maximise(self, dag: DAG, expected: Expected) -> Model:
        """The M-step, for any DAG over the variables."""
        places = {name: place for place, name in enumerate(self.data.variables)}
        nodes, counts = {}, {}
        for child, sums in expected.moments.items():
            family = [places[member] for member in (*dag.parents(child), child)]
            scatter = sums.scatter[np.ix_(family, family)]
            counts[child] = Moments.of_scatter(sums.rows, sums.means[family], scatter, sums.floor)
            nodes[child] = RegressionNode.unfitted(child, (), dag.parents(child), (), sums.floor)
        return fitted(DAG(dag.edges, places), self.data, nodes, counts)


def _scatter(groups: list[tuple[tuple[str, ...], Moments, Floats]]) -> Scatter:
    sums = reduce(add, (moments for _, moments, _ in groups))
    return Scatter(sums.rows, sums.means, sums.root.T @ sums.root + sum(doubt for *_, doubt in groups), 0)
