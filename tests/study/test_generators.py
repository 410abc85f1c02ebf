from collections import Counter

import numpy as np
import pytest
from reference import study as reference
from scipy.stats import chisquare

from fastbn.experiment import _enumeration, _generators


@pytest.mark.parametrize("name", _generators.STRUCTURELESS)
@pytest.mark.parametrize(
    ("states", "samples"), [(2, 1), (16, 5), (4, 61), (256, 64), (8, 100_000), (2, 10**9)]
)
def test_rows_are_counts_with_the_sum_asked_for(name, states, samples):
    counts = _generators.STRUCTURELESS[name](np.random.default_rng(0), 300, states, samples)
    assert counts.shape == (300, states)
    assert counts.min() >= 0
    assert set(counts.sum(axis=1)) == {samples}


def test_dirichlet_makes_every_count_vector_equally_likely():
    seen = Counter(map(tuple, _generators.dirichlet(np.random.default_rng(0), 30_000, 4, 5).tolist()))
    assert sorted(seen) == reference.count_vectors(4, 5)
    assert chisquare(list(seen.values())).pvalue > 0.001


@pytest.mark.parametrize("samples", [199, 99_999])
def test_dirichlet_is_uniform_for_many_samples(samples):
    first = _generators.dirichlet(np.random.default_rng(0), 20_000, 2, samples)[:, 0]
    assert chisquare(np.bincount(first * 20 // (samples + 1), minlength=20)).pvalue > 0.001


def test_scaled_rounds_by_largest_remainder():
    counts = _generators.scaled(np.random.default_rng(3), 100, 8, 21)
    for row, numbers in zip(counts, 1 - np.random.default_rng(3).random((100, 8)), strict=True):
        shares = [21 * number / sum(numbers) for number in numbers]
        expected = [int(share) for share in shares]
        for state in sorted(range(8), key=lambda state: -(shares[state] % 1))[: 21 - sum(expected)]:
            expected[state] += 1
        assert row.tolist() == expected


@pytest.mark.parametrize("limit", [0, 1, 2, 9])
def test_random_networks_factorise_on_their_dags_and_need_every_edge(limit):
    dags, joints = _generators.random_networks(np.random.default_rng(0), 60, 4, limit)
    assert np.bitwise_count(dags).max() == min(limit, 3)
    assert np.allclose(joints.sum(axis=1), 1)

    def projected(joint, dag):
        product = 1
        for child, parents in enumerate(dag):
            others = tuple(3 - v for v in range(4) if v != child and not parents >> v & 1)
            family = joint.sum(axis=others, keepdims=True)
            product = product * family / family.sum(axis=3 - child, keepdims=True)
        return product

    for dag, joint in zip(dags.tolist(), joints.reshape(-1, 2, 2, 2, 2), strict=True):
        assert reference.is_acyclic(dag)
        assert np.allclose(projected(joint, dag), joint)
        assert not any(dag) or not np.allclose(projected(joint, [m & m - 1 for m in dag]), joint)


@pytest.mark.parametrize(("states", "samples"), [(1, 3), (2, 9), (4, 6), (6, 4), (16, 2)])
def test_enumeration_starts_anywhere(states, samples):
    expected = reference.count_vectors(states, samples)
    assert _enumeration.vector_count(states, samples) == len(expected)
    for first in range(len(expected)):
        found = _enumeration.vectors(states, samples, first, len(expected) - first)
        assert list(map(tuple, found.tolist())) == expected[first:]
