"""The layout of a time series: a column for each step, and a row for each variable."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from fastbn._plots.geometry import Band, Layout, Point, Route

_ROW_GAP, _LEAST_GAP, _WIDEST_GAP = 22.0, 80.0, 260.0
_PADDING, _TITLE, _HEAD = 10.0, 24.0, 8.0


def side_by_side(
    sizes: Sequence[Point],
    edges: Sequence[tuple[int, int]],
    cells: Sequence[tuple[int, int]],
    titles: Mapping[int, str],
) -> Layout:
    """`cells` has each box's row, from 0, and its time step. `titles` stand in for those of some steps."""
    grid = _Grid(sizes, cells)
    sides: dict[tuple[int, int], list[tuple[float, tuple[int, int]]]] = defaultdict(list)
    for edge in edges:
        for node, other in (edge, edge[::-1]):
            sides[node, grid.side(node, other)].append((grid.approach(other, node), edge))
    ports: dict[tuple[int, tuple[int, int]], Point] = {}
    for (node, side), users in sides.items():
        (x, y), (width, height) = grid.centres[node], sizes[node]
        for place, (_, edge) in enumerate(sorted(users), 1):
            ports[node, edge] = x + side * width / 2, y + 0.8 * height * (place / (len(users) + 1) - 0.5)
    routes = [grid.route(*edge, ports[edge[0], edge], ports[edge[1], edge]) for edge in edges]
    height = -grid.bottom + _PADDING + _TITLE
    bands = [
        Band(titles.get(step) or _title(step), (left, -height + _TITLE), (grid.width, height))
        for step, left in grid.lefts.items()
    ]
    right = max([max(grid.lefts.values()) + grid.width, *(x for route in routes for x, _ in route.curve)])
    return Layout(right, height, grid.centres, routes, (0, -height + _TITLE), bands)


def _title(step: int) -> str:
    return f"t{step:+}".replace("-", "−") if step else "t"


class _Grid:
    def __init__(self, sizes: Sequence[Point], cells: Sequence[tuple[int, int]]) -> None:
        self._cells = cells
        self._heights = [0.0] * (1 + max(row for row, _ in cells))
        for (row, _), (_, height) in zip(cells, sizes, strict=True):
            self._heights[row] = max(self._heights[row], height)
        middles, self.bottom = [], 0.0
        for height in self._heights:
            middles.append(self.bottom - (_ROW_GAP + height) / 2)
            self.bottom -= _ROW_GAP + height
        self.width = max(width for width, _ in sizes) + 2 * _PADDING
        self._gap = min(max(_LEAST_GAP, -self.bottom / 4), _WIDEST_GAP)
        steps = sorted({step for _, step in cells})
        self.lefts = {step: column * (self.width + self._gap) for column, step in enumerate(steps)}
        self.centres = [(self.lefts[step] + self.width / 2, middles[row]) for row, step in cells]

    def side(self, node: int, other: int) -> int:
        """-1 or 1, for the left or the right of `node`. Edges within a step loop out to the right."""
        return -1 if self._cells[other][1] < self._cells[node][1] else 1

    def approach(self, other: int, node: int) -> float:
        """The height from which their edge comes to `node`, so that edges do not cross at its side."""
        parent, child = sorted((node, other), key=lambda end: self._cells[end][1])
        return self._lane(parent, child) if self._skips(parent, child) else self.centres[other][1]

    def route(self, parent: int, child: int, start: Point, tip: Point) -> Route:
        end = (tip[0] + _HEAD * self.side(child, parent), tip[1])
        first, last = (self.lefts[self._cells[node][1]] for node in (parent, child))
        if first == last:
            reach = first + self.width + self._gap * (0.2 + 0.6 * abs(start[1] - end[1]) / -self.bottom)
            return Route([start, (reach, start[1]), (reach, end[1]), end], tip)
        stops = [start, end]
        if self._skips(parent, child):
            lane = self._lane(parent, child)
            between = [min(first, last) + self.width + self._gap, max(first, last) - self._gap]
            stops[1:1] = [(x, lane) for x in sorted(between, reverse=last < first)]
        curve = [start]
        for x, y in stops[1:]:
            middle = (curve[-1][0] + x) / 2
            curve += [(middle, curve[-1][1]), (middle, y), (x, y)]
        return Route(curve, tip)

    def _skips(self, parent: int, child: int) -> bool:
        return abs(self.centres[parent][0] - self.centres[child][0]) > 1.5 * (self.width + self._gap)

    def _lane(self, parent: int, child: int) -> float:
        """The height at which an edge passes the columns between its ends: beside its parent's row."""
        row, other = self._cells[parent][0], self._cells[child][0]
        shift = (self._heights[row] + _ROW_GAP * (0.35 if row == other else 0.7)) / 2
        return self.centres[parent][1] + (-shift if other > row else shift)
