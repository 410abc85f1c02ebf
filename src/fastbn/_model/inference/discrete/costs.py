"""What exact inference costs in a network, whatever its tables."""

from collections.abc import Mapping

from fastbn._graph.dag import DAG
from fastbn._model.inference.discrete.elimination import elimination_cost


def query_cost(dag: DAG, arities: Mapping[str, int]) -> int:
    """The total size of the tables built in eliminating every variable: one table a variable."""
    number = {node: position for position, node in enumerate(sorted(dag.nodes))}
    families = [[number[member] for member in (*dag.parents(node), node)] for node in number]
    cost = elimination_cost([arities[node] for node in number], families)
    return int(min(cost, 1e308))
