"""The first order of continuous variables, against inverting the covariances afresh for every choice."""

import numpy as np
from reference.cases import cases, random_constraints
from reference.optimum import obeys

from fastbn._graph.constraints import Constraints
from fastbn._graph.dag import DAG
from fastbn._scores.choices import Choices
from fastbn._scores.gaussian.peeling import peel

GO, ROWS, PRICE = np.zeros(1, np.int32), 1e7, 8.0


def covariances(rng, n, parents):
    """Of a linear network whose order is shuffled, and its edges as (parent, child)."""
    sizes = rng.uniform(0.3, 0.9, (n, n)) * rng.choice([-1, 1], (n, n))
    weights = np.triu(rng.random((n, n)) < 2 * parents / n, 1) * sizes
    weights = weights[np.ix_(shuffle := rng.permutation(n), shuffle)]
    mixing = np.linalg.inv(np.eye(n) - weights)
    return mixing.T @ mixing, np.argwhere(weights)


def worths(matrix, members):
    precision = np.linalg.inv(matrix[np.ix_(members, members)])
    return ROWS / 2 / PRICE * precision**2 / np.outer(precision.diagonal(), precision.diagonal())


def test_the_parents_are_the_neighbours_that_pay_among_those_before():
    for rng in cases(20):
        n = int(rng.integers(1, 13))
        matrix, _ = covariances(rng, n, 2)
        order, parents = peel(matrix, ROWS, PRICE, ~np.eye(n, dtype=bool), [()] * n, n, GO)
        assert sorted(order) == list(range(n))
        for place, v in enumerate(order):
            pays = worths(matrix, order[: place + 1])[-1, :-1] > 1
            assert parents[v] == tuple(sorted(np.compress(pays, order[:place])))


def test_dense_networks_get_hardly_more_edges_than_they_have():
    true = found = 0
    for rng in cases(5):
        matrix, edges = covariances(rng, 40, 4)
        _, parents = peel(matrix, ROWS, PRICE, ~np.eye(40, dtype=bool), [()] * 40, 40, GO)
        true, found = true + len(edges), found + sum(map(len, parents))
    assert found < 1.15 * true


def test_constraints_hold_even_among_copies_and_constants():
    for rng in cases(40):
        names = tuple("abcdefg")
        values = rng.normal(size=(30, 4)) @ rng.integers(-1, 2, (4, 7))
        options = random_constraints(rng, names)
        choices = Choices.of(names, [True] * 7, Constraints.checked(names, **options))
        allowed = choices.optional, choices.required, choices.max_parents
        order, parents = peel(values.T @ values, 30, 2, *allowed, GO)
        edges = [(u, v) for v, own in enumerate(parents) for u in own]
        assert all(order.index(u) < order.index(v) for u, v in edges)
        assert obeys(DAG([(names[u], names[v]) for u, v in edges], names), options)


def test_a_stop_gives_no_network():
    assert peel(np.eye(3), 30, 2, ~np.eye(3, dtype=bool), [()] * 3, 3, np.ones(1, np.int32)) is None
