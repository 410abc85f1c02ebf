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
from fastbn._scores.definitions import Score

_SPARE_CELLS = 1 << 16  # a table this much larger than the rows is still quicker to count than to sort for


def held_out_log_likelihood(
    training: CodedTable, held: CodedTable, dag: DAG, workers: Workers, score: Score | None = None
) -> float:
    """`fit(dag, training).log_likelihood(held)` for two tables with the same codings. NaN if stopped.

    Cells that were set, and lagged ones, are given and not predicted.
    """
    is_gappy = has_gaps(training) or has_gaps(held)
    if is_gappy or training.numbers:
        model = (
            fitted_with_gaps(dag, training, workers, score)
            if is_gappy
            else fit_model(dag, training, 1, score=score)
        )
        if model is None:
            return math.nan
        logs = RowInference(held).log_likelihoods(Inference(model, workers)).log_totals
        return math.nan if workers.stopped else float(np.average(logs, weights=held.weights)) * held.rows

    def of_family(child: str) -> float:
        if workers.stopped:
            return math.nan
        logs = _table_logs(dag.parents(child), child, training, held)
        return float(np.sum(natural_weights(held, child) * logs))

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
