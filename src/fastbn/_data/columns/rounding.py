"""Cuts, means and ranges are stored with a network, so each is rounded until it is no row's own value.

A value that `FEWEST_ROWS` rows share is nobody's own. Every function works on arrays, element by element.
"""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

FEWEST_ROWS = 3

_LARGEST = float(np.finfo(np.float64).max)
_CUT_DIGITS = 6
_MEAN_DIGITS = 4  # of the distance between a bin's least and greatest value
_CLOCK_STEPS = (1, 60, 3600, 86_400)


@np.errstate(all="ignore")
def cuts_between(low: Floats, high: Floats, shared: Mask, kind: str = "number") -> Floats:
    """Cuts that keep `low` below and `high` above: the roundest number between, or a `shared` low."""
    high = np.minimum(high, np.where(np.isinf(high), low + np.maximum(np.abs(low), 1), high))
    middle, power = low / 2 + high / 2, _power(high - low)
    choices = [_rounded(middle, power + coarser) for coarser in (-1, 0, 1)]
    if kind != "number":
        choices += [np.round(middle / step) * step for step in _CLOCK_STEPS]
    cuts = low
    for choice in choices:
        cuts = np.where((low < choice) & (choice < high), choice, cuts)
    short = (low == np.floor(low)) | (low == _rounded(low, _power(np.abs(low)) - _CUT_DIGITS + 1))
    return np.where(shared & short, low, cuts) + 0.0  # never -0


@np.errstate(all="ignore")
def rounded_means(means: Floats, least: Floats, most: Floats) -> Floats:
    """The means of bins whose values run from `least` to `most`."""
    rounded = _rounded(means, _power(most - least) - _MEAN_DIGITS + 1)
    return np.where(least == most, least, np.where(np.isfinite(rounded), rounded, means)) + 0.0


@np.errstate(all="ignore")
def spans(ends: Floats, shared: Mask, whole: Mask) -> Floats:
    """Each column's least and greatest value, moved out by a tenth of the distance or less, but not past 0.

    `ends` and `shared` have a row of two for each column.
    """
    width = ends[:, 1:] - ends[:, :1]
    tenth = np.minimum(np.where(width > 0, width, np.abs(ends[:, :1])), _LARGEST) / 10
    power = _power(np.maximum(tenth, whole[:, None]))
    units = np.where(tenth >= 5 * 10.0**power, 5, np.where(tenth >= 2 * 10.0**power, 2, 1))
    step, outward = units * 10.0**power, np.array([-1.0, 1.0])
    nearest = _rounded(np.round(ends / step) * step, power)
    stays = ((nearest - ends) * outward > 0) | ((nearest == ends) & (shared | (ends == 0)))
    moved = np.where(stays, nearest, _rounded(nearest + outward * step, power))
    found: Floats = np.clip(np.where(np.isnan(moved), outward, moved), -_LARGEST, _LARGEST) + 0.0
    return found


def _power(sizes: Floats) -> Floats:
    """Of ten, at the first digit."""
    powers: Floats = np.floor(np.log10(sizes))
    return powers


def _rounded(values: Floats, power: Floats) -> Floats:
    """To a multiple of 10^power. A power of ten is exact only if it is whole, so a small one divides."""
    scale = 10.0 ** np.abs(power)
    return np.where(power < 0, np.round(values * scale) / scale, np.round(values / scale) * scale)
