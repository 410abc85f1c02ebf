"""What the exact engines are given, and what they have shown so far."""

import math
from dataclasses import dataclass, field

from fastbn._runtime.workers import Workers
from fastbn._scores.parent_sets.sets import Floats, Indices, ParentSets

Cluster = tuple[list[int], int]  # in any DAG, k of these variables have fewer than k parents among them


def slack(tolerance: float) -> float:
    """How far above a score a bound may be and still prove it, where scores within `tolerance` tie."""
    return max(1e-6, 100 * tolerance)


@dataclass
class Budget:
    workers: Workers
    memory: int
    cycles: float = math.inf  # what is left
    may_give_up: bool = False  # on a proof that is not on course to finish
    bytes_needed: float = 0  # set when a proof is given up for want of memory
    used: float = 0  # by the exact engines

    def spend(self, cycles: float) -> None:
        self.cycles -= cycles
        self.used += cycles

    @property
    def is_spent(self) -> bool:
        return self.cycles <= 0 or self.workers.stopped


@dataclass(frozen=True)
class Prices:
    """What a linear programme shows of the DAGs that reach a proof's target.

    They use only the sets `kept`. Each scores at most `bound`, less the `extra` of each of its sets, less a
    cluster's price for each member past the first k that has fewer than k parents in that cluster.
    """

    kept: Indices
    bound: float
    extra: Floats  # beside `kept`
    clusters: list[tuple[list[int], int, float]]  # the members, k and price


@dataclass
class Proof:
    """The state of the search of one component. It is valid at every moment, so it can be cut off.

    `chosen` holds each child's set in the best DAG found. No DAG scores above `bound`. DAGs that score
    no more than `floor` are of no interest.
    """

    sets: ParentSets
    chosen: list[int]
    floor: float = -math.inf
    clusters: list[Cluster] = field(default_factory=list)  # that have bounded this proof, or one like it
    score: float = field(init=False)
    bound: float = field(init=False)

    def __post_init__(self) -> None:
        self.score = self.score_of(self.chosen)
        self.bound = max(self.score_of(self.sets.first[:-1].tolist()), self.score)

    @property
    def target(self) -> float:
        return max(self.score, self.floor)

    @property
    def is_closed(self) -> bool:
        return self.bound <= self.target + self.slack

    @property
    def slack(self) -> float:
        return slack(self.sets.tolerance)

    def score_of(self, chosen: list[int]) -> float:
        return math.fsum(self.sets.scores[chosen].tolist())

    def offer(self, chosen: list[int], *, wins_ties: bool = False) -> bool:
        score = self.score_of(chosen)
        margin = self.sets.tolerance * self.sets.variables
        if score <= self.score + (-margin if wins_ties else margin):
            return False
        self.chosen, self.score = chosen, score
        return True

    def tighten(self, bound: float) -> None:
        self.bound = max(min(self.bound, bound), self.score)
