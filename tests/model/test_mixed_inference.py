"""Inference with continuous nodes, against joint Gaussians and against quadrature."""

import math

import numpy as np
import pytest
from reference.cases import cases, pick
from reference.mixed import BINS, by_joint_gaussians, by_quadrature, mixed_model, random_model, random_values
from reference.twin import nudged
from scipy.special import rel_entr
from scipy.stats import norm

import fastbn as bn
from fastbn._data.coded import CodedTable
from fastbn._data.coding import GAP, Coding
from fastbn._model.distribution import certain, mixture, weighted_samples
from fastbn._model.inference import piecewise_case, piecewise_rows
from fastbn._model.inference.evidence import Evidence
from fastbn._model.inference.front import Inference
from fastbn._model.inference.gaussian import blocks
from fastbn._model.inference.rows import RowInference
from fastbn._model.nodes.values import Values
from fastbn._model.regression import Regression


def some(rng, nodes, share):
    return [node for node in nodes if rng.random() < share]


def coded(model, table):
    """`table` is a list of {node: value}, in which a node may be absent."""
    numbers = {n: np.array([row.get(n, math.nan) for row in table], float) for n in model.regressions}
    codes = [
        [GAP if n not in row else BINS.code(row[n]) if n in numbers else row[n] for row in table]
        for n in model.dag.nodes
    ]
    return CodedTable({n: model.codings[n] for n in model.dag.nodes}, np.array(codes), numbers=numbers)


def solved(model, table, samples=None):
    table = coded(model, table)
    rows = piecewise_rows.PiecewiseRows(
        Inference(model), piecewise_rows.Patterns(table), (), samples, 0, 1 << 18
    )
    return rows._of(table).log_likelihoods()._replace(arrays=rows.answers(model.dag.nodes).arrays)


def posteriors(model, targets, *known):
    return Inference(model).posteriors(targets, evidence := Evidence(*known)), evidence.notes


def test_exact_answers_equal_the_joint_gaussians(monkeypatch):
    for rng in cases(60, "exact"):
        monkeypatch.setattr(blocks, "_AT_ONCE", pick(rng, [1, 2, 64]))
        model = random_model(rng, rng.integers(5), rng.integers(1, 6), zeros=rng.random() < 0.3)
        nodes = model.dag.nodes
        forced = random_values(rng, model, some(rng, nodes, 0.15))
        evidence = random_values(rng, model, some(rng, [n for n in nodes if n not in forced], 0.35))
        found = by_joint_gaussians(model, evidence, forced)
        weights = np.array([weight for _, weight, _ in found])
        targets = pick(rng, [nodes, nodes[:1]])
        if not weights.any():
            with pytest.raises(bn.FastBNError, match="probability 0"):
                posteriors(model, targets, evidence, forced)
            continue
        weights /= weights.sum()
        answers, notes = posteriors(model, targets, evidence, forced)
        assert not notes
        for node, answer in answers.items():
            if node in model.tables:
                expected = np.bincount([s[node] for s, _, _ in found], weights, len(answer))
                assert type(answer) is dict
                assert [*answer.values()] == pytest.approx(expected, abs=1e-9)
            elif node in found[0][2]:
                means, sds = np.array([normals[node] for _, _, normals in found]).T
                mean = weights @ means
                sd = math.sqrt(weights @ (sds**2 + (means - mean) ** 2))
                assert (answer.mean, answer.sd, answer.stderr) == pytest.approx((mean, sd, 0), abs=1e-9)
                assert answer.cdf(0.3) == pytest.approx(weights @ norm.cdf(0.3, means, sds), abs=1e-9)
                assert weights @ norm.cdf(answer.quantile(0.9), means, sds) == pytest.approx(0.9, abs=1e-9)
            else:
                assert (answer.quantile(0.1), answer.sd) == ({**evidence, **forced}[node], 0)
        if several := some(rng, model.tables, 0.7):
            together = Inference(model).joint(several, Evidence(evidence, forced)).probabilities
            expected = np.zeros(together.shape)
            np.add.at(expected, tuple([s[node] for s, _, _ in found] for node in several), weights)
            assert together == pytest.approx(expected, abs=1e-9)


