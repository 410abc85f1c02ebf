"""A model from rows with unknown cells, by EM (Dempster, Laird and Rubin 1977; Lauritzen 1995).

Where the E-step is exact, every third step is the squared extrapolation of Varadhan and Roland (2008), which
is kept only if it raises the objective. Where it is sampled, it has the same random numbers at every step.
"""

import math
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastbn._data.coded import CodedTable, has_gaps
from fastbn._data.coding import GAP
from fastbn._graph.constraints import Constraints
from fastbn._graph.dag import DAG
from fastbn._model.fitting import fit_model, statistics
from fastbn._model.inference.front import Inference
from fastbn._model.inference.rows import RowInference
from fastbn._model.model import Model
from fastbn._model.nodes.conditional import Conditional
from fastbn._model.normal import Floats
from fastbn._runtime.errors import InputError
from fastbn._runtime.memory import memory_budget
from fastbn._runtime.workers import Workers
from fastbn._scores.definitions import Score
from fastbn._scores.table import source_of
from fastbn._search.driver import Driver

MOST_ROUNDS = 1000
TOLERANCE = 4e-11  # a round that raises the objective by less than this for each cell is the last
UNSETTLED_NOTE = "EM had not converged when it stopped: the gaps leave some parameters loosely determined."

_SAMPLED_TOLERANCE = 1e-5  # a smaller gain is lost in the noise of a sampled likelihood
_RANDOM_RECORDS, _RANDOM_ROWS = 1000, 1  # that join the complete cases at the start, and their weight in all
_FEWEST_LAGS, _MOST_LAG_PARENTS = 10, 3  # cells of each lag that a network among them needs, and its cap
_ROWS_AT_ONCE = 1 << 14  # keeps the hashes in cache
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class StoppedError(Exception):
    """The workers were stopped, so what they gave means nothing."""


@dataclass(frozen=True, eq=False)
class Estimate:
    """A model, and under it the log-likelihood of the observed cells and each node's expected statistics.

    A node that is lagged, or was set in every row, has none. `objective` adds the nodes' log priors.
    """

    model: Model
    statistics: Mapping[str, Any]
    log_likelihood: float
    objective: float
    is_exact: bool = True
    converged: bool = False

    @cached_property
    def maximised(self) -> Model:
        """The M-step."""
        return self.model.with_nodes(self.model.nodes[v].fit(own) for v, own in self.statistics.items())


