"""An effect by adjustment for a given set of variables, with its standard error.

Each record scores m(b, w) - m(a, w) + r (y - m(x, w)), where m is the outcome's cross-fitted mean and r is
the representer: Chernozhukov and others, "Double/debiased machine learning for treatment and structural
parameters" (2018). For labels, r starts as one over the chance of the record's own value. For numbers it
starts at 0, so that the curve is standardised. It is then moved as little as will make the mean score blind
to small errors in m: Chernozhukov, Newey and Singh, "Automatic debiased machine learning of causal and
structural effects" (2022).
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit

from fastbn._analysis.effects.cohort import FEWEST_ROWS, Cohort, Mask
from fastbn._analysis.effects.contrast import Contrast
from fastbn._analysis.effects.folds import CrossFit
from fastbn._analysis.effects.intervals import standard_error
from fastbn._analysis.effects.terms import Terms
from fastbn._data.coded import CodedTable
from fastbn._runtime.errors import InputError
from fastbn._runtime.wording import counted, quoted
from fastbn._runtime.workers import Workers
from fastbn._scores.flexible.forms import Floats, Values
from fastbn._scores.gaussian.statistics import sums_of_products

PLAUSIBLE = 0.1  # a value is so for a row in which its chance is at least this share of its mean chance

_NEAR = 0.25  # standard deviations of the cause
_FEWEST_IN_ARM, _FEWEST_FOR_OWN_MODEL = 2, 30  # rows with one value of the cause
_HIGHEST_FLOOR = 0.1  # on a row's chance of its own value
_ROWS_A_DIRECTION = 10
_BENDS_BESIDE_A_LINE = 2
_LEAST_SPREAD = 0.25  # of a number, as a share of the usual
_LEAST_VARIANCE = 0.002  # of a Boolean


class Estimate(NamedTuple):
    """A hidden cause's bias is `bias_unit` times a function of the variance that it explains."""

    size: float
    error: float
    degrees: float
    overlap: float
    bias_unit: float
    rows: float


class Adjusted(NamedTuple):
    """`groups` are by the states of `by`. Those with too few rows are absent."""

    whole: Estimate
    groups: Mapping[int, Estimate]
    notes: Sequence[str]


@dataclass(frozen=True)
class Estimator:
    contrast: Contrast
    by: str | None
    is_linear: bool
    seed: int

    def __call__(self, data: CodedTable, workers: Workers) -> Adjusted:
        """It adjusts for all the table's variables but the cause and the outcome."""
        cohort = Cohort.of(data, self.contrast, self.is_linear, self.seed, workers)
        kind = _Numbers if self.contrast.cause in data.numbers else _Labels
        if lack := kind.lack(cohort, self.contrast, np.ones(len(cohort.counts), bool)):
            raise InputError(lack)
        fit = kind(cohort, self.contrast, self.is_linear, workers)

        def estimate(chosen: Mask) -> Estimate:
            weights, residuals = cohort.weights[chosen], (cohort.outcome - fit.fitted)[chosen]
            representer = fit.representer(chosen)
            scores = fit.differences[chosen] + representer * residuals
            size, overlap, *squares = (
                float(np.average(own, weights=weights))
                for own in (scores, fit.is_plausible(chosen), residuals**2, representer**2)
            )
            counts, places = cohort.counts[chosen], cohort.places[chosen]
            error = standard_error((scores - size) * weights / weights.sum(), counts, places, data.series)
            return Estimate(size, *error, overlap, math.sqrt(math.prod(squares)), float(counts.sum()))

        groups = {}
        if self.by is not None:
            states = data.codes[data.variables.index(self.by)][cohort.places]
            for state in np.unique(states[states < len(data.codings[self.by].labels)]).tolist():
                if not kind.lack(cohort, self.contrast, states == state):
                    groups[state] = estimate(states == state)
        return Adjusted(estimate(np.ones(len(cohort.counts), bool)), groups, cohort.notes)


