"""How one variable's cells become state numbers."""

import re
import sys
from bisect import bisect_left
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastbn._data.labels import CASES, cell_text, cleaned, ends_in_stop, folded, one_word
from fastbn._data.moments import DATE_ORDERS, parse_date, parse_time
from fastbn._data.numerals import Number, is_decorated, parse_either
from fastbn._runtime.errors import InputError

GAP_LABEL = "(missing)"
GAP = 65535  # the code of a cell whose state is unknown
GAP_SPELLINGS = ("NA", "N/A", "n/a", "NaN", "nan", "NAN", "null", "Null", "NULL", "?")
# Other ways to write a gap, which only the rest of a column can confirm. A spreadsheet's errors start with #.
GAP_MARK = re.compile(r"[*]{1,8}|[.]{1,3}|[-–—]{1,3}|#(?:N/A|DIV/0!|VALUE!|NUM!|REF!|NULL!|NAME\?)")

_CHOICES = {
    "kind": ("text", "number", "date", "time"),
    "decimal": (".", ","),
    "dates": DATE_ORDERS,
    "case": CASES,
}
_FLAGS = ("ordered", "nonnegative", "whole")


class Gaps:
    """The cleaned texts that stand for no value. Empty and `(missing)` always do; -9 also covers -9.0."""

    def __init__(self, na_values: Iterable[str] | None = None) -> None:
        self.usual = na_values is None
        self._texts = {"", GAP_LABEL, *(GAP_SPELLINGS if na_values is None else na_values)}
        self._numbers = set() if na_values is None else set(map(parse_either, self._texts)) - {None}

    def __contains__(self, text: str) -> bool:
        return text in self._texts or (bool(self._numbers) and parse_either(text) in self._numbers)

    def removed_from(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        """The values, with NaN for each that stands for a gap."""
        if not self._numbers:
            return values
        return np.where(np.isin(values, np.array(list(self._numbers), np.float64)), np.nan, values)


@dataclass(frozen=True)
class Coding:
    """A variable's labels in order, and the rule that takes a raw value to one of them.

    With `cuts`, label i is the bin (cuts[i - 1], cuts[i]]. Dates and times are cut in seconds. The
    other fields say how the cells were spelt, so that later values are read in the same way.

    Bins of numbers, which a continuous variable has too, also describe the rows that they were made from.
    `means` has each bin's mean, and `span` a range that holds every finite value. Both are rounded, so as to
    give no row away. `nonnegative` and `whole` say whether every value was so.

    A season's numbers are phases, which come round with a `period`.
    """

    labels: tuple[str, ...]
    kind: str = "text"
    cuts: tuple[float, ...] | None = None
    decimal: str = "."
    dates: str = "dmy"
    case: str = "auto"
    na_values: tuple[str, ...] | None = None
    means: tuple[float, ...] | None = field(default=None, compare=False)
    low: float | None = None  # where the first bin starts and the last ends, if another tool's file says
    high: float | None = None
    ordered: bool = field(default=False, compare=False)  # whether the table declared that the labels rise
    span: tuple[float, float] | None = field(default=None, compare=False)
    nonnegative: bool = field(default=False, compare=False)
    whole: bool = field(default=False, compare=False)
    gap_codes: tuple[float, ...] = field(default=(), compare=False)  # numbers such as -999 that meant a gap
    period: float | None = None

    @classmethod
    def of_labels(cls, labels: Iterable[str]) -> "Coding":
        """The coding of a variable known only by its labels, as in another tool's network file."""
        return cls(tuple(labels))

    @property
    def gap_state(self) -> int | None:
        """The position of `(missing)` among the labels, if it is one."""
        return self._exact.get(GAP_LABEL)

    def is_gap(self, value: object) -> bool:
        """Whether a raw value stands for no value. A label spelt like a gap, such as "NA", does not."""
        text = cell_text(value) or ""
        if text != GAP_LABEL and text in self._exact:
            return False
        text = cleaned(text)
        if self.gap_codes and self.value_of(text) in self.gap_codes:
            return True
        marked = self.na_values is None and GAP_MARK.fullmatch(text) and (self.kind != "text" or "#" in text)
        return text == GAP_LABEL or (bool(marked or text in self._gaps) and text not in self._cleaned)

    def number(self, value: object) -> float | None:
        """One raw value as a number, read as the cells were; None if it is a gap or no number."""
        text = cleaned(cell_text(value) or "")
        if self.period and self.means and text in self._exact and parse_either(text) is None:
            return self.means[self._exact[text]]  # such as "Sat"
        number = None if self.is_gap(text) else parse_either(text, self.decimal if "," in text else ".")
        return None if number is None else float(number)

    def values(self) -> tuple[bool | Number | None, ...] | None:
        """Each label as a Boolean or a number, and each bin as its mean. `(missing)` has None.

        The whole is None if the column was neither, or if the means of its bins are not known.
        """
        labels = [cleaned(label) for label in self.labels if label != GAP_LABEL]
        found: list[bool | Number | None]
        if self.cuts is not None:
            found = list(self.means or [None])
        elif all(folded(label) in ("true", "false") for label in labels):
            found = [folded(label) == "true" for label in labels]
        else:
            found = [parse_either(label, self.decimal if is_decorated(label) else ".") for label in labels]
            if all(value is not None and abs(value) < 2**63 and value % 1 == 0 for value in found):
                found = [int(value or 0) for value in found]
        if not found or None in found:
            return None
        if self.gap_state is not None:
            found.insert(self.gap_state, None)
        return tuple(found)

    def summarised_as(self, other: "Coding") -> "Coding":
        """With the means, span and support of another coding's rows."""
        return replace(
            self, means=other.means, span=other.span, nonnegative=other.nonnegative, whole=other.whole
        )

    def merged(self, old: "Coding", old_totals: Iterable[float], new_totals: Iterable[float]) -> "Coding":
        """As it describes its own rows and older ones together. The totals are each bin's rows."""
        if self.means is None or old.means is None:
            return self.summarised_as(old)
        bins = zip(old.means, self.means, old_totals, new_totals, strict=False)  # the gap state has no mean
        means = tuple(float(a + (b - a) * n / (m + n)) if n else a for a, b, m, n in bins)
        return replace(self.widened(old), means=means)

    def widened(self, old: "Coding") -> "Coding":
        """With the span and support of its own rows and of older ones together."""
        if self.span is None or old.span is None:
            return replace(self.summarised_as(old), means=self.means)
        return replace(
            self,
            span=(min(self.span[0], old.span[0]), max(self.span[1], old.span[1])),
            nonnegative=self.nonnegative and old.nonnegative,
            whole=self.whole and old.whole,
        )

    def code(self, value: object) -> int | None:
        """The state of one raw value, coded as the cells were; None if there is no such state."""
        text = cell_text(value) or ""
        return self.gap_state if self.is_gap(text) else self.state_of(text)

    def state_of(self, text: str, decimal: str | None = None, dates: str | None = None) -> int | None:
        """The state of a text that is not a gap. `decimal` and `dates` say how its own column is spelt."""
        if text in self._exact:
            return self._exact[text]
        text = cleaned(text)
        if text in self._cleaned:
            return self._cleaned[text]
        if self.case != "keep" and ends_in_stop(text) and (state := self.state_of(text[:-1])) is not None:
            return state
        value = self.value_of(text, decimal, dates)
        if value is not None and self.cuts is not None:
            return bisect_left(self.cuts, value) if self.covers(value) else None
        if value is not None:
            alike = self._by_value.get(value, [])
            if self.kind == "text":  # where 01 and 5% are labels of their own, and not ways to write 1 and 5
                alike = [state for state in alike if is_decorated(self.labels[state]) == is_decorated(text)]
        else:
            alike = self._by_folding.get(folded(text), [])
            if alike and not one_word({text, cleaned(self.labels[alike[0]])}, self._by_folding, self.case):
                return None
        return alike[0] if len(alike) == 1 else None

    def covers(self, value: Number) -> bool:
        """Whether a value is within the ends of the outer bins."""
        return (self.low is None or self.low <= value) and (self.high is None or value <= self.high)

    def value_of(self, text: str, decimal: str | None = None, dates: str | None = None) -> Number | None:
        """A cleaned text as a number, or a date or time in seconds."""
        if self.kind == "date":
            return parse_date(text, dates or self.dates)
        # 1.234 alone has a decimal point, whatever the cells had: that is how Python writes it.
        decimal = decimal or (self.decimal if "," in text else ".")
        return parse_time(text) if self.kind == "time" else parse_either(text, decimal)

    def to_json(self) -> dict[str, Any]:
        """The labels, and each other field that is not at its default."""
        values = {f.name: getattr(self, f.name) for f in fields(self) if getattr(self, f.name) != f.default}
        return {key: list(value) if isinstance(value, tuple) else value for key, value in values.items()}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Coding":
        if not isinstance(stored, Mapping):
            raise InputError("A variable's coding must be an object with its labels.")
        labels = _stored_texts(stored, "labels")
        if not 0 < len(set(labels)) == len(labels) < GAP:
            raise InputError(f'"labels" must hold from 1 to {GAP - 1:,} labels, all different.')
        choices = {key: stored[key] for key in _CHOICES if key in stored}
        for key, choice in choices.items():
            if choice not in _CHOICES[key]:
                raise InputError(f'"{key}" must be one of {list(_CHOICES[key])}, not {choice!r}.')
        cuts = _stored_cuts(stored["cuts"], labels, choices.get("kind", "text")) if "cuts" in stored else None
        na_values = _stored_texts(stored, "na_values") if "na_values" in stored else None
        means = _stored_means(stored["means"], cuts) if "means" in stored else None
        ends = {key: stored[key] for key in ("low", "high") if key in stored}
        if not all(map(_is_finite, ends.values())):
            raise InputError('"low" and "high" must be numbers.')
        flags = {key: stored[key] for key in _FLAGS if key in stored}
        for key, flag in flags.items():
            if type(flag) is not bool:
                raise InputError(f'"{key}" must be true or false.')
        span = _stored_span(stored["span"]) if "span" in stored else None
        codes = stored.get("gap_codes", [])
        if not isinstance(codes, list) or not all(map(_is_finite, codes)):
            raise InputError('"gap_codes" must be a list of numbers.')
        if "period" in stored:
            if not (_is_finite(stored["period"]) and stored["period"] > 0):
                raise InputError('"period" must be a number above 0.')
            ends["period"] = stored["period"]
        read: dict[str, Any] = choices | ends | flags | {"gap_codes": tuple(map(float, codes))}
        return cls(labels, cuts=cuts, na_values=na_values, means=means, span=span, **read)

    @cached_property
    def _gaps(self) -> Gaps:
        return Gaps(self.na_values)

    @cached_property
    def _exact(self) -> dict[str, int]:
        return {label: state for state, label in enumerate(self.labels)}

    @cached_property
    def _cleaned(self) -> dict[str, int]:
        return {cleaned(label): state for state, label in enumerate(self.labels)}

    @cached_property
    def _by_value(self) -> dict[Number | None, list[int]]:
        states: dict[Number | None, list[int]] = {}
        for label, state in self._cleaned.items():
            # A number's plain label has a decimal point; a decorated one is as it was written.
            decimal = self.decimal if is_decorated(label) else "."
            states.setdefault(self.value_of(label, decimal), []).append(state)
        return states

    @cached_property
    def _by_folding(self) -> dict[str, list[int]]:
        states: dict[str, list[int]] = {}
        for label, state in self._cleaned.items():
            states.setdefault(folded(label), []).append(state)
        return states


def _stored_texts(stored: Mapping[str, Any], key: str) -> tuple[str, ...]:
    texts = stored.get(key)
    if not isinstance(texts, list) or not all(isinstance(text, str) for text in texts):
        raise InputError(f'"{key}" must be a list of texts.')
    return tuple(texts)


def _is_finite(stored: Any) -> bool:
    return type(stored) in (int, float) and abs(stored) <= sys.float_info.max


def _stored_span(span: object) -> tuple[float, float]:
    if not isinstance(span, list) or len(span) != 2 or not all(map(_is_finite, span)) or span[0] > span[1]:
        raise InputError('"span" must be a list of two numbers, the lower first.')
    return float(span[0]), float(span[1])


def _stored_means(means: object, cuts: tuple[float, ...] | None) -> tuple[float, ...]:
    if (
        cuts is None
        or not isinstance(means, list)
        or len(means) != len(cuts) + 1
        or not all(map(_is_finite, means))
    ):
        raise InputError('"means" must be a list of one number for each bin.')
    return tuple(map(float, means))


def _stored_cuts(cuts: object, labels: tuple[str, ...], kind: str) -> tuple[float, ...]:
    if (
        not isinstance(cuts, list)
        or not all(map(_is_finite, cuts))
        or any(low >= high for low, high in pairwise(cuts))
    ):
        raise InputError('"cuts" must be a list of rising numbers.')
    if kind == "text":
        raise InputError('"cuts" needs a "kind" of number, date or time.')
    bins = labels[:-1] if labels[-1] == GAP_LABEL else labels
    if len(bins) != len(cuts) + 1 or GAP_LABEL in bins:
        raise InputError(f'"cuts" makes {len(cuts) + 1} bins, but "labels" names {len(bins)}.')
    return tuple(map(float, cuts))
