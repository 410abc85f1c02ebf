"""How the rows of a time series follow each other: the step between them, and where there is a hole."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastbn._data.moments import DATE_ORDERS
from fastbn._runtime.errors import InputError

Floats = NDArray[np.float64]

DAY = 86_400
MONTH = 365.25 * DAY / 12

_WEEKDAY_OF_1970 = 3
_MONDAY_TO_FRIDAY = "1111100"
# Steps this close are the same step. That covers calendar months and years, summer time and rounding.
_LEEWAY = 0.12
_LEAST_SHARE = 0.3  # of all steps, for the shortest common one


@dataclass(frozen=True)
class Clock:
    """The columns that order a table's rows, and their usual `step`: None where times are not regular.

    Dates step in seconds. With `days`, a weekmask from Monday such as "1111100", only those days count.
    Where times are `dates`, that says how they were read: "dmy" or "mdy".

    A time's position counts steps, each of the mean length `pace`, from the `origin`. The rows that a network
    was fitted to end at the position `last`. Networks from before there were seasons know none of these.
    """

    time: str | None = None
    series: str | None = None
    step: float | None = None
    days: str | None = None
    dates: str | None = None
    origin: float | None = None
    pace: float | None = None
    last: float | None = None

    def anchored(self, times: Floats, linked: NDArray[np.bool_]) -> "Clock":
        """Ending with these times, and starting with them unless it has an origin. Some are `linked`."""
        if self.origin is None:
            steps = np.diff(_elapsed(times, self.days))[linked[1:]]
            pace = float(steps.mean()) if len(steps) else self.step or 1.0
            return replace(self, origin=float(times.min()), pace=pace).anchored(times, linked)
        return replace(self, last=float(self.positions(times).max()))

    def positions(self, times: Floats) -> Floats:
        """Whole numbers, where times are regular."""
        both = np.append(self.origin or 0.0, times)
        if self.months:
            counts = _dates(both).astype("datetime64[M]").astype(np.float64) / self.months
        else:
            counts = _elapsed(both, self.days) / (self.pace or 1)
        positions: Floats = counts[1:] - counts[0]
        return positions if self.step is None else np.rint(positions)

    def after(self, time: float, steps: Floats) -> Floats:
        """The times that come so many steps after this one."""
        date, counts = _dates(np.array(time)), np.rint(steps).astype(np.int64)
        if self.months:
            month = date.astype("datetime64[M]")
            ends = (month + counts * self.months + 1).astype("datetime64[D]") - 1
            is_end = (date + 1).astype("datetime64[M]") > month
            found = ends if is_end else np.minimum(ends, month + counts * self.months + (date - month))
        elif self.days is not None:
            found = np.busday_offset(date, counts, "backward", self.days)
        else:
            step = self.step if self.step and self.step % 1 == 0 else self.pace or self.step
            return time + steps * (step or 1)
        return np.asarray(found.astype(np.float64) * DAY + time % DAY)

    @property
    def months(self) -> int:
        """The calendar months in a step, if it is of whole ones. Four weeks or 30 days are not."""
        months = (self.pace or self.step or 0) / MONTH if self.dates and self.step else 0
        is_fixed = self.pace == self.step and (self.step or 0) / DAY in (28, 30, 90, 91, 182, 364)
        return round(months) if abs(months - round(months)) < 0.06 and not is_fixed else 0

    def follows(self, times: Floats) -> NDArray[np.bool_]:
        """For each of these rising times but the first, whether it is the next after the one before."""
        if self.step is None:
            return np.ones(max(len(times) - 1, 0), np.bool_)
        return np.abs(np.diff(_elapsed(times, self.days)) / self.step - 1) < 0.5

    def fitted(self, times: Floats, same_series: NDArray[np.bool_], dates: bool) -> list["Clock"]:
        """This clock with each step that makes these times regular: by the calendar, and by working days."""
        step = _usual_step(np.diff(times)[same_series])
        clocks = [] if step is None else [replace(self, step=step, days=None)]
        daily = dates and (step is None or DAY * (1 - _LEEWAY) < step < 4 * DAY)
        if daily and (days := _working_days(times)):
            step = _usual_step(np.diff(_elapsed(times, days))[same_series])
            if step is not None and abs(step / DAY - 1) < _LEEWAY:
                clocks.append(replace(self, step=step, days=days))
        return clocks

    def to_json(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if value is not None}

    @classmethod
    def from_json(cls, stored: object) -> "Clock":
        if not isinstance(stored, Mapping):
            raise InputError("A clock must be an object.")
        time, series, step, days = map(stored.get, ("time", "series", "step", "days"))
        if not isinstance(time, str | None) or not isinstance(series, str | None):
            raise InputError('"time" and "series" must be names of columns.')
        if step is not None and (type(step) not in (int, float) or not 0 < step < 1e308):
            raise InputError('"step" must be a number above 0.')
        if days is not None and not (isinstance(days, str) and len(days) == 7 and set(days) == {"0", "1"}):
            raise InputError(f'"days" must mark the working days from Monday, as "{_MONDAY_TO_FRIDAY}" does.')
        dates, origin, pace, last = map(stored.get, ("dates", "origin", "pace", "last"))
        if dates not in (None, *DATE_ORDERS):
            raise InputError('"dates" must be "dmy" or "mdy".')
        are_numbers = all(type(own) in (int, float) and abs(own or 0) < 1e308 for own in (origin, pace, last))
        if (origin, pace, last) != (None, None, None) and not (are_numbers and (pace or 0) > 0):
            raise InputError('"origin", "pace" and "last" must be numbers, and "pace" above 0.')
        return cls(time, series, step, days, dates, origin, pace, last)


def weekdays(times: Floats) -> NDArray[np.int64]:
    """From 0 for Monday."""
    return (times // DAY + _WEEKDAY_OF_1970).astype(np.int64) % 7


def _dates(times: Floats) -> NDArray[np.datetime64]:
    return np.asarray(np.clip(times // DAY, -1e9, 1e9)).astype(np.int64).astype("datetime64[D]")


def _usual_step(steps: Floats) -> float | None:
    """The shortest common step, if most steps are like it or all are multiples of it."""
    steps = np.sort(steps[steps > 0])
    starts = np.arange(len(steps))
    ends = np.searchsorted(steps, steps * (1 + _LEEWAY) / (1 - _LEEWAY), side="right")
    for first in np.flatnonzero(ends - starts >= _LEAST_SHARE * len(steps))[:1].tolist():
        step = float(steps[(first + ends[first]) // 2])
        multiples = np.maximum(np.round(steps / step), 1)
        if math.isfinite(step) and np.all(np.abs(steps / step - multiples) <= _LEEWAY):
            return step
    if len(steps):
        step = float(steps[len(steps) // 2])
        if 2 * np.sum(np.abs(steps / step - 1) <= _LEEWAY) > len(steps):
            return step
    return None


def _working_days(times: Floats) -> str | None:
    """The weekdays that are in use, if some are not. Any but the usual week takes three weeks to show."""
    counts = np.bincount(weekdays(times), minlength=7)
    if not counts[5:].any() and np.ptp(times) < 21 * DAY:
        return _MONDAY_TO_FRIDAY
    days = "".join("01"[used] for used in (20 * counts > counts.max()).tolist())
    return days if 1 < days.count("1") < 7 and np.ptp(times) >= 21 * DAY else None


def _elapsed(times: Floats, days: str | None) -> Floats:
    """The times on a clock that stands still on all but these days."""
    if days is None:
        return times
    whole = np.busday_count(np.datetime64(0, "D"), _dates(times), weekmask=days)
    elapsed: Floats = whole * float(DAY) + times % DAY
    return elapsed
