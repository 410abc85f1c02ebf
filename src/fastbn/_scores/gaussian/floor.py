"""The least variance that a continuous variable can have, given its parents."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

_EPS = 2.0**-52


def rounding(mean: ArrayLike, variance: ArrayLike) -> NDArray[np.float64]:
    """The variance that rounding alone can leave of a column, when others give it exactly."""
    mean, variance = np.asarray(mean, np.float64), np.asarray(variance, np.float64)
    return np.asarray(np.maximum((2 * _EPS) ** 2 * (mean**2 + variance), 1e-28 * variance))


def variance_floor(values: NDArray[np.float64], weights: NDArray[np.float64] | None = None) -> float:
    """Of one column. Gaps, as NaN, are left out."""
    is_known = ~np.isnan(values)
    return float(floors_of(values[None, is_known], None if weights is None else weights[is_known])[0][0])


def floors_of(
    columns: NDArray[np.float64], weights: NDArray[np.float64] | None
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The floor and the `rounding` of each row of `columns`.

    Values recorded in steps cannot be known better than the variance of rounding to a step, step² / 12. What
    rounding leaves between two sums is no step. A constant has none, so its unit is taken as the step.
    """
    if weights is not None:
        columns, weights = columns[:, weights > 0], weights[weights > 0]
    if not columns.size:
        return np.full(len(columns), 1 / 12), np.zeros(len(columns))
    means = np.average(columns, axis=1, weights=weights)
    roundings = rounding(means, np.average((columns - means[:, None]) ** 2, axis=1, weights=weights))
    steps = np.diff(np.sort(columns))
    step = steps.min(axis=1, initial=np.inf, where=steps > 3 * np.sqrt(roundings)[:, None])
    return np.maximum(np.where(step < np.inf, step, 1) ** 2 / 12, roundings), roundings
