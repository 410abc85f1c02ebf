"""A model from the rows of a coded table."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from fastbn._data.coded import CodedTable, has_gaps
from fastbn._graph.dag import DAG
from fastbn._model.model import Model
from fastbn._model.nodes.conditional import Conditional, Statistics
from fastbn._model.nodes.kinds import count_text as count_text
from fastbn._model.nodes.kinds import unfitted
from fastbn._model.nodes.values import Values
from fastbn._runtime.errors import InputError, suggestion
from fastbn._runtime.wording import named
from fastbn._scores.definitions import Score


def fit_model(
    dag: DAG,
    data: CodedTable,
    ess: float,
    like: Mapping[str, Conditional] | None = None,
    score: Score | None = None,
) -> Model:
    """Each node, estimated from the rows as `statistics` counts them."""
    check_columns(dag, data.variables)
    nodes = unfitted(dag, data, ess, like, score=score)
    return fitted(dag, data, nodes, statistics((n for n in nodes.values() if not n.is_ready), data))


def statistics(
    nodes: Iterable[Conditional], data: CodedTable, *, assigned: bool = True
) -> dict[str, Statistics]:
    """A family leaves out the rows where it has a `GAP`, or where its child was set or is a blank number.

    With `assigned`, a child that was set in every row keeps them all, to be fitted to its assigned values.
    """
    table, counts, is_whole = Values.of(data), {}, not data.codes.size or not has_gaps(data)
    for node in nodes:
        values, weights, name = table, data.weights, node.variable
        if (was_set := data.interventions.get(name)) is not None:
            natural = np.where(was_set, 0.0, 1.0 if weights is None else weights)
            weights = natural if natural.any() or not assigned else weights
        kept = np.True_ if is_whole else table.are_known(node.family)
        if not (kept := kept & ~np.isnan(table.numbers.get(name, 0))).all():
            values, weights = table.take(node.family, kept), None if weights is None else weights[kept]
        counts[name] = node.statistics(values, weights)
    return counts


def fitted(
    dag: DAG, data: CodedTable, nodes: Mapping[str, Conditional], counts: Mapping[str, Statistics]
) -> Model:
    """The nodes, each fitted to any counts. The table gives the variables' codings and lags."""
    codings = {node: data.codings[node] for node in dag.nodes}
    lagged = {node: lag for node, lag in data.lagged.items() if node in codings}
    for node in filter(dag.parents, lagged):
        raise InputError(
            f'"{node}" is a lagged variable, which is given, so it cannot have the parent '
            f'"{dag.parents(node)[0]}". Leave that edge out.'
        )
    nodes = {node: nodes[node].fit(counts[node]) if node in counts else nodes[node] for node in dag.nodes}
    return Model(dag, codings, nodes, lagged=lagged, clock=data.clock if lagged else None)


def fallback_notes(model: Model) -> list[str]:
    """On the nodes that had too few rows for a fit of their own in some configuration that occurs."""
    if not (nodes := [name for name, node in model.nodes.items() if node.lacks_rows]):
        return []
    return [
        f"Some lines of {named(nodes)} rest on too few rows. Each is replaced by the line of all the rows "
        "together, or by their mean where even those are too few."
    ]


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


def check_columns(dag: DAG, columns: Sequence[str]) -> None:
    if strangers := set(dag.nodes).difference(columns):
        node = min(strangers)
        raise InputError(f'The DAG has a node "{node}", which is not a column.{suggestion(node, columns)}')
