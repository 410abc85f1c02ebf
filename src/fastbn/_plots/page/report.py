"""The part of a page that says what was learned, and how."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import NamedTuple


class Grid(NamedTuple):
    """The first of the `rows` holds the columns' titles. So many columns are `names`; the rest, numbers."""

    caption: str
    rows: Sequence[Sequence[str]]
    names: int = 2


def report(
    facts: Mapping[str, str], lists: Mapping[str, tuple[str, Sequence[str]]], tables: Mapping[str, Grid]
) -> str:
    """HTML from plain texts. `lists` has an introduction and items under each title."""
    parts = ['<section id="report" tabindex="-1"><h2>What was learned, and how</h2><table>']
    parts += (f"<tr><th>{escape(name)}</th><td>{_typed(text)}</td></tr>" for name, text in facts.items())
    parts.append("</table>")
    for title, (introduction, items) in lists.items():
        parts.append(f"<h3>{escape(title)}</h3>" + f"<p>{escape(introduction)}</p>" * bool(introduction))
        parts += ["<ul>", *(f"<li>{_typed(item)}</li>" for item in items), "</ul>"]
    for title, (caption, rows, names) in tables.items():
        parts.append(f"<h3>{escape(title)}</h3><p>{escape(caption)}</p>")
        if rows[1:]:
            parts.append(
                f'<div class="scrolls" tabindex="0"><table><thead>{_row("th", rows[0], names)}</thead>'
            )
            parts += [*(_row("td", row, names) for row in rows[1:]), "</table></div>"]
    return "\n".join([*parts, "</section>"])


def _typed(text: str) -> str:
    return f'<bdi dir="ltr">{escape(text)}</bdi>'


def _row(tag: str, cells: Iterable[str], names: int) -> str:
    kinds = ("", ' class="number"')
    parts = (f"<{tag}{kinds[i >= names]}>{_typed(cell)}</{tag}>" for i, cell in enumerate(cells))
    return f"<tr>{''.join(parts)}</tr>"
