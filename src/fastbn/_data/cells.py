"""A table as it was given: the text of every cell, with no rule applied yet."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import count
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastbn._data.labels import cell_text, cleaned, unused_name
from fastbn._data.limits import FEW_VALUES, MOST_STATES
from fastbn._data.numerals import decimal_mark
from fastbn._runtime.errors import InputError
from fastbn._runtime.wording import quoted

_TEXTS_FOR_MARK = 1000


class NumberTexts(Sequence[str | None]):
    """The texts of plain numbers, each made only when it is asked for. NaN is a null."""

    def __init__(self, values: NDArray[np.float64]) -> None:
        self.values = values

    def __len__(self) -> int:
        return len(self.values)

    def __iter__(self) -> Iterator[str | None]:
        return map(cell_text, self.values.tolist())

    @overload
    def __getitem__(self, place: int) -> str | None: ...
    @overload
    def __getitem__(self, place: slice) -> "NumberTexts": ...
    def __getitem__(self, place: int | slice) -> "str | NumberTexts | None":
        return (
            NumberTexts(self.values[place])
            if isinstance(place, slice)
            else cell_text(self.values.item(place))
        )


@lru_cache(maxsize=1)
def _in_order(records: int) -> NDArray[np.unsignedinteger[Any]]:
    """One index for all the number columns of a table."""
    index = np.arange(records, dtype=np.min_scalar_type(records))
    index.flags.writeable = False
    return index


@dataclass(frozen=True, eq=False)
class Column:
    """Record i holds `texts[index[i]]`, so work on texts is done once for each different one.

    None is a frame's null. Texts may repeat or go unused. If `declared`, they are categories, in order.
    """

    name: str
    texts: Sequence[str | None]
    index: NDArray[np.unsignedinteger[Any]]
    declared: bool = False
    unreadable: str | None = None  # why its cells, which are then all null, cannot be read as labels
    ordered: bool = False  # whether the categories are said to rise, and not merely to be listed
    most_states: int = MOST_STATES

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

    @classmethod
    def of_numbers(cls, name: str, values: ArrayLike) -> "Column":
        """One plain number for each record, with NaN for a gap. No text is made until one is needed."""
        numbers = np.ascontiguousarray(values, dtype=np.float64)
        return cls(name, NumberTexts(numbers), _in_order(len(numbers)))

    @property
    def numbers(self) -> NDArray[np.float64] | None:
        """Each record's value, if the column was made by `of_numbers`."""
        return self.texts.values if type(self.texts) is NumberTexts else None  # isinstance is slow on an ABC

    def renamed(self, name: str) -> "Column":
        """As `dataclasses.replace`, which is slow enough to show in a table of many columns."""
        column = object.__new__(Column)
        vars(column).update(vars(self), name=name)
        return column

    def spelt(self) -> "Column":
        """The same cells as texts, with each number spelt once."""
        if self.numbers is None:
            return self
        distinct, index = np.unique(self.numbers, return_inverse=True)
        return Column.of_index(self.name, list(NumberTexts(distinct)), index)

    def check_readable(self) -> None:
        if self.unreadable:
            raise InputError(
                f"Column {quoted(self.name)} cannot be read: {self.unreadable}. Convert it, or leave it out."
            )

    def text(self, record: int) -> str:
        """One record's text, without padding."""
        return cleaned(self.texts[int(self.index[record])] or "")

    def blank(self) -> NDArray[np.bool_]:
        """For each record, whether its cell is empty."""
        return (
            self.holds(not text for text in self.cleaned) if self.numbers is None else np.isnan(self.numbers)
        )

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
        if self.numbers is not None:
            return Column.of_numbers(self.name, self.numbers.take(records))
        return replace(self, index=self.index.take(records))


def starts_varied(numbers: NDArray[Any]) -> bool:
    """Whether the first few numbers already show that there are many different ones, as most columns do."""
    first = set(numbers[: FEW_VALUES + 4].tolist())
    return len(first) > FEW_VALUES and not math.isnan(sum(first))


def _row(record: int) -> str:
    return f"row {record + 1:,}"


@dataclass(frozen=True, eq=False)
class IndexLevel:
    """One level of a frame's index. It is `read` only if it is wanted, and its name may be empty."""

    name: str
    holds_times: bool
    read: Callable[[], Column]

    def take(self, records: NDArray[np.intp]) -> "IndexLevel":
        return replace(self, read=lambda: self.read().take(records))


@dataclass(frozen=True, eq=False)
class Cells:
    """Columns of equal length. `origin` names the table in messages, and `place` names a record."""

    columns: tuple[Column, ...]
    origin: str = "the table"
    notes: tuple[str, ...] = ()
    place: Callable[[int], str] = _row
    typed: bool = True  # from a frame or an array, where a row of nulls is a record and not a spacer
    sep: str | None = None
    doubts: tuple[str, ...] = ()  # the notes on what may be a misreading; `notes` are routine
    header: tuple[Sequence[str], ...] = ()  # a file's rows of names, as they were written
    index: tuple[IndexLevel, ...] = ()  # a frame's, which is left out unless it orders a time series

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @property
    def records(self) -> int:
        return len(self.columns[0].index) if self.columns else 0

    def at(self, record: int) -> str:
        """Such as `line 7 of survey.csv`."""
        return f"{self.place(record)} of {self.origin}"

    def decimal_for(self, unsure: str) -> str | None:
        """The decimal mark that the other columns imply for a text such as 1,234 or 1.234, if any."""
        # Points between thousands come from the spreadsheets that separate cells by something else.
        return "." if "," not in unsure and self.sep in (None, ",") else self._decimal

    @cached_property
    def _decimal(self) -> str | None:
        samples = (map(cleaned, filter(None, column.texts[:_TEXTS_FOR_MARK])) for column in self.columns)
        marks = set(map(decimal_mark, samples)) - {None}
        return marks.pop() if len(marks) == 1 else None

    def variable_names(self) -> list[str]:
        """The names without padding. A column that has none is called by its position."""
        names = [cleaned(name) for name in self.names]
        taken = set(names)
        for place in (place for place, name in enumerate(names) if not name):
            names[place] = unused_name(f"column {place + 1}", taken)
        return names

    def spacers(self) -> NDArray[np.bool_]:
        """For each record, whether it is an empty row of a file."""
        empty: NDArray[np.bool_] = np.full(self.records, not self.typed)
        if len(self.columns) == 1 and self.columns[0].numbers is not None:
            return np.zeros(self.records, np.bool_)
        if len(self.columns) == 1:
            # With no separator to show it, a lone gap is written as "", and that is a record.
            return empty & self.columns[0].holds(
                text is not None and text.isspace() for text in self.columns[0].texts
            )
        for column in self.columns:
            if not empty.any():
                break
            empty &= column.blank()
        return empty

    def take(self, records: ArrayLike) -> "Cells":
        """The records at these positions, or where this mask is true. Each keeps its place in messages."""
        chosen = np.asarray(records)
        positions = np.flatnonzero(chosen) if chosen.dtype == np.bool_ else chosen.astype(np.intp)
        columns, place = tuple(column.take(positions) for column in self.columns), self.place
        index = tuple(level.take(positions) for level in self.index)
        return replace(self, columns=columns, index=index, place=lambda record: place(int(positions[record])))
