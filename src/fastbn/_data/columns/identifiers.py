"""Columns that only tell rows apart."""

import re

import numpy as np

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


def _numbers_rows(survey: Survey) -> bool:
    values = survey.values()
    if values.item(0) % 1 > 0 or np.any(values > np.floor(values)) or np.isinf(values).any():
        return False
    rows, words = survey.filled_rows(), words_of(survey.column.name)
    if _ID_WORDS.intersection(words[:1] + words[-1:]) or _ID_NAME.fullmatch("".join(words)):
        return 2 * survey.distinct > rows
    span = float(np.nanmax(values) - np.nanmin(values)) + 1
    return _NEARLY_ALL * span <= rows <= span and survey.distinct == rows
