"""What each kind of node promises: right fits on ill-conditioned columns, and stored forms with no rows."""

import json
import pickle
from fractions import Fraction

import numpy as np
import pytest
from reference.cases import cases, pick
from reference.mixed import random_model

import fastbn as bn

pytestmark = pytest.mark.filterwarnings("ignore::fastbn.Note")


def exact_least_squares(child, parents):
    """The slopes and the residual sd, by elimination in fractions, where nothing is rounded."""
    columns = np.array([[Fraction(x) for x in column] for column in (np.ones(len(child)), *parents, child)])
    gram = columns @ columns.T
    for k in range(len(gram) - 1):
        gram[k] /= gram[k, k]
        gram -= np.outer(gram[:, k] * (np.arange(len(gram)) != k), gram[k])
    return gram[1:-1, -1].astype(float), float(gram[-1, -1] / len(child)) ** 0.5


@pytest.mark.usefixtures("linear_model")
def test_near_copies_and_totals_equal_exact_least_squares(tmp_path):
    for rng in cases(25, "near copies"):
        a, b, u, v = rng.normal(size=(4, 120))
        gap = 10.0 ** -rng.integers(3, 11)
        offset = pick(rng, [0, 1, gap * 1e11])
        table = {"a": a + offset, "b": b, "c": pick(rng, [a, a + b]) + offset + gap * u, "y": u + a + 0.1 * v}
        halves = [
            {name: cells[span] for name, cells in table.items()} for span in (slice(50), slice(50, None))
        ]
        bn.fit("[a][b][c][y|a:b:c]", halves[0], continuous=list(table)).save(tmp_path / "half.json")
        slopes, sd = exact_least_squares(table["y"], [table[name] for name in "abc"])
        half = bn.load(tmp_path / "half.json")
        for network in (bn.fit(half, table), half.update(halves[1])):
            assert network.regression("y").weights == pytest.approx(slopes, abs=1e-4 * abs(slopes).max())
            assert network.regression("y").sd == pytest.approx(sd, rel=1e-3)


def test_a_difference_of_timestamps_is_kept():
    rng = np.random.default_rng(0)
    start, wait = 1.7e9 + rng.uniform(0, 3e7, 5000), rng.normal(60, 15, 5000)
    table = {"start": start, "end": start + wait, "cost": 2 * wait + rng.normal(0, 0.5, 5000)}
    network = bn.fit("[start][end|start][cost|start:end]", table, continuous=list(table))
    assert network.regression("cost").sd == pytest.approx(0.5, rel=0.03)
    assert network.regression("end").sd == pytest.approx(15, rel=0.03)
    assert network.regression("cost").weights == pytest.approx([2, -2], rel=1e-3)


def test_a_parent_that_the_others_give_to_within_rounding_adds_nothing():
    for rng in cases(20, "rounding"):
        offset, rows = pick(rng, [0, 1e3, 1e9]), pick(rng, [20, 20_000])
        a, b, noise = rng.normal(size=(3, rows)) * [[1], [pick(rng, [1, 1e-3])], [1]] + [[offset], [0], [0]]
        table = {"a": a, "b": b, "total": a + b, "y": a - offset + noise}
        whole, less = (
            bn.fit(f"[a][b][total][y|{parents}]", table, continuous=list(table)).regression("y")
            for parents in ("a:b:total", "a:b")
        )
        assert whole.sd == pytest.approx(less.sd, rel=1e-4)
        assert abs(whole.weights).max() < 2 * abs(less.weights).max()


@pytest.mark.usefixtures("linear_model")
def test_a_group_of_under_three_rows_is_stored_pooled(tmp_path):
    pay = np.append(np.random.default_rng(0).normal(50_000, 9000, 30), [123456.75, 7000.25, 7100.25])
    table = {"job": ["clerk"] * 30 + ["boss", "intern", "intern"], "pay": pay}
    network = bn.fit("[job][pay|job]", table, continuous=["pay"])
    network.save(tmp_path / "n.json")
    entry = json.loads((tmp_path / "n.json").read_text())["variables"][1]
    assert (entry["moments"]["rows"], entry["pooled"]["rows"]) == ([0, 30, 0], [33])
    for secret in (123456.75, 7050.25):
        assert str(secret) not in json.dumps(entry)
        assert np.float64(secret).tobytes() not in pickle.dumps(network)
    more = {"job": ["clerk"], "pay": [1000.0]}
    means = bn.load(tmp_path / "n.json").update(more).regression("pay").intercept
    everyone = np.append(pay, 1000).mean()
    assert means == pytest.approx([everyone, np.append(pay[:30], 1000).mean(), everyone])


@pytest.mark.usefixtures("linear_model")
def test_a_lone_row_cannot_be_found_by_subtraction():
    def stored(secret):
        table = {"job": ["clerk"] * 30 + ["boss"], "pay": [*range(30), secret]}
        return bn.fit("[job][pay|job]", table, continuous=["pay"]).conditional("pay").to_json()

    np.testing.assert_equal(stored(70), stored(90))


def test_a_pickle_is_the_stored_form():
    truth = bn.Network(random_model(np.random.default_rng(1), 3, 3, binned=True))
    network = bn.fit(truth, truth.sample(500, seed=0))
    again = pickle.loads(pickle.dumps(network))
    assert b"_model" not in pickle.dumps(network)
    for node in network.dag.nodes:
        np.testing.assert_equal(again.conditional(node).to_json(), network.conditional(node).to_json())


@pytest.mark.usefixtures("linear_model")
def test_a_conditional_describes_itself():
    table = {"g": list("pq") * 10, "x": np.arange(20.0), "y": np.arange(20.0) ** 2, "h": list("uuvw") * 5}
    network = bn.fit("[g][x][y|g:x][h|g]", table, continuous=["x", "y"])
    line, cells = network.conditional("y"), network.conditional("h")
    assert (line.kind, line.parents, line.parameters) == ("regression", ("g", "x"), 6)
    assert (line.terms, line.scale, line.noise) == ({"g": "levels", "x": "line"}, "identity", "normal")
    assert (cells.kind, cells.parameters) == ("table", 4)
    assert repr(cells) == "<h given g: a table of 2 rows over 3 states>"
    assert network.parameters == 1 + 2 + 6 + 4
