"""A node that is fitted to predict: a shrunk sum of terms in all its parents, perhaps by the states of one.

It is an ordinary flexible node. See Wood, "Generalized additive models" (2017), for the kind of model.
"""

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from fastbn._data.coded import CodedTable
from fastbn._data.columns.rounding import FEWEST_ROWS
from fastbn._estimators import shrinkage, terms
from fastbn._estimators.shrinkage import Shrunk
from fastbn._model.normal import Floats
from fastbn._model.support import Support
from fastbn._scores.flexible.forms import (
    ByConfiguration,
    Form,
    LogisticForm,
    PointMassForm,
    Predictor,
    RegressionForm,
    Spread,
)
from fastbn._scores.flexible.noise import Noise
from fastbn._scores.flexible.profiles import profile_of
from fastbn._scores.flexible.sample import MOST_CLASSES
from fastbn._scores.flexible.scales import Scale, power_scale

_MOST_KNOTS = 32
_MOST_GROUPS, _FEWEST_IN_GROUP = 6, 20  # states that get a fit of their own, and the rows of each
_WAVES_IN_GROUP = 3  # the slowest, by which a group's curve may differ
_LEAST_EVIDENCE = 1.0
_NORMALS, _CHANCES = np.polynomial.hermite_e.hermegauss(15)

Blocks = list[tuple[Hashable, str]]


@dataclass(frozen=True, eq=False)
class Additive:
    """`predictions` are each row's from the other rows: a mean, or the log of its own class's chance."""

    form: Form
    predictions: Floats


