"""The page's Gaussian answers where columns are near copies, timestamps or totals."""

import math
from fractions import Fraction

import numpy as np
import pytest
from reference.cases import cases, pick
from scipy.stats import norm

import fastbn as bn
from fastbn._data.coding import Coding
from fastbn._model.model import Model
from fastbn._model.nodes.regression import RegressionNode
from fastbn._model.nodes.table import TableNode
from fastbn._model.regression import Regression

pytestmark = pytest.mark.filterwarnings("ignore::fastbn.Note")


def network_of(lines, tables=None):
    """`lines` has {node: (intercept, {parent: weight}, sd)}. Listed intercepts go by the state of `d`.

    `tables` has {node: (parents, table)}, and such a node sees whether a continuous parent is above 1.7e9.
    """
    codings, nodes = {}, []
    for node, (parents, table) in (tables or {}).items():
        codings[node] = Coding(tuple("abc"[: np.shape(table)[-1]]))
        nodes.append(TableNode.of(node, parents, np.array(table, float)))
    for node, (intercept, weights, sd) in lines.items():
        shape, switches = np.shape(intercept), ("d",) * np.ndim(intercept)
        slopes = np.broadcast_to(np.array(list(weights.values()), float), (*shape, len(weights)))
        arrays = np.array(intercept, float), slopes, np.full(shape, float(sd))
        codings[node] = Coding(("early", "late"), "number", (1.7e9,))
        nodes.append(RegressionNode.of(node, Regression(switches, tuple(weights), *arrays)))
    return bn.Network(Model.of(codings, nodes))


def by_fractions(lines, evidence):
    """Each unknown's mean and sd, from covariances that are never rounded."""
    mean, covariance = {}, {}
    for v, (intercept, weights, sd) in lines.items():
        slopes = {parent: Fraction(weight) for parent, weight in weights.items()}
        for u in mean:
            covariance[u, v] = covariance[v, u] = sum(w * covariance[u, p] for p, w in slopes.items())
        covariance[v, v] = Fraction(sd) ** 2 + sum(w * covariance[v, p] for p, w in slopes.items())
        mean[v] = Fraction(intercept) + sum(w * mean[p] for p, w in slopes.items())
    for seen, value in evidence.items():
        gain = {v: covariance[v, seen] / covariance[seen, seen] for v in lines}
        mean = {v: mean[v] + gain[v] * (Fraction(value) - mean[seen]) for v in lines}
        covariance = {(u, v): own - gain[u] * covariance[seen, v] for (u, v), own in covariance.items()}
    return {v: (float(mean[v]), math.sqrt(covariance[v, v])) for v in lines if v not in evidence}


def assert_exact(reader, lines, evidence, rounding):
    numbers = reader.numbers()
    for node, (mean, sd) in by_fractions(lines, evidence).items():
        assert numbers[node]["sd"] == pytest.approx(sd, rel=1e-4, abs=0)
        assert numbers[node]["mean"] == pytest.approx(mean, rel=0, abs=(rounding + 1e-9) * sd)
        assert numbers[node]["high"] == pytest.approx(
            mean + 1.6448536 * sd, rel=0, abs=(rounding + 1e-3) * sd
        )


TIMES = {
    "start": (1.7e9, {}, 8.7e6),
    "end": (60, {"start": 1}, 15),
    "cost": (0, {"start": -2, "end": 2}, 0.5),
}


def test_timestamps_keep_the_wait_between_them(reader):
    reader.open(network_of(TIMES))
    evidence = {}
    assert reader.numbers()["cost"]["sd"] == pytest.approx(math.hypot(30, 0.5))
    for node, value in {"cost": 150, "end": 1712345678}.items():
        reader.type(node, value)
        evidence[node] = value
        assert_exact(reader, TIMES, evidence, 1e-5)
    assert reader.text('[data-node="start"] .interval') == "90%: 1712345602.59 to 1712345603.42"
    reader.tab.click("#clear")
    reader.type("start", 1712345678)
    reader.tab.select_option("#target", label="cost")
    assert reader.ranking("next") == pytest.approx({"end": math.log(math.hypot(30, 0.5) / 0.5)}, rel=1e-5)


