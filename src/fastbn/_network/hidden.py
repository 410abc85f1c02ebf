"""`fit`, for a DAG with nodes that no row shows."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from fastbn._data.coded import CodedTable
from fastbn._data.dataset import coded_in
from fastbn._data.options import check_choices, checked_names, split_file_options
from fastbn._data.read import read_cells
from fastbn._graph.dag import DAG
from fastbn._model.hidden import can_start, check_unseen, checked_hidden, fit_hidden, hidden_in, with_hidden
from fastbn._model.model import Model
from fastbn._runtime.errors import InputError, suggestion
from fastbn._runtime.wording import quoted
from fastbn._scores.definitions import Score


def hidden_nodes(
    source: object, dag: DAG, data: object, given: object, options: Mapping[str, Any]
) -> tuple[dict[str, int], object, dict[str, Any]]:
    """Those `given`, or else those of a Network or a Result that the table lacks.

    The table and its options come back too, since a stream can be read only once.
    """
    inherited = getattr(source, "_learned", {}).get("hidden", {})
    hidden = (
        checked_hidden(given) if given is not None else {v: inherited[v] for v in dag.nodes if v in inherited}
    )
    if not hidden:
        return hidden, data, dict(options)
    for name in (name for name in hidden if name not in dag.nodes):
        raise InputError(f"hidden names {quoted(name)}, which is not a node.{suggestion(name, dag.nodes)}")
    if coded := coded_in(data):
        columns = set(coded.variables).difference(hidden_in(coded))
    else:
        check_choices(options)
        of_file, options = split_file_options(options)
        data = cells = read_cells(data, to_learn=True, **of_file)
        columns = set(cells.variable_names())
    columns -= {*checked_names("drop", options.get("drop"), {*columns, *dag.nodes})}
    if given is not None:
        check_unseen(hidden, columns)
    if len(hidden := {name: count for name, count in hidden.items() if name not in columns}) == len(
        dag.nodes
    ):
        raise InputError("Every node is hidden, so there is nothing to estimate from.")
    return hidden, data, dict(options)


def guide_of(source: object, data: CodedTable, hidden: Mapping[str, int]) -> Model | None:
    """The model of a Network or a Result, if EM can start from it on this table."""
    guide: Model | None = getattr(source, "_model", None) or getattr(source, "_guide", None)
    return guide if guide and hidden and can_start(guide, data, hidden) else None


def fitted_with_hidden(
    source: object, dag: DAG, data: CodedTable, hidden: Mapping[str, int], ess: float, score: Score, seed: int
) -> tuple[Model, list[str]]:
    """EM starts from a Network or a Result where it can. A Network's states then keep their meaning."""
    guide = guide_of(source, data, hidden)
    own = guide if hasattr(source, "_model") else None
    model, notes = fit_hidden(dag, with_hidden(data, hidden, own), ess, score, seed, guide, own is not None)
    return replace(model, learned={"hidden": dict(hidden)}), notes
