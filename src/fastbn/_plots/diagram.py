"""The nodes and arrows that a picture comes down to, and the layout that suits them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from fastbn._data.series.terms import is_term
from fastbn._graph.cpdag import Edge
from fastbn._graph.steps import time_steps
from fastbn._plots.geometry import Layout, Point
from fastbn._plots.layout import layered, tiered
from fastbn._plots.picture import Picture
from fastbn._plots.steps import side_by_side


@dataclass(frozen=True)
class Arrow:
    parent: str
    child: str
    undecided: bool
    confidence: float | None
    highlight: bool
    label: str
    mark: str = "-->"

    @property
    def is_of_clock(self) -> bool:
        return is_of_clock(self.parent)


def is_of_clock(node: str) -> bool:
    """Whether it is a season, the trend or the series, at any step. Those are no causes that one can move."""
    return is_term(node.partition("[t")[0])


@dataclass(frozen=True)
class Diagram:
    """Nodes are sorted, so that equal DAGs look alike. A summary's arrows may form cycles and loops."""

    nodes: Sequence[str]
    arrows: Sequence[Arrow]
    highlight: Collection[str]
    tiers: Sequence[Sequence[str]]
    steps: Mapping[str, tuple[str, int]]

    @classmethod
    def of(cls, picture: Picture) -> "Diagram":
        undecided, widths, nodes = set(picture.undecided), picture.widths or {}, sorted(picture.dag.nodes)
        arrows = [
            Arrow(
                *edge,
                (min(edge), max(edge)) in undecided,
                widths.get(edge),
                edge in picture.highlight,
                picture.labels.get(edge, ""),
                picture.marks.get(edge, "-->"),
            )
            for edge in picture.dag.edges
        ]
        marked = {node for node in nodes if node in picture.highlight}
        diagram, centres = cls(nodes, arrows, marked, picture.tiers, time_steps(nodes)), set(picture.around)
        if picture.summary:
            diagram, centres = diagram._summary(), {diagram.steps[node][0] for node in centres}
        return diagram._around(centres, picture.depth) if centres else diagram

    def layout(self, sizes: Sequence[Point]) -> Layout:
        """For boxes of these sizes, in the order of `nodes`."""
        number = {node: position for position, node in enumerate(self.nodes)}
        edges = [(number[arrow.parent], number[arrow.child]) for arrow in self.arrows]
        tier = {node: position for position, names in enumerate(self.tiers) for node in names}
        is_labelled = any(arrow.label for arrow in self.arrows)
        if self.steps:
            cells = [self.steps[node] for node in self.nodes]
            # What has no other steps stands in a column of its own, before them all.
            stepped, first = {name for name, step in cells if step}, min(step for _, step in cells) - 1
            cells = [(name, first if is_term(name) and name not in stepped else step) for name, step in cells]
            rows = sorted(
                {name for name, _ in cells},
                key=lambda name: (not is_term(name), tier.get(name, len(self.tiers)), name),
            )
            return side_by_side(
                sizes, edges, [(rows.index(name), step) for name, step in cells], {first: "given"}
            )
        if len(self.tiers) > 1 and (shown := {number[n]: tier[n] for n in self.nodes if n in tier}):
            return tiered(sizes, edges, shown, is_labelled)
        return layered(sizes, edges, is_labelled)

    def _around(self, centres: set[str], depth: int) -> "Diagram":
        """What is within `depth` edges of a centre, whichever way they point."""
        near = centres
        for _ in range(min(depth, len(self.nodes))):
            ends = ({arrow.parent, arrow.child} for arrow in self.arrows)
            near = near.union(*(pair for pair in ends if pair & near))
        arrows = [arrow for arrow in self.arrows if {arrow.parent, arrow.child} <= near]
        return replace(self, nodes=sorted(near), arrows=arrows)

    def _summary(self) -> "Diagram":
        """One node for each variable, and one arrow for each ordered pair, labelled with its lags."""
        lags: dict[Edge, dict[int, Arrow]] = {}
        for arrow in self.arrows:
            (parent, before), (child, after) = self.steps[arrow.parent], self.steps[arrow.child]
            lags.setdefault((parent, child), {}).setdefault(after - before, arrow)
        arrows = [
            Arrow(
                *edge,
                all(arrow.undecided for arrow in own.values()),
                max(
                    (arrow.confidence for arrow in own.values() if arrow.confidence is not None), default=None
                ),
                any(arrow.highlight for arrow in own.values()),
                ", ".join(f"{lag} ({own[lag].label})" if own[lag].label else str(lag) for lag in sorted(own))
                if not is_of_clock(edge[0])
                else next(iter(own.values())).label,
                "".join(map(_shared_mark, *(arrow.mark for arrow in own.values()))),
            )
            for edge, own in sorted(lags.items())
        ]
        nodes = sorted({name for name, _ in self.steps.values()})
        return Diagram(nodes, arrows, {self.steps[node][0] for node in self.highlight}, self.tiers, {})


def _shared_mark(*marks: str) -> str:
    """A circle where the lags of a PAG differ."""
    return marks[0] if len(set(marks)) == 1 else "o"
