"""The matplotlib artists of a network's picture. One data unit is a point at the picture's own size."""

import math
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.bezier import BezierSegment
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, Patch, PathPatch, Polygon, Rectangle
from matplotlib.path import Path

from fastbn._plots.boxes import LOOKS, OF_CLOCK, Box
from fastbn._plots.diagram import Arrow, Diagram
from fastbn._plots.geometry import Route
from fastbn._plots.pen import INK, LINE_HEIGHT, QUIET, SMALL_SIZE, Font, Pen, wrapped
from fastbn._plots.picture import Picture

_MARGIN = 10.0
_LEGEND_ROW = 16.0
_LEGEND_WIDTH = 290.0
_CAPTION_LENGTH = 50  # characters
_LARGEST_ZOOM = 1.3  # a small network is not blown up to fill large axes
_LARGEST_INCHES = 200  # the largest page that PDF viewers open
_LINE_WIDTH, _HIGHLIGHTED_WIDTH = 1.1, 2.4
_DASHES = (0, (3.5, 2.0))
_UNDECIDED, _BAND = "#c2570c", "#f2f4f7"
_HEAD_LENGTH, _CIRCLE_RADIUS = 8.0, 3.2
_MARKS = "An arrowhead: no cause of the other end.\nA plain end: a cause. A circle: unknown."
_LABEL_PLACES = np.array([0.5, 0.4, 0.6, 0.3, 0.7, 0.2, 0.8])  # shares of an edge's length, the best first


class Drawing:
    """A picture, measured and laid out."""

    def __init__(self, picture: Picture) -> None:
        self._diagram = diagram = Diagram.of(picture)
        self._caption = _caption(picture, diagram)
        states = (label for own in picture.answers.values() if isinstance(own, dict) for label in own)
        texts = [*diagram.nodes, *states, *picture.labels.values(), self._caption]
        self._font = Font("".join(map(wrapped, texts)))
        self._boxes = [Box(node, picture, node in diagram.highlight, self._font) for node in diagram.nodes]
        self._layout = diagram.layout([box.size for box in self._boxes])
        self._labels = self._placed_labels()
        corner, size = np.array(self._layout.corner), (self._layout.width, self._layout.height)
        low = np.min([corner, *(at - half for _, at, half in self._labels)], axis=0)
        high = np.max([corner + size, *(at + half for _, at, half in self._labels)], axis=0)
        self._middle = (low + high) / 2
        self._keys = self._legend_keys()
        self._width, self._height = high - low + 2 * _MARGIN
        self._width = max(self._width, _LEGEND_WIDTH if self._keys or self._caption else 0)
        # A large picture is seen reduced, so its legend is enlarged.
        self._legend_zoom = max(1.0, self._width / 900)

    def fill(self, figure: Figure) -> Axes:
        """Give `figure` the picture's own size, and axes that leave room for the legend."""
        strip = math.ceil(len(self._keys) / 2) * _LEGEND_ROW
        strip += len(self._caption.splitlines()) * LINE_HEIGHT * SMALL_SIZE + 6 * bool(self._caption)
        strip = (strip + 6) * self._legend_zoom if strip else 0
        inches = np.array([self._width, self._height + strip]) / 72
        figure.set_size_inches(*(inches * min(1, _LARGEST_INCHES / inches.max())))
        figure.set_layout_engine("none")
        bottom = strip / (self._height + strip)
        return figure.add_axes((0, bottom, 1, 1 - bottom))

    def draw(self, ax: Axes) -> None:
        room = np.array(ax.bbox.size) * 72 / ax.figure.dpi
        zoom = min(room[0] / self._width, room[1] / self._height, _LARGEST_ZOOM)
        span = np.maximum([self._width, self._height], room / _LARGEST_ZOOM)
        left, bottom = self._middle - span / 2
        ax.set_xlim(left, left + span[0])
        ax.set_ylim(bottom, bottom + span[1])
        ax.set_aspect("equal")
        ax.set_axis_off()
        pen = Pen(ax, self._font)
        for band in self._layout.bands:
            pen.add(Rectangle(band.corner, *band.size, facecolor=_BAND, linewidth=0))
        for arrow, route in zip(self._diagram.arrows, self._layout.routes, strict=True):
            _draw_arrow(pen, arrow, route)
        for box, centre in zip(self._boxes, self._layout.centres, strict=True):
            box.draw(pen, centre)
        for band in self._layout.bands:
            corner = band.corner[0] + 7, band.corner[1] + band.size[1] - 7
            pen.write(corner, band.title, SMALL_SIZE + 1, ha="left", va="top", color=QUIET)
        ground = {"boxstyle": "round,pad=0.2", "facecolor": "white", "edgecolor": "#b9c4cf", "linewidth": 0.5}
        for text, (x, y), _ in self._labels:
            pen.write((x, y), text, SMALL_SIZE + 1, bbox=ground)
        if self._keys or self._caption:
            self._draw_legend(ax, max(7.0, SMALL_SIZE * self._legend_zoom * min(zoom, 1)))

    def _draw_legend(self, ax: Axes, size: float) -> None:
        legend = ax.legend(
            handles=self._keys[::2] + self._keys[1::2] or [Patch(visible=False, label=" ")],
            ncols=2,
            loc="upper center",
            bbox_to_anchor=(0.5, 0),
            borderaxespad=0,
            frameon=False,
            fontsize=size,
            title=self._caption,
            title_fontproperties=self._font.at(size),
        )
        legend.get_title().set(parse_math=False, usetex=False, multialignment="center")

    def _placed_labels(self) -> list[tuple[str, Any, Any]]:
        """Each label's text, centre and half size: on its edge, where it covers least of anything else."""
        centres, halves = list(self._layout.centres), [np.divide(box.size, 2) for box in self._boxes]
        labels = []
        for arrow, route in zip(self._diagram.arrows, self._layout.routes, strict=True):
            if arrow.label:
                text = wrapped(arrow.label)
                half = np.divide(self._font.extent(text, SMALL_SIZE + 1), 2) + 3
                places = _along(route)
                if arrow.parent == arrow.child:  # beside the loop if there is room, and otherwise on it
                    outwards = places[0] - np.add(route.curve[0], route.tip) / 2
                    places = places[0] + np.outer([1, 0.5, 0], outwards / np.abs(outwards).max() * half)
                depths = half + halves - np.abs(places[:, None] - centres)
                at = places[np.maximum(depths, 0).prod(axis=2).sum(axis=1).argmin()]
                centres.append(at)
                halves.append(half)
                labels.append((text, at, half))
        return labels

    def _legend_keys(self) -> list[Artist]:
        def line(label: str, width: float = _LINE_WIDTH, undecided: bool = False) -> Line2D:
            return Line2D([], [], label=label, linewidth=width, **_line_style(undecided))

        keys: list[Artist] = []
        arrows, kinds = self._diagram.arrows, {box.kind for box in self._boxes}
        confidences = [arrow.confidence for arrow in arrows if arrow.confidence is not None]
        if confidences:
            levels = (1, 0.75, 0.5, 0.25) if min(confidences) < 0.5 else (1, 0.75, 0.5)
            keys += [line(f"confidence {level:.0%}", _line_width(level)) for level in levels]
        if any(arrow.undecided for arrow in arrows):
            # Beside the confidences, a plain line would look like one of them.
            keys += [] if confidences else [line("direction decided")]
            keys.append(line("could point either way", undecided=True))
        if any(arrow.mark == "<->" for arrow in arrows):
            keys.append(Line2D([], [], label="hidden common cause", linewidth=_LINE_WIDTH, color=_UNDECIDED))
        if {"discrete", "continuous"} - kinds:
            kinds -= {"discrete", "continuous"}
        return keys + [Patch(label=kind, **look) for kind, look in LOOKS.items() if kind in kinds]


