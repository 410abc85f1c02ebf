"""The score of a given DAG."""

import math
from typing import Literal, Unpack, overload

from fastbn._data.dataset import Dataset
from fastbn._data.read import ReadOptions, read_data
from fastbn._graph.constraints import Constraints
from fastbn._graph.dag import DAG
from fastbn._learning.em.observed import SCORE_TOLERANCE, observed_score, observed_shares, scored_rows
from fastbn._model.em import UNSETTLED_NOTE, fit_with_gaps, has_gaps
from fastbn._model.fitting import read_nodes
from fastbn._runtime.errors import InputError, LimitError, note, suggestion
from fastbn._runtime.guard import guarded
from fastbn._runtime.options import options_of
from fastbn._runtime.workers import Workers
from fastbn._scores.definitions import Score
from fastbn._scores.source import Source
from fastbn._scores.table import source_of

_MOST_CONFIGURATIONS = 10**250


@overload
def score(
    dag: DAG | str,
    data: object,
    *,
    score: str = ...,
    ess: float = ...,
    penalty: float = ...,
    by_node: Literal[False] = ...,
    **options: Unpack[ReadOptions],
) -> float: ...
@overload
def score(
    dag: DAG | str,
    data: object,
    *,
    score: str = ...,
    ess: float = ...,
    penalty: float = ...,
    by_node: Literal[True],
    **options: Unpack[ReadOptions],
) -> dict[str, float]: ...
@options_of(read_data)
@guarded
def score(
    dag: DAG | str,
    data: object,
    *,
    score: str = "bic",
    ess: float = 1,
    penalty: float = 1,
    by_node: bool = False,
    **options: Unpack[ReadOptions],
) -> float | dict[str, float]:
    """The score of a DAG, model string, Network or Result on `data`: in natural logs, and higher is better.

    `data` is read as by `read_data`, with the same options. Columns that are not nodes are left out.
    With `by_node`, the answer is each node's share. With `missing="em"`, it is the observed-data score.
    """
    structure = DAG.from_modelstring(dag) if isinstance(dag, str) else getattr(dag, "dag", dag)
    if not isinstance(structure, DAG):
        raise InputError(
            f"score takes a DAG and then the data, but its first argument is a {type(dag).__name__}."
        )
    if not structure.nodes:
        raise InputError("The DAG has no nodes to score.")
    definition = Score.named(score, ess, penalty)
    dataset = read_nodes(structure, data, options)
    for message in () if isinstance(data, Dataset) else dataset.notes:
        note(message)
    for node in sorted(set(structure.nodes) - set(dataset.variables)):
        raise InputError(
            f'The node "{node}" is not a column of the table.{suggestion(node, dataset.variables)}'
        )
    if len(dataset.variables) > len(structure.nodes):
        dataset = read_data(dataset, columns=structure.nodes)
    if has_gaps(dataset):
        return _with_gaps(structure, dataset, definition, by_node)
    shares = family_scores(source_of(dataset, definition, Constraints.checked(dataset.variables)), structure)
    return shares if by_node else math.fsum(shares.values())


def _with_gaps(dag: DAG, data: Dataset, definition: Score, by_node: bool) -> float | dict[str, float]:
    rows = scored_rows(data)
    with Workers() as workers:
        fitted = fit_with_gaps(dag, rows, 0, workers, SCORE_TOLERANCE)
        if not fitted.converged:
            note(UNSETTLED_NOTE)
        if not by_node:
            return observed_score(fitted, rows, definition)
        shares = observed_shares(fitted, rows, definition, workers)
    return {node: shares[node] for node in dag.nodes}


def family_scores(source: Source, dag: DAG) -> dict[str, float]:
    shares = {}
    for v, parents in enumerate(source.parents_in(dag)):
        node = source.names[v]
        if source.parameters(v, parents) > _MOST_CONFIGURATIONS:
            raise LimitError(f'The parents of "{node}" have over 1e250 configurations, too many to score.')
        shares[node] = source.family_score(v, parents)
    return {node: shares[node] for node in dag.nodes}
