"""Shapes and text that scale together. One data unit is a point at the picture's own size."""

import textwrap
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.font_manager import FontProperties
from matplotlib.patches import Patch
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

from fastbn._plots.figures import drawable, font_families, missing_glyphs
from fastbn._plots.geometry import Point

NAME_SIZE, SMALL_SIZE = 11.0, 9.0
LINE_HEIGHT = 1.25  # of the font's size
INK, QUIET = "#2f3b47", "#586674"

_LINE_LENGTH = 28  # characters, beyond which a text is wrapped
_MOST_LINES = 12


def wrapped(text: str, length: int = _LINE_LENGTH) -> str:
    lines = []
    for line in drawable(text).split("\n"):
        lines += textwrap.wrap(line, length) if len(line) > length else [line]
    return "\n".join(lines[:_MOST_LINES]) + ("…" if len(lines) > _MOST_LINES else "")


class Font:
    def __init__(self, characters: str) -> None:
        self._families = font_families(characters)

    def at(self, size: float) -> FontProperties:
        return FontProperties(family=self._families, size=size)

    def extent(self, text: str, size: float) -> Point:
        lines, font = text.split("\n"), self.at(size)
        with missing_glyphs():
            width = max(text_to_path.get_text_width_height_descent(line, font, False)[0] for line in lines)
        return 1.04 * width, len(lines) * LINE_HEIGHT * size


class Pen(Artist):
    """Drawn first, it scales its text and lines with the axes, so that names fit their boxes at any size."""

    zorder = -1

    def __init__(self, ax: Axes, font: Font) -> None:
        super().__init__()
        self._ax, self._font = ax, font
        self._texts: list[tuple[Text, float]] = []
        self._patches: list[tuple[Patch, float]] = []
        self._zoom = 1.0
        self.set_in_layout(False)
        ax.add_artist(self)

    def add(self, patch: Patch) -> None:
        self._ax.add_artist(patch)
        self._patches.append((patch, patch.get_linewidth()))

    def write(self, at: Point, text: str, size: float, **style: Any) -> None:
        """As typed: never as a formula."""
        style = {"ha": "center", "va": "center", "color": "black", "clip_on": True, **style}
        font = self._font.at(size)
        self._texts.append(
            (self._ax.text(*at, text, font=font, parse_math=False, usetex=False, **style), size)
        )

    def draw(self, renderer: RendererBase) -> None:
        origin, unit = self.get_transform().transform([(0, 0), (1, 1)])
        zoom = round(float(np.abs(unit - origin).min() / renderer.points_to_pixels(1.0)), 3)
        if zoom != self._zoom:
            self._zoom = zoom
            for text, size in self._texts:
                text.set_fontsize(max(1.0, size * zoom))
            for patch, width in self._patches:
                patch.set_linewidth(width * max(zoom, 0.25))