def test_rows_with_any_gaps_equal_the_joint_gaussians(monkeypatch):
    monkeypatch.setattr(piecewise_rows, "_CELLS_AT_ONCE", 40)
    for rng in cases(15, "rows"):
        model = random_model(rng, pick(rng, [0, 0, 2, 3]), rng.integers(1, 6))
        patterns = [some(rng, model.dag.nodes, 0.6) for _ in range(pick(rng, [2, 12]))]
        table = [random_values(rng, model, pick(rng, patterns)) for _ in range(12)]
        result = solved(model, table)
        assert np.isinf(result.effective).all()
        for place, row in enumerate(table):
            found = by_joint_gaussians(model, row)
            weights = np.array([weight for _, weight, _ in found])
            assert result.log_totals[place] == pytest.approx(math.log(weights.sum()), abs=1e-9)
            weights /= weights.sum()
            for node in set(model.dag.nodes) - set(row):
                if node in model.tables:
                    expected = np.bincount([states[node] for states, _, _ in found], weights)
                else:
                    expected = weights @ [normals[node][0] for _, _, normals in found]
                assert result.arrays[node][place] == pytest.approx(expected, abs=1e-9)


def binned_case(rng, hidden):
    model = random_model(rng, 3, 3, binned=True, density=0.6)
    seen = [*list(model.regressions)[hidden:], *some(rng, model.tables, 0.6)]
    evidence = random_values(rng, model, seen)
    return model, evidence, *by_quadrature(model, evidence)


def test_one_hidden_number_under_discrete_children_is_exact():
    for rng in cases(25, "cut"):
        model, evidence, points, masses = binned_case(rng, 1)
        result = solved(model, [evidence])
        assert result.log_totals[0] == pytest.approx(math.log(masses.sum()), abs=1e-8)
        masses /= masses.sum()
        for node, answer in posteriors(model, model.dag.nodes, evidence, {})[0].items():
            if node in model.tables:
                assert answer["a"] == pytest.approx(masses @ (points[node] == 0), abs=1e-8)
            elif node not in evidence:
                mean = masses @ points[node]
                sd = math.sqrt(masses @ (points[node] - mean) ** 2)
                assert (answer.mean, answer.sd, answer.stderr) == pytest.approx((mean, sd, 0), abs=1e-8)
                assert answer.cdf(0.6) == pytest.approx(masses @ (points[node] <= 0.6), abs=1e-8)
                assert result.arrays[node][0] == pytest.approx(mean, abs=1e-8)


@pytest.mark.parametrize("most_cells", [1 << 20, 0], ids=["blurred", "likelihood weighting"])
def test_sampled_answers_are_within_their_standard_errors(monkeypatch, most_cells):
    monkeypatch.setattr(piecewise_case, "MOST_CELLS", most_cells)
    errors = []
    for rng in cases(12, "sampled"):
        model, evidence, points, masses = binned_case(rng, 2)
        total, masses = masses.sum(), masses / masses.sum()
        result = solved(model, [evidence], samples=20_000)
        slack = 1e-7 + 6 / math.sqrt(result.effective[0])
        assert result.log_totals[0] == pytest.approx(math.log(total), abs=slack)
        truth = {n: np.sum(masses * (v == 0 if n in model.tables else v)) for n, v in points.items()}
        for seed in rng.integers(2**32, size=10):
            answers, _ = posteriors(model, model.dag.nodes, evidence, {}, 4000, seed)
            for node, answer in answers.items():
                if node in model.regressions:
                    error, stderr = answer.mean - truth[node], answer.stderr
                else:
                    error = answer["a"] - truth[node]
                    stderr = 0 if type(answer) is dict else answer.stderr["a"]
                if stderr > 1e-7:
                    errors.append(abs(error) / stderr)
                else:
                    assert abs(error) < 1e-6  # exact, or integrated numerically
        for node in model.regressions.keys() - evidence.keys():
            assert result.arrays[node][0] == pytest.approx(truth[node], abs=3 * slack)
    assert len(errors) > 50
    assert 0.9 < np.mean(np.array(errors) < 1.96) < 0.99


