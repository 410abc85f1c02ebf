"""A layered layout, by the Graphviz that pygraphviz's wheels bundle. Lengths are in points.

The method is that of Gansner, Koutsofios, North and Vo, "A technique for drawing directed graphs" (1993).
Graphviz is given only numbered boxes, so no label can disturb it.
"""

import graphlib
import math
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from fastbn._runtime.errors import LimitError

Point = tuple[float, float]

_PAGE = (1.5, 1.0)  # the shape of a screen or a slide
_SMALL = 12  # up to this many nodes always read from the top down
_NODE_GAP, _LAYER_GAP, _WIDEST_GAP = 14.0, 32.0, 130.0

# Graphviz's time grows with the pieces: each node, and each edge once for every layer that it enters.
_INSTANT = 400
_THOROUGH = 4_000
MAX_PIECES = 60_000
_HURRIED = {"nslimit": 0.2, "mclimit": 0.1, "splines": "line"}
_CHILD = (
    "import sys, pygraphviz; graph = pygraphviz.AGraph(string=sys.stdin.read()); "
    "graph.layout('dot'); print(graph.string())"
)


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
    corner: Point = (0, 0)  # the lower left


def layered(sizes: Sequence[Point], edges: Sequence[tuple[int, int]]) -> Layout:
    """Boxes of the given sizes in layers. Those with no edge stand in rows below the others."""
    joined = {node: number for number, node in enumerate(sorted({node for edge in edges for node in edge}))}
    layout = _best_fit([sizes[node] for node in joined], [(joined[a], joined[b]) for a, b in edges])
    centres = dict(zip(joined, layout.centres, strict=True))
    alone = {node: (w + _NODE_GAP, h + _NODE_GAP) for node, (w, h) in enumerate(sizes) if node not in joined}
    block = math.sqrt(2 * sum(w * h for w, h in alone.values()))
    width = max(layout.width, block, *(w for w, _ in alone.values()))
    left, bottom = (layout.width - width) / 2, 0.0
    for row in _rows(alone, width):
        x = (layout.width - sum(alone[node][0] for node in row)) / 2
        height = max(alone[node][1] for node in row)
        for node in row:
            centres[node] = (x + alone[node][0] / 2, bottom - (height + _NODE_GAP) / 2)
            x += alone[node][0]
        bottom -= height
    ordered = [centres[node] for node in range(len(sizes))]
    return Layout(width, layout.height - bottom, ordered, layout.routes, (left, bottom))


def _rows(sizes: Mapping[int, Point], width: float) -> list[list[int]]:
    rows: list[list[int]] = []
    used = math.inf
    for node, (own, _) in sizes.items():
        if used + own > width:
            rows.append([])
            used = 0
        rows[-1].append(node)
        used += own
    return rows


def _best_fit(sizes: Sequence[Point], edges: Sequence[tuple[int, int]]) -> Layout:
    """From the top down, or from left to right if that fits a page much better."""
    pieces = _pieces(len(sizes), edges)
    if pieces > MAX_PIECES:
        raise LimitError(
            f"A picture of {len(sizes):,} nodes and {len(edges):,} edges would have {pieces:,} pieces, "
            f"but the limit is {MAX_PIECES:,}. Save the network as .dot, and open that in a graph viewer."
        )
    if not sizes:
        return Layout(0, 0, [], [])
    layout, axis = _run_dot(sizes, edges, pieces, "TB", _LAYER_GAP), 1
    if len(sizes) <= _SMALL:
        return layout
    across = _run_dot(sizes, edges, pieces, "LR", _LAYER_GAP)
    if _page_needed(across) < 0.85 * _page_needed(layout):
        layout, axis = across, 0
    # Room that the page has to spare goes between the layers, where the edges crowd.
    spare = _page_needed(layout) * _PAGE[axis] - (layout.width, layout.height)[axis]
    gap = min(_LAYER_GAP + spare / len({centre[axis] for centre in layout.centres}), _WIDEST_GAP)
    if len(edges) < len(sizes) or gap < 1.5 * _LAYER_GAP:
        return layout
    return _run_dot(sizes, edges, pieces, ("LR", "TB")[axis], gap)


def _page_needed(layout: Layout) -> float:
    return max(layout.width / _PAGE[0], layout.height / _PAGE[1])


def _pieces(nodes: int, edges: Sequence[tuple[int, int]]) -> int:
    """An upper bound, from putting each node in the first layer that it can have, or each in the last."""
    spans = []
    for pairs in (edges, [(b, a) for a, b in edges]):
        before: dict[int, list[int]] = {node: [] for node in range(nodes)}
        for a, b in pairs:
            before[b].append(a)
        layer: dict[int, int] = {}
        for node in graphlib.TopologicalSorter(before).static_order():
            layer[node] = 1 + max((layer[a] for a in before[node]), default=0)
        spans.append(sum(layer[b] - layer[a] for a, b in pairs))
    return nodes + min(spans)


def _run_dot(
    sizes: Sequence[Point], edges: Sequence[tuple[int, int]], pieces: int, direction: str, gap: float
) -> Layout:
    import pygraphviz

    graph = pygraphviz.AGraph(directed=True, rankdir=direction, nodesep=_NODE_GAP / 72, ranksep=gap / 72)
    graph.graph_attr.update({"pack": 12} if len(sizes) > _SMALL else {})  # separate parts fill a block
    graph.graph_attr.update(_HURRIED if pieces > _THOROUGH else {})
    graph.node_attr.update(shape="box", fixedsize="true", label="")
    graph.edge_attr.update(arrowsize=0.8)
    for node, (width, height) in enumerate(sizes):
        graph.add_node(node, width=width / 72, height=height / 72)
    graph.add_edges_from(edges)
    if pieces <= _INSTANT:
        graph.layout("dot")
    else:
        graph = pygraphviz.AGraph(string=_lay_out_apart(graph.string()))
    return _read_layout(graph, len(sizes), edges)


def _lay_out_apart(source: str) -> str:
    """Graphviz holds the interpreter until it is done, so only another process can be stopped by Ctrl-C."""
    child = subprocess.run([sys.executable, "-P", "-c", _CHILD], input=source, capture_output=True, text=True)
    if child.returncode:
        reason = child.stderr.strip().rpartition("\n")[2] or f"status {child.returncode}"
        raise LimitError(f"Graphviz could not lay out the network ({reason}). Save it as .dot instead.")
    return child.stdout


def _read_layout(graph: Any, nodes: int, edges: Sequence[tuple[int, int]]) -> Layout:
    centres = [_point(graph.get_node(node).attr["pos"]) for node in range(nodes)]
    routes = []
    for edge in edges:
        tip, *curve = map(_point, graph.get_edge(*edge).attr["pos"].removeprefix("e,").split())
        routes.append(Route(curve, tip))
    left, bottom, right, top = map(float, graph.graph_attr["bb"].split(","))
    return Layout(right - left, top - bottom, centres, routes)


def _point(text: str) -> Point:
    x, y = text.split(",")
    return float(x), float(y)
