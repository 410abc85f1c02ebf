"""A network brought up to date with more rows, by adding them to those that it was fitted to.

Spiegelhalter and Lauritzen, "Sequential updating of conditional probabilities on directed graphical
structures" (Networks 1990).
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from fastbn._data.clock import Clock
from fastbn._data.coded import SERIES, CodedTable
from fastbn._data.coding import GAP, Coding
from fastbn._data.series.terms import with_terms
from fastbn._data.series.windows import lags_in
from fastbn._model.em import fit_by_em
from fastbn._model.fitting import fallback_notes, fitted, statistics
from fastbn._model.inference.evidence import Evidence
from fastbn._model.inference.front import Inference
from fastbn._model.model import Model
from fastbn._model.nodes.conditional import Statistics
from fastbn._model.nodes.kinds import unfitted
from fastbn._model.nodes.values import Values
from fastbn._model.normal import Floats
from fastbn._runtime.errors import InputError
from fastbn._runtime.wording import counted, named

_NEXT_TO_NOTHING = 1e-30  # rows: keeps what was written for a configuration that was never to occur
_RECALLED_ROWS = 4096  # drawn from the network, for the nodes that keep no sums


def updated(model: Model, rows: CodedTable, prior_rows: float | None) -> tuple[Model, list[str]]:
    """`rows` has the model's nodes in order, in its codings, with any new labels last. Also gives notes."""
    rows, clock = _on_its_clock(model, rows)
    _check_codings(model, rows)
    rows = _with_unknown_blanks(model, rows)
    before, notes = _earlier_statistics(model, prior_rows)
    nodes = unfitted(model.dag, rows, 0, model.nodes, before)
    added = statistics(nodes.values(), rows, assigned=False)
    pooled = fitted(model.dag, rows, nodes, {node: before[node] + added[node] for node in nodes})
    pooled, unsettled = fit_by_em(pooled, rows, before)
    notes += [*unsettled, *fallback_notes(pooled), *_lag_notes(model, rows)]

    codings = {}
    for node, old in model.codings.items():
        new, earlier, total = rows.codings[node], model.nodes[node], pooled.nodes[node]
        if (held := earlier.totals(before[node])) is None or (now := total.totals(total.counts)) is None:
            codings[node] = replace(new.widened(old), means=old.means)
        else:
            codings[node] = new.merged(old, held, np.maximum(now[: len(held)] - held, 0))
    codings |= {node: codings.get(variable, codings[node]) for node, (variable, _) in model.lagged.items()}
    return replace(model, codings=codings, nodes=pooled.nodes, clock=clock), notes


def _on_its_clock(model: Model, rows: CodedTable) -> tuple[CodedTable, Clock | None]:
    """With seasons and a trend as the network counts them. One series with no times goes on from its end."""
    if (clock := model.clock) is None or clock.last is None or rows.times is None or rows.clock is None:
        return rows, clock
    times = rows.times
    if rows.clock.time is None:
        goes_on = clock.series is None or clock.time is not None
        times = clock.after(clock.origin or 0, times + (clock.last + 1 - times.min()) * goes_on)
    terms = [name for name in rows.clock_terms if name != SERIES]
    rows = with_terms(rows.replace(clock=clock, times=times), terms, model.codings)
    return rows, replace(clock, last=max(clock.last, float(clock.positions(times).max())))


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


def _with_unknown_blanks(model: Model, rows: CodedTable) -> CodedTable:
    """A number that was never blank before is unknown instead: its children have no term for a blank."""
    codings, codes = dict(rows.codings), rows.codes.copy()
    for node, states in zip(rows.variables, codes, strict=True):
        if node in rows.numbers and model.codings[node].gap_state is None:
            states[np.isnan(rows.numbers[node])] = GAP
            codings[node] = replace(codings[node], labels=model.codings[node].labels)
    return rows.replace(codings=codings, codes=codes)


def _earlier_statistics(model: Model, prior_rows: float | None) -> tuple[dict[str, Statistics], list[str]]:
    """Those that each node holds, or else that `prior_rows` rows of the network would have; and notes."""
    inference, before, written = Inference(model), {}, []
    draws = cache(lambda: Values.of(inference.draws(_RECALLED_ROWS, Evidence(), np.random.default_rng(0))))

    def rows_in(members: Sequence[str]) -> Floats:
        shares = inference.joint(members, Evidence()).probabilities
        return np.maximum((prior_rows or 0) * shares, _NEXT_TO_NOTHING)

    for name, node in model.nodes.items():
        if (held := node.recalled(draws)) is None:
            written.append(name)
        if (held := held or node.imagined(rows_in)) is None:
            raise InputError(f'The network holds no sums for "{name}", so it cannot be updated. Use fit.')
        before[name] = held
    if written and prior_rows is None:
        raise InputError(
            f"There are no counts behind the tables of {named(written, 5)}, to weigh against the new rows. "
            "Say how many rows they are worth, with prior_rows (--prior-rows)."
        )
    unused = "prior_rows was not needed: every table holds the counts that it came from, and those were used."
    return before, [] if written or prior_rows is None else [unused]


def _lag_notes(model: Model, rows: CodedTable) -> list[str]:
    """A network keeps no rows, so it cannot join these to those that came before."""
    if not model.lagged or rows.series is None:
        return []
    depth = counted(lags_in(model.lagged)[-1], "row")
    return [
        f"The first {depth} of each series served only as history. Where a series goes on from the earlier "
        f"table, start it with its last {depth} from there, and no step is lost."
    ]
