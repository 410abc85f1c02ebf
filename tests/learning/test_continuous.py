"""Continuous and mixed tables, against least squares and brute force."""

import csv
import math
import re
from functools import cache

import numpy as np
import pytest
from reference.cases import WEIGHTS, cases, pick, random_constraints
from reference.optimum import every_score, obeys, optimum
from reference.regression import family_score, random_cells, sparse_gaussian

import fastbn as bn
from fastbn._data.read import as_dataset
from fastbn._graph.constraints import Constraints
from fastbn._runtime.workers import Workers
from fastbn._scores.definitions import Score
from fastbn._scores.gaussian.scorer import GaussianScorer
from fastbn._scores.table import gaussian_parts, source_of

pytestmark = [pytest.mark.filterwarnings("ignore::fastbn.Note"), pytest.mark.usefixtures("linear_model")]


def read(cells, **options):
    names = [name for name in cells if name != "count"]
    return as_dataset(cells, columns=names, continuous=[n for n in names if n[0] != "d"], **options)


def problem(rng, variables, discrete_share):
    rows = pick(rng, [5, 12, 40, 150])
    cells = random_cells(rng, variables, rows, discrete_share)
    if (kind := pick(rng, ["none", "none", "whole", "fractional"])) != "none":
        cells["count"] = WEIGHTS[kind](rng, rows) + (np.arange(rows) < 4)
    data = read(cells, weights="count" if "count" in cells else None)
    score = pick(rng, ["ebic", "ebic", "bic", "aic", "hqc", "loglik", *["bge"] * 2 * (not data.states)])
    scoring = {"score": score, "penalty": pick(rng, [1, 1, 0.3, 2]) if score[-1] == "c" else 1}
    constraints = random_constraints(rng, data.variables)
    scores = every_score(data.variables, constraints, lambda *family: family_score(data, *family, **scoring))
    return data, scoring, constraints, scores


def total(dag, scores):
    masks = [sum(1 << dag.nodes.index(parent) for parent in dag.parents(node)) for node in dag.nodes]
    return math.fsum(scores[range(len(masks)), masks])


@pytest.mark.parametrize("discrete_share", [0, 0.4])
def test_every_method_against_brute_force(discrete_share):
    found = tried = 0
    for rng in cases(25, discrete_share):
        data, scoring, constraints, scores = problem(rng, pick(rng, [2, 3, 4, 4, 5, 5, 7]), discrete_share)
        if (best := optimum(scores)) == -math.inf:
            with pytest.raises(bn.InputError, match="cannot have the parents"):
                bn.learn(data, **scoring, **constraints)
            continue
        for method in ("exact", "auto", "search", *["exhaustive"] * (len(scores) < 6)):
            result = bn.learn(data, method=method, threads=pick(rng, [1, 2]), **scoring, **constraints)
            assert obeys(result.dag, constraints)
            assert result.score == pytest.approx(total(result.dag, scores), abs=1e-4)
            assert result.score == bn.score(result.dag, data, **scoring)
            assert result.optimal == (method != "search")
            if result.optimal:
                assert result.score == pytest.approx(best, abs=1e-4)
            else:
                found, tried = found + (result.score > best - 1e-4), tried + 1
    assert found >= 0.9 * tried


@pytest.mark.parametrize("discrete_share", [0, 0.4])
def test_levels_lose_nothing_and_bound_what_is_left(discrete_share):
    for rng in cases(12, discrete_share):
        data, scoring, constraints, scores = problem(rng, 6, discrete_share)
        if optimum(scores) == -math.inf:
            continue
        score = Score.named(scoring["score"], 1, scoring["penalty"])
        source = source_of(data, score, Constraints.checked(data.variables, **constraints))
        place = np.array([data.variables.index(name) for name in source.names])
        with Workers(2) as workers:
            levels = source.levels(workers)
            while not levels.is_complete:
                assert levels.upper_bound() >= optimum(scores) - 1e-4
                assert levels.propose(10**9) and (levels.is_complete or levels.count())
            sets = levels.parent_sets()
        kept = np.full_like(scores, -np.inf)
        masks = np.bincount(sets.owners, 1 << place[sets.members], len(sets)).astype(int)
        kept[place[sets.children], masks] = sets.scores
        np.testing.assert_allclose(sets.scores, scores[place[sets.children], masks], rtol=0, atol=1e-4)
        for cap in (1, 2, None):
            assert optimum(kept, cap) == pytest.approx(optimum(scores, cap), abs=1e-4)


