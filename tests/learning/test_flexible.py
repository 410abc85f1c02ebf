"""Learning with the flexible model: proofs against brute force, and what it should find."""

import math

import numpy as np
import pytest
from reference import regression
from reference.cases import cases, pick, random_constraints
from reference.flexible import Twin, random_table, with_extras
from reference.optimum import every_score, obeys, optimum

import fastbn as bn
from fastbn._data.read import as_dataset
from fastbn._graph.constraints import Constraints
from fastbn._runtime.workers import Workers
from fastbn._scores.definitions import Score
from fastbn._scores.table import source_of

pytestmark = pytest.mark.filterwarnings("ignore::fastbn.Note")


def unpruned(data, scoring, constraints):
    """Every allowed family's score, each from the kernel by itself."""
    score = Score.named(scoring["score"], 1, scoring["penalty"], scoring["model"])
    source = source_of(data, score, Constraints.checked(data.variables))
    number = source.names.index

    def family_score(child, parents):
        return source.family_score(number(child), tuple(sorted(map(number, parents))))

    return score, every_score(data.variables, constraints, family_score)


def check_every_method(rng, data, model="flexible"):
    name = pick(rng, ["ebic", "ebic", "bic", "aic", "loglik"])
    scoring = {"score": name, "penalty": pick(rng, [1, 1, 0.3, 2]) if name != "loglik" else 1, "model": model}
    constraints = random_constraints(rng, data.variables)
    score, scores = unpruned(data, scoring, constraints)
    if (best := optimum(scores)) == -math.inf:
        assert model == "linear"
        return
    for method in ("exact", "auto", "search", *["exhaustive"] * (len(scores) < 5)):
        result = bn.learn(data, method=method, threads=pick(rng, [1, 2]), **scoring, **constraints)
        assert obeys(result.dag, constraints) and result.optimal == (method != "search")
        assert result.score == bn.score(result.dag, data, **scoring)
        assert result.score == pytest.approx(best, abs=1e-5) if result.optimal else result.score < best + 1e-5
    with Workers(1) as workers:
        levels = source_of(data, score, Constraints.checked(data.variables, **constraints)).levels(workers)
        while not levels.is_complete:
            assert levels.upper_bound() >= best - 1e-6
            assert levels.propose(10**9) and (levels.is_complete or levels.count())


def test_every_method_against_brute_force():
    for rng in cases(12, "flexible"):
        data = random_table(rng, pick(rng, [2, 3, 4, 5, 6]), pick(rng, [5, 12, 40, 150]))
        check_every_method(rng, with_extras(rng, data), pick(rng, ["flexible"] * 4 + ["linear"]))


def test_near_copies_are_never_falsely_proved():
    for rng in cases(8, "flexible copies"):
        cells = regression.near_copies(rng, pick(rng, [3, 4, 5]), pick(rng, [40, 150]))
        check_every_method(rng, as_dataset(cells, continuous=list(cells), na_values=[]))


def test_a_difference_of_near_copies_is_a_parent_like_any_other():
    a, u, v = np.random.default_rng(0).normal(size=(3, 400))
    for gap, offset in ((1e-3, 1e9), (1e-6, 1e3), (1e-10, 0)):
        data = as_dataset({"a": a + offset, "b": a + offset + gap * u, "c": u + 0.1 * v}, continuous=True)
        for child, parents in (("c", "ab"), ("b", "a"), ("b", "ac")):
            score = bn.score(bn.DAG([(p, child) for p in parents], list("abc")), data, by_node=True)[child]
            assert score == pytest.approx(regression.family_score(data, child, list(parents)), abs=2e-3)
            assert score == pytest.approx(Twin(data).family_score(child, parents), abs=2e-3)


def test_orders_units_and_threads_change_no_edge():
    for rng in cases(6, "invariance"):
        data = random_table(rng, 6, rows := pick(rng, [40, 300]), hard_share=0)
        other = data.take(rng.permutation(rows)).select(rng.permutation(data.variables).tolist())
        other = other.replace(
            numbers={name: x * math.exp(rng.normal(0, 4)) for name, x in other.numbers.items()}
        )
        one, two = bn.learn(data, threads=1), bn.learn(other, threads=2)
        assert set(one.dag.edges) == set(two.dag.edges)


def pairs(result):
    return {"".join(sorted(edge)) for edge in result.dag.edges}


def test_a_chain_is_found_through_logs():
    for rng in cases(5, "logs"):
        a, b, c = np.cumsum(rng.normal(size=(3, 2000)), axis=0)
        result = bn.learn({"a": np.exp(a), "b": np.exp(b), "c": np.exp(c)}, continuous=True)
        assert pairs(result) == {"ab", "bc"} and result.network.conditional("b").scale == "log"


