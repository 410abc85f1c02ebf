"""What the clock gives each row: its seasons, its place in the trend, and its series.

These terms are given variables, as lags are, and are listed with them, at lag 0. Among numbers a season is
its phase and the trend counts steps. Among labels both are binned.
"""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from fastbn._data.clock import DAY, Clock, Floats, weekdays
from fastbn._data.coded import SERIES, TREND, CodedTable
from fastbn._data.coding import Coding
from fastbn._data.limits import MOST_STATES
from fastbn._data.numerals import number_text
from fastbn._data.report import Report
from fastbn._data.term_options import Wanted
from fastbn._runtime.errors import InputError, LimitError
from fastbn._runtime.wording import listed, quoted

_SEASON = re.compile(r"season\((day|week|year|\d{1,9}(?:\.\d+)?)\)")
_LENGTHS = {"day": DAY, "week": 7 * DAY, "year": 365 * DAY}
_LEAST_TURNS = {"day": 2, "week": 2, "year": 0.98}  # that the rows must span, for a season that nobody named
_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_FIRST_DAYS = (0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334)
_MOST_PHASES, _PHASE_BINS, _TREND_BINS = 24, 12, 4
_ROWS_A_BIN, _FEWEST_BINS = 200, 6
_FEWEST_ROWS = 20


def offered_terms(wanted: Wanted, table: CodedTable, report: Report) -> list[str]:
    """Those that the score may choose among, for a table with lags."""
    if wanted.nodes is not None:
        return list(wanted.nodes)
    clock, times, series = _timing(table)
    is_long, count = len(times) >= _FEWEST_ROWS, int(series.max()) + 1
    names = list(wanted.seasons or ())
    if wanted.seasons is None and clock.dates and is_long:
        pace, span = clock.pace or math.inf, np.ptp(times)
        names = [
            f"season({name})"
            for name, length in _LENGTHS.items()
            if 1.9 * pace < length <= (span + pace) / _LEAST_TURNS[name]
        ]
    if wanted.trend or (wanted.trend is None and is_long and np.ptp(times) > 0):
        names.append(TREND)
    if wanted.levels or (wanted.levels is None and is_long and 1 < count <= MOST_STATES):
        names.append(SERIES)
    elif wanted.levels is None and count > MOST_STATES:
        report.doubt(
            f"The {count:,} series are past the limit of {MOST_STATES:,} for a level each. If they differ in "
            "level, that can pass for edges: subtract their means."
        )
    names = [name for name in names if name not in table.codings]
    if offered := [name for name in names if name not in wanted.demanded]:
        report.say(
            f"Offered {listed(offered)} as given parents, to be kept where they pay. "
            "Change this with seasons, trend and levels."
        )
    return names


def is_term(name: str) -> bool:
    match = _SEASON.fullmatch(name)
    return name in (TREND, SERIES) or bool(match and (match[1] in _LENGTHS or float(match[1]) >= 2))


def with_terms(
    table: CodedTable,
    names: Iterable[str],
    known: Mapping[str, Coding],
    subjects: Sequence[str] = (),
    case: str = "auto",
) -> CodedTable:
    """The table with these terms, made or made anew, in any `known` codings. `subjects` name its series."""
    clock, times, series = _timing(table)
    positions, codings, numbers = clock.positions(times), dict(table.codings), dict(table.numbers)
    codes, lagged = dict(zip(table.variables, table.codes, strict=True)), dict(table.lagged)
    for name in names:
        lagged[name] = name, 0
        if name == SERIES:
            codings[name], states = _levels(clock, subjects, known.get(name) or Coding((), case=case))
            codes[name] = states[series]
            continue
        values = term_values(name, clock, positions, times)
        codings[name] = own = _coding(name, values)
        if name in known:
            codings[name] = replace(known[name], span=own.span)
        codes[name] = term_states(codings[name], values)
        if table.numbers:
            numbers[name] = values
    return table.replace(codings=codings, codes=np.array([*codes.values()]), numbers=numbers, lagged=lagged)


