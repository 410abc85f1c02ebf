"""A table whose cells are coded as states, or kept as numbers: what is inside a `Dataset`."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from types import EllipsisType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastbn._data.cells import Column
from fastbn._data.clock import Clock
from fastbn._data.coding import GAP, Coding
from fastbn._data.labels import unused_name
from fastbn._data.report import says_numbers_are_kept
from fastbn._runtime.errors import suggestion
from fastbn._runtime.wording import listed, named

TREND, SERIES = "trend()", "series()"

_ABSENT = {
    "empty": "has no values: every cell of its column is a gap.",
    "unreadable": "was left out: its cells are not labels or numbers.",
}


@dataclass(frozen=True)
class CutRule:
    """How cuts are learned: `count` quantile bins, or at `most` so many that predict a `target`.

    For `every_bin`, the count is reached even where one value is common.
    """

    count: int
    every_bin: bool = False
    most: int | None = None
    target: str | None = None
    continuous: bool = False


@dataclass(frozen=True, eq=False)
class Uncut:
    """The value behind each record's bin, with NaN for a gap, and the rule that chose the cuts."""

    values: NDArray[np.float64]
    rule: CutRule


@dataclass(frozen=True, eq=False, repr=False)
class CodedTable:
    """`codes` has one row for each variable and one column for each record.

    A cell is a position in the variable's labels, or `GAP` where gaps were kept for EM. A continuous variable
    has codes too: its bins, through which a discrete child sees it.
    """

    codings: Mapping[str, Coding]
    codes: NDArray[np.uint16]
    weights: NDArray[np.float64] | None = None  # each record's count
    notes: Sequence[str] = ()
    # Each continuous variable's value in each record; NaN for a gap, whose code is `GAP` or `(missing)`.
    numbers: Mapping[str, NDArray[np.float64]] = field(default_factory=dict)
    # For each variable that was ever set by an experiment, the records in which it was.
    interventions: Mapping[str, NDArray[np.bool_]] = field(default_factory=dict)
    # Given variables, such as {"X[t-1]": ("X", 1)}. Those of the clock, such as "trend()", have lag 0.
    # With lags, each record also has a series, numbered from 0, and a time, and they are in order of those.
    lagged: Mapping[str, tuple[str, int]] = field(default_factory=dict)
    series: NDArray[np.intp] | None = None
    times: NDArray[np.float64] | None = None
    clock: Clock | None = None
    wandering: tuple[str, ...] = ()  # the numbers that move as random walks do
    growing: tuple[str, ...] = ()  # those whose steps are shares of their level
    demanded: tuple[str, ...] = ()  # the clock's terms that are parents whether or not they pay
    uncut: Mapping[str, Uncut] = field(default_factory=dict)  # only for effects, and folds, which cut anew
    left_out: Mapping[str, str] = field(default_factory=dict)  # columns, each with the rule that left it out
    missing: str = "state"  # as the option of that name
    numbers_unasked: bool = False  # whether `continuous=None` chose them, so that bins may stand in

    def __post_init__(self) -> None:
        """Kernels read the arrays in place, and take the continuous variables in the order of the columns."""
        numbers = (name for name in self.codings if name in self.numbers)
        vars(self).update(
            codings=dict(self.codings),
            codes=np.ascontiguousarray(self.codes, np.uint16),
            notes=tuple(self.notes),
            numbers={name: np.ascontiguousarray(self.numbers[name], np.float64) for name in numbers},
        )

    @cached_property
    def variables(self) -> tuple[str, ...]:
        return tuple(self.codings)

    @cached_property
    def continuous(self) -> tuple[str, ...]:
        return tuple(self.numbers)

    @cached_property
    def states(self) -> dict[str, tuple[str, ...]]:
        return {name: coding.labels for name, coding in self.codings.items() if name not in self.numbers}

    @property
    def clock_terms(self) -> list[str]:
        """Its seasons, its trend and its series."""
        return clock_terms(self.lagged)

    @property
    def node_count(self) -> int:
        """For the price of an edge, which must not depend on whether the clock's terms become nodes."""
        return len(self.variables) - len(self.clock_terms)

    @property
    def seasons(self) -> list[str]:
        """Those that are numbers: phases, which no line may be fitted to."""
        return [name for name in self.numbers if self.codings[name].period]

    @property
    def unlike_lines(self) -> list[str]:
        """The clock's terms that even the linear model does not take as it takes a column."""
        return [name for name in self.clock_terms if name != TREND]

    @cached_property
    def walks(self) -> dict[str, int]:
        """The numbers that wander, and the trend, each numbered from 1. A variable's lags have its number."""
        number = {name: place for place, name in enumerate((*self.wandering, TREND), 1)}
        sources = {name: self.lagged.get(name, (name,))[0] for name in self.numbers}
        return {name: number[source] for name, source in sources.items() if source in number}

    def without(self, names: Collection[str]) -> "CodedTable":
        return self.select(name for name in self.variables if name not in names) if names else self

    @property
    def rows(self) -> float:
        total = float(self.codes.shape[1] if self.weights is None else self.weights.sum())
        return int(total) if total.is_integer() else total

    def take(
        self, records: ArrayLike, weights: NDArray[np.float64] | EllipsisType | None = ...
    ) -> "CodedTable":
        """The records at these positions, or where this mask is true.

        They keep their weights unless `weights` is given: one for each record taken, or None for none.
        """
        chosen = np.asarray(records)
        places = np.flatnonzero(chosen) if chosen.dtype == np.bool_ else chosen.astype(np.intp, copy=False)

        def taken(values: NDArray[Any] | None) -> NDArray[Any] | None:
            return None if values is None else values.take(places)

        return self.replace(
            codes=self.codes.take(places, axis=1),
            weights=taken(self.weights) if weights is ... else weights,
            numbers={name: values.take(places) for name, values in self.numbers.items()},
            interventions={
                name: part
                for name, was_set in self.interventions.items()
                if (part := was_set.take(places)).any()
            },
            uncut={name: replace(own, values=own.values.take(places)) for name, own in self.uncut.items()},
            series=taken(self.series),
            times=taken(self.times),
        )

    def select(self, names: Iterable[str]) -> "CodedTable":
        """Just these variables, in this order."""
        places = {name: place for place, name in enumerate(self.codings)}
        codings = {name: self.codings[name] for name in names}

        def selected(values: Mapping[str, Any]) -> dict[str, Any]:
            return {name: values[name] for name in codings if name in values}

        return self.replace(
            codings=codings,
            codes=self.codes[[places[name] for name in codings]],
            numbers=selected(self.numbers),
            interventions=selected(self.interventions),
            uncut=selected(self.uncut),
            lagged=selected(self.lagged),
        )

    def replace(self, **changes: Any) -> "CodedTable":
        return replace(self, **changes)

    def labelled_for(self, user: str) -> "CodedTable":
        """With bins in place of the numbers that nobody asked for, since this `user` takes only labels."""
        if not (self.numbers_unasked and self.numbers):
            return self
        own = self.without(self.clock_terms).numbers
        columns = named(dict.fromkeys(self.lagged.get(name, (name,))[0] for name in own))
        notes = [note for note in self.notes if not says_numbers_are_kept(note)]
        notes.append(f"Binned {columns}, because {user} takes only labels. Change the bins with bins.")
        return self.replace(numbers={}, notes=notes, numbers_unasked=False)

    def lined_for(self, user: str) -> "CodedTable":
        """Without seasons and levels, since this `user` takes only plain lines."""
        if not (others := self.unlike_lines):
            return self
        note = f"Left out {listed(others)}, because {user} takes only lines. The default score has them."
        return self.without(others).replace(notes=(note, *self.notes))

    def why_absent(self, name: str) -> str:
        """The end of a sentence about a name that is no variable, after "which"."""
        if name.rpartition("[t-")[0] in self.codings:
            return "is not a column. To make it, read the table with enough lags."
        if name.startswith(("season(", TREND, SERIES)):
            return "was not offered. Ask for it with lags, and seasons, trend or levels."
        if name not in self.left_out:
            return f"is not a column.{suggestion(name, self.codings)}"
        return _ABSENT.get(
            self.left_out[name], "was left out as an identifier. To keep it, name it in columns."
        )

    def columns(self) -> list[Column]:
        """The labels and numbers as cells; `GAP` is a null."""
        return [
            Column.of_numbers(name, self.numbers[name])
            if name in self.numbers
            else Column(name, [*coding.labels, None], np.minimum(codes, len(coding.labels)), declared=True)
            for (name, coding), codes in zip(self.codings.items(), self.codes, strict=True)
        ]

    def named_weights(self) -> tuple[str, NDArray[np.float64]] | None:
        return None if self.weights is None else (unused_name("count", self.codings), self.weights)


def clock_terms(lagged: Mapping[str, tuple[str, int]]) -> list[str]:
    return [name for name, (_, lag) in lagged.items() if not lag]


def has_gaps(data: CodedTable) -> bool:
    """Whether any cell was kept as unknown, for EM."""
    return bool(data.codes.max() == GAP)