def test_near_copies_and_totals_agree_with_fractions(reader):
    for rng in cases(3, "page precision"):
        gap = 10.0 ** -rng.integers(3, 11)
        offset = pick(rng, [0, min(1e9, 1e10 * gap)])  # which leaves the gap six digits
        lines = {"a": (offset, {}, 1), "b": (0, {}, 1), "copy": (0, {"a": 1}, gap)}
        lines["total"] = (0, {pick(rng, ["a", "copy"]): 1, "b": 1}, gap)
        lines["gap"] = (0, {"a": -1 / gap, "copy": 1 / gap}, 0.1)
        lines["other"] = (0, {name: rng.normal() for name in ("b", "total", "gap")}, 1)
        row = {}
        for node, (intercept, weights, sd) in lines.items():
            row[node] = intercept + sum(w * row[p] for p, w in weights.items()) + sd * rng.normal()
        reader.open(network_of(lines))
        evidence = {}
        for node in map(str, rng.permutation(list(lines))[:3]):
            evidence[node] = row[node]
            reader.type(node, row[node])
            assert_exact(reader, lines, evidence, 1e-4)


def test_a_finding_on_a_near_copy_wastes_no_samples(reader):
    reader.open(network_of(TIMES, {"late": (["start"], np.eye(2))}), evidence={"end": 1.7e9 + 75})
    expected, error = (
        (1 + math.erf(1 / math.sqrt(2))) / 2,
        reader.errors()["late"],
    )  # start is 15 ± 15 past the cut
    assert 0 < error < 0.002
    assert reader.bars()["late"]["b"] == pytest.approx(expected, abs=5 * error)


def test_densities_beyond_a_floats_range_are_weighed(reader):
    """Each of two sharp instruments rules out all states but one, and the sharper one wins."""
    lines = {"fine": ([0, 1, 2], {}, 1e-6), "rough": ([0, 1, 2], {}, 1e-3)}
    for prior, winner in [([0.2, 0.3, 0.5], "a"), ([0, 0.5, 0.5], "b")]:
        reader.open(network_of(lines, {"d": ([], prior)}), evidence={"fine": 0, "rough": 2})
        assert reader.bars()["d"] == {state: int(state == winner) for state in "abc"}


def test_a_sampled_number_is_within_its_error(reader):
    """`pay` is an even mixture of two normals, by a state that hangs on an unknown number."""
    lines = {"start": TIMES["start"], "pay": ([1e9, 1e9 + 3], {}, 1)}
    reader.open(network_of(lines, {"d": (["start"], np.eye(2))}))
    pay, sd = reader.numbers()["pay"], math.hypot(1, 1.5)
    assert 0 < abs(pay["mean"] - (1e9 + 1.5)) < 5 * pay["stderr"] < 0.05
    share_error = math.sqrt(0.05 * 0.95) * pay["stderr"] / sd
    for end, level in [("low", 0.05), ("high", 0.95)]:
        assert norm.cdf(pay[end] - 1e9, [0, 3]).mean() == pytest.approx(level, abs=5 * share_error)


def test_information_between_a_state_and_a_number(reader):
    lines, prior = {"x": ([1e9, 1e9 + 2], {}, 1)}, np.array([0.3, 0.7])
    density = norm.pdf(np.arange(-8, 10, 0.01)[:, None], [0, 2]) @ prior
    nats = -0.01 * density @ np.log(density) - norm.entropy()
    reader.open(network_of(lines, {"d": ([], prior)}))
    for target, other in ("xd", "dx"):
        reader.tab.select_option("#target", label=target)
        assert reader.ranking("next") == pytest.approx({other: nats}, abs=1e-3)


@pytest.mark.usefixtures("linear_model")
def test_timestamps_as_they_are_fitted(reader):
    rng = np.random.default_rng(0)
    start, wait = 1.7e9 + rng.uniform(0, 3e7, 5000), rng.normal(60, 15, 5000)
    table = {"start": start, "end": start + wait, "cost": 2 * wait + rng.normal(0, 0.5, 5000)}
    network = bn.fit("[start][end|start][cost|start:end]", table, continuous=list(table))
    reader.open(network, evidence={"start": 1_710_000_000})
    assert reader.numbers()["end"]["sd"] == pytest.approx(15, rel=0.05)
    reader.type("end", "1,710,000,075")
    cost = reader.numbers()["cost"]
    assert (cost["mean"], cost["sd"]) == pytest.approx((150, 0.5), abs=0.05)


def test_a_state_that_no_sample_has_is_not_called_impossible(reader):
    reader.open(network_of({"start": (1.7e9 - 4.9, {}, 1)}, {"late": (["start"], np.eye(2))}))
    assert reader.bars()["late"]["b"] == 0 and reader.errors()["late"] > norm.sf(4.9)
    assert reader.text('[data-state="b"] .value') == "≈0%"
