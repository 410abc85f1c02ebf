"""What a case says of the variables: their distributions, their likeliest states, and its own probability."""

import math
from collections.abc import Iterable, Sequence
from itertools import product
from typing import Any

import numpy as np

from fastbn._graph.dag import DAG
from fastbn._model.distribution import Distribution
from fastbn._model.gaussian import queries as gaussian
from fastbn._model.inference.discrete.engine import check_memory
from fastbn._model.questions.answers import Answer, Marginals, Sampled
from fastbn._model.questions.case import Case
from fastbn._runtime.errors import InputError, LimitError

_MOST_TARGETS = 62  # a NumPy array has at most 64 axes
_BYTES_A_DICT_ENTRY = 160  # beside 8 for each label in its key


def posterior(case: Case, target: str) -> Answer:
    case.check_targets([target])
    if case.model.regressions:
        return _mixed(case, [target])[target]
    labels, known = case.model.codings[target].labels, case.known
    flat = None if target in known else case.engine.posterior([target], known, list(case.forced))
    return dict(zip(labels, flat or _exact(case, [target]), strict=False))


def joint(case: Case, targets: Sequence[str]) -> dict[tuple[str, ...], float]:
    case.check_targets(targets)
    if numbers := [node for node in targets if node in case.model.regressions]:
        raise InputError(
            f'A list of targets must be discrete, but "{numbers[0]}" is continuous. '
            "Ask for it alone, or use marginals or sample."
        )
    labels = [case.model.codings[name].labels for name in targets]
    check_memory("The answer", math.prod(map(len, labels)), _BYTES_A_DICT_ENTRY + 8 * len(targets))
    if case.model.regressions:
        chances, notes = gaussian.joint(case.model, targets, case.seen, case.forced, case.samples, case.seed)
        case.notes += notes
        return _keyed(product(*labels), chances)
    return dict(zip(product(*labels), _exact(case, targets), strict=True))


def marginals(case: Case, nodes: Sequence[str] = ()) -> Marginals:
    """Of these nodes, or else of all."""
    case.check_targets(nodes := nodes or case.answerable)
    if case.model.regressions:
        return Marginals(_mixed(case, nodes))
    engine, codings = case.engine, case.model.codings
    rows, log_totals = engine.marginals(case.row(), list(case.forced))
    case.check_possible(log_totals)
    flat = iter(rows[0].tolist())
    # zip asks for a label first, so each variable takes just its own share of the numbers.
    every = {node: dict(zip(codings[node].labels, flat, strict=False)) for node in case.nodes}
    return Marginals(every if len(nodes) == len(every) else {node: every[node] for node in nodes})


def probability(case: Case) -> float:
    case.check_discrete("probability")
    case.without(*case.nodes).check_targets(case.seen)
    log_total = case.engine.log_likelihoods(case.row(), list(case.forced))[0] + case.log_scale
    with np.errstate(over="ignore"):
        chance = float(np.exp(log_total))
    if chance == 0 and log_total > -math.inf:
        case.notes.append(f"The probability is too small for a float. Its natural log is {log_total:.6f}.")
    return chance


def most_probable(case: Case) -> dict[str, str]:
    """The jointly most probable labels of the nodes that are not known."""
    case.check_discrete("most_probable")
    case.check_targets(nodes := case.answerable)
    engine, known = case.engine, case.known
    filled, log_totals = engine.explanations(case.row(), list(case.forced))
    case.check_possible(log_totals)
    states = dict(zip(case.nodes, filled[:, 0].tolist(), strict=False))
    return {node: case.model.codings[node].labels[states[node]] for node in nodes if node not in known}


def target_list(dag: DAG, names: Iterable[Any]) -> list[str]:
    targets = [dag._known(name) for name in names]
    if not targets:
        raise InputError("A query needs at least one target.")
    if len(targets) > _MOST_TARGETS:
        raise LimitError(f"A query can have at most {_MOST_TARGETS} targets, not {len(targets):,}.")
    if len(set(targets)) < len(targets):
        raise InputError(f'The targets name "{max(targets, key=targets.count)}" more than once.')
    return targets


def _mixed(case: Case, targets: Sequence[str]) -> dict[str, Answer]:
    """Each target's own answer, in a network that has continuous nodes."""
    answers, notes = gaussian.posteriors(case.model, targets, case.seen, case.forced, case.samples, case.seed)
    case.notes += notes
    return {
        node: answer if isinstance(answer, Distribution) else _keyed(case.model.codings[node].labels, answer)
        for node, answer in answers.items()
    }


def _keyed(keys: Iterable[Any], chances: gaussian.Chances) -> dict[Any, float]:
    flat = chances.probabilities.ravel().tolist()
    if chances.stderr is None:
        return dict(zip(keys, flat, strict=True))
    return Sampled(keys, flat, chances.stderr.ravel().tolist())


def _exact(case: Case, targets: Sequence[str]) -> list[float]:
    """The targets' joint posterior in a discrete network, flat, with the last changing fastest."""
    known = case.known
    free = [target for target in targets if target not in known]
    flat = case.engine.posterior(free, known, list(case.forced))
    if not flat:
        raise case.impossible()
    if len(free) == len(targets):
        return flat
    answer = np.zeros([len(case.model.codings[target].labels) for target in targets])
    index = tuple(known.get(target, slice(None)) for target in targets)
    answer[index] = np.reshape(flat, answer[index].shape)
    return answer.ravel().tolist()