class EM:
    """For any number of models over a table's variables. The statistics from `before` are held fixed."""

    def __init__(self, data: CodedTable, workers: Workers, before: Mapping[str, Any] | None = None) -> None:
        self.rows, self.workers, self._before = distinct_rows(data), workers, before
        self._row_inference = RowInference(self.rows)

    def fit(self, model: Model, tolerance: float) -> Estimate:
        """From a model of the complete cases, whose nodes keep their form."""
        model = replace(model, dag=DAG(model.dag.edges, self.rows.variables))
        nodes = model.nodes.values()
        start = (node.smoothed(1) for node in nodes) if self._before else self.started(nodes)
        return deque(self.rounds(model.with_nodes(start), tolerance), maxlen=1)[0]

    def started(self, nodes: Iterable[Conditional], table: CodedTable | None = None) -> list[Conditional]:
        """Fitted to a table that stands for the rows, and with no probability of 0, which EM never leaves."""
        listed = list(nodes)
        counts = statistics(listed, table or self._padded)
        return [node.fit(counts[node.variable]).smoothed(1) for node in listed]

    def rounds(self, model: Model, tolerance: float) -> Iterator[Estimate]:
        """Ever better estimates, from that of `model` itself, until they settle."""
        latest, cells = self.expect(model), max(self.rows.rows, 1) * len(model.nodes)
        for _ in range(MOST_ROUNDS):
            yield latest
            best = self.expect(latest.maximised)
            if best.is_exact and not self._before:
                best = self._extrapolated(latest, best)
            # The objective leaves out the rows from before, so with those it need not rise.
            is_better = best.objective > latest.objective or bool(self._before and best.is_exact)
            least = cells * (tolerance if best.is_exact else _SAMPLED_TOLERANCE)
            if not is_better or abs(best.objective - latest.objective) <= least:
                yield replace(best if is_better else latest, converged=True)
                return
            latest = best

    def expect(self, model: Model, rows: CodedTable | None = None) -> Estimate:
        """The E-step: on its own rows, or on those with some cells hidden."""
        self.check_running()
        inference = self._row_inference if rows is None else RowInference(rows)
        expected = inference.expected_statistics(self.inference(model))
        self.check_running()
        counts: dict[str, Any] = {v: own for v, own in expected.statistics.items() if v not in model.lagged}
        prior = math.fsum(model.nodes[node].log_prior for node in counts)
        if self._before:
            counts = {node: self._before[node] + own for node, own in counts.items()}
        total = expected.log_likelihood - (self._lags.log_likelihood if self._lags else 0)
        return Estimate(model, counts, total, total + prior, expected.is_exact)

    def inference(self, model: Model) -> Inference:
        if self._lags:
            terms = {name: model.lagged[name] for name in self.rows.clock_terms}
            model = replace(model.with_nodes(self._lags.model.nodes.values()), lagged=terms)
        return Inference(model, self.workers)

    def check_running(self) -> None:
        if self.workers.stopped:
            raise StoppedError

    def _extrapolated(self, first: Estimate, second: Estimate) -> Estimate:
        plain = second.maximised
        steps = [(first.model.nodes[v], second.model.nodes[v], plain.nodes[v]) for v in first.statistics]
        if not (moved := [node for one, two, three in steps if (node := three.extrapolated(one, two))]):
            return second
        leap = self.expect(plain.with_nodes(moved))
        return self.expect(leap.maximised if leap.objective > second.objective else plain)

    @cached_property
    def _padded(self) -> CodedTable:
        """The rows, and a few with their gaps filled at random, since a family may have no complete case."""
        records, weights = self.rows.codes.shape[1], np.asarray(self.rows.weights)
        some = np.arange(0, records, -(-records // _RANDOM_RECORDS))
        shares = np.full(len(some), _RANDOM_ROWS / len(some))
        return _filled_at_random(self.rows.take(np.r_[:records, some], np.r_[weights, shares]), records)

    @cached_property
    def _lags(self) -> Estimate | None:
        """A network among the lagged variables, which says what those that are known tell of the others.

        Were they taken as independent, each would stand in for the unknown ones, and earn edges for that.
        """
        lags = self.rows.select(self.rows.lagged).without(self.rows.clock_terms).replace(lagged={})
        if not lags.variables or not has_gaps(lags) or (lags.codes != GAP).sum(axis=1).min() < _FEWEST_LAGS:
            return None
        em, limits = (
            EM(lags, self.workers),
            Constraints.checked(lags.variables, max_parents=_MOST_LAG_PARENTS),
        )
        source = source_of(_filled_at_random(em.rows, 0), Score("bic", model="linear"), limits)
        dag = source.dag_of(Driver(source, self.workers, memory_budget(), 0).quick(), em.rows.variables)
        return em.fit(fit_model(dag, em.rows, 1), _SAMPLED_TOLERANCE)


def fit_by_em(
    model: Model, data: CodedTable, before: Mapping[str, Any] | None = None
) -> tuple[Model, list[str]]:
    """A model of the complete cases, fitted to all the observed cells; and notes."""
    if not has_gaps(data):
        return model, []
    with Workers() as workers:
        last = EM(data.select(model.dag.nodes), workers, before).fit(model, TOLERANCE)
    fitted = model.with_nodes(last.maximised.nodes[node] for node in last.statistics)
    return fitted, [] if last.converged else [UNSETTLED_NOTE]


def distinct_rows(data: CodedTable) -> CodedTable:
    """With the columns by name, equal rows merged into weights, and wholly unknown rows left out.

    The order of the table's rows and columns is forgotten. Rows with the same gaps are neighbours, so that
    they share a plan of inference.
    """
    data = data.select(sorted(data.variables)).replace(series=None, times=None, uncut={})
    hashes = np.zeros((2, data.codes.shape[1]), dtype=np.uint64)
    for start in range(0, hashes.shape[1], _ROWS_AT_ONCE):
        block = hashes[:, (span := slice(start, start + _ROWS_AT_ONCE))]
        for name, column in zip(data.variables, data.codes[:, span], strict=True):
            block[0] += _bits(data.numbers[name][span]) if name in data.numbers else column
            block[1] += column == GAP
            block *= _MULTIPLIER
            block ^= block >> np.uint64(29)
    order = np.lexsort([*hashes, *data.interventions.values()])
    order = order[data.codes.min(axis=0)[order] != GAP]
    if not len(order):
        raise InputError("Every cell of these columns is a gap, so there is nothing to estimate from.")
    table = data.take(order)
    is_first = np.arange(len(order)) == 0
    for column in (*table.codes, *map(_bits, table.numbers.values()), *table.interventions.values()):
        is_first[1:] |= column[1:] != column[:-1]
    firsts = np.flatnonzero(is_first)
    weights = np.add.reduceat(np.ones(len(order)) if table.weights is None else table.weights, firsts)
    return table.replace(weights=weights) if is_first.all() else table.take(firsts, weights)


def _bits(numbers: Floats) -> NDArray[np.uint64]:
    """The same for every NaN."""
    return np.where(np.isnan(numbers), math.inf, numbers).view(np.uint64)


def _filled_at_random(table: CodedTable, first: int) -> CodedTable:
    """From record `first` on, a gap takes another row's cell; or any state, if its variable is hidden."""
    codes, numbers = table.codes.copy(), {name: own.copy() for name, own in table.numbers.items()}
    random, is_counted = np.random.default_rng(0), np.asarray(table.weights) > 0
    for name, states in zip(table.variables, codes, strict=True):
        gaps, seen = (
            first + np.flatnonzero(states[first:] == GAP),
            np.flatnonzero((states != GAP) & is_counted),
        )
        if len(seen):
            states[gaps] = states[donors := random.choice(seen, len(gaps))]
            if name in numbers:
                numbers[name][gaps] = numbers[name][donors]
        elif name in numbers:
            raise InputError(f'"{name}" has no values, so there is nothing to estimate it from.')
        else:
            states[gaps] = random.integers(len(table.codings[name].labels), size=len(gaps))
    return table.replace(codes=codes, numbers=numbers)
