"""The distance between two equivalence classes."""

from fastbn._graph.cpdag import CPDAG
from fastbn._graph.dag import DAG
from fastbn._runtime.errors import InputError


def shd(a: DAG | CPDAG, b: DAG | CPDAG) -> int:
    """The structural Hamming distance: the pairs of nodes that the two CPDAGs join differently.

    As in Tsamardinos, Brown and Aliferis, "The max-min hill-climbing Bayesian network structure learning
    algorithm" (2006). A Network or a Result stands for its DAG.

    Examples:
        >>> bn.shd(bn.DAG([("A", "B"), ("B", "C")]), bn.DAG([("B", "A")], nodes=["C"]))
        1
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
