"""The columns through which a number enters any family, and the way back from their coefficients."""

import math
from collections.abc import Mapping
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fastbn._runtime.errors import InputError
from fastbn._scores.flexible.forms import Curve, harmonics
from fastbn._scores.flexible.profiles import Profile, spline_columns
from fastbn._scores.flexible.scales import Scale
from fastbn._scores.gaussian.floor import variance_floor

Floats = NDArray[np.float64]

_LARGEST = 1e50  # standard deviations, at which a cell is held so that its fourth power is finite
_CURVE = 8  # the columns of a season's curve, and those that a fine curve adds
FEW_PHASES = 24  # `MOST_WIDTH` in moments.h


class Basis:
    """Its columns are, of those that it has: the line, the line on its own scale, the steps for its mass and
    for its gaps, the bends of a curve, and those that a fine curve adds.

    Lines are standard on the tame rows, and each bend is orthogonal to all before it. A gap's line is 0.
    `columns` are padded with zeros, and begin on a cache line.
    """

    def __init__(self, name: str, values: Floats, weights: Floats, profile: Profile) -> None:
        self.profile, self.scale = profile, profile.scale or Scale()
        self.is_blank, self.is_mass = np.isnan(values), values == profile.mass
        self.is_wild = ((values < profile.tame[0]) | (values > profile.tame[1])) & ~self.is_mass
        is_usual = ~(self.is_blank | self.is_mass | self.is_wild)
        self.lines = 1 if profile.scale is None else 2
        self.mass_column = -1 if profile.mass is None else self.lines
        self.blank_column = self.lines + (profile.mass is not None) if self.is_blank.any() else -1
        self.first_bend = self.lines + (self.mass_column >= 0) + (self.blank_column >= 0)
        self.width, self.fine = self.first_bend + max(len(profile.knots) - 2, 0), len(profile.fine_knots)
        usual, own = values[is_usual], weights[is_usual]
        with np.errstate(all="ignore"):
            self.floor = variance_floor(usual, own)
            self.centres, self.units = [0.0] * self.lines, [1.0] * self.lines
            for line in range(self.lines if len(usual) else 0):
                self.centres[line], self.units[line] = _standard(self.scale(usual) if line else usual, own)
            # A profile from other rows may have a scale, though these are all alike.
            self.units = [max(self.units[0], math.sqrt(self.floor)), *(own or 1.0 for own in self.units[1:])]
        if not (self.floor > 1e-290 and self.units[0] < 1e145):
            raise InputError(f'The values of "{name}" are too large or too small to square. Rescale it.')
        raw = self._raw(values)
        self._mixing = self._orthogonal(raw, weights * ~self.is_wild)
        self.columns = aligned(self.width + self.fine, len(values))
        self.columns[:, : len(values)] = self._mixed(raw)
        self.held = np.zeros((0, self.width))  # each wild row's columns, at the nearest tame value
        if self.is_wild.any():
            self.held = self.at(np.clip(values[self.is_wild], *profile.tame))[: self.width].T

    @property
    def options(self) -> list[int]:
        """As bits, the columns of its scaled line, line, line with a step, and curve; or 0."""
        step = 0 if self.mass_column < 0 else 1 << self.mass_column
        curve = (1 << self.width) - 1 - (0 if self.blank_column < 0 else 1 << self.blank_column)
        return [2 | step if self.lines == 2 else 0, 1, step and 1 | step, curve if self.profile.knots else 0]

    def at(self, values: Floats) -> Floats:
        """Its columns at other values."""
        return self._mixed(self._raw(values))

    def curve(self, coefficients: Mapping[int, float], is_held: bool, is_doubted: bool) -> Curve:
        """The term that has these coefficients of its columns. Wild values may be held, or doubted."""
        weights = np.zeros(len(self._mixing))
        weights[[1 + column for column in coefficients]] = list(coefficients.values())
        constant, *raw = np.einsum("i,ij", weights, self._mixing).tolist()
        is_bent = max(coefficients) >= self.first_bend
        is_scaled = self.lines == 2 and 1 in coefficients
        scaled_slope = raw[1] / self.units[1] if is_scaled else 0.0
        knots, bends = self._spline(raw[self.first_bend :], max(coefficients)) if is_bent else ((), ())
        is_held &= bool(self.is_wild.any())
        has_step = self.mass_column in coefficients
        return Curve(
            centre=self.centres[0],
            slope=raw[0] / self.units[0],
            scale=self.scale if is_scaled else Scale(),
            height=constant - scaled_slope * self.centres[-1],
            scaled_slope=scaled_slope,
            knots=knots,
            bends=bends,
            mass=self.profile.mass if has_step or is_held or is_doubted else None,
            at_mass=constant + (raw[self.mass_column] if has_step else 0.0),
            blank=constant + (raw[self.blank_column] if self.blank_column >= 0 else 0.0),
            within=self.profile.tame if is_held else (),
            trusted=self.profile.tame if is_doubted else (),
        )

    @cached_property
    def _triples(self) -> list[tuple[float, ...]]:
        """The knots of each bend. With those of a curve, a fine curve's span the splines on all the knots."""
        knots = sorted(self.profile.knots)
        return [
            tuple(sorted((knots[0], knot, knots[-1]))) for knot in (*knots[1:-1], *self.profile.fine_knots)
        ]

    def _bends(self, scaled: Floats) -> list[Floats]:
        return [spline_columns(scaled, triple, triple[1:2])[0] for triple in self._triples]

    def _raw(self, values: Floats) -> Floats:
        """With a constant first."""
        is_blank, is_mass = np.isnan(values), values == self.profile.mass
        with np.errstate(over="ignore", invalid="ignore"):
            scaled = self.scale(np.where(is_blank | is_mass, self.centres[0], values))
            lines = [
                (own - self.centres[line]) / self.units[line]
                for line, own in enumerate([values, scaled][: self.lines])
            ]
            steps = [
                own
                for own, place in ((is_mass, self.mass_column), (is_blank, self.blank_column))
                if place >= 0
            ]
            raw: Floats = np.clip(
                [np.ones(len(values)), *lines, *steps, *self._bends(scaled)], -_LARGEST, _LARGEST
            )
        raw[1, is_blank] = raw[2 : 1 + self.lines, is_blank | is_mass] = 0
        raw[1 + self.first_bend :, is_blank | is_mass] = 0
        return np.nan_to_num(raw, copy=False)

    def _orthogonal(self, raw: Floats, weights: Floats) -> Floats:
        """The matrix that turns raw columns into final ones. Not by BLAS, whose threads may change it."""
        mixing, first = np.eye(len(raw)), 1 + self.first_bend
        if len(raw) > first:
            products = np.einsum("in,jn->ij", raw * (weights / weights.sum()), raw)
            products += np.diag(1e-11 * products.diagonal() + 1e-30)
            mixing[first:] = np.tril(np.linalg.inv(np.linalg.cholesky(products)))[first:]
        return mixing

    def _mixed(self, raw: Floats) -> Floats:
        first = 1 + self.first_bend
        return np.concatenate([raw[1:first], np.einsum("ij,jn->in", self._mixing[first:], raw)])

    def _spline(self, weights: list[float], last_column: int) -> tuple[tuple[float, ...], tuple[float, ...]]:
        """The knots and bends of the spline with these weights on the raw bends, found from its heights."""
        fine = self.profile.fine_knots if last_column >= self.width else ()
        knots = tuple(sorted(self.profile.knots + fine))
        places = np.array(knots[1:])
        heights = np.einsum("k,kn", weights, self._bends(places))
        return knots, tuple(
            np.linalg.lstsq(spline_columns(places, knots, knots[1:-1]).T, heights)[0].tolist()
        )


