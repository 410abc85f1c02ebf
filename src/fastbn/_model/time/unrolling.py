"""A network with lags, written out for several steps.

Murphy, "Dynamic Bayesian networks: representation, inference and learning" (2002).
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from fastbn._data.coded import SERIES
from fastbn._data.coding import Coding
from fastbn._graph.steps import at_step
from fastbn._model.inference.discrete.engine import check_memory
from fastbn._model.model import Model
from fastbn._model.nodes.conditional import Conditional
from fastbn._model.nodes.regression import RegressionNode
from fastbn._model.nodes.table import TableNode
from fastbn._model.regression import Regression
from fastbn._model.time.terms import Terms, next_positions, terms_at
from fastbn._runtime.errors import InputError

_BYTES_A_NODE = 2000  # with its edges and its answer, beside its table
_SURE = 1e-6  # steps: the standard deviation of a season or a trend that is known


def present(model: Model) -> list[str]:
    return [node for node in model.dag.nodes if node not in model.lagged]


def memories(model: Model) -> dict[str, int]:
    """How many steps back each variable is read. Those that never are, are left out."""
    depths: dict[str, int] = {}
    for node, (variable, lag) in model.lagged.items():
        if lag and model.dag.children(node):
            depths[variable] = max(depths.get(variable, 0), lag)
    return depths


def check_steps(model: Model, call: str, steps: int) -> None:
    if not model.lagged:
        raise InputError(
            f"{call} needs a network with lags. Learn or fit one with lags=1 (--lags 1) or more."
        )
    for node, (variable, _) in model.lagged.items():
        if variable not in model.codings:
            raise InputError(
                f'{call} cannot carry "{node}" forward, since "{variable}" is not a node. Add it to the DAG.'
            )
    check_memory(f"The network for {steps:,} steps", steps * len(present(model)), _BYTES_A_NODE)


def first_nodes(model: Model) -> dict[str, Conditional]:
    """The given nodes, in an order to draw them in, with the lags between them that later steps read.

    They have their joint distribution, unless the network keeps none or has since been changed.
    """
    nodes = {node: model.nodes[node] for node in model.lagged}
    for node, (variable, lag) in model.lagged.items():
        for name in (at_step(variable, -nearer) for nearer in range(1, lag)):
            if name not in nodes:
                nodes[name] = model.nodes[node].renamed({node: name})
    if (start := model.start) is None or not all(_suits(model, start, node, nodes) for node in start.nodes):
        return nodes
    joint = {node: start.nodes[node] for node in start.dag._order if start.dag.parents(node)}
    return {node: own for node, own in nodes.items() if node not in joint} | joint


def coding_of(model: Model, node: str) -> Coding:
    """Of any of the `first_nodes`."""
    return model.codings.get(node) or model.codings[node.rpartition("[t-")[0]]


def _suits(model: Model, start: Model, node: str, nodes: Mapping[str, Conditional]) -> bool:
    is_alike = node in nodes and nodes[node].is_continuous == start.nodes[node].is_continuous
    return is_alike and coding_of(model, node).labels == start.codings[node].labels


def unrolled(model: Model, last: int, terms: Terms | None = None) -> Model:
    """An ordinary model, with a copy of each present variable for the steps up to t + `last`.

    Seasons and the trend become roots that are sure of their `terms`, one for each step. By default t is the
    step after the rows that the network was fitted to.
    """
    if terms is None:
        terms = terms_at(model, next_positions(model, last + 1))
    first = first_nodes(model)
    codings = {node: coding_of(model, node) for node in dict.fromkeys([*model.lagged, *first])}
    nodes = {node: own.renamed({name: name for name in own.family}) for node, own in first.items()}
    variables = present(model)
    loose = model.dag.cpdag().undirected if model.undecided is None else model.undecided
    undecided = []
    for step in range(last + 1):
        names = {node: at_step(variable, step - lag) for node, (variable, lag) in model.lagged.items()}
        names |= {variable: at_step(variable, step) for variable in variables}
        if SERIES in model.lagged:
            names[SERIES] = SERIES
        for term, values in terms.items():
            nodes[names[term]] = _sure(names[term], values[step], model.codings[term])
        for variable in variables:
            if names[variable] in nodes:
                raise InputError(f'The name "{names[variable]}" is needed for a step, but is a variable.')
            nodes[names[variable]] = model.nodes[variable].renamed(names)
        codings |= {names[source]: model.codings[source] for source in (*terms, *variables)}
        within = ((names[a], names[b]) for a, b in loose if a not in model.lagged and b not in model.lagged)
        undecided += [(min(edge), max(edge)) for edge in within]
    whole = Model.of(codings, nodes.values())
    return replace(whole, undecided=tuple(sorted(undecided)), is_flexible=model.is_flexible)


def _sure(name: str, value: np.generic, coding: Coding) -> Conditional:
    if isinstance(value, np.floating):
        return RegressionNode.of(name, Regression((), (), np.array(value), np.empty(0), np.array(_SURE)))
    return TableNode.of(name, (), 1.0 * (np.arange(len(coding.labels)) == value))