def test_a_direction_that_only_shape_decides_is_kept_and_undecided():
    rng = np.random.default_rng(0)
    cause, noise = rng.uniform(-3, 3, 500), rng.normal(size=500)
    for names in ("xy", "yx"):
        result = bn.learn(dict(zip(names, [cause, cause**2 + noise], strict=True)), continuous=True)
        assert result.dag.edges == (tuple(names),) and len(result.undecided) == 1


def test_a_typo_hides_no_edge_and_bends_no_slope():
    rng = np.random.default_rng(0)
    a, b, noise = rng.normal(size=(3, 500))
    for wild in "ac":
        table = {"a": a.copy(), "b": b, "c": 2 * a + b + noise}
        table[wild][7] = 1.234e6
        assert pairs(bn.learn(table, continuous=True)) >= {"ac", "bc"}
        assert bn.fit("[a][b][c|a:b]", table, continuous=True).query("c", do={"a": 1, "b": 0}).quantile(
            0.5
        ) == pytest.approx(2, abs=0.2)


def test_labels_that_add_up_bring_no_number_with_them():
    rng = np.random.default_rng(0)
    table = dict(zip("abcd", causes := rng.integers(3, size=(4, 1500)), strict=True))
    table |= {"y": causes.sum(axis=0) - 4 + rng.logistic(size=1500) > 0, "x": rng.normal(size=1500)}
    assert pairs(bn.learn(table, continuous=["x"])) == {"ay", "by", "cy", "dy"}


@pytest.mark.parametrize("draw", ["lognormal", "standard_cauchy", "exponential"])
def test_independent_columns_get_hardly_an_edge(draw):
    columns = getattr(np.random.default_rng(0), draw)(size=(50, 300))
    table = {f"x{v}": column for v, column in enumerate(columns)}
    assert len(bn.learn(table, continuous=True, method="search", threads=1).dag.edges) <= 2


def test_more_columns_than_rows():
    table = {f"x{v}": own for v, own in enumerate(np.random.default_rng(0).normal(size=(30, 12)))}
    result = bn.learn(table, continuous=True, method="search", threads=1)
    assert max(len(result.dag.parents(name)) for name in table) <= 4
    crowded = bn.DAG([(name, "x0") for name in list(table)[1:]], table)
    assert (
        -math.inf
        < bn.score(crowded, table, continuous=True)
        < bn.score(bn.DAG([], table), table, continuous=True)
    )


def test_a_dense_linear_network_is_searched_as_well_as_by_the_linear_model():
    table, _ = regression.sparse_gaussian(np.random.default_rng(1), 16, 300, degree=4)
    data = bn.read_data(table, continuous=True)
    linear = bn.learn(data, model="linear", method="search", threads=1)
    assert bn.learn(data, method="search", threads=1).score >= bn.score(linear.dag, data) - 1e-6


def test_a_wide_table_whose_time_runs_out_claims_nothing():
    table = {f"x{v}": own for v, own in enumerate(np.random.default_rng(0).lognormal(size=(400, 30)))}
    result = bn.learn(bn.read_data(table, continuous=True), time_limit=0.01)
    assert not result.optimal and result.upper_bound is None and 'model="linear"' in " ".join(result.notes)


def test_one_label_may_set_the_slopes_while_another_only_shifts():
    rng = np.random.default_rng(0)
    a, b, x = rng.integers(3, size=1000), rng.integers(2, size=1000), rng.normal(size=1000)
    table = {"a": a, "b": b, "x": x, "y": (a + 1) * x + b + rng.normal(size=1000)}
    assert bn.fit("[a][b][x][y|a:b:x]", table, continuous=["x", "y"]).conditional("y").parameters == 3 * 3 + 1


def test_an_edge_that_stands_in_for_blanks_is_named_and_em_draws_none():
    rng = np.random.default_rng(0)
    a, b, c = np.cumsum(rng.normal(size=(3, 1500)), axis=0)
    table = {"a": a, "b": np.where(rng.random(1500) < 0.2, np.nan, b), "c": c}
    (note,) = (note for note in bn.learn(table, tiers=[["a"], ["b"], ["c"]]).notes if "stand in" in note)
    assert note.startswith("a -> c may")
    assert not any("stand in" in note for note in bn.learn(table | {"b": b}).notes)
    assert {*map(frozenset, bn.learn(table, missing="em").dag.edges)} == {frozenset("ab"), frozenset("bc")}
