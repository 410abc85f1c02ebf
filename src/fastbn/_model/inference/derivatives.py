"""How an answer changes with each parameter.

The derivative of a posterior mean is its covariance with the derivative of the log density. As an entry of a
table varies, the rest of its row keeps its proportions: Chan and Darwiche, "When do numbers really matter?"
(JAIR 2002).
"""

from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from fastbn._data.coded import CodedTable
from fastbn._data.coding import GAP
from fastbn._graph.separation import reached
from fastbn._model.inference.discrete.engine import TooCostlyError
from fastbn._model.inference.evidence import Evidence
from fastbn._model.inference.front import Inference
from fastbn._model.inference.piecewise_case import MOST_CELLS, SAMPLES
from fastbn._model.inference.piecewise_rows import filled
from fastbn._model.inference.rows import RowInference
from fastbn._model.model import Model
from fastbn._model.nodes.conditional import Conditional, Parameter
from fastbn._model.nodes.regression import RegressionNode
from fastbn._model.nodes.table import TableNode
from fastbn._model.nodes.values import Values
from fastbn._model.normal import Floats
from fastbn._model.regression import Regression

_BATCHES = 20
_TILT = 1e-5  # in standard deviations: a central difference is then right to about 1e-10
_ROUNDING = 1e-14
_WITNESS = "\0"


class Derivatives(NamedTuple):
    """`slopes` has the entries of the factored model's tables end to end, and then the `others`."""

    slopes: Floats
    others: list[tuple[str, Parameter]]
    stderr: Floats | None = None


def derivatives(inference: Inference, target: str, state: int | None, evidence: Evidence) -> Derivatives:
    """Of the probability of the target's state or bin; or, with no `state`, of its mean."""
    model, engine, known = inference.factored, inference.engine, evidence.known
    if engine is not None and state is not None and target not in known:
        with suppress(TooCostlyError):
            slopes, log_totals = engine.sensitivities(engine.row(known), target, state, [*evidence.forced])
            if log_totals[0] > -np.inf:
                return Derivatives(slopes[0], [])
    inference.posterior(target, evidence.quiet())  # refuses impossible evidence
    moving = reached(model.dag._parents, [target, *evidence.seen], evidence.forced).difference(
        evidence.forced
    )
    sums = [{}] if target in known else _exact(model, moving, target, state, evidence)
    sums = sums or _sampled(model, moving, target, state, evidence)
    no_rows = Values(model.codings)
    for node in model.nodes:
        no_rows.put(node, np.empty(0, float if node in model.continuous else int))
    rest = (node for node in model.dag.nodes if node not in model.tables and node not in model.lagged)
    others = [(node, key) for node in rest for key in model.nodes[node].gradient(no_rows, np.empty(0))]

    def flat(own: dict[str, Any]) -> Floats:
        tables = (
            _covaried(t, own[v]).ravel() if v in own else np.zeros(t.size) for v, t in model.tables.items()
        )
        return np.concatenate([*tables, [own[node][key] if node in own else 0 for node, key in others]])

    batches = np.array([*map(flat, sums)])
    errors = batches.std(axis=0, ddof=1) / np.sqrt(len(sums)) if len(sums) > 1 else None
    return Derivatives(batches.mean(axis=0), others, errors)


def _exact(
    model: Model, moving: set[str], target: str, state: int | None, evidence: Evidence
) -> list[dict[str, Any]]:
    """The covariance is a difference of expectations, under two findings on a witness of the target."""
    witness: Conditional
    codings = {
        node: model.codings[node] for node in model.dag.nodes if node in moving or node in evidence.forced
    }
    if state is None:
        usual: Any = Inference(model).posterior(target, evidence.quiet())
        wide = usual.sd / _TILT
        witness = RegressionNode.of(
            _WITNESS, Regression((), (target,), np.zeros(()), np.ones(1), np.array(wide))
        )
        findings, scale = [usual.mean + wide, usual.mean - wide], wide / 2
    else:
        labels = np.arange(len(codings[target].labels))
        witness = TableNode(_WITNESS, (target,), np.eye(len(labels)))
        findings, scale = (
            [state, None],
            Inference(model).joint([target], evidence.quiet()).probabilities[state],
        )
    codings[_WITNESS] = codings[target]
    roots = (_root(model, node) for node in evidence.forced)
    inference = Inference(Model.of(codings, [*map(model.nodes.__getitem__, moving), *roots, witness]))
    numbers = {node: np.full(1, np.nan) for node in inference.model.continuous}
    unknown, sums = CodedTable(codings, np.full((len(codings), 1), GAP), numbers=numbers), []
    for finding in findings if scale else ():
        cells = evidence.known | ({} if finding is None else {_WITNESS: finding})
        row = filled(unknown, {node: np.array([value]) for node, value in cells.items()})
        expected = RowInference(row, 2, most_cells=MOST_CELLS).expected_statistics(inference, _summary)
        if not expected.is_exact:
            return []
        sums.append(expected.statistics)

    def difference(first: Any, second: Any) -> Any:
        if isinstance(first, dict):
            return {key: difference(first[key], second[key]) for key in first}
        first, second = (getattr(own, "cells", own) for own in (first, second))
        return scale * (first - second) * (abs(first - second) > _ROUNDING * abs(first))

    return [{node: difference(sums[0][node], sums[1][node]) for node in moving} if sums else {}]


def _sampled(
    model: Model, moving: set[str], target: str, state: int | None, evidence: Evidence
) -> list[dict[str, Any]]:
    """The covariance in each of some independent batches."""
    rng, rows = np.random.default_rng(evidence.seed), max(2 * (evidence.samples or SAMPLES) // _BATCHES, 2)
    inference, sums = Inference(model), []
    for _ in range(_BATCHES):
        values = Values.of(inference.draws(rows, evidence.quiet(), rng))
        answers = values.numbers[target] if state is None else values.states[target] == state
        found = {
            node: _summary(model.nodes[node], values, (answers - answers.mean()) / (rows - 1))
            for node in moving
        }
        sums.append({node: getattr(own, "cells", own) for node, own in found.items()})
    return sums


def _root(model: Model, node: str) -> Conditional:
    if node in model.continuous:
        return RegressionNode.unfitted(node, (), (), (), 0)
    return TableNode.unfitted(node, (), (len(model.codings[node].labels),), 0)


def _summary(node: Conditional, values: Values, weights: Floats) -> Any:
    return node.gradient(values, weights) if node.table() is None else node.statistics(values, weights)


def _covaried(table: Floats, counts: Floats) -> Floats:
    """From the covariances with each entry's count."""
    with np.errstate(divide="ignore", invalid="ignore"):
        slopes = counts / table - (counts.sum(axis=-1, keepdims=True) - counts) / (1 - table)
    return np.where((table > 0) & (table < 1), slopes, 0)
