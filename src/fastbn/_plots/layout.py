"""A layered layout, by the Graphviz that pygraphviz's wheels bundle. Lengths are in points.

The method is that of Gansner, Koutsofios, North and Vo, "A technique for drawing directed graphs" (1993).
Graphviz is given only numbered boxes, so no label can disturb it.
"""

import graphlib
import math
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from fastbn._graph.dag import DAG
from fastbn._plots.geometry import Band, Layout, Point, Route
from fastbn._runtime.errors import LimitError

Edges = Sequence[tuple[int, int]]

_PAGE = (1.5, 1.0)  # the shape of a screen or a slide
_SMALL = 12  # up to this many nodes always read from the top down
_NODE_GAP, _WIDEST_GAP = 14.0, 130.0
_GAPS = {
    False: (_NODE_GAP, 32.0),
    True: (34.0, 56.0),
}  # between nodes and between layers, by whether edges have labels
_TIER_GAP = 56.0
_FOREIGN_BOX = (120.0, 48.0)
_ONE_ROW = 10  # a tier of more nodes takes several rows
_TIER_TITLE, _TIER_PADDING = 56.0, 9.0

# Graphviz's time grows with the pieces: each node, and each edge once for every layer that it enters.
_INSTANT = 400
_THOROUGH = 4_000
MAX_PIECES = 60_000
_HURRIED = {"nslimit": 0.2, "mclimit": 0.1, "splines": "line"}
_CHILD = (
    "import sys, pygraphviz; graph = pygraphviz.AGraph(string=sys.stdin.read()); "
    "graph.layout('dot'); print(graph.string())"
)


def layered(sizes: Sequence[Point], edges: Edges, is_labelled: bool = False) -> Layout:
    """Boxes of the given sizes in layers. Those with no edge stand in rows below the others."""
    joined = {node: number for number, node in enumerate(sorted({node for edge in edges for node in edge}))}
    layout = _best_fit(
        [sizes[node] for node in joined], [(joined[a], joined[b]) for a, b in edges], _GAPS[is_labelled]
    )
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


def tiered(sizes: Sequence[Point], edges: Edges, tiers: Mapping[int, int], is_labelled: bool) -> Layout:
    """Each tier as a band of rows, from the top down. Boxes of no tier stand between the bands."""
    before = _parents(len(sizes), _acyclic(len(sizes), edges))
    order = list(graphlib.TopologicalSorter(before).static_order())
    level: dict[int, float] = {}
    for node in order:
        above = (math.floor(level[parent]) + 0.5 for parent in before[node] if level[parent] > -math.inf)
        level[node] = tiers.get(node, max(above, default=-math.inf))
    for node in reversed(order):  # what follows no tier stands just above the first that follows it
        if level[node] == -math.inf:
            below = (level[child] for parent, child in edges if parent == node and level[child] > -math.inf)
            level[node] = math.ceil(min(below, default=max(tiers.values()) + 1)) - 0.5
    rows: list[list[int]] = []
    for own in sorted(set(level.values())):
        members = [node for node in order if level[node] == own]
        rows += [members] if own % 1 == 0 and len(members) <= _ONE_ROW else _stacked(members, before)
    row = {node: number for number, members in enumerate(rows) for node in members}
    pieces = _within_limit(len(sizes) + sum(abs(row[a] - row[b]) for a, b in edges), sizes, edges)
    layout = _run_dot(sizes, edges, pieces, "TB", (_GAPS[is_labelled][0], _TIER_GAP), rows)
    bands, width = [], layout.width + _TIER_TITLE + _TIER_PADDING
    for tier in sorted(set(tiers.values())):
        boxes = [(layout.centres[node][1], sizes[node][1] / 2) for node in tiers if tiers[node] == tier]
        bottom = min(y - half for y, half in boxes) - _TIER_PADDING
        top = max(y + half for y, half in boxes) + _TIER_PADDING
        bands.append(Band(f"Tier {tier + 1}", (-_TIER_TITLE, bottom), (width, top - bottom)))
    height = layout.height + 2 * _TIER_PADDING
    return replace(layout, width=width, height=height, corner=(-_TIER_TITLE, -_TIER_PADDING), bands=bands)


def _stacked(members: Sequence[int], before: Mapping[int, Sequence[int]]) -> list[list[int]]:
    """Rows of a bounded length, with each node below its parents. `members` has parents first."""
    longest = max(_ONE_ROW, math.sqrt(2 * len(members)))
    rows: list[list[int]] = []
    row: dict[int, int] = {}
    for node in members:
        first = 1 + max((row[parent] for parent in before[node] if parent in row), default=-1)
        row[node] = next((r for r in range(first, len(rows)) if len(rows[r]) < longest), len(rows))
        if row[node] == len(rows):
            rows.append([])
        rows[row[node]].append(node)
    return rows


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