def test_conditional_rows_follow_the_posterior(monkeypatch):
    monkeypatch.setattr(blocks, "_AT_ONCE", 1)
    for rng in cases(10, "draws"):
        model, evidence, points, masses = binned_case(rng, 2)
        masses /= masses.sum()
        drawn = Inference(model).draws(4000, Evidence(evidence), rng)
        columns = {**dict(zip(drawn.variables, drawn.codes, strict=True)), **drawn.numbers}
        for first, second in zip(model.dag.nodes, model.dag.nodes[::-1], strict=True):
            products = points[first] * (1.0 + points[second])
            mean = np.sum(masses * products)
            stderr = math.sqrt(np.sum(masses * (products - mean) ** 2) / 4000)
            assert np.mean(columns[first] * (1.0 + columns[second])) == pytest.approx(
                mean, abs=6 * stderr + 1e-9
            )


def tails(sd):
    """x and y nearly alike, and the state of `a` and of `b` is the bin of each."""
    dag = bn.DAG([("x", "y"), ("x", "a"), ("y", "b")])
    lines = {
        "x": Regression((), (), np.array(0.0), np.zeros(0), np.array(1.0)),
        "y": Regression((), ("x",), np.array(0.0), np.ones(1), np.array(sd)),
    }
    labels = Coding(("low", "middle", "high"))
    codings = {"x": BINS, "y": BINS, "a": labels, "b": labels}
    return mixed_model(dag, codings, {"a": np.eye(3), "b": np.eye(3)}, lines)


def test_few_samples_are_noted_and_none_is_an_error():
    evidence = {"a": 0, "b": 2}
    first, notes = posteriors(tails(0.6), ["x"], evidence, {}, 2000)
    assert "Few samples carry the weight" in notes[0]
    assert first["x"].mean == posteriors(tails(0.6), ["x"], evidence, {}, 2000)[0]["x"].mean
    Inference(tails(0.6)).draws(5, known := Evidence(evidence), np.random.default_rng(0))
    assert "resampled" in known.notes[-1]
    with pytest.raises(bn.FastBNError, match=r'None of 2,000 samples.*a = "low" and b = "high"'):
        posteriors(tails(0.01), ["x"], evidence, {}, 2000)


def test_a_bin_far_in_the_tail_is_still_exact():
    # Given y, x is normal about -50 with an sd of 0.01, but `a` says that it is above 0.6.
    answer = posteriors(tails(0.01), ["x"], {"y": -50.0, "a": 2}, {})[0]["x"]
    assert 0.6 < answer.quantile(0.5) < answer.mean < 0.60001
    assert answer.quantile(0) == pytest.approx(0.6)


def test_distributions_take_arrays_and_refuse_nonsense():
    normal = mixture(1, 3, 2)
    assert normal.quantile([0, 0.5, 1]).tolist() == pytest.approx([-math.inf, 3, math.inf])
    assert normal.cdf([-math.inf, 5, math.inf]).tolist() == pytest.approx([0, norm.cdf(1), 1])
    assert normal.quantile(1e-20) == pytest.approx(norm.ppf(1e-20, 3, 2))
    points = weighted_samples(np.array([3.0, 1, 2, 9]), np.array([1.0, 1, 2, 0]))
    assert (points.mean, points.cdf(2), points.quantile(0.5), points.quantile(1)) == (2, 0.75, 2, 3)
    assert weighted_samples(np.array([1.0, 5]), np.array([1.0, 0])).stderr == 2
    assert (certain(4).cdf(3.9), certain(4).cdf(4), certain(4).stderr) == (0, 1, 0)
    for wrong in (95, math.nan, "half"):
        with pytest.raises(bn.FastBNError, match="from 0 to 1"):
            normal.quantile(wrong)


def test_expected_statistics_equal_quadrature():
    for rng in cases(12, "expected"):
        model, evidence, points, masses = binned_case(rng, 1)
        found = RowInference(coded(model, [evidence]).replace(weights=np.array([3.0])))
        expected = found.expected_statistics(Inference(model))
        assert expected.is_exact
        assert expected.log_likelihood == pytest.approx(3 * math.log(masses.sum()), abs=1e-7)
        values = Values(model.codings)
        for node, cells in points.items():
            values.put(node, np.asarray(cells, float if node in model.continuous else int))
        for name, node in model.nodes.items():
            assert_same_sums(expected.statistics[name], node.statistics(values, 3 * masses / masses.sum()))


