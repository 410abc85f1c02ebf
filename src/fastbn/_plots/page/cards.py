"""The room that a variable's card takes, in CSS pixels. view/graph.css has the same heights and fonts."""

import math
import unicodedata
from collections.abc import Sequence

_NAME_FONT, _LABEL_FONT = 15.0, 13.0  # the first is 14, and bold
_NAME_LINE, _MOST_NAME_LINES, _HEADING_PADDING = 17, 6, 7
_ROW, _MOST_ROWS, _BODY_PADDING = 24, 12.5, 4  # half a row shows that the rest can be scrolled to
_NUMBERS = 104  # beside a label: the change, the percentage and the padding
_CONTINUOUS = (168, 100)
_BOX = 27  # under the states of a binned variable, to type a value in
_WIDEST_NAME, _WIDEST = 210, 340


def card_size(name: str, states: Sequence[str], has_box: bool) -> tuple[int, int, int]:
    """The width, the height, and the height of the heading. A continuous variable has no states."""
    width, body = _CONTINUOUS
    if states:
        width = math.ceil(min(_NUMBERS + _LABEL_FONT * max(map(_ems, states)), _WIDEST))
        body = round(_ROW * min(len(states), _MOST_ROWS)) + _BODY_PADDING + _BOX * has_box
    lengths = [_NAME_FONT * _ems(line) + 2 * _HEADING_PADDING for line in name.split("\n")]
    width = max(width, math.ceil(min(max(lengths), _WIDEST_NAME)))
    # Lines break between words, which leaves them short of full.
    lines = sum(1 if length <= width else math.ceil(1.2 * length / width) for length in lengths)
    heading = _NAME_LINE * min(lines, _MOST_NAME_LINES) + _HEADING_PADDING
    return width, heading + body, heading


def _ems(text: str) -> float:
    """The width in a wide sans-serif font, since the reader's own is unknown."""

    def width(letter: str) -> float:
        if letter in "mwMW%@" or unicodedata.east_asian_width(letter) in "WF":
            return 1.0
        return 0.38 if letter in " fijlrtI.,:;'()[]|-" else 0.72 if letter.isupper() else 0.64

    return sum(map(width, text))
