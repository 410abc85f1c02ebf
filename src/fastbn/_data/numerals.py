"""Numbers as people write them: 1.5, 1,5, 1 234,5, (12), $3 and 40%."""

import re
from collections.abc import Iterable, Sequence

from fastbn._data.limits import EXACT_IN_FLOAT

Number = int | float  # whole numbers stay exact, however long

_PLAIN = re.compile(r"[+-]?(?:\d{1,300}(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?|[+-]?(?i:inf|infinity)")
_UNIT = re.compile(r"^([+-]?)([$€£¥₹]) ?| ?([$€£¥₹%])$")
_TRAILING_MINUS = re.compile(r"[\d.,]+[.,]\d+-")  # as ledgers write; 65- alone may be a range
_SIGNS = str.maketrans("−－＋．，", "--+.,")
_GROUPED = {
    ".": re.compile(r"[+-]?[1-9]\d{0,2}(?:(?:,\d\d)*,\d{3}|([, '’])\d{3}(?:\1\d{3})*)(?:\.\d*)?"),
    ",": re.compile(r"[+-]?[1-9]\d{0,2}([. '’])\d{3}(?:\1\d{3})*(?:,\d*)?"),
}
_UNGROUP = {".": str.maketrans("", "", ", '’"), ",": str.maketrans("", "", ". '’")}
_DECORATED = re.compile(r"^0\d+$|[($€£¥₹%]")


def parse_number(text: str, decimal: str = ".") -> Number | None:
    """The value of `text`, whose decimal mark is `decimal`; None if it is not a number."""
    if decimal == "." and _PLAIN.fullmatch(text):
        return _value(text)
    if text.startswith("(") and text.endswith(")"):
        text = f"-{text[1:-1]}"
    elif _TRAILING_MINUS.fullmatch(text):
        text = f"-{text[:-1]}"
    text = _UNIT.sub(r"\1", text.translate(_SIGNS), count=1)
    if _GROUPED[decimal].fullmatch(text):
        text = text.translate(_UNGROUP[decimal])
    elif decimal == "," and "." in text:
        return None
    text = text.replace(decimal, ".")
    return _value(text) if _PLAIN.fullmatch(text) else None


def parse_either(text: str, decimal: str = ".") -> Number | None:
    """As `parse_number`, but a text that makes sense only with the other mark is read with that."""
    value = parse_number(text, decimal)
    return parse_number(text, "," if decimal == "." else ".") if value is None else value


def parse_numbers(texts: Sequence[str], decimal: str) -> list[Number] | None:
    """The values, if every text is a number and no two have different units."""
    if decimal == "." and all(map(_PLAIN.fullmatch, texts)):
        return list(map(_value, texts))
    values = []
    for text in texts:
        if (value := parse_either(text, decimal)) is None:
            return None
        values.append(value)
    units = {unit[2] or unit[3] for text in texts if (unit := _UNIT.search(text.strip("()")))}
    return values if len(units) <= 1 else None


def decimal_mark(texts: Iterable[str]) -> str | None:
    """The mark of the texts that can be read in only one way; None if there are none, as for 1,234."""
    mark = None
    for text in texts:
        if "," in text or "." in text:
            with_point, with_comma = parse_number(text, "."), parse_number(text, ",")
            if with_comma is None and with_point is not None:
                return "."
            if with_point is None and with_comma is not None:
                mark = ","
    return mark


def is_decorated(text: str) -> bool:
    """Whether a number's spelling says more than its value, as in 007 and 5%."""
    return _DECORATED.search(text) is not None


def number_text(value: Number) -> str:
    """The one spelling of a value: 1 for 1.0, and else the shortest that reads back the same."""
    if isinstance(value, float) and not (value.is_integer() and abs(value) < 1e16):
        return repr(float(value))
    return str(int(value))


def _value(plain: str) -> Number:
    value = float(plain)
    return int(plain) if abs(value) >= EXACT_IN_FLOAT and plain.lstrip("+-").isdecimal() else value
