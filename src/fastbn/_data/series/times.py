"""A column of times, as numbers that rise with them."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fastbn._data.cells import Cells
from fastbn._data.columns.survey import Survey
from fastbn._data.moments import parse_date, parse_moments
from fastbn._data.numerals import parse_either
from fastbn._runtime.errors import InputError
from fastbn._runtime.wording import quoted

# Other ways to write a date, each with the ISO date on which it starts.
_PERIODS: tuple[tuple[re.Pattern[str], Callable[..., str]], ...] = (
    (re.compile(r"(1[89]\d\d|2[01]\d\d)(\d\d)(\d\d)"), lambda year, month, day: f"{year}-{month}-{day}"),
    (re.compile(r"(1[89]\d\d|2[01]\d\d)M?(\d\d)"), lambda year, month: f"{year}-{month}-01"),
    (re.compile(r"(\d{4})[-: ]?[Qq]([1-4])"), lambda year, part: f"{year}-{3 * int(part) - 2:02}-01"),
    (re.compile(r"[Qq]([1-4])[- ]?(\d{4})"), lambda part, year: f"{year}-{3 * int(part) - 2:02}-01"),
    (re.compile(r"(\d{4})-?W(\d\d)"), lambda year, week: f"{year}-W{week}-1"),
    (re.compile(r"(\d{4}-\d\d-\d\d)/\d{4}-\d\d-\d\d"), lambda start: start),
)
_LATEST = 1e300  # so that the distance between two times is finite
_NUMBERED = re.compile(r"(\D+)(\d{1,15})")


@dataclass(frozen=True, eq=False)
class Times:
    """Each record's time, with NaN for a gap. It is in seconds if they are `dates`, read in that order."""

    values: NDArray[np.float64]
    dates: str | None = None


def readings(survey: Survey) -> list[Times]:
    """The ways to read a column as times, likeliest first. Day and month may swap; 202401 may count."""
    meaning = survey.meaning
    if meaning.kind in ("date", "time"):
        found = [Times(survey.values(), meaning.dates if meaning.kind == "date" else None)]
        if meaning.doubt:
            found.append(Times(survey.by_record(parse_moments(survey.texts, "date", "mdy") or []), "mdy"))
        return found
    if survey.column.numbers is not None and _starts([survey.column.text(0)]):
        survey = survey.spelt()
    found = [Times(survey.by_record(starts), "dmy")] if (starts := _starts(survey.texts)) else []
    if meaning.kind == "number":
        values = survey.values()
        found.append(Times(np.where(np.abs(values) < _LATEST, values, np.nan)))
    if found:
        return found
    parts = [match.groups() for text in survey.texts if (match := _NUMBERED.fullmatch(text))]
    if len(parts) == len(survey.texts) and len({word for word, _ in parts}) == 1:  # wave 1, wave 2, ...
        return [Times(survey.by_record([int(number) for _, number in parts]))]
    return [Times(survey.by_record(range(len(survey.texts))))] if survey.column.declared else []


def checked_readings(survey: Survey, cells: Cells, records: NDArray[np.intp]) -> list[Times]:
    """As `readings`, for a column that must give each of these records a time."""
    name, found = quoted(survey.column.name), readings(survey)
    if not found and not survey.empty:
        example = min((text for text in survey.texts if not _is_time(text)), default=survey.texts[0])
        raise InputError(
            f"time names {name}, which must hold numbers, dates or times written in one way, but it holds "
            f"{quoted(example)}. Without time, rows are taken in the order of the file."
        )
    unknown = records if survey.empty else records[~np.isfinite(found[0].values[records])]
    if len(unknown):
        raise InputError(
            f"Column {name} has no time at {cells.at(int(unknown[0]))}. Fill it in, or remove the row."
        )
    return found


def _is_time(text: str) -> bool:
    return parse_either(text) is not None or parse_date(text) is not None


def _starts(texts: list[str]) -> list[float] | None:
    for pattern, spell in _PERIODS:
        starts = []
        for text in texts:
            if (
                not (match := pattern.fullmatch(text))
                or (start := parse_date(spell(*match.groups()))) is None
            ):
                break
            starts.append(start)
        else:
            return starts
    return None
