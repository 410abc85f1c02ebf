"""Single questions to a network: posteriors, interventions and the most probable explanation."""

import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from fastbn._graph.dag import DAG
from fastbn._model.inference.elimination import elimination_cost
from fastbn._model.inference.engine import Engine, Floats
from fastbn._model.model import Model
from fastbn._runtime.errors import InputError, LimitError, suggestion
from fastbn._runtime.wording import listed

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
    shape = [len(model.codings[variable].labels) for variable in variables]
    return np.array(Engine(model).posterior(variables, {}, ())).reshape(shape)


def posterior(engine: Engine, targets: Sequence[str], evidence: States, forced: States) -> list[float]:
    """P(targets | evidence, do(forced)), flat, with the last target changing fastest."""
    model = engine.model
    for node in forced:
        if evidence.get(node, forced[node]) != forced[node]:
            raise InputError(
                f"This evidence has probability 0: {_listed(model, {node: evidence[node]})}, "
                f"after setting {_listed(model, {node: forced[node]})}."
            )
    known = {**evidence, **forced}
    free = [target for target in targets if target not in known]
    joint = engine.posterior(free, known, list(forced))
    if not joint:
        raise _impossible(engine, evidence, forced)
    if len(free) == len(targets):
        return joint
    answer = np.zeros([len(model.codings[target].labels) for target in targets])
    index = tuple(known.get(target, slice(None)) for target in targets)
    answer[index] = np.reshape(joint, answer[index].shape)
    return answer.ravel().tolist()


def explanation(engine: Engine, evidence: States) -> dict[str, str]:
    """The jointly most probable labels of the variables that are not in the evidence."""
    filled, log_totals = engine.explanations(engine.row(evidence))
    if log_totals[0] == -math.inf:
        raise _impossible(engine, evidence, {})
    states = zip(engine.model.dag.nodes, filled[:, 0].tolist(), strict=True)
    return {node: engine.model.codings[node].labels[state] for node, state in states if node not in evidence}


def target_list(dag: DAG, names: Iterable[Any]) -> list[str]:
    targets = [dag._known(name) for name in names]
    if not targets:
        raise InputError("A query needs at least one target.")
    if len(targets) > _MOST_TARGETS:
        raise LimitError(f"A query can have at most {_MOST_TARGETS} targets, not {len(targets):,}.")
    if len(set(targets)) < len(targets):
        raise InputError(f'The targets name "{max(targets, key=targets.count)}" more than once.')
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
        is_label = type(value) is str and value in coding.labels  # the usual case, and much the quickest
        state = coding.labels.index(value) if is_label else coding.code(value)
        if state is not None:
            states[node] = state
        elif option == "do" or not coding.is_gap(value):
            raise InputError(f'"{node}" has no state "{value}".{suggestion(value, coding.labels)}')
    return states


def _impossible(engine: Engine, evidence: States, forced: States) -> InputError:
    """An error that names a part of the evidence that is impossible by itself, with nothing to spare."""
    culprits = [node for node in evidence if node not in forced]
    step = len(culprits)
    with suppress(LimitError):  # less evidence can cost more, and a longer list is still true
        while step > 1:
            step = (step + 1) // 2
            for start in reversed(range(0, len(culprits), step)):
                rest = culprits[:start] + culprits[start + step :]
                if not engine.posterior(
                    (), {**{node: evidence[node] for node in rest}, **forced}, list(forced)
                ):
                    culprits = rest
    named = _listed(engine.model, {node: evidence[node] for node in culprits})
    after = f", after setting {_listed(engine.model, forced)}" if forced else ""
    return InputError(f"This evidence has probability 0: {named}{after}.")


def _listed(model: Model, states: States) -> str:
    return listed(f'{node} = "{model.codings[node].labels[state]}"' for node, state in states.items())
