"""One DAG's edges beside another's."""

from collections.abc import Sequence
from dataclasses import dataclass

from fastbn._graph.cpdag import Edge
from fastbn._runtime.stored import Stored


@dataclass(frozen=True)
class Difference(Stored):
    """How a DAG differs from the true one. Get one from `DAG.difference`.

    Attributes:
        same: the edges that both have.
        reversed: the DAG's edges that the true one has the other way round.
        extra: the DAG's edges between nodes that the true one does not join.
        missing: the true edges between nodes that the DAG does not join.

    Examples:
        >>> bn.DAG([("A", "B")]).difference(bn.DAG([("B", "A")]))
        Difference(same=(), reversed=(('A', 'B'),), extra=(), missing=())
    """

    same: tuple[Edge, ...]
    reversed: tuple[Edge, ...]
    extra: tuple[Edge, ...]
    missing: tuple[Edge, ...]


def edge_difference(edges: Sequence[Edge], true_edges: Sequence[Edge]) -> Difference:
    own, true = set(edges), set(true_edges)
    return Difference(
        tuple(edge for edge in edges if edge in true),
        tuple((a, b) for a, b in edges if (b, a) in true),
        tuple((a, b) for a, b in edges if true.isdisjoint([(a, b), (b, a)])),
        tuple((a, b) for a, b in true_edges if own.isdisjoint([(a, b), (b, a)])),
    )
