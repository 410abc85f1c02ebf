"""A source that has only a list of scored parent sets, as a file of scores gives."""

import math
from collections.abc import Sequence

import numpy as np

from fastbn._graph.constraints import Constraints
from fastbn._runtime.workers import Workers
from fastbn._scores.choices import Parents
from fastbn._scores.parent_sets.sets import ParentSets
from fastbn._scores.source import Levels, Source


class ListedSource(Source, Levels):
    """`sets` obey the constraints, and `order` leaves every variable one of them."""

    title = "score"
    is_complete = True

    def __init__(
        self, names: tuple[str, ...], constraints: Constraints, sets: ParentSets, order: Sequence[int]
    ) -> None:
        self.names, self.constraints, self.tolerance = names, constraints, sets.tolerance
        self.sets = sets
        self.start = [sets.parents(index) for index in sets.best_under(order)]

    def family_score(self, child: int, parents: Parents) -> float:
        sets = self.sets
        own = np.arange(sets.first[child], sets.first[child + 1])
        own = own[sets.sizes[own] == len(parents)]
        for place, parent in enumerate(parents):
            own = own[sets.members[sets.starts[own] + place] == parent]
        return float(sets.scores[own].max(initial=-np.inf))

    def parameters(self, child: int, parents: Parents) -> int:
        """For the tie rule alone, which takes each variable to be Boolean."""
        return 1 << len(parents)

    def levels(self, workers: Workers, has_bounds: bool = True) -> Levels:
        return self

    def parent_sets(self, memory: float = math.inf) -> ParentSets:
        return self.sets

    def upper_bound(self) -> float:
        best = np.maximum.reduceat(self.sets.scores, self.sets.first[:-1])
        return math.fsum(best) + self.tolerance * len(best)
