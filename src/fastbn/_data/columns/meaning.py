"""Whether a column's texts are numbers, dates or times, and how they are spelt."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from fastbn._data.cells import Cells
from fastbn._data.moments import DATE_ORDERS, needs_order, parse_date, parse_moments
from fastbn._data.numerals import Number, decimal_mark, parse_either, parse_numbers
from fastbn._data.report import with_example
from fastbn._runtime.errors import InputError
from fastbn._runtime.wording import quoted

_FEW_DIGITS = 15  # a float holds them exactly

Doubt = tuple[str, str]  # a rule of `Report`, and the column as its note should show it


@dataclass(frozen=True)
class Meaning:
    """What a column's texts stand for. There is a `doubt` where they could be read in another way."""

    kind: str = "text"
    values: Sequence[Number] = field(default_factory=list)
    decimal: str = "."
    dates: str = "dmy"
    doubt: Doubt | None = None


def numbers_of(name: str, texts: Sequence[str], cells: Cells) -> Meaning | None:
    """The meaning of texts that are all numbers. Other columns settle 1,234 where this one cannot."""
    if len(digits := "".join(texts)) <= _FEW_DIGITS and digits.isascii() and all(map(str.isdigit, texts)):
        return Meaning("number", list(map(float, texts)))  # codes, the usual case, and much the quickest
    if not is_number(texts[0]):
        return None
    decimal, doubt = decimal_mark(texts), None
    if decimal is None and (unsure := [text for text in texts if "," in text or "." in text]):
        example = min(unsure)
        decimal = cells.decimal_for(example) or ("," if "," in example and cells.sep == ";" else ".")
        if (decimal == "," or "," in example) and (value := parse_either(example, decimal)) is not None:
            doubt = "thousands", with_example(name, f"{quoted(example)} was read as {value:.15g}")
    values = parse_numbers(texts, decimal or ".")
    return None if values is None else Meaning("number", values, decimal or ".", doubt=doubt)


def moments_of(name: str, texts: Sequence[str], dates: str | None) -> Meaning | None:
    if (times := parse_moments(texts, "time")) is not None:
        return Meaning("time", times)
    if not is_date(texts[0]):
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
        doubt = "day or month", with_example(name, quoted(min(open_to_order)))
    return Meaning("date", readings[order], dates=order, doubt=doubt)


def is_number(text: str) -> bool:
    return parse_either(text) is not None


def is_date(text: str) -> bool:
    return any(parse_date(text, order) is not None for order in DATE_ORDERS)
