"""The score of a given DAG."""

import math
from typing import Literal, Unpack, overload

from fastbn._data.coded import has_gaps
from fastbn._data.dataset import coded_in
from fastbn._data.read import ReadOptions, read_data, read_nodes
from fastbn._graph.constraints import Constraints
from fastbn._graph.dag import DAG
from fastbn._learning.result import known_of
from fastbn._runtime.errors import InputError, LimitError, note
from fastbn._runtime.guard import guarded
from fastbn._runtime.options import options_of
from fastbn._scores.definitions import Score
from fastbn._scores.notes import floor_notes
from fastbn._scores.source import Source
from fastbn._scores.table import excluded_family, source_of

_MOST_CONFIGURATIONS = 10**250


@overload
def score(
    dag: DAG | str,
    data: object,
    *,
    score: str = ...,
    model: str = ...,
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
    model: str = ...,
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
    score: str = "ebic",
    model: str = "flexible",
    ess: float = 1,
    penalty: float = 1,
    by_node: bool = False,
    **options: Unpack[ReadOptions],
) -> float | dict[str, float]:
    """The score of a DAG, model string, Network or Result on `data`: in natural logs, and higher is better.

    Columns that are not nodes are left out. With `missing="em"`, it is the observed-data score. A Network or
    a Result is scored with its own bins, continuous variables, lags and hidden nodes.

    Args:
        dag: the structure to score.
        data: anything that `read_data` takes.
        score: as in `learn`.
        model: as in `learn`.
        ess: the equivalent sample size of "bdeu".
        penalty: as in `learn`.
        by_node: give each node's share, in a dict.

    Examples:
        >>> round(bn.score("[A][B|A]", {"A": [0, 0, 1, 1], "B": [0, 0, 1, 1]}), 3)
        -5.545
    """
    structure = DAG.from_modelstring(dag) if isinstance(dag, str) else getattr(dag, "dag", dag)
    if not isinstance(structure, DAG):
        raise InputError(
            f"score takes a DAG and then the data, but its first argument is a {type(dag).__name__}."
        )
    if not structure.nodes:
        raise InputError("The DAG has no nodes to score.")
    definition, known = Score.named(score, ess, penalty, model), known_of(dag)
    hidden, reading = dict[str, int](), dict(options)
    if getattr(dag, "_learned", {}).get("hidden"):
        from fastbn._network.hidden import hidden_nodes

        hidden, data, reading = hidden_nodes(dag, structure, data, None, options)
    seen = [node for node in structure.nodes if node not in hidden]
    dataset = definition.readable(read_nodes(data, seen, reading, known))
    for message in () if coded_in(data) else dataset.notes:
        note(message)
    for node in filter(structure.parents, dataset.lagged):
        raise InputError(f'"{node}" is lagged, so it is given and can have no parents.')
    if hidden or has_gaps(dataset):
        from fastbn._learning.em.observed import score_with_gaps
        from fastbn._model.hidden import with_hidden
        from fastbn._network.hidden import guide_of

        guide = guide_of(dag, dataset, hidden)
        return score_with_gaps(structure, with_hidden(dataset, hidden), definition, by_node, guide)
    source = source_of(dataset, definition, Constraints.checked(dataset.variables))
    shares, parents = family_scores(source, structure), source.parents_in(structure)
    for child, name in enumerate(source.names):
        if shares[name] == -math.inf:
            raise excluded_family(source, child, parents[child])
    for message in floor_notes(source, parents):
        note(message)
    return shares if by_node else math.fsum(shares.values())


def family_scores(source: Source, dag: DAG) -> dict[str, float]:
    shares = {}
    for v, parents in enumerate(source.parents_in(dag)):
        node = source.names[v]
        if source.parameters(v, parents) > _MOST_CONFIGURATIONS:
            raise LimitError(f'The parents of "{node}" have over 1e250 configurations, too many to score.')
        shares[node] = source.family_score(v, parents)
    return {node: shares[node] for node in dag.nodes}
