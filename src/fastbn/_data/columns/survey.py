"""What one column holds: its different texts, their counts, and whether they are numbers or dates."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from fastbn._data.cells import Cells, Column
from fastbn._data.coding import Gaps
from fastbn._data.labels import folded
from fastbn._data.moments import DATE_ORDERS, needs_order, parse_date, parse_moments
from fastbn._data.numerals import Number, decimal_mark, parse_either, parse_numbers
from fastbn._runtime.errors import InputError
from fastbn._runtime.wording import named, quoted

MOST_CATEGORIES = 20  # numbers with more values than this are binned, and text may be an identifier

_MOST_STRAYS = 5


@dataclass(frozen=True)
class Meaning:
    """What a column's texts stand for. `doubt` is a note, where they could be read in another way."""

    kind: str = "text"
    values: Sequence[Number] = field(default_factory=list)
    decimal: str = "."
    dates: str = "dmy"
    doubt: str | None = None


class Survey:
    """`texts` are the cleaned texts that occur and are not gaps, with their `totals` of weight.

    `places` gives the position of each among the column's own texts. Declared categories count as
    occurring, with a total of 0 if they do not.
    """

    def __init__(
        self, column: Column, cells: Cells, weights: NDArray[np.float64] | None, gaps: Gaps, dates: str | None
    ) -> None:
        self.column = column
        totals = column.totals(weights)
        filled = np.fromiter((text not in gaps for text in column.cleaned), np.bool_, len(totals))
        self.is_gap = ~filled
        self.gap_total = float(totals[self.is_gap].sum())
        self.places = np.flatnonzero(filled & ((totals > 0) | column.declared))
        self.texts = [column.cleaned[place] for place in self.places.tolist()]
        self.totals = totals[self.places]
        self.meaning = Meaning()
        if self.texts:
            found = numbers_of(column.name, self.texts, cells) or _moments_of(column.name, self.texts, dates)
            self.meaning = found or Meaning(doubt=None if column.declared else self._strays())

    def is_identifier(self, whole_weights: bool) -> bool:
        """Text that seldom repeats, or a row number. A fractional weight does not repeat its row."""
        if len(self.texts) <= MOST_CATEGORIES or self.meaning.kind in ("date", "time"):
            return False
        totals = self.totals if whole_weights else self.column.totals()[self.places]
        if self.meaning.kind == "text":
            if 2 * len(self.texts) <= totals.sum():
                return False
            seen = {folded(text) for text, total in zip(self.texts, totals.tolist(), strict=True) if total}
            return len(seen) > MOST_CATEGORIES and 2 * len(seen) > totals.sum()
        values = self.meaning.values
        return (
            bool(np.all(totals == 1))
            and max(values) - min(values) == len(values) - 1
            and all(value % 1 == 0 for value in values)
            and len(set(values)) == len(values)
        )

    def _strays(self) -> str | None:
        """A note if a few texts keep a column of many numbers or dates from being one."""
        if len(self.texts) <= MOST_CATEGORIES:
            return None
        for kind, fits in (("numbers", _is_number), ("dates", _is_date)):
            strays = []
            for text in self.texts:
                if not fits(text):
                    strays.append(text)
                    if len(strays) > _MOST_STRAYS:
                        break
            if len(strays) <= _MOST_STRAYS and len(self.texts) - len(strays) > MOST_CATEGORIES:
                start = f"{quoted(self.column.name)} was read as text, and not binned:"
                if not strays:
                    return f"{start} its {kind} are not all written in the same way."
                others = named(sorted(strays))
                return f"{start} besides {kind} it holds {others}. If that means a gap, list it in na_values."
        return None


def numbers_of(name: str, texts: Sequence[str], cells: Cells) -> Meaning | None:
    """The meaning of texts that are all numbers. Other columns settle 1,234 where this one cannot."""
    if not _is_number(texts[0]):
        return None
    decimal, doubt = decimal_mark(texts), None
    if decimal is None and (unsure := [text for text in texts if "," in text or "." in text]):
        example = min(unsure)
        decimal = cells.decimal_for(example) or ("," if "," in example and cells.sep == ";" else ".")
        if (decimal == "," or "," in example) and (value := parse_either(example, decimal)) is not None:
            doubt = (
                f"In {quoted(name)}, {quoted(example)} could have a decimal mark or a thousands mark, and "
                f"was read as {value:.15g}. If that is wrong, save the column as plain numbers."
            )
    values = parse_numbers(texts, decimal or ".")
    return None if values is None else Meaning("number", values, decimal or ".", doubt=doubt)


def _moments_of(name: str, texts: Sequence[str], dates: str | None) -> Meaning | None:
    if (times := parse_moments(texts, "time")) is not None:
        return Meaning("time", times)
    if not _is_date(texts[0]):
        return None
    open_to_order = [text for text in texts if needs_order(text)]
    orders = DATE_ORDERS if open_to_order else DATE_ORDERS[:1]
    readings = {order: values for order in orders if (values := parse_moments(texts, "date", order))}
    if not readings:
        return None
    if dates is not None and open_to_order:
        if dates not in readings:
            wrong = min(text for text in open_to_order if parse_date(text, dates) is None)
            raise InputError(f'dates is "{dates}", but {quoted(name)} holds {quoted(wrong)}.')
        return Meaning("date", readings[dates], dates=dates)
    order, doubt = next(iter(readings)), None
    if len(readings) == 2 and readings["dmy"] != readings["mdy"]:
        doubt = (
            f"In {quoted(name)}, day and month cannot be told apart: {quoted(min(open_to_order))} is "
            'ambiguous, and was read with the day first. If the month is first, set dates to "mdy".'
        )
    return Meaning("date", readings[order], dates=order, doubt=doubt)


def _is_number(text: str) -> bool:
    return parse_either(text) is not None


def _is_date(text: str) -> bool:
    return any(parse_date(text, order) is not None for order in DATE_ORDERS)
