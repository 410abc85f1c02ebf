"""A fitted network as plain data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastbn._data.clock import Clock
from fastbn._data.coding import Coding
from fastbn._data.options import Known
from fastbn._graph.cpdag import Edge
from fastbn._graph.dag import DAG
from fastbn._model.regression import Floats, Moments, Regression


@dataclass(frozen=True, eq=False)
class Counts:
    """The rows behind a table, in its shape, and the weight in rows of the BDeu prior that is added."""

    cells: Floats
    ess: float

    def table(self) -> Floats:
        """The posterior means. With an `ess` of 0, an unseen parent configuration is uniform."""
        table = self.cells + self.ess / self.cells.size
        table[table.sum(axis=-1) == 0] = 1
        table /= table.sum(axis=-1, keepdims=True)
        return table


@dataclass(frozen=True, eq=False)
class Model:
    """Each node has a coding, and either a table or, if it is continuous, a regression.

    `tables[v]` has one axis for each of `dag.parents(v)`, in order, then v's own. The coding of a continuous
    node holds its bins, and those are its axis in the table of a discrete child.

    `counts` holds what each family was estimated from, for the nodes where that is known. `lagged` gives the
    variable and the lag of each node such as `X[t-1]`: these have no parents, and are taken as given.
    `clock` says how the rows of a table make such lags, and `missing` how the gaps of the counted rows were
    read.

    `learned` says how the network was learned, in JSON values. `undecided` holds the edges whose direction
    neither the data nor the constraints decide; None stands for those of the DAG's equivalence class.
    """

    dag: DAG
    codings: Mapping[str, Coding]
    tables: Mapping[str, NDArray[np.float64]]
    learned: Mapping[str, Any] = field(default_factory=dict)
    undecided: tuple[Edge, ...] | None = None
    regressions: Mapping[str, Regression] = field(default_factory=dict)
    counts: Mapping[str, Counts | Moments] = field(default_factory=dict)
    lagged: Mapping[str, tuple[str, int]] = field(default_factory=dict)
    clock: Clock | None = None
    missing: str = "state"

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Fields that a pickle is too old to hold get their defaults."""
        Model.__init__(self, **state)

    @property
    def known(self) -> Known:
        """For reading more rows as the network's own were read."""
        return Known(self.codings, tuple(self.regressions), self.lagged, self.clock)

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
