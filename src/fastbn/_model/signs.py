"""Whether more of a parent goes with more of its child.

The signs are those of Wellman, "Fundamental concepts of qualitative probabilistic networks" (1990).
"""

import numpy as np

from fastbn._data.coding import Coding
from fastbn._model.model import Counts, Model
from fastbn._model.regression import SPARE_ROWS, Floats, Moments

_ROUNDING = 1e-12


def edge_sign(model: Model, parent: str, child: str) -> str | None:
    """A "+" or "-" if the child moves only that way as the parent rises, whatever its other parents are.

    Otherwise "mixed"; and None if an end has no order, or the child does not move. A discrete child rises
    when each upper tail of its states gains probability, and a continuous one when its mean does. Gaps are
    left out, and so are the configurations that the model's counts show to have too few rows.
    """
    for node in (parent, child):
        if node in model.tables and not _is_ordered(model.codings[node]):
            return None
    steps = _table_steps(model, parent, child) if child in model.tables else _mean_steps(model, parent, child)
    rises, falls = (steps > _ROUNDING).any(), (steps < -_ROUNDING).any()
    return "mixed" if rises and falls else "+" if rises else "-" if falls else None


def _is_ordered(coding: Coding) -> bool:
    return coding.ordered or coding.kind != "text" or len(_ranked(coding)) == 2


def _ranked(coding: Coding) -> list[int]:
    return [state for state in range(len(coding.labels)) if state != coding.gap_state]


def _table_steps(model: Model, parent: str, child: str) -> Floats:
    states, counts = _ranked(model.codings[child]), model.counts.get(child)
    table = model.tables[child][..., states]
    totals = table.sum(axis=-1, keepdims=True)
    if isinstance(counts, Counts):
        totals = totals * (counts.cells[..., states].sum(axis=-1, keepdims=True) > 0)
    tails = np.cumsum(table[..., ::-1], axis=-1) / np.where(totals > 0, totals, np.nan)
    return _steps(tails, model.dag.parents(child).index(parent), model.codings[parent])


def _mean_steps(model: Model, parent: str, child: str) -> Floats:
    line, counts = model.regressions[child], model.counts.get(child)
    fitted = np.ones(line.sd.shape, dtype=bool)
    if (
        isinstance(counts, Moments)
        and (own := counts.rows >= len(line.continuous_parents) + SPARE_ROWS).any()
    ):
        fitted = np.asarray(own)
    if parent in line.continuous_parents:
        return np.sign(line.weights[..., line.continuous_parents.index(parent)][fitted])
    # Lines with different slopes cross somewhere, so they are compared at the continuous parents' means.
    centre = np.zeros(len(line.continuous_parents))
    if isinstance(counts, Moments):
        centre = np.average(counts.means.reshape(line.sd.size, -1), 0, counts.rows.ravel())[:-1]
    means = np.where(fitted, line.intercept + line.weights @ centre, np.nan) / line.sd.max()
    return _steps(means, line.discrete_parents.index(parent), model.codings[parent])


def _steps(values: Floats, axis: int, coding: Coding) -> Floats:
    """The most that each value rises, and falls, from any earlier state on the axis. NaN is no value."""
    values = np.moveaxis(values, axis, 0)[_ranked(coding)]
    return np.stack([values - np.fmin.accumulate(values), values - np.fmax.accumulate(values)])
