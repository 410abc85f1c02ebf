"""The parents that each variable must have and may have, by number."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fastbn._graph.constraints import Constraints
from fastbn._scores.counting.counter import Counter, Parents


@dataclass(frozen=True, eq=False)
class Choices:
    """`optional[child, parent]` leaves out required parents, and constant variables, which never help."""

    required: list[Parents]
    optional: NDArray[np.bool_]
    max_parents: int

    @classmethod
    def of(cls, counter: Counter, constraints: Constraints) -> "Choices":
        varies = np.array(counter.arities) > 1
        tier = np.array([constraints.tier.get(name, np.nan) for name in counter.names])
        optional = np.outer(varies, varies) & ~(tier[:, None] < tier)
        np.fill_diagonal(optional, False)
        for parent, child in (*constraints.forbidden, *constraints.required.edges):
            optional[counter.number[child], counter.number[parent]] = False
        for parent, child in constraints.required.edges:
            optional[counter.number[parent], counter.number[child]] = False
        most = len(counter.names) - 1
        cap = most if constraints.max_parents is None else min(constraints.max_parents, most)
        return cls(counter.parents_in(constraints.required), optional, cap)

    def optional_of(self, child: int) -> list[int]:
        found: list[int] = np.flatnonzero(self.optional[child]).tolist()
        return found

    def room(self, child: int) -> int:
        """How many optional parents the child can take."""
        return min(self.max_parents - len(self.required[child]), int(self.optional[child].sum()))