class Design:
    """The columns of some parents in all the rows of a table. Curves and groups keep them to about `most`."""

    def __init__(self, data: CodedTable, parents: Sequence[str], most: int) -> None:
        self._most = most
        self.weights = np.ones(data.codes.shape[1]) if data.weights is None else data.weights
        codes, numbers = dict(zip(data.variables, data.codes, strict=True)), data.numbers.keys() & parents
        knots = min(round(data.rows ** (1 / 3)), _MOST_KNOTS, most // (2 * len(parents)))
        self._features = {
            name: terms.of_numbers(data.numbers[name], self.weights, knots)
            if name in numbers
            else terms.of_labels(codes[name], data.codings[name], self.weights)
            for name in parents
        }
        self._labels = {name: codes[name] for name in parents if name not in numbers}
        own = [(name, kind) for name, feature in self._features.items() for kind in feature.kinds]
        self.blocks: Blocks = list(own)
        self.columns = np.concatenate([[0 * self.weights + 1], *(f.columns for f in self._features.values())])
        self._is_simple = np.array(
            [own[:k].count(b) < _WAVES_IN_GROUP or b[1] != "wave" for k, b in enumerate(own)]
        )

    def fitted(
        self, fit: Callable[[Floats, Blocks], Shrunk], weights: Floats, plain: Shrunk
    ) -> tuple[Shrunk, ByConfiguration[Floats]]:
        """The `plain` fit, or one by the states of a label; and the coefficients of the plain columns."""
        options = [(shrinkage.evidence_for(own, plain, weights), k) for k, (*_, own) in self._splits(weights)]
        if not options or max(options)[0] < _LEAST_EVIDENCE:
            return plain, ByConfiguration(plain.coefficients)
        name = max(options)[1]
        states, places, extra = next(own for _, own in self._splits(weights, name))
        blocks: Blocks = [(self.blocks[k - 1], "by group") for _ in states for k in places]
        split = fit(np.r_[self.columns, extra], self.blocks + blocks)
        pooled, changes = np.split(split.coefficients, [len(self.columns)], axis=1)
        separate: dict[tuple[int, ...], Floats] = {(state,): pooled.copy() for state in states}
        for own, change in zip(separate.values(), np.split(changes, len(states), axis=1), strict=True):
            own[:, places] += change
        return split, ByConfiguration(pooled, (name,), separate)

    def predictor(self, coefficients: Floats, shift: float = 0.0) -> Predictor:
        ends = np.cumsum([1, *(len(feature.kinds) for feature in self._features.values())])
        intercept, *parts, _ = np.split(coefficients, ends)
        found = {
            name: own.term(part) for (name, own), part in zip(self._features.items(), parts, strict=True)
        }
        return Predictor(float(intercept[0] + shift), found)

    def _splits(
        self, weights: Floats, only: str | None = None
    ) -> Iterator[tuple[str, tuple[list[int], NDArray[np.intp], Floats]]]:
        """For each label that can split the rows: its states, the columns that may differ, their copies."""
        for name, codes in self._labels.items():
            states = np.flatnonzero(np.bincount(codes, weights) >= _FEWEST_IN_GROUP).tolist()
            places = 1 + np.flatnonzero(self._is_simple & [block[0] != name for block in self.blocks])
            fits = 0 < len(states) * len(places) <= self._most - len(self.columns)
            if only in (None, name) and 1 < len(states) <= _MOST_GROUPS and fits:
                yield (
                    name,
                    (states, places, np.concatenate([self.columns[places] * (codes == s) for s in states])),
                )


def for_class(design: Design, child: NDArray[Any], arity: int) -> Additive | None:
    """None unless between two and `MOST_CLASSES` classes have enough rows."""
    counts = np.bincount(child, design.weights, arity)
    states = np.flatnonzero(counts > FEWEST_ROWS - 1e-9)
    if not 2 <= len(states) <= MOST_CLASSES:
        return None
    seen, rare = child == states[:, np.newaxis], counts / counts.sum()
    weights, rare[states] = design.weights * seen.any(axis=0), 0

    def fit(columns: Floats, blocks: Blocks) -> Shrunk:
        return shrinkage.of_class(columns, blocks, seen, weights)

    def odds(own: Floats) -> tuple[Predictor, ...]:
        return tuple(map(design.predictor, own if len(own) == 1 else own[1:] - own[0]))

    found, fits = design.fitted(fit, weights, fit(design.columns, design.blocks))
    logs = np.sum(shrinkage.log_chances(found.held_out) * seen, axis=0) + math.log1p(-rare.sum())
    form = LogisticForm((*states.tolist(),), (*rare.tolist(),), _mapped(fits, odds), round(found.freedom))
    return Additive(form, np.where(seen.any(axis=0), logs, np.log(rare[child] + 1e-300)))


def for_number(design: Design, y: Floats, support_of: Callable[[float | None, Scale], Support]) -> Additive:
    """On the scale where its mean errs least. It keeps a point mass, unless that errs clearly more."""
    weights, mass = design.weights, profile_of(y, design.weights).mass
    plain = _regression(design, y, weights, partial(support_of, None))
    if mass is None or (chance := for_class(design, (y == mass).astype(np.intp), 2)) is None:
        return plain
    others = np.where(y == mass, y[y != mass][0], y)
    rest = _regression(design, others, weights * (y != mass), partial(support_of, mass))
    shares = np.where(y == mass, np.exp(chance.predictions), -np.expm1(chance.predictions))
    means, parts = shares * mass + (1 - shares) * rest.predictions, cast(Any, (chance.form, rest.form))
    excess = (means - y) ** 2 - (plain.predictions - y) ** 2
    is_worse = weights @ excess > 2 * math.sqrt(weights @ excess**2)
    return plain if is_worse else Additive(PointMassForm(mass, *parts), means)


def _regression(
    design: Design, y: Floats, weights: Floats, support_of: Callable[[Scale], Support]
) -> Additive:
    def standard(scale: Scale) -> tuple[Floats, float, float]:
        centre = float(np.average(z := scale(y), weights=weights))
        unit = math.sqrt(np.average((z - centre) ** 2, weights=weights)) or 1.0
        return (z - centre) / unit, centre, unit

    def means(scale: Scale, found: Shrunk) -> Floats:
        _, centre, unit = standard(scale)
        points = np.add.outer(found.held_out[0], math.sqrt(found.variance) * _NORMALS)
        values = support_of(scale).floored(scale.inverse(centre + unit * points))
        return np.asarray(values @ (_CHANCES / _CHANCES.sum()))

    mean, ends = float(np.average(y, weights=weights)), np.array([y.min(), y.max()])
    scales = [
        Scale(),
        *(power_scale(power, mean, ends) for power in (0.5, 0.0) if 1e-50 * ends[1] < ends[0] > 0),
    ]
    plains = {
        own: shrinkage.of_number(design.columns, design.blocks, standard(own)[0], weights) for own in scales
    }
    scale = min(scales, key=lambda own: weights @ (means(own, plains[own]) - y) ** 2)
    z, centre, unit = standard(scale)
    found, fits = design.fitted(partial(shrinkage.of_number, y=z, weights=weights), weights, plains[scale])
    sd = unit * math.sqrt(found.variance)
    spreads = _mapped(fits, lambda own: Spread(design.predictor(unit * own[0], centre), sd, sd))
    return Additive(RegressionForm(scale, Noise(), spreads, round(found.freedom) + 1), means(scale, found))


def _mapped(fits: ByConfiguration[Floats], change: Callable[[Floats], Any]) -> ByConfiguration[Any]:
    return ByConfiguration(change(fits.pooled), fits.by, {k: change(own) for k, own in fits.separate.items()})
