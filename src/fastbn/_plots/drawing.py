"""The matplotlib artists of a network's picture. One data unit is a point at the picture's own size."""

import textwrap
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.patches import FancyBboxPatch, Patch, PathPatch, Polygon
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

from fastbn._plots.figures import drawable, font_families, missing_glyphs
from fastbn._plots.layout import Point, Route, layered

if TYPE_CHECKING:
    from fastbn._plots.picture import Picture

_FONT_SIZE = 11.0
_LINE_HEIGHT = 1.25 * _FONT_SIZE
_LINE_LENGTH = 28  # characters, beyond which a name is wrapped
_MOST_LINES = 12
_PADDING = (9.0, 6.0)
_MARGIN = 10.0
_LEGEND_ROW = 16.0
_LEGEND_WIDTH = 290.0
_LARGEST_ZOOM = 1.3  # a small network is not blown up to fill large axes
_LARGEST_INCHES = 200  # the largest page that PDF viewers open
_LINE_WIDTH = 1.1
_DASHES = (0, (3.5, 2.0))
_INK, _UNDECIDED, _FILL, _BORDER = "#2f3b47", "#c2570c", "#eaf1f8", "#5b7fa3"


class Drawing:
    """A picture, measured and laid out."""

    def __init__(self, picture: "Picture") -> None:
        self._picture = picture
        nodes = sorted(picture.dag.nodes)  # so that equal DAGs look alike
        number = {node: position for position, node in enumerate(nodes)}
        self._labels = [_wrapped(node) for node in nodes]
        self._font = FontProperties(family=font_families("".join(self._labels)), size=_FONT_SIZE)
        with missing_glyphs():
            self._sizes = [self._box_size(label) for label in self._labels]
        self._layout = layered(self._sizes, [(number[a], number[b]) for a, b in picture.dag.edges])
        undecided = set(picture.undecided)
        self._is_undecided = [(min(edge), max(edge)) in undecided for edge in picture.dag.edges]
        self._legend = self._legend_rows()
        self._width = max(self._layout.width + 2 * _MARGIN, _LEGEND_WIDTH if self._legend else 0)
        self._height = self._layout.height + 2 * _MARGIN
        # A large picture is seen reduced, so its legend is enlarged.
        self._legend_zoom = max(1.0, self._width / 900)

    def fill(self, figure: Figure) -> Axes:
        """Give `figure` the picture's own size, and axes that leave room for the legend."""
        strip = (len(self._legend) * _LEGEND_ROW + 6) * self._legend_zoom if self._legend else 0
        inches = np.array([self._width, self._height + strip]) / 72
        figure.set_size_inches(*(inches * min(1, _LARGEST_INCHES / inches.max())))
        figure.set_layout_engine("none")
        bottom = strip / (self._height + strip)
        return figure.add_axes((0, bottom, 1, 1 - bottom))

    def draw(self, ax: Axes) -> None:
        layout = self._layout
        room = np.array(ax.bbox.size) * 72 / ax.figure.dpi
        zoom = min(room[0] / self._width, room[1] / self._height, _LARGEST_ZOOM)
        span = np.maximum([self._width, self._height], room / _LARGEST_ZOOM)
        left, bottom = layout.corner + ([layout.width, layout.height] - span) / 2
        ax.set_xlim(left, left + span[0])
        ax.set_ylim(bottom, bottom + span[1])
        ax.set_aspect("equal")
        ax.set_axis_off()
        patches: list[Patch] = []
        widths = self._picture.widths or {}
        for edge, route, undecided in zip(
            self._picture.dag.edges, layout.routes, self._is_undecided, strict=True
        ):
            patches += _arrow(route, _line_width(widths[edge]) if edge in widths else _LINE_WIDTH, undecided)
        patches += [_box(centre, size) for centre, size in zip(layout.centres, self._sizes, strict=True)]
        for patch in patches:
            ax.add_artist(patch)
        style: dict[str, Any] = {"ha": "center", "va": "center", "color": "black", "clip_on": True}
        texts = [
            ax.text(x, y, label, fontproperties=self._font, parse_math=False, usetex=False, **style)
            for (x, y), label in zip(layout.centres, self._labels, strict=True)
        ]
        ax.add_artist(_Zoom(texts, patches))
        if self._legend:
            ax.legend(
                handles=[line for column in zip(*self._legend, strict=True) for line in column],
                ncols=2,
                loc="upper center",
                bbox_to_anchor=(0.5, 0),
                borderaxespad=0,
                frameon=False,
                fontsize=max(7.0, 9 * self._legend_zoom * min(zoom, 1)),
            )

    def _box_size(self, label: str) -> Point:
        lines = label.split("\n")
        width = max(text_to_path.get_text_width_height_descent(line, self._font, False)[0] for line in lines)
        return max(1.04 * width + 2 * _PADDING[0], 32), len(lines) * _LINE_HEIGHT + 2 * _PADDING[1]

    def _legend_rows(self) -> list[tuple[Line2D, Line2D]]:
        def key(label: str, width: float = _LINE_WIDTH, undecided: bool = False) -> Line2D:
            return Line2D([], [], label=label, linewidth=width, **_line_style(undecided))

        rows = []
        if any(self._is_undecided):
            rows.append((key("direction decided"), key("could point either way", undecided=True)))
        if self._picture.widths:
            rows.append((key("confidence 100%", _line_width(1)), key("confidence 50%", _line_width(0.5))))
        return rows


