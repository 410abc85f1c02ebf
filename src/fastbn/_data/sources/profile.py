"""What a column usually holds, and so whether one cell looks like its data.

Nothing here depends on the order of the records.
"""

import re
from collections import Counter
from enum import Enum, auto
from functools import cached_property

import numpy as np

from fastbn._data.cells import Column
from fastbn._data.coding import GAP_MARK, Gaps
from fastbn._data.labels import cleaned
from fastbn._data.moments import DATE_ORDERS, parse_date, parse_time
from fastbn._data.numerals import number_text, parse_either

_SAMPLE = 60  # different texts
_MOST_COUNTED = 2000
_MOST_STRAYS = 3  # as many as the rows of a header can put in a column
_GAPS = Gaps()
_RUNS = re.compile(r"([a-z]+)|([A-Z]+)|(\d+)")


class Fit(Enum):
    GAP = auto()
    DATA = auto()  # it recurs, or is a number or a date among its like
    TICK = auto()  # the column's only label, which may also be its name, as for a tick box
    SIMILAR = auto()  # spelt like the data
    UNKNOWN = auto()
    NEW = auto()  # found nowhere else, in a column whose values repeat or lie far from it
    WORD = auto()  # text among numbers or dates


class ColumnProfile:
    def __init__(self, column: Column) -> None:
        self._column = column

    def fit(self, text: str, among_records: bool = False) -> Fit:
        """How a cleaned text fits the column. If it is `among_records`, it is no evidence for itself."""
        if text in _GAPS:
            return Fit.GAP
        value = parse_either(text)
        if self.times(text) > among_records:
            return Fit.TICK if value is None and self._is_tick(text) else Fit.DATA
        if self._numbers and value is not None:
            return Fit.DATA if among_records else self._number_fit(text, value)
        if self._numbers or self._holds_moments:
            if not self._numbers and is_moment(text):
                return Fit.DATA
            return Fit.GAP if GAP_MARK.fullmatch(text) else Fit.WORD
        if self._repeats:
            return Fit.NEW
        return Fit.SIMILAR if _shape(text) in map(_shape, self._sample) else Fit.UNKNOWN

    def times(self, text: str) -> int:
        """How many records hold the text."""
        column = self._column
        if column.numbers is not None:
            value = parse_either(text)
            return 0 if value is None else int(np.count_nonzero(column.numbers == value))
        if len(column.texts) <= _MOST_COUNTED:
            return self._counts[text]
        return int(np.sum(column.index == column.texts.index(text))) if text in column.texts else 0

    def dwarfed_by(self, text: str) -> bool:
        """Whether a text is a sentence beside the column's own."""
        usual = [own for own, times in self._sample.items() if times > 1 or not self._repeats]
        return text.count(" ") > 2 and len(text) > 1.5 * max(map(len, usual), default=len(text))

    def _is_tick(self, text: str) -> bool:
        """Also `smoker` beside `non-smoker`."""
        negation = re.compile(rf"no[nt]?[-_ ]?{re.escape(text)}", re.IGNORECASE)
        return all(own == text or negation.fullmatch(own) for own in self._sample)

    def _number_fit(self, text: str, value: float) -> Fit:
        if text.isdecimal() and 10 * sum(number % 1 == 0 for number in self._numbers) < len(self._numbers):
            return Fit.NEW
        low, high = min(self._numbers), max(self._numbers)
        if not low - max(high - low, abs(low) / 2) <= value <= high + max(high - low, abs(high)):
            return Fit.NEW
        return Fit.SIMILAR if self._repeats and len(self._sample) < 10 else Fit.DATA

    @cached_property
    def _counts(self) -> Counter[str]:
        counts: Counter[str] = Counter()
        for text, total in zip(self._column.cleaned, self._column.totals().tolist(), strict=True):
            counts[text] += int(total)
        return +counts

    @cached_property
    def _sample(self) -> dict[str, int]:
        """Texts from all through their sorted order, with the count of each. None is a gap."""
        column = self._column
        if column.numbers is not None:
            values = np.sort(column.numbers[~np.isnan(column.numbers)])
            return Counter(map(number_text, values[:: len(values) // _SAMPLE + 1].tolist()))
        totals = column.totals()
        used = sorted(np.flatnonzero(totals).tolist(), key=lambda place: column.texts[place] or "")
        sample: Counter[str] = Counter()
        for place in used[:: len(used) // _SAMPLE + 1]:
            if (text := cleaned(column.texts[place] or "")) not in _GAPS:
                sample[text] += int(totals[place])
        return sample

    @cached_property
    def _repeats(self) -> bool:
        counts = list(self._sample.values())
        return sum(counts) > 2 and 4 * counts.count(1) <= sum(counts)

    @cached_property
    def _numbers(self) -> list[float]:
        """The sample's values, if the column is one of numbers."""
        values = {text: value for text in self._sample if (value := parse_either(text)) is not None}
        return list(values.values()) if self._nearly_all(sum(self._sample[text] for text in values)) else []

    @cached_property
    def _holds_moments(self) -> bool:
        return self._nearly_all(sum(times for text, times in self._sample.items() if is_moment(text)))

    def _nearly_all(self, records: int) -> bool:
        strays = sum(self._sample.values()) - records
        return strays < records and strays <= max(_MOST_STRAYS, records / 20)


def is_value(text: str) -> bool:
    """Whether a text is a number, a date or a time."""
    return parse_either(text) is not None or is_moment(text)


def is_moment(text: str) -> bool:
    return parse_time(text) is not None or any(parse_date(text, order) is not None for order in DATE_ORDERS)


def _shape(text: str) -> str:
    """The same for X12 and Y3, or for Anna and Bo."""
    return _RUNS.sub(lambda run: " aA9"[run.lastindex or 0], text)
