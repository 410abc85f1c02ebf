"""What a column of numbers brings to any family: its point mass, its wild cells, its scale and its knots.

All of it comes from the column alone, and follows a change of units. What a network stores of it is a mean
over three rows or more, or is rounded, so that it is no row's own value.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fastbn._data.columns.rounding import FEWEST_ROWS
from fastbn._scores.flexible.scales import Scale, own_scale, power_scale

Floats = NDArray[np.float64]

_MASS_SHARE, _MASS_SHARE_AT_ZERO, _MASS_ROWS, _MASS_RATIO = 0.1, 0.02, 10, 4
_MASS_RATIO_AT_LEAST_ZERO = 1.5  # where no value is negative: a smooth density has too few zeros there
_WILD, _WILD_IN_LOGS = 8, 5  # robust standard deviations from the median
_FEWEST_FOR_SCALE, _FEWEST_FOR_CURVE, _FEWEST_FOR_FINE_CURVE = 20, 30, 400  # rows
_FEWEST_FOR_ANY = 6  # rows, for any of it
_POINTS = 200  # quantiles, from which a scale is chosen
_KNOTS = np.array([0.05, 0.275, 0.5, 0.725, 0.95])
_FINE_KNOTS = np.array([0.01, 0.15, 0.39, 0.61, 0.85, 0.99])


@dataclass(frozen=True, eq=False)
class Profile:
    """`knots` are on the column's own `scale`, if it has one. A fine curve has `fine_knots` as well."""

    mass: float | None = None  # a value that is repeated far more than its neighbours
    tame: tuple[float, float] = (-math.inf, math.inf)  # a cell outside is wild
    scale: Scale | None = None
    knots: tuple[float, ...] = ()
    fine_knots: tuple[float, ...] = ()
    grain: float = 0.0  # the usual step from a tied value to the next; 0 unless most rows are tied


