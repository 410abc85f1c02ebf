"""A fitted network as plain data."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastbn._data.clock import Clock
from fastbn._data.coded import clock_terms
from fastbn._data.coding import Coding
from fastbn._data.options import Known
from fastbn._graph.cpdag import Edge
from fastbn._graph.dag import DAG
from fastbn._model.nodes.conditional import Conditional
from fastbn._model.normal import Floats
from fastbn._model.regression import Regression
from fastbn._model.support import Support
from fastbn._runtime.stored import Stored
from fastbn._scores.flexible.scales import Scale


@dataclass(frozen=True, eq=False)
class Model(Stored):
    """A DAG, and for each of its variables a coding and a `Conditional`.

    The coding of a continuous variable holds its bins, through which a table sees it. `lagged` gives the
    variable and the lag of each node such as `X[t-1]`: these have no parents, and are taken as given.
    So are seasons, the trend and the series, at lag 0. `start` is the joint distribution of those nodes.
    `sway` has the standard deviation, in spreads of its noise, of a regression's slow changes of level.
    `clock` says how the rows of a table make such lags, and `missing` how the gaps of the counted rows were
    read. One that `is_flexible` was fitted under that model, whatever its nodes chose.

    `learned` says how the network was learned, in JSON values. `undecided` holds the edges whose direction
    neither the data nor the constraints decide; None stands for those of the DAG's equivalence class.
    """

    dag: DAG
    codings: Mapping[str, Coding]
    nodes: Mapping[str, Conditional]
    learned: Mapping[str, Any] = field(default_factory=dict)
    undecided: tuple[Edge, ...] | None = None
    lagged: Mapping[str, tuple[str, int]] = field(default_factory=dict)
    clock: Clock | None = None
    missing: str = "state"
    is_flexible: bool = False
    start: "Model | None" = None
    sway: Mapping[str, float] = field(default_factory=dict)

    @classmethod
    def of(cls, codings: Mapping[str, Coding], nodes: Iterable[Conditional]) -> "Model":
        """With the DAG that the nodes' parents make, in the order of `codings`."""
        named = {node.variable: node for node in nodes}
        return cls(DAG([(p, v) for v, node in named.items() for p in node.parents], codings), codings, named)

    def with_nodes(self, nodes: Iterable[Conditional]) -> "Model":
        """With these in place of those of the same names. The DAG follows their parents."""
        new = {node.variable: node for node in nodes}
        if all(set(node.parents) == set(self.dag.parents(name)) for name, node in new.items()):
            return replace(self, nodes={**self.nodes, **new})
        other = Model.of({v: self.codings[v] for v in self.dag.nodes}, {**self.nodes, **new}.values())
        return replace(self, dag=other.dag, nodes=other.nodes)

    @cached_property
    def continuous(self) -> Mapping[str, None]:
        """The variables that are numbers, as an ordered set."""
        return dict.fromkeys(name for name in self.dag.nodes if self.nodes[name].is_continuous)

    @cached_property
    def tables(self) -> Mapping[str, Floats]:
        """Of the nodes that hold one: an axis for each of `dag.parents(v)`, in order, then v's own."""
        return {v: table for v in self.dag.nodes if (table := self.nodes[v].table()) is not None}

    @cached_property
    def regressions(self) -> Mapping[str, Regression]:
        """Of the nodes that are linear Gaussians."""
        return {v: line for v in self.continuous if (line := self.nodes[v].linear()) is not None}

    @cached_property
    def supports(self) -> Mapping[str, Support]:
        """Of the numbers. The linear model is normal throughout, and has none."""
        terms = clock_terms(self.lagged)
        names = [name for name in self.continuous if self.is_flexible and name not in terms]
        return {v: Support.of(self.codings[v], self.nodes[v].atom, self.scale_of(v)) for v in names}

    def scale_of(self, name: str) -> Scale:
        """The number's own scale, if any family uses one."""
        families = (self.nodes[child] for child in (name, *self.dag.children(name)))
        return next(filter(None, (node.scale_of(name) for node in families)), Scale())

    def is_beyond(self, name: str, values: Floats) -> NDArray[np.bool_]:
        """Whether these numbers lie outside the data, where a flexible network can only go straight on."""
        low, high = (name in self.supports and self.codings[name].span) or (-math.inf, math.inf)
        return (values < low) | (values > high)

    @property
    def known(self) -> Known:
        """For reading more rows as the network's own were read."""
        return Known(self.codings, tuple(self.continuous), self.lagged, self.clock)
