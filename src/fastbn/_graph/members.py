"""The DAGs of an equivalence class, where the choice among them matters."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from fastbn._graph.cpdag import Edge
from fastbn._graph.dag import DAG
from fastbn._graph.separation import reached

_LEAST_STEPS, _MOST_STEPS = 30, 100_000


def random_member(dag: DAG, undecided: Sequence[Edge], random: np.random.Generator) -> DAG:
    """One of the equivalent DAGs that differ from `dag` only in the `undecided` edges, each about as likely.

    A walk by reversals of covered edges reaches them all and no others: Chickering, "A transformational
    characterization of equivalent Bayesian network structures" (UAI 1995). It is symmetric, and so uniform
    in the limit. A chain of k edges mixes slowest, and 2 k³ steps leave it within about 1e-3 of that.
    """
    parents = {node: set(dag.parents(node)) for node in dag.nodes}
    for edges in _components(undecided):
        steps = min(_LEAST_STEPS + 2 * len(edges) ** 3, _MOST_STEPS)
        tries = random.binomial(steps, 0.5)  # the other steps stay put, or the walk would have a period
        for pick in random.integers(len(edges), size=tries).tolist():
            a, b = edges[pick]
            if b in parents[a]:
                a, b = b, a
            if len(parents[b]) == len(parents[a]) + 1 and parents[a] < parents[b]:
                parents[b].remove(a)
                parents[a].add(b)
    return DAG([(parent, child) for child in dag.nodes for parent in parents[child]], dag.nodes)


def deciding_edges(dag: DAG, undecided: Sequence[Edge], cause: str, outcome: str) -> list[Edge]:
    """The undecided edges whose direction the effect hangs on: those that may start a path to the outcome.

    Perković, "Identifying causal effects in maximally oriented partially directed acyclic graphs" (UAI 2020).
    """
    above = {node: set(dag.parents(node)) for node in dag.nodes}
    for a, b in undecided:
        above[a].add(b)
        above[b].add(a)
    leading = reached(above, [outcome], [cause])
    return [edge for edge in undecided if cause in edge and leading.issuperset(edge)]


def _components(edges: Sequence[Edge]) -> list[list[Edge]]:
    adjacent: dict[str, list[str]] = defaultdict(list)
    for a, b in edges:
        adjacent[a].append(b)
        adjacent[b].append(a)
    home: dict[str, list[Edge]] = {}
    components: list[list[Edge]] = []
    for edge in edges:
        if edge[0] not in home:
            components.append([])
            home |= dict.fromkeys(reached(adjacent, edge), components[-1])
        home[edge[0]].append(edge)
    return components
