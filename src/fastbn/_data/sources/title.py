"""Where a table starts in a file or a sheet: below any title."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from fastbn._data.numerals import parse_either
from fastbn._data.sources.header import Row

HEAD_ROWS = 200  # enough to see what the rows of a table look like

_MOST_TITLE_ROWS = 50
_COMMENT = re.compile(r"[#%|/]")


class Head:
    """The first rows, cleaned. Most records have `width` cells, and fill those at the places `used`."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.rows = rows
        self.filled = [number for number, row in enumerate(rows) if any(row)]
        table = [rows[number] for number in self.filled]
        while len(table) > 2 and sum(map(bool, table[-1])) == 1 and any(" " in cell for cell in table[-1]):
            table.pop()  # footnotes may outnumber the records of a short table
        later = table[len(table) // 2 :]
        self.width = Counter(map(len, reversed(later))).most_common(1)[0][0]
        records = (row for row in later if len(row) == self.width)
        self.used = sorted({place for row in records for place, cell in enumerate(row) if cell})

    def below_title(self) -> int:
        """The first row below the lines that can be neither names nor data."""
        start = self.filled[0]
        for number, following in pairwise(self.filled[:_MOST_TITLE_ROWS] if len(self.used) > 1 else ()):
            row = self.rows[number]
            cells = list(filter(None, row))
            ragged = abs(len(row) - self.width) > (len(cells) > 1)  # R leaves out the row names' name
            place = row.index(cells[0])
            lone = len(cells) == 1 and place <= self.used[0] and not self._is_datum(cells[0], number, place)
            comment = len(row) != self.width and _COMMENT.match(cells[0])
            if not (lone or ragged or comment):
                break
            if following > number + 1 or comment or (ragged and lone and (self.width > 2 or " " in cells[0])):
                start = following
        return start

    def names_row(self) -> int:
        """As `below_title`, unless that row does not span the table, and the first to do so is like names."""
        start = self.below_title()
        candidates = self.filled[: min(_MOST_TITLE_ROWS, len(self.filled) - 1)]
        at = next((n for n in candidates if n >= start and self._spans(self.rows[n])), start)
        if at == start or not self._is_like_names(at):
            return start
        return at - 1 if self._continues(self.rows[at - 1], self.rows[at]) else at

    def _is_datum(self, cell: str, number: int, place: int) -> bool:
        later = (row for row in self.rows[number + 1 :] if len(row) == self.width)
        return parse_either(cell) is not None or any(row[place] == cell for row in later)

    def _spans(self, row: Row) -> bool:
        # An index column has no name, and either the header or the rows may end in a separator.
        used = self.used
        return len(row) > used[-1] and not any(row[self.width :]) and all(row[place] for place in used[1:])

    def _is_like_names(self, at: int) -> bool:
        rows, names = self.rows, self.rows[at]
        body = [rows[number] for number in self.filled if number > at and len(rows[number]) == self.width]
        columns = {place: [row[place] for row in body] for place in self.used if names[place]}
        recurring = sum(names[place] in column for place, column in columns.items())
        numbers = sum(parse_either(names[place]) is not None for place in columns)
        set_apart = not any(rows[at - 1])
        lone = all(sum(map(bool, rows[number])) == 1 for number in self.filled if number < at)
        if (set_apart or lone) and 2 * recurring < len(columns) and (set_apart or numbers < len(columns)):
            return True
        unlike_data = any(
            2 * len(set(column)) <= len(column) or all(parse_either(cell) is not None for cell in column)
            for column in columns.values()
        )
        return bool(body) and unlike_data and not recurring and not numbers

    def _continues(self, above: Row, row: Row) -> bool:
        """Whether a row names its columns only together with the row above it."""
        if len(above) != len(row) or sum(map(bool, above)) < 2:
            return False
        names = [row[place] for place in self.used]
        first = self.used[0]
        return len(set(names)) < len(names) or (not row[first] and bool(above[first]))
