"""A table as it was given: the text of every cell, with no rule applied yet."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastbn._data.labels import cleaned
from fastbn._data.numerals import decimal_mark

_TEXTS_FOR_MARK = 1000


@dataclass(frozen=True, eq=False)
class Column:
    """Record i holds `texts[index[i]]`, so work on texts is done once for each different one.

    None is a frame's null. Texts may repeat or go unused. If `declared`, they are categories, in order.
    """

    name: str
    texts: Sequence[str | None]
    index: NDArray[np.unsignedinteger[Any]]
    declared: bool = False

    @classmethod
    def of_index(
        cls, name: str, texts: Sequence[str | None], index: NDArray[Any], declared: bool = False
    ) -> "Column":
        """From codes of any integer type, which are stored in the smallest that holds them."""
        return cls(name, texts, index.astype(np.min_scalar_type(len(texts)), copy=False), declared)

    @classmethod
    def of_texts(cls, name: str, texts: Iterable[str | None]) -> "Column":
        positions: dict[str | None, int] = defaultdict(count().__next__)
        index = np.fromiter(map(positions.__getitem__, texts), np.uint32)
        return cls.of_index(name, list(positions), index)

    @cached_property
    def cleaned(self) -> list[str]:
        """The texts without padding; a null is empty."""
        return [cleaned(text) if text else "" for text in self.texts]

    def totals(self, weights: NDArray[np.float64] | None = None) -> NDArray[np.float64]:
        """How many records, or how much weight, each text has."""
        return np.bincount(self.index, weights, len(self.texts)).astype(np.float64, copy=False)

    def holds(self, chosen: Iterable[bool]) -> NDArray[np.bool_]:
        """For each record, whether its text is among those chosen."""
        return np.fromiter(chosen, np.bool_, len(self.texts)).take(self.index)

    def take(self, records: NDArray[np.intp]) -> "Column":
        return replace(self, index=self.index.take(records))


def _row(record: int) -> str:
    return f"row {record + 1:,}"


@dataclass(frozen=True, eq=False)
class Cells:
    """Columns of equal length. `origin` names the table in messages, and `place` names a record."""

    columns: tuple[Column, ...]
    origin: str = "the table"
    notes: tuple[str, ...] = ()
    place: Callable[[int], str] = _row
    typed: bool = True  # from a frame or an array, where a row of nulls is a record and not a spacer
    sep: str | None = None

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @property
    def records(self) -> int:
        return len(self.columns[0].index) if self.columns else 0

    def decimal_for(self, unsure: str) -> str | None:
        """The decimal mark that the other columns imply for a text such as 1,234 or 1.234, if any."""
        # Points between thousands come from the spreadsheets that separate cells by something else.
        return "." if "," not in unsure and self.sep in (None, ",") else self._decimal

    @cached_property
    def _decimal(self) -> str | None:
        marks = {decimal_mark(column.cleaned[:_TEXTS_FOR_MARK]) for column in self.columns} - {None}
        return marks.pop() if len(marks) == 1 else None

    def variable_names(self) -> list[str]:
        """The names without padding. A column that has none is called by its position."""
        names = [cleaned(name) for name in self.names]
        taken = set(names)
        for place in (place for place, name in enumerate(names) if not name):
            names[place] = f"column {place + 1}"
            while names[place] in taken:
                names[place] += "_"
        return names

    def spacers(self) -> NDArray[np.bool_]:
        """For each record, whether it is an empty row of a file."""
        empty: NDArray[np.bool_] = np.full(self.records, not self.typed)
        if len(self.columns) == 1:
            # With no separator to show it, a lone gap is written as "", and that is a record.
            return empty & self.columns[0].holds(
                text is not None and text.isspace() for text in self.columns[0].texts
            )
        for column in self.columns:
            if not empty.any():
                break
            empty &= column.holds(not text for text in column.cleaned)
        return empty

    def take(self, records: ArrayLike) -> "Cells":
        """The records at these positions, or where this mask is true."""
        chosen = np.asarray(records)
        positions = np.flatnonzero(chosen) if chosen.dtype == np.bool_ else chosen.astype(np.intp)
        return replace(self, columns=tuple(column.take(positions) for column in self.columns), place=_row)
