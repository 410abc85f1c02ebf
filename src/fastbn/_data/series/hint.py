"""Whether a table that was read as independent rows is plainly a time series."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from fastbn._data.cells import Cells
from fastbn._data.clock import Clock
from fastbn._data.coded import CodedTable
from fastbn._data.coding import GAP, Gaps
from fastbn._data.columns.dependence import dependence, joint_counts
from fastbn._data.columns.identifiers import words_of
from fastbn._data.columns.survey import Survey
from fastbn._data.report import Report
from fastbn._data.series.time_parts import with_time
from fastbn._data.series.timeline import Timeline, ordered, repeats, series_of
from fastbn._data.series.times import readings
from fastbn._runtime.errors import InputError
from fastbn._runtime.wording import named, quoted

_TIME_WORD = re.compile(
    r"t|(?:time|timestamp|timestep|date|step|period|wave|year|quarter|month|week|day|hour|minute|second)s?"
)
_LEAST_ROWS = 20
_MOST_PAIRS = 5000
_MOST_TRIED = 4
_MOST_VARIABLES = 100
_MOST_STATES = 50
_PLAIN = 5.0  # nats past BIC's penalty
_LEAST_INFORMATION = 0.02  # nats a row


def suggest_lags(
    surveys: Sequence[Survey], kept: NDArray[np.bool_], data: CodedTable, cells: Cells
) -> str | None:
    """A note, if there are regular times and rows depend on the ones before. `data` has those `kept`."""
    if kept.sum() < _LEAST_ROWS:
        return None
    clocks = [survey for survey in surveys if _may_be_time(survey)]
    of_time = {survey.column.name for survey in clocks}
    others = [name for name in data.variables if name not in of_time]
    for survey, option in _times(clocks[:_MOST_TRIED], cells):
        for line in _timelines(survey, surveys, np.flatnonzero(kept)):
            if led := _led_by_their_past(data.select(others[:_MOST_VARIABLES]), line.among(kept)):
                series = "" if line.clock.series is None else f", and series to {quoted(line.clock.series)}"
                return (
                    f"In order of {quoted(survey.column.name)}, rows depend on the ones before, as in "
                    f"{named(led, 3)}, but they were taken as independent. For a time series, set lags to 1 "
                    f"or more and time to {option}{series}."
                )
    return None


def _times(clocks: Sequence[Survey], cells: Cells) -> Iterator[tuple[Survey, str]]:
    """Each way to tell the time, and its option. Columns whose cells repeat may tell it together."""
    parts = [survey.column.name for survey in clocks if survey.distinct < cells.records]
    if len(parts) > 1:
        with suppress(InputError):
            joined = Survey(with_time(cells, parts)[0].columns[-1], cells, None, Gaps(), None)
            if joined.distinct == cells.records:
                yield joined, f"[{', '.join(map(quoted, parts))}]"
    yield from ((survey, quoted(survey.column.name)) for survey in clocks)


def _may_be_time(survey: Survey) -> bool:
    named_so = any(map(_TIME_WORD.fullmatch, words_of(survey.column.name)))
    return (named_so or survey.meaning.kind in ("date", "time")) and not survey.empty


def _may_be_names(survey: Survey) -> bool:
    return survey.column.numbers is None or survey.column.numbers[0].is_integer()


def _timelines(time: Survey, surveys: Sequence[Survey], records: NDArray[np.intp]) -> Iterator[Timeline]:
    """The regular timelines: of one series, or of those of a column that makes a nearly full panel."""
    for times in readings(time):
        if not np.isfinite(values := times.values[records]).all() or (moments := len(np.unique(values))) < 3:
            return
        subjects: list[Survey | None] = [None]
        if moments < len(records):
            subjects = [
                s
                for s in surveys
                if s is not time and _may_be_names(s) and 1 <= s.distinct * moments / len(records) <= 2
            ]
        for subject in subjects[:_MOST_TRIED]:
            series = np.zeros(len(times.values), np.intp)
            if subject:
                series = series_of(subject.column, "auto", Report())[1]
            line = ordered(
                Clock(time.column.name, subject.column.name if subject else None), records, series, times
            )
            if line.clock.step is not None and not len(repeats(line)):
                yield line


def _led_by_their_past(data: CodedTable, line: Timeline) -> list[str]:
    places = np.flatnonzero(line.linked)[:_MOST_PAIRS]
    led = []
    for (name, coding), codes in zip(data.codings.items(), data.codes, strict=True):
        before, after = codes[line.order[places - 1]], codes[line.order[places]]
        known = (before != GAP) & (after != GAP)
        # What never changes belongs to the subject, and says nothing of time.
        if len(coding.labels) <= _MOST_STATES and (before != after)[known].any():
            gain = dependence(joint_counts(before[known], after[known]))
            if gain > max(_PLAIN, _LEAST_INFORMATION * len(places)):
                led.append(name)
    return led
