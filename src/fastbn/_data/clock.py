"""How the rows of a time series follow each other: the step between them, and where there is a hole."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastbn._runtime.errors import InputError

Floats = NDArray[np.float64]

_DAY = 86_400
_WEEKDAY_OF_1970 = 3
_MONDAY_TO_FRIDAY = "1111100"
# Steps this close are the same step. That covers calendar months and years, summer time and rounding.
_LEEWAY = 0.12
_LEAST_SHARE = 0.3  # of all steps, for the shortest common one


@dataclass(frozen=True)
class Clock:
    """The columns that order a table's rows, and their usual `step`: None where times are not regular.

    Dates step in seconds. With `days`, a weekmask from Monday such as "1111100", only those days count.
    """

    time: str | None = None
    series: str | None = None
    step: float | None = None
    days: str | None = None

    def follows(self, times: Floats) -> NDArray[np.bool_]:
        """For each of these rising times but the first, whether it is the next after the one before."""
        if self.step is None:
            return np.ones(max(len(times) - 1, 0), np.bool_)
        return np.abs(np.diff(_elapsed(times, self.days)) / self.step - 1) < 0.5

    def fitted(self, times: Floats, same_series: NDArray[np.bool_], dates: bool) -> list["Clock"]:
        """This clock with each step that makes these times regular: by the calendar, and by working days."""
        step = _usual_step(np.diff(times)[same_series])
        clocks = [] if step is None else [replace(self, step=step, days=None)]
        daily = dates and (step is None or _DAY * (1 - _LEEWAY) < step < 4 * _DAY)
        if daily and (days := _working_days(times)):
            step = _usual_step(np.diff(_elapsed(times, days))[same_series])
            if step is not None and abs(step / _DAY - 1) < _LEEWAY:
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
        return cls(time, series, step, days)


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
    counts = np.bincount((times // _DAY + _WEEKDAY_OF_1970).astype(np.int64) % 7, minlength=7)
    if not counts[5:].any() and np.ptp(times) < 21 * _DAY:
        return _MONDAY_TO_FRIDAY
    days = "".join("01"[used] for used in (20 * counts > counts.max()).tolist())
    return days if 1 < days.count("1") < 7 and np.ptp(times) >= 21 * _DAY else None


def _elapsed(times: Floats, days: str | None) -> Floats:
    """The times on a clock that stands still on all but these days."""
    if days is None:
        return times
    whole, rest = np.divmod(times, _DAY)
    dates = whole.astype(np.int64).astype("datetime64[D]")
    elapsed: Floats = np.busday_count(np.datetime64(0, "D"), dates, weekmask=days) * float(_DAY) + rest
    return elapsed
