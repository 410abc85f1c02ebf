"""What a family chose, and its fitted coefficients, in the table's own units.

A parent's values are numbers, with NaN for a gap, or the numbers of states. The arrays need only broadcast
against each other, to the shape `rows`, so that a parent that is the same in many samples is worked out once.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from fastbn._scores.flexible.noise import Noise
from fastbn._scores.flexible.profiles import spline_columns
from fastbn._scores.flexible.scales import Scale

Floats = NDArray[np.float64]
Values = Mapping[str, NDArray[Any]]
Shape = int | tuple[int, ...]
_Fit = TypeVar("_Fit")


def harmonics(phases: Floats, period: float, count: int) -> Floats:
    """Along a new first axis: the cosine and the sine of one turn a period, of two turns, and so on."""
    places = np.arange(count).reshape(-1, *[1] * np.ndim(phases))
    return np.asarray(np.cos((places // 2 + 1) * (phases * (2 * np.pi / period)) - places % 2 * (np.pi / 2)))


@dataclass(frozen=True)
class Curve:
    """What a parent's number x adds: `slope` (x - `centre`) + `height` + `scaled_slope` z + a spline in z.

    z is `scale`(x). The spline has one of `bends` for each of `knots`, which rise, but the first and last. At
    `mass`, `at_mass` stands in for all but the first part. A gap adds `blank`. Any other x is first held
    `within` two limits, if there are any. Outside the `trusted` ones it is taken for a mistake, and adds 0.

    A season adds only `waves`: a factor for each of the `harmonics` of its `period`.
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
    period: float = 0.0
    waves: tuple[float, ...] = ()

    @property
    def kind(self) -> str:
        """A line may be on the parent's own scale."""
        return "curve" if self.knots or self.waves else "line"

    def __call__(self, values: Floats) -> Floats:
        if self.waves:
            return np.asarray(
                np.einsum("k,k...", self.waves, harmonics(values, self.period, len(self.waves)))
            )
        if self.within:
            values = np.where(values == self.mass, values, np.clip(values, self.within[0], self.within[1]))
        z = self.scale(values) if self.scaled_slope or self.knots else values
        bent = self.height + self.scaled_slope * z
        if self.knots:
            columns = spline_columns(z.ravel(), self.knots, self.knots[1:-1])
            bent += np.einsum("k,kn->n", self.bends, columns).reshape(z.shape)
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

    def __call__(self, values: Values, rows: Shape) -> Floats:
        parts = sorted((term(values[name]) for name, term in self.terms.items()), key=np.size)
        return np.broadcast_to(sum(parts, self.intercept), rows)


@dataclass(frozen=True)
class ByConfiguration(Generic[_Fit]):
    """The `separate` fits, by the states of the parents `by`. Other configurations are `pooled`.

    The state of a number is 1 where it is blank, and otherwise 0.
    """

    pooled: _Fit
    by: tuple[str, ...] = ()
    separate: Mapping[tuple[int, ...], _Fit] = field(default_factory=dict)

    def split(self, values: Values, rows: int) -> list[tuple[_Fit, NDArray[np.intp], Values]]:
        """Each fit that some rows take, with those rows and their values. The arrays are flat."""
        if not self.separate:
            return [(self.pooled, np.arange(rows), values)]
        columns = map(values.__getitem__, self.by)
        keys = np.array([np.isnan(x) if x.dtype.kind == "f" else x for x in columns], np.uint16)
        order = np.lexsort(keys)
        groups = np.split(order, 1 + np.flatnonzero(np.diff(keys[:, order]).any(axis=0))) if rows else []
        fits = (self.separate.get(tuple(keys[:, own[0]].tolist()), self.pooled) for own in groups)
        return [
            (fit, own, {v: x[own] for v, x in values.items()}) for fit, own in zip(fits, groups, strict=True)
        ]

    def arrays(
        self, count: int, of_fit: Callable[[_Fit, Values, Shape], list[Any]], values: Values, rows: Shape
    ) -> list[Floats]:
        """So many arrays of the shape `rows`, with what each row's own fit gives."""
        if not self.separate:
            return [np.broadcast_to(array, rows) for array in of_fit(self.pooled, values, rows)]
        found = np.empty((count, np.prod(rows)))
        flat = {name: np.broadcast_to(x, rows).ravel() for name, x in values.items()}
        for fit, own, parents in self.split(flat, found.shape[1]):
            for whole, part in zip(found, of_fit(fit, parents, len(own)), strict=True):
                whole[own] = part
        return [whole.reshape(rows) for whole in found]


@dataclass(frozen=True)
class Spread:
    """A centre, and the factor on the noise: `blank_spread` in rows where a parent's number is blank."""

    predictor: Predictor
    spread: float
    blank_spread: float

    def __call__(self, values: Values, rows: Shape) -> list[Any]:
        spreads: Any = self.spread
        for name, term in self.predictor.terms.items() if self.blank_spread != self.spread else ():
            if isinstance(term, Curve):
                spreads = np.where(np.isnan(values[name]), self.blank_spread, spreads)
        return [self.predictor(values, rows), spreads]


@dataclass(frozen=True)
class RegressionForm:
    """`scale`(child) = centre + spread * noise. With normal noise, the spread is the standard deviation."""

    scale: Scale
    noise: Noise
    fits: ByConfiguration[Spread]
    parameters: int

    def centres_and_spreads(self, values: Values, rows: Shape) -> tuple[Floats, Floats]:
        centres, spreads = self.fits.arrays(2, Spread.__call__, values, rows)
        return centres, spreads

    def log_density(self, child: Floats, values: Values) -> Floats:
        centres, spreads = self.centres_and_spreads(values, shape_of(values))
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

    def log_odds(self, values: Values, rows: Shape) -> Floats:
        """An axis for `states`, and then the rows."""

        def of_fit(fit: tuple[Predictor, ...], parents: Values, own: Shape) -> list[Any]:
            return [0.0, *(predictor(parents, own) for predictor in fit)]

        return np.array(self.fits.arrays(len(self.states), of_fit, values, rows))

    def log_chances(self, values: Values, rows: Shape) -> Floats:
        """The rows, and then an axis for all the child's states."""
        odds = self.log_odds(values, rows)
        odds -= odds.max(axis=0)
        odds -= np.log(np.exp(odds).sum(axis=0) / (1 - sum(self.rare)))
        with np.errstate(divide="ignore"):
            found = np.add.outer(np.log(self.rare), np.zeros(rows))
        found[list(self.states)] = odds
        return np.moveaxis(found, 0, -1)

    def log_density(self, child: NDArray[np.integer], values: Values) -> Floats:
        rows = shape_of(values)
        return np.asarray(self.log_chances(values, rows)[(*np.indices(rows, sparse=True), child)])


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


def shape_of(values: Values) -> tuple[int, ...]:
    return np.broadcast_shapes(1, *{array.shape for array in values.values()})
