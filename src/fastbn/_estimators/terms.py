"""The columns through which a feature enters the target's own fit, and the way back from their coefficients.

They are scaled so that, within a `kind`, equal coefficients are equally plausible beforehand.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastbn._data.coding import Coding
from fastbn._data.columns.rounding import FEWEST_ROWS
from fastbn._model.normal import Floats
from fastbn._scores.flexible.forms import Curve, Shifts
from fastbn._scores.flexible.profiles import means_around, profile_of, spline_columns
from fastbn._scores.flexible.scales import Scale

_FEWEST_FOR_TREND = 4  # ordered labels
_ROWS_A_KNOT, _CLOSEST = 15, 1e-3  # the second is a share of all the knots' range
_FALL = 1.5  # a wave that is twice as quick is expected to be 2 to this power times smaller


@dataclass(frozen=True, eq=False)
class Feature:
    """`columns` are its own × rows, with a mean of 0, and each has one of `kinds`."""

    columns: Floats
    kinds: list[str]
    term: Callable[[Floats], Curve | Shifts]


def of_labels(states: NDArray[Any], coding: Coding, weights: Floats) -> Feature:
    """A level for each label that has enough rows; and if the labels are numbers, a trend along them."""
    shares = np.bincount(states, weights, len(coding.labels)) / weights.sum()
    common = np.flatnonzero(shares * weights.sum() > FEWEST_ROWS - 1e-9)
    heights = np.eye(len(shares))[common if len(common) > 2 else common[1:]]
    kinds = ["level"] * len(heights)
    if len(common) >= _FEWEST_FOR_TREND and (coding.ordered or coding.kind != "text"):
        places = np.arange(len(shares), dtype=float)
        is_ranked = places != coding.gap_state
        places = (places - np.average(places, weights=shares * is_ranked)) * is_ranked
        heights = np.r_[heights, [places / math.sqrt(shares @ places**2)]]
        kinds.append("line")
    heights -= (heights @ shares)[:, np.newaxis]
    return Feature(heights[:, states], kinds, lambda own: Shifts(tuple((own @ heights).tolist())))


def of_numbers(values: Floats, weights: Floats, most_knots: int) -> Feature:
    """Lines, steps for a point mass and for gaps, and waves over the quantiles. Wild values are held."""
    profile = profile_of(values, weights)
    scale, held = profile.scale or Scale(), np.clip(values, *profile.tame)
    is_blank, is_mass = np.isnan(values), values == profile.mass
    is_usual = ~(is_blank | is_mass)
    x, own = held[is_usual], weights[is_usual]
    if own.sum() < FEWEST_ROWS or x.min() == x.max():
        return Feature(np.empty((0, len(values))), [], lambda _: Curve())
    centre, z = float(np.average(x, weights=own)), scale(x)
    knots, middle = _knots(z, own, most_knots), float(np.average(z, weights=own))
    bends = spline_columns(z, knots, knots[1:-1]) if knots else np.empty((0, len(x)))
    # A column is a mix of these: a constant, the line, the scaled line, the bends, and the two steps.
    raw = np.zeros((len(bends) + 5, len(values)))
    raw[:-2, is_usual], raw[-2], raw[-1] = (
        [np.ones(len(x)), x - centre, z - middle, *bends],
        is_mass,
        is_blank,
    )
    unit = np.eye(len(raw))
    mixes = [unit[k] / math.sqrt(np.average(raw[k, is_usual] ** 2, weights=own)) for k in (1, 2)]
    mixes = mixes[: 1 + (profile.scale is not None)]
    kinds = ["line"] * len(mixes)
    for wave in _waves(knots, middle):
        mixes.append(np.r_[wave[0], 0, wave[1:], 0, 0])
        mixes[-1][0] -= np.average((mixes[-1] @ raw)[is_usual], weights=own)
        kinds.append("wave")
    for k in -2, -1:
        if raw[k] @ weights > FEWEST_ROWS - 1e-9:
            mixes.append(unit[k] - (raw[k] @ weights / weights.sum()) * (unit[0] + unit[-2] + unit[-1]))
            kinds.append("level")
    limits = profile.tame if math.isfinite(profile.tame[0]) else ()
    empty = Curve(centre, scale=scale, knots=knots, mass=profile.mass, within=limits)

    def term(coefficients: Floats) -> Curve:
        height, slope, scaled_slope, *bent, at_mass, blank = (coefficients @ mixes).tolist()
        at_mass -= 0 if profile.mass is None else slope * (profile.mass - centre)
        lines = {"height": height - scaled_slope * middle, "slope": slope, "scaled_slope": scaled_slope}
        return replace(empty, bends=tuple(bent), at_mass=at_mass, blank=blank, **lines)

    return Feature(np.array(mixes) @ raw, kinds, term)


def _knots(scaled: Floats, weights: Floats, most: int) -> tuple[float, ...]:
    count = min(most, int(weights.sum() / _ROWS_A_KNOT))
    if count < 3:
        return ()
    means = means_around(scaled, weights, np.linspace(0.01, 0.99, count)).tolist()
    kept = means[:1]
    for knot in means[1:]:
        if knot - kept[-1] > _CLOSEST * (means[-1] - means[0]):
            kept.append(knot)
    return tuple(kept) if len(kept) >= 3 else ()


def _waves(knots: tuple[float, ...], middle: float) -> Floats:
    """Cosines in a knot's rank, each as the constant, the slope and the bends of the nearest spline.

    Fitting between the knots too keeps a spline from swinging where they are far apart.
    """
    if not knots:
        return np.empty((0, 2))
    ranks, speeds = np.linspace(0, 1, 3 * len(knots) - 2), np.arange(1, len(knots))
    z, width = np.interp(ranks, np.linspace(0, 1, len(knots)), knots), knots[-1] - knots[0]
    basis = np.array([np.ones(len(z)), (z - middle) / width, *spline_columns(z, knots, knots[1:-1])])
    waves: Floats = np.linalg.lstsq(basis.T, np.cos(np.pi * np.outer(ranks, speeds)) / speeds**_FALL)[0].T
    waves[:, 1] /= width
    return waves
