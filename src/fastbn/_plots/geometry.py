"""Where things stand in a picture. Lengths are in points, and y runs upwards."""

from collections.abc import Sequence
from dataclasses import dataclass

Point = tuple[float, float]


@dataclass(frozen=True)
class Route:
    """The control points of an edge's cubic Bézier pieces, and the tip of the arrowhead beyond them."""

    curve: list[Point]
    tip: Point


@dataclass(frozen=True)
class Band:
    """The shaded ground of a tier or a time step, with its title in the upper left corner."""

    title: str
    corner: Point  # the lower left
    size: Point


@dataclass(frozen=True)
class Layout:
    width: float
    height: float
    centres: list[Point]
    routes: list[Route]
    corner: Point = (0, 0)  # the lower left
    bands: Sequence[Band] = ()
