"""Where a table ends: above its sources, footnotes and export details."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from fastbn._data.labels import cleaned
from fastbn._data.sources.header import Row
from fastbn._data.sources.profile import ColumnProfile, Fit, is_value

TAIL_ROWS = 100

_HEADING = re.compile(
    r"(?:(?:data )?sources?|(?:foot)?notes?|key|legend|abbreviations|n\.?b\.?|quelle|fuente)(?: \d)?\s*:",
    re.IGNORECASE,
)
_NUMBERED = re.compile(r"\d\d? [A-Z][a-z]+ [A-Za-z]+")
_EXPORT = re.compile(
    r"(?:created|downloaded|exported|extracted|generated|last updated|printed)\b", re.IGNORECASE
)
_MARK = re.compile(
    r"""(?:foot)?notes?$ | copyright\b | [^\W\d][\w\ ]{1,30}:(?:\s|$)  # Last updated:
    | (?:[*#%†‡§©¹²³]+|//)\s*[^\W\d].*\s\S | [(\[]\w{1,6}(?:\ \d+)?[)\]]\s+\w | \w[./)]\ \w+\ \w+  # footnote
    | [(\[]?\d+\ rows?\b | [-=_+`]{3}  # the end of a query's answer""",
    re.IGNORECASE | re.VERBOSE,
)


@dataclass(frozen=True)
class Remark:
    """A row that may be the first of a footer, which then has `rows` filled rows."""

    rows: int
    place: int  # the column of its first filled cell
    cell: str
    text: str
    clear: bool  # by its wording and its place, whatever the column holds

    def is_foreign(self, profiles: Sequence[ColumnProfile]) -> bool:
        if self.place >= len(profiles):
            return True
        profile = profiles[self.place]
        if profile.times(self.cell):
            return False
        return self.clear or profile.fit(self.cell) is Fit.WORD or profile.dwarfed_by(self.cell)


def remarks(tail: Sequence[Row], width: int, used: int) -> list[Remark]:
    """The rows where a footer may start, from the top: remarks below which no row is a full record.

    `tail` holds the last rows. A record has `width` cells, of which `used` are ever filled.
    """
    filled = [number for number, row in enumerate(tail) if any(map(cleaned, row))]
    gaps = [below - above for above, below in pairwise(filled)]
    found = []
    for rows, at in enumerate(range(len(filled) - 1, 0, -1), 1):
        row = [cleaned(cell) for cell in tail[filled[at]]]
        cells = list(filter(None, row))
        text = " ".join(cells)
        # Where every other line is blank, a blank line sets nothing apart.
        apart = gaps[at - 1] > min(gaps[: at - 1], default=1)
        lone = len(cells) == 1 or len(row) != width
        phrase = apart and " " in cells[0]
        marked = bool(
            _MARK.match(text) or (lone and _NUMBERED.match(text)) or (apart and _EXPORT.match(text))
        )
        if not (lone or 2 * len(cells) <= used or _HEADING.match(text) or phrase or (marked and apart)):
            if len(cells) == 2 and (used > 2 or (len(cells[0]) < 4 and cells[1].count(" ") > 2)):
                continue  # a detail beside its name, or a footnote beside its mark
            break
        clear = marked or (apart and lone and used > 1 and any(" " in cell for cell in cells))
        sentence = text.count(" ") > 1 and not any(map(is_value, cells[1:]))
        wordy = (phrase or (lone and (apart or sentence))) and not is_value(cells[0])
        if (clear or wordy) and (apart or used > 1):
            found.append(Remark(rows, row.index(cells[0]), cells[0], text, clear))
    return found[::-1]
