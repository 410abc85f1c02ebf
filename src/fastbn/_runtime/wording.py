"""Lists and counts as they appear in notes and errors."""

import math
import re
from collections.abc import Iterable

_LONGEST = 60
_ASIDE = re.compile("\x02([^\x03]*)\x03")


def quoted(text: str) -> str:
    if not (shown := text[:_LONGEST]).isprintable():
        shown = "".join(letter if letter.isprintable() else " " for letter in shown)
    return f'"{shown}{"..." if len(text) > _LONGEST else ""}"'


def listed(items: Iterable[str], most: int = 12) -> str:
    """Such as `a, b and c`, or `a, b and 7 more`."""
    parts = list(items)
    if len(parts) > most:
        parts = [*parts[:most], f"{len(parts) - most:,} more"]
    return f"{', '.join(parts[:-1])} and {parts[-1]}" if len(parts) > 1 else "".join(parts)


def named(texts: Iterable[str], most: int = 12) -> str:
    return listed(map(quoted, texts), most)


def amount(count: float) -> str:
    return f"{count:,.0f}" if float(count).is_integer() else f"{count:,.6g}"


def resolved(value: float, spread: float, least: int = 6) -> str:
    """With at `least` so many digits, and enough to show a tenth of the spread, as a timestamp needs."""
    ratio = abs(value / spread) if spread else 0
    needed = 2 + math.ceil(math.log10(ratio)) if 1 < ratio < math.inf else 0
    return f"{value:.{min(max(least, needed), 15)}g}"


def counted(count: float, noun: str) -> str:
    return f"{amount(count)} {noun}{'' if count == 1 else 's'}"


def aside(text: str) -> str:
    """Mark the part of a note that quotes cells, for `Discreet`. The note must read well without it."""
    return f"\x02{text}\x03"


class Discreet(str):
    """A note less its asides, which is all that is ever stored. `shown` has them too."""

    whole: str

    def __new__(cls, marked: str) -> "Discreet":
        note = super().__new__(cls, _ASIDE.sub("", marked))
        note.whole = _ASIDE.sub(r"\1", marked)
        return note

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, (str(self),)


def shown(note: str) -> str:
    return note.whole if isinstance(note, Discreet) else note
