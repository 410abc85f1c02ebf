"""Probability tables from counts."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastbn._data.coding import GAP, Coding
from fastbn._data.dataset import Dataset
from fastbn._data.options import ReadOptions
from fastbn._data.read import as_dataset, read_cells
from fastbn._graph.dag import DAG
from fastbn._model.model import Model
from fastbn._runtime.errors import InputError, LimitError, suggestion
from fastbn._runtime.memory import size_text

MOST_ENTRIES = 100_000_000  # in all the tables of a network
MOST_PARENTS = 63  # a NumPy array has at most 64 axes


def read_nodes(dag: DAG, data: object, options: ReadOptions) -> Dataset:
    """The columns that are nodes, even if they look like identifiers. No other column has any effect."""
    reading: dict[str, Any] = dict(options)
    if isinstance(data, Dataset):
        return as_dataset(data, **reading)
    cells = read_cells(data, **{name: reading.pop(name, None) for name in ("sep", "encoding", "sheet")})
    check_columns(dag, cells.variable_names())
    if reading.get("columns") is None:
        reading["columns"] = dag.nodes
    return as_dataset(cells, **reading)


def fit_model(dag: DAG, dataset: Dataset, ess: float) -> Model:
    """The DAG's tables, estimated from the rows. A family leaves out the rows where it has a `GAP`."""
    check_columns(dag, dataset.variables)
    codings = {node: dataset._codings[node] for node in dag.nodes}
    columns = dict(zip(dataset.variables, dataset._codes, strict=True))
    counts = {
        node: count_family(
            [columns[member] for member in (*dag.parents(node), node)], shape, dataset._weights
        )
        for node, shape in table_shapes(dag, codings).items()
    }
    return Model(dag, codings, tables_from_counts(counts, ess))


def tables_from_counts(
    counts: Mapping[str, NDArray[np.float64]], ess: float
) -> dict[str, NDArray[np.float64]]:
    """Posterior means under the BDeu prior, which spreads `ess` rows evenly over each table's cells.

    Each array of counts has the shape of its table. With an `ess` of 0 these are the maximum-likelihood
    estimates, and an unseen parent configuration gets the uniform distribution.
    """
    tables = {}
    for node, family in counts.items():
        table = family + ess / family.size
        table[table.sum(axis=-1) == 0] = 1
        table /= table.sum(axis=-1, keepdims=True)
        tables[node] = table
    return tables


def table_shapes(dag: DAG, codings: Mapping[str, Coding]) -> dict[str, tuple[int, ...]]:
    """The shape of each node's table. Tables too large to hold are refused."""
    shapes = {
        node: tuple(len(codings[member].labels) for member in (*dag.parents(node), node))
        for node in dag.nodes
    }
    for node, shape in shapes.items():
        if len(shape) - 1 > MOST_PARENTS:
            raise LimitError(
                f'"{node}" has {len(shape) - 1:,} parents, and its table would have '
                f"{count_text(math.prod(shape))} entries. A table can have at most {MOST_PARENTS} parents."
            )
    sizes = {node: math.prod(shape) for node, shape in shapes.items()}
    if sum(sizes.values()) > MOST_ENTRIES:
        node = max(sizes, key=sizes.__getitem__)
        raise LimitError(
            f'The table of "{node}" given its {len(dag.parents(node))} parents would have '
            f"{count_text(sizes[node])} entries ({size_text(8 * sizes[node])}), but a network may have "
            f"{MOST_ENTRIES:,} in all. Give it fewer parents, or give them fewer states."
        )
    return shapes


def count_text(count: float) -> str:
    """A count that may be past the range of a float."""
    if count == math.inf:
        return "over 1e308"
    return f"{int(count):,}" if count < 10**15 else f"about 1e{math.log10(count):.0f}"


def check_columns(dag: DAG, columns: Sequence[str]) -> None:
    if strangers := set(dag.nodes).difference(columns):
        node = min(strangers)
        raise InputError(f'The DAG has a node "{node}", which is not a column.{suggestion(node, columns)}')


def count_family(
    family: list[NDArray[np.uint16]], shape: tuple[int, ...], weights: NDArray[np.float64] | None
) -> NDArray[np.float64]:
    size = math.prod(shape)
    cells = np.zeros(len(family[0]), dtype=np.intp)
    incomplete = np.zeros(len(cells), dtype=bool)
    for column, arity in zip(family, shape, strict=True):
        cells *= arity
        cells += column
        incomplete |= column == GAP
    cells[incomplete] = size
    return np.bincount(cells, weights, minlength=size + 1)[:size].astype(np.float64).reshape(shape)