class _Zoom(Artist):
    """Drawn first, it scales text and lines with the axes, so that names fit their boxes at any size."""

    zorder = -1

    def __init__(self, texts: list[Text], patches: list[Patch]) -> None:
        super().__init__()
        self._texts = texts
        self._widths = [(patch, patch.get_linewidth()) for patch in patches]
        self._zoom = 1.0
        self.set_in_layout(False)

    def draw(self, renderer: RendererBase) -> None:
        origin, unit = self.get_transform().transform([(0, 0), (1, 1)])
        zoom = round(float(np.abs(unit - origin).min() / renderer.points_to_pixels(1.0)), 3)
        if zoom != self._zoom:
            self._zoom = zoom
            for text in self._texts:
                text.set_fontsize(max(1.0, _FONT_SIZE * zoom))
            for patch, width in self._widths:
                patch.set_linewidth(width * max(zoom, 0.25))


def _wrapped(name: str) -> str:
    lines = []
    for line in drawable(name).split("\n"):
        lines += textwrap.wrap(line, _LINE_LENGTH) if len(line) > _LINE_LENGTH else [line]
    return "\n".join(lines[:_MOST_LINES]) + ("…" if len(lines) > _MOST_LINES else "")


def _line_width(confidence: float) -> float:
    return 0.4 + 2.8 * confidence**2  # squared, to spread out the upper half, where a consensus lies


def _line_style(undecided: bool) -> dict[str, Any]:
    return {"color": _UNDECIDED, "linestyle": _DASHES} if undecided else {"color": _INK, "linestyle": "-"}


def _box(centre: Point, size: Point) -> Patch:
    corner = (centre[0] - size[0] / 2, centre[1] - size[1] / 2)
    shape = "round,pad=0,rounding_size=5"
    return FancyBboxPatch(corner, *size, boxstyle=shape, facecolor=_FILL, edgecolor=_BORDER, linewidth=1.0)


def _arrow(route: Route, width: float, undecided: bool) -> list[Patch]:
    """An undecided edge is dashed, and a hollow head shows the direction that this DAG happens to have."""
    style = _line_style(undecided)
    curve = Path(route.curve, [Path.MOVETO] + [Path.CURVE4] * (len(route.curve) - 1))
    base, tip = np.array(route.curve[-1]), np.array(route.tip)
    side = (tip - base)[::-1] * (1, -1) * (0.3 + 0.07 * width)
    fill = "white" if undecided else _INK
    return [
        PathPatch(curve, fill=False, linewidth=width, **style),
        Polygon([tip, base + side, base - side], facecolor=fill, edgecolor=style["color"], linewidth=0.9),
    ]
