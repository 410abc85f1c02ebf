"""What each variable that might be seen next would tell of a target."""

import math
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np

from fastbn._model.distribution import Answer, Distribution, entropy
from fastbn._model.inference.piecewise_case import SAMPLES
from fastbn._model.normal import Floats
from fastbn._model.questions.answers import Information
from fastbn._model.questions.case import Case

Estimates = dict[str, tuple[float, float]]  # nats, and their standard error

_STRATA = 64  # equally likely ranges of a number
_BATCHES = 20
_ROUNDING = 1e-12


def information(case: Case, target: str) -> Information:
    """I(T; X) is H(X) less the mean of H(X | t), so one pass for each value t serves every X."""
    case.check_targets(nodes := case.answerable)
    known, numbers = case.known, case.model.continuous
    others = [node for node in nodes if node != target and node not in known]
    if target in known:
        case.inference.posterior(target, case.quiet())  # refuses impossible evidence
        found = dict.fromkeys(others, (0.0, 0.0))
    elif not numbers:
        found = _among_labels(case, target, others)
    else:
        answers = case.inference.posteriors([target, *others], case.quiet())
        turned = [node for node in others if node not in numbers] if target in numbers else []
        found = _by_passes(case, target, [node for node in others if node not in turned], answers)
        for node in turned:  # its states are few, and the target's values are not
            if own := _by_passes(case, node, [target], answers):
                found[node] = own[target]
    if rest := [node for node in others if node not in found]:
        found |= _from_samples(case, target, rest)
    ranked = sorted(others, key=lambda node: -max(found[node][0], 0))
    answer = Information({node: max(found[node][0], 0.0) for node in ranked})
    if error := max((error for _, error in found.values()), default=0):
        answer.stderr = {node: found[node][1] for node in ranked}
        case.notes.append(f"Some of these were sampled, with standard errors up to {error:.2g} nats.")
    return answer


def _among_labels(case: Case, target: str, others: Sequence[str]) -> Estimates:
    """For those whose answers are all exact. The passes add up to their answers before it is seen."""
    answer, evidence = case.inference.posterior(target, case.quiet()), case.quiet()
    if type(answer) is not dict:
        return {}
    chances = {state: chance for state, chance in enumerate(answer.values()) if chance}
    passes: list[Any] = [
        case.inference.posteriors(others, evidence.seeing(case.seen | {target: state})) for state in chances
    ]
    for own in passes:
        others = [node for node in others if type(own[node]) is dict]
    if not others:
        return {}
    given = np.array([[*chain.from_iterable(map(dict.values, map(own.get, others)))] for own in passes])
    shares = np.array([*chances.values()])
    ratios = np.divide(given, shares @ given, out=np.ones_like(given), where=given > 1e-300)
    starts = np.cumsum([0, *map(len, map(passes[0].get, others[:-1]))])
    found = np.add.reduceat(shares @ (given * np.log(ratios)), starts).tolist()
    return {node: (nats * (nats > 1e-15), 0.0) for node, nats in zip(others, found, strict=True)}


def _by_passes(case: Case, source: str, others: Sequence[str], answers: dict[str, Answer]) -> Estimates:
    """For those whose answers are all exact. A number takes one value from each of its strata."""
    before = {node: own for node in others if math.isfinite(own := entropy(answers[node]))}
    if not before or math.isnan(entropy(answer := answers[source])):
        return {}
    if isinstance(answer, Distribution):
        count = 2 if case.inference.is_gaussian else _STRATA  # H(X | t) is then the same for every t
        shares = (np.arange(count) + np.random.default_rng(case.seed).random(count)) / count
        values = dict.fromkeys(answer.quantile(shares).tolist(), 1 / count)
    else:
        values = {state: chance for state, chance in enumerate(answer.values()) if chance}
    passes = (
        case.inference.posteriors([*before], case.quiet().seeing(case.seen | {source: v})) for v in values
    )
    gains = np.array([*before.values()]) - np.array([[*map(entropy, own.values())] for own in passes])
    errors = np.zeros(len(before))
    if isinstance(answer, Distribution):
        errors = np.sqrt(np.sum(np.diff(gains, axis=0) ** 2, axis=0) / 2) / len(gains)
    found = zip(before, ([*values.values()] @ gains).tolist(), errors.tolist(), strict=True)
    return {
        v: (nats * (nats > 1e-15), error * (error > _ROUNDING)) for v, nats, error in found if nats == nats
    }


def _from_samples(case: Case, target: str, others: Sequence[str]) -> Estimates:
    """With each number in its strata. The jackknife over batches gives the error, and takes off the bias."""
    rng, rows = np.random.default_rng(case.seed), max(2 * (case.samples or SAMPLES) // _BATCHES, 1)
    tables = [case.inference.draws(rows, case.quiet(), rng) for _ in range(_BATCHES)]

    def states(node: str) -> tuple[np.ndarray, int]:
        if node not in case.model.continuous:
            return np.array([t.select([node]).codes[0] for t in tables], np.intp), len(tables[0].states[node])
        numbers = np.array([table.numbers[node] for table in tables])
        return np.searchsorted(np.quantile(numbers, np.arange(1, _STRATA) / _STRATA), numbers), _STRATA

    (first, arity), found = states(target), {}
    for node in others:
        second, width = states(node)
        cells = (np.arange(_BATCHES)[:, np.newaxis] * arity + first) * width + second
        counts = np.bincount(cells.ravel(), minlength=_BATCHES * arity * width).reshape(-1, arity, width)
        whole, less = _nats(counts.sum(axis=0)), _nats(counts.sum(axis=0) - counts)
        found[node] = (
            float(whole + (_BATCHES - 1) * (whole - less.mean())),
            less.std() * math.sqrt(_BATCHES - 1),
        )
    return found


def _nats(counts: np.ndarray) -> Floats:
    shares = counts / counts.sum(axis=(-2, -1), keepdims=True)
    apart = shares.sum(axis=-1, keepdims=True) * shares.sum(axis=-2, keepdims=True)
    ratios = np.divide(shares, apart, out=np.ones_like(shares), where=shares > 0)
    return np.asarray(np.sum(shares * np.log(ratios), axis=(-2, -1)))
