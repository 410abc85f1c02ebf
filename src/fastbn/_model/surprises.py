"""The cells of a table, ranked by how little the rest of their rows would lead one to expect them."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple, Self, overload

import numpy as np
from numpy.typing import NDArray

from fastbn._model.normal import Floats
from fastbn._model.questions.answers import Columns, Tabular
from fastbn._runtime.stored import Stored
from fastbn._runtime.wording import counted, resolved

_SHOWN = 10
_TIE = 1 + 1e-9


@dataclass(frozen=True)
class Surprise(Stored):
    """One cell.

    Attributes:
        row: its position in the table, from 0.
        value: its number, or its label.
        expected: the mean, or the likeliest label, given the rest of the row.
        p_value: the chance of a number as far out in either tail, or of a label that is no likelier.
    """

    row: int
    variable: str
    value: float | str
    expected: float | str
    p_value: float


class Judged(NamedTuple):
    """Some cells of one variable. `texts` are its labels, and any others that the cells have."""

    rows: NDArray[np.intp]
    values: Floats
    expected: Floats
    log_chances: Floats
    is_number: bool
    texts: Sequence[str]
    are_texts: NDArray[np.bool_]  # for each value, whether it is a place in `texts`


@dataclass(frozen=True, eq=False, repr=False)
class Surprises(Tabular, Sequence[Surprise]):
    """A sequence of cells, the least likely first. Get one from `Network.surprises`."""

    _names: tuple[tuple[str, bool, tuple[str, ...]], ...]  # with whether each is a number, and its texts
    _cells: NDArray[Any]

    @classmethod
    def ranked(cls, found: Mapping[str, Judged]) -> Self:
        """Ties keep the order of the variables, and then of the rows."""
        kinds = [("variable", "i4"), ("row", "i8"), ("value", "f8"), ("is_text", "?"), ("expected", "f8")]
        cells, start = np.empty(sum(len(own.rows) for own in found.values()), [*kinds, ("log", "f8")]), 0
        for place, own in enumerate(found.values()):
            parts = place, own.rows, own.values, own.are_texts, own.expected, own.log_chances
            for field, part in zip(cells.dtype.names or (), parts, strict=True):
                cells[field][start : start + len(own.rows)] = part
            start += len(own.rows)
        names = tuple((name, own.is_number, tuple(own.texts)) for name, own in found.items())
        return cls(names, cells[np.argsort(cells["log"], kind="stable")])

    def __len__(self) -> int:
        return len(self._cells)

    @overload
    def __getitem__(self, index: int) -> Surprise: ...
    @overload
    def __getitem__(self, index: slice) -> Self: ...
    def __getitem__(self, index: int | slice) -> Surprise | Self:
        if isinstance(index, slice):
            return replace(self, _cells=self._cells[index].copy())
        return Surprise(*self._values(*self._cells[index].item()))

    def __iter__(self) -> Iterator[Surprise]:
        return (Surprise(*self._values(*cell.item())) for cell in self._cells)

    def __repr__(self) -> str:
        more = [f"and {counted(len(self) - _SHOWN, 'more cell')}"] * (len(self) > _SHOWN)
        return "\n".join([*self[:_SHOWN]._lines(), *more]) or "<Surprises: no cells>"

    def _lines(self) -> Iterator[str]:
        for own in self:
            value, expected = f'"{own.value}"', f'"{own.expected}"'
            if not isinstance(own.value, str):
                value = f"{own.value:.15g}"
            if not isinstance(own.expected, str):
                expected = resolved(
                    own.expected, 0 if isinstance(own.value, str) else own.value - own.expected, 4
                )
            chance = f"p = {own.p_value:.2g}"
            yield f"row {own.row}: {own.variable} is {value}, where {expected} was expected ({chance})"

    def _columns(self) -> Columns:
        columns = [*zip(*(self._values(*cell) for cell in self._cells.tolist()), strict=True)] or [()] * 5
        return {field.name: list(column) for field, column in zip(fields(Surprise), columns, strict=True)}

    def _values(self, place: int, row: int, value: float, is_text: bool, mean: float, log: float) -> Any:
        name, is_number, texts = self._names[place]
        expected = mean if is_number else texts[int(mean)]
        return row, name, texts[int(value)] if is_text else value, expected, math.exp(log)


def label_chances(posteriors: Floats, states: NDArray[np.intp]) -> Floats:
    """For each row, the log of the share of the states that are no likelier than its own."""
    own = np.take_along_axis(posteriors, states[:, np.newaxis], 1)
    totals = np.maximum(posteriors.sum(axis=1), 1e-300)
    with np.errstate(divide="ignore"):
        return np.asarray(np.log((posteriors * (posteriors <= own * _TIE)).sum(axis=1) / totals))
