"""Matrices of covariances or correlations, which other tools learn from, but which hold no rows."""

import re
from itertools import islice

import numpy as np

from fastbn._data.cells import Cells
from fastbn._data.numerals import parse_either
from fastbn._runtime.errors import InputError

_TETRAD = re.compile(rb"\s*+(?:/covariance\s+)?\d+[ \t,;]*[\r\n]")
_LINE = re.compile(rb"\S[^\r\n]*")
_CELL = re.compile(r'"[^"]*"|[^\s,;]+')
_ROWS_TRIED = 12


def refuse_tetrad_matrix(data: bytes, origin: str) -> None:
    """The count of rows, a line of names, and then the lower triangle or the whole matrix."""
    if not (start := _TETRAD.match(data)):
        return
    lines = islice(_LINE.finditer(data, start.end()), _ROWS_TRIED + 1)
    names, *rows = [_CELL.findall(line[0].decode()) for line in lines] or [[]]
    if len(names) > 1 and len(rows) == min(len(names), _ROWS_TRIED) and parse_either(names[0]) is None:
        triangle = all(len(row) == count for count, row in enumerate(rows, 1))
        square = [[*row, *[""] * len(rows)][: len(rows)] for row in rows]
        if (triangle or all(len(row) == len(names) for row in rows)) and _is_matrix(square, declared=True):
            raise _refusal(origin)


def refuse_matrix(cells: Cells) -> None:
    size, columns = cells.records, cells.columns
    named = len(columns) == size + 1 > 2 and all(
        columns[0].text(record) == name for record, name in enumerate(cells.variable_names()[1:])
    )
    if named or len(columns) == size > 2:
        corner = columns[named:][:_ROWS_TRIED]
        if _is_matrix([[column.text(record) for column in corner] for record in range(len(corner))], named):
            raise _refusal(cells.origin)


def _is_matrix(texts: list[list[str]], declared: bool) -> bool:
    """A square of numbers that is symmetric or half blank, and in which no correlation would pass 1.

    Whole numbers may be so by chance, unless the layout has `declared` a matrix.
    """
    matrix = np.array([[parse_either(text) for text in row] for row in texts], np.float64)
    matrix = np.where(np.array(texts) == "", matrix.T, matrix)
    if not np.isfinite(matrix).all() or (spread := np.diag(matrix)).min() <= 0:
        return False
    bounded = np.abs(matrix) / 1.001 <= np.outer(np.sqrt(spread), np.sqrt(spread))
    return bool(bounded.all() and np.allclose(matrix, matrix.T, atol=0) and (declared or np.any(matrix % 1)))


def _refusal(origin: str) -> InputError:
    return InputError(
        f"There is a matrix of covariances or correlations in {origin}, and no rows of data. "
        "Give the table that it was computed from."
    )
