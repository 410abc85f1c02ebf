"""The best DAG's score, by dynamic programming over every subset with nothing pruned.

`scores[v, mask]` is the score of child v with those parents, or -inf where they are not allowed.
"""

import numpy as np
from reference.scores import family_score
from reference.study import members


def is_allowed(child, parents, required=(), forbidden=(), tiers=(), max_parents=None):
    later = [
        name for i, tier in enumerate(tiers) if child in tier for rest in tiers[i + 1 :] for name in rest
    ]
    return (
        child not in parents
        and (max_parents is None or len(parents) <= max_parents)
        and all(parent in parents for parent, own in required if own == child)
        and not any((parent, child) in forbidden or parent in later for parent in parents)
    )


def obeys(dag, constraints):
    return all(is_allowed(node, dag.parents(node), **constraints) for node in dag.nodes)


def every_score(names, constraints, score_of):
    scores = np.full((len(names), 2 ** len(names)), -np.inf)
    for mask in range(2 ** len(names)):
        parents = [names[u] for u in members(mask)]
        for v, child in enumerate(names):
            if is_allowed(child, parents, **constraints):
                scores[v, mask] = score_of(child, parents)
    return scores


def table_scores(data, scoring, constraints):
    return every_score(data.variables, constraints, lambda *family: family_score(data, *family, **scoring))


def best_of_subsets(scores):
    """For each child and mask, the best score of a subset of the mask."""
    best = scores.copy()
    for u in range(len(scores)):
        halves = best.reshape(len(scores), -1, 2, 2**u)
        np.maximum(halves[:, :, 1], halves[:, :, 0], out=halves[:, :, 1])
    return best


def optimum(scores, max_parents=None):
    n = len(scores)
    sizes = np.bitwise_count(np.arange(2**n))
    best = best_of_subsets(scores if max_parents is None else np.where(sizes <= max_parents, scores, -np.inf))
    first = np.full(2**n, -np.inf)
    first[0] = 0
    for size in range(n):
        layer = np.flatnonzero(sizes == size)
        for v in range(n):
            before = layer[layer >> v & 1 == 0]
            first[before | 1 << v] = np.maximum(first[before | 1 << v], first[before] + best[v, before])
    return float(first[-1])
