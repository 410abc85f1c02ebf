"""Tables and regressions from the rows of a coded table."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from fastbn._data.coded import CodedTable
from fastbn._data.coding import GAP, Coding
from fastbn._graph.dag import DAG
from fastbn._model.model import Counts, Model
from fastbn._model.regression import Moments
from fastbn._runtime.errors import InputError, LimitError, suggestion
from fastbn._runtime.memory import size_text
from fastbn._runtime.wording import named
from fastbn._scores.gaussian.floor import variance_floor

MOST_ENTRIES = 100_000_000  # in all the tables of a network
MOST_PARENTS = 63  # a NumPy array has at most 64 axes


def fit_model(dag: DAG, dataset: CodedTable, ess: float) -> Model:
    """The DAG's tables and regressions, estimated from the rows as `count_families` counts them."""
    return model_from_counts(dag, dataset, count_families(dag, dataset, ess))


def count_families(
    dag: DAG, dataset: CodedTable, ess: float, *, assigned: bool = True
) -> dict[str, Counts | Moments]:
    """A family leaves out the rows where it has a `GAP`, and those where its child was set.

    With `assigned`, a child that was set in every row keeps them all, to be fitted to its assigned values.
    """
    check_columns(dag, dataset.variables)
    columns = dict(zip(dataset.variables, dataset.codes, strict=True))
    numbers, counts = dataset.numbers, dict[str, Counts | Moments]()
    for node, shape in table_shapes(dag, dataset.codings, numbers).items():
        parents, weights = dag.parents(node), dataset.weights
        if (was_set := dataset.interventions.get(node)) is not None:
            natural = np.where(was_set, 0.0, 1.0 if weights is None else weights)
            weights = natural if natural.any() or not assigned else weights
        if node not in numbers:
            family = [columns[member] for member in (*parents, node)]
            counts[node] = Counts(count_family(family, shape, weights), ess)
            continue
        records = len(columns[node])
        cells, is_whole = _cells([columns[p] for p in parents if p not in numbers], shape, records)
        members = [numbers[member] for member in (*parents, node) if member in numbers]
        for values in members:
            is_whole &= ~np.isnan(values)
        kept = slice(None) if is_whole.all() else is_whole
        floor = variance_floor(numbers[node], dataset.weights)
        shares = None if weights is None else weights[kept]
        counts[node] = Moments.of([values[kept] for values in members], cells[kept], shape, shares, floor)
    return counts


def model_from_counts(dag: DAG, dataset: CodedTable, counts: Mapping[str, Counts | Moments]) -> Model:
    """The Dataset gives the variables' codings and lags."""
    tables, regressions = {}, {}
    for node in dag.nodes:
        if isinstance(family := counts[node], Counts):
            tables[node] = family.table()
        else:
            parents = dag.parents(node)
            continuous = [parent for parent in parents if parent in dataset.numbers]
            regressions[node] = family.regression([p for p in parents if p not in continuous], continuous)
    codings = {node: dataset.codings[node] for node in dag.nodes}
    lagged = {node: lag for node, lag in dataset.lagged.items() if node in codings}
    for node in filter(dag.parents, lagged):
        raise InputError(
            f'"{node}" is a lagged variable, which is given, so it cannot have the parent '
            f'"{dag.parents(node)[0]}". Leave that edge out.'
        )
    model = Model(dag, codings, tables, regressions=regressions, counts=dict(counts))
    return replace(model, lagged=lagged, clock=dataset.clock) if lagged else model


def fallback_notes(model: Model) -> list[str]:
    """On the regressions that had too few rows for a line of their own in some configuration that occurs."""
    moments = {node: counts for node, counts in model.counts.items() if isinstance(counts, Moments)}
    if not (nodes := [node for node, own in moments.items() if own.rows[own.is_tiny].any()]):
        return []
    return [
        f"Some lines of {named(nodes)} rest on too few rows. Each is replaced by the line of all the rows "
        "together, or by their mean where even those are too few."
    ]


def tables_from_counts(
    counts: Mapping[str, NDArray[np.float64]], ess: float
) -> dict[str, NDArray[np.float64]]:
    return {node: Counts(cells, ess).table() for node, cells in counts.items()}


def experiments(
    were_set: Mapping[str, NDArray[np.bool_]],
) -> list[tuple[tuple[str, ...], NDArray[np.intp] | slice]]:
    """The records in groups, each with the variables that were set in all of them."""
    if not were_set:
        return [((), slice(None))]
    names = sorted(were_set)
    flags = np.array([were_set[name] for name in names])
    return [(tuple(compress(names, flags[:, rows[0]])), rows) for rows in equal_columns(flags)]


def equal_columns(flags: NDArray[np.bool_]) -> list[NDArray[np.intp]]:
    """The positions of the columns, in groups that are equal."""
    varying = flags[flags.any(axis=1) & ~flags.all(axis=1)]
    if not len(varying):
        return [np.arange(flags.shape[1])] if flags.shape[1] else []
    packed = np.packbits(varying, axis=0)
    order = np.lexsort(packed)
    return np.split(order, 1 + np.flatnonzero(np.diff(packed[:, order], axis=1).any(axis=0)))


def table_shapes(
    dag: DAG, codings: Mapping[str, Coding], continuous: Collection[str] = ()
) -> dict[str, tuple[int, ...]]:
    """The shape of each node's table, or of its intercepts if it is continuous. Large ones are refused."""
    shapes, sizes = {}, {}
    for node in dag.nodes:
        family = (*dag.parents(node), node)
        axes = [member for member in family if node not in continuous or member not in continuous]
        shapes[node] = shape = tuple(len(codings[member].labels) for member in axes)
        sizes[node] = math.prod(shape) * max(len(family) - len(axes), 1) ** 2
        if len(shape) + 2 * (node in continuous) - 1 > MOST_PARENTS:
            raise LimitError(
                f'"{node}" has {len(family) - 1:,} parents, and its table would have '
                f"{count_text(math.prod(shape))} entries. A table can have at most {MOST_PARENTS} parents."
            )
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
    cells, is_whole = _cells(family, shape, len(family[0]))
    cells[~is_whole] = size
    return np.bincount(cells, weights, minlength=size + 1)[:size].astype(np.float64).reshape(shape)


def _cells(
    columns: list[NDArray[np.uint16]], shape: tuple[int, ...], records: int
) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """Each record's flat position in `shape`, and whether it has one: a record with a `GAP` does not."""
    cells, is_whole = np.zeros(records, dtype=np.intp), np.ones(records, dtype=bool)
    for column, arity in zip(columns, shape, strict=True):
        cells *= arity
        cells += column
        is_whole &= column != GAP
    return cells, is_whole
