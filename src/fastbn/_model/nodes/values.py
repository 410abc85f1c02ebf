"""The values of some variables in many rows at once."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastbn._data.coded import CodedTable
from fastbn._data.coding import GAP, Coding
from fastbn._model.normal import Floats

States = NDArray[np.integer[Any]]


@dataclass(frozen=True, eq=False)
class Values:
    """Arrays that broadcast against each other. A continuous variable has `numbers`, and its bin as a state.

    The state `GAP` is a cell that is unknown, which no `Conditional` is ever shown. A number that is *blank*
    is known to be so: it is NaN, and has its coding's `(missing)` state.
    """

    codings: Mapping[str, Coding]
    states: dict[str, States] = field(default_factory=dict)
    numbers: dict[str, Floats] = field(default_factory=dict)

    @classmethod
    def of(cls, table: CodedTable) -> "Values":
        return cls(table.codings, dict(zip(table.codings, table.codes, strict=True)), dict(table.numbers))

    def put(self, node: str, values: NDArray[Any]) -> None:
        """Add a discrete node's states, as integers, or a continuous one's numbers, as floats."""
        if values.dtype.kind == "f":
            coding, self.numbers[node] = self.codings[node], values
            bins = np.searchsorted(coding.cuts or (), values)
            values = bins if coding.gap_state is None else np.where(np.isnan(values), coding.gap_state, bins)
        self.states[node] = values

    def given(self, node: str, values: NDArray[Any]) -> "Values":
        """A copy, with these put in."""
        other = Values(self.codings, dict(self.states), dict(self.numbers))
        other.put(node, values)
        return other

    def take(self, nodes: Iterable[str], index: Any) -> "Values":
        """These nodes' arrays, each indexed by `index`."""
        states = {node: self.states[node][index] for node in nodes}
        return Values(self.codings, states, {n: self.numbers[n][index] for n in states if n in self.numbers})

    def flat(self, nodes: Iterable[str], weights: Floats) -> tuple["Values", Floats]:
        """These nodes' arrays and the weights, broadcast and then flattened, without the weights of 0."""
        names = list(nodes)
        arrays: list[Any] = [{n: own[n] for n in names if n in own} for own in (self.states, self.numbers)]
        shape = np.broadcast_shapes(weights.shape, *{a.shape for own in arrays for a in own.values()})
        kept, ones = np.broadcast_to(weights > 0, shape), np.ones(shape, dtype=np.bool_)
        states, numbers = ({name: (array * ones)[kept] for name, array in own.items()} for own in arrays)
        return Values(self.codings, states, numbers), (weights * ones)[kept]

    @classmethod
    def joined(cls, pieces: Sequence["Values"], nodes: Sequence[str]) -> "Values":
        """Flat arrays end to end. A variable that some piece knows only by its bins has only those."""
        states = {node: np.concatenate([piece.states[node] for piece in pieces]) for node in nodes}
        whole = (node for node in nodes if all(node in piece.numbers for piece in pieces))
        return cls(
            pieces[0].codings, states, {v: np.concatenate([p.numbers[v] for p in pieces]) for v in whole}
        )

    def are_known(self, nodes: Iterable[str]) -> NDArray[np.bool_]:
        """For each row, whether none of these is a `GAP`."""
        return np.asarray(np.logical_and.reduce([self.states[node] != GAP for node in nodes]))

    def entries(self, array: Floats, members: Sequence[str]) -> Floats:
        """From an array whose first axes are those of `members`."""
        chosen: Floats = array[tuple(self.states[member] for member in members)]
        return chosen

    def shape(self, members: Iterable[str]) -> tuple[int, ...]:
        """Of an array with an axis for the states of each member."""
        return tuple(len(self.codings[member].labels) for member in members)

    def cells(self, members: Sequence[str], rows: tuple[int, ...]) -> NDArray[np.intp]:
        """Each row's flat position in such an array."""
        cells = np.zeros(rows, dtype=np.intp)
        for member, arity in zip(members, self.shape(members), strict=True):
            cells *= arity
            cells += self.states[member]
        return cells
