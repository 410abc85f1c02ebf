"""A node's box in a figure: its name, and beneath it any bars or interval."""

import math
from collections.abc import Mapping
from typing import Any

from matplotlib.patches import FancyBboxPatch, Rectangle

from fastbn._model.distribution import Distribution
from fastbn._model.questions.answers import Answer, Sampled
from fastbn._plots.diagram import is_of_clock
from fastbn._plots.figures import INTERVAL
from fastbn._plots.geometry import Point
from fastbn._plots.pen import NAME_SIZE, QUIET, SMALL_SIZE, Font, Pen, wrapped
from fastbn._plots.picture import Picture

OF_CLOCK = "season, trend or level"

# Each kind's fill and border, by its key in the legend.
LOOKS: Mapping[str, Mapping[str, Any]] = {
    "discrete": {"facecolor": "#eaf1f8", "edgecolor": "#5b7fa3", "linewidth": 1.0},
    "continuous": {"facecolor": "#e2f4ee", "edgecolor": "#3f8f7f", "linewidth": 1.0},
    OF_CLOCK: {"facecolor": "#f4f0e6", "edgecolor": "#9a8f73", "linewidth": 1.0, "linestyle": ":"},
    "observed": {"facecolor": "#d3e5f7", "edgecolor": "#14508a", "linewidth": 2.2},
    "uncertain": {"facecolor": "#d3e5f7", "edgecolor": "#14508a", "linewidth": 1.6, "linestyle": ":"},
    "set": {"facecolor": "#eadff6", "edgecolor": "#7a3fb0", "linewidth": 2.2},
    "highlight": {"facecolor": "#ffeaa0", "edgecolor": "#b58500", "linewidth": 2.2},
}

_PADDING = (9.0, 6.0)
_BAR, _BAR_HEIGHT, _GAP = 44.0, 7.0, 5.0
_MOST_BARS = 12


class Box:
    def __init__(self, node: str, picture: Picture, is_highlighted: bool, font: Font) -> None:
        self._is_continuous = node in picture.continuous
        finding = picture.findings.get(node)
        self.kind = finding.kind if finding else "continuous" if self._is_continuous else "discrete"
        self.kind = OF_CLOCK if not finding and is_of_clock(node) else self.kind
        self._look = dict(LOOKS[self.kind])
        if is_highlighted:  # a finding keeps its border
            self._look |= {"facecolor": LOOKS["highlight"]["facecolor"]} if finding else LOOKS["highlight"]
        self._name, answer = wrapped(node), picture.answers.get(node)
        self._bars = _bars(answer) if isinstance(answer, dict) else []
        self._remark = _remark(answer)
        width, self._name_height = font.extent(self._name, NAME_SIZE)
        labels = [font.extent(label, SMALL_SIZE) for label, _ in self._bars]
        self._row_heights = [height + 1 for _, height in labels]
        self._number_width = font.extent(">99.9%", SMALL_SIZE)[0] if labels else 0
        if labels:
            width = max(width, max(own for own, _ in labels) + _BAR + 2 * _GAP + self._number_width)
        remark = font.extent(self._remark, SMALL_SIZE) if self._remark else (0, 0)
        height = self._name_height + sum(self._row_heights) + remark[1] + (2 if answer else 0)
        width = max(width, remark[0]) + 2 * _PADDING[0] + 4 * self._is_continuous
        self.size: Point = max(width, 32), height + 2 * _PADDING[1]

    def draw(self, pen: Pen, centre: Point) -> None:
        (x, y), (width, height) = centre, self.size
        shape = f"round,pad=0,rounding_size={12.5 if self._is_continuous else 3}"
        pen.add(FancyBboxPatch((x - width / 2, y - height / 2), width, height, boxstyle=shape, **self._look))
        top = y + height / 2 - _PADDING[1]
        pen.write((x, top - self._name_height / 2), self._name, NAME_SIZE)
        top -= self._name_height + 2
        right = x + width / 2 - _PADDING[0]
        for (label, chance), own in zip(self._bars, self._row_heights, strict=True):
            middle, top = top - own / 2, top - own
            corner = (right - self._number_width - _GAP - _BAR, middle - _BAR_HEIGHT / 2)
            for length, colour in ((_BAR, "white"), (_BAR * chance, "#3d85c6")):
                pen.add(Rectangle(corner, length, _BAR_HEIGHT, facecolor=colour, linewidth=0))
            pen.write((x - width / 2 + _PADDING[0], middle), label, SMALL_SIZE, ha="left")
            pen.write((right, middle), _percent(chance), SMALL_SIZE, ha="right")
        if self._remark:
            pen.write((x, top), self._remark, SMALL_SIZE, va="top", color=QUIET if self._bars else "black")


def _bars(answer: Mapping[str, float]) -> list[tuple[str, float]]:
    """Every state; or, of too many, the likeliest in their order and then the rest together."""
    if len(answer) <= _MOST_BARS:
        return [(wrapped(label), chance) for label, chance in answer.items()]
    likeliest = set(sorted(answer, key=answer.__getitem__, reverse=True)[: _MOST_BARS - 1])
    rest = [chance for label, chance in answer.items() if label not in likeliest]
    kept = {label: chance for label, chance in answer.items() if label in likeliest}
    return [*_bars(kept), (f"{len(rest):,} others", math.fsum(rest))]


def _remark(answer: Answer | None) -> str:
    if isinstance(answer, Sampled):
        return f"sampled, ±{max(answer.stderr.values()):.1%}"
    if not isinstance(answer, Distribution):
        return ""
    if not answer.sd:
        return f"= {answer.mean:.10g}"
    points = (answer.mean, *map(answer.quantile, INTERVAL))
    decimals = 2 - math.floor(math.log10(answer.sd))
    form = f"z,.{max(decimals, 0)}f" if -7 < decimals < 7 else ".6g"
    mean, low, high = (format(point, form) for point in points)
    error = f"\nsampled, ±{answer.stderr:.2g}" if answer.stderr else ""
    return f"mean {mean}\n90%: {low} to {high}{error}"


def _percent(chance: float) -> str:
    """Only what is certain is shown as 0% or 100%."""
    if chance in (0, 1):
        return f"{chance:.0%}"
    return "<0.1%" if chance < 0.0005 else ">99.9%" if chance > 0.9995 else f"{chance:.1%}"