def test_scattered_gaps_give_the_statistics_and_draws_of_each_pattern_alone(monkeypatch):
    for rng in cases(6, "scattered"):
        model = random_model(rng, 0, 5)
        table = coded(model, [random_values(rng, model, some(rng, model.nodes, 0.6)) for _ in range(20)])
        found = []
        for few in (0, 99):
            monkeypatch.setattr(piecewise_rows, "_FEW_PATTERNS", few)
            found.append(RowInference(table).expected_statistics(Inference(model)))
        assert found[0].log_likelihood == pytest.approx(found[1].log_likelihood)
        drawn = RowInference(table).completed(Inference(model), 2000)
        for name, node in model.nodes.items():
            assert_same_sums(found[0].statistics[name], found[1].statistics[name])
            assert_same_sums(
                found[0].statistics[name], node.statistics(Values.of(drawn), drawn.weights), 0.03
            )


def assert_same_sums(one, other, tolerance=1e-7):
    def sums(own):
        if hasattr(own, "cells"):
            return [own.cells]
        return [own.rows, own.means * own.rows[..., None], own.root.swapaxes(-1, -2) @ own.root]

    for first, second in zip(sums(one), sums(other), strict=True):
        assert first == pytest.approx(second, abs=tolerance * (1 + 4 * abs(second).max()))


@pytest.mark.parametrize(("offset", "spread", "gap"), [(1.7e9, 1e7, 15), (0, 1, 1e-9), (1e3, 1, 1e-7)])
def test_near_copies_and_timestamps_keep_their_difference(offset, spread, gap):
    """y is (b - a) / gap plus noise of sd 1, and b - a has the sd `gap`."""
    lines = {
        "a": Regression((), (), np.array(offset, float), np.zeros(0), np.array(spread, float)),
        "b": Regression((), ("a",), np.array(0.0), np.ones(1), np.array(gap, float)),
        "y": Regression((), ("a", "b"), np.array(0.0), np.array([-1, 1]) / gap, np.array(1.0)),
    }
    model = mixed_model(bn.DAG([("a", "b"), ("a", "y"), ("b", "y")]), dict.fromkeys("aby", BINS), {}, lines)
    for evidence in ({}, {"a": offset}, {"b": offset}):
        y = posteriors(model, ["y"], evidence)[0]["y"]
        assert (y.mean, y.sd) == pytest.approx((0, math.sqrt(2)), abs=1e-4)
    b = posteriors(model, ["b"], {"a": offset, "y": 2.0})[0]["b"]
    assert ((b.mean - offset) / gap, b.sd / gap) == pytest.approx((1, math.sqrt(0.5)), abs=1e-4)
    a = posteriors(model, ["a"], {"y": 2.0})[0]["a"]
    assert ((a.mean - offset) / spread, a.sd / spread) == pytest.approx((0, 1), abs=1e-4)
    rows = [{}, {"a": offset}, {"b": offset}, {"y": 2.0}, {"a": offset, "y": 2.0}, {"b": offset, "y": 2.0}]
    logs = solved(model, rows).log_totals
    assert logs[3:] - logs[:3] == pytest.approx([norm.logpdf(2, 0, math.sqrt(2))] * 3, abs=1e-4)


def test_information_and_sensitivity_through_bins_equal_quadrature():
    for rng in cases(6, "bins"):
        model, evidence, points, masses = binned_case(rng, 1)
        (number,) = model.continuous.keys() - evidence.keys()
        shown = {n: x if n in model.continuous else model.codings[n].labels[x] for n, x in evidence.items()}
        network, masses = bn.Network(model), masses / masses.sum()
        for node, nats in network.information(number, evidence=shown).items():
            both = np.zeros((3, len(masses)))
            np.add.at(both, (points[node], np.unique(points[number], return_inverse=True)[1]), masses)
            apart = np.outer(both.sum(axis=1), both.sum(axis=0))
            assert nats == pytest.approx(rel_entr(both, apart).sum(), abs=1e-5)
        for row in network.sensitivity(number, evidence=shown)[:3]:
            ends = (by_quadrature(nudged(model, row, step), evidence)[1] for step in (1e-5, -1e-5))
            high, low = (np.average(points[number], weights=weights) for weights in ends)
            assert (row.derivative, row.stderr) == pytest.approx(((high - low) / 2e-5, 0), abs=1e-6)
