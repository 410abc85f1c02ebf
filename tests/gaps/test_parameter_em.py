from itertools import islice, pairwise

import numpy as np
import pytest
from reference.cases import SCORES
from reference.enumeration import joint, make_model, margin, observed, random_model

import fastbn as bn
from fastbn._data.coded import CodedTable
from fastbn._data.coding import GAP
from fastbn._learning.em.completion import completed
from fastbn._learning.em.observed import ObservedScore
from fastbn._model import em
from fastbn._model.fitting import fit_model
from fastbn._runtime.errors import Note
from fastbn._runtime.workers import Workers
from fastbn._scores.definitions import Score


def posteriors(model, data):
    """By enumeration: the expected count of every complete row, and the log-likelihood."""
    weights = np.ones(data.codes.shape[1]) if data.weights is None else data.weights
    tables = [joint(model, observed(model, column)) for column in data.codes.T]
    counts = sum(weight * table / table.sum() for weight, table in zip(weights, tables, strict=True))
    return counts, weights @ np.log([table.sum() for table in tables])


@pytest.mark.parametrize("seed", range(24))
def test_the_objective_never_falls_and_is_the_true_one(blanked, seed):
    rng = np.random.default_rng(seed)
    network, ess = bn.Network(random_model(rng, 5, zeros=0.2)), [0, 1, 10][seed % 3]
    with Workers(1) as workers:
        loop = em.EM(blanked(network, 40, rng.uniform(0.1, 0.7), seed), workers)
        rows, start = loop.rows, fit_model(network.dag, loop.rows, ess)
        estimates = list(islice(loop.rounds(start.with_nodes(loop.started(start.nodes.values())), 1e-10), 30))
    assert all(later.objective >= earlier.objective for earlier, later in pairwise(estimates))
    last = estimates[-1]
    prior = sum(ess / table.size * np.log(table).sum() for table in last.model.tables.values()) if ess else 0
    assert last.objective == pytest.approx(posteriors(last.model, rows.select(network.dag.nodes))[1] + prior)


@pytest.mark.parametrize("ess", [0, 1, 20])
def test_the_fit_is_a_fixed_point_of_textbook_em(truth, blanked, ess):
    data = blanked(truth, 300, 0.4)
    model = bn.fit(truth.dag, data, ess=ess)._model
    counts = posteriors(model, CodedTable(data.codings, data.codes[:, data.codes.min(axis=0) != GAP]))[0]
    for node, table in model.tables.items():
        family = margin(model, counts, [*model.dag.parents(node), node]) + ess / table.size
        assert table == pytest.approx(family / family.sum(axis=-1, keepdims=True), abs=1e-4)


def test_gaps_that_depend_on_a_seen_cell_do_not_bias_the_fit():
    """B is blank only where A is 1, so complete cases would give P(B = 0) = 5/8, not 1/2."""
    table = {"A": list("000011111111"), "B": [*"0000", *"0111", *[""] * 4]}
    network = bn.fit("[B][A|B]", bn.read_data(table, missing="em"), ess=0)
    assert network.cpt("B") == pytest.approx([0.5, 0.5], abs=1e-5)
    assert network.cpt("A")[0] == pytest.approx([2 / 3, 1 / 3], abs=1e-5)


def test_a_fit_that_has_not_converged_says_so(truth, blanked, monkeypatch):
    monkeypatch.setattr(em, "MOST_ROUNDS", 1)
    for call in (bn.fit, bn.score):
        with pytest.warns(Note, match="had not converged"):
            call(truth.dag, blanked(truth))


def test_bic_is_the_observed_log_likelihood_less_the_penalty(truth, blanked):
    data = blanked(truth, 200)
    rows = np.sum(data.codes.min(axis=0) != GAP)
    log_likelihood = posteriors(bn.fit(truth.dag, data, ess=0)._model, data)[1]
    bic = bn.score(truth.dag, data, score="bic")
    assert bic == pytest.approx(log_likelihood - np.log(rows) / 2 * 14, abs=1e-3)
    assert bn.score(truth.dag, data) == pytest.approx(
        bic - len(truth.dag.edges) * np.log(len(data.variables))
    )


@pytest.mark.parametrize("score", SCORES)
def test_without_gaps_the_observed_score_is_the_plain_one(truth, blanked, score):
    with Workers(1) as workers:
        observed = ObservedScore(data := truth.sample(60, seed=1)._table, Score(score), workers)
        total = observed.total(observed.fitted(truth.dag))
    assert total == pytest.approx(bn.score(truth.dag, data, score=score))
    shares = bn.score(truth.dag, gappy := blanked(truth, 60), score=score, by_node=True)
    assert sum(shares.values()) == pytest.approx(bn.score(truth.dag, gappy, score=score))


@pytest.mark.parametrize(("weight", "wanted"), [(0.3, 10), (1, 10), (3, 500), (1e9, 500)])
def test_completed_counts_average_to_the_expected_ones(truth, blanked, weight, wanted):
    data = blanked(truth, 100, 0.5)
    with Workers(1) as workers:
        loop = em.EM(CodedTable(data.codings, data.codes, np.full(100, weight)), workers)
        expected = posteriors(truth._model, loop.rows)[0]
        total, random = np.zeros_like(expected), np.random.default_rng(0)
        for _ in range(runs := 3 if weight > 10 else 40):
            completion = completed(loop, truth._model, Score("bic"), random, wanted)
            np.add.at(total, tuple(completion.table.codes), completion.counts * completion.unit / runs)
    heaviest = completion.table.weights.max()
    assert np.all(np.abs(total - expected) < 4 * np.sqrt(expected * heaviest / runs) + 0.02)


def test_a_column_of_gaps_is_a_hidden_variable():
    answer = [[0.9, 0.1], [0.2, 0.8]]
    network = bn.Network(make_model({"H": ([], [0.3, 0.7]), **dict.fromkeys("ABC", (["H"], answer))}))
    data = network.sample(20_000, seed=0)._table
    data.codes[data.variables.index("H")] = GAP
    model, notes = em.fit_by_em(fit_model(network.dag, data, 1), data)
    assert (sorted(model.tables["H"]), notes) == (pytest.approx([0.3, 0.7], abs=0.02), [])
    assert sorted(model.tables["A"][:, 0]) == pytest.approx([0.2, 0.9], abs=0.02)
