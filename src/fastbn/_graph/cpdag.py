"""Markov equivalence classes."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations
from typing import Protocol

from fastbn._runtime.stored import Stored

Edge = tuple[str, str]


class _Graph(Protocol):
    """What a class needs of a DAG, which itself is defined on top of this module."""

    _order: tuple[str, ...]
    _edges: tuple[Edge, ...]
    _parents: dict[str, tuple[str, ...]]
    _children: dict[str, tuple[str, ...]]


@dataclass(frozen=True)
class CPDAG(Stored):
    """A Markov equivalence class. Get one from `DAG.cpdag`.

    Attributes:
        nodes: the names, sorted.
        directed: the (parent, child) pairs that every DAG of the class has.
        undirected: the other edges, each in the order of its names.

    Examples:
        >>> bn.DAG([("A", "C"), ("B", "C"), ("D", "A")]).cpdag()
        CPDAG(nodes=('A', 'B', 'C', 'D'), directed=(('A', 'C'), ('B', 'C')), undirected=(('A', 'D'),))
    """

    nodes: tuple[str, ...]
    directed: tuple[Edge, ...]
    undirected: tuple[Edge, ...]


def equivalence_class(dag: _Graph, is_fixed: Callable[[str, str], bool] | None = None) -> CPDAG:
    """Direct the v-structures and the edges that `is_fixed`, then all that follows from them.

    The four rules are those of Meek, "Causal inference and causal explanation with background knowledge"
    (UAI 1995). They are sound, so each edge need only be tried in the direction that `dag` gives it.
    """
    adjacent = {node: {*dag._parents[node], *dag._children[node]} for node in dag._order}
    into: dict[str, set[str]] = {node: set() for node in dag._order}
    loose: dict[str, set[str]] = {node: set() for node in dag._order}
    for a, b in dag._edges:
        collides = any(c != a and c not in adjacent[a] for c in dag._parents[b])
        if collides or (is_fixed is not None and is_fixed(a, b)):
            into[b].add(a)
        else:
            loose[a].add(b)
            loose[b].add(a)

    def is_compelled(a: str, b: str) -> bool:
        return (
            not into[a] <= adjacent[b]
            or any(a in into[c] for c in into[b])
            or any(d not in adjacent[c] for c, d in combinations(loose[a] & into[b], 2))
            or any((into[c] & loose[a]) - adjacent[b] - {b} for c in into[b] & adjacent[a])
        )

    rank = {node: position for position, node in enumerate(dag._order)}
    undecided = sorted((e for e in dag._edges if e[1] in loose[e[0]]), key=lambda edge: rank[edge[1]])
    while True:
        remaining = []
        for a, b in undecided:
            if is_compelled(a, b):
                into[b].add(a)
                loose[a].remove(b)
                loose[b].remove(a)
            else:
                remaining.append((a, b))
        if len(remaining) == len(undecided):
            break
        undecided = remaining
    return CPDAG(
        tuple(sorted(dag._order)),
        tuple((a, b) for a, b in dag._edges if a in into[b]),
        tuple(sorted((min(edge), max(edge)) for edge in undecided)),
    )
