"""The least variance that a continuous variable can have, given its parents."""

import numpy as np
from numpy.typing import NDArray

LEAST_SHARE = (
    1e-9  # of the column's variance: an exact total leaves rounding noise, which depends on the units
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
    if weights is None:
        variance = known.var()
    else:
        variance = np.average(
            (known - np.average(known, weights=weights[is_known])) ** 2, weights=weights[is_known]
        )
    return float(max(step**2 / 12, LEAST_SHARE * variance))