@dataclass(frozen=True, eq=False)
class _Tally:
    """Distinct values, rising, and how many rows have each."""

    values: Floats
    counts: Floats

    @classmethod
    def of(cls, values: Floats, weights: Floats) -> "_Tally":
        is_known = ~np.isnan(values) & (weights > 0)
        distinct, places = np.unique(values[is_known], return_inverse=True)
        return cls(distinct, np.bincount(places, weights[is_known]).astype(np.float64))

    @property
    def rows(self) -> float:
        return float(self.counts.sum())

    def where(self, is_kept: NDArray[np.bool_]) -> "_Tally":
        return _Tally(self.values[is_kept], self.counts[is_kept])

    def quantiles(self, shares: Floats) -> Floats:
        """Halfway between two values at a tie, so that a mirrored column has mirrored quantiles."""
        totals = np.cumsum(self.counts)
        below, above = (np.searchsorted(totals, (shares + nudge) * totals[-1]) for nudge in (-1e-9, 1e-9))
        found: Floats = self.values[below] / 2 + self.values[above] / 2
        return found

    def means_around(self, shares: Floats) -> Floats:
        """Of the rows nearest to each quantile."""
        half, middle = max(FEWEST_ROWS / 2 + 0.2, self.rows / 200), self.values[len(self.values) // 2]
        half = min(half, self.rows / 2)
        places = np.clip(shares * self.rows, half, self.rows - half)
        totals, sums = (np.cumsum(np.r_[0, self.counts * factor]) for factor in (1, self.values - middle))
        within = np.interp(places + half, totals, sums) - np.interp(places - half, totals, sums)
        means: Floats = middle + within / (2 * half)
        return means


def profile_of(
    values: Floats, weights: Floats, is_set: NDArray[np.bool_] | None = None, in_logs: bool = False
) -> Profile:
    """Gaps are NaN. Values that an experiment set say nothing of the column's mass or scale.

    With `in_logs`, a positive column's scale is known already.
    """
    every = _Tally.of(values, weights)
    natural = every if is_set is None or is_set.all() else _Tally.of(values, weights * ~is_set)
    if len(natural.values) < 2:
        natural = every
    if len(every.values) < 2 or every.rows < _FEWEST_FOR_ANY:
        return Profile()
    if (mass := _point_mass(natural)) is not None:
        every, natural = every.where(every.values != mass), natural.where(natural.values != mass)
    low, high = _tame_range(every)
    ends, grain = every.values[[0, -1]], _grain(natural)
    every, natural = (own.where((low <= own.values) & (own.values <= high)) for own in (every, natural))
    scale = None
    if in_logs and ends[0] > 0:
        scale = power_scale(0.0, math.exp(np.average(np.log(every.values), weights=every.counts)), ends)
    elif natural.rows >= _FEWEST_FOR_SCALE:
        count = min(round(natural.rows), _POINTS)
        points = natural.quantiles((np.arange(count) + 0.5) / count)
        may_stretch = bool(np.ptp(ends) <= 1.5 * np.ptp(points))
        scale = own_scale(points, natural.rows, ends, grain, may_stretch)
    knots, fine_knots = _knots(every if scale is None else _Tally(scale(every.values), every.counts))
    return Profile(mass, (low, high), scale, knots, fine_knots, grain)


def means_around(values: Floats, weights: Floats, shares: Floats) -> Floats:
    """Stand-ins for quantiles, which are no row's own value."""
    return _Tally.of(values, weights).means_around(shares)


def _point_mass(tally: _Tally) -> float | None:
    top = int(tally.counts.argmax())
    count, near = (
        tally.counts[top],
        np.r_[tally.counts[max(top - 2, 0) : top], tally.counts[top + 1 : top + 3]],
    )
    share = _MASS_SHARE if tally.values[top] else _MASS_SHARE_AT_ZERO  # a few zeros would rule out logs
    ratio = _MASS_RATIO if top or tally.values[top] else _MASS_RATIO_AT_LEAST_ZERO
    is_common = count >= max(share * tally.rows, _MASS_ROWS) and count >= ratio * near.max() + 5
    has_rest = len(tally.values) > FEWEST_ROWS and tally.rows - count >= FEWEST_ROWS
    return float(tally.values[top]) + 0.0 if is_common and has_rest else None


def _tame_range(tally: _Tally) -> tuple[float, float]:
    """A cell is wild if it is far from the rest, and in a positive column also far in logs."""
    shares = np.array([0.16, 0.5, 0.84])
    rough = _limits(tally.quantiles(shares), tally.values[0] > 0)
    if math.isinf(rough[0]):
        return rough
    # Quantiles are rows' values, and means are not, but wild cells would move those.
    return _limits(
        _Tally(np.clip(tally.values, *rough), tally.counts).means_around(shares), tally.values[0] > 0
    )


def _limits(places: Floats, is_positive: bool) -> tuple[float, float]:
    low, middle, high = places
    if low >= high:
        return -math.inf, math.inf
    reach = _WILD * (high - low) / 2
    if not is_positive or low <= 0:
        return float(middle - reach), float(middle + reach)
    factor = math.exp(min(_WILD_IN_LOGS * (math.log(high) - math.log(low)) / 2, 200))
    return float(min(middle - reach, middle / factor)), float(max(middle + reach, middle * factor))


def _grain(tally: _Tally) -> float:
    gaps = np.diff(tally.values)
    repeats = np.maximum(tally.counts - 1, 0)
    if not len(gaps) or repeats.sum() <= tally.rows / 2:
        return 0.0
    nearest = _Tally.of(np.minimum(np.r_[np.inf, gaps], np.r_[gaps, np.inf]), repeats)
    return float(nearest.quantiles(np.array([0.5]))[0])


def _knots(tally: _Tally) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """Ties bring knots together. One is kept only if it is well apart from those kept before it."""
    if tally.rows < _FEWEST_FOR_CURVE or len(tally.values) < 2 * len(_KNOTS):
        return (), ()
    is_fine = tally.rows >= _FEWEST_FOR_FINE_CURVE and len(tally.values) >= 4 * (
        len(_KNOTS) + len(_FINE_KNOTS)
    )
    means = tally.means_around(np.r_[_KNOTS, _FINE_KNOTS] if is_fine else _KNOTS).tolist()
    least, kept, coarse = (
        max(means[len(_KNOTS) - 1] - means[0], 1e-6 * np.ptp(tally.values)) / 97,
        means[:1],
        1,
    )
    for place, knot in enumerate(means):
        if all(abs(knot - other) > least for other in kept):
            kept.append(knot)
            coarse += place < len(_KNOTS)
    return ((), ()) if coarse < 3 else (tuple(kept[:coarse]), tuple(kept[coarse:]))


def spline_columns(values: Floats, knots: tuple[float, ...], inner: tuple[float, ...]) -> Floats:
    """For each `inner` knot, a cubic spline that bends there and is straight beyond the outer `knots`.

    With a line, those of all but the two outer knots span the natural splines on `knots`: Hastie,
    Tibshirani and Friedman, "The elements of statistical learning" (2009), section 5.2.1.
    """
    first, last = min(knots), max(knots)
    u, places = (values - first) / (last - first), ((np.array(inner) - first) / (last - first))[:, None]
    inside = np.clip(u, 0, 1)
    past = np.maximum(inside - places, 0)
    cubics = inside * inside * inside - past * past * past / (1 - places)
    found: Floats = cubics + 3 * places * np.maximum(u - 1, 0)
    return found
