"""Forecasts against transition matrices, closed forms and simulated futures."""

import json
import math
from itertools import product

import numpy as np
import pytest
from reference.cases import cases, pick

import fastbn as bn
from fastbn._model.inference import piecewise_case
from fastbn._model.inference.components import split
from fastbn._model.inference.gaussian.exact import ExactPlan
from fastbn._model.time import exact as exact_forecasts

pytestmark = pytest.mark.filterwarnings("ignore::fastbn.Note")

DAG = bn.DAG([("a[t-1]", "a"), ("b[t-2]", "a"), ("a", "b"), ("b[t-1]", "b")])


def labels(rng, steps=60):
    return {"a": rng.choice(list("xyz"), steps).tolist(), "b": rng.choice(list("uv"), steps).tolist()}


def by_transition_matrix(network, history, steps):
    """Of (a, b, the b before)."""
    states = list(product("xyz", "uv", "uv"))
    a, b = network.table("a"), network.table("b")
    matrix = [
        [a[old[0], old[2]][new[0]] * b[new[0], old[1]][new[1]] * (new[2] == old[1]) for new in states]
        for old in states
    ]
    start = states.index((history["a"][-1], history["b"][-1], history["b"][-2]))
    return [np.linalg.matrix_power(matrix, step + 1)[start].reshape(3, 2, 2) for step in range(steps)]


def autoregression(rng, steps, start=((0.0, 0.0), (0.0, 0.0)), runs=()):
    """a and b over time, after the `start`."""
    a, b = ([np.full(runs, value) for value in values] for values in start)
    for _ in range(steps):
        a.append(1 + 0.7 * a[-1] - 0.3 * b[-2] + rng.normal(size=runs))
        b.append(0.5 * a[-1] + 0.4 * b[-1] + 0.5 * rng.normal(size=runs))
    return {"a": np.array(a[2:]), "b": np.array(b[2:])}


def test_a_discrete_chain_follows_the_powers_of_its_matrix():
    for rng in cases(8, "chain"):
        history, steps = labels(rng), pick(rng, [1, 2, 7, 20])
        network = bn.fit(DAG, history, lags=2)
        answer = network.forecast(history, steps)
        lags = {"a[t-1]": history["a"][-1], "b[t-1]": history["b"][-1], "b[t-2]": history["b"][-2]}
        unrolled = network.unroll(steps).marginals(evidence=lags)
        for step, joint in enumerate(by_transition_matrix(network, history, steps)):
            assert list(answer["a"][step].values()) == pytest.approx(joint.sum(axis=(1, 2)), abs=1e-12)
            assert list(answer["b"][step].values()) == pytest.approx(joint.sum(axis=(0, 2)), abs=1e-12)
            assert unrolled[f"a[t+{step}]" if step else "a"] == pytest.approx(answer["a"][step])


@pytest.fixture
def no_doubt(monkeypatch):
    monkeypatch.setattr(exact_forecasts, "doubts", lambda model: {})


@pytest.mark.usefixtures("no_doubt", "linear_model")
def test_an_autoregression_follows_its_closed_form():
    for rng in cases(5, "autoregression"):
        history = autoregression(rng, 80)
        network = bn.fit(DAG, history, lags=2, continuous=True)
        a, b = network.regression("a"), network.regression("b")
        first = np.array([[a.weights[0], 0, a.weights[1]], [0, 1, 0], [0, 1, 0]])
        second = np.array([[1, 0, 0], [*b.weights, 0], [0, 0, 1]])
        mean, covariance = np.array([history["a"][-1], *history["b"][:-3:-1]]), np.zeros((3, 3))
        lags = dict(zip(["a[t-1]", "b[t-1]", "b[t-2]"], mean, strict=True))
        answer = network.forecast(history, 12)
        for step in range(12):
            for matrix, line, axis in zip((first, second), (a, b), np.eye(3), strict=False):
                mean = matrix @ mean + line.intercept * axis
                covariance = matrix @ covariance @ matrix.T + np.diag(axis) * line.sd**2
            found = [(d.mean, d.sd**2, d.stderr) for d in (answer["a"][step], answer["b"][step])]
            np.testing.assert_allclose(found, np.c_[mean, covariance.diagonal(), np.zeros(3)][:2], atol=1e-10)
        last = network.unroll(11).query("b[t+11]", evidence=lags)
        assert (last.mean, last.sd) == pytest.approx((answer["b"][11].mean, answer["b"][11].sd))


