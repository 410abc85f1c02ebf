"""How many rows a header has, none included, and the names that they give."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from fastbn._data.cells import Cells
from fastbn._data.labels import cleaned
from fastbn._data.numerals import parse_either
from fastbn._data.report import starting
from fastbn._data.sources.joined import is_joined, rows_below_names
from fastbn._data.sources.profile import ColumnProfile, Fit, is_moment, is_value
from fastbn._runtime.wording import aside, counted, quoted

MOST_HEADER_ROWS = 4
ROWS_FOR_EVIDENCE = 10

_COLUMNS_FOR_EVIDENCE = 200
# What SurveyMonkey and Qualtrics put below the names, and the rule of a printed table.
_FILLER = re.compile(r"(?:Open-Ended )?Response|\{.{0,2}ImportId.*\}|:?[-=]{3,}:?")
_NUMBERED = re.compile(r"(\D*)(\d{1,9})")

Row = Sequence[str]


def count_header_rows(
    top: Sequence[Row], cells: Cells, profiles: Sequence[ColumnProfile], commented: bool
) -> tuple[int, tuple[str, ...]]:
    """The count, and notes on it. `top` holds the first rows, cleaned, and `cells` all but the first.

    A file that is `commented` seldom numbers its columns in a header.
    """
    below = top[1 : min(MOST_HEADER_ROWS, cells.records)]
    marked = [number for number, row in enumerate(below, 1) if _is_filler(top[0], row, profiles)]
    extra = marked[-1] if marked else rows_below_names([top[0], *below], cells)
    while extra < len(below) and _is_subheading(top[0], below[extra], profiles, cells.records):
        extra += 1
    if extra:
        example = starting(next(filter(None, below[0]), ""))
        return extra + 1, (
            f"Skipped {counted(extra, 'more header row')} below the names{example}, like a survey's "
            "questions or a row of units. To read on from the names, set header_rows to 1.",
        )
    count, doubts = _first_row(top[0], cells, profiles, commented)
    return count, doubts + (_odd_record(below[0], profiles, cells.records) if count and below else ())


def may_be_record(row: Row, profiles: Sequence[ColumnProfile]) -> bool:
    """Whether a first row has a number, a date or a label that recurs, and no word above numbers."""
    cells = list(zip(row, profiles, strict=True))[:_COLUMNS_FOR_EVIDENCE]
    if any(profile.fit(text) is Fit.WORD for text, profile in cells):
        return False
    return any(is_value(text) or (text and profile.times(text)) for text, profile in cells)


def joined_names(rows: Sequence[Row]) -> list[str]:
    """The first row's names. A question that stands over several columns is joined to the row below it."""
    if len(rows) == 1:
        return list(rows[0])
    questions = [cleaned(cell) for cell in rows[0]]
    parts = ["" if _FILLER.fullmatch(cell) else cell for cell in map(cleaned, rows[1])]
    for place in range(1, len(questions)):
        if not questions[place] and parts[place]:
            questions[place] = questions[place - 1]
    times = Counter(questions)
    names: list[str] = []
    taken: Counter[str] = Counter()
    for question, part in zip(questions, parts, strict=True):
        shared = not question or (times[question] > 1 and part != question)
        name = ": ".join(filter(None, (question, part))) if shared else question
        taken[name] += 1
        names.append(f"{name} ({taken[name]})" if name and taken[name] > 1 else name)
    return names


def _first_row(
    row: Row, cells: Cells, profiles: Sequence[ColumnProfile], commented: bool
) -> tuple[int, tuple[str, ...]]:
    """No header if the row is clearly like the others. If it only may be, that is said."""
    given = [(text, p) for text, p in zip(row, profiles, strict=True) if text][:_COLUMNS_FOR_EVIDENCE]
    if not any(is_value(text) or profile.times(text) for text, profile in given) and (
        cells.records < ROWS_FOR_EVIDENCE or any(p.fit(text) in (Fit.NEW, Fit.WORD) for text, p in given)
    ):
        return 1, ()
    texts = [text for text, _ in given]
    fits = [profile.fit(text) for text, profile in given]
    if Fit.DATA in fits and is_joined(row, cells):
        return 1, ()
    numbered = set() if commented and all(map(str.isdecimal, texts)) else _numbering(texts)
    fits = [
        Fit.SIMILAR if fit is Fit.DATA and text in numbered else fit
        for text, fit in zip(texts, fits, strict=True)
    ]
    found = Counter(fits)
    against = found[Fit.NEW] + 2 * found[Fit.WORD]
    like = [text for text, fit in zip(texts, fits, strict=True) if fit is Fit.DATA]
    weight = len(like) + 2 * sum(map(is_moment, like))  # no column of dates is named by one
    enough = len(like) > 1 or any(map(is_value, like))  # one label may be its column's name by chance
    repeated = {text for text, times in Counter(texts).items() if times > 1}  # as names cannot be
    unfit = bool(repeated) and not found[Fit.WORD] and (bool(like) or all(map(is_value, texts)))
    start = aside(f", from {quoted(texts[0])},")
    if (enough and weight > 2 * against) or unfit or repeated.intersection(like):
        return 0, (
            f"The first row{start} is like the others, so it was read as data, and the "
            "columns are named by position. Name them with names; if it is a header, set header_rows to 1.",
        )
    way_out = "was read as the header. If it is data, set header_rows to 0, or give names."
    if texts[0] != "0" and all(parse_either(text) is not None for text in texts):
        return 1, (f"The header holds only numbers{starting(texts[0])}, but {way_out}",)
    may_be = len(like) + found[Fit.TICK] + found[Fit.SIMILAR] * (cells.records >= ROWS_FOR_EVIDENCE)
    if may_be >= max(against, 1):
        return 1, (f"The first row{start} could be data, but {way_out}",)
    return 1, ()


