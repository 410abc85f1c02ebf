"""New rows, coded as a network's own variables were. No column rule applies, and no record is lost."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from fastbn._data.cells import Cells, Column
from fastbn._data.clock import Clock
from fastbn._data.coded import SERIES, clock_terms
from fastbn._data.coding import GAP, Coding, Gaps
from fastbn._data.columns.interventions import read_interventions
from fastbn._data.columns.matching import check_finite, match
from fastbn._data.columns.weights import read_weights
from fastbn._data.dataset import coded_in
from fastbn._data.labels import cleaned, folded
from fastbn._data.options import FileOptions, checked_na_values, checked_names, split_file_options
from fastbn._data.report import Report
from fastbn._data.series.frame_index import clock_from_index
from fastbn._data.series.terms import term_states, term_values
from fastbn._data.series.time_parts import JOINT, with_time
from fastbn._data.series.timeline import Timeline, read_timeline
from fastbn._data.sources.tables import read_cells
from fastbn._data.write import write_columns
from fastbn._runtime.errors import InputError
from fastbn._runtime.files import PathLike
from fastbn._runtime.wording import counted, listed, named, quoted

_Numbers = Mapping[str, NDArray[np.float64]]


@dataclass(frozen=True, eq=False)
class Recoded:
    """`codes` and `blank` have one row for each of `codings`, and one column for each record.

    A code is `GAP` where the cell is blank (even if the variable has a gap state), where its label is
    unknown, and where the column is `absent`. `blank` is true only in the first case. `places` gives each
    variable's column in `cells`. `numbers` has each continuous variable's values, with NaN for `GAP`.

    Lagged variables that have no column are made along the `timeline`, and are `GAP` where it does not reach.
    `windowed` is true for the records whose history is whole.
    """

    codings: Mapping[str, Coding]
    codes: NDArray[np.uint16]
    blank: NDArray[np.bool_]
    absent: tuple[str, ...]
    weights: NDArray[np.float64] | None
    notes: tuple[str, ...]
    cells: Cells
    places: Mapping[str, int]
    numbers: _Numbers
    timeline: Timeline | None
    windowed: NDArray[np.bool_]
    interventions: Mapping[str, NDArray[np.bool_]]

    def latest(self, lags: int) -> NDArray[np.intp]:
        """The last `lags` records of one series, newest first: where a forecast starts."""
        if (line := self.timeline) is None:  # the lags came as columns, so the rows are in order
            order, run = np.arange(self.cells.records), self.cells.records
        elif line.series_count > 1:
            raise InputError(
                f"A history must be of one series, but {quoted(line.clock.series or '')} names "
                f"{line.series_count:,}. Give the rows of one."
            )
        else:
            order, run = line.order, int(line.depth[-1]) + 1
        if run < lags:
            where = "" if run == len(order) else " after its last hole"
            raise InputError(
                f"The network looks back {counted(lags, 'step')}, so a history needs at least "
                f"{counted(lags, 'row')}, but this has {run:,}{where}."
            )
        return order[::-1][:lags]


def recode(
    source: Any,
    codings: Mapping[str, Coding],
    *,
    weights: str | None = None,
    interventions: str | None = None,
    optional: Iterable[str] = (),
    continuous: Collection[str] = (),
    lagged: Mapping[str, tuple[str, int]] | None = None,
    clock: Clock | None = None,
    verbatim: bool = False,
    is_history: bool = False,
    **options: Unpack[FileOptions],
) -> Recoded:
    """Code any source by column name. An `optional` variable, such as a target, may be absent unremarked.

    Plain numbers lose their spelling unless the cells are kept `verbatim`, to be written again. Rows with no
    times are placed as `Timeline.placed` says, for a table that `is_history` or not.
    """
    spellings = checked_na_values(options.get("na_values"))
    usual_gaps = spellings is None and all(coding.na_values is None for coding in codings.values())
    cells = read_cells(source, numbers=usual_gaps and not verbatim, **split_file_options(options)[0])
    report = Report(cells.doubts, cells.notes)
    coded = coded_in(source)
    counts = coded.weights if coded else None
    lagged = lagged or {}
    places = _places(cells, [*codings, *(name for name, _ in lagged.values() if name not in codings)])
    made = {name: lagged[name] for name in lagged if name not in places and lagged[name][0] in places}
    used = set(places.values())
    terms = [name for name in clock_terms(lagged) if name in codings and name not in places]
    if coded and coded.times is not None:  # its own terms are by another clock
        terms = [name for name in clock_terms(lagged) if name in codings and name != SERIES]
        used |= {coded.variables.index(name) for name in coded.clock_terms}
        places = {name: place for name, place in places.items() if name not in terms}
    if weights is not None:
        column, counts, doubt = read_weights(cells, weights)
        used.add(cells.columns.index(column))
        if doubt:
            report.add(*doubt)
    were_set = coded.interventions if coded else {}
    if interventions is not None:
        names = cells.variable_names()
        place = names.index(checked_names("interventions", [interventions], names)[0])
        used.add(place)
        others = set(names).difference(codings)
        were_set = read_interventions(cells.columns[place], cells, codings, others, Gaps(spellings), report)
    line, stamps, windowed = None, None, np.ones(cells.records, np.bool_)
    if made or (terms and not (coded and coded.times is not None)):
        line = timeline_of(cells, clock or Clock(), report, next(iter(codings.values())).case)
        timing = {line.clock.time, line.clock.series, *(line.clock.time or "").split(JOINT)}
        used |= {place for place, name in enumerate(cells.variable_names()) if name in timing}
        windowed = line.earlier(max((lag for _, lag in made.values()), default=0), cells.records) >= 0
    elif coded and coded.times is not None and coded.series is not None and terms:
        order = np.arange(cells.records)
        stamps = Timeline(coded.clock or Clock(), order, coded.series, coded.times, order > 0)

    codes = np.full((len(codings), cells.records), GAP, np.uint16)
    blank = np.zeros(codes.shape, np.bool_)
    numbers = {name: np.full(cells.records, np.nan) for name in codings if name in continuous}
    matches, unseen = {}, []
    for row, (name, coding) in enumerate(codings.items()):
        present, lag = made.get(name, (name, 0))
        if present not in places:
            continue
        if present not in matches:
            found = matches[present] = match(
                cells.columns[places[present]], coding, cells, spellings, name in numbers
            )
            if name in numbers and found.values is not None:
                check_finite(found.values, found.column, cells)
            report.add_gap_codes(present, found.gap_codes)
            if found.unseen:
                fault = "is a number, but holds" if name in numbers else "has no state for"
                unseen.append(
                    (f"{quoted(present)} {fault} {named(found.unseen, 5)}", int(found.unknown.sum()))
                )
        found = matches[present]
        into: Any = slice(None)
        out_of: Any = into
        if line is not None and lag:
            earlier = line.earlier(lag, cells.records)
            into, out_of = earlier >= 0, earlier[earlier >= 0]
        codes[row, into], blank[row, into] = found.codes[out_of], found.blank[out_of]
        if name in numbers and found.values is not None:
            numbers[name][into] = found.values[out_of]

    for name in terms:
        row, along = list(codings).index(name), line or stamps
        assert along is not None
        values = _term(name, codings[name], along, clock or Clock(), is_history, report)
        codes[row, along.order] = values if name == SERIES else term_states(codings[name], values)
        if name in numbers:
            numbers[name][along.order] = values
    if unseen:
        times = counted(sum(count for _, count in unseen), "cell")
        report.doubt(f"{listed(fault for fault, _ in unseen)}: {times} treated as unknown.")
    absent = tuple(name for name in codings if name not in places and name not in (*made, *terms))
    if needed := [name for name in absent if name not in set(optional)]:
        report.doubt(f"There is no column for {named(needed)}: treated as unknown.")
    if extra := [name for place, name in enumerate(cells.names) if place not in used and cleaned(name)]:
        report.say(f"Did not use {named(extra)}: not in the network.")
    places = {name: place for name, place in places.items() if name in codings}
    notes = tuple(dict.fromkeys(report.notes()))
    return Recoded(
        dict(codings), codes, blank, absent, counts, notes, cells, places, numbers, line, windowed, were_set
    )


def write_filled(
    recoded: Recoded, fills: NDArray[np.uint16], path: PathLike | None = None, numbers: _Numbers | None = None
) -> None:
    """Write the table with each blank replaced by its state in `fills`, which is shaped like `codes`.

    A continuous variable's blanks are replaced by its `numbers`, where those are not NaN. Every other cell
    stays as it was. A variable with no column is added at the end, if it has fills. A path of None or "-" is
    standard output.
    """
    columns = list(recoded.cells.columns)
    for (name, coding), blank, states in zip(recoded.codings.items(), recoded.blank, fills, strict=True):
        if name in recoded.numbers:
            filled = Column.of_numbers(name, (numbers or recoded.numbers)[name])
        else:
            filled = Column.of_index(name, [*coding.labels, None], np.minimum(states, len(coding.labels)))
        if name in recoded.places:
            columns[recoded.places[name]] = _patched(
                columns[recoded.places[name]], filled, blank & ~filled.blank()
            )
        elif name in recoded.absent and not filled.blank().all():
            columns.append(filled)
    write_columns(columns, path)


def _patched(column: Column, filled: Column, where: NDArray[np.bool_]) -> Column:
    if column.numbers is not None and filled.numbers is not None:
        return Column.of_numbers(column.name, np.where(where, filled.numbers, column.numbers))
    column, patch = column.spelt(), filled.take(np.flatnonzero(where))
    index = column.index.astype(np.intp)
    index[where] = patch.index.astype(np.intp) + len(column.texts)
    return Column.of_index(column.name, [*column.texts, *patch.texts], index)


def _term(
    name: str, coding: Coding, line: Timeline, clock: Clock, is_history: bool, report: Report
) -> NDArray[Any]:
    """Along the timeline: a season's or the trend's numbers, or the series' states."""
    if name != SERIES:
        positions, times, notes = line.placed(clock, is_history)
        for note in notes:
            report.doubt(note)
        return term_values(name, clock, positions, times)
    states = [coding.state_of(subject) for subject in line.subjects]
    if new := [subject for subject, state in zip(line.subjects, states, strict=True) if state is None]:
        report.doubt(f"The network has no level for the series {named(new, 5)}: treated as unknown.")
    found = [GAP if state is None else state for state in states] or [GAP]
    return np.take(found, line.series)


