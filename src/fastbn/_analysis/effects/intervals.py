"""From the records' influences to a standard error, and from estimates to an interval."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.fft import dct
from scipy.optimize import brentq
from scipy.special import stdtr, stdtrit

from fastbn._analysis.resampling import ENOUGH_SERIES
from fastbn._scores.flexible.forms import Floats

_FEWEST_DEGREES = 3


def standard_error(
    influences: Floats, counts: Floats, places: NDArray[np.intp], series: NDArray[np.intp] | None
) -> tuple[float, float]:
    """Of the sum of the influences, and its degrees of freedom. A record's is that of `counts` rows.

    Many `series` are each one unit. With few, the variance is that of the slowest cosines in time: Lazarus,
    Lewis, Stock and Watson, "HAR inference: recommendations for practice" (2018).
    """
    if series is not None and len(np.unique(series[places])) < ENOUGH_SERIES:
        in_time = np.bincount(places - places.min(), influences)
        degrees = max(int(0.4 * len(in_time) ** (2 / 3)), 1)
        cosines = dct(in_time, norm="ortho")[1 : degrees + 1]
        return math.sqrt(len(in_time) * np.mean(cosines**2)), degrees
    if series is not None:
        influences = np.bincount(np.unique(series[places], return_inverse=True)[1], influences).astype(float)
        counts = np.ones(len(influences))
    squares, units = (influences / counts) ** 2, float(counts.sum())
    if not (variance := float(np.sum(counts * squares))):
        return 0.0, units - 1
    # Satterthwaite's degrees: a variance that a few rows supply is itself unsure.
    unsureness = float(np.sum(counts * (squares / variance) ** 2)) - 1 / units
    degrees_left = min(max(2 / max(unsureness, 1e-300), _FEWEST_DEGREES), units - 1)
    return math.sqrt(variance * units / (units - 1)), degrees_left


def mixed_interval(estimates: Sequence[Sequence[float]], level: float) -> tuple[float, float]:
    """The middle of an even mixture of Student laws, each a size, an error and its degrees of freedom."""
    sizes, errors, degrees = np.array([own[:3] for own in estimates]).T

    def quantile(share: float) -> float:
        def excess(x: float) -> float:
            with np.errstate(over="ignore"):
                return float(stdtr(degrees, (x - sizes) / np.maximum(errors, 1e-300)).mean()) - share

        own = sizes + errors * stdtrit(degrees, share)
        low, high = float(own.min()), float(own.max())
        if low == high or excess(low) >= 0 or excess(high) <= 0:
            return low if excess(low) >= 0 else high
        return float(brentq(excess, low, high, xtol=1e-9 * (high - low)))

    return quantile((1 - level) / 2), quantile((1 + level) / 2)


def robustness(size: float, bias_unit: float) -> float:
    """The robustness value of Cinelli and Hazlett, "Making sense of sensitivity" (2020).

    Their f comes from the bound of Chernozhukov, Cinelli, Newey, Sharma and Syrgkanis, "Long story short:
    omitted variable bias in causal machine learning" (2022), which is theirs where all is linear.
    """
    return 2 / (1 + math.hypot(1, 2 * bias_unit / size)) if size else 0.0