def _numbering(texts: Sequence[str]) -> set[str]:
    """The texts that run as the names of columns do: 0, 1, 2; 2019, 2020; s1, s2; a, b, c."""
    if all(len(text) == 1 for text in texts) and {ord(b) - ord(a) for a, b in pairwise(texts)} == {1}:
        return set(texts)
    matches = [match for text in texts if (match := _NUMBERED.fullmatch(text))]
    if len({match[1] for match in matches}) != 1:
        return set()
    numbers = [int(match[2]) for match in matches]
    steps = {after - before for before, after in pairwise(numbers)}
    if (
        steps == {1}
        or (len(numbers) > 2 and sorted(numbers) == list(range(len(numbers))))
        or (len(numbers) > 2 and min(steps) > 0 and (len(steps) == 1 or len(numbers) > 3))
        or all(1900 <= number <= 2100 for number in numbers)
    ):
        return {match[0] for match in matches}
    return set()


def _is_filler(names: Row, row: Row, profiles: Sequence[ColumnProfile]) -> bool:
    """The parts of a question over several columns may look like answers, so they are not counted."""
    cells = list(zip(row, profiles, strict=True))
    fillers = sum(bool(_FILLER.fullmatch(text)) and profile.times(text) <= 1 for text, profile in cells)
    return fillers > 0 and fillers > sum(
        all(names[place : place + 2]) and profile.fit(text, among_records=True) is Fit.DATA
        for place, (text, profile) in enumerate(cells)
    )


def _is_subheading(names: Row, row: Row, profiles: Sequence[ColumnProfile], records: int) -> bool:
    """Whether a row is in no column like the data, and is questions, units or the rest of the names."""
    fits = _fits_unless_data(row, profiles)
    if not fits or sum(fit is not Fit.GAP for fit in fits) < 2:
        return False
    odd = {place for place, fit in enumerate(fits) if fit in (Fit.NEW, Fit.WORD)}
    times, first = Counter(names), next(place for place, name in enumerate(names) if name)
    unnamed = [p for p in range(first, len(names)) if row[p] and (not names[p] or times[names[p]] > 1)]
    if any(place in odd or fits[place] is Fit.TICK for place in unnamed):
        return True
    questions = [
        text for text, p in zip(row, profiles, strict=True) if text.endswith("?") or p.dwarfed_by(text)
    ]
    if len(odd) > 1 and 2 * len(set(questions) - {"?"}) >= len(odd):
        return True
    words = {row[place] for place in odd if fits[place] is Fit.WORD}
    different = {row[place] for place in odd}
    return records > ROWS_FOR_EVIDENCE and (len(words) > 1 or (bool(words) and len(different) > 2))


def _odd_record(row: Row, profiles: Sequence[ColumnProfile], records: int) -> tuple[str, ...]:
    fits = _fits_unless_data(row, profiles) if records > ROWS_FOR_EVIDENCE else []
    if Fit.WORD in fits:
        finding = f"text among numbers{starting(row[fits.index(Fit.WORD)])}, like a row of units"
    elif fits.count(Fit.NEW) > 1:
        finding = f"labels that no other row has{starting(row[fits.index(Fit.NEW)])}"
    else:
        return ()
    return (
        f"The row below the header has {finding}. It was read as data: if it is not, set header_rows to 2.",
    )


def _fits_unless_data(row: Row, profiles: Sequence[ColumnProfile]) -> list[Fit]:
    """How each cell of a record fits; nothing if any is like the data."""
    fits = []
    for text, profile in zip(row, profiles, strict=True):
        fits.append(profile.fit(text, among_records=True))
        if fits[-1] is Fit.DATA:
            return []
    return fits