class _Labels:
    """Doubly robust. Each value's mean blends a model of its own rows with one of both values' rows."""

    @staticmethod
    def lack(cohort: Cohort, contrast: Contrast, chosen: Mask) -> str:
        for setting, label in zip(contrast.settings, contrast.values, strict=True):
            if (
                rows := cohort.counts[chosen & (cohort.values[contrast.cause] == setting)].sum()
            ) < _FEWEST_IN_ARM:
                return (
                    f"{quoted(contrast.cause)} is {quoted(str(label))} in {counted(rows, 'row')} with the "
                    f"outcome seen, which is too few to compare. Each value needs {_FEWEST_IN_ARM}."
                )
        return ""

    def __init__(self, cohort: Cohort, contrast: Contrast, is_linear: bool, workers: Workers) -> None:
        cause, outcome, weights = contrast.cause, cohort.outcome, cohort.weights
        self._cohort = cohort
        self._arms = arms = [cohort.values[cause] == setting for setting in contrast.settings]
        terms = Terms({**cohort.values, cause: arms[1].astype(np.uint16)}, weights, is_linear)

        def fitted(child: NDArray[Any], used: Mask | bool = True) -> Floats:
            return CrossFit(terms, cohort.folds, child, cohort.covariates, workers, used).means(terms.values)

        def pooled() -> list[Floats]:
            both = CrossFit(terms, cohort.folds, outcome, terms.values, workers, arms[0] | arms[1], cause)
            return [both.means({**terms.values, cause: np.full(len(weights), k, np.uint16)}) for k in (0, 1)]

        def chances() -> list[Floats]:
            second = fitted(arms[1])
            return [1 - second if (arms[0] | arms[1]).all() else fitted(arms[0]), second]

        def own(arm: Mask) -> Floats | None:
            return fitted(outcome, arm) if cohort.counts[arm].sum() >= _FEWEST_FOR_OWN_MODEL else None

        jobs: list[Callable[[], Any]] = [pooled, chances, lambda: own(arms[0]), lambda: own(arms[1])]
        shared, self._chances, *separate = workers.map(lambda job: job(), jobs)
        # A wild cell in a covariate must not carry a mean far outside all that was seen.
        low, high = float(outcome.min()), float(outcome.max())
        self._means = [
            np.clip(_blend(both, alone, outcome, weights * arm), 2 * low - high, 2 * high - low)
            for arm, both, alone in zip(arms, shared, separate, strict=True)
        ]
        self.differences: Floats = self._means[1] - self._means[0]
        self.fitted: Floats = np.where(arms[1], self._means[1], np.where(arms[0], self._means[0], outcome))

    def representer(self, chosen: Mask) -> Floats:
        weights = self._cohort.weights[chosen]
        rows, signed = weights.sum(), []
        for whole_arm, chances, means in zip(self._arms, self._chances, self._means, strict=True):
            arm, chance, mean = whole_arm[chosen], chances[chosen], means[chosen]
            share = weights[arm].sum() / rows
            # A tiny chance is mostly the model's error. The balance makes up for what the floor takes.
            floor = min(2 * share, 1) * min(1 / math.cbrt(rows), _HIGHEST_FLOOR)
            start = arm / np.maximum(chance, floor)
            start /= np.average(start, weights=weights)
            directions = np.array([np.ones(len(arm)), mean, logit(np.clip(chance, 1e-3, 1 - 1e-3))])
            directions = directions[: 1 + int(share * rows) // _ROWS_A_DIRECTION]
            directions[1:] -= np.average(directions[1:], 1, weights)[:, None]
            signed.append(_balanced(start, directions * arm, directions, weights, 1.0))
        return signed[1] - signed[0]

    def is_plausible(self, chosen: Mask) -> Mask:
        return _are_plausible([chances[chosen] for chances in self._chances], self._cohort.weights[chosen])


class _Numbers:
    """The standardised curve. It is made blind to errors in every term that predicts the outcome or the
    cause, and in two bends even where the outcome chose a line in the cause, so that the interval allows
    for a curve too slight to pay its way.
    """

    @staticmethod
    def lack(cohort: Cohort, contrast: Contrast, chosen: Mask) -> str:
        if cohort.counts[chosen].sum() >= FEWEST_ROWS and np.ptp(cohort.values[contrast.cause][chosen]):
            return ""
        return (
            f"{quoted(contrast.cause)} has one value in all the rows that can be used, so it shows no effect."
        )

    def __init__(self, cohort: Cohort, contrast: Contrast, is_linear: bool, workers: Workers) -> None:
        cause, values, weights = contrast.cause, cohort.values, cohort.weights
        self._cohort, self._contrast = cohort, contrast
        terms = Terms(values, weights, is_linear)
        jobs = [(cohort.outcome, list(values), cause), (values[cause], list(cohort.covariates), None)]
        outcome, exposure = workers.map(
            lambda job: CrossFit(terms, cohort.folds, job[0], job[1], workers, kept=job[2], may_rescale=True),
            jobs,
        )
        self._densities = [exposure.densities(setting, values) for setting in contrast.settings]
        worlds = [values, *({**values, cause: np.full(len(weights), own)} for own in contrast.settings)]
        self.fitted, *means = (outcome.means(world) for world in worlds)
        self.differences: Floats = means[1] - means[0]

        basis, chosen = terms.bases[cause], dict(outcome.choice.widths)
        for name, knots in outcome.knots.items():
            if knots:
                chosen[name] = max(chosen[name], terms.bases[name].first_bend + knots - 2)
        is_bent = outcome.knots.get(cause, 0) > 0
        width = chosen[cause] if is_bent else basis.first_bend + _BENDS_BESIDE_A_LINE
        ends = *basis.profile.tame, *contrast.settings
        others = {
            name: max(chosen.get(name, 0), exposure.choice.widths.get(name, 0)) for name in cohort.covariates
        }
        fixed = [terms.columns(name)[:own] for name, own in others.items() if own]
        fixed += exposure.choice.multiplied(values)
        slopes: Callable[[Floats], Floats] = _variances if cohort.outcome.dtype == np.bool_ else np.ones_like
        if is_curved := cohort.outcome.dtype != np.bool_ and not outcome.is_additive:
            slopes = _spreads(self.fitted, np.abs(cohort.outcome - self.fitted), weights)

        def directions(world: Values, mean: Floats) -> Floats:
            """In which the mean moves when a coefficient does."""
            own = basis.at(np.clip(world[cause], min(ends), max(ends)))[:width]
            columns = np.vstack([np.ones(len(mean)), own, *outcome.choice.multiplied(world), *fixed])
            return np.asarray(columns * slopes(mean))

        self._directions = directions(values, self.fitted)
        self._wanted = directions(worlds[2], means[1]) - directions(worlds[1], means[0])
        self._precisions = 1 / slopes(self.fitted) ** (2 if is_curved else 1)

    def representer(self, chosen: Mask) -> Floats:
        weights, precisions = self._cohort.weights[chosen], self._precisions[chosen]
        directions, wanted = self._directions[:, chosen], self._wanted[:, chosen]
        return _balanced(np.zeros(len(weights)), directions, wanted, weights, precisions)

    def is_plausible(self, chosen: Mask) -> Mask:
        is_near = are_near(self._cohort.values[self._contrast.cause][chosen], self._contrast.settings)
        return (
            _are_plausible([own[chosen] for own in self._densities], self._cohort.weights[chosen]) & is_near
        )


def are_near(numbers: Floats, settings: Sequence[float]) -> bool:
    """Whether some row lies near to each of the settings."""
    return all(np.abs(numbers - setting).min() <= _NEAR * numbers.std() for setting in settings)


def _are_plausible(chances: Sequence[Floats], weights: Floats) -> Mask:
    first, second = (own >= PLAUSIBLE * np.average(own, weights=weights) for own in chances)
    return np.asarray(first & second)


def _blend(shared: Floats, own: Floats | None, outcome: Floats, weights: Floats) -> Floats:
    """The mix of two cross-fitted means that errs least."""
    if own is None or not (spread := np.sum(weights * (own - shared) ** 2)):
        return shared
    share = float(np.sum(weights * (outcome - shared) * (own - shared)) / spread)
    return shared + min(max(share, 0), 1) * (own - shared)


def _balanced(
    start: Floats, directions: Floats, wanted: Floats, weights: Floats, precisions: Floats | float
) -> Floats:
    """The r nearest to `start` for which r * directions has the weighted sums of `wanted`, if any has."""
    lacking = np.einsum("kn,n", wanted - directions * start, weights)
    sums = sums_of_products(np.ascontiguousarray(directions.T), weights * precisions)
    units = 1 / np.sqrt(np.where(sums.diagonal() > 0, sums.diagonal(), np.inf))
    inverse = np.linalg.pinv(sums * np.outer(units, units), 1e-9, hermitian=True)
    found: Floats = start + precisions * np.einsum("kn,k", directions, units * (inverse @ (units * lacking)))
    return found


def _variances(chances: Floats) -> Floats:
    return np.maximum(chances * (1 - chances), _LEAST_VARIANCE)


def _spreads(means: Floats, sizes: Floats, weights: Floats) -> Callable[[Floats], Floats]:
    """A residual's size, as a line in the mean. On another scale, a coefficient moves a mean by as much."""
    usual, centre = np.average(sizes, weights=weights), np.average(means, weights=weights)
    spread = np.sum(weights * (means - centre) ** 2)
    slope = np.sum(weights * (means - centre) * sizes) / max(spread * usual, 1e-300)
    return lambda mean: np.maximum(1 + slope * (mean - centre), _LEAST_SPREAD)
