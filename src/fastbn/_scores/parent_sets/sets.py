"""Scored parent sets: all that a search needs to know of a table."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fastbn._graph.parameters import family_parameters
from fastbn._runtime.errors import LimitError
from fastbn._runtime.memory import size_text
from fastbn._scores.parent_sets.ranking import by_tie_rule

Floats = NDArray[np.float64]
Ints = NDArray[np.int32]
Indices = NDArray[np.intp]

BYTES_PER_SET = 400
"""At the peak, while sets are sorted and split into components."""


class TooManySets(LimitError):
    def __init__(self, sets: float) -> None:
        self.bytes_needed = sets * BYTES_PER_SET
        super().__init__(
            f"The parent sets would need at least {size_text(self.bytes_needed)} of memory. "
            "Raise memory_limit, or set max_parents."
        )


@dataclass(frozen=True, eq=False)
class ParentSets:
    """Set i belongs to `children[i]`, and has the parents `members[starts[i]:starts[i + 1]]`, rising.

    Sets are sorted by child, and each child's by falling score. Scores within `tolerance` tie, and then the
    simplest comes first.
    """

    variables: int
    children: Ints
    scores: Floats
    parameters: Floats
    edges: Ints  # for the tie rule: it also counts parents that a split into components took out
    starts: NDArray[np.int64]
    members: Ints
    tolerance: float

    @classmethod
    def of_families(
        cls, families: Sequence[tuple[Floats, Ints, Ints]], arities: Sequence[int], tolerance: float
    ) -> "ParentSets":
        """From each child's scores, set sizes and members."""
        scores, sizes, members = (np.concatenate(part) for part in zip(*families, strict=True))
        children = np.repeat(np.arange(len(families), dtype=np.int32), [len(own[0]) for own in families])
        configurations = np.ones(len(sizes))
        with np.errstate(over="ignore"):
            np.multiply.at(
                configurations, np.repeat(np.arange(len(sizes)), sizes), np.array(arities, float)[members]
            )
            own = np.split(
                np.minimum(configurations, 1e300), np.searchsorted(children, range(1, len(families)))
            )
            parameters = np.concatenate(list(map(family_parameters, arities, own)))
        unsorted = cls(len(families), children, scores, parameters, sizes, _starts(sizes), members, tolerance)
        return unsorted.take(unsorted._ranking())

    def _ranking(self) -> Indices:
        by_score = np.lexsort((-self.scores, self.children))
        is_lower = np.diff(self.scores[by_score], prepend=np.inf) < -self.tolerance
        # A long run of near ties must not let a set outrank one that is plainly better.
        band = np.floor(self.scores[by_score] / (64 * self.tolerance) + 1 / np.pi)
        rank = np.empty(len(self), dtype=np.int64)
        rank[by_score] = np.cumsum(is_lower | (np.diff(band, prepend=np.inf) != 0))
        names = np.bincount(self.owners, 2.0 ** np.minimum(self.members, 1000), len(self)).astype(float)
        return by_tie_rule(
            rank + len(self) * self.children.astype(np.int64), self.parameters, self.sizes, names
        )

    def __len__(self) -> int:
        return len(self.scores)

    @cached_property
    def sizes(self) -> NDArray[np.int64]:
        return np.diff(self.starts)

    @cached_property
    def first(self) -> NDArray[np.int64]:
        """Child v's sets run from `first[v]` to `first[v + 1]`."""
        return np.searchsorted(self.children, np.arange(self.variables + 1)).astype(np.int64)

    @cached_property
    def owners(self) -> Indices:
        """The set that each entry of `members` belongs to."""
        return np.repeat(np.arange(len(self)), self.sizes)

    def parents(self, index: int) -> tuple[int, ...]:
        return tuple(self.members[self.starts[index] : self.starts[index + 1]].tolist())

    def best_under(self, order: Sequence[int]) -> list[int]:
        """Each child's best set whose parents come before it. The order must leave every child one."""
        position = np.argsort(order)
        is_late = position[self.members] > position[self.children[self.owners]]
        allowed = np.flatnonzero(np.bincount(self.owners[is_late], minlength=len(self)) == 0)
        chosen: list[int] = allowed[np.searchsorted(allowed, self.first[:-1])].tolist()
        return chosen

    def take(self, indices: Indices) -> "ParentSets":
        starts = _starts(self.sizes[indices])
        entries = np.repeat(self.starts[indices] - starts[:-1], self.sizes[indices]) + np.arange(starts[-1])
        return ParentSets(
            self.variables,
            self.children[indices],
            self.scores[indices],
            self.parameters[indices],
            self.edges[indices],
            starts,
            self.members[entries],
            self.tolerance,
        )


def _starts(sizes: NDArray[np.integer]) -> NDArray[np.int64]:
    return np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])
