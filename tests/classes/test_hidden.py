"""`hidden=` in `fit` and `learn`."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest

import fastbn as bn

pytestmark = pytest.mark.filterwarnings("ignore::fastbn.Note")

SHARES = np.array([0.2, 0.5, 0.3])
TABLES = np.array([[0.8, 0.1, 0.1], [0.15, 0.75, 0.1], [0.1, 0.2, 0.7]])
STAR = "[H][A|H][B|H][C|H]"


def drawn(rng, table, given):
    return (rng.random((len(given), 1)) > table.cumsum(axis=1)[given, :-1]).sum(axis=1)


def star(rows, seed=0, children="ABC"):
    rng = np.random.default_rng(seed)
    hidden = rng.choice(3, rows, p=SHARES)
    return pd.DataFrame({name: drawn(rng, np.roll(TABLES, k, 1), hidden) for k, name in enumerate(children)})


@pytest.mark.parametrize("seed", range(2))
def test_true_tables_are_recovered_with_the_largest_state_first(seed):
    network = bn.fit(STAR, star(10_000, seed), hidden={"H": 3}, seed=seed)
    order = np.argsort(-SHARES)
    assert network.states["H"] == ("1", "2", "3")
    np.testing.assert_allclose(network.cpt("H"), SHARES[order], atol=0.03)
    for k, name in enumerate("ABC"):
        np.testing.assert_allclose(network.cpt(name), np.roll(TABLES, k, 1)[order], atol=0.05)


def test_a_hidden_node_between_columns_and_numbers_below_it():
    rng = np.random.default_rng(0)
    cause = rng.integers(2, size=1500)
    hidden = (rng.random(1500) < np.where(cause, 0.9, 0.5)).astype(int)
    table = {"S": cause, "x": rng.normal(3 * hidden), "y": np.exp(rng.normal(-2 * hidden, 0.6))}
    network = bn.fit("[S][H|S][x|H][y|H]", table, hidden={"H": 2}, continuous=["x", "y"])
    np.testing.assert_allclose(network.cpt("H")[:, 0], [0.5, 0.9], atol=0.05)
    assert network.query("x", evidence={"H": "1"}).mean == pytest.approx(3, abs=0.15)
    assert network.query("y", evidence={"H": "2"}).quantile(0.5) == pytest.approx(1, abs=0.15)


def test_a_network_keeps_its_hidden_states_when_fitted_again():
    odds = bn.Table(["H"], {"ill": {"no": 0.2, "yes": 0.8}, "well": {"no": 0.9, "yes": 0.1}})
    truth = bn.Network.from_tables({"H": {"ill": 0.3, "well": 0.7}, **dict.fromkeys("ABC", odds)})
    rows = truth.sample(3000).to_pandas()
    again = bn.fit(truth, rows, hidden={"H": 2}, drop="H")
    assert again.query("H")["ill"] == pytest.approx(0.3, abs=0.04)
    assert bn.fit(again, rows.drop(columns="H")).states["H"] == ("ill", "well")
    assert bn.fit(again, rows, ess=0).query("H")["ill"] == pytest.approx((rows.H == "ill").mean())


def test_learn_finds_the_children_and_obeys_constraints():
    rng, table = np.random.default_rng(1), star(3000, children="ABCD")
    table["Noise"], table["Other"] = rng.integers(2, size=(2, 3000))
    result = bn.learn(table, hidden={"H": 3}, required=[("H", "Other")], threads=1)
    assert set(result.dag.edges) == {("H", name) for name in (*"ABCD", "Other")}
    assert result.method == "em" and result.converged and not result.optimal
    network = pickle.loads(pickle.dumps(result)).network
    np.testing.assert_allclose(network.cpt("H"), [0.5, 0.3, 0.2], atol=0.04)
    price = result.parameters * np.log(3000) / 2 + 5 * np.log(7)
    assert network.log_likelihood(table) - price == pytest.approx(result.score, abs=0.5)
    assert bn.score(result, table) == pytest.approx(result.score, abs=0.05)
    assert "A" not in bn.learn(table, hidden={"H": 2}, forbidden=[("H", "A")], threads=1).dag.children("H")


def test_the_command_takes_hidden(cli, tmp_path):
    star(1000, children="ABCD").to_csv(path := tmp_path / "star.csv", index=False)
    status, out, _ = cli("learn", path, "--hidden", "H=3", "--report", tmp_path / "page.html")
    assert status == 0 and "H" in out
    assert cli("learn", path, "--hidden", "H")[0] == 2


def test_a_note_says_what_the_table_cannot_identify():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        bn.fit("[H][A|H][B|H]", star(300), hidden={"H": 3})
    assert any("can identify at most 8" in str(own.message) for own in caught)


@pytest.mark.parametrize(
    ("hidden", "words"),
    [
        ({"A": 2}, "is a column"),
        ({"G": 2}, "not a node"),
        (["H"], "count of states"),
        ({"H": 0}, "from 1 to"),
    ],
)
def test_a_mistake_is_named(hidden, words):
    with pytest.raises(bn.InputError, match=words):
        bn.fit(STAR, star(50), hidden=hidden)
