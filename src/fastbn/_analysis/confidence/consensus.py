"""One DAG from the probabilities of edges."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations

from fastbn._graph.constraints import Constraints
from fastbn._graph.cpdag import Edge
from fastbn._graph.dag import DAG

_DIGITS = 9  # probabilities that agree this far are equal


def consensus(probabilities: Mapping[Edge, float], constraints: Constraints, threshold: float) -> DAG:
    """The pairs above the threshold, or certain, each in its likelier direction.

    The strongest go in first. One that would close a cycle or exceed `max_parents` is reversed, or left out
    if that is no better.
    """
    strength: dict[Edge, float] = {}
    lead: dict[Edge, float] = {}
    for (a, b), forward in probabilities.items():
        backward = probabilities.get((b, a), 0.0)
        together = round(forward + backward, _DIGITS)
        if (forward, b) > (backward, a) and (together > round(threshold, _DIGITS) or together >= 1):
            strength[a, b], lead[a, b] = together, round(forward - backward, _DIGITS)
    rank = _sinks_first([edge for edge in lead if lead[edge]], [edge for edge in lead if not lead[edge]])

    nodes = constraints.required.nodes
    parents = {node: set(constraints.required.parents(node)) for node in nodes}
    cap = len(nodes) if constraints.max_parents is None else constraints.max_parents
    for a, b in sorted(strength, key=lambda edge: (-strength[edge], -lead[edge], sorted(edge))):
        if a in parents[b] or b in parents[a]:
            continue
        for parent, child in [(a, b), (b, a)] if lead[a, b] or rank[b] < rank[a] else [(b, a), (a, b)]:
            has_room = constraints.allows(parent, child) and len(parents[child]) < cap
            if has_room and not _is_ancestor(child, parent, parents):
                parents[child].add(parent)
                break
    return DAG([(parent, child) for child in nodes for parent in parents[child]], nodes)


def _sinks_first(decided: Sequence[Edge], tied: Sequence[Edge]) -> dict[str, int]:
    """Ranks such that tied pairs, directed towards the lower, add no cycle and few v-structures.

    This is the algorithm of `representative`, made to go on where the edges are no equivalence class.
    """
    into: dict[str, set[str]] = defaultdict(set)
    adjacent: dict[str, set[str]] = defaultdict(set)
    for a, b in (*decided, *tied):
        adjacent[a].add(b)
        adjacent[b].add(a)
    for a, b in decided:
        into[b].add(a)

    def cost_as_sink(node: str) -> tuple[bool, int]:
        others = adjacent[node]
        collisions = sum(
            b not in adjacent[a] and not {a, b} <= into[node] for a, b in combinations(others, 2)
        )
        return any(node in into[other] for other in others), collisions

    costs = {node: cost_as_sink(node) for node in sorted(adjacent, reverse=True)}
    rank: dict[str, int] = {}
    while costs:
        sink = min(costs, key=costs.__getitem__)
        rank[sink] = len(rank)
        del costs[sink]
        for other in adjacent[sink]:
            adjacent[other].remove(sink)
            costs[other] = cost_as_sink(other)
    return rank


def _is_ancestor(ancestor: str, node: str, parents: Mapping[str, set[str]]) -> bool:
    seen, waiting = {node}, [node]
    while waiting and ancestor not in seen:
        new = parents[waiting.pop()] - seen
        seen |= new
        waiting += new
    return ancestor in seen