def test_bands_hold_nine_tenths_of_the_futures():
    rng = np.random.default_rng(0)
    history = autoregression(rng, 4000)
    answer = bn.fit(DAG, history, lags=2, continuous=True).forecast(history, 5)
    futures = autoregression(rng, 5, [history["a"][-2:], history["b"][-2:]], 20_000)
    for name, step in product("ab", (0, 4)):
        low, high = answer[name][step].quantile([0.05, 0.95])
        assert 0.87 < np.mean((low < futures[name][step]) & (futures[name][step] < high)) < 0.93


def test_costly_steps_are_sampled_within_their_errors(monkeypatch):
    history = labels(np.random.default_rng(0), 25)
    network = bn.fit(DAG, history, lags=2)
    exact = network.forecast(history, 9)
    monkeypatch.setattr(exact_forecasts, "_MOST_CELLS", 40)
    monkeypatch.setattr(piecewise_case, "MOST_CELLS", 40)
    with pytest.warns(bn.Note, match="From step 3 on"):
        sampled = network.forecast(history, 9)
    assert sampled == network.forecast(history, 9) != network.forecast(history, 9, seed=1)
    assert sampled["a"][:2] == [pytest.approx(answer) for answer in exact["a"][:2]]
    for found, expected in zip(sampled["a"][2:], exact["a"][2:], strict=True):
        assert all(abs(found[label] - expected[label]) < 4 * found.stderr[label] < 0.02 for label in found)


@pytest.mark.parametrize("continuous", ["a", "b"])
def test_a_mixed_forecast_agrees_with_the_unrolled_network(continuous):
    history = autoregression(np.random.default_rng(0), 400)
    network = bn.fit(DAG, history, lags=2, continuous=[continuous], bins=2)
    lags = {"a[t-1]": history["a"][-1], "b[t-1]": history["b"][-1], "b[t-2]": history["b"][-2]}
    answer = network.forecast(history, 6)[continuous]
    futures = network.unroll(5).sample(20_000, evidence=lags, seed=5).to_pandas()
    for step, found in enumerate(answer):
        values = futures[f"{continuous}[t+{step}]" if step else continuous]
        assert (found.mean, found.sd) == pytest.approx((values.mean(), values.std()), abs=0.06)


@pytest.mark.parametrize("kind", [{"continuous": True}, {"bins": 3}])
@pytest.mark.usefixtures("no_doubt")
def test_a_gap_in_the_last_rows_is_summed_out(kind):
    history = autoregression(np.random.default_rng(0), 200)
    network = bn.fit(DAG, history, lags=2, **kind)
    a, b = history.values()
    seen = {"a[t-1]": a[-3], "b[t-1]": b[-3], "b[t-2]": b[-4], "a": a[-2], "b[t+1]": b[-1]}
    a[-1] = b[-2] = np.nan
    found, expected = network.forecast(history, 2)["a"][1], network.unroll(3).query("a[t+3]", evidence=seen)
    if "bins" not in kind:
        found, expected = (found.mean, found.sd), (expected.mean, expected.sd)
    assert found == pytest.approx(expected)


def test_a_history_is_ordered_by_time_and_checked(tmp_path):
    rng = np.random.default_rng(0)
    table = {**labels(rng), "day": [*range(30)] * 2, "who": ["p"] * 30 + ["q"] * 30}
    bn.fit(DAG, table, lags=2, time="day", series="who").save(tmp_path / "network.json")
    network = bn.load(tmp_path / "network.json")

    def rows(places):
        return {name: [cells[place] for place in places] for name, cells in table.items()}

    expected = network.forecast(rows([28, 29]), 3)
    assert network.forecast(rows(rng.permutation(30)), 3) == expected
    assert network.forecast(bn.read_data(rows(range(30)), lags=2, time="day", drop="who"), 3) == expected
    for history, message in [(table, "one series"), (rows([5]), "at least 2"), (rows([1, 2, 9]), "hole")]:
        with pytest.raises(bn.FastBNError, match=message):
            network.forecast(history, 1)
    with pytest.raises(bn.FastBNError, match='no column "b"'):
        network.forecast({"a": ["x", "y"]}, 1)


