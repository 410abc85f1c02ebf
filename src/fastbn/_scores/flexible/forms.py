"""What a family chose, and its fitted coefficients, in the table's own units.

A parent's values are an array with one entry a row: numbers, with NaN for a gap, or the numbers of states.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from fastbn._scores.flexible.noise import Noise
from fastbn._scores.flexible.profiles import spline_columns
from fastbn._scores.flexible.scales import Scale

Floats = NDArray[np.float64]
Values = Mapping[str, NDArray[Any]]
_Fit = TypeVar("_Fit")


@dataclass(frozen=True)
class Curve:
    """What a parent's number x adds: `slope` (x - `centre`) + `height` + `scaled_slope` z + a spline in z.

    z is `scale`(x). The spline has one of `bends` for each of `knots`, which rise, but the first and last. At
    `mass`, `at_mass` stands in for all but the first part. A gap adds `blank`. Any other x is first held
    `within` two limits, if there are any. Outside the `trusted` ones it is taken for a mistake, and adds 0.
    """

    centre: float = 0.0
    slope: float = 0.0
    scale: Scale = field(default_factory=Scale)
    height: float = 0.0
    scaled_slope: float = 0.0
    knots: tuple[float, ...] = ()
    bends: tuple[float, ...] = ()
    mass: float | None = None
    at_mass: float = 0.0
    blank: float = 0.0
    within: tuple[float, ...] = ()
    trusted: tuple[float, ...] = ()

    @property
    def kind(self) -> str:
        """A line may be on the parent's own scale."""
        return "curve" if self.knots else "line"

    def __call__(self, values: Floats) -> Floats:
        if self.within:
            values = np.where(values == self.mass, values, np.clip(values, self.within[0], self.within[1]))
        z = self.scale(values)
        bent = self.height + self.scaled_slope * z
        if self.knots:
            bent += np.einsum("k,kn->n", self.bends, spline_columns(z, self.knots, self.knots[1:-1]))
        if self.mass is not None:
            bent[values == self.mass] = self.at_mass
        bent += self.slope * (values - self.centre)
        if self.trusted:
            bent[((values < self.trusted[0]) | (values > self.trusted[1])) & (values != self.mass)] = 0
        return np.where(np.isnan(values), self.blank, bent)


@dataclass(frozen=True)
class Shifts:
    """What each state of a discrete parent adds. A rare state has the mean of the others."""

    heights: tuple[float, ...]
    kind = "levels"

    def __call__(self, states: NDArray[np.integer]) -> Floats:
        return np.take(self.heights, states)


@dataclass(frozen=True)
class Predictor:
    """An intercept, and a term for each parent that it uses."""

    intercept: float
    terms: Mapping[str, Curve | Shifts]

    def __call__(self, values: Values, rows: int) -> Floats:
        return sum((term(values[name]) for name, term in self.terms.items()), np.full(rows, self.intercept))


@dataclass(frozen=True)
class ByConfiguration(Generic[_Fit]):
    """The `separate` fits, by the states of the discrete parents `by`. Other configurations are `pooled`."""

    pooled: _Fit
    by: tuple[str, ...] = ()
    separate: Mapping[tuple[int, ...], _Fit] = field(default_factory=dict)

    def split(self, values: Values, rows: int) -> list[tuple[_Fit, NDArray[np.intp], Values]]:
        """Each fit that some rows take, with those rows and their values."""
        if not self.separate:
            return [(self.pooled, np.arange(rows), values)]
        keys, places = np.unique(np.stack([values[name] for name in self.by], 1), axis=0, return_inverse=True)
        order = np.argsort(places, kind="stable")
        groups = np.split(order, np.searchsorted(places[order], np.arange(1, len(keys))))
        return [
            (self.separate.get(tuple(key), self.pooled), own, {name: x[own] for name, x in values.items()})
            for key, own in zip(keys.tolist(), groups, strict=False)
        ]


@dataclass(frozen=True)
class Spread:
    """A centre, and the factor on the noise: `blank_spread` in rows where a parent's number is blank."""

    predictor: Predictor
    spread: float
    blank_spread: float


@dataclass(frozen=True)
class RegressionForm:
    """`scale`(child) = centre + spread * noise. With normal noise, the spread is the standard deviation."""

    scale: Scale
    noise: Noise
    fits: ByConfiguration[Spread]
    parameters: int

    def centres_and_spreads(self, values: Values, rows: int) -> tuple[Floats, Floats]:
        centres, spreads = np.empty((2, rows))
        for fit, own, parents in self.fits.split(values, rows):
            numbers = [parents[name] for name, term in fit.predictor.terms.items() if isinstance(term, Curve)]
            centres[own] = fit.predictor(parents, len(own))
            spreads[own] = np.where(np.isnan(numbers).any(axis=0), fit.blank_spread, fit.spread)
        return centres, spreads

    def log_density(self, child: Floats, values: Values) -> Floats:
        centres, spreads = self.centres_and_spreads(values, len(child))
        noise = (self.scale(child) - centres) / spreads
        found: Floats = self.noise.log_density(noise) - np.log(spreads) + self.scale.log_slope(child)
        return found


@dataclass(frozen=True)
class LogisticForm:
    """A fit has the log odds of each of `states` against the first. Those share what the `rare` states leave.

    `rare` has a chance for every state of the child: its share of the rows, or 0 if it is in `states`.
    """

    states: tuple[int, ...]
    rare: tuple[float, ...]
    fits: ByConfiguration[tuple[Predictor, ...]]
    parameters: int

    def log_chances(self, values: Values, rows: int) -> Floats:
        """Rows by states."""
        odds = np.zeros((rows, len(self.states)))
        for fit, own, parents in self.fits.split(values, rows):
            for place, predictor in enumerate(fit, 1):
                odds[own, place] = predictor(parents, len(own))
        with np.errstate(divide="ignore"):
            found: Floats = np.tile(np.log(self.rare), (rows, 1))
        found[:, self.states] = odds - np.logaddexp.reduce(odds, 1, keepdims=True) + np.log1p(-sum(self.rare))
        return found

    def log_density(self, child: NDArray[np.integer], values: Values) -> Floats:
        return np.take_along_axis(self.log_chances(values, len(child)), child[:, None], 1)[:, 0]


@dataclass(frozen=True)
class PointMassForm:
    """The child is `value` in state 1 of `chance`, and else follows `rest`."""

    value: float
    chance: LogisticForm
    rest: RegressionForm

    @property
    def parameters(self) -> int:
        return self.chance.parameters + self.rest.parameters

    def log_density(self, child: Floats, values: Values) -> Floats:
        """At `value` it is the log of a probability."""
        is_mass = child == self.value
        rest = np.where(is_mass, 0, self.rest.log_density(child, values))
        return self.chance.log_density(is_mass.astype(np.intp), values) + rest


Form = RegressionForm | LogisticForm | PointMassForm
