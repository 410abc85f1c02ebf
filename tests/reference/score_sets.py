"""Random scored parent sets, as tables by child and parent mask, with -inf for a set that is not offered."""

import math

import numpy as np
from reference.cases import pick
from reference.study import is_acyclic, members

from fastbn._scores.parent_sets.sets import ParentSets


def random_scores(rng, n):
    """Scores with many ties, near ties or none, and required parents; and an order that they allow."""
    order = rng.permutation(n).tolist()
    scores = np.full((n, 2**n), -np.inf)
    count, reach, is_whole = pick(rng, [2, 8, 30, 150]), pick(rng, [3, n, n]), rng.random() < 0.4
    for position, v in enumerate(order):
        required = 1 << pick(rng, order[:position]) if position and rng.random() < 0.1 else 0
        parents = np.clip(v + rng.integers(-reach, reach + 1, size=(count, 4)), 0, n - 1)
        bits = (rng.random((count, 4)) < 0.6).astype(int) << parents
        masks = np.bitwise_or.reduce(bits, axis=1) & ~(1 << v) | required
        gains = rng.exponential(2, count) * np.bitwise_count(masks)
        scores[v, masks] = np.rint(gains) + pick(rng, [0, 1e-9]) * rng.random(count) if is_whole else gains
        scores[v, required] = 0
    return scores - pick(rng, [0, 1e3, 1e5]), order


def sets_of(rows, shift=0):
    """Each child's scores, sizes and members, with its variables numbered from `shift`."""
    for row in rows:
        masks = np.flatnonzero(row > -np.inf)
        flat = [u + shift for mask in masks.tolist() for u in members(mask)]
        yield row[masks], np.bitwise_count(masks).astype(np.int32), np.array(flat, np.int32)


def parent_sets(scores):
    return ParentSets.of_families(list(sets_of(scores)), [2] * len(scores), 1e-9)


def score_of(parents, scores):
    masks = [sum(1 << u for u in own) for own in parents]
    assert is_acyclic(masks)
    return math.fsum(scores[range(len(scores)), masks])


def knitted_scores(rng, n):
    """Scores under which Markov equivalent DAGs tie, as in real tables. That leaves an LP fractional."""
    masks = np.arange(2**n)
    sizes = np.bitwise_count(masks).astype(int)
    joint = rng.exponential(1, 2**n) * sizes**2
    scores = np.array([np.where(masks >> v & 1, -np.inf, joint[masks | 1 << v] - joint) for v in range(n)])
    scores[:, sizes > pick(rng, [2, 3])] = -np.inf
    return scores, list(range(n))
