"""The compiled engine against enumeration."""

import itertools
import math
import time

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference.enumeration import joint, make_model, margin, observed, random_codes, random_model

from fastbn._data.coding import GAP
from fastbn._graph.dag import DAG
from fastbn._model.inference.discrete import engine as engine_module
from fastbn._model.inference.discrete.costs import query_cost
from fastbn._model.inference.discrete.engine import Engine
from fastbn._model.inference.evidence import Evidence
from fastbn._model.inference.front import Inference
from fastbn._runtime.errors import LimitError
from fastbn._runtime.workers import Workers

cases = given(st.integers(0, 2**32), st.sampled_from([0.0, 0.4]))


def case(seed, zeros, rows=8):
    rng = np.random.default_rng(seed)
    model = random_model(rng, zeros=zeros)
    codes = random_codes(rng, model, rows)
    return model, codes, [joint(model, observed(model, column)) for column in codes.T]


def with_rare_witnesses(model, codes):
    """The same posteriors, with totals far below the smallest float: each node gets unlikely children."""
    families = {node: (model.dag.parents(node), table) for node, table in model.tables.items()}
    for (node, table), k in itertools.product(model.tables.items(), range(2)):
        families[f"{node}w{k}"] = ([node], [[1e-250, 1]] * table.shape[-1])
    return make_model(families), np.vstack([codes, np.zeros_like(codes), np.zeros_like(codes)])


def log(values):
    with np.errstate(divide="ignore"):
        return np.log(values)


@cases
def test_log_likelihoods(seed, zeros):
    model, codes, joints = case(seed, zeros)
    expected = log([table.sum() for table in joints])
    np.testing.assert_allclose(Engine(model).log_likelihoods(codes), expected, atol=1e-12)
    rare, rare_codes = with_rare_witnesses(model, codes)
    shift = 2 * len(codes) * math.log(1e-250)
    np.testing.assert_allclose(Engine(rare).log_likelihoods(rare_codes) - shift, expected, atol=1e-9)


@cases
def test_posteriors(seed, zeros):
    model, codes, _ = case(seed, zeros)
    targets = [str(node) for node in np.random.default_rng(seed).permutation(model.dag.nodes)[: seed % 4]]
    for network, rows in [(model, codes), with_rare_witnesses(model, codes)]:
        answers, log_totals = Engine(network).posteriors(rows, targets)
        for answer, log_total, column in zip(answers, log_totals, codes.T, strict=True):
            evidence = {node: state for node, state in observed(model, column).items() if node not in targets}
            table = margin(model, joint(model, evidence), targets)
            assert (log_total == -math.inf) == (table.sum() == 0)
            np.testing.assert_allclose(answer, table / (table.sum() or 1), atol=1e-10)


@cases
def test_expected_counts(seed, zeros):
    model, codes, joints = case(seed, zeros)
    weights = np.random.default_rng(seed).random(len(joints))
    mixture = sum(weight * table / (table.sum() or 1) for weight, table in zip(weights, joints, strict=True))
    for network, rows in [with_rare_witnesses(model, codes), (model, codes)]:
        counts, log_likelihoods = Engine(network).expected_counts(rows, weights)
        for node in model.dag.nodes:
            expected = margin(model, mixture, [*model.dag.parents(node), node])
            np.testing.assert_allclose(counts[node], expected, atol=1e-10)
    np.testing.assert_allclose(log_likelihoods, log([table.sum() for table in joints]), atol=1e-12)


@cases
def test_modes(seed, zeros):
    model, codes, joints = case(seed, zeros)
    wanted = model.dag.nodes[seed % 2 :]
    filled, _ = Engine(model).modes(codes, wanted)
    for table, before, after in zip(joints, codes.T, filled.T, strict=True):
        if table.sum() == 0:
            assert after.tolist() == before.tolist()
            continue
        for node in wanted:
            assert after[model.dag.nodes.index(node)] == margin(model, table, [node]).argmax()


@cases
def test_explanations(seed, zeros):
    model, codes, joints = case(seed, zeros)
    filled, log_totals = Engine(model).explanations(codes)
    np.testing.assert_allclose(log_totals, log([table.max() for table in joints]), atol=1e-12)
    for table, column in zip(joints, filled.T, strict=True):
        if table.max() > 0:
            assert table[tuple(column)] == pytest.approx(table.max())


@settings(max_examples=30)
@cases
def test_draws_follow_the_joint_posterior(seed, zeros):
    model, codes, joints = case(seed, zeros, rows=3)
    each = 4000
    for network, rows in [(model, codes), with_rare_witnesses(model, codes)]:
        filled = Engine(network).draws(rows, seed, each)[0][: len(codes)]
        for table, drawn in zip(joints, np.split(filled, len(joints), axis=1), strict=True):
            if table.sum() > 0:
                counts = np.zeros(table.shape)
                np.add.at(counts, tuple(drawn), 1)
                expected = each * table / table.sum()
                assert not counts[table == 0].any()
                assert (np.abs(counts - expected) < 5 * np.sqrt(expected) + 5).all()


def test_equal_rows_draw_independently_and_the_seed_decides():
    engine = Engine(make_model({"A": ([], [0.3, 0.7])}))
    codes = np.full((1, 5000), GAP, dtype=np.uint16)
    first, again, other = (engine.draws(codes, seed)[0] for seed in (0, 0, 1))
    assert (first == again).all()
    assert first.mean() == pytest.approx(0.7, abs=0.03)
    assert (first == other).mean() == pytest.approx(0.58, abs=0.03)


