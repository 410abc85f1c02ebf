"""Columns that nearly give each other, and rare labels, against QR in 70 digits."""

import math

import numpy as np
import pytest
from reference.cases import WEIGHTS, cases, pick, random_constraints
from reference.optimum import best_of_subsets, every_score, obeys, optimum
from reference.regression import family_score, near_copies

import fastbn as bn
from fastbn._data.read import as_dataset
from fastbn._graph.constraints import Constraints
from fastbn._runtime.workers import Workers
from fastbn._scores.definitions import Score
from fastbn._scores.gaussian import source as gaussian
from fastbn._scores.gaussian.subsets import Subsets
from fastbn._scores.table import source_of

pytestmark = pytest.mark.filterwarnings("ignore::fastbn.Note")
METHODS = ("auto", "exact", "exhaustive", "search")


def read(cells):
    names = [name for name in cells if name != "count"]
    numbers = [name for name in names if name[0] != "d"]
    return as_dataset(cells, columns=names, continuous=numbers, weights="count" if "count" in cells else None)


def twin(dag, data, **scoring):
    return math.fsum(family_score(data, node, dag.parents(node), **scoring) for node in dag.nodes)


@pytest.mark.parametrize("score", ["ebic", "bic", "bge"])
def test_what_hangs_on_the_difference_of_two_near_copies(score):
    a, u, v, w = np.random.default_rng(0).normal(size=(4, 1000))
    data = read({"a": a, "b": a + 1e-6 * u, "c": u + 0.1 * v, "e": v + 0.3 * w + a})
    best = optimum(every_score(data.variables, {}, lambda *family: family_score(data, *family, score)))
    for method in METHODS:
        result = bn.learn(data, score=score, model="linear", method=method)
        assert result.score == pytest.approx(twin(result.dag, data, score=score), abs=1e-5)
        assert result.score == pytest.approx(best, abs=1e-5)


def test_a_cost_depends_on_the_time_between_two_timestamps():
    rng = np.random.default_rng(0)
    start, wait = 1.7e9 + rng.uniform(0, 3e7, 5000), rng.normal(60, 15, 5000)
    cells = {"start": start, "end": start + wait, "cost": 2 * wait + rng.normal(0, 0.5, 5000)}
    options = {"continuous": True, "score": "loglik", "model": "linear"}
    shares = bn.score("[start][end|start][cost|start:end]", cells, by_node=True, **options)
    sds = [math.exp(-shares[name] / 5000 - 0.5) / math.sqrt(math.tau) for name in ("end", "cost")]
    assert sds == pytest.approx([15, 0.5], rel=0.03)


@pytest.mark.parametrize("discrete_share", [0, 0.3])
def test_every_method_against_brute_force(discrete_share, monkeypatch):
    found = tried = 0
    for rng in cases(20, discrete_share):
        monkeypatch.setattr(gaussian, "_MOST_TO_REDUCE", pick(rng, [0, 64]))
        cells = near_copies(rng, pick(rng, [3, 4, 5, 5]), rows := pick(rng, [8, 20, 50]), discrete_share)
        data = read(cells | ({"count": WEIGHTS["fractional"](rng, rows) + 1} if rng.random() < 0.2 else {}))
        score = pick(rng, ["ebic", "ebic", "bic", "aic", *["bge"] * (not data.states)])
        constraints = random_constraints(rng, data.variables)
        scores = every_score(data.variables, constraints, lambda *own: family_score(data, *own, score))  # noqa: B023
        best = optimum(scores)
        for method in METHODS:
            result = bn.learn(data, score=score, model="linear", method=method, threads=1, **constraints)
            assert obeys(result.dag, constraints)
            assert result.score == pytest.approx(twin(result.dag, data, score=score), abs=1e-5)
            if method == "search":
                found, tried = found + (result.score > best - 1e-5), tried + 1
            else:
                assert (result.optimal, result.score) == (True, pytest.approx(best, abs=1e-5))
        linear = Score.named(score, model="linear")
        with Workers(1) as workers:
            levels = source_of(data, linear, Constraints.checked(data.variables, **constraints)).levels(
                workers
            )
            while not levels.is_complete:
                assert levels.upper_bound() >= best - 1e-5
                assert levels.propose(10**9) and levels.count()
            assert levels.upper_bound() >= best - 1e-5
    assert found >= 0.85 * tried