def timeline_of(cells: Cells, clock: Clock, report: Report, case: str = "auto") -> Timeline:
    """By the network's clock, as far as the table has its columns."""
    cells = with_time(cells, clock.time)[0]
    if cells.index:
        own = clock.time in (*cells.variable_names(), *(level.name for level in cells.index))
        cells, found = clock_from_index(cells, clock if own else replace(clock, time=None))
        clock = replace(found, time=found.time or clock.time)
    names = cells.variable_names()
    if clock.time is not None and clock.time not in names:
        report.doubt(f"There is no column {quoted(clock.time)}, so the rows were taken in the table's order.")
        clock = Clock(series=clock.series)
    if clock.series is not None and clock.series not in names:
        report.doubt(f"There is no column {quoted(clock.series)}, so the rows were taken as one series.")
        clock = replace(clock, series=None)
    return read_timeline(cells, clock, report, case, settled=True)


def _places(cells: Cells, variables: Collection[str]) -> dict[str, int]:
    """Each variable's column: the one with its name, or else the only one that differs just in case."""
    exact = {name: place for place, name in enumerate(cells.variable_names())}
    places = {name: exact[cleaned(name)] for name in variables if cleaned(name) in exact}
    taken = set(places.values())
    spare: dict[str, list[int]] = {}
    for name, place in exact.items():
        if place not in taken:
            spare.setdefault(folded(name), []).append(place)
    for name in variables:
        if name not in places and len(spare.get(folded(name), ())) == 1:
            places[name] = spare.pop(folded(name))[0]
    if variables and not places:
        raise InputError(
            f"No column of {cells.origin} is a variable of the network. The columns are {named(exact, 5)}, "
            f"and the variables are {named(variables, 5)}."
        )
    return places
