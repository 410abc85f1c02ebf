"""Probability tables from rows with unknown cells, by EM with exact expected counts.

Lauritzen, "The EM algorithm for graphical association models with missing data" (1995). Every third step is
the squared extrapolation of Varadhan and Roland (2008), which is kept only where it raises the objective.
"""

import math
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fastbn._data.coded import CodedTable
from fastbn._data.coding import GAP
from fastbn._graph.dag import DAG
from fastbn._model.fitting import check_columns, experiments, fit_model, fitted, statistics
from fastbn._model.gaussian.em import GaussianEM
from fastbn._model.inference.discrete.engine import Engine
from fastbn._model.model import Model
from fastbn._model.nodes.kinds import unfitted
from fastbn._model.nodes.table import Counts, TableNode
from fastbn._model.normal import Floats
from fastbn._runtime.errors import InputError
from fastbn._runtime.workers import Workers

MOST_ROUNDS = 500
TOLERANCE = 1e-10  # a round that raises the objective by a smaller share of it is the last
UNSETTLED_NOTE = "EM had not converged when it stopped: the gaps leave some parameters loosely determined."

_LEAST_SHARE = 0.05  # of a probability, after an extrapolation: EM could never leave a 0
_ROWS_AT_ONCE = 1 << 14  # keeps the hashes in cache
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, eq=False)
class Estimate:
    """A model, with the expected counts and the log-likelihood of the observed cells under it.

    `objective` adds the prior to the log-likelihood: each entry's log, times its share of `ess`.
    """

    model: Model
    counts: Mapping[str, Floats]
    log_likelihood: float
    objective: float
    converged: bool = False


def distinct_rows(data: CodedTable, nodes: tuple[str, ...]) -> CodedTable:
    """These columns by name, with equal rows merged into weights and wholly unknown rows left out.

    The order of the table's rows and columns is forgotten. Rows with the same gaps are neighbours, so that
    they share a plan of inference.
    """
    data = data.select(sorted(nodes))
    hashes = np.zeros((2, data.codes.shape[1]), dtype=np.uint64)
    for start in range(0, hashes.shape[1], _ROWS_AT_ONCE):
        block = hashes[:, start : start + _ROWS_AT_ONCE]
        for column in data.codes[:, start : start + _ROWS_AT_ONCE]:
            block[0] += column
            block[1] += column == GAP
            block *= _MULTIPLIER
            block ^= block >> np.uint64(29)
    order = np.lexsort([*hashes, *data.interventions.values()])
    order = order[data.codes.min(axis=0)[order] != GAP]
    if not len(order):
        raise InputError("Every cell of these columns is a gap, so there is nothing to estimate from.")
    table = data.take(order)
    is_first = np.arange(len(order)) == 0
    for column in (*table.codes, *table.interventions.values()):
        is_first[1:] |= column[1:] != column[:-1]
    firsts = np.flatnonzero(is_first)
    weights = np.add.reduceat(np.ones(len(order)) if table.weights is None else table.weights, firsts)
    return table.replace(weights=weights) if is_first.all() else table.take(firsts, weights)


def fit_by_em(dag: DAG, data: CodedTable, ess: float) -> tuple[Model, bool]:
    """`fit_model` for a table with gaps, and whether EM converged."""
    check_columns(dag, data.variables)
    data = data.select(dag.nodes)
    if data.continuous:
        expected = GaussianEM(data).fit(dag)
        return expected.model, expected.converged
    with Workers() as workers:
        last = fit_with_gaps(dag, distinct_rows(data, dag.nodes), ess, workers, TOLERANCE)
    counts = {node: Counts(last.counts[node], ess) for node in dag.nodes}
    return fitted(dag, data, unfitted(dag, data, ess), counts), last.converged


def tables_from_counts(counts: Mapping[str, Floats], ess: float) -> dict[str, Floats]:
    return {node: Counts(cells, ess).table() for node, cells in counts.items()}


def retabled(model: Model, tables: Mapping[str, Floats]) -> Model:
    """With these tables, and no counts behind them."""
    nodes = {node: TableNode(node, model.dag.parents(node), table) for node, table in tables.items()}
    return replace(model, nodes={**model.nodes, **nodes})


def fit_with_gaps(dag: DAG, rows: CodedTable, ess: float, workers: Workers, tolerance: float) -> Estimate:
    """EM on `distinct_rows`, from each family's complete cases. Stopped, its result means nothing."""
    start = fit_model(DAG(dag.edges, rows.variables), rows, max(ess, 1))
    last = deque(rounds(start, rows, ess, workers, tolerance), maxlen=1)
    return last[0] if last else Estimate(start, {}, -math.inf, -math.inf)


def rounds(
    model: Model, rows: CodedTable, ess: float, workers: Workers, tolerance: float
) -> Iterator[Estimate]:
    """Estimates whose objective never falls, until it settles or the workers are stopped.

    The first is of `model` itself, whose nodes are the variables of `rows` in the same order.
    """

    def expect(tables: Mapping[str, Floats]) -> Estimate:
        return estimate(retabled(model, tables), rows, ess, workers)

    latest = expect(model.tables)
    for _ in range(MOST_ROUNDS):
        if workers.stopped:
            return
        yield latest
        following = expect(tables_from_counts(latest.counts, ess))
        plain = tables_from_counts(following.counts, ess)
        leap = expect(_extrapolated(latest.model.tables, following.model.tables, plain))
        best = expect(tables_from_counts(leap.counts, ess) if leap.objective > following.objective else plain)
        if not workers.stopped and best.objective - latest.objective <= tolerance * (1 + abs(best.objective)):
            yield replace(best if best.objective > latest.objective else latest, converged=True)
            return
        latest = best


def estimate(model: Model, rows: CodedTable, ess: float, workers: Workers) -> Estimate:
    """The E-step. It means nothing once the workers are stopped.

    Where a variable was set, its table gives way to ones, and the row does not count for its family. One that
    was set in every row is counted from the family's complete cases.
    """
    counts: dict[str, Floats] = {}
    log_likelihood = 0.0
    for were_set, records in experiments(rows.interventions):
        tables = {node: np.ones_like(model.tables[node]) for node in were_set}
        weights = None if rows.weights is None else rows.weights[records]
        found, logs = Engine(retabled(model, tables), workers).expected_counts(
            rows.codes[:, records], weights
        )
        log_likelihood += float(np.sum(logs if weights is None else logs * weights))
        counts |= {node: counts.get(node, 0) + found[node] for node in found if node not in were_set}
    if always_set := [model.nodes[node] for node in model.nodes.keys() - counts.keys()]:
        complete: Mapping[str, Any] = statistics(always_set, rows.replace(interventions={}))
        counts |= {node: own.cells for node, own in complete.items()}
    prior = math.fsum(ess * np.log(table).mean() for table in model.tables.values()) if ess else 0.0
    return Estimate(model, counts, log_likelihood, log_likelihood + prior)


def _extrapolated(
    first: Mapping[str, Floats], second: Mapping[str, Floats], third: Mapping[str, Floats]
) -> dict[str, Floats]:
    """Where three tables in a row are heading. Each node has its own stride, as each has its own pace."""
    tables = {}
    for node, start in first.items():
        step = second[node] - start
        bend = third[node] - second[node] - step
        stride = max(math.sqrt(np.sum(step**2) / (np.sum(bend**2) + 1e-30)), 1)
        table = np.maximum(start + 2 * stride * step + stride**2 * bend, _LEAST_SHARE * third[node])
        tables[node] = table / table.sum(axis=-1, keepdims=True)
    return tables
