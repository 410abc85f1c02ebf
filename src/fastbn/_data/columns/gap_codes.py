"""Numbers that stand for no value, such as -999.

A code is a round number at one end of a column, which is repeated and lies far outside the rest, or is the
only negative one. A top code at the end of a long tail, such as 99999 among capital gains, is a value.
"""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fastbn._data.columns.survey import Survey
from fastbn._data.limits import FEW_VALUES

Floats = NDArray[np.float64]

_MOST_CODES = 4  # side by side, as 996 to 999
_HUGE = (
    9e18  # past long identifiers: the fill values of NetCDF and of rasters, such as 9.96921e36 and -3.4e38
)
_PILE = 10  # rows: no thin tail ends in so many at once
_LIMITS_OF_TYPES = {32767, 32768, 65535, 2**31 - 1, 2**31, 2**32 - 1}
_WHOLE = _LIMITS_OF_TYPES | {
    number
    for digits in range(2, 13)
    for number in (*(10**digits - last for last in (1, 2, 3, 4)), *(int(d * digits) for d in "678"))
}
_NINES = {float(f"{'9' * digits}.{'9' * places}") for digits in range(1, 8) for places in (1, 2, 3, 4)}
# Telling numbers are seldom anything but codes. Plain ones need more evidence.
_TELLING = frozenset(_WHOLE | {n for n in _NINES if n > 99} | {-n for n in _WHOLE | _NINES})
_PLAIN = frozenset(
    {-first * 10**zeros for first in range(1, 10) for zeros in range(19)}
    | {first * 10**zeros for first in range(1, 10) for zeros in range(3, 19)}
)


def codes_of_table(surveys: Iterable[Survey], weights: Floats | None) -> dict[str, tuple[float, ...]]:
    """The codes of each column that has some. Declared categories are taken at their word."""
    columns = {
        survey.column.name: survey.values()
        for survey in surveys
        if survey.meaning.kind == "number" and not survey.column.declared and any(map(_is_round, survey.ends))
    }
    found = {name: _codes_among(values, weights) for name, values in columns.items()}
    return {name: tuple(codes) for name, codes in _with_shared(columns, found).items() if codes}


def codes_beyond(values: Floats, span: tuple[float, float] | None) -> list[float]:
    """The codes among new values of a variable, which the rows that it was learned from did not show."""
    if span is None:
        return []
    outside = values[(values < span[0]) | (values > span[1])]
    return [value for value in np.unique(outside).tolist() if _is_code_beyond(value, *span)]


def _codes_among(values: Floats, weights: Floats | None) -> list[float]:
    """The codes that one column shows by itself. A whole weight repeats its row."""
    seen = np.isfinite(values)
    distinct, index = np.unique(values[seen], return_inverse=True)
    rows = np.bincount(index, None if weights is None or np.any(weights % 1) else weights[seen])
    tally = _Frequencies(distinct, rows.astype(np.float64))
    while trial := next(filter(_Trial.holds, tally.trials()), None):
        tally = trial.remaining
    codes: list[float] = np.setdiff1d(distinct, tally.values).tolist()
    return codes


def _with_shared(
    columns: Mapping[str, Floats], found: Mapping[str, Sequence[float]]
) -> dict[str, list[float]]:
    """The codes that were `found`, and those that other columns share: far out, or in the same rows."""
    rows: dict[float, NDArray[np.bool_]] = {}
    for name, codes in found.items():
        for code in codes:
            rows[code] = rows.get(code, False) | (columns[name] == code)
    shared = {}
    for name, values in columns.items():
        codes = list(found.get(name, ()))
        for code in sorted(rows.keys() - set(codes), key=abs, reverse=True):
            if times := np.count_nonzero(own := values == code):
                rest = values[~own & np.isfinite(values) & ~np.isin(values, codes)]
                # Rows coincide by chance in a share of cases that is the code's share of all rows.
                together = (
                    np.count_nonzero(own & rows[code]) >= 0.9 * times and rows[code].mean() ** times < 1e-3
                )
                outside = len(rest) > 0 and not rest.min() < code < rest.max()
                if outside and (together or _is_code_beyond(code, rest.min(), rest.max())):
                    codes.append(code)
        shared[name] = sorted(codes)
    return shared


def _is_round(value: float) -> bool:
    return value in _TELLING or value in _PLAIN or _HUGE <= abs(value) < math.inf


def _is_code_beyond(value: float, low: float, high: float) -> bool:
    """Whether one value, with no other evidence, is a code beside values that run from `low` to `high`."""
    if not (value in _TELLING or _HUGE <= abs(value) < math.inf):
        return False
    return value < 0 <= low or abs(value) >= 9 * max(abs(low), abs(high), 1)


