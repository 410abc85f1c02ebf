"""The observed-data score of a DAG on a table with unknown cells.

It is the score of the expected counts, plus the log-likelihood of the observed cells, less that of the
expected counts, all under the tables that EM fits: Cheeseman and Stutz 1996. For BIC and AIC this is the
log-likelihood of the observed cells less the usual penalty. Without gaps it is the plain score.
"""

import math

import numpy as np

from fastbn._data.coded import CodedTable
from fastbn._data.coding import GAP
from fastbn._graph.dag import DAG
from fastbn._graph.parameters import family_parameters
from fastbn._model.em import UNSETTLED_NOTE, Estimate, distinct_rows, estimate, fit_with_gaps
from fastbn._model.gaussian.em import Expected, GaussianEM, check_one_kind
from fastbn._model.inference.gaussian.scattered import complete
from fastbn._model.model import Model
from fastbn._model.normal import Floats
from fastbn._runtime.errors import InputError, note
from fastbn._runtime.workers import Workers
from fastbn._scores.definitions import Score

SCORE_TOLERANCE = 1e-7  # looser than for tables: near its peak the likelihood is flat
_TOLERANCE_A_CELL = 1e-9  # of continuous variables, whose log-likelihood has no natural zero


def scored_rows(data: CodedTable) -> CodedTable:
    rows = distinct_rows(data, data.variables)
    if rows.rows < 1 - 1e-9:
        raise InputError(f"The weights add up to {rows.rows:g}. They count rows, so need 1 or more.")
    return rows


def check_scorable(data: CodedTable, score: Score) -> None:
    if option := "interventions" if data.interventions else "lags" if data.lagged else None:
        raise InputError(
            f'Under missing="em", a structure cannot be learned or scored with {option}. Set missing to '
            '"state" or "drop".'
        )
    if data.continuous:
        check_one_kind(data)
    if data.continuous and not score.is_penalised_likelihood:
        raise InputError(
            f'{score.title} has no value for continuous variables with gaps. Use "ebic", "bic", "aic", '
            '"hqc" or "loglik", or set missing to "drop".'
        )


def score_with_gaps(dag: DAG, data: CodedTable, score: Score, by_node: bool) -> float | dict[str, float]:
    """The score, or each node's share of it."""
    check_scorable(data, score)
    fitted: Estimate | Expected
    with Workers() as workers:
        if data.continuous:
            em = GaussianEM(data.select(sorted(dag.nodes)))
            rows, fitted = em.data, settled(em, dag, workers)
        else:
            rows = scored_rows(data)
            fitted = fit_with_gaps(dag, rows, 0, workers, SCORE_TOLERANCE)
        if not fitted.converged:
            note(UNSETTLED_NOTE)
        if not by_node:
            return observed_score(fitted, rows, score)
        shares = observed_shares(fitted, rows, score, workers)
    return {node: shares[node] for node in dag.nodes}


def fitted_with_gaps(dag: DAG, data: CodedTable, workers: Workers) -> Model:
    """What `fit` gives, to the precision of a score. It means nothing once the workers are stopped."""
    if data.continuous:
        return settled(GaussianEM(data.select(dag.nodes), lambda: workers.stopped), dag, workers).model
    return fit_with_gaps(dag, distinct_rows(data, dag.nodes), 1, workers, SCORE_TOLERANCE).model


def observed_log_likelihood(model: Model, data: CodedTable, workers: Workers) -> float:
    """Of the observed cells of a table with the model's codings."""
    table = data.select(model.dag.nodes)
    if not model.continuous:
        return estimate(model, table, 0, workers).log_likelihood
    logs = complete(model, np.column_stack(list(table.numbers.values()))).log_likelihoods
    return float(np.average(logs, weights=table.weights)) * table.rows


def settled(em: GaussianEM, dag: DAG, workers: Workers) -> Expected:
    """EM from the variables' own means and variances. It means nothing once the workers are stopped."""
    steps = em.steps(em.maximise(dag, em.expect(em.independent)), _TOLERANCE_A_CELL)
    fitted = next(steps)
    while not workers.stopped and (following := next(steps, None)) is not None:
        fitted = following
    return fitted


def observed_score(fitted: Estimate | Expected, rows: CodedTable, score: Score) -> float:
    return fitted.log_likelihood - math.fsum(_charges(fitted, rows, score).values())


def observed_shares(
    fitted: Estimate | Expected, rows: CodedTable, score: Score, workers: Workers
) -> dict[str, float]:
    """By the chain rule: a node's cells are given the observed cells before them in a topological order."""
    charges, shares, before = _charges(fitted, rows, score), {}, 0.0
    codes = np.full_like(rows.codes, GAP)
    numbers = {name: np.full(codes.shape[1], np.nan) for name in rows.continuous}
    for node in fitted.model.dag._order:
        place = rows.variables.index(node)
        codes[place] = rows.codes[place]
        if numbers:
            numbers[node] = rows.numbers[node]
        total = observed_log_likelihood(fitted.model, rows.replace(codes=codes, numbers=numbers), workers)
        shares[node], before = total - before - charges[node], total
    return shares


def _charges(fitted: Estimate | Expected, rows: CodedTable, score: Score) -> dict[str, float]:
    """What each family's score takes off its log-likelihood."""
    total, model = rows.rows, fitted.model
    score = score.among(len(model.dag.nodes))
    edges = {node: score.edge_price * len(model.dag.parents(node)) for node in model.dag.nodes}
    if isinstance(fitted, Expected):
        price = score.penalty(total, 1, 2)  # of a table with one parameter
        return {
            node: edges[node] + price * family_parameters(None, 1, len(model.dag.parents(node)))
            for node in model.dag.nodes
        }
    return {
        node: edges[node] + _charge(fitted.counts[node], table, total, score)
        for node, table in model.tables.items()
    }


def _charge(counts: Floats, table: Floats, rows: float, score: Score) -> float:
    q, r = counts.size // counts.shape[-1], counts.shape[-1]
    if score.is_penalised_likelihood:
        return score.penalty(rows, q, r)
    terms = score.cell_terms(counts, q, r).sum() - score.configuration_terms(counts.sum(axis=-1), q, r).sum()
    return float(np.sum(counts[counts > 0] * np.log(table[counts > 0])) - terms) + score.penalty(rows, q, r)
