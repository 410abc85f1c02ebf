"""Structural EM for tables that are all continuous."""

import math

import numpy as np
import pytest

import fastbn as bn
from fastbn._learning.em.completion import completed
from fastbn._model.em import EM
from fastbn._model.fitting import fit_model
from fastbn._model.inference import piecewise_rows
from fastbn._model.inference.gaussian import scattered
from fastbn._runtime.workers import Workers
from fastbn._scores.definitions import Score

pytestmark = pytest.mark.filterwarnings("ignore::fastbn.Note")

TRUTH = bn.DAG([("A", "C"), ("B", "C"), ("C", "D")], ["E"])
READING = {"continuous": True, "missing": "em", "model": "linear"}


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    a, b, c, d, e = rng.normal(size=(5, 400))
    columns = {"A": a, "B": 1e6 + b, "C": a - b + c, "D": 1e-6 * (a - b + c + d), "E": e}
    return {name: np.where(rng.random(400) < 0.25, np.nan, own) for name, own in columns.items()}


def test_it_finds_the_network_and_its_score_is_that_of_the_observed_cells(table):
    result = bn.learn(table, **READING, score="bic", penalty=2)
    assert (result.dag, result.converged, result.optimal, result.parameters) == (TRUTH, True, False, 13)
    rows = np.count_nonzero(~np.isnan(list(table.values())).all(axis=0))
    assert result.score == pytest.approx(result.network.log_likelihood(table) - 13 * math.log(rows), abs=1e-3)
    shares = bn.score(TRUTH, table, **READING, score="bic", penalty=2, by_node=True)
    assert math.fsum(shares.values()) == pytest.approx(result.score)
    seen = table["E"][~np.isnan(table["E"])]
    assert shares["E"] == pytest.approx(
        -len(seen) / 2 * (math.log(math.tau * seen.var()) + 1) - 2 * math.log(rows)
    )


def test_constraints_and_the_time_limit_hold(table):
    result = bn.learn(table, **READING, required=[("E", "A")], roots="D", max_parents=1)
    assert ("E", "A") in result.dag.edges
    assert (result.dag.parents("D"), max(len(result.dag.parents(v)) for v in table)) == ((), 1)
    assert bn.learn(table, **READING, time_limit=1e-9).converged is False


def test_bge_finds_it_too_and_is_the_plain_score_where_little_is_unknown(table):
    scaled = {name: (own - np.nanmean(own)) / np.nanstd(own) for name, own in table.items()}
    assert bn.learn(scaled, **READING, score="bge").dag == TRUTH
    whole = {name: own[~np.isnan([*scaled.values()]).any(axis=0)] for name, own in scaled.items()}
    padded = {name: np.append(own, np.nan) for name, own in whole.items()}
    assert bn.score(TRUTH, padded, **READING, score="bge") == pytest.approx(
        bn.score(TRUTH, whole, continuous=True, score="bge")
    )


def test_a_wide_table_is_fitted_in_pieces_to_the_same_lines(table, monkeypatch):
    whole = bn.fit(TRUTH, table, **READING)
    monkeypatch.setattr(piecewise_rows, "_FAMILIES_AT_ONCE", 2)
    monkeypatch.setattr(scattered, "PRODUCTS_AT_ONCE", 1000)
    pieces = bn.fit(TRUTH, table, **READING)
    assert pieces.row_log_likelihoods(table) == pytest.approx(whole.row_log_likelihoods(table), abs=1e-4)


def test_drawn_rows_have_the_expected_covariance(table):
    with Workers(1) as workers:
        em = EM(bn.read_data(table, continuous=True, missing="em")._table, workers)
        model = em.fit(fit_model(TRUTH, em.rows, 0), 1e-6).model
        exact, drawn = (
            completed(em, model, Score("bic", model=m), np.random.default_rng(0))
            for m in ("linear", "flexible")
        )
    found = np.cov([*drawn.table.numbers.values()], aweights=drawn.table.weights) * em.rows.rows
    units = np.sqrt(np.outer(exact.scatter.diagonal(), exact.scatter.diagonal()))
    assert found / units == pytest.approx(exact.scatter / units, abs=0.04)
