"""Rows with scattered gaps under a network that is all continuous, and so one joint Gaussian.

Rows with the same number of gaps are solved together, whichever cells those are.
"""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fastbn._model.inference.discrete.engine import check_memory
from fastbn._model.inference.gaussian.blocks import triangulated
from fastbn._model.model import Model
from fastbn._model.nodes.values import Values
from fastbn._model.normal import LOG_ROOT_TWO_PI, Floats
from fastbn._model.regression import Moments, triangle

PRODUCTS_AT_ONCE = 1 << 30  # little enough to keep Ctrl-C alive

_CELLS_AT_ONCE = 1 << 21


@dataclass(frozen=True, eq=False)
class Completion:
    """`filled` has each gap at its expected value. `doubt` is the weighted sum of the rows' covariances."""

    filled: Floats
    log_likelihoods: Floats
    doubt: Floats

    def weighted_rows(self, model: Model, weights: Floats, members: Collection[str]) -> tuple[Values, Floats]:
        """A few rows of these nodes that have the expected total, mean and covariance of all the rows."""
        places = {node: place for place, node in enumerate(model.dag.nodes) if node in members}
        columns = [*places.values()]
        sums = Moments.of(list(self.filled.T[columns]), np.zeros(len(weights), dtype=np.intp), (), weights, 0)
        doubt = self.doubt[np.ix_(columns, columns)]
        root = np.vstack([sums.root, Moments.of_scatter(sums.rows, sums.means, doubt, 0).root])
        steps = triangle(root) * np.sqrt(len(sums.means) / (sums.rows or 1))
        values = Values(model.codings)
        for node, numbers in zip(places, (sums.means + np.vstack([steps, -steps])).T, strict=True):
            values.put(node, numbers)
        return values, np.full(2 * len(steps), sums.rows / (2 * len(steps)))


def complete(
    model: Model,
    values: Floats,
    weights: Floats | None = None,
    given: Collection[str] = (),
    is_stopped: Callable[[], bool] = lambda: False,
    rng: np.random.Generator | None = None,
) -> Completion:
    """`values` is rows × nodes, with NaN for a gap. The `given` nodes add nothing where they are observed.

    They must have no parents. With `rng` the gaps are drawn, and only `filled` has a meaning.
    Once `is_stopped`, the answer means nothing.
    """
    count = len(model.dag.nodes)
    check_memory("The Gaussian's covariance", count**2, 32)
    slopes, intercepts, sds = _residuals(model)
    gaps = np.isnan(values)
    filled = np.where(gaps, 0, values)
    log_volumes, doubt = np.zeros(len(values)), np.zeros(count**2)
    for rows, hidden in _alike(gaps):
        if is_stopped():
            break
        upper, along, _ = triangulated(slopes.T[hidden].swapaxes(1, 2), filled[rows] @ slopes.T - intercepts)
        root = np.linalg.inv(upper)
        along = along if rng is None else along + rng.standard_normal(along.shape)
        filled[rows[:, np.newaxis], hidden] = -np.einsum("rgh,rh->rg", root, along)
        log_volumes[rows] = np.sum(LOG_ROOT_TWO_PI - np.log(np.diagonal(upper, axis1=1, axis2=2)), axis=1)
        if weights is not None:
            cells = hidden[:, :, np.newaxis] * count + hidden[:, np.newaxis, :]
            shares = root @ root.swapaxes(1, 2) * weights[rows, np.newaxis, np.newaxis]
            doubt += np.bincount(cells.ravel(), shares.ravel(), count**2)
    pieces = np.array_split(filled, 1 + filled.size * count // PRODUCTS_AT_ONCE)
    residuals = np.vstack([some if is_stopped() else some @ slopes.T for some in pieces]) - intercepts
    with np.errstate(over="ignore"):
        terms = -(residuals**2) / 2 - np.log(sds) - LOG_ROOT_TWO_PI
    terms[~gaps & np.array([node in given for node in model.dag.nodes])] = 0
    return Completion(filled, terms.sum(axis=1) + log_volumes, doubt.reshape(count, count))


def _residuals(model: Model) -> tuple[Floats, Floats, Floats]:
    """Each node's residual over its sd, as `slopes @ values - intercepts`; and the sds."""
    places = {node: place for place, node in enumerate(model.dag.nodes)}
    lines = [model.regressions[node] for node in places]
    slopes = np.eye(len(places))
    for row, line in zip(slopes, lines, strict=True):
        row[[places[parent] for parent in line.continuous_parents]] = -line.weights
    sds = np.array([line.sd for line in lines])
    return slopes / sds[:, np.newaxis], np.array([line.intercept for line in lines]) / sds, sds


def _alike(gaps: NDArray[np.bool_]) -> Iterator[tuple[NDArray[np.intp], NDArray[np.intp]]]:
    """Rows with the same number of gaps, and the columns of each one's gaps."""
    counts = gaps.sum(axis=1)
    for count in np.unique(counts[counts > 0]).tolist():
        rows = np.flatnonzero(counts == count)
        step = max(1, _CELLS_AT_ONCE // (count * gaps.shape[1]))
        for start in range(0, len(rows), step):
            some = rows[start : start + step]
            yield some, np.nonzero(gaps[some])[1].reshape(-1, count)
