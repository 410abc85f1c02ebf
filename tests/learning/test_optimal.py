"""What `learn` returns and claims, against brute force and outside values."""

import csv
import math

import numpy as np
import pytest
from reference.cases import SCORES, cases, pick, random_constraints, random_score, random_table
from reference.claims import check_claims, scores_by_kernel
from reference.optimum import table_scores
from reference.scores import closeness

import fastbn as bn
from fastbn._graph.constraints import Constraints
from fastbn._runtime.workers import Workers
from fastbn._scores.definitions import Score
from fastbn._scores.table import source_of

QUICK_TABLES = ["real/coronary", "sampled/asia", "sampled/sachs", "real/car", "real/zoo"]
QUICK_ROWS = [(table, score) for table in QUICK_TABLES for score in ("bic", "aic", "k2", "bdeu")]
QUICK_ROWS += [("real/house-votes-84", "bic"), ("real/house-votes-84", "k2"), ("real/nltcs.train", "bdeu")]
QUICK_ROWS += [("real/nltcs.train", "bic"), ("sampled/child", "bic")]


@pytest.mark.parametrize("score", SCORES)
def test_exact_equals_exhaustive_and_the_formulas(score):
    for rng in cases(30, score):
        data = random_table(rng, pick(rng, [1, 2, 3, 4, 4, 5, 5, 5]), gaps=True)
        scoring = {"score": score, "ess": pick(rng, [1, 0.05, 30]) if score == "bdeu" else 1}
        constraints = random_constraints(rng, data.variables)
        scores = table_scores(data, scoring, constraints)
        results = [
            bn.learn(data, method=method, threads=1, **scoring, **constraints)
            for method in ("exhaustive", "exact", "auto")
        ]
        for result in results:
            assert result.optimal
            check_claims(result, data, scoring, constraints, scores)
            assert result.score == pytest.approx(results[0].score, rel=0, abs=closeness(data))
            assert (result.parameters, len(result.dag.edges)) == (
                results[0].parameters,
                len(results[0].dag.edges),
            )


def test_every_method_on_wider_tables():
    for rng in cases(25):
        data, scoring = (
            random_table(rng, rng.integers(6, 11), rows=(5, 50, 1000), gaps=True),
            random_score(rng),
        )
        constraints = random_constraints(rng, data.variables)
        scores = scores_by_kernel(data, scoring, constraints)
        for method in ("exact", "auto", "search"):
            result = bn.learn(data, method=method, seed=int(rng.integers(100)), **scoring, **constraints)
            assert result.optimal == (method != "search")
            check_claims(result, data, scoring, constraints, scores)


@pytest.mark.parametrize(("table", "score"), QUICK_ROWS)
def test_optima_of_the_reference(shared, table, score):
    with (shared / "reference/optima.csv").open() as file:
        (row,) = (
            row for row in csv.DictReader(file) if (row["table"], row["score"]) == (f"{table}.csv", score)
        )
    drop = ["animal"] if table == "real/zoo" else None
    result = bn.learn(shared / "data" / row["table"], score=score, method="exact", drop=drop, na_values=[])
    assert (result.optimal, len(result.dag.nodes)) == (True, int(row["variables"]))
    assert result.score == pytest.approx(float(row["optimum"]), abs=1e-3, rel=0)


@pytest.mark.parametrize(("score", "expected"), [("bic", -6717.265384), ("k2", -6679.880116)])
def test_the_exhaustive_search_of_coronary(shared, score, expected):
    result = bn.learn(shared / "data/real/coronary.csv", method="exhaustive", score=score)
    assert (result.optimal, result.method) == (True, "exhaustive")
    assert result.score == pytest.approx(expected, abs=1e-6, rel=0)


@pytest.mark.parametrize("method", ["exhaustive", "exact", "search", "auto"])
class TestPitfalls:
    def test_a_product_is_a_v_structure(self, method):
        a, b = np.random.default_rng(0).integers(4, size=(2, 3000))
        result = bn.learn({"A": a, "B": b, "C": a * b}, method=method)
        assert (result.dag.edges, result.undecided) == ((("A", "C"), ("B", "C")), ())

    @pytest.mark.parametrize("score", ["bic", "k2"])
    def test_a_forbidden_edge_is_not_reached_by_reversal(self, method, score):
        table = {"X": [0, 1] * 20, "Y": [0, 1] * 20}
        for edge in (("X", "Y"), ("Y", "X")):
            result = bn.learn(table, method=method, score=score, forbidden=[edge])
            assert (result.dag.edges, result.undecided) == ((edge[::-1],), ())

    def test_a_column_that_depends_on_nothing_survives(self, method, tmp_path):
        result = bn.learn({"X": [0, 1] * 20, "Y": [0, 1] * 20, "Z": [0, 0, 1, 1] * 10}, method=method)
        assert (result.dag.edges, result.undecided) == ((("X", "Y"),), (("X", "Y"),))
        result.network.save(tmp_path / "network.json")
        assert bn.load(tmp_path / "network.json").sample(5, seed=0).variables == ("X", "Y", "Z")

    def test_a_parity_that_no_single_parent_reveals(self, method):
        bits = np.array([[row >> bit & 1 for row in range(16)] * 20 for bit in range(4)])
        result = bn.learn(np.vstack([bits, bits.sum(axis=0) % 2]).T, method=method)
        best = -4 * 320 * math.log(2) - 20 * math.log(320) / 2 - 4 * math.log(5)
        assert result.score == pytest.approx(best) or (method == "search" and not result.optimal)


@pytest.mark.parametrize("route", ["lattice", "levels"])
def test_ties_are_broken_by_the_parameters_that_the_result_reports(route):
    """A child's gaps are no state of its table."""
    for rng in cases(10):
        data = random_table(rng, 4, gaps=True)
        source = source_of(data, Score("k2"), Constraints.checked(data.variables))
        with Workers(1) as workers:
            levels = source.levels(workers)
            while not levels.is_complete and levels.propose(10**9) and not levels.is_complete:
                levels.count()
            sets = source.lattice(workers, 10**9) if route == "lattice" else levels.parent_sets()
        reported = [source.parameters(v, sets.parents(i)) for i, v in enumerate(sets.children)]
        assert sets.parameters.tolist() == reported