def term_values(name: str, clock: Clock, positions: Floats, times: Floats) -> Floats:
    """The trend counts steps. A phase is in hours, in days from Monday or from New Year, or in steps."""
    if name == TREND:
        return positions
    if (season := name[len("season(") : -1]) not in _LENGTHS:
        return positions % float(season)
    if not clock.dates:
        raise InputError(
            f'The season "{season}" needs a time column of dates. Name one in time, or give the '
            "season's period in steps, as in seasons=[12]."
        )
    days, seconds = np.divmod(times, DAY)
    if season == "day":
        return seconds / 3600
    if season == "week":
        return weekdays(times).astype(np.float64)
    dates = days.astype(np.int64).astype("datetime64[D]")
    months = dates.astype("datetime64[M]")
    month = months.astype(np.int64) % 12
    if clock.months:  # evenly spaced, and each a little way into its month
        return month * (365 / 12) + 2
    last_days = np.append(_FIRST_DAYS[1:], 365) - 1  # 29 February counts as the 28th
    day = np.minimum(np.take(_FIRST_DAYS, month) + (dates - months).astype(int), last_days[month])
    return np.asarray(day, np.float64)


def meaning(name: str, coding: Coding) -> str:
    """What a term's value is, in words."""
    if name in (TREND, SERIES):
        return "the steps since the first row" if name == TREND else "which series a row is of"
    phases = {"day": "the hour of the day", "week": "the day of the week, from 0 for Monday"}
    phases["year"] = "the day of the year, from 0"
    return phases.get(name[len("season(") : -1], f"the step within each {coding.period or 0:g}, from 0")


def term_states(coding: Coding, values: Floats) -> NDArray[np.uint16]:
    return np.searchsorted(coding.cuts or (), values).astype(np.uint16)


def _timing(table: CodedTable) -> tuple[Clock, Floats, NDArray[np.intp]]:
    if table.clock is None or table.times is None or table.series is None:
        raise InputError("Seasons, a trend and levels need the rows' times. Read the table with lags.")
    return table.clock, table.times, table.series


def _levels(clock: Clock, subjects: Sequence[str], coding: Coding) -> tuple[Coding, NDArray[np.uint16]]:
    """With each subject's state. New ones come after those that `coding` has."""
    if not subjects:
        raise InputError("A level for each series needs series: the column that tells them apart.")
    coding = replace(coding, labels=(*coding.labels, *(s for s in subjects if coding.state_of(s) is None)))
    if len(coding.labels) > MOST_STATES:
        raise LimitError(
            f"{quoted(clock.series or '')} names {len(coding.labels):,} series, but the limit for levels is "
            f"{MOST_STATES:,}. Set levels=False, and subtract each one's mean."
        )
    return coding, np.array([coding.state_of(subject) for subject in subjects], np.uint16)


def _coding(name: str, values: Floats) -> Coding:
    """With the bins that some row is in, each cut halfway to the next."""
    season, period, labels = name[len("season(") : -1], None, None
    if name == TREND:
        starts = np.unique(np.quantile(values, np.arange(_TREND_BINS) / _TREND_BINS, method="higher"))
        labels = [f"from step {start:.0f}" for start in starts]
        if len(set(labels)) < len(labels):
            labels = [f"from step {number_text(float(start))}" for start in starts]
    elif season == "year":
        period, starts, labels = 365.0, np.array(_FIRST_DAYS, np.float64), list(_MONTHS)
    elif season == "week":
        period, starts, labels = 7.0, np.arange(7.0), list(_WEEKDAYS)
    elif season == "day":
        period, starts, labels = 24.0, np.arange(24.0), [f"{hour:02}:00" for hour in range(24)]
    else:
        period = float(season)
        is_short = period <= _MOST_PHASES
        starts = np.arange(period) if is_short else np.ceil(np.arange(_PHASE_BINS) * period / _PHASE_BINS)
        labels = [f"{start:.0f}" for start in starts]
    if period and len(np.unique(values)) > _PHASE_BINS:  # a table pays for each bin, so few rows get few
        each = int(np.clip(len(starts) * _ROWS_A_BIN // len(values), 1, max(len(starts) // _FEWEST_BINS, 1)))
        starts, labels = starts[::each], labels[::each]
        labels = [f"from {label}" for label in labels] if each > 1 else labels
    bins = np.searchsorted(starts, values, "right") - 1
    used = np.flatnonzero(sizes := np.bincount(bins))
    rising, firsts = np.sort(values), np.cumsum(sizes[used])[:-1]
    return Coding(
        tuple(labels[place] for place in used),
        "number",
        tuple(((rising[firsts - 1] + rising[firsts]) / 2).tolist()),
        means=tuple((np.bincount(bins, values)[used] / sizes[used]).round(6).tolist()),
        span=(0.0, period) if period else (float(values.min()), float(values.max())),
        period=period,
    )
