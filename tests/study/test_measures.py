import math

import numpy as np
import pytest
from reference import study as reference

import fastbn as bn
from fastbn._graph.table import dag_table
from fastbn._model.inference.discrete.costs import query_cost
from fastbn.experiment import _truth, run
from fastbn.experiment._generators import random_networks
from fastbn.experiment._measures import _query_cost
from fastbn.experiment._trials.distances import divergences, hamming_distances

COLLIDER = {
    "C": (["B", "A"], [[[0.9, 0.1], [0.5, 0.5], [0.0, 1.0]], [[0.3, 0.7], [0.1, 0.9], [0.8, 0.2]]]),
    "A": ([], [0.5, 0.2, 0.3]),
    "B": ([], [0.4, 0.6]),
}


def as_dag(masks):
    edges = [(f"v{p:02}", f"v{v:02}") for v, mask in enumerate(masks) for p in reference.members(int(mask))]
    return bn.DAG(edges, [f"v{v:02}" for v in range(len(masks))])


@pytest.mark.parametrize("shared_truth", [True, False])
def test_divergence_equals_the_sum_over_joint_states(shared_truth):
    rng = np.random.default_rng(0)
    arities = (3, 2, 1, 4)
    joints = rng.dirichlet(np.ones(24), 1 if shared_truth else 40)
    joints[:, :3] = 0
    joints /= joints.sum(axis=1, keepdims=True)
    counts = rng.multinomial(30, joints, 40)
    dags = rng.choice(dag_table(4), 40).astype(np.uint32)
    expected = [
        reference.divergence(arities, joint, row, dag.tolist())
        for joint, row, dag in zip(np.broadcast_to(joints, counts.shape), counts, dags, strict=True)
    ]
    assert divergences(np.array(arities), joints, counts, dags, 1) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("nodes", [1, 3, 5, 9])
def test_hamming_distance_equals_shd(nodes):
    first, second = (random_networks(np.random.default_rng(seed), 300, nodes, 3)[0] for seed in (0, 1))
    pairs = zip(first, second, strict=True)
    assert hamming_distances(first, second).tolist() == [bn.shd(as_dag(a), as_dag(b)) for a, b in pairs]
    assert hamming_distances(first[:1], second).tolist() == [
        bn.shd(as_dag(first[0]), as_dag(b)) for b in second
    ]


def test_query_cost_is_that_of_inference():
    arities = (2, 3, 2, 5, 2, 4, 3)
    for masks in random_networks(np.random.default_rng(0), 100, 7, 3)[0].tolist():
        dag = as_dag(masks)
        assert _query_cost(arities, tuple(masks)) == query_cost(
            dag, dict(zip(dag.nodes, arities, strict=True))
        )


def test_exact_study_of_a_given_network_equals_brute_force(network_file):
    table = [[0.9, 0.1], [0.3, 0.7], [0.0, 1.0]]
    prior = [0.5, 0.2, 0.3]
    path = network_file({"B": (["A"], table), "A": ([], prior)})
    joint = [prior[a] * table[a][b] for a, b in reference.joint_states((3, 2))]
    expected = np.zeros(3)
    for counts in reference.count_vectors(6, 7):
        chance = math.factorial(7) * math.prod(
            p**n / math.factorial(n) for p, n in zip(joint, counts, strict=True)
        )
        dag = min(
            reference.tied_dags((3, 2), counts, "bic"), key=lambda dag: reference.parameters((3, 2), dag)
        )
        measures = (
            reference.parameters((3, 2), dag),
            reference.divergence((3, 2), joint, counts, dag),
            not any(dag),
        )
        expected += chance * np.array(measures)
    (row,) = run(network=path, samples=7, scores="bic", exact=True).rows
    assert [row.mean, row.kl_mean, row.shd_mean] == pytest.approx(expected, abs=1e-12)
    (row,) = run(network=path, samples=7, scores="bic", trials=20_000).rows
    assert abs(row.kl_mean - expected[1]) < 4.5 * row.kl_stderr


def test_a_given_network_is_recovered(network_file):
    (row,) = run(network=network_file(COLLIDER), samples=100_000, scores="bic", trials=200).rows
    assert (row.nodes, row.generator, row.mean, row.shd_mean) == (3, "network", 9, 0)
    # Each of the 8 parameters that are not on the boundary costs 1 / 2N.
    assert row.kl_mean == pytest.approx(8 / 200_000, rel=0.15)


def test_a_network_object_serves_as_its_file_does(network_file):
    path = network_file(COLLIDER)
    assert run(network=bn.load(path), samples=20).rows == run(network=path, samples=20).rows


def test_learning_from_rows_agrees_with_the_joint_table(network_file, monkeypatch):
    options = {"network": network_file(COLLIDER), "samples": 40}
    batched = run(**options, trials=20_000).rows
    monkeypatch.setattr(_truth, "MOST_JOINT_STATES", 1)
    for row, expected in zip(run(**options, trials=100).rows, batched, strict=True):
        for measure in ("", "kl_", "shd_", "query_cost_"):
            error = getattr(row, f"{measure}mean") - getattr(expected, f"{measure}mean")
            assert abs(error) < 4.5 * getattr(expected, f"{measure}sd") / 10


def test_networks_past_the_limits_are_refused(network_file):
    coins = {f"v{i}": ([], [0.5, 0.5]) for i in range(33)}
    with pytest.raises(bn.FastBNError, match=r"1 to 32 variables, but truth\.bif has 33"):
        run(network=network_file(coins))
    del coins["v0"]
    with pytest.raises(bn.FastBNError, match="most-complex"):
        run(network=network_file(coins), ties="most-complex")
    with pytest.raises(bn.FastBNError, match="has its 3 nodes"):
        run(network=network_file(COLLIDER), nodes=4)


def test_random_networks_are_learned_better_from_more_samples():
    few, many = run(generator="network", nodes=5, samples=[100, 100_000], scores="bic", trials=200).rows
    assert many.kl_mean < few.kl_mean / 100
    assert many.shd_mean < few.shd_mean / 10


def test_asia(shared):
    few, many = run(
        network=shared / "data/networks/asia.bif", samples="100,100000", scores="bic", trials=300
    ).rows
    assert many.kl_mean < few.kl_mean / 100
    assert many.shd_mean < few.shd_mean / 3
