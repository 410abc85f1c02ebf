"""One chosen member of each Markov equivalence class."""

import heapq
from collections.abc import Collection

from fastbn._graph.cpdag import CPDAG
from fastbn._graph.dag import DAG


def representative(pattern: CPDAG, nodes: tuple[str, ...], first: Collection[str] = ()) -> DAG:
    """Direct the undirected edges, from the earlier name to the later one as far as the class allows.

    Those that are `first` count as earlier than all others.

    Repeatedly removes the last node by name that can be a sink: Dor and Tarsi, "A simple algorithm to
    construct a consistent extension of a partially oriented graph" (1992).
    """
    loose: dict[str, set[str]] = {node: set() for node in nodes}
    adjacent: dict[str, set[str]] = {node: set() for node in nodes}
    children: dict[str, set[str]] = {node: set() for node in nodes}
    for a, b in pattern.directed:
        children[a].add(b)
    for a, b in pattern.undirected:
        loose[a].add(b)
        loose[b].add(a)
    for a, b in (*pattern.directed, *pattern.undirected):
        adjacent[a].add(b)
        adjacent[b].add(a)

    names = sorted(nodes, key=lambda name: (name not in first, name), reverse=True)
    rank = {name: position for position, name in enumerate(names)}
    waiting = list(range(len(names)))
    edges = list(pattern.directed)
    while waiting:
        node = names[heapq.heappop(waiting)]
        if node not in adjacent or children[node]:
            continue
        if any(len(adjacent[node] - adjacent[other]) > 1 for other in loose[node]):
            continue
        edges += [(other, node) for other in loose[node]]
        for other in adjacent.pop(node):
            for links in (adjacent, loose, children):
                links[other].discard(node)
            heapq.heappush(waiting, rank[other])
    return DAG(edges, nodes)
