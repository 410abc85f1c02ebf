"""A Network built by hand, or made from another."""

from collections.abc import Mapping
from typing import Any, Self

from fastbn._graph.dag import DAG
from fastbn._model.model import Model
from fastbn._model.tables import Table, table_of, with_tables
from fastbn._network.core import Core
from fastbn._runtime.errors import InputError

Tables = Mapping[str, Table | Mapping[Any, float]]


class Editing(Core):
    @classmethod
    def from_tables(cls, tables: Tables) -> Self:
        """Build a network from an expert's numbers. Nodes and states keep the order in which they are given.

        Args:
            tables: for each node, `{label: probability}`, or a `Table` if it has parents. A row must sum to
                1, give or take 0.001.

        Examples:
            >>> grass = bn.Table(["Rain"], {"yes": {"wet": 0.9, "dry": 0.1}, "no": {"wet": 0.1, "dry": 0.9}})
            >>> bn.Network.from_tables({"Rain": {"yes": 0.2, "no": 0.8}, "Grass": grass})
            <Network: 2 nodes, 1 edge, 3 parameters>
        """
        model = with_tables(Model(DAG(), {}, {}, undecided=()), tables)
        if not model.dag.nodes:
            raise InputError("A network needs at least one table.")
        return cls(model)

    def table(self, variable: str) -> Table:
        """A discrete variable's probabilities, by label. A continuous parent appears as its bins.

        Args:
            variable: the node.

        Examples:
            >>> bn.fit("[a][b|a]", {"a": list("xxxxy"), "b": list("uuuvv")}, ess=0).table("b")
            a | u     v
            x | 0.75  0.25
            y | 0     1
        """
        return table_of(self._model, self.dag._known(variable), self.cpt(variable))

    def replace(self, tables: Tables) -> Self:
        """A new network, with these tables in place of the present ones, or added as new nodes.

        A table may give its node other parents. One with the same states leaves their order and bins as they
        were; one with other states needs new tables for the node's children too.

        Args:
            tables: as in `from_tables`.

        Examples:
            >>> network = bn.Network.from_tables({"Rain": {"yes": 0.2, "no": 0.8}})
            >>> network.replace({"Rain": {"yes": 0.5, "no": 0.5}}).query("Rain")
            {'yes': 0.5, 'no': 0.5}
        """
        return type(self)(with_tables(self._model, tables))
