"""A table's records in order of series and time, and which of them follow each other."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fastbn._data.cells import Cells, Column
from fastbn._data.clock import Clock, Floats
from fastbn._data.coding import Gaps
from fastbn._data.columns.states import by_label
from fastbn._data.columns.survey import Survey
from fastbn._data.moments import parse_date
from fastbn._data.report import Report
from fastbn._data.series.times import Times, checked_readings
from fastbn._runtime.errors import InputError
from fastbn._runtime.wording import quoted

Records = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Timeline:
    """`order` lists records by series and then by time. The other arrays have an entry for each of those.

    `series` are numbered from 0. `linked` says whether a record comes just one step after the one before it.
    `subjects` has each series' name, if a column gives them.
    """

    clock: Clock
    order: Records
    series: NDArray[np.intp]
    times: NDArray[np.float64]
    linked: NDArray[np.bool_]
    subjects: tuple[str, ...] = ()

    @cached_property
    def depth(self) -> NDArray[np.intp]:
        """How many steps back from each record there is no hole."""
        places = np.arange(len(self.order))
        return places - np.maximum.accumulate(np.where(self.linked, 0, places))

    @property
    def series_count(self) -> int:
        return len(np.unique(self.series))

    @property
    def holes(self) -> int:
        return int(np.sum(~self.linked)) - self.series_count

    def earlier(self, lag: int, records: int) -> Records:
        """For each of the table's records, the one that is `lag` steps before it, or -1."""
        places = np.flatnonzero(self.depth >= lag)
        found = np.full(records, -1, np.intp)
        found[self.order[places]] = self.order[places - lag]
        return found

    def among(self, kept: NDArray[np.bool_]) -> "Timeline":
        """The timeline of a table of just the `kept` records, in which each of the others leaves a hole."""
        stays = kept[self.order]
        linked = self.linked & np.append(False, stays[:-1])
        order = (np.cumsum(kept) - 1)[self.order[stays]]
        return replace(
            self, order=order, series=self.series[stays], times=self.times[stays], linked=linked[stays]
        )

    def placed(self, clock: Clock, is_history: bool = False) -> tuple[Floats, Floats, list[str]]:
        """Each record's position on a network's clock, and its time; and notes on what had to be assumed.

        With no time column, a table is taken to start where the network's rows did. But one of a single
        series that is shorter than those comes right after them or, if it is a history, ends with them.
        """
        if self.clock.time is not None and clock.time is not None:
            return clock.positions(self.times), self.times, []
        places = np.arange(len(self.order), dtype=np.float64)
        steps = self.times if self.clock.time is None else places - np.searchsorted(self.series, self.series)
        positions, notes = steps.copy(), []
        if (clock.series is None or clock.time is not None) and positions.max() < (clock.last or 0):
            positions += (clock.last or 0) + (-positions.max() if is_history else 1)
            notes.append(
                f"With no time column, these rows were taken to {'end with' if is_history else 'follow'} "
                "those that the network learned from, for its seasons and its trend. If they do not, give "
                "the series from its first row."
            )
        return positions, clock.after(clock.origin or 0, positions), notes


def read_timeline(
    cells: Cells, clock: Clock, report: Report, case: str, dates: str | None = None, settled: bool = False
) -> Timeline:
    """The order of all rows but the empty ones. Unless the clock is `settled`, its step is found here."""
    columns = dict(zip(cells.variable_names(), cells.columns, strict=True))
    records = np.flatnonzero(~cells.spacers())
    names, series = list[str](), np.zeros(cells.records, np.intp)
    if clock.series is not None:
        names, series = series_of(columns[clock.series], case, report)
        if (blank := columns[clock.series].blank()[records]).any():
            raise InputError(
                f"Column {quoted(clock.series)} names no series at "
                f"{cells.at(int(records[blank.argmax()]))}. Fill it in, or remove the row."
            )
    if clock.time is None:
        order = records[np.argsort(series[records], kind="stable")]
        numbers = np.unique(series[order], return_inverse=True)[1]
        steps = np.arange(len(order)) - np.searchsorted(numbers, numbers)
        return _named(Timeline(clock, order, numbers, steps.astype(np.float64), steps > 0), names, series)

    survey = Survey(columns[clock.time], cells, None, Gaps(), dates)
    found = checked_readings(survey, cells, records)
    if clock.origin is not None:  # a short history cannot show which reading is meant
        found.sort(key=lambda times: times.dates != clock.dates)
    lines = [ordered(clock, records, series, times, settled) for times in found]
    line = max(lines, key=_regularity)
    if survey.meaning.doubt and (len(lines) == 1 or _regularity(lines[0]) == _regularity(lines[1])):
        if survey.meaning.kind == "date" and not settled and not len(repeats(line)):
            _refuse_guess(lines, survey)
        report.add(*survey.meaning.doubt)
    if len(twice := repeats(line)):
        first, second = line.order[twice[0] : twice[0] + 2].tolist()
        within = "" if clock.series is None else f" in the series {quoted(columns[clock.series].text(first))}"
        raise InputError(
            f"The time {quoted(survey.column.text(first))} is repeated{within}, at {cells.place(first)} and "
            f"{cells.at(second)}. If the rows are of different subjects, "
            "name the column that tells them apart as series. "
            "If another column has the hour, list both in time."
        )
    return _named(line, names, series)


def _named(line: Timeline, names: Sequence[str], series: NDArray[np.intp]) -> Timeline:
    if line.clock.series is None:
        return line
    firsts = line.order[np.diff(line.series, prepend=-1) > 0]
    return replace(line, subjects=tuple(names[number] for number in series[firsts].tolist()))


def _refuse_guess(lines: Sequence[Timeline], survey: Survey) -> None:
    """Day first or month first: the two give another step, or another order."""
    regular = lines[0].clock.step is not None
    if regular or not np.array_equal(lines[0].order, lines[1].order):
        example = min(text for text in survey.texts if parse_date(text, "dmy") != parse_date(text, "mdy"))
        raise InputError(
            f"The dates in {quoted(survey.column.name)}, such as {quoted(example)}, are ambiguous: they are "
            f"{'regular' if regular else 'irregular'} both with the day first and with the month first. "
            'Set dates to "dmy" or "mdy".'
        )


def series_of(column: Column, case: str, report: Report) -> tuple[list[str], NDArray[np.intp]]:
    """The names, spelt as labels are, and each record's number among them."""
    column = column.spelt()
    rows = np.bincount(column.index, minlength=len(column.cleaned)).tolist()
    names, numbers = by_label(column.name, column.cleaned, rows, case, report)
    return names, np.array(numbers, np.intp).take(column.index)


def ordered(
    clock: Clock, records: Records, series: NDArray[np.intp], times: Times, settled: bool = False
) -> Timeline:
    order = records[np.lexsort((times.values[records], series[records]))]
    numbers, values = np.unique(series[order], return_inverse=True)[1], times.values[order]
    same = np.diff(numbers) == 0
    clocks: Sequence[Clock] = [clock := replace(clock, dates=times.dates)]
    if not settled:
        clocks = clock.fitted(values, same, bool(times.dates)) or [replace(clock, step=None, days=None)]
    lines = (Timeline(c, order, numbers, values, np.append(False, same & c.follows(values))) for c in clocks)
    return max(lines, key=_regularity)


def repeats(line: Timeline) -> NDArray[np.intp]:
    """The places in the order at which the next record has the same series and time."""
    return np.flatnonzero((np.diff(line.series) == 0) & (np.diff(line.times) == 0))


def _regularity(line: Timeline) -> tuple[bool, int]:
    return line.clock.step is not None, int(line.linked.sum())
