"""CSV and its kin, from bytes to cells."""

import re
from dataclasses import replace

from fastbn._data.cells import Cells
from fastbn._data.sources.comments import without_comments
from fastbn._data.sources.covariances import refuse_tetrad_matrix
from fastbn._data.sources.layout import Parts, read_grid
from fastbn._data.sources.separator import GUTTERS, SAMPLE_BYTES, SPACES, evenly_spaced, separators
from fastbn._data.sources.text_grid import TextGrid, pads_quotes
from fastbn._runtime.errors import InputError, LimitError

_SEP_LINE = re.compile(rb'"?sep=([^"\r\n])"?[,;\t]*(?=[\r\n])')
# A file with semicolons that a spreadsheet split at its decimal commas, and padded to one length.
_PADDING = re.compile(rb"[\r\n];++,++(?![^\r\n])")
_TRAILING_COMMAS = re.compile(rb";,++(?![^\r\n])")
_FEW_PHRASES = 3  # these may have the same length by chance


def read_delimited(data: bytes, origin: str, sep: str | None, parts: Parts, numbers: bool) -> Cells:
    """From UTF-8. With `numbers`, long columns of plain decimals are given no texts."""
    if declared := _SEP_LINE.match(data):  # a first line that tells Excel the separator
        sep, data = sep or declared[1].decode(), data[declared.end() :]
    if b"\x1a" in data[-3:]:  # how DOS ended a file
        data = data.rstrip(b"\x1a\r\n")
    data, comments, above = without_comments(data)
    refuse_tetrad_matrix(data, origin)
    if _PADDING.search(data[-SAMPLE_BYTES:]):
        data = _TRAILING_COMMAS.sub(b";", data)
    # Only spaces leave several choices, which any row may decide. Of 179 layouts in the tests, csv.Sniffer
    # alone gets 11 wrong, and the first choice alone 3.
    refusals = []
    for choice in [sep] if sep else separators(data, origin):
        text, mark = evenly_spaced(data, choice) if choice in (SPACES, GUTTERS) else (data, choice or ",")
        try:
            grid = TextGrid(text, origin, mark, pads_quotes(text, mark), numbers, above)
            cells = read_grid(grid, origin, parts, comments)
        except LimitError:
            raise
        except InputError as error:
            refusals.append(error)
            continue
        if sep is None and choice in (SPACES, GUTTERS):
            note = 'Took spaces to separate the columns. If they are part of the cells, set sep to ",".'
            return replace(cells, doubts=(note, *cells.doubts))
        if sep is None and len(cells.columns) == 1 and _may_hold_more(cells):
            note = "Only one column was found. If there are more, name their separator with sep."
            return replace(cells, doubts=(note, *cells.doubts))
        return cells
    raise refusals[0]


def _may_hold_more(cells: Cells) -> bool:
    """Whether a lone column has several words in its name, or as many in each cell, as below a title."""
    column = cells.columns[0]
    if column.name != "column 1" and re.search(r"\S[\s;|:]+\S", column.name):
        return True
    words = set() if column.numbers is not None else {len(text.split()) for text in column.cleaned if text}
    return len(words) == 1 and words != {1} and len(column.texts) > _FEW_PHRASES
