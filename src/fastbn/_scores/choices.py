"""The parents that each variable must have and may have, by number."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fastbn._graph.constraints import Constraints

Parents = tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Choices:
    """`optional[child, parent]` leaves out required parents, and constant variables, which never help."""

    required: list[Parents]
    optional: NDArray[np.bool_]
    max_parents: int

    @classmethod
    def of(cls, names: Sequence[str], varies: Sequence[bool], constraints: Constraints) -> "Choices":
        number = {name: v for v, name in enumerate(names)}
        tier = np.array([constraints.tier.get(name, np.nan) for name in names])
        optional = tier[:, None] < tier
        np.logical_not(optional, out=optional)
        optional[:, np.logical_not(varies)] = optional[np.logical_not(varies)] = False
        optional[[number[name] for name in constraints.roots]] = False
        optional[:, [number[name] for name in constraints.sinks]] = False
        np.fill_diagonal(optional, False)
        edges = constraints.required.edges
        for parent, child in (*constraints.forbidden, *edges, *(edge[::-1] for edge in edges)):
            optional[number[child], number[parent]] = False
        required = [tuple(sorted(map(number.__getitem__, constraints.required.parents(v)))) for v in names]
        most = len(names) - 1
        return cls(
            required,
            optional,
            most if constraints.max_parents is None else min(constraints.max_parents, most),
        )

    def only(self, children: Sequence[int]) -> "Choices":
        """A copy in which no other variable has a parent."""
        optional, kept = np.zeros_like(self.optional), set(children)
        optional[list(children)] = self.optional[list(children)]
        required = [parents if v in kept else () for v, parents in enumerate(self.required)]
        return Choices(required, optional, self.max_parents)

    def optional_of(self, child: int) -> list[int]:
        found: list[int] = np.flatnonzero(self.optional[child]).tolist()
        return found

    def room(self, child: int) -> int:
        """How many optional parents the child can take."""
        return min(self.max_parents - len(self.required[child]), int(np.count_nonzero(self.optional[child])))
