"""The observed-data score of a DAG on a table with unknown cells.

It is the score of the expected counts, plus the log-likelihood of the observed cells, less that of the
expected counts, all under the tables that EM fits: Cheeseman and Stutz 1996. For BIC and AIC this is the
log-likelihood of the observed cells less the usual penalty. Without gaps it is the plain score.
"""

import math

import numpy as np

from fastbn._data.coding import GAP
from fastbn._data.dataset import Dataset
from fastbn._model.em import Estimate, distinct_rows
from fastbn._model.inference.engine import Engine, Floats
from fastbn._runtime.errors import InputError
from fastbn._runtime.workers import Workers
from fastbn._scores.definitions import Score

SCORE_TOLERANCE = 1e-7  # looser than for tables: near its peak the likelihood is flat


def scored_rows(data: Dataset) -> Dataset:
    rows = distinct_rows(data, data.variables)
    if rows.rows < 1 - 1e-9:
        raise InputError(f"The weights add up to {rows.rows:g}. They count rows, so need 1 or more.")
    return rows


def observed_score(fitted: Estimate, rows: Dataset, score: Score) -> float:
    return fitted.log_likelihood - math.fsum(_charges(fitted, rows, score).values())


def observed_shares(fitted: Estimate, rows: Dataset, score: Score, workers: Workers) -> dict[str, float]:
    """By the chain rule: a node's cells are given the observed cells before them in a topological order."""
    engine, charges = Engine(fitted.model, workers), _charges(fitted, rows, score)
    codes = np.full_like(rows._codes, GAP)
    shares, before = {}, np.zeros(codes.shape[1])
    for node in fitted.model.dag._order:
        codes[engine.position[node]] = rows._codes[engine.position[node]]
        logs = engine.log_likelihoods(codes)
        shares[node] = float(np.average(logs - before, weights=rows._weights)) * rows.rows - charges[node]
        before = logs
    return shares


def _charges(fitted: Estimate, rows: Dataset, score: Score) -> dict[str, float]:
    """What each family's score takes off its log-likelihood."""
    total = rows.rows
    return {
        node: _charge(fitted.counts[node], table, total, score) for node, table in fitted.model.tables.items()
    }


def _charge(counts: Floats, table: Floats, rows: float, score: Score) -> float:
    q, r = counts.size // counts.shape[-1], counts.shape[-1]
    if score.is_penalised_likelihood:
        return score.penalty(rows, q, r)
    terms = score.cell_terms(counts, q, r).sum() - score.configuration_terms(counts.sum(axis=-1), q, r).sum()
    return float(np.sum(counts[counts > 0] * np.log(table[counts > 0])) - terms) + score.penalty(rows, q, r)
