"""States that another tool gives as intervals, coded so that a number finds its own."""

import math
import re
from collections.abc import Sequence
from itertools import pairwise

from fastbn._data.coding import GAP_LABEL, Coding

_END = r"\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|[-+]?inf(?:inity)?)\s*"
_INTERVAL = re.compile(rf"([(\[\]]){_END}[,;]{_END}([)\[\]])", re.IGNORECASE)


def implied_coding(labels: Sequence[str]) -> Coding:
    """With bins if the labels are adjoining intervals, as R's `(0,5]` or aGrUM's `[0;5[`."""
    found = []
    for label in labels:
        if not (match := _INTERVAL.fullmatch(label)):
            return Coding.of_labels(labels)
        found.append((float(match[2]), float(match[3]), match[4] == "]"))
    if any(below[1] != above[0] for below, above in pairwise(found)):
        return Coding.of_labels(labels)
    ends = [found[0][0], *(high for _, high, _ in found)]
    return _binned(labels, ends, [closed for _, _, closed in found]) or Coding.of_labels(labels)


def left_closed(labels: Sequence[str], ends: Sequence[float]) -> Coding | None:
    """As in Hugin: each interval holds its lower end, and the last or one of no width its upper too."""
    if len(ends) != len(labels) + 1 or GAP_LABEL in labels:
        return None
    return _binned(labels, ends, [low == high for low, high in pairwise(ends)])


def _binned(labels: Sequence[str], ends: Sequence[float], holds_upper: Sequence[bool]) -> Coding | None:
    # A bin holds its cut, so one that is open above is cut at the float just below its end.
    cuts = [
        end if held else math.nextafter(end, -math.inf)
        for end, held in zip(ends[1:-1], holds_upper, strict=False)
    ]
    if not cuts or not all(map(math.isfinite, cuts)) or not all(a < b for a, b in pairwise(cuts)):
        return None
    low, high = (end if math.isfinite(end) else None for end in (ends[0], ends[-1]))
    return Coding(tuple(labels), "number", tuple(cuts), low=low, high=high)
