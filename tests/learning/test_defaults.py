"""With no options, noise and gaps earn no edges."""

import numpy as np
import pytest

import fastbn as bn

pytestmark = pytest.mark.filterwarnings("ignore::fastbn.Note")


@pytest.mark.parametrize("rows", [200, 5000])
def test_a_hundred_independent_columns_get_hardly_an_edge(rows):
    tables = (np.random.default_rng(seed).integers(2, size=(rows, 100)) for seed in range(3))
    assert np.median([len(bn.learn(table, max_parents=2).dag.edges) for table in tables]) <= 4


@pytest.mark.parametrize("score", ["ebic", "bic", "k2", "bdeu", "qnml"])
def test_columns_that_are_only_blank_together_get_no_edge(score):
    rng = np.random.default_rng(0)
    answers, skipped = rng.choice(["yes", "no", "unsure"], (6, 2000)), rng.random(2000) < 0.3
    table = {f"q{v}": np.where(skipped & (v < 3), "", own) for v, own in enumerate(answers)}
    result = bn.learn(table, score=score)
    assert (result.optimal, result.dag.edges) == (True, ())
    table["q1"] = table["q0"]
    assert bn.learn(table, score=score).undecided == (("q0", "q1"),)


def test_a_blank_still_explains_another_column_and_a_tick_keeps_its_blank():
    rng = np.random.default_rng(0)
    refused, ticked = rng.random((2, 600)) < 0.3
    income = np.where(refused, "", rng.choice(["low", "high"], 600))
    table = {"income": income, "loan": refused ^ (rng.random(600) < 0.1)}
    table |= {"tea": np.where(ticked, "x", ""), "milk": np.where(ticked | (rng.random(600) < 0.1), "x", "")}
    assert bn.learn(table).dag.edges == (("income", "loan"), ("milk", "tea"))
