"""The exact search of scored parent sets: one proof for each component, by the engine that suits it."""

import math
from collections.abc import Sequence

import numpy as np

from fastbn._scores.choices import Parents
from fastbn._scores.parent_sets.sets import ParentSets
from fastbn._search.exact.components import components
from fastbn._search.exact.engines import solve
from fastbn._search.exact.proof import Budget, Cluster, Proof


class Prover:
    """`parents`, `score` and `bound` are valid at every moment, so `run` can be cut off."""

    def __init__(
        self,
        sets: ParentSets,
        order: Sequence[int],
        floor: float = -math.inf,
        clusters: Sequence[Cluster] = (),
    ) -> None:
        """`order` leaves every variable a parent set. DAGs that do not beat `floor` are of no interest.

        `clusters` are those of an earlier proof, whose cuts this one starts from.
        """
        self._sets, self._floor = sets, floor
        self._parts = components(sets)
        position = np.argsort(order)
        self._proofs = [
            Proof(part.sets, part.sets.best_under(np.argsort(position[part.variables]).tolist()))
            for part in self._parts
        ]
        for part, proof in zip(self._parts, self._proofs, strict=True):
            number = {v: place for place, v in enumerate(part.variables.tolist())}
            inside = (([number[v] for v in members if v in number], k) for members, k in clusters)
            proof.clusters = [(members, k) for members, k in inside if len(members) > k]

    @property
    def clusters(self) -> list[Cluster]:
        pairs = zip(self._parts, self._proofs, strict=True)
        return [(part.variables[own].tolist(), k) for part, proof in pairs for own, k in proof.clusters]

    @property
    def score(self) -> float:
        return math.fsum(proof.score for proof in self._proofs)

    @property
    def bound(self) -> float:
        return math.fsum(proof.bound + proof.slack for proof in self._proofs)

    @property
    def is_closed(self) -> bool:
        """Whether it is proved that no DAG beats both `score` and the floor."""
        return self.bound <= self._floor or all(proof.is_closed for proof in self._proofs)

    @property
    def parents(self) -> list[Parents]:
        chosen = [part.origin[proof.chosen] for part, proof in zip(self._parts, self._proofs, strict=True)]
        return [self._sets.parents(index) for index in sorted(np.concatenate(chosen).tolist())]

    def run(self, budget: Budget) -> None:
        *small, largest = self._proofs
        bound = self.bound
        for proof in small:
            if bound > self._floor and not budget.is_spent:
                before = proof.bound
                solve(proof, budget)
                bound += proof.bound - before
        largest.floor = self._floor - math.fsum(proof.bound for proof in small)
        solve(largest, budget)
