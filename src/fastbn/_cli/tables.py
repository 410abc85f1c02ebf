"""Tables of text, for the commands that print them."""

from collections.abc import Sequence
from pathlib import Path


def table_line(source: str, rows: float | None, variables: Sequence[str]) -> str:
    """Such as `coronary.csv: 1,841 rows, 6 variables`. A file of scores has no `rows`."""
    from fastbn._runtime.wording import counted

    name = "standard input" if source == "-" else Path(source).name
    length = "" if rows is None else f"{counted(rows, 'row')}, "
    return f"{name}: {length}{counted(len(variables), 'variable')}"


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """A line for each row, with the first column to the left and the others to the right."""
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return ["  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths)]) for row in rows]
