"""A flexible form's likeliest coefficients, with its scale, its knots and its noise held as chosen."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from fastbn._model.nodes.coefficients import ENOUGH, Columns, Moves
from fastbn._model.normal import Floats
from fastbn._scores.flexible.forms import (
    ByConfiguration,
    LogisticForm,
    Predictor,
    RegressionForm,
    Spread,
)
from fastbn._scores.flexible.noise import Noise

_Fit = TypeVar("_Fit")

_STEP = 1e-5  # of a central difference
_RIDGE = 0.01  # in rows, on a change of log odds: it keeps them finite where classes are separated


def noise_scores(noise: Noise, residuals: Floats) -> tuple[Floats, Floats]:
    """The derivatives of the log density by the centre, in spreads, and by the log of the spread."""
    step = _STEP * (1 + abs(residuals))
    fall = (noise.log_density(residuals - step) - noise.log_density(residuals + step)) / (2 * step)
    return fall, fall * residuals - 1


def refitted_regression(
    form: RegressionForm, child: Floats, parents: Columns, weights: Floats, floor: float
) -> RegressionForm:
    """At the maximum of the likelihood. `floor` is the least variance of the child, in its own units."""

    def refit(fit: Spread, rows: NDArray[np.intp], given: Columns) -> Spread:
        alone = replace(form, fits=ByConfiguration(fit))
        (centres, spreads), shares = alone.centres_and_spreads(given, len(rows)), weights[rows]
        if shares.sum() < len(fit.predictor.terms) + ENOUGH:
            return fit
        moves, residuals = (
            Moves([fit.predictor], given, shares),
            (form.scale(child[rows]) - centres) / spreads,
        )
        units, shares = fit.spread / spreads, shares / shares.sum()

        def loss(change: Floats) -> tuple[float, Floats]:
            left = (residuals - moves.of_rows(change[1:]) * units) * (narrowing := math.exp(-change[0]))
            by_centre, by_spread = noise_scores(form.noise, left)
            slopes = np.r_[shares @ by_spread, moves.sums(shares * by_centre * units) * narrowing]
            return change[0] - shares @ form.noise.log_density(left), -slopes

        least = math.log(floor) / 2 + shares @ form.scale.log_slope(child[rows]) - math.log(fit.spread)
        change = _descent(loss, [(min(least, 0), 50), *[(None, None)] * moves.size])
        predictor = moves.made(fit.predictor, change[1:] * fit.spread)
        return Spread(predictor, *(math.exp(change[0]) * own for own in (fit.spread, fit.blank_spread)))

    return replace(form, fits=_each(form.fits, refit, parents, len(child)))


def refitted_logistic(
    form: LogisticForm, child: NDArray[Any], parents: Columns, weights: Floats
) -> LogisticForm:
    """The log odds at the maximum of the likelihood. The chances of rare states stay."""
    weights = weights * np.isin(child, form.states)

    def refit(fit: tuple[Predictor, ...], rows: NDArray[np.intp], given: Columns) -> tuple[Predictor, ...]:
        if not fit or (total := weights[rows].sum()) < len(fit[0].terms) + ENOUGH:
            return fit
        moves, shares = Moves(fit, given, weights[rows]), weights[rows] / total
        odds = np.array([predictor(given, len(rows)) for predictor in fit])
        seen = child[rows] == np.array(form.states[1:])[:, np.newaxis]

        def loss(change: Floats) -> tuple[float, Floats]:
            moved = odds + np.array([*map(moves.of_rows, change.reshape(len(fit), -1))])
            peaks = moved.max(axis=0, initial=0)
            totals = peaks + np.log(np.exp(moved - peaks).sum(axis=0) + np.exp(-peaks))
            slopes = np.array([*map(moves.sums, (np.exp(moved - totals) - seen) * shares)])
            pull = _RIDGE / total * change
            return shares @ (totals - (moved * seen).sum(axis=0)) + pull @ change / 2, slopes.ravel() + pull

        changes = _descent(loss, [(None, None)] * (len(fit) * moves.size)).reshape(len(fit), -1)
        return tuple(map(moves.made, fit, changes))

    return replace(form, fits=_each(form.fits, refit, parents, len(child)))


def shares_of(
    fits: ByConfiguration[_Fit], parents: Columns, rows: int
) -> Iterator[tuple[tuple[int, ...], _Fit, NDArray[np.intp], Columns]]:
    """Every fit, with its configuration, the rows that take it, and their values. The pooled one has ()."""
    taken: dict[int, list[NDArray[np.intp]]] = {}
    for fit, own, _ in fits.split(parents, rows):
        taken.setdefault(id(fit), []).append(own)
    for key, fit in (((), fits.pooled), *fits.separate.items()):
        own = np.concatenate(taken.get(id(fit), [np.arange(0)]))
        yield key, fit, own, {name: values[own] for name, values in parents.items()}


def _each(
    fits: ByConfiguration[_Fit],
    refit: Callable[[_Fit, NDArray[np.intp], Columns], _Fit],
    parents: Columns,
    rows: int,
) -> ByConfiguration[_Fit]:
    """The pooled fit is of all the rows."""
    own = shares_of(fits, parents, rows) if fits.separate else ()
    separate = {key: refit(*share) for key, *share in own if key}  # type: ignore[arg-type]
    return ByConfiguration(refit(fits.pooled, np.arange(rows), parents), fits.by, separate)


def _descent(loss: Callable[[Floats], tuple[float, Floats]], bounds: Sequence[Any]) -> Floats:
    """From no change at all."""
    from scipy.optimize import minimize

    options: Any = {"ftol": 1e-13, "gtol": 1e-7, "maxiter": 200}
    with np.errstate(over="ignore", invalid="ignore"):
        found = minimize(
            loss, np.zeros(len(bounds)), jac=True, method="L-BFGS-B", bounds=bounds, options=options
        )
    return np.asarray(found.x if math.isfinite(found.fun) else np.zeros(len(bounds)))
