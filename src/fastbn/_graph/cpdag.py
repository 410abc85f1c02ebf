"""Markov equivalence classes, and the distance between two of them."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING

from fastbn._runtime.errors import InputError

if TYPE_CHECKING:
    from fastbn._graph.dag import DAG

Edge = tuple[str, str]


@dataclass(frozen=True)
class CPDAG:
    """`directed` holds (parent, child) pairs, and `undirected` holds pairs in the order of their names."""

    nodes: tuple[str, ...]
    directed: tuple[Edge, ...]
    undirected: tuple[Edge, ...]


def equivalence_class(dag: "DAG", is_fixed: Callable[[str, str], bool] | None = None) -> CPDAG:
    """Direct the v-structures and the edges that `is_fixed`, then all that follows from them.

    The four rules are those of Meek, "Causal inference and causal explanation with background knowledge"
    (UAI 1995). They are sound, so each edge need only be tried in the direction that `dag` gives it.
    """
    adjacent = {node: {*dag.parents(node), *dag.children(node)} for node in dag.nodes}
    into: dict[str, set[str]] = {node: set() for node in dag.nodes}
    loose: dict[str, set[str]] = {node: set() for node in dag.nodes}
    for a, b in dag.edges:
        collides = any(c != a and c not in adjacent[a] for c in dag.parents(b))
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
    undecided = sorted((e for e in dag.edges if e[1] in loose[e[0]]), key=lambda edge: rank[edge[1]])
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
        tuple(sorted(dag.nodes)),
        tuple((a, b) for a, b in dag.edges if a in into[b]),
        tuple(sorted((min(edge), max(edge)) for edge in undecided)),
    )


def shd(a: "DAG | CPDAG", b: "DAG | CPDAG") -> int:
    """The structural Hamming distance: the pairs of nodes that the two CPDAGs join differently.

    As in Tsamardinos, Brown and Aliferis, "The max-min hill-climbing Bayesian network structure learning
    algorithm" (2006). A Network or a Result stands for its DAG.
    """
    first, second = _class_of(a), _class_of(b)
    if unshared := set(first.nodes) ^ set(second.nodes):
        raise InputError(f'The networks must have the same nodes, but only one has "{min(unshared)}".')
    differing = (set(first.directed) ^ set(second.directed)) | (
        set(first.undirected) ^ set(second.undirected)
    )
    return len({frozenset(edge) for edge in differing})


def _class_of(graph: object) -> CPDAG:
    graph = getattr(graph, "dag", graph)
    found = graph.cpdag() if hasattr(graph, "cpdag") else graph
    if not isinstance(found, CPDAG):
        raise InputError(f"shd compares two DAGs, not a {type(graph).__name__}.")
    return found
