"""A flexible form's coefficients, with its scale, its knots and its noise held as they were chosen.

Each term is linear in its coefficients, so the column of one is the term with just that one, at 1.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from fastbn._data.columns.rounding import FEWEST_ROWS
from fastbn._model.normal import Floats
from fastbn._scores.flexible.forms import (
    ByConfiguration,
    Curve,
    LogisticForm,
    Predictor,
    RegressionForm,
    Shifts,
    Spread,
)
from fastbn._scores.flexible.noise import Noise

Columns = Mapping[str, NDArray[Any]]  # flat arrays of the parents
Term = Curve | Shifts
_Fit = TypeVar("_Fit")

_ENOUGH = FEWEST_ROWS - 1e-9  # rows: a coefficient that fewer bear on would give them away
_STEP = 1e-5  # of a central difference
_RIDGE = 0.01  # in rows, on a change of log odds: it keeps them finite where classes are separated


class Coefficient(NamedTuple):
    """A field of a parent's term, and the place in it if that is a tuple."""

    parent: str
    field: str
    place: int | None = None


def coefficients(predictors: Sequence[Predictor]) -> list[Coefficient]:
    """Those that any of them uses, after the intercept. They all have the same terms."""
    found = [Coefficient("", "intercept")]
    for name, term in predictors[0].terms.items():
        if isinstance(term, Shifts):
            found += [Coefficient(name, "heights", state) for state in range(len(term.heights))]
            continue
        if term.waves:
            found += [Coefficient(name, "waves", place) for place in range(len(term.waves))]
            continue
        used = [
            key for key in ("slope", "scaled_slope") if any(getattr(p.terms[name], key) for p in predictors)
        ]
        found += [Coefficient(name, key) for key in (*used, "blank", *["at_mass"] * (term.mass is not None))]
        found += [Coefficient(name, "bends", place) for place in range(len(term.bends))]
    return found


def design(predictor: Predictor, own: Sequence[Coefficient], parents: Columns, rows: int) -> Floats:
    """Coefficients × rows."""
    terms = emptied(predictor).terms
    return np.array([np.ones(rows), *(_moved(terms[c.parent], c, 1)(parents[c.parent]) for c in own[1:])])


def emptied(predictor: Predictor) -> Predictor:
    """With the same terms, which add nothing."""

    def empty(term: Term) -> Term:
        if isinstance(term, Shifts):
            return Shifts((0.0,) * len(term.heights))
        zeros: Any = dict.fromkeys(("slope", "height", "scaled_slope", "at_mass", "blank"), 0.0)
        return replace(term, bends=(0.0,) * len(term.bends), waves=(0.0,) * len(term.waves), **zeros)

    return Predictor(0.0, {name: empty(term) for name, term in predictor.terms.items()})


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
        if shares.sum() < len(fit.predictor.terms) + _ENOUGH:
            return fit
        own, residuals = coefficients([fit.predictor]), (form.scale(child[rows]) - centres) / spreads
        basis, back = _whitened(design(fit.predictor, own, given, len(rows)), own, shares)
        basis, shares = basis * (fit.spread / spreads), shares / shares.sum()

        def loss(change: Floats) -> tuple[float, Floats]:
            left = (residuals - change[1:] @ basis) * (narrowing := math.exp(-change[0]))
            by_centre, by_spread = noise_scores(form.noise, left)
            slopes = np.r_[shares @ by_spread, basis @ (shares * by_centre) * narrowing]
            return change[0] - shares @ form.noise.log_density(left), -slopes

        least = math.log(floor) / 2 + shares @ form.scale.log_slope(child[rows]) - math.log(fit.spread)
        change = _descent(loss, [(min(least, 0), 50), *[(None, None)] * len(basis)])
        predictor = _changed(fit.predictor, own, back @ change[1:] * fit.spread)
        return Spread(predictor, *(math.exp(change[0]) * own for own in (fit.spread, fit.blank_spread)))

    return replace(form, fits=_each(form.fits, refit, parents, len(child)))


def refitted_logistic(
    form: LogisticForm, child: NDArray[Any], parents: Columns, weights: Floats
) -> LogisticForm:
    """The log odds at the maximum of the likelihood. The chances of rare states stay."""
    weights = weights * np.isin(child, form.states)

    def refit(fit: tuple[Predictor, ...], rows: NDArray[np.intp], given: Columns) -> tuple[Predictor, ...]:
        if not fit or (total := weights[rows].sum()) < len(fit[0].terms) + _ENOUGH:
            return fit
        own, shares = coefficients(fit), weights[rows] / total
        basis, back = _whitened(design(fit[0], own, given, len(rows)), own, weights[rows])
        odds = np.array([predictor(given, len(rows)) for predictor in fit])
        seen = child[rows] == np.array(form.states[1:])[:, np.newaxis]

        def loss(change: Floats) -> tuple[float, Floats]:
            moved = odds + change.reshape(len(fit), -1) @ basis
            peaks = moved.max(axis=0, initial=0)
            totals = peaks + np.log(np.exp(moved - peaks).sum(axis=0) + np.exp(-peaks))
            slopes = ((np.exp(moved - totals) - seen) * shares) @ basis.T
            pull = _RIDGE / total * change
            return shares @ (totals - (moved * seen).sum(axis=0)) + pull @ change / 2, slopes.ravel() + pull

        changes = _descent(loss, [(None, None)] * (len(fit) * len(basis))).reshape(len(fit), -1)
        return tuple(_changed(p, own, back @ change) for p, change in zip(fit, changes, strict=True))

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


def _whitened(columns: Floats, own: Sequence[Coefficient], weights: Floats) -> tuple[Floats, Floats]:
    """Orthonormal rows that span the columns that may change, and the matrix back to their coefficients.

    A parent's commonest state is left to the intercept, or the other columns would single out the rare ones.
    """
    rows = (columns != 0) @ weights
    for parent in {c.parent for c in own if c.field == "heights"}:
        rows[np.argmax(rows * [c.parent == parent for c in own])] = 0
    products = (columns * (weights / weights.sum())) @ columns.T
    units = (rows >= _ENOUGH) / np.sqrt(np.maximum(products.diagonal(), 1e-300))
    lengths, axes = np.linalg.eigh(products * units * units[:, np.newaxis])
    back = units[:, np.newaxis] * axes[:, lengths > 1e-11] / np.sqrt(lengths[lengths > 1e-11])
    return back.T @ columns, back


def _descent(loss: Callable[[Floats], tuple[float, Floats]], bounds: Sequence[Any]) -> Floats:
    """From no change at all."""
    from scipy.optimize import minimize

    options: Any = {"ftol": 1e-13, "gtol": 1e-7, "maxiter": 200}
    with np.errstate(over="ignore", invalid="ignore"):
        found = minimize(
            loss, np.zeros(len(bounds)), jac=True, method="L-BFGS-B", bounds=bounds, options=options
        )
    return np.asarray(found.x if math.isfinite(found.fun) else np.zeros(len(bounds)))


def _changed(predictor: Predictor, own: Sequence[Coefficient], changes: Floats) -> Predictor:
    terms = dict(predictor.terms)
    for coefficient, change in zip(own[1:], changes[1:].tolist(), strict=True):
        terms[coefficient.parent] = _moved(terms[coefficient.parent], coefficient, change)
    return Predictor(predictor.intercept + float(changes[0]), terms)


def _moved(term: Term, coefficient: Coefficient, change: float) -> Term:
    _, field, place = coefficient
    old = getattr(term, field)
    new: Any = old + change if place is None else (*old[:place], old[place] + change, *old[place + 1 :])
    return replace(term, **{field: new})