@pytest.mark.parametrize("discrete_share", [0, 0.5])
def test_the_gains_of_neighbours_whatever_sums_are_kept(discrete_share):
    checked = 0
    for rng in cases(6, discrete_share):
        cells = random_cells(rng, 9, 300, discrete_share, hard_share=0)
        data = read(cells | {"count": rng.choice([0.5, 1, 3], 300)}, weights="count")
        source = source_of(data, Score.named("ebic", 1, 0.2), Constraints.checked(data.variables))
        for part in gaussian_parts(source):
            keeping, forgetting = (GaussianScorer(part.statistics, room, part._ceilings) for room in (1e8, 0))

            def exact(child, parents, data=data, names=source.names):
                return family_score(data, names[child], [names[v] for v in parents], penalty=0.2)

            for child in rng.choice(part.children, 8).tolist():
                others = [v for v in range(9) if v != child]
                parents = sorted(rng.choice(others, rng.integers(4), replace=False).tolist())
                if (own := exact(child, parents)) == -math.inf:
                    continue
                asked = child, parents, [v != child for v in range(9)]
                gains = keeping.neighbour_gains(*asked)
                assert gains == forgetting.neighbour_gains(*asked)
                for v in others:
                    least = -math.inf if v in parents else 0  # an addition that loses may be left out
                    expected = exact(child, sorted({*parents} ^ {v})) - own
                    assert max(gains[v], least) == pytest.approx(max(expected, least), abs=1e-4)
                    checked += expected > 0
    assert checked > 20


def test_a_sink_gets_the_best_of_all_its_subsets():
    """Many candidates are searched with bounds, and the same table with fewer choices takes every subset."""
    for rng in cases(6):
        data = read(random_cells(rng, 15, pick(rng, [12, 60, 300]), hard_share=0.1))
        child, *others = data.variables
        options = {"roots": others, "required": [(others[0], child)] * int(rng.integers(2))}
        options |= {"max_parents": pick(rng, [None, 3]), "penalty": pick(rng, [0.5, 2]), "method": "exact"}
        bounded, whole = bn.learn(data, sinks=[child], **options), bn.learn(data, **options)
        assert bounded.optimal and whole.optimal
        assert bounded.score == pytest.approx(whole.score, abs=1e-5)
        assert bounded.parameters == whole.parameters


def test_units_and_the_order_of_rows_and_columns_change_no_edge():
    for rng in cases(8):
        cells = random_cells(rng, 7, 200, pick(rng, [0, 0.3]), hard_share=0.15)
        expected = bn.learn(read(cells), threads=1)
        rows = rng.permutation(200)
        shuffled = bn.learn(read({name: cells[name][rows] for name in reversed(cells)}), threads=2)
        assert (shuffled.dag, shuffled.score) == (expected.dag, expected.score)
        name = pick(rng, expected._data.continuous)
        shifted = cells[name] + 1e6
        # The shift rounds the column, which is then no exact copy of another, and may no longer tie with it.
        is_copy = sum(np.array_equal(cells[name], own) for own in cells.values()) > 1
        for changed in (cells[name] * 1e-9, cells[name] * 1e9, shifted):
            result = bn.learn(read({**cells, name: changed}))
            if is_copy and changed is shifted:
                rounded = read({**cells, name: shifted - 1e6})
                assert result.dag == bn.learn(rounded).dag
                continue
            assert (result.optimal, result.dag) == (True, expected.dag)


@pytest.mark.parametrize("score", ["bic", "bge"])
def test_the_search_is_repeatable_and_reaches_the_proved_optimum(score):
    for rng in cases(3, score):
        cells, _ = sparse_gaussian(rng, 13, 300, degree=2.5)
        one, two = (bn.learn(read(cells), score=score, method="search", threads=count) for count in (1, 2))
        assert (one.dag, one.score) == (two.dag, two.score)
        assert one.score == pytest.approx(bn.learn(read(cells), score=score).score, abs=1e-5)


def test_the_search_recovers_a_wide_network():
    cells, edges = sparse_gaussian(np.random.default_rng(0), 70, 2000, degree=1.5)
    truth, data = bn.DAG(edges, cells), read(cells)
    result = bn.learn(data, method="search", penalty=2)
    assert result.score >= bn.score(truth, data, penalty=2) - 1e-6
    assert bn.shd(result, truth) <= 5


def test_the_search_ends_on_noise_with_more_columns_than_rows():
    data = read({f"x{v}": column for v, column in enumerate(np.random.default_rng(0).random((16, 9)))})
    result = bn.learn(data, score="bic", method="search")
    assert max(len(result.dag.parents(node)) for node in data.variables) == 6


def test_hard_columns_get_a_finite_score_and_a_note():
    a, b, noise = np.random.default_rng(0).normal(size=(3, 200))
    group = np.repeat(["p", "q"], 100)
    for cells, words in [
        ({"a": a, "copy": a}, r'left to explain in "(a|copy)" given'),
        ({"a": a, "b": b, "total": a + b}, "left to explain in .*total"),
        ({"dg": group, "x": np.where(group == "p", 1.5, noise)}, 'in "x" given "dg"'),
        ({f"x{v}": a[6 * v : 6 * v + 6] for v in range(8)}, "8 continuous columns.* only 6 rows"),
    ]:
        result = bn.learn(read(cells))
        assert result.optimal and math.isfinite(result.score)
        assert any(re.search(words, note) for note in result.notes), result.notes


