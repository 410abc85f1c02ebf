"""Updating a network equals fitting it to all the rows."""

import numpy as np
import pytest
from reference.cases import cases, pick
from reference.mixed import random_model

import fastbn as bn

pytestmark = pytest.mark.filterwarnings("ignore::fastbn.Note")


def assert_alike(one, other, tolerance=1e-9, least_sd=0.0):
    assert (one.states, one.continuous) == (other.states, other.continuous)
    for node in one.states:
        np.testing.assert_allclose(one.cpt(node), other.cpt(node), atol=tolerance)
        assert one._model.codings[node].means == pytest.approx(other._model.codings[node].means, abs=0.5)
    for node in one.continuous:
        for part, least in [("intercept", -np.inf), ("weights", -np.inf), ("sd", least_sd)]:
            both = (getattr(network.regression(node), part).clip(least) for network in (one, other))
            np.testing.assert_allclose(*both, rtol=tolerance, atol=tolerance)


@pytest.mark.usefixtures("linear_model")
def test_two_halves_equal_the_whole(tmp_path):
    for rng in cases(14, "update"):
        truth = bn.Network(random_model(rng, *pick(rng, [(4, 0), (0, 4), (3, 3), (3, 2)]), binned=True))
        rows = truth.sample(200, seed=1).to_pandas().astype(dict.fromkeys(truth.states, str))
        rows["n"] = rng.integers(1, 4, len(rows))
        reading = pick(rng, [{}, {"weights": "n"}])
        ess, cut = pick(rng, [0, 1, 10]), pick(rng, [30, 100, 199])
        kinds = pick(rng, [{}, {"continuous": truth.continuous}, {"continuous": truth.continuous}])
        first = bn.fit(truth.dag, rows[:cut], ess=ess, **kinds, **reading)
        whole = bn.fit(first, rows, ess=ess, **reading)
        first.save(tmp_path / "first.json")
        if any(first.conditional(node).counts.whole for node in first.continuous):
            continue  # a group of one or two rows is not kept apart
        for network in (first, bn.load(tmp_path / "first.json")):
            # A perfect fit has the sd of the smallest gap between values, which may lie between the halves.
            assert_alike(network.update(rows[cut:], **reading), whole, least_sd=0.01)


def test_new_labels_become_states():
    rows = {"g": list("aaaabbbbcccc"), "y": [*"uvuuuvvvwuw", None], "x": np.arange(12.0) ** 2}
    parts = [{name: cells[span] for name, cells in rows.items()} for span in (slice(8), slice(8, None))]
    first = bn.fit("[g][y|g][x|g]", parts[0], continuous=["x"])
    with pytest.warns(bn.Note, match='"c"'):
        both = first.update(parts[1])
    assert both.states == {"g": ("a", "b", "c"), "y": ("u", "v", "w", "(missing)")}
    assert_alike(both, bn.fit(first, rows))


def test_tables_with_no_counts_need_their_worth():
    given = {"x": {"u": 0.9, "v": 0.1}, "y": {"u": 0.5, "v": 0.5}, "z": {"u": 0.3, "v": 0.7}}
    network = bn.Network.from_tables({"a": {"x": 0.25, "y": 0.75, "z": 0}, "b": bn.Table(["a"], given)})
    rows = {"a": ["x"] * 10, "b": ["v"] * 10}
    with pytest.raises(bn.FastBNError, match="prior_rows"):
        network.update(rows)
    once = network.update(rows, prior_rows=40)
    assert once.cpt("a") == pytest.approx([0.4, 0.6, 0])
    np.testing.assert_allclose(once.cpt("b"), [[9 / 20, 11 / 20], [0.5, 0.5], [0.3, 0.7]])
    assert_alike(
        once.update(rows), network.update({name: cells * 2 for name, cells in rows.items()}, prior_rows=40)
    )
    with pytest.warns(bn.Note, match="prior_rows was not needed"):
        once.update(rows, prior_rows=40)


def test_a_row_says_nothing_of_what_was_set_in_it():
    first = bn.fit("[a][b|a]", {"a": list("xxyy"), "b": list("uuuv")}, ess=0)
    both = first.update({"a": ["x", "x"], "b": ["v", "v"], "set": ["a", "a"]}, interventions="set")
    assert (both.cpt("a").tolist(), both.cpt("b")[0].tolist()) == ([0.5, 0.5], [0.5, 0.5])


@pytest.mark.parametrize("kinds", [(3, 0), (0, 3)])
def test_rows_with_gaps_are_weighed_by_em(kinds):
    rng = np.random.default_rng(3)
    truth = bn.Network(random_model(rng, *kinds, density=1))
    rows = truth.sample(300, seed=1).to_pandas()
    rows = rows.mask((rng.random(rows.shape) < 0.2) & (np.arange(300) >= 150)[:, None])
    first = bn.fit(truth.dag, rows[:150], continuous=truth.continuous)
    assert_alike(first.update(rows[150:], missing="em"), bn.fit(first, rows, missing="em"), 1e-3)


def test_other_bins_are_refused(clinic, clinic_csv):
    with pytest.raises(bn.FastBNError, match='update keeps "Age" as it is'):
        clinic.update(clinic_csv, bins={"Age": 5})


@pytest.mark.parametrize("cut", [20, 39])
@pytest.mark.parametrize("digits", [-1, 15])
def test_an_exact_total_keeps_the_floor_of_all_the_rows(cut, digits):
    a, b = np.random.default_rng(0).normal(0, 30, (2, 40)).round(digits)
    rows = {"a": a, "b": b, "sum": a + b}
    first = bn.fit(
        "[a][b][sum|a:b]", {name: cells[:cut] for name, cells in rows.items()}, continuous=list(rows)
    )
    assert_alike(first.update({name: cells[cut:] for name, cells in rows.items()}), bn.fit(first, rows))