class WaveBasis(Basis):
    """A season's columns: the cosine and the sine of each harmonic.

    Where it has few phases, such as the hours of a day, its curve has a level for each.
    """

    def __init__(self, name: str, values: Floats, weights: Floats, period: float) -> None:
        super().__init__(name, values, weights, Profile())
        self._period, every = period, harmonics(values, period, FEW_PHASES)
        is_few = (phases := len(np.unique(values.round(6)))) <= FEW_PHASES
        most = min(phases - 1 if is_few else 2 * _CURVE, max(int(weights.sum()) // 4, 2))
        self._waves = np.flatnonzero(np.ptp(every, axis=1) > 1e-6)[:most] if most else np.zeros(1, np.intp)
        self.width = len(self._waves) if is_few else min(len(self._waves), _CURVE)
        self.fine, self.first_bend = len(self._waves) - self.width, min(self.width, 2)
        self.columns = aligned(len(self._waves), len(values))
        self.columns[:, : len(values)] = every[self._waves]
        self.held = np.zeros((0, self.width))

    @property
    def options(self) -> list[int]:
        counts = 2, _CURVE if self.width > 2 * _CURVE else 4, self.width
        one, some, every = ((1 << min(count, self.width)) - 1 for count in counts)
        return [0, one, some if one < some < every else 0, every if one < every else 0]

    def at(self, values: Floats) -> Floats:
        return harmonics(values, self._period, FEW_PHASES)[self._waves]

    def curve(self, coefficients: Mapping[int, float], is_held: bool, is_doubted: bool) -> Curve:
        waves = np.zeros(self._waves[max(coefficients)] + 1)
        waves[self._waves[list(coefficients)]] = list(coefficients.values())
        return Curve(period=self._period, waves=tuple(waves.tolist()))


def _standard(values: Floats, weights: Floats) -> tuple[float, float]:
    shares = weights / weights.sum()
    centre = float(np.einsum("i,i", values, shares))
    centre += float(np.einsum("i,i", values - centre, shares))  # what rounding left of a mean far from 0
    return centre, math.sqrt(np.einsum("i,i,i", values - centre, values - centre, shares))


def aligned(count: int, records: int) -> Floats:
    """Rows of zeros that each fill whole cache lines."""
    padded = -(-records // 8) * 8
    room = np.zeros(count * padded + 8)
    first = -room.ctypes.data // 8 % 8
    return room[first : first + count * padded].reshape(count, padded)
