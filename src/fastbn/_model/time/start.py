"""The joint distribution of a network's given nodes, which its first steps start from."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fastbn._data.coded import CodedTable
from fastbn._data.coding import GAP
from fastbn._graph.constraints import Constraints
from fastbn._graph.dag import DAG
from fastbn._graph.steps import at_step
from fastbn._model.fitting import fit_model
from fastbn._model.model import Model
from fastbn._model.time.unrolling import memories, present
from fastbn._runtime.errors import InputError
from fastbn._scores.definitions import Score
from fastbn._scores.source import Source
from fastbn._scores.table import source_of

_MOST_NODES = 200  # with more, those that no step reads are left out, and then those between the lags
_CANDIDATES, _MOST_PARENTS = 60, 12  # among the nodes just before
_FEWEST_ROWS, _MOST_ROWS = 10, 20_000


def with_start(model: Model, data: CodedTable, score: Score) -> Model:
    """Oldest first, each lagged node takes the parents that pay among the clock's terms and earlier ones."""
    depths = memories(model)
    own = {node: pair for node, pair in model.lagged.items() if pair[1]}
    read = {node: pair for node, pair in own.items() if model.dag.children(node)}
    between = {
        at_step(name, -lag): (name, lag)
        for name in present(model)
        for lag in range(1, depths.get(name, 0) * (data.times is not None))
    }
    lags = next((way for way in (own | between, read | between, read) if len(way) <= _MOST_NODES), {})
    if not lags or (rows := _rows(data, lags)).rows < _FEWEST_ROWS:
        return model
    rank = {node: place for place, node in enumerate(model.dag._order)}
    order = sorted(lags, key=lambda node: (-lags[node][1], rank.get(lags[node][0], 0)))
    try:
        source = source_of(rows, Score.named("bic", model="linear"), Constraints.checked(rows.variables))
        edges = [
            (parent, node)
            for place, node in enumerate(order)
            for parent in _parents(source, node, [*rows.lagged, *order[max(place - _CANDIDATES, 0) : place]])
        ]
        start = fit_model(DAG(edges, [*rows.lagged, *order]), rows, 1, score=score)
    except InputError:  # some node is known in too few rows
        return model
    names = {name: name for name in start.nodes}  # a renamed node keeps no sums
    return replace(model, start=Model.of(start.codings, (own.renamed(names) for own in start.nodes.values())))


def _rows(data: CodedTable, lags: dict[str, tuple[str, int]]) -> CodedTable:
    """The records in which all are known. A lag that the table lacks is found in the records before."""
    lacking = {node: pair for node, pair in lags.items() if node not in data.codings}
    kept = np.arange(depth := max((lag for _, lag in lacking.values()), default=0), data.codes.shape[1])
    if lacking and data.clock is not None and data.times is not None and data.series is not None:
        positions = data.clock.positions(data.times)
        follows = (positions[kept] - positions[kept - depth] == depth) | (data.clock.step is None)
        kept = kept[follows & (data.series[kept] == data.series[kept - depth])]
    kept = kept[:: 1 + len(kept) // _MOST_ROWS]
    rows = data.select([*data.clock_terms, *(node for node in lags if node not in lacking)]).take(kept)
    codings, codes, numbers = dict(rows.codings), list(rows.codes), dict(rows.numbers)
    for node, (name, lag) in lacking.items():
        codings[node] = data.codings[name]
        codes.append(data.codes[data.variables.index(name), kept - lag])
        if name in data.numbers:
            numbers[node] = data.numbers[name][kept - lag]
    terms = {name: (name, 0) for name in data.clock_terms}
    rows = CodedTable(codings, np.array(codes), rows.weights, numbers=numbers, lagged=terms)
    return rows.take((rows.codes != GAP).all(axis=0))


def _parents(source: Source, node: str, candidates: Sequence[str]) -> list[str]:
    """Forward selection with early dropping, run twice: Borboudakis and Tsamardinos (2019)."""
    child, chosen = source.names.index(node), list[int]()
    best = source.family_score(child, ())
    for _ in range(2):
        left = [v for v in map(source.names.index, candidates) if v not in chosen]
        while left and len(chosen) < _MOST_PARENTS:
            scores = {v: source.family_score(child, tuple(sorted([*chosen, v]))) for v in left}
            if left := sorted((v for v in left if scores[v] > best + 1e-6), key=scores.__getitem__):
                chosen.append(left.pop())
                best = scores[chosen[-1]]
    return [source.names[v] for v in chosen]
