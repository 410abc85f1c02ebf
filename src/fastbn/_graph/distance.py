"""The distance between two equivalence classes."""

from fastbn._graph.cpdag import CPDAG
from fastbn._graph.dag import DAG, check_same_nodes
from fastbn._runtime.errors import InputError


def shd(a: DAG | CPDAG, b: DAG | CPDAG) -> int:
    """The structural Hamming distance: the pairs of nodes that the two CPDAGs join differently.

    As in Tsamardinos, Brown and Aliferis, "The max-min hill-climbing Bayesian network structure learning
    algorithm" (2006).

    Args:
        a: a DAG or a CPDAG. A Network or a Result stands for its DAG.
        b: another, with the same nodes.

    Examples:
        >>> bn.shd(bn.DAG([("A", "B"), ("B", "C")]), bn.DAG([("B", "A")], nodes=["C"]))
        1
    """
    first, second = _class_of(a), _class_of(b)
    check_same_nodes(first.nodes, second.nodes)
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
