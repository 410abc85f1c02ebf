"""What a picture of a network shows."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from fastbn._graph.cpdag import Edge
from fastbn._graph.dag import DAG


@dataclass(frozen=True)
class Picture:
    """`undecided` holds name-sorted pairs whose direction is not decided.

    `widths` gives (parent, child) edges a confidence from 0 to 1, which is shown as line width.
    """

    dag: DAG
    undecided: Collection[Edge]
    widths: Mapping[Edge, float] | None = None