def test_flexible_proofs_against_brute_force():
    """A family that chooses plain lines and normal noise must have the twin's score.

    Its sums of products have 32 digits, which resolve a residual down to about 1e-12 of the family's spread.
    """
    plain = 0
    for rng in cases(8):
        data = read(near_copies(rng, pick(rng, [3, 4, 5]), pick(rng, [20, 50, 200]), pick(rng, [0, 0.3])))
        constraints, flexible = random_constraints(rng, data.variables), Score.named("ebic", model="flexible")
        source = source_of(data, flexible, Constraints.checked(data.variables, **constraints))

        def own(child, parents, source=source):
            return source.family_score(source.names.index(child), sorted(map(source.names.index, parents)))

        best = optimum(every_score(data.variables, constraints, own))
        for method in ("exhaustive", "exact", "auto"):
            result = bn.learn(data, method=method, threads=1, **constraints)
            assert (result.optimal, result.score) == (True, pytest.approx(best, abs=1e-5))
        with Workers(1) as workers:
            levels = source.levels(workers)
            while not levels.is_complete:
                assert levels.upper_bound() >= best - 1e-5
                assert levels.propose(10**9) and (levels.is_complete or levels.count())
        for child in data.continuous:
            parents, node = result.dag.parents(child), result.network.conditional(child)
            if node.kind == "regression" and not node.choices() and {*parents} <= {*data.continuous}:
                spread = max(data.numbers[name].std() for name in (child, *parents))
                if -own(child, parents) / data.rows > math.log(1e-11 * spread):
                    assert own(child, parents) == pytest.approx(family_score(data, child, parents), abs=1e-3)
                    plain += 1
    assert plain


def test_walks_over_many_candidates_lose_no_set(monkeypatch):
    """Against each family's own score, which the last test holds to the twin."""
    flag = np.zeros(1, np.int32)
    for rng in cases(25):
        monkeypatch.setattr(gaussian, "_MOST_TO_REDUCE", pick(rng, [0, 64]))
        data, score = read(near_copies(rng, 11, pick(rng, [9, 30, 200]))), pick(rng, ["ebic", "aic", "bge"])
        scorer = source_of(
            data, Score.named(score, model="linear"), Constraints.checked(data.variables)
        ).scorer
        child, *others = rng.permutation(11).tolist()
        required, optional = sorted(others[: (count := pick(rng, [0, 0, 1, 3]))]), sorted(others[count:])
        room = pick(rng, [3, 10])

        def table(families, optional=optional):
            scores = np.full(2 ** len(optional), -np.inf)
            for score, parents in families:
                scores[sum(1 << i for i, v in enumerate(optional) if v in parents)] = score
            return best_of_subsets(np.tile(scores, (len(optional), 1)))[0]

        def listed(scores, sizes, members):
            return zip(scores, np.split(members, np.cumsum(sizes)), strict=False)

        subsets = ([v for i, v in enumerate(optional) if mask >> i & 1] for mask in range(2 ** len(optional)))
        every = [sorted(required + own) for own in subsets if len(own) <= room]
        expected = table((scorer.family_score(child, parents), parents) for parents in every)
        found = Subsets(scorer, child, required, optional, room, flag).undominated(10**6)
        np.testing.assert_allclose(table(listed(*found)), expected, rtol=0, atol=1e-5)
        if score != "bge":
            leaders = Subsets(scorer, child, required, optional, room, flag).best_of_all()
            assert leaders[0].max() == pytest.approx(expected[-1], abs=1e-5)


@pytest.mark.parametrize("rare", [1, 2, 3])
def test_a_misspelt_label_costs_about_its_rows(rare):
    rng = np.random.default_rng(0)
    district, area = rng.choice(["centre", "suburb"], 400).astype(object), rng.normal(70, 20, 400)
    cells = {"district": district, "area": area, "rent": 9 * area + 200 * (district == "centre")}
    cells["rent"] += rng.normal(0, 50, 400)
    options = {"continuous": True, "model": "linear"}
    clean = bn.learn(cells, **options)
    misspelt = cells | {"district": np.where(np.arange(400) < rare, "centr", district)}
    result = bn.learn(misspelt, **options)
    assert (result.optimal, result.dag) == (True, clean.dag)
    before, after = (bn.score(clean.dag, own, by_node=True, **options)["rent"] for own in (cells, misspelt))
    assert abs(after - before) < 2 * rare


@pytest.mark.parametrize("continuous", [True, False])
def test_weights_that_are_shares_are_named_as_the_cause(continuous):
    x = np.random.default_rng(0).normal(size=50)
    with pytest.raises(bn.InputError, match="weights add up to 1, but they count rows"):
        bn.learn({"x": x, "y": 2 * x, "w": np.full(50, 0.02)}, weights="w", continuous=continuous)


@pytest.mark.parametrize("model", ["linear", "flexible"])
@pytest.mark.parametrize("left_alone", [1, 2, 5])
def test_a_variable_that_is_set_in_nearly_every_row_still_has_its_effect(left_alone, model):
    x, noise = np.random.default_rng(0).normal(size=(2, 200))
    cells = {"x": x, "y": x + noise, "set": np.where(np.arange(200) < left_alone, "", "x")}
    options = {"continuous": True, "interventions": "set", "model": model}
    assert bn.learn(cells, **options).dag.edges == (("x", "y"),)
    assert bn.edge_confidence(cells, replicates=10, **options).edges[0][:2] == ("x", "y")
