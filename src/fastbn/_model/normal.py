"""The standard normal distribution between two bounds, accurate far into both tails."""

import math

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

LOG_ROOT_TWO_PI = math.log(2 * math.pi) / 2


def log_mass(low: Floats, high: Floats) -> Floats:
    """ln P(low < Z <= high)."""
    below, above, _ = _log_tails(low, high)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(below < above, above + np.log(-np.expm1(below - above)), -math.inf)


def truncated_moments(low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """The mean and variance of Z given low < Z <= high. Bounds with no mass between give finite values."""
    mass = log_mass(low, high)
    with np.errstate(over="ignore", invalid="ignore"):
        at_low, at_high = (np.exp(-(bound**2) / 2 - LOG_ROOT_TWO_PI - mass) for bound in (low, high))
        mean = np.clip(np.nan_to_num(at_low - at_high), low, high)
        variance = 1 + np.nan_to_num(low * at_low) - np.nan_to_num(high * at_high) - mean**2
    return mean, np.clip(np.nan_to_num(variance), 0, 1)


def truncated_quantile(low: Floats, high: Floats, share: Floats | float) -> Floats:
    """The quantile of Z given low < Z <= high. It takes a uniform `share` to a draw."""
    from scipy.special import ndtri_exp

    below, above, mirrored = _log_tails(low, high)
    with np.errstate(divide="ignore"):
        at_low = np.where(mirrored, above, below) + np.log1p(-share)
        at_high = np.where(mirrored, below, above) + np.log(share)
    value = ndtri_exp(np.minimum(np.logaddexp(at_low, at_high), 0))
    quantiles: Floats = np.clip(np.where(mirrored, -value, value), low, high)
    return quantiles


def _log_tails(low: Floats, high: Floats) -> tuple[Floats, Floats, NDArray[np.bool_]]:
    """ln Φ of both bounds, mirrored where they lie above 0: Φ is exact only in its lower tail."""
    from scipy.special import log_ndtr

    mirrored = low > 0
    return log_ndtr(np.where(mirrored, -high, low)), log_ndtr(np.where(mirrored, -low, high)), mirrored
