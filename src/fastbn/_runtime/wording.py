"""Lists and counts as they appear in notes and errors."""

from collections.abc import Iterable

_LONGEST = 60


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


def counted(count: float, noun: str) -> str:
    return f"{amount(count)} {noun}{'' if count == 1 else 's'}"
