"""Scores against outside values, and the facts about them that pruning relies on."""

import csv
import itertools
import math
from functools import cache

import numpy as np
import pytest
from reference import scores, study
from reference.cases import SCORES

import fastbn as bn
from fastbn._data.read import as_dataset
from fastbn._scores.definitions import Score

pytestmark = pytest.mark.filterwarnings("ignore::fastbn._runtime.errors.Note")


def test_the_reference_regret_follows_the_recurrence():
    for n, r in itertools.product([1, 2, 7, 60], [1, 2, 3, 10, 200]):
        assert scores.regret(n, r) == pytest.approx(study.regret(n, r), abs=1e-11)


@pytest.mark.parametrize("rows", [1, 1.5, 2, 7, 100, 5000, 100_000, 100_001, 3e6, 1e8])
@pytest.mark.parametrize("r", [2, 3, 300])
def test_qnml_penalty_rises_with_the_configurations(rows, r):
    around_the_approximation = [10_000 // r, 10_000 // r + 1, 10_000, 10_001]
    qs = sorted({*range(1, 40), *around_the_approximation, *np.rint(1.3 ** np.arange(250)), 1e100, 1e250})
    penalties = np.array([Score("qnml").penalty(rows, q, r) for q in qs])
    assert penalties[0] > 0
    assert (np.maximum.accumulate(penalties) - penalties).max() < 1e-9 + 1e-12 * rows
    assert penalties[-1] == pytest.approx(rows * math.log(r), rel=1e-9)


@pytest.mark.parametrize("q", [5_000, 5_001, 10_001, 1e6, 1e20])
def test_the_approximate_regret_is_near_the_exact_one(q):
    expected = scores.regret(150_000, 2 * q) - scores.regret(150_000, q)
    assert Score("qnml").penalty(150_000, q, 2) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("score", ["k2", "fnml"])
@pytest.mark.parametrize("r", [2, 5, 300])
def test_splitting_a_configuration_never_lowers_its_cost(score, r):
    def cost(counts):
        return Score(score).configuration_terms(counts, 1, r) - Score(score).cell_terms(counts, 1, r)

    a, b = np.meshgrid(*[[0.01, 0.3, 0.9, 1, 1.5, 2, 3, 10, 77.7, 1000, 1e5]] * 2)
    assert (cost(a) + cost(b) >= cost(a + b) - 1e-9).all()


def test_family_scores_of_the_reference(shared):
    read = cache(lambda table: bn.read_data(shared / "data" / table))
    with (shared / "reference/family_scores.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 208
    for row in rows:
        dag = bn.DAG(
            [(parent, row["child"]) for parent in row["parents"].split("|") if parent], [row["child"]]
        )
        shares = bn.score(
            dag, read(row["table"]), score=row["score"], ess=float(row["ess"] or 1), by_node=True
        )
        assert shares[row["child"]] == pytest.approx(float(row["value"]), abs=float(row["tolerance"])), row


def test_bic_is_in_natural_logs():
    assert bn.score("[A][B|A]", {"A": [0, 0, 1, 1], "B": [0, 0, 1, 1]}, score="bic") == pytest.approx(
        -4.8520, abs=1e-4
    )


@pytest.mark.parametrize("score", ["k2", "bayes", "K2"])
def test_an_unseen_configuration_adds_nothing_to_k2(score):
    table = {"A": [0, 0, 1], "B": [0, 1, 0], "C": ["x", "y", "z"]}
    assert bn.score("[A][B][C|A:B]", table, score=score, by_node=True)["C"] == pytest.approx(
        -3.2958, abs=1e-4
    )


def test_integers_booleans_and_categories_are_all_states():
    pandas = pytest.importorskip("pandas")
    a, b, c = np.random.default_rng(0).integers(2, size=(3, 50))
    mixed = pandas.DataFrame({"A": a, "B": b > 0, "C": pandas.Categorical(np.array(["p", "q"])[c])})
    text = {name: [f"s{code}" for code in column] for name, column in zip("ABC", (a, b, c), strict=True)}
    assert bn.score("[A][B|A][C|A:B]", mixed) == bn.score("[A][B|A][C|A:B]", text)


@pytest.mark.parametrize("score", SCORES)
def test_forty_binary_parents_score(score):
    data = as_dataset(np.random.default_rng(0).integers(2, size=(50, 41)))
    child, *parents = data.variables
    found = bn.score(bn.DAG([(parent, child) for parent in parents]), data, score=score, by_node=True)[child]
    assert found == pytest.approx(scores.family_score(data, child, parents, score), rel=1e-10, abs=1e-9)


@pytest.mark.parametrize("score", SCORES)
def test_weights_are_repeated_rows(score):
    counted = {"A": list("aabb"), "B": list("xyxy"), "n": [3, 1, 0, 300]}
    repeated = {name: np.repeat(counted[name], counted["n"]) for name in "AB"}
    expected = bn.score("[A][B|A]", repeated, score=score)
    assert bn.score("[A][B|A]", counted, score=score, weights="n") == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize(
    ("dag", "options", "message"),
    [
        ("[Age][b]", {}, 'Did you mean "B"'),
        ("[Age]", {"score": "bde"}, "bdeu"),
        ("[Age]", {"score": "bdeu", "ess": 0}, "ess"),
        ("[Age]", {"score": "bdeu", "ess": math.nan}, "ess"),
        ("[Age]", {"weights": "B"}, "add up to 0.3"),
        ("", {}, "no nodes"),
        ({"Age": [1]}, {}, "takes a DAG"),
    ],
)
def test_what_cannot_be_scored(dag, options, message):
    with pytest.raises(bn.FastBNError, match=message):
        bn.score(dag, {"Age": ["old", "young"], "B": [0.1, 0.2]}, **options)
