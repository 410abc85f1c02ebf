"""A time that is spread over several columns, such as a date and an hour, joined into one column."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fastbn._data.cells import Cells, Column
from fastbn._data.columns.identifiers import words_of
from fastbn._data.columns.meaning import is_date
from fastbn._data.labels import cleaned
from fastbn._data.moments import date_text, parse_date, parse_time, time_text
from fastbn._data.numerals import number_text, parse_either
from fastbn._runtime.errors import InputError, suggestion
from fastbn._runtime.wording import named, quoted

JOINT = " + "  # between the columns' names, in the name of the one that they make

_SECONDS = {"week": 604_800, "day": 86_400, "hour": 3600, "minute": 60, "second": 1}
_SHORT = {"yr": "year", "qtr": "quarter", "mo": "month", "mon": "month", "mnth": "month", "wk": "week"}
_SHORT |= {"hr": "hour", "min": "minute", "sec": "second"}
_UNITS = {"year", "quarter", "month", "date", "time", *_SECONDS}
_AFTER = {None: "year", "year": "month", "month": "day", "date": "hour", "day": "hour", "hour": "minute"}
_AFTER |= {"minute": "second"}
_COMPACT = re.compile(r"(\d{4})(\d\d)(\d\d)")
_DOTTED = re.compile(r"(\d\d?)[.h](\d\d)(?:\.(\d\d))?|(\d\d?)(\d\d)")  # 18.00.00, 18h30 and 1830


def with_time(cells: Cells, time: object) -> tuple[Cells, object]:
    """The cells with one column in place of the several that `time` names, and its name."""
    if not isinstance(time, str | list | tuple):
        return cells, time
    columns = dict(zip(cells.variable_names(), cells.columns, strict=True))
    if not isinstance(time, str):
        parts = [cleaned(str(part)) for part in time]
        for whole in (",".join(parts), ", ".join(parts), JOINT.join(parts)):  # a flag is split at its commas
            if len(parts) < 2 or whole in columns:
                return cells, whole or None
        for part in (part for part in parts if part not in columns):
            raise InputError(f"time names {quoted(part)}, which is not a column.{suggestion(part, columns)}")
    elif time in columns or not {*(parts := time.split(JOINT))} <= {*columns}:
        return cells, time
    own = [columns[part].spelt() for part in parts]
    keys, index = np.unique([column.index for column in own], axis=1, return_inverse=True)
    texts = [[column.cleaned[place] for place in places] for column, places in zip(own, keys, strict=True)]
    units = _units(parts, texts)
    joined: list[str | None] = []
    for place, row in enumerate(zip(*texts, strict=True)):
        joined.append(_joined(dict(zip(units, row, strict=True))) if all(row) else None)
        if joined[-1] is None and all(row):
            raise InputError(
                f"time names {named(parts)}, but {named(row)} at {cells.at(int(np.argmax(index == place)))} "
                "make no time. Give a date and a time of day, or columns named year, month, day, hour and "
                "so on."
            )
    rest = (column for name, column in columns.items() if name not in parts)
    made = Column.of_index(JOINT.join(parts), joined, index.ravel())
    return replace(cells, columns=(*rest, made)), made.name


def _units(names: Sequence[str], texts: Sequence[Sequence[str]]) -> list[str]:
    """What each column holds: by its cells, by its name, or else the next finer unit."""
    units: list[str] = []
    for name, own in zip(names, texts, strict=True):
        first = next(filter(None, own), "")
        words = (_SHORT.get(word, word) for word in (word.removesuffix("s") for word in words_of(name)))
        unit = next((word for word in words if word in _UNITS), _AFTER.get(units[-1] if units else None, ""))
        numbers = [parse_either(text) for text in own if text]
        if is_date(first) or _COMPACT.fullmatch(first):
            unit = "date"
        elif unit in ("hour", "time"):
            are_hours = all(number is not None and number <= 24 and number % 1 == 0 for number in numbers)
            unit = "hour" if are_hours else "time"
        units.append("time" if ":" in first and unit != "date" else unit)
    if len(set(units)) < len(units) or "" in units:
        raise InputError(f"time names {named(names)}, but they do not read as the parts of one time.")
    return units


def _joined(parts: dict[str, str]) -> str | None:
    """As a date with a time of day or, where there is no date, as a count of the finest unit."""
    date, seconds, finest = parts.pop("date", None), 0.0, 1 if "time" in parts else _SECONDS["week"]
    if date is not None and (match := _COMPACT.fullmatch(date)):
        date = "-".join(match.groups())
    if "year" in parts and (date := _date(parts)) is None:
        return None
    for unit, text in parts.items():
        value = _time_of_day(text) if unit == "time" else parse_either(text) if unit in _SECONDS else None
        if value is None or not 0 <= value < 1e15:
            return None
        seconds, finest = seconds + float(value) * _SECONDS.get(unit, 1), min(finest, _SECONDS.get(unit, 1))
    if date is None:
        return number_text(seconds / finest)
    return f"{date}, {time_text(seconds)}" if parts else date


def _date(parts: dict[str, str]) -> str | None:
    """From a year and what else there is of a date, which are taken out of the parts."""
    year, month = parts.pop("year"), parts.pop("month", None)
    if (quarter := parts.pop("quarter", "").upper().removeprefix("Q")) and month is None:
        month = str(3 * int(quarter) - 2) if quarter in ("1", "2", "3", "4") else quarter
    if month is not None:
        found = parse_date(f"{year}/{month}/{parts.pop('day', '1')}")
    elif "week" in parts:
        found = parse_date(f"{year}-W{parts.pop('week').zfill(2)}-{parts.pop('day', '1')}")
    else:
        found, day = parse_date(f"{year}/1/1"), parse_either(parts.pop("day", "1"))
        found = found + (float(day) - 1) * _SECONDS["day"] if found is not None and day else None
    return None if found is None else date_text(found)


def _time_of_day(text: str) -> float | None:
    if match := _DOTTED.fullmatch(text.zfill(4) if text.isdecimal() else text):
        text = ":".join(filter(None, match.groups()))
    return parse_time(text)