def _caption(picture: Picture, diagram: Diagram) -> str:
    """What the bars are conditional on, unless the boxes show it all; or how to read the edges."""
    if picture.summary:
        return "Numbers are lags; 0 is the same step." + f"\n{_MARKS}" * bool(picture.marks)
    if picture.marks:
        return _MARKS
    if picture.findings.keys() <= set(diagram.nodes):
        return ""
    forms = {"observed": "{} = {}", "set": "do({} = {})", "uncertain": "the likelihood of {}"}
    given = (forms[finding.kind].format(node, finding.value) for node, finding in picture.findings.items())
    return wrapped(f"Given {', '.join(given)}", _CAPTION_LENGTH)


def _along(route: Route) -> Any:
    pieces = (BezierSegment(route.curve[first : first + 4]) for first in range(0, len(route.curve) - 1, 3))
    points = np.concatenate([piece(np.linspace(0, 1, 9)) for piece in pieces])
    reached = np.append(0, np.cumsum(np.hypot(*np.diff(points, axis=0).T)))
    return np.transpose([np.interp(_LABEL_PLACES * reached[-1], reached, axis) for axis in points.T])


def _path(route: Route) -> Path:
    return Path(route.curve, [Path.MOVETO] + [Path.CURVE4] * (len(route.curve) - 1))


def _line_width(confidence: float) -> float:
    return 0.4 + 2.8 * confidence**2  # squared, to spread out the upper half, where a consensus lies


def _line_style(undecided: bool) -> dict[str, Any]:
    return {"color": _UNDECIDED, "linestyle": _DASHES} if undecided else {"color": INK, "linestyle": "-"}


def _draw_arrow(pen: Pen, arrow: Arrow, route: Route) -> None:
    """An undecided edge is dashed, and a hollow head shows the direction that this DAG happens to have."""
    style = _line_style(arrow.undecided)
    width = _HIGHLIGHTED_WIDTH if arrow.highlight else _LINE_WIDTH
    if arrow.confidence is not None:
        width = _line_width(arrow.confidence)
    if arrow.mark == "<->":
        style["color"] = _UNDECIDED
    if arrow.is_of_clock:
        style = {"color": LOOKS[OF_CLOCK]["edgecolor"], "linestyle": ":"}
    if arrow.highlight:
        style["color"] = LOOKS["highlight"]["edgecolor"]
    pen.add(PathPatch(_path(route), fill=False, linewidth=width, **style))
    ends = [(arrow.mark[-1], np.array(route.curve[-1]), np.array(route.tip))]
    if arrow.mark[0] != "-":
        start = np.array(route.curve[0])
        onward = next(
            point - start for point in np.array([*route.curve, route.tip]) if (point != start).any()
        )
        ends.append((arrow.mark[0], start + _HEAD_LENGTH * onward / np.hypot(*onward), start))
    look = {"facecolor": "white", "edgecolor": style["color"], "linewidth": 0.9}
    for mark, base, tip in ends:
        if mark == "o":
            centre = tip + _CIRCLE_RADIUS * (base - tip) / np.hypot(*(base - tip))
            pen.add(PathPatch(Path([base, centre]), fill=False, linewidth=width, **style))
            pen.add(Circle(centre, _CIRCLE_RADIUS, **look))
        else:
            side = (tip - base)[::-1] * (1, -1) * (0.3 + 0.07 * width)
            fill = {} if arrow.undecided else {"facecolor": style["color"]}
            pen.add(Polygon([tip, base + side, base - side], **look | fill))
