"""What to branch on.

The first choice is whether two variables are adjacent, or whether one of three has the other two as
parents. Markov equivalent DAGs agree on both (Studeny, Hemmecke and Lindner's characteristic imset), so
neither branch repeats the other's networks. Single edges come last. Candidates are ranked by reliability
branching (Achterberg, Koch and Martin 2005).
"""

from collections import defaultdict
from collections.abc import Mapping
from itertools import combinations

import numpy as np

from fastbn._runtime.workers import Workers
from fastbn._search.exact.cuts.relaxation import Relaxation, Solution
from fastbn._search.tuning import TRIAL_ITERATIONS, TRIALS

_Key = tuple[int, ...]  # the variables, rising; or (-1, parent, child) for an edge


def _priority(key: _Key, weight: float) -> float:
    """What to try first: weights near a half, and pairs before triples."""
    return min(weight, 1 - weight) * (2 if len(key) == 2 else 1)


class Brancher:
    def __init__(self, relaxation: Relaxation, workers: Workers) -> None:
        self._relaxation, self._workers = relaxation, workers
        self._gains: dict[
            _Key, list[list[float]]
        ] = {}  # for each side, the rises in loss for a unit of weight
        self._key_of: dict[int, _Key] = {}

    def choose(
        self, solution: Solution, decisions: Mapping[int, bool], gap: float
    ) -> tuple[int, float] | None:
        """A row to hold at 0 and at 1, and its weight. None if every variable has only one set left."""
        weights = self._fractions(solution, decisions)
        if not weights:
            return self._any_open_edge()
        untried = sorted(
            weights.keys() - self._gains.keys(), key=lambda key: (-_priority(key, weights[key]), key)
        )
        rows = {key: self._row(key) for key in untried[: TRIALS * (1 if decisions else 4)]}
        self._relaxation.add_rows(rows.values())  # at once, since new rows make the solver start afresh
        for key, row in rows.items():
            for value in (False, True):
                trial = {**decisions, row: value}
                loss = 0 if self._workers.stopped else self._relaxation.estimate(trial, TRIAL_ITERATIONS)
                self.record(row, value, weights[key], min(loss - solution.value, gap))

        def merit(key: _Key) -> float:
            down, up = (sum(gains) / len(gains) for gains in self._gains[key])
            return max(down * weights[key], 1e-3 * gap) * max(up * (1 - weights[key]), 1e-3 * gap)

        best = max(sorted(weights.keys() & self._gains.keys()), key=merit)
        if (row := self._row(best)) not in decisions:
            return row, weights[best]
        self._relaxation.decide(decisions)  # two keys can share a row
        return self._any_open_edge()

    def record(self, row: int, value: bool, weight: float, rise: float) -> None:
        """Holding `row`, which had `weight`, at `value` raised the loss by `rise`."""
        if row in self._key_of:
            moved = max(abs(value - weight), 0.01)
            self._gains.setdefault(self._key_of[row], [[], []])[value].append(max(rise, 0) / moved)

    def _row(self, key: _Key) -> int:
        store = self._relaxation.store
        row = store.edge(*key[1:]) if key[0] < 0 else store.cluster(len(key) - 1, key)
        self._key_of[row] = key
        return row

    def _fractions(self, solution: Solution, decisions: Mapping[int, bool]) -> dict[_Key, float]:
        sets = self._relaxation.sets
        shared: dict[_Key, float] = defaultdict(float)
        edges: dict[_Key, float] = defaultdict(float)
        for column, weight in zip(solution.columns.tolist(), solution.weights.tolist(), strict=True):
            child, parents = int(sets.children[column]), sets.parents(column)
            for parent in parents:
                edges[-1, parent, child] += weight
            for others in (*combinations(parents, 1), *combinations(parents, 2)):
                shared[tuple(sorted((child, *others)))] += weight
        decided = {self._key_of.get(row) for row in decisions}
        for totals in (shared, edges):
            if found := {key: w for key, w in totals.items() if 0.01 < w < 0.99 and key not in decided}:
                return found
        return {}

    def _any_open_edge(self) -> tuple[int, float] | None:
        """With nothing fractional to go by, any edge that tells two remaining sets apart makes progress."""
        sets, allowed = self._relaxation.sets, self._relaxation.allowed()
        for i in np.flatnonzero(np.diff(sets.children[allowed]) == 0):
            if differing := set(sets.parents(allowed[i])) ^ set(sets.parents(allowed[i + 1])):
                return self._relaxation.store.edge(min(differing), int(sets.children[allowed[i]])), 0.5
        return None
