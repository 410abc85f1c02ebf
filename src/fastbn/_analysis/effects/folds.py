"""A flexible family that is fitted without each fold, and answers for that fold's records."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri, stdtrit

from fastbn._analysis.effects.terms import PRICE, Terms
from fastbn._data.coded import CodedTable
from fastbn._data.coding import Coding
from fastbn._runtime.errors import LimitError
from fastbn._runtime.workers import Workers
from fastbn._scores.definitions import Score
from fastbn._scores.flexible.fitting import Fitter
from fastbn._scores.flexible.forms import (
    Curve,
    Floats,
    Form,
    LogisticForm,
    PointMassForm,
    RegressionForm,
    Values,
)
from fastbn._scores.flexible.profiles import Profile

FOLDS = 5

_SCORE = Score("aic", multiplier=PRICE, model="flexible")
_SHARES = (np.arange(24) + 0.5) / 24  # the noise's quantiles, over which a mean on another scale is taken


class OutOfTime(LimitError):
    def __init__(self) -> None:
        super().__init__("The time limit came before the effect was estimated. Raise time_limit.")


class CrossFit:
    """The conditional of `child`, which is numbers or Booleans, given those of `names` that predict it.

    It learns from the records that are `used`, and always has the parent that is `kept`. A number is fitted
    by least squares on its plain scale, which is best for its mean, unless it `may_rescale`.
    """

    def __init__(
        self,
        terms: Terms,
        folds: NDArray[np.intp],
        child: NDArray[Any],
        names: Iterable[str],
        workers: Workers,
        used: NDArray[np.bool_] | bool = True,
        kept: str | None = None,
        may_rescale: bool = False,
    ) -> None:
        if workers.stopped:
            raise OutOfTime
        self._child, self._weights = child.astype(np.float64), terms.weights * used
        self._folds = [np.flatnonzero(folds == fold) for fold in range(FOLDS)]
        self.choice = terms.chosen(self._child, self._weights, names, kept)
        self._observed = self._parents(terms.values)
        self._forms: list[Form | None] = [None] * FOLDS
        if not self.choice.widths or not np.ptp(self._child[self._weights > 0]):
            self._observed = {}
            return
        # One table has a copy of the child for each fold, which counts as set in that fold's records.
        copies = {f"\0fold {fold}": folds == fold for fold in range(FOLDS)}
        profiles = {name: terms.profiles.get(name, Profile()) for name in self._observed}
        if child.dtype == np.float64:
            profile = terms.profile(child) if may_rescale else Profile()
            profiles |= dict.fromkeys(copies, replace(profile, knots=(), fine_knots=()))
        table = _table({**self._observed, **dict.fromkeys(copies, child)}, self._weights)
        fitter = Fitter(table.replace(interventions=copies), _SCORE, profiles)
        for fold, name in enumerate(copies):
            if workers.stopped:
                raise OutOfTime
            self._forms[fold] = fitter.fit(name, self._observed)

    @property
    def is_additive(self) -> bool:
        """Whether a number's mean is a sum of terms on its plain scale."""
        return all(
            form is None or (isinstance(form, RegressionForm) and form.scale.kind == "identity")
            for form in self._forms
        )

    @property
    def knots(self) -> dict[str, int]:
        """Of each parent that is a number, in the median fold: none for a line."""
        found = [_knots(form) for form in self._forms if form]
        return {
            name: sorted(own.get(name, 0) for own in found)[len(found) // 2] for own in found for name in own
        }

    def means(self, values: Values) -> Floats:
        found = np.empty(len(self._child))
        for form, records, parents in self._by_fold(values):
            found[records] = _means(form, parents, len(records)) if form else self._cells(records, parents)
        return found

    def densities(self, value: float, values: Values) -> Floats:
        """Of a number, up to a factor."""
        found = np.zeros(len(self._child))
        for form, records, parents in self._by_fold(values):
            if isinstance(form, RegressionForm | PointMassForm):
                found[records] = form.log_density(np.full(len(records), value), parents)
        return np.exp(found - float(found.max()))

    def _parents(self, values: Values) -> dict[str, NDArray[Any]]:
        products = {f"\0product {k}": own for k, own in enumerate(self.choice.multiplied(values))}
        return {name: values[name] for name in self.choice.widths} | products

    def _by_fold(self, values: Values) -> Iterator[tuple[Form | None, NDArray[np.intp], Values]]:
        parents = self._parents(values)
        for form, records in zip(self._forms, self._folds, strict=True):
            if len(records):
                yield form, records, {name: parents[name][records] for name in self._observed}

    def _cells(self, records: NDArray[np.intp], parents: Values) -> Floats | float:
        """Where a table of counts is best: the other folds' mean in each cell, with one row of the whole."""
        whole = float(np.average(self._child, weights=self._weights))
        if not parents or any(own.dtype == np.float64 for own in parents.values()):
            return whole
        weights, shape = self._weights.copy(), [int(own.max()) + 1 for own in self._observed.values()]
        weights[records] = 0
        keys, asked = (np.ravel_multi_index(list(own.values()), shape) for own in (self._observed, parents))
        sums, counts = (np.bincount(keys, own, asked.max() + 1) for own in (weights * self._child, weights))
        found: Floats = (sums[asked] + whole) / (counts[asked] + 1)
        return found


def _table(values: Values, weights: Floats) -> CodedTable:
    """Families read nothing of a coding but its number of states."""
    numbers = {name: own for name, own in values.items() if own.dtype == np.float64}
    codes = np.zeros((len(values), len(weights)), np.uint16)
    for row, (name, own) in zip(codes, values.items(), strict=True):
        row[:] = 0 if name in numbers else own
    codings = (Coding.of_labels(map(str, range(max(int(row.max()) + 1, 2)))) for row in codes)
    return CodedTable(dict(zip(values, codings, strict=True)), codes, weights, numbers=numbers)


def _knots(form: Form) -> dict[str, int]:
    if isinstance(form, PointMassForm):
        return _knots(form.rest)
    predictor = (
        form.fits.pooled.predictor if isinstance(form, RegressionForm) else next(iter(form.fits.pooled), None)
    )
    terms = predictor.terms.items() if predictor else ()
    return {name: len(term.knots) for name, term in terms if isinstance(term, Curve)}


def _means(form: Form, parents: Values, rows: int) -> Floats:
    if isinstance(form, LogisticForm):
        return np.exp(form.log_chances(parents, rows)[:, 1])
    if isinstance(form, PointMassForm):
        chances = _means(form.chance, parents, rows)
        return chances * form.value + (1 - chances) * _means(form.rest, parents, rows)
    centres, spreads = form.centres_and_spreads(parents, rows)
    if form.scale.kind == "identity":
        return form.scale.inverse(centres)
    noise = form.noise.from_base(
        stdtrit(form.noise.degrees, _SHARES) if form.noise.degrees else ndtri(_SHARES)
    )
    found: Floats = form.scale.inverse(centres + np.outer(noise, spreads)).mean(axis=0)
    return found
