"""What a case says of the variables: their distributions, their likeliest states, and its own probability."""

import math
from collections.abc import Iterable, Sequence
from itertools import product
from typing import Any

import numpy as np

from fastbn._data.coded import CodedTable
from fastbn._graph.dag import DAG
from fastbn._model.distribution import Answer, Sampled, within
from fastbn._model.inference.discrete.engine import check_memory
from fastbn._model.nodes.table import MOST_PARENTS
from fastbn._model.nodes.values import Values
from fastbn._model.questions.answers import Marginals, SampledProbability
from fastbn._model.questions.case import Case
from fastbn._runtime.errors import InputError, LimitError

_BYTES_A_DICT_ENTRY = 160  # beside 8 for each label in its key
_STARTS = 2000
_FINALISTS = 20  # the commonest of those, which are compared by their probabilities
_MOST_SWEEPS = 10


def posterior(case: Case, target: str) -> Answer:
    case.check_targets([target])
    answer = case.inference.posterior(target, case)
    return _shown(case, {target: answer})[target] if case.model.is_flexible else answer


def joint(case: Case, targets: Sequence[str]) -> dict[tuple[str, ...], float]:
    case.check_targets(targets)
    labels = [case.model.codings[name].labels for name in targets]
    check_memory("The answer", math.prod(map(len, labels)), _BYTES_A_DICT_ENTRY + 8 * len(targets))
    chances, errors = case.inference.joint(targets, case)
    if errors is None:
        return dict(zip(product(*labels), chances.ravel().tolist(), strict=True))
    return Sampled(product(*labels), chances.ravel().tolist(), errors.ravel().tolist())


def marginals(case: Case) -> Marginals:
    case.check_targets(nodes := case.answerable)
    return Marginals(_shown(case, case.inference.posteriors(nodes, case)))


def probability(case: Case) -> float:
    case.seeing({}).check_targets(case.seen)
    log_total, error = case.inference.log_probability(case)
    with np.errstate(over="ignore"):
        chance = float(np.exp(log_total := log_total + case.log_scale))
    if chance == 0 and log_total > -math.inf:
        case.notes.append(f"The probability is too small for a float. Its natural log is {log_total:.6f}.")
    if error:
        case.notes.append(f"The probability was sampled, with a standard error of {error:.1%} of itself.")
    return SampledProbability(chance, chance * error) if error else chance


def most_probable(case: Case, variables: Sequence[str] | None) -> dict[str, Any]:
    """The jointly likeliest labels, and the mean of each number given those. By default, of all unknowns."""
    model, known = case.model, case.known
    case.check_targets(nodes := variables or [node for node in case.answerable if node not in known])
    free = [node for node in nodes if node not in known and node not in model.continuous]
    if (states := case.inference.most_probable(free, case)) is None:
        states = _climbed(case, free)
    numbers = [node for node in nodes if node in model.continuous]
    means: Any = (
        _shown(case, case.inference.posteriors(numbers, case.seeing(case.seen | states))) if numbers else {}
    )
    known |= states
    return {v: means[v].mean if v in means else model.codings[v].labels[known[v]] for v in nodes}


def _climbed(case: Case, nodes: Sequence[str]) -> dict[str, int]:
    """From the likeliest of some draws, each in turn moves to its likeliest state (Besag 1986)."""
    if not nodes:
        return {}
    drawn = case.inference.draws(_STARTS, case.quiet(), np.random.default_rng(case.seed)).select(nodes)
    rows, counts = np.unique(drawn.codes.T, axis=0, return_counts=True)
    starts = (dict(zip(nodes, row, strict=True)) for row in rows[np.argsort(-counts)[:_FINALISTS]].tolist())
    states = max(starts, key=lambda own: case.inference.log_probability(case.quiet().seeing(case.seen | own)))
    for _ in range(_MOST_SWEEPS):
        before = dict(states)
        for node in nodes:
            del states[node]
            chances: Any = case.inference.posterior(node, case.seeing(case.seen | states))
            states[node] = int(np.argmax([*chances.values()]))
        if states == before:
            break
    case.notes.append(
        "The likeliest labels have no exact answer here. These were found by a search from samples, and "
        "others may be likelier."
    )
    return states


def sample(case: Case, rows: int, rng: np.random.Generator) -> CodedTable:
    case.check_targets(nodes := case.answerable)
    drawn = case.inference.draws(rows, case, rng)
    if free := case.model.supports.keys() - case.known.keys():
        values = Values.of(drawn)
        for node in free:
            values.put(node, case.model.supports[node].nearest(values.numbers[node]))
        drawn = drawn.replace(codes=np.array([*values.states.values()]), numbers=values.numbers)
    return drawn if len(nodes) == len(drawn.variables) else drawn.select(nodes)


def _shown(case: Case, answers: dict[str, Answer]) -> dict[str, Answer]:
    return within(case.model.supports, answers, case.known)


def target_list(dag: DAG, names: str | Iterable[Any], most: float = MOST_PARENTS) -> list[str]:
    is_one = isinstance(names, str) or not isinstance(names, Iterable)
    targets = [dag._known(name) for name in ([str(names)] if is_one else names)]
    if not targets:
        raise InputError("A query needs at least one target.")
    if len(targets) > most:
        raise LimitError(f"A query can have at most {most} targets, not {len(targets):,}.")
    if len(set(targets)) < len(targets):
        raise InputError(f'The targets name "{max(targets, key=targets.count)}" more than once.')
    return targets
