"""Single questions to a network: posteriors, interventions and the most probable explanation."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from fastbn._data.coding import GAP
from fastbn._data.wording import listed
from fastbn._graph.dag import DAG
from fastbn._kernels.elimination import elimination_cost
from fastbn._model.engine import Codes, Engine, Floats, check_memory
from fastbn._model.model import Model
from fastbn._runtime.errors import InputError, LimitError, suggestion

States = Mapping[str, int]

_MOST_TARGETS = 62  # a NumPy array has at most 64 axes


def query_cost(dag: DAG, arities: Mapping[str, int]) -> int:
    """The total size of the tables built in eliminating every variable: one table a variable."""
    number = {node: position for position, node in enumerate(sorted(dag.nodes))}
    families = [[number[member] for member in (*dag.parents(node), node)] for node in number]
    cost = elimination_cost([arities[node] for node in number], families)
    return int(min(cost, 1e308))


def marginal(model: Model, variables: Sequence[str]) -> Floats:
    """The joint distribution of the variables, with one axis for each, in order."""
    return posterior(Engine(model), variables, {}, {})


def posterior(engine: Engine, targets: Sequence[str], evidence: States, forced: States) -> Floats:
    """P(targets | evidence, do(forced)), with one axis for each target, in order."""
    model = engine.model
    for node in forced.keys() & evidence.keys():
        if forced[node] != evidence[node]:
            raise InputError(
                f"This evidence has probability 0: {_listed(model, {node: evidence[node]})}, "
                f"after setting {_listed(model, {node: forced[node]})}."
            )
    shape = [len(model.codings[target].labels) for target in targets]
    check_memory("The answer", math.prod(shape), 8)
    if len(targets) > _MOST_TARGETS:
        raise LimitError(f"A query can have at most {_MOST_TARGETS} targets, not {len(targets):,}.")
    known = {**evidence, **forced}
    free = [target for target in targets if target not in known]
    joints, log_totals = engine.posteriors(_row(engine, known), free, list(forced))
    if log_totals[0] == -math.inf:
        raise _impossible(engine, evidence, forced)
    answer = np.zeros(shape)
    answer[tuple(known.get(target, slice(None)) for target in targets)] = joints[0]
    return answer


def explanation(engine: Engine, evidence: States) -> dict[str, str]:
    """The jointly most probable labels of the variables that are not in the evidence."""
    filled, log_totals = engine.explanations(_row(engine, evidence))
    if log_totals[0] == -math.inf:
        raise _impossible(engine, evidence, {})
    states = zip(engine.model.dag.nodes, filled[:, 0].tolist(), strict=True)
    return {node: engine.model.codings[node].labels[state] for node, state in states if node not in evidence}


def target_list(dag: DAG, names: Iterable[Any]) -> list[str]:
    targets = [dag._known(name) for name in names]
    if not targets:
        raise InputError("A query needs at least one target.")
    for target, count in Counter(targets).items():
        if count > 1:
            raise InputError(f'The targets name "{target}" more than once.')
    return targets


def coded(model: Model, option: str, values: object) -> dict[str, int]:
    """The states that a user's `{variable: value}` stands for. Blank evidence is read as a blank cell is."""
    if values is None:
        return {}
    if not hasattr(values, "items"):
        raise InputError(f'{option} must map variables to values, as in {{"Smoker": "yes"}}, not {values!r}.')
    states = {}
    for name, value in values.items():
        node = model.dag._known(name)
        coding = model.codings[node]
        state = coding.code(value)
        if state is not None:
            states[node] = state
        elif option == "do" or not coding.is_gap(value):
            raise InputError(f'"{node}" has no state "{value}".{suggestion(value, coding.labels)}')
    return states


def _row(engine: Engine, states: States) -> Codes:
    codes = np.full((len(engine.position), 1), GAP, dtype=np.uint16)
    for node, state in states.items():
        codes[engine.position[node]] = state
    return codes


def _impossible(engine: Engine, evidence: States, forced: States) -> InputError:
    """An error that names a part of the evidence that is impossible by itself, with nothing to spare."""
    culprits = {node: state for node, state in evidence.items() if node not in forced}
    for node in list(culprits):
        rest = {other: state for other, state in culprits.items() if other != node}
        try:
            if engine.posteriors(_row(engine, {**rest, **forced}), (), list(forced))[1][0] == -math.inf:
                culprits = rest
        except LimitError:
            break
    after = f", after setting {_listed(engine.model, forced)}" if forced else ""
    return InputError(f"This evidence has probability 0: {_listed(engine.model, culprits)}{after}.")


def _listed(model: Model, states: States) -> str:
    return listed(f'{node} = "{model.codings[node].labels[state]}"' for node, state in states.items())
