"""The immutable directed acyclic graph."""

import heapq
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from fastbn._graph.cpdag import CPDAG, Edge, equivalence_class
from fastbn._runtime.errors import InputError, suggestion

if TYPE_CHECKING:
    from collections.abc import Callable

_NAME = r"(?:\\.|[^\[\]|:\\])+"
_FAMILY = re.compile(rf"\s*\[({_NAME})(?:\|({_NAME}(?::{_NAME})*))?\]\s*", re.DOTALL)


class DAG:
    """A directed acyclic graph over named nodes.

    `edges` are (parent, child) pairs. `nodes` adds those that have no edge, and fixes the order of
    `.nodes`. Edges, parents and children are sorted by name. DAGs with the same nodes and edges are equal.
    """

    __slots__ = ("_children", "_edges", "_nodes", "_order", "_parents")

    def __init__(self, edges: Iterable[Sequence[str]] = (), nodes: Iterable[str] = ()) -> None:
        pairs = edge_list("edges", edges)
        if isinstance(nodes, str) or not isinstance(nodes, Iterable):
            raise InputError(f"nodes must be a list of names, not {nodes!r}.")
        self._nodes = tuple(dict.fromkeys([*map(str, nodes), *(name for pair in pairs for name in pair)]))
        self._edges = tuple(sorted(set(pairs)))
        parents: dict[str, list[str]] = {node: [] for node in self._nodes}
        children: dict[str, list[str]] = {node: [] for node in self._nodes}
        for parent, child in self._edges:
            parents[child].append(parent)
            children[parent].append(child)
        self._parents = {node: tuple(names) for node, names in parents.items()}
        self._children = {node: tuple(names) for node, names in children.items()}
        self._order = _topological_order(self._parents, self._children)

    @property
    def nodes(self) -> tuple[str, ...]:
        return self._nodes

    @property
    def edges(self) -> tuple[Edge, ...]:
        return self._edges

    def parents(self, node: str) -> tuple[str, ...]:
        return self._parents[self._known(node)]

    def children(self, node: str) -> tuple[str, ...]:
        return self._children[self._known(node)]

    def markov_blanket(self, node: str) -> tuple[str, ...]:
        """The node's parents, its children and their other parents."""
        spouses = (parent for child in self.children(node) for parent in self._parents[child])
        return tuple(sorted({*self.parents(node), *self.children(node), *spouses} - {str(node)}))

    def cpdag(self) -> CPDAG:
        """The Markov equivalence class: the edges that all its DAGs direct alike, and the others."""
        return equivalence_class(self)

    def to_networkx(self) -> Any:
        """A `networkx.DiGraph`. networkx must be installed."""
        import networkx

        graph = networkx.DiGraph()
        graph.add_nodes_from(self._nodes)
        graph.add_edges_from(self._edges)
        return graph

    def modelstring(self) -> str:
        """bnlearn's notation, `[A][B][C|A:B]`. A backslash escapes `[`, `]`, `|`, `:` or itself in a name."""
        families = []
        for node in self._order:
            child, *parents = (re.sub(r"[\[\]|:\\]", r"\\\g<0>", n) for n in (node, *self._parents[node]))
            families.append(f"[{child}|{':'.join(parents)}]" if parents else f"[{child}]")
        return "".join(families)

    @classmethod
    def from_modelstring(cls, text: str) -> "DAG":
        """The inverse of `modelstring`."""
        if not isinstance(text, str):
            raise InputError(f'A model string is text such as "[A][B|A]", not {text!r}.')
        families: dict[str, list[str]] = {}
        position = 0
        while position < len(text):
            match = _FAMILY.match(text, position)
            if match is None:
                raise InputError(
                    f'The model string is damaged at character {position + 1}, "{text[position:][:20]}". '
                    'It should look like "[A][B][C|A:B]".'
                )
            names = [match[1], *re.findall(_NAME, match[2] or "", re.DOTALL)]
            child, *parents = (re.sub(r"\\(.)", r"\1", name, flags=re.DOTALL) for name in names)
            if child in families:
                raise InputError(f'The model string gives the parents of "{child}" twice.')
            families[child] = parents
            position = match.end()
        edges = [(parent, child) for child, parents in families.items() for parent in parents]
        for parent, child in edges:
            if parent not in families:
                raise InputError(
                    f'The model string names "{parent}" as a parent of "{child}", but has no [{parent}].'
                    + suggestion(parent, families)
                )
        return cls(edges, families)

    def _known(self, node: str) -> str:
        if str(node) not in self._parents:
            raise InputError(f'"{node}" is not a node of the network.{suggestion(node, self._nodes)}')
        return str(node)

    def __eq__(self, other: object) -> bool:
        return self._parents == other._parents if isinstance(other, DAG) else NotImplemented

    def __hash__(self) -> int:
        return hash((frozenset(self._nodes), self._edges))

    def __reduce__(self) -> "tuple[Callable[..., DAG], tuple[object, ...]]":
        return DAG, (self._edges, self._nodes)

    def __repr__(self) -> str:
        if len(self._nodes) <= 12:
            return f"DAG.from_modelstring({self.modelstring()!r})"
        return f"<DAG: {len(self._nodes):,} nodes, {len(self._edges):,} edges>"


def topological_order(dag: DAG) -> tuple[str, ...]:
    """Parents before children, and otherwise by name."""
    return dag._order


def edge_list(option: str, edges: object) -> list[Edge]:
    """`edges` as pairs of names."""
    if isinstance(edges, str | Mapping) or not isinstance(edges, Iterable):
        raise InputError(f"{option} must be a list of (parent, child) pairs, not {edges!r}.")
    pairs = []
    for edge in edges:
        names = () if isinstance(edge, str | set) or not isinstance(edge, Iterable) else tuple(edge)
        if len(names) != 2:
            raise InputError(f"{option} must be a list of (parent, child) pairs, but it holds {edge!r}.")
        pairs.append((str(names[0]), str(names[1])))
    return pairs


def _topological_order(
    parents: Mapping[str, Sequence[str]], children: Mapping[str, Sequence[str]]
) -> tuple[str, ...]:
    waiting = {node: len(names) for node, names in parents.items()}
    ready = sorted(node for node, count in waiting.items() if count == 0)
    order = []
    while ready:
        order.append(heapq.heappop(ready))
        for child in children[order[-1]]:
            waiting[child] -= 1
            if waiting[child] == 0:
                heapq.heappush(ready, child)
    if len(order) == len(parents):
        return tuple(order)
    # Every node that still waits has a parent that waits, so walking up must close a cycle.
    path: dict[str, int] = {}
    node = min(node for node, count in waiting.items() if count)
    while node not in path:
        path[node] = len(path)
        node = next(parent for parent in parents[node] if waiting[parent])
    cycle = [node, *reversed(list(path)[path[node] :])]
    raise InputError(f"The edges form a cycle: {' -> '.join(cycle)}.")