@dataclass(frozen=True, eq=False)
class _Frequencies:
    """Different values in order, and how many rows have each."""

    values: Floats
    rows: Floats

    def __getitem__(self, part: slice) -> "_Frequencies":
        return _Frequencies(self.values[part], self.rows[part])

    def trials(self) -> Iterable["_Trial"]:
        """Each way to take some round numbers from one end, beside the others less those at the other end."""
        count = len(self.values)
        low, high = (
            _round_run(values[: min(_MOST_CODES, count - 1)]) for values in (self.values, self.values[::-1])
        )
        for taken in range(1, low + 1):
            for other in range(min(high, count - taken - 1) + 1):
                if not other or self._is_apart(count - other):
                    yield _Trial(self[:taken], self[taken : count - other], self[taken:])
        for taken in range(1, high + 1):
            for other in range(min(low, count - taken - 1) + 1):
                if not other or self._is_apart(other):
                    yield _Trial(self[count - taken :], self[other : count - taken], self[: count - taken])

    def _is_apart(self, place: int) -> bool:
        """Whether the values split here by a tenth or more of their whole range."""
        return bool(self.values[place] - self.values[place - 1] > self.values[-1] / 10 - self.values[0] / 10)


def _round_run(values: Floats) -> int:
    return next((place for place, value in enumerate(values.tolist()) if not _is_round(value)), len(values))


@dataclass(frozen=True, eq=False)
class _Trial:
    """Are these `codes`, beside the `rest`? If so, the `remaining` values are tried in turn."""

    codes: _Frequencies
    rest: _Frequencies
    remaining: _Frequencies

    def holds(self) -> bool:
        codes: list[float] = self.codes.values.tolist()
        rest = self.rest.values
        low, high = float(rest[0]), float(rest[-1])
        nearest = codes[0] if codes[0] > high else codes[-1]
        if abs(nearest) >= _HUGE:
            return abs(nearest) > 1e6 * max(abs(low), abs(high))
        telling, many = _are_telling(codes), len(rest) > FEW_VALUES
        if self.codes.rows.max() < 2:
            return nearest <= -999 and _is_code_beyond(nearest, low, high)
        if nearest < 0 <= low and (telling or (many and self._is_no_tail())):
            return True
        distance, width = max(low - nearest, nearest - high), high - low
        if nearest < 0:
            return distance > 2 * width if many else len(rest) > 1 and distance > self._least_for_few()
        if not many:  # 99 is a code beside the answers 1 to 5, but a price beside 0 and 9
            answers = not np.any(rest % 1) and width < 2 * len(rest)
            times = 9 if answers else 100
            return telling and nearest % 1 == 0 and len(rest) > 1 and nearest >= times * max(-low, high)
        if distance <= 2 * width or nearest < low:
            return telling and distance > 2 * width
        middle = rest[np.searchsorted(np.cumsum(self.rest.rows), self.rest.rows.sum() / 2)]
        # In logs, a long tail reaches at least half as far past the middle as the code does past the tail.
        long_tail = low >= 0 and nearest * middle**2 < high**3
        tenfold = nearest >= 10 * high
        return (tenfold or not long_tail) if telling else (tenfold and not long_tail)

    def _least_for_few(self) -> float:
        """-9 beside a scale from 1 to 7 is a code, but -1 beside 0 and 1 is not, nor -100 beside 1 and 50."""
        low, high = self.rest.values.item(0), self.rest.values.item(-1)
        if low >= 0 and self.codes.values[0] == -9:
            return max(1, 4 * (high - low) / (len(self.rest.values) - 1))
        return 10 * max(abs(low), abs(high), 0.5)

    def _is_no_tail(self) -> bool:
        """Whether a column's only negative values stand apart, unlike -1 among temperatures from 0 up."""
        first, rows = self.rest.values[:6], self.rest.rows
        step, distance = np.ptp(first) / 5, first[0] - self.codes.values[-1]
        if distance > 6 * step or -self.codes.values[0] < step / 6:  # far below, or far finer than the rest
            return True
        if np.any(self.rest.values[:FEW_VALUES] % 1):  # a tail of fractions seldom lands on one whole number
            return bool(self.codes.rows.max() > 2)
        pile = self.codes.rows[-1]
        return bool(pile >= _PILE and (pile > 3 * rows[0] or rows[0] > max(3 * pile, rows[1])))


def _are_telling(codes: Collection[float]) -> bool:
    return all(code in _TELLING or abs(code) >= _HUGE for code in codes)
