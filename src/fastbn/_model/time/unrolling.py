"""A network with lags, written out for several steps.

Murphy, "Dynamic Bayesian networks: representation, inference and learning" (2002).
"""

from collections.abc import Mapping
from dataclasses import replace

from fastbn._graph.steps import at_step
from fastbn._model.inference.discrete.engine import check_memory
from fastbn._model.model import Model
from fastbn._runtime.errors import InputError

_BYTES_A_NODE = 2000  # with its edges and its answer, beside its table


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
    copies: dict[str, tuple[str, Mapping[str, str]]] = {node: (node, {node: node}) for node in model.lagged}
    for node, (variable, lag) in model.lagged.items():
        for nearer in range(1, lag):  # later steps read these, even if the first does not
            copies.setdefault(name := at_step(variable, -nearer), (node, {node: name}))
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

    codings = {node: model.codings[source] for node, (source, _) in copies.items()}
    nodes = (model.nodes[source].renamed(names) for source, names in copies.values())
    return replace(
        Model.of(codings, nodes), undecided=tuple(sorted(undecided)), is_flexible=model.is_flexible
    )
