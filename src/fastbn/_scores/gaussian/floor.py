"""The least variance that a continuous variable can have, given its parents."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

_EPS = 2.0**-52


def rounding(mean: ArrayLike, variance: ArrayLike) -> NDArray[np.float64]:
    """The variance that rounding alone can leave of a column, when others give it exactly."""
    return np.asarray(
        np.maximum((2 * _EPS) ** 2 * (np.square(mean) + variance), np.multiply(1e-28, variance))
    )


def variance_floor(values: NDArray[np.float64], weights: NDArray[np.float64] | None = None) -> float:
    """Values recorded in steps cannot be known better than the variance of rounding to a step, step² / 12.

    A constant has no step and no variance, so its unit is taken as the step. Gaps, as NaN, are left out.
    """
    is_known = ~np.isnan(values) if weights is None else ~np.isnan(values) & (weights > 0)
    known = values if is_known.all() else values[is_known]
    steps = np.diff(np.sort(known))
    if (step := steps.min(initial=np.inf, where=steps > 0)) == np.inf:
        return 1 / 12
    shares = None if weights is None else weights[is_known]
    mean = np.average(known, weights=shares)
    return float(max(step**2 / 12, rounding(mean, np.average((known - mean) ** 2, weights=shares))))
