"""The text of a cell, and when two texts are one label."""

import re
import unicodedata
from collections.abc import Collection
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import numpy as np

from fastbn._data.numerals import number_text, parse_either
from fastbn._runtime.errors import InputError

CASES = ("auto", "keep", "fold")

_PADDING = " \t\r\n\v\f\0\ufeff\u200b"
_SPACES = str.maketrans(dict.fromkeys("\u00a0\u2007\u2009\u202f\u3000", " "))
_TYPESET = str.maketrans("‘’“”–—", "''\"\"--")
_GENOTYPE = re.compile(r"(?:([a-z])\1++[ /]?)+")
_SHORT_WORDS = frozenset({"no", "ok", "on", "up", "ja", "si", "sí", "hi", "lo", "uk", "us"})
_INITIALS = ({"y", "n"}, {"t", "f"}, {"m", "f"})
_FORMULA = re.compile(r"'*\s*[=+@-].", re.DOTALL)


def cell_text(value: object) -> str | None:
    """A value as a CSV file would hold it, or None for a null."""
    if isinstance(value, str):
        return str.__str__(value)
    if value is None or type(value).__name__ in ("NAType", "NaTType", "MaskedConstant"):
        return None
    if isinstance(value, bool | np.bool_):
        return str(bool(value))
    if isinstance(value, np.datetime64 | np.timedelta64):
        return cell_text(value.astype(f"{value.dtype.kind}8[us]").item())
    if isinstance(value, np.floating | Decimal):
        # Through text, so that a 32-bit 0.1 is 0.1 and not 0.10000000149.
        value = parse_either(str(value))
        return None if value is None else number_text(value)
    if isinstance(value, float):
        return None if value != value else number_text(value)
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, timedelta):
        return number_text(value.total_seconds())
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, list | tuple | set | dict | np.ndarray):
        raise InputError(f"A cell must hold one value, not a {type(value).__name__}.")
    return str(value)


def cleaned(text: str) -> str:
    """Without padding, and with one form of each accent, space and line end."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).translate(_SPACES).encode(errors="replace").decode()
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.strip(_PADDING)


def folded(label: str) -> str:
    """The same for labels that differ only in case, letter width or curly punctuation."""
    return label.lower() if label.isascii() else _untypeset(label).casefold()


def one_word(spellings: Collection[str], column: Collection[str], case: str) -> bool:
    """Whether spellings that fold alike are one label. `column` is all of the column's folded labels.

    Yes, yes and YES are. Case may carry meaning in symbols of one or two letters (mW, MW), in
    genotypes (AAbb, aabb), and where capitals fall in odd places (CoO, COO).
    """
    if case != "auto":
        return case == "fold"
    forms = set(map(_untypeset, spellings))
    word = folded(next(iter(forms)))
    if len(forms) == 1 or word in _SHORT_WORDS:
        return True
    letters = sum(map(str.isalpha, word))
    if len(word) == 1:
        return any(word in pair and all(initial in column for initial in pair) for pair in _INITIALS)
    if letters < 3 or _GENOTYPE.fullmatch(word):
        return False
    odd = [
        form for form in forms if form not in (form.lower(), form.upper(), form.title(), form.capitalize())
    ]
    return len(odd) <= (letters >= 5)


def ends_in_stop(label: str) -> bool:
    """Whether a word is followed by a full stop."""
    return label.endswith(".") and len(label) > 2 and label[-3:-1].isalpha()


def unused_name(name: str, taken: Collection[str]) -> str:
    while name in taken:
        name += "_"
    return name


def shielded(text: str) -> str:
    """With an apostrophe before what a spreadsheet would run as a formula. `unshielded` undoes it."""
    return f"'{text}" if _is_formula(text) else text


def unshielded(text: str) -> str:
    return text[1:] if text.startswith("'") and _is_formula(text[1:]) else text


def _is_formula(text: str) -> bool:
    return _FORMULA.match(text) is not None and parse_either(text.lstrip("'").strip()) is None


def _untypeset(label: str) -> str:
    return unicodedata.normalize("NFKC", label).translate(_TYPESET)
