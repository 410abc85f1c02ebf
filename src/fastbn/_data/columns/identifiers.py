"""Columns that only tell rows apart."""

import re

import numpy as np
from numpy.typing import NDArray

from fastbn._data.cells import Column
from fastbn._data.columns.survey import Survey
from fastbn._data.labels import folded
from fastbn._data.limits import FEW_VALUES

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\WA-Z\d_]+")
_ID_WORDS = frozenset({"id", "uid", "uuid", "guid", "identifier", "seqn", "mrn"})
# Without a word before it, "number" may be a count; and "id" ends many words, such as "paid".
_ID_NAME = re.compile(
    r"(?:case|user|subj|subject|resp|respondent|pat|patient|participant|person|student|employee|customer|"
    r"member|account|household|hh|row|record|serial|sample|order|invoice|ticket|id|p)(?:id|no|nr|num|number|key)"
)
_CODE_WORDS = frozenset(
    {"code", "zip", "zipcode", "postcode", "postalcode", "postal", "plz", "fips", "phone"}
)
_LINKS = frozenset({"of", "by", "per", "in", "on"})  # as in "lines of code"
_ROWS_FOR_CODE = 10
_NEARLY_ALL = 0.8  # of the whole numbers between the least and the greatest


def words_of(name: str) -> list[str]:
    """Such as "respondent" and "id" for RespondentID."""
    return [word.lower() for word in _WORD.findall(name)]


def is_index(column: Column) -> bool:
    """Row names differ from each other. The numbers of a frame that was joined or resampled may not."""
    if (numbers := column.numbers) is not None:
        counts = np.all((numbers >= 0) & (numbers == np.floor(numbers)))
        return bool(counts or (not np.isnan(numbers).any() and len(np.unique(numbers)) == len(numbers)))
    totals = column.totals()
    texts = [text for text, total in zip(column.cleaned, totals.tolist(), strict=True) if total]
    return all(texts) and (totals.max() == 1 or all(map(str.isdecimal, texts)))


def is_identifier(survey: Survey) -> bool:
    """Text that seldom repeats, or whole numbers that number the rows or have an identifier's name."""
    if survey.meaning.kind == "number":
        return survey.many and _numbers_rows(survey)
    if survey.meaning.kind != "text" or len(survey.texts) <= FEW_VALUES:
        return False
    if 2 * len(survey.texts) <= (rows := survey.filled_rows()):
        return False
    seen = {folded(text) for text, total in zip(survey.texts, survey.totals.tolist(), strict=True) if total}
    return len(seen) > FEW_VALUES and 2 * len(seen) > rows


def holds_codes(survey: Survey) -> bool:
    """Whether many whole numbers name things, as postcodes do, and do not measure them."""
    if survey.meaning.kind != "number" or not survey.many or not _are_whole(survey.values()):
        return False
    *before, last = words_of(survey.column.name) or [""]
    if (last in _CODE_WORDS and not _LINKS.intersection(before)) or _is_named_as_identifier(survey):
        return True
    texts = survey.texts
    if (
        len(set(map(len, texts))) == 1
        and len(texts[0]) > 3
        and all(map(str.isdecimal, texts))
        and min(texts) < "1"
    ):
        return True  # padded with zeros
    # Five digits, far apart and not round, and yet each in many rows.
    (low, high), values = survey.ends, survey.values()
    if low < 10_000 or high > 99_999 or np.mean(values % 5 == 0) > 0.5:
        return False
    return _ROWS_FOR_CODE * survey.distinct <= min(survey.filled_rows(), high - low)


def _is_named_as_identifier(survey: Survey) -> bool:
    words = words_of(survey.column.name)
    return bool(_ID_WORDS.intersection(words[:1] + words[-1:]) or _ID_NAME.fullmatch("".join(words)))


def _are_whole(values: NDArray[np.float64]) -> bool:
    return not (values.item(0) % 1 > 0 or np.any(values > np.floor(values)) or np.isinf(values).any())


def _numbers_rows(survey: Survey) -> bool:
    values = survey.values()
    if not _are_whole(values):
        return False
    rows = survey.filled_rows()
    if _is_named_as_identifier(survey):
        return 2 * survey.distinct > rows
    span = float(np.nanmax(values) - np.nanmin(values)) + 1
    return _NEARLY_ALL * span <= rows <= span and survey.distinct == rows
