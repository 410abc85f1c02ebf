"""A continuous variable that, on its own scale, is a sum of lines, curves and levels, plus shaped noise."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from fastbn._data.coding import Coding
from fastbn._model.nodes.coefficients import Columns
from fastbn._model.nodes.conditional import Parameter
from fastbn._model.nodes.flexible import FamilyRows, FlexibleNode, where_it_holds
from fastbn._model.nodes.refitting import noise_scores, refitted_regression, shares_of
from fastbn._model.nodes.section import Residuals, Section
from fastbn._model.nodes.values import Values
from fastbn._model.normal import Floats
from fastbn._model.regression import Regression
from fastbn._scores.flexible.forms import ByConfiguration, Curve, RegressionForm, shape_of
from fastbn._scores.flexible.noise import Noise
from fastbn._scores.flexible.scales import Scale
from fastbn._scores.gaussian.floor import variance_floor

_MOST_LINES = 1 << 16  # configurations, above which it is sampled although it is linear
_QUARTILE, _FENCE = 0.7, 12  # about that of a normal or Student variable; and in steps to the nearer one
_POINTS = 21  # that stand for the noise


@dataclass(frozen=True, eq=False, repr=False)
class CurvedNode(FlexibleNode):
    form: RegressionForm

    kind = "regression"
    key = "flexible"
    form_class = RegressionForm
    is_continuous = True

    @property
    def scale(self) -> str:
        return self.form.scale.name

    @property
    def noise(self) -> str:
        return self.form.noise.name

    def draw(self, values: Values, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
        at, degrees = self._at(values), self.form.noise.degrees
        drawn = at(rng.standard_t(degrees, shape) if degrees else rng.standard_normal(shape))
        return np.clip(drawn, *self._limits(at, values.codings[self.variable]))

    def limits(self, values: Values) -> tuple[Any, Any]:
        return self._limits(self._at(values), values.codings[self.variable])

    def _words(self, *, plain: bool) -> str:
        scale = [f"{self.scale} scale"] * (self.scale != "identity")
        noise = [self.noise + " noise" * ("tails" not in self.noise)] * (plain or self.noise != "normal")
        return "; ".join([*scale, *self._term_words(plain=plain), *noise])

    def linear(self) -> Regression | None:
        return self._line

    def scale_of(self, member: str) -> Scale | None:
        return (
            self.form.scale
            if member == self.variable and self.scale != "identity"
            else super().scale_of(member)
        )

    def section(self, member: str, grid: Floats, values: Values, rows: int) -> Section:
        scale, noise = self.form.scale, self.form.noise
        if member == self.variable:
            centres, spreads = self.form.centres_and_spreads(self._columns(values), rows)
            middle = scale(grid[len(grid) // 2])
            own = Residuals(
                scale(grid)[np.newaxis] - middle, 0, (middle - centres) / spreads, 1 / spreads, noise
            )
            return Section(-np.log(spreads), scale.log_slope(grid), [own])
        parents, places, moves = self._moves(self.form.fits, member, grid, values, rows)
        (centres, spreads), child = (
            self.form.centres_and_spreads(parents, rows),
            values.numbers[self.variable],
        )
        own = Residuals(moves[:, 0], places, (scale(child) - centres) / spreads, -1 / spreads, noise)
        return Section(scale.log_slope(child) - np.log(spreads), 0, [own])

    def gradient(self, values: Values, weights: Floats) -> dict[Parameter, float]:
        form, parents, found = self.form, self._columns(values), {}
        centres, spreads = form.centres_and_spreads(parents, len(weights))
        residuals = (form.scale(values.numbers[self.variable]) - centres) / spreads
        by_centre, by_spread = (weights * own for own in noise_scores(form.noise, residuals))
        by = [name for name in form.fits.by if self.arities[name]]
        for key, fit, rows, given in shares_of(form.fits, parents, len(weights)):
            if any(key) and not by:  # it is for blank numbers, which no question has
                continue
            sums = self._sums([fit.predictor], (by_centre / spreads)[np.newaxis, rows], given, values.codings)
            for _, name, total in (*sums, (0, "spread", float(by_spread[rows].sum() / fit.spread))):
                found[where_it_holds(by, key, values.codings, name)] = total
        return found

    def _at(self, values: Values) -> Callable[[Any], Floats]:
        """Its value, given its parents, as a function of the normal or Student variable behind its noise."""
        form, parents = self.form, self._columns(values)
        centres, spreads = form.centres_and_spreads(parents, shape_of(parents))
        return lambda base: form.scale.inverse(centres + spreads * form.noise.from_base(base))

    def _limits(self, at: Callable[[Any], Floats], coding: Coding) -> tuple[Any, Any]:
        """A tail is not followed where it is both outside the data and far from the median.

        No row vouches for it there, yet it would rule the mean: Student noise on a log scale has none.
        """
        if coding.span is None or (self.form.noise == Noise() and self.form.scale.power >= 0):
            return -math.inf, math.inf
        median = at(0.0)
        reach = _FENCE * np.minimum(median - at(-_QUARTILE), at(_QUARTILE) - median)
        return np.minimum(median - reach, coding.span[0]), np.maximum(median + reach, coding.span[1])

    @cached_property
    def _line(self) -> Regression | None:
        form, numbers = self.form, self._numbers
        switches = [parent for parent in self.parents if self.arities[parent]]
        shape = [self.arities[parent] for parent in switches]
        curves = (term for _, term in self._terms() if isinstance(term, Curve))
        if (
            (form.scale, form.noise) != (Scale(), Noise())
            or any(
                t != Curve(t.centre, t.slope, height=t.height, at_mass=t.at_mass, blank=t.blank)
                for t in curves
            )
            or math.prod(max(arity, 2) for arity in shape) > _MOST_LINES
        ):
            return None
        count = math.prod(shape)
        zeros: dict[str, Any] = dict.fromkeys(numbers, np.zeros(count))
        zeros |= zip(switches, np.indices(shape).reshape(len(shape), count), strict=True)
        intercept, sd = (own.reshape(shape) for own in form.centres_and_spreads(zeros, count))
        weights = np.empty((count, len(numbers)))
        for fit, rows, _ in form.fits.split(zeros, count):
            weights[rows] = [getattr(fit.predictor.terms.get(parent), "slope", 0) for parent in numbers]
        arrays = intercept, weights.reshape(*shape, len(numbers)), sd
        for array in arrays:
            array.flags.writeable = False
        return Regression(tuple(switches), tuple(numbers), *arrays)

    def _fits(self) -> Sequence[ByConfiguration[Any]]:
        return [self.form.fits]

    def _with_fits(self, fits: Sequence[ByConfiguration[Any]]) -> RegressionForm:
        return replace(self.form, fits=fits[0])

    def _refitted(self, rows: FamilyRows) -> RegressionForm:
        child, parents = rows.values.numbers[self.variable], self._columns(rows.values)
        if not rows.weights.any():
            return self.form
        return refitted_regression(
            self.form, child, parents, rows.weights, variance_floor(child, rows.weights)
        )

    def _outcomes(self, parents: Columns, rows: int) -> tuple[Floats, Floats]:
        """By the trapezoid rule, in a variable in which the noise's tails fall off fast."""
        noise, (centres, spreads) = self.form.noise, self.form.centres_and_spreads(parents, rows)
        angles = np.linspace(-1, 1, _POINTS) * (2.4 + (9 / noise.degrees if noise.degrees else 0))
        chances = np.exp(Noise(degrees=noise.degrees).log_density(np.sinh(angles))) * np.cosh(angles)
        scaled = centres[:, np.newaxis] + np.outer(spreads, noise.from_base(np.sinh(angles)))
        return self.form.scale.inverse(scaled), np.tile(chances / chances.sum(), (rows, 1))

    def _levels(self, parents: Columns, rows: int, coding: Coding) -> Floats:
        return self.form.centres_and_spreads(parents, rows)[0] / self.form.fits.pooled.spread
