"""Dates and times of day as people write them, read as seconds since 1970 or since midnight."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

DATE_ORDERS = ("dmy", "mdy")

_EPOCH = datetime(1970, 1, 1)
_EARLIEST = (datetime.min - _EPOCH).total_seconds()
_LATEST = (datetime.max - _EPOCH).total_seconds() - 1
_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {
    name[:length]: number for number, name in enumerate(_MONTH_NAMES.split(), 1) for length in (3, 4, 9)
}
_CLOCK = r"(\d{1,3}):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))? ?(?:([ap])\.?m\.?)?"
_TIME = re.compile(_CLOCK, re.IGNORECASE)
_TIME_AFTER_DATE = re.compile(
    rf"(?:T|,? (?:at )?){_CLOCK} ?(?:Z|UTC|GMT)?(?:([+-])(\d\d):?(\d\d)?)?$", re.IGNORECASE
)
_ISO = re.compile(r"\d{4}-(?:\d\d-\d\d|W\d\d-\d)(?:[T ]\d\d:|$)")
_DAY_OR_MONTH_FIRST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)")
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_NAMED_DAY = r"(?P<d>\d\d?)(?:st|nd|rd|th|\.)?"
_UNAMBIGUOUS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(?P<y>\d{4})([-/.])(?P<m>\d\d?|[a-z]{3,9})\2(?P<d>\d\d?)",
        rf"{_WEEKDAY}{_NAMED_DAY}[-/ ]?(?P<m>[a-z]{{3,9}})\.?,?[-/ ]?(?P<y>\d{{4}}|\d\d)",
        rf"{_WEEKDAY}(?P<m>[a-z]{{3,9}})\.?[-/ ]{_NAMED_DAY},?[-/ ](?P<y>\d{{4}}|\d\d)",
        r"(?P<y>[12]\d{3})[-/](?P<m>\d\d)",
        r"(?P<m>\d\d?|[a-z]{3,9})[-/ ](?P<y>[12]\d{3})",
    )
]
_CENTURY_PIVOT = 69  # as POSIX reads two-digit years


def parse_time(text: str) -> float | None:
    match = _TIME.fullmatch(text)
    return None if match is None else _clock_seconds(match)


def parse_date(text: str, order: str = "dmy") -> float | None:
    """`order` decides 01/02/2024. A moment with a zone is taken to UTC, and one without is left as it is."""
    try:
        if _ISO.match(text) and text[-1] not in "mMCT":  # AM, PM, UTC and GMT are not ISO
            moment = datetime.fromisoformat(text)
            return (moment - (_EPOCH.replace(tzinfo=UTC) if moment.tzinfo else _EPOCH)).total_seconds()
        seconds = 0.0
        if clock := _TIME_AFTER_DATE.search(text):
            text, seconds = text[: clock.start()], _clock_seconds(clock)
            if clock[5]:
                seconds -= int(f"{clock[5]}1") * (3600 * int(clock[6]) + 60 * int(clock[7] or 0))
        if (parts := _year_month_day(text, order)) is None:
            return None
        year, month, day = parts
        century = 0 if len(year) == 4 else 2000 if int(year) < _CENTURY_PIVOT else 1900
        midnight = datetime(century + int(year), _MONTHS.get(month.lower()) or int(month), int(day))
        return (midnight - _EPOCH).total_seconds() + seconds
    except ValueError:
        return None


def parse_moments(texts: Sequence[str], kind: str, order: str = "dmy") -> list[float] | None:
    """The values, if every text is of this kind: "date" or "time"."""
    values = []
    for text in texts:
        if (value := parse_time(text) if kind == "time" else parse_date(text, order)) is None:
            return None
        values.append(value)
    return values


def needs_order(text: str) -> bool:
    """Whether this spelling of a date leaves it to convention which number is the day."""
    return _DAY_OR_MONTH_FIRST.match(text) is not None


def date_text(seconds: float) -> str:
    seconds = min(max(seconds, _EARLIEST), _LATEST)  # a zone can push a moment out of the years 1 to 9999
    return (_EPOCH + timedelta(seconds=seconds)).isoformat(" ").removesuffix(" 00:00:00")


def time_text(seconds: float) -> str:
    minutes, rest = divmod(seconds, 60)
    return f"{int(minutes) // 60:02}:{int(minutes) % 60:02}:{rest:09.6f}".removesuffix(
        ".000000"
    ).removesuffix(":00")


def _clock_seconds(match: re.Match[str]) -> float:
    hour = int(match[1])
    if match[4]:
        hour = hour % 12 + (12 if match[4] in "pP" else 0)
    return 3600 * hour + 60 * int(match[2]) + float((match[3] or "0").replace(",", "."))


def _year_month_day(text: str, order: str) -> tuple[str, str, str] | None:
    if match := _DAY_OR_MONTH_FIRST.fullmatch(text):
        if match[2] != "/" and len(match[4]) == 2 and len(text) < len("01.02.03"):
            return None  # 1.2.10 is a version
        return (match[4], match[3], match[1]) if order == "dmy" else (match[4], match[1], match[3])
    for pattern in _UNAMBIGUOUS:
        if match := pattern.fullmatch(text):
            return match["y"], match["m"], match.groupdict().get("d", "1")
    return None
