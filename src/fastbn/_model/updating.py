"""A network brought up to date with more rows, by adding them to those that it was fitted to.

Spiegelhalter and Lauritzen, "Sequential updating of conditional probabilities on directed graphical
structures" (Networks 1990).
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from fastbn._data.coded import CodedTable, has_gaps
from fastbn._data.coding import Coding
from fastbn._graph.dag import DAG
from fastbn._model.em import MOST_ROUNDS, TOLERANCE, UNSETTLED_NOTE, distinct_rows, estimate
from fastbn._model.fitting import count_families, count_family, fallback_notes, model_from_counts
from fastbn._model.gaussian.em import GaussianEM
from fastbn._model.gaussian.queries import SAMPLES, draws
from fastbn._model.inference.engine import Engine, Floats
from fastbn._model.model import Counts, Model
from fastbn._model.regression import Moments
from fastbn._runtime.errors import InputError
from fastbn._runtime.wording import named
from fastbn._runtime.workers import Workers
from fastbn._scores.gaussian.floor import LEAST_SHARE

Families = Mapping[str, Counts | Moments]

_NEXT_TO_NOTHING = 1e-30  # rows: keeps what was written for a configuration that was never to occur


def updated(model: Model, rows: CodedTable, prior_rows: float | None) -> tuple[Model, list[str]]:
    """`rows` has the model's nodes in order, in its codings, with any new labels last. Also gives notes."""
    _check_codings(model, rows)
    notes = []
    if prior_rows is not None and len(model.counts) == len(model.dag.nodes):
        notes.append(
            "prior_rows was not needed: every table holds the counts that it came from, and those were used."
        )
    before = {**_imagined(model, prior_rows), **model.counts}
    added: Families = count_families(model.dag, rows, 0, assigned=False)
    if has_gaps(rows):
        added, converged = _expected(model.dag, rows, before, added)
        notes += [] if converged else [UNSETTLED_NOTE]
    pooled = _pooled(model.dag, rows, before, added)
    notes += fallback_notes(pooled)

    codings = dict(model.codings)
    for node in model.tables:
        old, new = before[node], added[node]
        assert isinstance(old, Counts) and isinstance(new, Counts)
        codings[node] = rows.codings[node].merged(model.codings[node], _totals(old), _totals(new))
    codings |= {node: codings.get(variable, codings[node]) for node, (variable, _) in model.lagged.items()}
    return replace(
        model, codings=codings, tables=pooled.tables, regressions=pooled.regressions, counts=pooled.counts
    ), notes


def _check_codings(model: Model, rows: CodedTable) -> None:
    for node in model.dag.nodes:
        old, new = model.codings[node], rows.codings[node]
        is_same_kind = (node in model.regressions) == (node in rows.continuous)
        if not is_same_kind or old.cuts != new.cuts or old.labels != new.labels[: len(old.labels)]:
            raise InputError(
                f'update keeps "{node}" as it is, {_kind(old, node in model.regressions)}, but the new rows '
                f"have it {_kind(new, node in rows.continuous)}. Give the raw table, without bins or "
                'continuous, and with missing="drop" or "em" for gaps in numbers; or fit to all the rows.'
            )


def _kind(coding: Coding, is_continuous: bool) -> str:
    if not is_continuous:
        return f"with the states {named(coding.labels, 4)}"
    return f"continuous, with the bins {named(coding.labels, 4)} for its discrete children"


def _imagined(model: Model, prior_rows: float | None) -> Families:
    """For the tables that hold no counts: those that `prior_rows` rows of the network would have."""
    nodes = [node for node in model.dag.nodes if node not in model.counts]
    if lines := [node for node in nodes if node in model.regressions]:
        raise InputError(f"The network holds no sums for {named(lines)}, so it cannot be updated. Use fit.")
    if not nodes:
        return {}
    if prior_rows is None:
        raise InputError(
            f"There are no counts behind the tables of {named(nodes, 5)}, to weigh against the new rows. "
            "Say how many rows they are worth, with prior_rows (--prior-rows)."
        )
    shares = _configuration_shares(model)
    worth = {node: np.maximum(prior_rows * shares(node), _NEXT_TO_NOTHING) for node in nodes}
    return {node: Counts(rows[..., np.newaxis] * model.tables[node], 0) for node, rows in worth.items()}


