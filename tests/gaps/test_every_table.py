"""The one EM on mixed tables, time series, experiments and flexible families."""

import numpy as np
import pandas as pd
import pytest

import fastbn as bn

pytestmark = pytest.mark.filterwarnings("ignore::fastbn.Note")

LINEAR = {"continuous": True, "model": "linear"}


def blank(table, share=0.2, seed=0):
    return table.mask(np.random.default_rng([seed, 1]).random(table.shape) < share)


def skeleton(result):
    return {frozenset(edge) for edge in result.dag.edges}


def mixed(rows, seed=0):
    rng = np.random.default_rng(seed)
    group, x = rng.random(rows) < 0.4, rng.normal(size=rows)
    y = 2 * group + x + rng.normal(size=rows)
    flag = group ^ (rng.random(rows) < 0.15)
    return pd.DataFrame(
        {"group": np.where(group, "a", "b"), "flag": np.where(flag, "u", "v"), "x": x, "y": y}
    )


def series(rows, seed=0):
    """`a` drives itself and, within the step, `b`. The two lags are much alike, and only one is a cause."""
    a, b = np.random.default_rng(seed).normal(size=(2, rows))
    for step in range(1, rows):
        a[step] += 0.8 * a[step - 1]
    return pd.DataFrame({"a": a, "b": a + 0.7 * b})


def labelled_series(rows, seed=0):
    flips, slips = np.random.default_rng(seed).random((2, rows)) < 0.1
    a = np.cumsum(flips) % 2 == 1
    return pd.DataFrame({"a": np.where(a, "on", "off"), "b": np.where(a ^ slips, "on", "off")})


def test_a_mixed_table_gives_the_skeleton_of_the_complete_one():
    table = mixed(500)
    whole, result = bn.learn(table, **LINEAR), bn.learn(gappy := blank(table), **LINEAR, missing="em")
    assert skeleton(result) == skeleton(whole) == {*map(frozenset, [("group", "flag"), ("group", "y"), "xy"])}
    assert (result.converged, result.parameters) == (True, result.network.parameters)
    assert result.score == bn.score(result.dag, gappy, **LINEAR, missing="em")
    rows, network = gappy.notna().any(axis=1).sum(), bn.fit(result.dag, gappy, **LINEAR, missing="em", ess=0)
    penalty = result.parameters * np.log(rows) / 2 + 3 * np.log(4)
    assert result.score == pytest.approx(network.log_likelihood(gappy) - penalty, abs=1e-2)


@pytest.mark.parametrize("make", [series, labelled_series])
def test_a_time_series_gives_the_skeleton_of_the_complete_one(make):
    table, options = make(2000), {**LINEAR, "lags": 1}
    whole, result = bn.learn(table, **options), bn.learn(gappy := blank(table), **options, missing="em")
    assert skeleton(result) == skeleton(whole) == {frozenset(["a[t-1]", "a"]), frozenset("ab")}
    shares = bn.score(result.dag, gappy, **options, missing="em", by_node=True)
    assert (sum(shares.values()), shares["a[t-1]"]) == (pytest.approx(result.score, abs=0.01), 0)


def test_a_lag_does_not_stand_in_for_another_that_is_unknown():
    gappy = blank(series(4000), 0.4)
    dag = bn.DAG([("a[t-1]", "a"), ("b[t-1]", "a"), ("a", "b")])
    network = bn.fit(dag, gappy, **LINEAR, lags=1, missing="em")
    assert network.regression("a").weights == pytest.approx([0.8, 0], abs=0.06)


def test_experiments_decide_a_direction():
    rng = np.random.default_rng(0)
    is_set, (a, b) = rng.random(600) < 0.4, rng.normal(size=(2, 600))
    table = blank(pd.DataFrame({"z": a, "b": np.where(is_set, 0, 2 * a) + b}))
    table["set"] = np.where(is_set, "b", "")
    result = bn.learn(table, **LINEAR, missing="em", interventions="set")
    assert (result.dag.edges, result.undecided) == ((("z", "b"),), ())
    assert result.network.regression("b").weights == pytest.approx([2], abs=0.2)


def test_weights_are_repeated_rows():
    gappy, dag = blank(mixed(60)), "[group][x][flag|group][y|group:x]"
    twice = bn.score(dag, pd.concat([gappy, gappy[::-1]]), **LINEAR, missing="em")
    assert bn.score(dag, gappy.assign(n=2), **LINEAR, missing="em", weights="n") == pytest.approx(twice)


def test_edge_strength_is_what_the_observed_score_loses():
    table, dag = mixed(600), bn.DAG.from_modelstring("[group][x][flag|group][y|group:x]")
    whole = {edge.parent + edge.child: edge for edge in bn.edge_strength(dag, table, **LINEAR).edges}
    gappy, options = blank(table), {**LINEAR, "missing": "em"}
    for edge in bn.edge_strength(dag, gappy, **options).edges:
        less = bn.DAG(set(dag.edges) - {(edge.parent, edge.child)}, dag.nodes)
        assert edge.score_loss == pytest.approx(
            bn.score(dag, gappy, **options) - bn.score(less, gappy, **options)
        )
        assert edge.information == pytest.approx(whole[edge.parent + edge.child].information, abs=0.05)
        assert edge.sign == whole[edge.parent + edge.child].sign


def test_a_curve_is_found_through_a_sampled_e_step_at_any_thread_count():
    rng = np.random.default_rng(0)
    x = rng.uniform(-3, 3, 300)
    gappy = blank(pd.DataFrame({"x": x, "y": x**2 + rng.normal(size=300), "z": rng.normal(size=300)}))
    options = {"continuous": True, "missing": "em", "model": "flexible"}
    one, two = (bn.learn(gappy, **options, threads=threads) for threads in (1, 2))
    assert (one.dag.edges, one.converged) == ((("x", "y"),), True)
    assert (two.dag, two.score) == (one.dag, one.score)
    means = [one.network.query("y", evidence={"x": value}).mean for value in (-2, 0, 2)]
    assert means == pytest.approx([4, 0, 4], abs=0.5)


def test_batches_of_a_series_that_overlap_give_one_fit():
    table, dag, options = series(200), bn.DAG([("a[t-1]", "a"), ("a", "b")]), {**LINEAR, "lags": 1}
    with pytest.warns(bn.Note, match="start it with its last 1 row from there"):
        updated = bn.fit(dag, table[:120], **options).update(table[119:])
    whole = bn.fit(dag, table, **options)
    assert updated.row_log_likelihoods(table)[1:] == pytest.approx(whole.row_log_likelihoods(table)[1:])


def test_a_mixed_network_is_updated_with_gaps():
    gappy, dag = blank(mixed(600)), "[group][x][flag|group][y|group:x]"
    updated = bn.fit(dag, gappy[:300], **LINEAR, missing="em").update(gappy[300:])
    whole = bn.fit(dag, gappy, **LINEAR, missing="em")
    assert updated.regression("y").intercept == pytest.approx(whole.regression("y").intercept, abs=0.03)
    assert updated.cpt("flag") == pytest.approx(whole.cpt("flag"), abs=0.01)
    assert updated.conditional("y").counts.rows.sum() == pytest.approx(
        whole.conditional("y").counts.rows.sum()
    )
