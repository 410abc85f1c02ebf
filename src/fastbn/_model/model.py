"""A fitted network as plain data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastbn._data.coding import Coding
from fastbn._graph.cpdag import Edge
from fastbn._graph.dag import DAG


@dataclass(frozen=True, eq=False)
class Model:
    """`tables[v]` has one axis for each of `dag.parents(v)`, in order, then v's own.

    `learned` says how the network was learned, in JSON values. `undecided` holds the edges whose direction
    neither the data nor the constraints decide; None stands for those of the DAG's equivalence class.
    """

    dag: DAG
    codings: Mapping[str, Coding]
    tables: Mapping[str, NDArray[np.float64]]
    learned: Mapping[str, Any] = field(default_factory=dict)
    undecided: tuple[Edge, ...] | None = None

    @classmethod
    def from_families(
        cls, codings: Mapping[str, Coding], families: Mapping[str, tuple[Sequence[str], NDArray[np.float64]]]
    ) -> "Model":
        """From each child's parents in any order, and its table with the axes in that order."""
        dag = DAG([(p, child) for child, (parents, _) in families.items() for p in parents], codings)
        tables = {}
        for child in dag.nodes:
            parents, table = families[child]
            axes = [*(list(parents).index(parent) for parent in dag.parents(child)), len(parents)]
            tables[child] = np.ascontiguousarray(table.transpose(axes), dtype=np.float64)
        return cls(dag, codings, tables)