def test_questions_need_the_lags_that_bear_on_them():
    network = bn.fit(DAG, labels(np.random.default_rng(0)), lags=2)
    some, every = {"a[t-1]": "x", "b[t-2]": "u"}, {"a[t-1]": "x", "b[t-2]": "u", "b[t-1]": "v"}
    row = network.table("a")["x", "u"]
    assert network.query("a", evidence=some) == pytest.approx(row)
    assert network.probability(some | {"a": "y"}) == pytest.approx(row["y"])
    assert network.query("b", do={"a": "x", "b[t-1]": "u"}) == pytest.approx(network.table("b")["x", "u"])
    questions = [
        lambda seen: network.query("a", evidence=seen | {"b": "u"}),
        lambda seen: network.query("b[t-1]", evidence=seen),
        lambda seen: network.probability(seen | {"b": "u"}),
        lambda seen: network.marginals(evidence=seen),
        lambda seen: network.most_probable(evidence=seen),
        lambda seen: network.sample(3, evidence=seen),
        lambda seen: network.explain("b", seen),
        lambda seen: network.information("a", evidence=seen),
        lambda seen: network.sensitivity("b", "u", evidence=seen),
    ]
    for ask in questions:
        ask(every)
        with pytest.raises(bn.FastBNError, match=r'"b\[t-1\]".*forecast.*unroll'):
            ask(some)


def test_unrolling_keeps_each_axis_with_its_parent():
    """X[t+10] sorts before X[t+9], and a lag that the first step does not read is added."""
    history = labels(np.random.default_rng(0))
    network = bn.fit(bn.DAG([("a[t-1]", "a"), ("a[t-2]", "a"), ("b[t-3]", "a")], ["b"]), history, lags=3)
    unrolled = network.unroll(11)
    assert {"b[t-1]", "b[t-2]"} < set(unrolled.dag.nodes)
    for one, two, three in product("xyz", "xyz", "uv"):
        found = unrolled.table("a[t+11]")[{"a[t+10]": one, "a[t+9]": two, "b[t+8]": three}]
        assert found == network.table("a")[one, two, three]


def test_a_network_without_lags_has_no_future():
    with pytest.raises(bn.FastBNError, match="needs a network with lags"):
        bn.fit("[a]", {"a": ["x", "y"]}).forecast({"a": ["x"]}, 1)


def test_the_commands(cli, tmp_path):
    history = autoregression(np.random.default_rng(0), 100)
    network, data = tmp_path / "network.json", tmp_path / "history.csv"
    bn.read_data(history, continuous=True).save(data)
    bn.fit(DAG, data, lags=2, continuous=["a"], bins=2).save(network)
    expected = bn.load(network).forecast(data, 2)
    files = ["-o", tmp_path / "forecast.csv", "--plot", tmp_path / "forecast.svg"]
    status, out, _ = cli("forecast", network, data, "--steps", 2, "--json", *files)
    assert (status, json.loads(out)["forecast"]["a"][1]["mean"]) == (0, expected["a"][1].mean)
    lines = (tmp_path / "forecast.csv").read_text().splitlines()
    assert (lines[0].split(","), len(lines)) == (list(expected.to_pandas()), 1 + 2 + 4)
    assert "<svg" in (tmp_path / "forecast.svg").read_text()
    assert cli("forecast", network, data, "--steps", 2)[1].count("step 2") == 2
    assert cli("unroll", network, "--steps", 1, "-o", tmp_path / "two.json")[0] == 0
    assert "b[t+1]" in bn.load(tmp_path / "two.json").states


def test_a_long_series_is_factored_in_small_stages():
    """One QR of it all would take cubic time, and could not be interrupted."""
    model = (
        bn.fit(DAG, autoregression(np.random.default_rng(0), 50), lags=2, continuous=True).unroll(500)._model
    )
    (component,) = split(model.dag, ["b[t+500]"], (), model.dag.nodes)
    (block,) = ExactPlan(model, component, math.inf).blocks
    assert max(len(stage.own) + len(stage.front) for stage in block.stages) < 80
