"""What to branch on.

The first choice is whether two variables are adjacent, or whether one of three has the other two as
parents. Markov equivalent DAGs agree on both (Studeny, Hemmecke and Lindner's characteristic imset), so
neither branch repeats the other's networks. Single edges come last. Candidates are ranked by reliability
branching (Achterberg, Koch and Martin 2005).
"""

from collections import defaultdict
from collections.abc import Container, Iterable
from itertools import combinations
from typing import NamedTuple

import numpy as np

from fastbn._runtime.workers import Workers
from fastbn._scores.parent_sets.sets import ParentSets
from fastbn._search.exact.cuts.inequalities import Inequalities, Inequality
from fastbn._search.exact.cuts.relaxation import Relaxation, Solution
from fastbn._search.tuning import TRIAL_CYCLES

Key = tuple[int, ...]  # the variables, rising; or (-1, parent, child) for an edge


class Rise(NamedTuple):
    """Holding the row of `key`, which had `weight`, at `value` raised the loss by `loss`."""

    key: Key
    value: bool
    weight: float
    loss: float


class Gains:
    """For each key and side, the mean rise in loss for a unit of weight."""

    def __init__(self, rises: Iterable[Rise] = ()) -> None:
        self._totals: dict[Key, list[list[float]]] = {}
        self.record(rises)

    def __contains__(self, key: object) -> bool:
        return key in self._totals

    def record(self, rises: Iterable[Rise]) -> None:
        for key, value, weight, loss in rises:
            total = self._totals.setdefault(key, [[0, 0], [0, 0]])[value]
            total[0] += max(loss, 0) / max(abs(value - weight), 0.01)
            total[1] += 1

    def merit(self, key: Key, weight: float, gap: float) -> float:
        down, up = (total / max(count, 1) for total, count in self._totals[key])
        return max(down * weight, 1e-3 * gap) * max(up * (1 - weight), 1e-3 * gap)


def row_of(key: Key, inequalities: Inequalities) -> Inequality:
    """It is 0 or 1 in every DAG."""
    return inequalities.edge(*key[1:]) if key[0] < 0 else inequalities.cluster(len(key) - 1, key)


def fractions(sets: ParentSets, solution: Solution, decided: Container[Key]) -> dict[Key, float]:
    """The keys whose weights are not whole, the most promising first: near a half, and pairs."""
    shared: dict[Key, float] = defaultdict(float)
    edges: dict[Key, float] = defaultdict(float)
    for column, weight in zip(solution.columns.tolist(), solution.weights.tolist(), strict=True):
        child, parents = int(sets.children[column]), sets.parents(column)
        for parent in parents:
            edges[-1, parent, child] += weight
        for others in (*combinations(parents, 1), *combinations(parents, 2)):
            shared[tuple(sorted((child, *others)))] += weight
    for totals in (shared, edges):
        if found := [(key, w) for key, w in totals.items() if 0.01 < w < 0.99 and key not in decided]:
            return dict(sorted(found, key=lambda own: -min(own[1], 1 - own[1]) * (1 + (len(own[0]) == 2))))
    return {}


def try_out(
    weights: dict[Key, float], lp: Relaxation, value: float, gap: float, workers: Workers
) -> tuple[list[Rise], float]:
    """What a few pivots show of each key on both sides, from a solution of this value; and their cycles."""
    if not weights:
        return [], 0
    places = dict(
        zip(weights, lp.prepare_trials([row_of(key, lp.inequalities) for key in weights]), strict=True)
    )
    trials = [(key, side) for key in weights for side in (False, True)]
    found = workers.map(lambda trial: lp.trial(places[trial[0]], trial[1], TRIAL_CYCLES), trials)
    rises = [
        Rise(key, side, weights[key], min(loss - value, gap))
        for (key, side), (loss, _) in zip(trials, found, strict=True)
    ]
    return rises, sum(cycles for _, cycles in found)


def any_open_edge(lp: Relaxation) -> Key | None:
    """With nothing fractional to go by, any edge that tells two remaining sets apart makes progress."""
    sets, allowed = lp.sets, np.flatnonzero(lp.is_allowed)
    for i in np.flatnonzero(np.diff(sets.children[allowed]) == 0):
        if differing := set(sets.parents(allowed[i])) ^ set(sets.parents(allowed[i + 1])):
            return -1, min(differing), int(sets.children[allowed[i]])
    return None
