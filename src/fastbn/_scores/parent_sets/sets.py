"""Scored parent sets: all that a search needs to know of a table."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fastbn._graph.parameters import family_parameters
from fastbn._runtime.errors import LimitError
from fastbn._runtime.memory import size_text
from fastbn._scores.parent_sets.ranking import first_allowed, masks_of, members_of, ranked

Floats = NDArray[np.float64]
Ints = NDArray[np.int32]
Indices = NDArray[np.intp]

BYTES_PER_SET = 250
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
        cls,
        families: Sequence[tuple[Floats, Ints, Ints]],
        arities: Sequence[int],
        tolerance: float,
        states: Sequence[int] = (),
    ) -> "ParentSets":
        """From each child's scores, set sizes and members. As children, some may have fewer `states`."""
        counts = [len(own[0]) for own in families]
        scores, parameters = np.empty(sum(counts)), np.empty(sum(counts))
        sizes = np.empty(sum(counts), np.int32)
        members = np.empty(sum(len(own[2]) for own in families), np.int32)
        factors, first, start = np.array(arities, float), 0, 0
        for own, arity, count in zip(families, states or arities, counts, strict=True):
            part = slice(first, first + count)
            arrays = list(map(np.ascontiguousarray, own, (np.float64, np.int32, np.int32)))
            ranked(arrays, factors, tolerance, scores[part], parameters[part], sizes[part], members[start:])
            parameters[part] = family_parameters(arity, parameters[part])
            first, start = first + count, start + len(own[2])
        children = np.repeat(np.arange(len(families), dtype=np.int32), counts)
        return cls(len(families), children, scores, parameters, sizes, _starts(sizes), members, tolerance)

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

    @cached_property
    def masks(self) -> NDArray[np.uint64]:
        """Each set's parents as bits, for up to 64 variables."""
        return masks_of(self)

    def parents(self, index: int) -> tuple[int, ...]:
        return tuple(self.members[self.starts[index] : self.starts[index + 1]].tolist())

    def best_under(self, order: Sequence[int]) -> list[int]:
        """Each child's best set whose parents come before it. The order must leave every child one."""
        return first_allowed(self, order)

    def take(self, indices: Indices) -> "ParentSets":
        starts = _starts(self.sizes[indices])
        return ParentSets(
            self.variables,
            self.children[indices],
            self.scores[indices],
            self.parameters[indices],
            self.edges[indices],
            starts,
            members_of(self, np.ascontiguousarray(indices, np.int64), starts[-1]),
            self.tolerance,
        )


def _starts(sizes: NDArray[np.integer]) -> NDArray[np.int64]:
    return np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])
