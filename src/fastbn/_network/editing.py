"""A Network built by hand, or made from another."""

from collections.abc import Mapping
from typing import Any, Self, Unpack

from fastbn._data.dataset import coded_in
from fastbn._data.options import ReadOptions
from fastbn._data.read import read_data, read_nodes
from fastbn._graph.dag import DAG
from fastbn._model.discretizing import BINS, MOST_BINS, discretized
from fastbn._model.hidden import with_hidden
from fastbn._model.model import Model
from fastbn._model.nodes.noisy_max import NoisyMax
from fastbn._model.tables import Table, table_of, with_tables
from fastbn._model.updating import updated
from fastbn._network.core import Core
from fastbn._network.hidden import hidden_nodes
from fastbn._runtime.checks import positive_number, whole_number
from fastbn._runtime.errors import InputError, LimitError, note
from fastbn._runtime.options import options_of

Tables = Mapping[str, Table | NoisyMax | Mapping[Any, float]]


class Editing(Core):
    @classmethod
    def from_tables(cls, tables: Tables) -> Self:
        """Build a network from an expert's numbers. Nodes and states keep the order in which they are given.

        Args:
            tables: for each node, `{label: probability}`, or a `Table`, `NoisyOr` or `NoisyMax`. A row must
                sum to 1, give or take 0.001.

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

    def discretize(self, bins: int = BINS) -> Self:
        """A network with bins in place of each continuous variable, for the tools that know only tables.

        Each row is what this network gives within its parents' bins, by samples with a fixed seed.

        Args:
            bins: for each continuous variable. They are equally likely, unless it already has that many.

        Examples:
            >>> network = bn.fit("[Area][Rent|Area]", "examples/flats.csv", continuous=True)
            >>> network.discretize(bins=3).cpt("Rent").shape
            (3, 3)
        """
        if whole_number("bins", bins, 2) > MOST_BINS:
            raise LimitError(f"bins is {bins:,}, but the limit is {MOST_BINS:,}.")
        return type(self)(discretized(self._model, int(bins)))

    @options_of(read_data)
    def update(
        self, data: object, *, prior_rows: float | None = None, **options: Unpack[ReadOptions]
    ) -> Self:
        """A new network, fitted to these rows together with all that this one was fitted to.

        The structure and the bins stay as they are. A new label becomes a new state, with a note. Gaps are
        read as they were when the network was fitted, unless `missing` is given.

        Args:
            data: a table with a column for each node but the hidden ones, or a Dataset.
            prior_rows: how many rows the present tables are worth, where they hold no counts: those that
                were written by hand, or loaded from another tool's file.

        Examples:
            >>> coin = bn.Network.from_tables({"Coin": {"heads": 0.5, "tails": 0.5}})
            >>> coin.update({"Coin": ["heads"] * 4}, prior_rows=4).query("Coin")
            {'heads': 0.75, 'tails': 0.25}
        """
        worth = None if prior_rows is None else positive_number("prior_rows", prior_rows, or_zero=True)
        if options.get("bins_for") is not None:
            raise InputError("update keeps the network's bins. Leave out bins_for, or fit to all the rows.")
        if not (coded := coded_in(data)) and options.get("missing") is None:
            options["missing"] = self._model.missing
        hidden, data, reading = hidden_nodes(self, self.dag, data, None, options)
        rows = read_nodes(data, [v for v in self.dag.nodes if v not in hidden], reading, self._model.known)
        rows = with_hidden(rows, hidden, self._model).select(self.dag.nodes)
        model, notes = updated(self._model, rows, worth)
        told = coded.notes if coded else ()
        for message in (*rows.notes, *notes):
            if message not in told:
                note(message)
        return type(self)(model)