def test_results_do_not_depend_on_threads():
    rng = np.random.default_rng(5)
    model = grid(4, rng)
    codes = random_codes(rng, model, 3000)
    results = []
    for threads in (1, 3):
        with Workers(threads) as workers:
            engine = Engine(model, workers)
            counts, log_likelihoods = engine.expected_counts(codes)
            results.append(
                [a.tobytes() for a in (*counts.values(), log_likelihoods, engine.draws(codes, 7)[0])]
            )
    assert results[0] == results[1]
    assert log_likelihoods[-5:] == pytest.approx(Engine(model).log_likelihoods(codes[:, -5:]))


def test_opposed_evidence_past_the_range_of_a_float():
    """After the first 500 children, s1 is 1e-998 times as likely as s0. The other 501 overturn that."""
    sensor = [[0.99, 0.01], [0.01, 0.99]]
    model = make_model({"hub": ([], [0.5, 0.5])} | {f"c{k:04}": (["hub"], sensor) for k in range(1001)})
    codes = np.array([[GAP] + [0] * 500 + [1] * 501], dtype=np.uint16).T
    assert Engine(model).posteriors(codes, ["hub"])[0][0] == pytest.approx([0.01, 0.99])
    assert Engine(model).log_likelihoods(codes)[0] == pytest.approx(500 * math.log(0.0099) + math.log(0.5))


def grid(side, rng):
    families = {}
    for i, j in itertools.product(range(side), repeat=2):
        parents = [f"{a},{b}" for a, b in ((i - 1, j), (i, j - 1)) if min(a, b) >= 0]
        families[f"{i},{j}"] = (parents, rng.dirichlet([1, 1], size=[2] * len(parents)))
    return make_model(families)


def test_a_costly_order_is_improved_and_stays_exact():
    model = grid(11, np.random.default_rng(0))
    codes = np.full((121, 1), GAP, dtype=np.uint16)
    counts, log_likelihoods = Engine(model).expected_counts(codes)
    assert log_likelihoods[0] == pytest.approx(0, abs=1e-12)
    np.testing.assert_allclose(
        counts["2,2"], Engine(model).posteriors(codes, ["1,2", "2,1", "2,2"])[0][0], atol=1e-12
    )


def test_a_query_too_large_is_sampled():
    model, rng = grid(32, np.random.default_rng(0)), np.random.default_rng(1)
    inference = Inference(model)
    answer = inference.posterior("31,31", Evidence(samples=4000))
    share = 1 - inference.draws(20_000, Evidence(), rng).codes[-1].mean()
    assert abs(answer["s0"] - share) < 5 * answer.stderr["s0"] < 0.05
    assert type(inference.posterior("1,1", Evidence())) is dict  # the rest is barren


def test_a_row_that_needs_all_the_memory_runs_alone(monkeypatch):
    rng = np.random.default_rng(0)
    model = grid(3, rng)
    codes = np.zeros((9, 600), dtype=np.uint16)
    codes[:8, 400] = GAP
    expected = Engine(model).log_likelihoods(codes)
    with Workers(2) as workers:
        monkeypatch.setattr(engine_module, "memory_budget", lambda _=None: 800)
        assert Engine(model, workers).log_likelihoods(codes).tolist() == expected.tolist()
        monkeypatch.setattr(engine_module, "memory_budget", lambda _=None: 400)
        with pytest.raises(LimitError, match="needs tables of 86 entries"):
            Engine(model, workers).log_likelihoods(codes)


def test_the_stop_flag_ends_hours_of_work():
    model = grid(13, np.random.default_rng(0))
    codes = np.full((169, 100_000), GAP, dtype=np.uint16)
    with Workers(1, deadline=time.monotonic() + 0.2) as workers:
        _, log_likelihoods = Engine(model, workers).expected_counts(codes)
        assert workers.stopped
    assert not log_likelihoods[-1]


def test_a_code_past_the_states_is_an_error():
    with pytest.raises(ValueError, match="past"):
        Engine(make_model({"A": ([], [0.5, 0.5])})).log_likelihoods(np.array([[2]], dtype=np.uint16))


@pytest.mark.parametrize(
    ("modelstring", "cost"),
    [
        ("[A][B][C][D]", 2 + 3 + 4 + 5),
        ("[A][B|A][C|B][D|C]", 6 + 12 + 20 + 5),
        ("[A][B][C][D|A:B:C]", 120 + 60 + 20 + 5),
    ],
)
def test_query_cost(modelstring, cost):
    assert query_cost(DAG.from_modelstring(modelstring), {"A": 2, "B": 3, "C": 4, "D": 5}) == cost


@given(st.integers(0, 2**32))
def test_query_cost_is_that_of_some_order(seed):
    dag = random_model(np.random.default_rng(seed), most_nodes=5).dag
    arities = {node: 2 + int(node[1:]) % 2 for node in dag.nodes}

    def cost(order):
        scopes, total = [{node, *dag.parents(node)} for node in dag.nodes], 0
        for node in order:
            merged = set().union(*(scope for scope in scopes if node in scope))
            scopes = [scope for scope in scopes if node not in scope] + [merged - {node}]
            total += math.prod(arities[member] for member in merged)
        return total

    assert query_cost(dag, arities) in set(map(cost, itertools.permutations(dag.nodes)))
    assert query_cost(dag, arities) == query_cost(DAG(dag.edges, dag.nodes[::-1]), arities)