def test_an_age_and_its_disease_are_undecided():
    rng = np.random.default_rng(0)
    age = rng.uniform(20, 80, 2000)
    cells = {"age": age, "disease": np.where(rng.random(2000) < age / 100, "yes", "no")}
    result = bn.learn(cells, continuous=True)
    assert (result.optimal, result.undecided) == (True, (("age", "disease"),))
    assert result.score >= max(bn.score(dag, cells, continuous=True) for dag in BOTH_WAYS)
    assert any("tiers" in note for note in result.notes)
    assert bn.learn(cells, continuous=True, tiers=["age", "disease"]).undecided == ()


BOTH_WAYS = ("[age][disease|age]", "[disease][age|disease]")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"score": "k2"}, '"k2" is for tables that are all discrete, and this one is mixed'),
        ({"score": "bge"}, '"bge" is for tables that are all continuous, and this one is mixed'),
        ({"score": "bge", "continuous": False}, "this one is discrete"),
        ({"score": "bdeu", "penalty": 2, "continuous": False}, "cannot apply to BDeu"),
        ({"penalty": -1}, "penalty must be"),
    ],
)
def test_what_is_refused_by_name(options, message):
    cells = {"g": ["a"] * 29 + ["b"], "x": np.arange(30) ** 1.5}
    with pytest.raises(bn.InputError, match=message):
        bn.learn(cells, **{"continuous": True, **options})


def test_a_network_is_scored_with_its_own_continuous_variables():
    cells = random_cells(np.random.default_rng(1), 4, 100, hard_share=0)
    result = bn.learn(cells, continuous=True)
    assert bn.score(result, cells) == bn.score(result.network, cells) == result.score


def test_parent_sets_carry_the_optimum(cli, tmp_path):
    cells = random_cells(np.random.default_rng(2), 6, 100, hard_share=0)
    bn.Dataset(read(cells)).save(table := tmp_path / "table.csv")
    assert cli("parent-sets", table, "--continuous", "--penalty", 2, "-o", tmp_path / "sets.jkl")[0] == 0
    expected = bn.learn(table, continuous=True, penalty=2).score
    assert bn.learn(tmp_path / "sets.jkl").score == pytest.approx(expected, abs=1e-6)


def test_a_format_that_holds_only_tables_gets_bins(cli, tmp_path):
    cells = random_cells(np.random.default_rng(2), 3, 50, hard_share=0)
    bn.Dataset(read(cells)).save(table := tmp_path / "table.csv")
    status, _, errors = cli("learn", table, "--continuous", "-o", tmp_path / "network.bif")
    assert status == 0 and "BIF has no continuous variables" in errors
    assert len(bn.load(tmp_path / "network.bif").states["c0"]) == 4
    assert cli("learn", table, "--continuous", "-o", tmp_path / "network.json")[0] == 0
    assert bn.load(tmp_path / "network.json").continuous == ("c0", "c1", "c2")


@pytest.mark.parametrize("scale", [1e146, 1e-200])
def test_values_that_cannot_be_squared_are_refused(scale):
    with pytest.raises(bn.InputError, match='"x" are too large or too small'):
        bn.learn({"x": np.arange(30) ** 1.5 * scale, "y": np.arange(30) ** 0.5}, continuous=True)


def test_the_search_of_a_wide_mixed_table_reaches_the_proved_optimum():
    """Its discrete variables fill several groups of the pass that scores them all at once."""
    for rng in cases(2):
        data = read(random_cells(rng, 14, 500, discrete_share=0.6, hard_share=0))
        found, best = (bn.learn(data, max_parents=3, method=method) for method in ("search", "exact"))
        assert best.optimal
        assert found.score == pytest.approx(best.score, abs=1e-5)


def rows_of(shared, name):
    with (shared / "reference" / name).open() as file:
        return list(csv.DictReader(file))


def whole_table(shared, table, continuous="every column"):
    path = shared / "data" / table
    names = path.read_text().partition("\n")[0].replace('"', "").split(",")
    return as_dataset(path, continuous=names if continuous == "every column" else True)


def test_family_scores_of_the_reference(shared):
    rows = rows_of(shared, "numeric_family_scores.csv")
    table = cache(lambda name: as_dataset(shared / "data" / name, continuous=True))
    assert len(rows) == 119
    for row in rows:
        dag = bn.DAG(
            [(parent, row["child"]) for parent in row["parents"].split("|") if parent], [row["child"]]
        )
        found = bn.score(dag, table(row["table"]), score=row["score"], by_node=True)[row["child"]]
        assert found == pytest.approx(float(row["value"]), abs=1e-5, rel=0), row


@pytest.mark.parametrize("name", ["gaussian-test", "sachs", "wine-red", "mixed-test", "abalone"])
def test_optima_of_the_reference(shared, name):
    (row,) = (row for row in rows_of(shared, "numeric_optima.csv") if row["table"] == f"numeric/{name}.csv")
    result = bn.learn(whole_table(shared, row["table"], row["continuous"]), score="bic")
    assert (result.optimal, result.score) == (True, pytest.approx(float(row["optimum"]), abs=1e-3, rel=0))