def _configuration_shares(model: Model) -> Callable[[str], Floats]:
    """The joint distribution of a node's parents: exact in a discrete network, and otherwise sampled."""
    if not model.regressions:
        engine = Engine(model)
        return lambda node: np.reshape(
            engine.posterior(model.dag.parents(node), {}, ()), model.tables[node].shape[:-1]
        )
    codes = dict(
        zip(model.dag.nodes, draws(model, SAMPLES, {}, {}, np.random.default_rng(0)).codes, strict=True)
    )

    def sampled(node: str) -> Floats:
        family = [codes[member] for member in (*model.dag.parents(node), node)]
        return np.asarray(count_family(family, model.tables[node].shape, None).sum(axis=-1) / SAMPLES)

    return sampled


def _expected(dag: DAG, rows: CodedTable, before: Families, complete: Families) -> tuple[Families, bool]:
    """The counts of rows with gaps, by EM with those `before` held fixed; and whether it converged."""
    with Workers() as workers:
        if rows.continuous:
            em = GaussianEM(rows)

            def expect(model: Model) -> tuple[Families, float]:
                expected = em.expect(model)
                return em.maximise(dag, expected).counts, expected.log_likelihood

            model = _pooled(dag, rows, before, complete)
        else:
            distinct = distinct_rows(rows, dag.nodes)

            def expect(model: Model) -> tuple[Families, float]:
                found = estimate(replace(model, dag=DAG(dag.edges, distinct.variables)), distinct, 0, workers)
                return {node: Counts(cells, 0) for node, cells in found.counts.items()}, found.log_likelihood

            # EM could never leave a 0, so it starts with a little of a row in every cell.
            start = {
                n: Counts(c.cells + 1 / c.cells.size, 0) for n, c in complete.items() if isinstance(c, Counts)
            }
            model = _pooled(dag, rows, before, start)
        last = -math.inf
        for _ in range(MOST_ROUNDS):
            added, log_likelihood = expect(model)
            if abs(log_likelihood - last) <= 100 * TOLERANCE * (1 + abs(log_likelihood)):
                return added, True
            model, last = _pooled(dag, rows, before, added), log_likelihood
    return added, False


def _pooled(dag: DAG, rows: CodedTable, before: Families, added: Families) -> Model:
    counts: dict[str, Counts | Moments] = {}
    for node in dag.nodes:
        old, new = before[node], added[node]
        if isinstance(old, Counts) and isinstance(new, Counts):
            counts[node] = Counts(_padded(old.cells, new.cells.shape) + new.cells, old.ess)
        elif isinstance(old, Moments) and isinstance(new, Moments):
            size, means = _padded(old.rows, new.rows.shape), _padded(old.means, new.means.shape)
            both = Moments(size, means, _padded(old.scatter, new.scatter.shape), old.floor) + new
            counts[node] = replace(both, floor=_floor(old, new, both))
    return model_from_counts(dag, rows, counts)


def _floor(old: Moments, new: Moments, both: Moments) -> float:
    """`variance_floor` of all the rows, taking their step as the smaller of the two parts' steps.

    A constant part has no step. One whose floor is the share of its variance has a step too small to count.
    """
    varying = [(part.floor, variance) for part in (old, new) if (variance := _variance(part)) > 0]
    roundings = [floor * (floor > 1.001 * LEAST_SHARE * variance) for floor, variance in varying]
    return max(min(roundings, default=old.floor), LEAST_SHARE * _variance(both))


def _variance(moments: Moments) -> float:
    """Of the child, over all configurations."""
    rows, means = moments.rows.ravel(), moments.means[..., -1].ravel()
    if not rows.any():
        return 0.0
    apart = means - means[rows.argmax()]  # so that a constant has none at all
    between = rows @ (apart - np.average(apart, weights=rows)) ** 2
    return float((moments.scatter[..., -1, -1].sum() + between) / rows.sum())


def _padded(array: Floats, shape: tuple[int, ...]) -> Floats:
    """With zeros for the states that are new."""
    wider = np.zeros(shape)
    wider[tuple(map(slice, array.shape))] = array
    return wider


def _totals(counts: Counts) -> Floats:
    """The rows in each of the child's states."""
    totals: Floats = counts.cells.reshape(-1, counts.cells.shape[-1]).sum(axis=0)
    return totals
