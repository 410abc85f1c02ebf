"""How well a DAG, fitted to some rows, predicts others."""

import math

import numpy as np

from fastbn._analysis.rows import Weights, natural_weights, row_numbers
from fastbn._data.coded import CodedTable, has_gaps
from fastbn._graph.dag import DAG
from fastbn._learning.em.observed import fitted_with_gaps
from fastbn._model.fitting import fit_model
from fastbn._model.inference.front import Inference
from fastbn._model.inference.rows import RowInference
from fastbn._runtime.workers import Workers

_SPARE_CELLS = 1 << 16  # a table this much larger than the rows is still quicker to count than to sort for


def held_out_log_likelihood(training: CodedTable, held: CodedTable, dag: DAG, workers: Workers) -> float:
    """`fit(dag, training).log_likelihood(held)` for two tables with the same codings. NaN if stopped.

    Cells that were set, and lagged ones, are given and not predicted.
    """
    if has_gaps(training) or has_gaps(held):
        if (model := fitted_with_gaps(dag, training, workers)) is None:
            return math.nan
        logs = RowInference(held).log_likelihoods(Inference(model, workers)).log_totals
        return math.nan if workers.stopped else float(np.average(logs, weights=held.weights)) * held.rows

    def of_family(child: str) -> float:
        if workers.stopped:
            return math.nan
        logs = _line_logs if child in training.numbers else _table_logs
        return float(np.sum(natural_weights(held, child) * logs(dag.parents(child), child, training, held)))

    return math.fsum(workers.map(of_family, (node for node in dag.nodes if node not in held.lagged)))


def _table_logs(parents: tuple[str, ...], child: str, training: CodedTable, held: CodedTable) -> Weights:
    """Only the cells that occur are visited: K2 can pick tables that are too large to build."""
    weights, variables = natural_weights(training, child), training.variables
    seen = len(weights)
    records = seen + held.codes.shape[1]

    def log_counts(members: tuple[str, ...]) -> Weights:
        """For each held-out row, the log of its cell's training count and prior."""
        columns = (np.append(training.codes[v], held.codes[v]) for v in map(variables.index, members))
        cell = row_numbers(columns, records, records + _SPARE_CELLS)
        counts = np.bincount(cell[:seen], weights, cell.max() + 1)[cell[seen:]]
        log_prior = -math.fsum(math.log(len(training.codings[name].labels)) for name in members)
        with np.errstate(divide="ignore"):
            logs: Weights = np.logaddexp(np.log(counts), log_prior)
        return logs

    return log_counts((*parents, child)) - log_counts(parents)


def _line_logs(parents: tuple[str, ...], child: str, training: CodedTable, held: CodedTable) -> Weights:
    family = DAG([(parent, child) for parent in parents], [child])
    line = fit_model(family, training.select(family.nodes), 1).regressions[child]
    place = tuple(held.codes[held.variables.index(parent)] for parent in line.discrete_parents)
    errors = held.numbers[child] - line.intercept[place]
    for number, parent in enumerate(line.continuous_parents):
        errors -= line.weights[..., number][place] * held.numbers[parent]
    logs: Weights = -0.5 * (errors / line.sd[place]) ** 2 - np.log(line.sd[place] * math.sqrt(math.tau))
    return logs
