"""A layered layout, by the Graphviz that pygraphviz's wheels bundle. Lengths are in points.

The method is that of Gansner, Koutsofios, North and Vo, "A technique for drawing directed graphs" (1993).
Graphviz is given only numbered boxes, so no label can disturb it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

Point = tuple[float, float]

_PAGE = (1.5, 1.0)  # the shape of a screen or a slide
_SMALL = 12  # up to this many nodes always read from the top down


@dataclass(frozen=True)
class Route:
    """The control points of an edge's cubic Bézier pieces, and the tip of the arrowhead beyond them."""

    curve: list[Point]
    tip: Point


@dataclass(frozen=True)
class Layout:
    width: float
    height: float
    centres: list[Point]
    routes: list[Route]


def layered(sizes: Sequence[Point], edges: Sequence[tuple[int, int]]) -> Layout:
    """From the top down, or from left to right if that fits a page much better."""
    down = _run_dot(sizes, edges, "TB")
    if len(sizes) <= _SMALL:
        return down
    across = _run_dot(sizes, edges, "LR")
    return across if _page_needed(across) < 0.85 * _page_needed(down) else down


def _page_needed(layout: Layout) -> float:
    return max(layout.width / _PAGE[0], layout.height / _PAGE[1])


def _run_dot(sizes: Sequence[Point], edges: Sequence[tuple[int, int]], direction: str) -> Layout:
    import pygraphviz

    graph = pygraphviz.AGraph(directed=True, rankdir=direction, nodesep=0.2, ranksep=0.45, pack=12)
    graph.node_attr.update(shape="box", fixedsize="true", label="")
    graph.edge_attr.update(arrowsize=0.8)
    for node, (width, height) in enumerate(sizes):
        graph.add_node(node, width=width / 72, height=height / 72)
    graph.add_edges_from(edges)
    graph.layout("dot")
    routes = []
    for edge in edges:
        tip, *curve = map(_point, graph.get_edge(*edge).attr["pos"].removeprefix("e,").split())
        routes.append(Route(curve, tip))
    centres = [_point(graph.get_node(node).attr["pos"]) for node in range(len(sizes))]
    left, bottom, right, top = map(float, graph.graph_attr["bb"].split(","))
    return Layout(right - left, top - bottom, centres, routes)


def _point(text: str) -> Point:
    x, y = text.split(",")
    return float(x), float(y)