def _best_fit(sizes: Sequence[Point], edges: Edges, gaps: Point) -> Layout:
    """From the top down, or from left to right if that fits a page much better."""
    pieces = _within_limit(_pieces(len(sizes), _acyclic(len(sizes), edges)), sizes, edges)
    if not sizes:
        return Layout(0, 0, [], [])
    layout, axis = _run_dot(sizes, edges, pieces, "TB", gaps), 1
    if len(sizes) <= _SMALL:
        return layout
    across = _run_dot(sizes, edges, pieces, "LR", gaps)
    if _page_needed(across) < 0.85 * _page_needed(layout):
        layout, axis = across, 0
    # Room that the page has to spare goes between the layers, where the edges crowd.
    spare = _page_needed(layout) * _PAGE[axis] - (layout.width, layout.height)[axis]
    gap = min(gaps[1] + spare / len({centre[axis] for centre in layout.centres}), _WIDEST_GAP)
    if len(edges) < len(sizes) or gap < 1.5 * gaps[1]:
        return layout
    return _run_dot(sizes, edges, pieces, ("LR", "TB")[axis], (gaps[0], gap))


def _page_needed(layout: Layout) -> float:
    return max(layout.width / _PAGE[0], layout.height / _PAGE[1])


def _within_limit(pieces: int, sizes: Sequence[Point], edges: Edges) -> int:
    if pieces > MAX_PIECES:
        raise LimitError(
            f"A picture of {len(sizes):,} nodes and {len(edges):,} edges would have {pieces:,} pieces, "
            f"but the limit is {MAX_PIECES:,}. Draw a part with around, or save the network as .html or .dot."
        )
    return pieces


def _parents(nodes: int, edges: Edges) -> dict[int, list[int]]:
    before: dict[int, list[int]] = {node: [] for node in range(nodes)}
    for a, b in edges:
        before[b].append(a)
    return before


def _acyclic(nodes: int, edges: Edges) -> Edges:
    """All the edges of a DAG. Of a graph with cycles, those that go to a higher number."""
    try:
        graphlib.TopologicalSorter(_parents(nodes, edges)).prepare()
    except graphlib.CycleError:
        return [(a, b) for a, b in edges if a < b]
    return edges


def _pieces(nodes: int, edges: Edges) -> int:
    """An upper bound, from putting each node in the first layer that it can have, or each in the last."""
    spans = []
    for pairs in (edges, [(b, a) for a, b in edges]):
        before = _parents(nodes, pairs)
        layer: dict[int, int] = {}
        for node in graphlib.TopologicalSorter(before).static_order():
            layer[node] = 1 + max((layer[a] for a in before[node]), default=0)
        spans.append(sum(layer[b] - layer[a] for a, b in pairs))
    return nodes + min(spans)


def _run_dot(
    sizes: Sequence[Point],
    edges: Edges,
    pieces: int,
    direction: str,
    gaps: Point,
    rows: Sequence[Sequence[int]] = (),
) -> Layout:
    """`rows`, if given, are the layers."""
    import pygraphviz

    graph = pygraphviz.AGraph(directed=True, rankdir=direction, nodesep=gaps[0] / 72, ranksep=gaps[1] / 72)
    graph.graph_attr.update(
        {"pack": 12} if len(sizes) > _SMALL and not rows else {}
    )  # separate parts fill a block
    graph.graph_attr.update(_HURRIED if pieces > _THOROUGH else {})
    graph.node_attr.update(shape="box", fixedsize="true", label="")
    graph.edge_attr.update(arrowsize=0.8)
    for node, (width, height) in enumerate(sizes):
        graph.add_node(node, width=width / 72, height=height / 72)
    row = {node: number for number, members in enumerate(rows) for node in members}
    for a, b in edges:
        graph.add_edge(a, b, **({"constraint": "false"} if rows and row[a] > row[b] else {}))
    for number, members in enumerate(rows):  # a chain of unseen points holds the rows in their order
        graph.add_node(f"row{number}", width=0.01, height=0.01)
        graph.add_subgraph([f"row{number}", *members], name=f"same{number}", rank="same")
        if number:
            graph.add_edge(f"row{number - 1}", f"row{number}", style="invis")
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


def _read_layout(graph: Any, nodes: int, edges: Edges) -> Layout:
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


def positions(dag: DAG) -> dict[str, Point]:
    """Centres for other tools' files, which draw all their nodes at about one size."""
    number = {node: position for position, node in enumerate(sorted(dag.nodes))}
    layout = layered([_FOREIGN_BOX] * len(number), [(number[a], number[b]) for a, b in dag.edges])
    return dict(zip(number, layout.centres, strict=True))
