"""The steps of a forecast that have an affordable closed form, from the network unrolled for them."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from fastbn._data.coded import SERIES
from fastbn._graph.steps import at_step
from fastbn._model.distribution import Answer, Distribution, Sampled, normal
from fastbn._model.inference.discrete.case import CompiledCase
from fastbn._model.inference.discrete.engine import TooCostlyError
from fastbn._model.inference.evidence import ImpossibleError
from fastbn._model.inference.front import Inference
from fastbn._model.model import Model
from fastbn._model.nodes.values import Values
from fastbn._model.normal import Floats
from fastbn._model.time.doubt import Doubt, doubts
from fastbn._model.time.outlook import Outlook
from fastbn._model.time.unrolling import memories, present, unrolled
from fastbn._runtime.errors import InputError

_MOST_CELLS = 1e8  # of an exact pass over all the steps
_FIRST_STEPS, _GROWTH = 16, 8  # that are tried, and how many times as many are tried next
_TRIAL_SAMPLES = 100  # for the answers that turn out not to be exact, and are dropped

Steps = list[dict[str, Answer]]


def exact_steps(model: Model, outlook: Outlook) -> Steps:
    """From step 0 on, as many answers as there are."""
    variables = present(model)
    is_known = SERIES not in model.lagged or outlook.series is not None
    if is_known and all(node in model.regressions for node in variables):
        return _widened(model, outlook, _solved(model, outlook, outlook.steps))
    doubted = model.continuous if doubts(model) else {}  # no closed form allows for that in a mixture
    if doubted and not all(node in model.regressions or node in model.tables for node in variables):
        return []
    count = min(max(outlook.first + _FIRST_STEPS, max(outlook.seen, default=0) + 1), outlook.steps)
    found: Steps = []
    try:
        while len(found) < outlook.steps and not model.continuous:
            found, count = _solved(model, outlook, count, compiled=True), min(count * _GROWTH, outlook.steps)
    except (TooCostlyError, ImpossibleError):
        pass
    if found or count > outlook.first + _FIRST_STEPS:
        return found
    try:
        found = _solved(model, outlook, count)
    except InputError:  # so few samples may all miss what was seen
        return []
    return [
        {node: own for node, own in step.items() if node not in doubted and not _is_sampled(own)}
        for step in found
    ]


def _is_sampled(answer: Answer) -> bool:
    return bool(answer.stderr) if isinstance(answer, Distribution) else isinstance(answer, Sampled)


def _solved(model: Model, outlook: Outlook, count: int, compiled: bool = False) -> Steps:
    inference = Inference(unrolled(replace(model, start=None), count - 1, outlook.terms), None, _MOST_CELLS)
    evidence, variables = outlook.evidence(count), present(model)
    evidence.samples, names = _TRIAL_SAMPLES, [at_step(v, step) for step in range(count) for v in variables]
    if not compiled:
        found = inference.posteriors(names, evidence)
    elif inference.engine is None:
        raise TooCostlyError
    else:
        found = CompiledCase(inference.model, inference.engine, evidence).posteriors(names)
    return [{node: found[at_step(node, step)] for node in variables} for step in range(count)]


def _widened(model: Model, outlook: Outlook, steps: Steps) -> Steps:
    """Normal answers, with the variance that the errors of the coefficients add."""
    if not (own := doubts(model)):
        return steps
    order, depths = [node for node in model.dag._order if node not in model.lagged], memories(model)
    loadings, size = _loadings(model, outlook, steps, own), sum(doubt.size for doubt in own.values())
    starts = dict(zip(own, np.cumsum([0, *(doubt.size for doubt in own.values())]), strict=False))
    slopes = {}
    for node in order:
        line = model.regressions[node]
        weights = line.weights[(outlook.series,) * len(line.discrete_parents)].tolist()
        pairs = (model.lagged.get(parent, (parent, 0)) for parent in line.continuous_parents)
        slopes[node] = list(zip(pairs, weights, strict=True))
    moves: dict[tuple[str, int], Floats] = {}  # how far each mean moves with each error
    for step, answers in enumerate(steps):
        known = outlook.known(step)
        for node in (node for node in order if node not in known):
            move = moves[node, step] = np.zeros(size)
            for (parent, lag), slope in slopes[node]:
                move += slope * moves.get((parent, step - lag), 0)
            if node in own:
                move[starts[node] :][: own[node].size] += loadings[node][step]
            if isinstance(answer := answers[node], Distribution):
                variance = answer.sd * answer.sd * (own[node].widening if node in own else 1) + move @ move
                answers[node] = normal(answer.mean, math.sqrt(variance))
        for node in order:
            moves.pop((node, step - depths.get(node, 0)), None)
    return steps


def _loadings(model: Model, outlook: Outlook, steps: Steps, own: Mapping[str, Doubt]) -> dict[str, Floats]:
    """Of each node, at the means of its parents at each step."""
    values, depths = Values(model.codings), memories(model)
    for name, terms in outlook.terms.items():
        values.put(name, terms)
    if SERIES in model.lagged:
        values.put(SERIES, np.full(len(steps), outlook.series))
    for node in present(model):
        depth = depths.get(node, 0)
        before = (outlook.known(step)[node] for step in range(-depth, 0))
        path = np.array([*before, *(getattr(step[node], "mean", 0.0) for step in steps)], np.float64)
        for lag in range(depth + 1):
            if (name := at_step(node, -lag)) in model.codings:
                values.put(name, path[depth - lag :][: len(steps)])
    return {node: doubt.loadings(values, len(steps)) for node, doubt in own.items()}
