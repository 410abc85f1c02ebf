"""A network with lags, written out for several steps.

Murphy, "Dynamic Bayesian networks: representation, inference and learning" (2002).
"""

from collections.abc import Mapping, Sequence

import numpy as np

from fastbn._graph.dag import DAG
from fastbn._model.inference.engine import check_memory
from fastbn._model.model import Model
from fastbn._model.regression import Regression
from fastbn._runtime.errors import InputError

_BYTES_A_NODE = 2000  # with its edges and its answer, beside its table


def at_step(variable: str, step: int) -> str:
    """Such as `X[t-1]`, `X` and `X[t+1]`."""
    return f"{variable}[t{step:+}]" if step else variable


def present(model: Model) -> list[str]:
    return [node for node in model.dag.nodes if node not in model.lagged]


def memories(model: Model) -> dict[str, int]:
    """How many steps back each variable is read. Those that never are, are left out."""
    depths: dict[str, int] = {}
    for node, (variable, lag) in model.lagged.items():
        if model.dag.children(node):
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


def unrolled(model: Model, last: int) -> Model:
    """An ordinary model, with a copy of each present variable for the steps up to t + `last`.

    The lagged nodes become roots like any other, each with the distribution that it was fitted to.
    """
    # Each new node's model, and the new name of each of that model's members.
    copies: dict[str, tuple[str, Mapping[str, str]]] = {node: (node, {}) for node in model.lagged}
    for node, (variable, lag) in model.lagged.items():
        for nearer in range(1, lag):  # later steps read these, even if the first does not
            copies.setdefault(at_step(variable, -nearer), (node, {}))
    variables = present(model)
    loose = model.dag.cpdag().undirected if model.undecided is None else model.undecided
    undecided = []
    for step in range(last + 1):
        names = {node: at_step(variable, step - lag) for node, (variable, lag) in model.lagged.items()}
        names |= {variable: at_step(variable, step) for variable in variables}
        for variable in variables:
            if names[variable] in copies:
                raise InputError(f'The name "{names[variable]}" is needed for a step, but is a variable.')
            copies[names[variable]] = variable, names
        within = ((names[a], names[b]) for a, b in loose if a not in model.lagged and b not in model.lagged)
        undecided += [(min(edge), max(edge)) for edge in within]

    edges, tables, regressions = [], {}, {}
    for node, (source, renamed) in copies.items():
        parents = [renamed[parent] for parent in model.dag.parents(source)]
        edges += [(parent, node) for parent in parents]
        if source in model.tables:
            tables[node] = model.tables[source].transpose([*_by_name(parents), len(parents)])
        else:
            regressions[node] = _renamed(model.regressions[source], renamed)
    codings = {node: model.codings[source] for node, (source, _) in copies.items()}
    return Model(DAG(edges, copies), codings, tables, {}, tuple(sorted(undecided)), regressions)


def _renamed(line: Regression, names: Mapping[str, str]) -> Regression:
    discrete, continuous = (
        [names[p] for p in own] for own in (line.discrete_parents, line.continuous_parents)
    )
    axes = _by_name(discrete)
    weights = line.weights.transpose([*axes, len(axes)])[..., np.array(_by_name(continuous), dtype=np.intp)]
    parents = tuple(sorted(discrete)), tuple(sorted(continuous))
    return Regression(*parents, line.intercept.transpose(axes), weights, line.sd.transpose(axes))


def _by_name(parents: Sequence[str]) -> list[int]:
    """A DAG sorts a node's parents, and the axes of its arrays follow them."""
    return sorted(range(len(parents)), key=parents.__getitem__)
