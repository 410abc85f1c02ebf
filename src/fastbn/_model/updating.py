"""A network brought up to date with more rows, by adding them to those that it was fitted to.

Spiegelhalter and Lauritzen, "Sequential updating of conditional probabilities on directed graphical
structures" (Networks 1990).
"""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from fastbn._data.coded import CodedTable, has_gaps
from fastbn._data.coding import Coding
from fastbn._graph.dag import DAG
from fastbn._model.em import MOST_ROUNDS, TOLERANCE, UNSETTLED_NOTE, distinct_rows, estimate
from fastbn._model.fitting import fallback_notes, fitted, statistics
from fastbn._model.gaussian.em import GaussianEM
from fastbn._model.inference.evidence import Evidence
from fastbn._model.inference.front import Inference
from fastbn._model.model import Model
from fastbn._model.nodes.kinds import unfitted
from fastbn._model.nodes.table import Counts
from fastbn._model.normal import Floats
from fastbn._runtime.errors import InputError
from fastbn._runtime.wording import named
from fastbn._runtime.workers import Workers

Families = Mapping[str, Any]  # each node's statistics

_NEXT_TO_NOTHING = 1e-30  # rows: keeps what was written for a configuration that was never to occur


def updated(model: Model, rows: CodedTable, prior_rows: float | None) -> tuple[Model, list[str]]:
    """`rows` has the model's nodes in order, in its codings, with any new labels last. Also gives notes."""
    _check_codings(model, rows)
    notes = []
    held = {name: node.counts for name, node in model.nodes.items() if node.counts}
    if prior_rows is not None and len(held) == len(model.dag.nodes):
        notes.append(
            "prior_rows was not needed: every table holds the counts that it came from, and those were used."
        )
    before = {**_imagined(model, prior_rows), **held}
    added: Families = statistics(unfitted(model.dag, rows, 0).values(), rows, assigned=False)
    if has_gaps(rows):
        added, converged = _expected(model.dag, rows, before, added)
        notes += [] if converged else [UNSETTLED_NOTE]
    pooled = _pooled(model.dag, rows, before, added)
    notes += fallback_notes(pooled)

    codings = dict(model.codings)
    for node in model.tables:
        old, new = before[node], added[node]
        codings[node] = rows.codings[node].merged(model.codings[node], _totals(old), _totals(new))
    codings |= {node: codings.get(variable, codings[node]) for node, (variable, _) in model.lagged.items()}
    return replace(model, codings=codings, nodes=pooled.nodes), notes


def _check_codings(model: Model, rows: CodedTable) -> None:
    for node in model.dag.nodes:
        old, new = model.codings[node], rows.codings[node]
        is_same_kind = (node in model.continuous) == (node in rows.continuous)
        if not is_same_kind or old.cuts != new.cuts or old.labels != new.labels[: len(old.labels)]:
            raise InputError(
                f'update keeps "{node}" as it is, {_kind(old, node in model.continuous)}, but the new rows '
                f"have it {_kind(new, node in rows.continuous)}. Give the raw table, without bins or "
                'continuous, and with missing="drop" or "em" for gaps in numbers; or fit to all the rows.'
            )


def _kind(coding: Coding, is_continuous: bool) -> str:
    if not is_continuous:
        return f"with the states {named(coding.labels, 4)}"
    return f"continuous, with the bins {named(coding.labels, 4)} for its discrete children"


def _imagined(model: Model, prior_rows: float | None) -> Families:
    """For the tables that hold no counts: those that `prior_rows` rows of the network would have."""
    nodes = [node for node in model.dag.nodes if not model.nodes[node].counts]
    if lines := [node for node in nodes if node in model.continuous]:
        raise InputError(f"The network holds no sums for {named(lines)}, so it cannot be updated. Use fit.")
    if not nodes:
        return {}
    if prior_rows is None:
        raise InputError(
            f"There are no counts behind the tables of {named(nodes, 5)}, to weigh against the new rows. "
            "Say how many rows they are worth, with prior_rows (--prior-rows)."
        )
    inference = Inference(model)
    shares = {node: inference.joint(model.dag.parents(node), Evidence()).probabilities for node in nodes}
    worth = {node: np.maximum(prior_rows * shares[node], _NEXT_TO_NOTHING) for node in nodes}
    return {node: Counts(rows[..., np.newaxis] * model.tables[node], 0) for node, rows in worth.items()}


def _expected(dag: DAG, rows: CodedTable, before: Families, complete: Families) -> tuple[Families, bool]:
    """The counts of rows with gaps, by EM with those `before` held fixed; and whether it converged."""
    with Workers() as workers:
        if rows.continuous:
            em = GaussianEM(rows)

            def expect(model: Model) -> tuple[Families, float]:
                expected = em.expect(model)
                nodes = em.maximise(dag, expected).nodes
                return {name: node.counts for name, node in nodes.items()}, expected.log_likelihood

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
    return fitted(dag, rows, unfitted(dag, rows, 0), {node: before[node] + added[node] for node in dag.nodes})


def _totals(counts: Counts) -> Floats:
    """The rows in each of the child's states."""
    totals: Floats = counts.cells.reshape(-1, counts.cells.shape[-1]).sum(axis=0)
    return totals
