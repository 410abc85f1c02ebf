"""The form that a family chooses and its coefficients, from the kernels that score it."""

import math
import operator
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any, TypeVar

import numpy as np

from fastbn._data.coded import CodedTable
from fastbn._runtime.errors import InputError
from fastbn._runtime.wording import quoted
from fastbn._scores.definitions import Score
from fastbn._scores.flexible.forms import (
    ByConfiguration,
    Curve,
    Form,
    LogisticForm,
    PointMassForm,
    Predictor,
    RegressionForm,
    Shifts,
    Spread,
)
from fastbn._scores.flexible.noise import Noise, shapes
from fastbn._scores.flexible.profiles import Profile
from fastbn._scores.flexible.sample import Sample
from fastbn._scores.flexible.scales import Scale
from fastbn._scores.flexible.scorer import FlexibleScorer, Structs

_Members = Sequence[tuple[int, int, Any]]
_Fit = TypeVar("_Fit")
_KEPT_BYTES = 50_000_000


class Fitter:
    """Fits any family of one table, which has no cells that are unknown to EM. It is for one thread."""

    def __init__(self, data: CodedTable, score: Score, profiles: Mapping[str, Profile] | None = None) -> None:
        """`profiles`, one for each number, stand in for those that the table's own rows would give."""
        self._names = tuple(sorted(data.variables))
        self._number = {name: v for v, name in enumerate(self._names)}
        weights = np.ones(data.codes.shape[1]) if data.weights is None else data.weights
        children = [v for name, v in self._number.items() if name in data.numbers or score.model != "linear"]
        children = [v for v in children if self._names[v] not in data.seasons]
        self._sample = Sample(
            data, self._names, children, weights, score.among(len(self._names)), profiles=profiles
        )
        self._scorer = FlexibleScorer(Structs(self._sample), _KEPT_BYTES)

    def fit(self, child: str, parents: Iterable[str]) -> Form | None:
        """None where the child is best as a table of counts, or has no row to be explained in."""
        v, members = self._number[child], sorted(map(self._number.__getitem__, parents))
        numbers, classes = self._scorer.fit(v, members)
        by = [u for u in members if u in self._sample.codes]
        chance = None if classes is None or classes["is_table"] else self._logistic(v, by, classes)
        if numbers is None:
            return chance
        if numbers["is_excluded"]:
            raise InputError(f"{quoted(child)} needs 3 rows more than it has continuous parents.")
        rest, mass = self._regression(v, by, numbers), self._sample.bases[v].profile.mass
        return rest if chance is None or mass is None else PointMassForm(mass, chance, rest)

    def _regression(self, child: int, by: list[int], fit: dict[str, Any]) -> RegressionForm:
        basis, target, members = self._sample.bases[child], fit["target"], fit["members"]
        centre, unit = basis.centres[target], basis.units[target]

        def spread(own: _Members, coefficients: list[float], spreads: Iterable[float]) -> Spread:
            predictor = self._predictor(
                own, [unit * coefficient for coefficient in coefficients], fit["doubted"]
            )
            moved = replace(predictor, intercept=centre + predictor.intercept)
            return Spread(moved, *(unit * fit["size"] * factor for factor in spreads))

        numeric = [member for member in members if member[0] not in by]
        is_numeric, separate = [member[0] not in by for member in members], {}
        for own in fit["separate"]:
            terms, coefficients = numeric, own["coefficients"]
            if own["is_by_blanks"] or own["only"] >= 0:
                terms, coefficients = members, np.array(fit["coefficients"])
                coefficients[[True, *is_numeric]] += own["coefficients"]
                gappy = {u for u, j, _ in numeric if j == self._sample.bases[u].blank_column}
                by = sorted(gappy) if own["is_by_blanks"] else [own["only"]]
            separate[own["row"]] = spread(terms, [*map(float, coefficients)], [own["spread"]] * 2)
        noise = Noise() if fit["shape"] < 0 else shapes()[fit["shape"]]
        return RegressionForm(
            basis.scale if target else Scale(),
            replace(noise, skew=-noise.skew, shift=-noise.shift) if fit["is_mirrored"] else noise,
            self._by_configuration(spread(members, fit["coefficients"], fit["spreads"]), by, separate),
            int(fit["parameters"]),
        )

    def _logistic(self, child: int, by: list[int], fit: dict[str, Any]) -> LogisticForm:
        def odds(own: _Members, coefficients: list[float]) -> tuple[Predictor, ...]:
            runs = np.reshape(coefficients, (-1, len(own) + 1)).tolist()
            return tuple(self._predictor(own, run, is_held=True) for run in runs)

        classes, numeric = self._sample.classes[child], [own for own in fit["members"] if own[0] not in by]
        separate = {own["row"]: odds(numeric, own["coefficients"]) for own in fit["separate"]}
        fits = self._by_configuration(odds(fit["members"], fit["coefficients"]), by, separate)
        return LogisticForm(tuple(classes.states), tuple(classes.rare), fits, int(fit["parameters"]))

    def _by_configuration(
        self, pooled: _Fit, by: list[int], by_row: dict[int, _Fit]
    ) -> ByConfiguration[_Fit]:
        states = [
            self._sample.bases[u].is_blank if u in self._sample.bases else self._sample.codes[u] for u in by
        ]
        separate = {tuple(int(column[row]) for column in states): own for row, own in by_row.items()}
        return ByConfiguration(pooled, tuple(self._names[u] for u in by if separate), separate)

    def _predictor(
        self, members: _Members, coefficients: list[float], doubted: Sequence[int] = (), is_held: bool = False
    ) -> Predictor:
        intercept, pairs = coefficients[0], sorted(zip(members, coefficients[1:], strict=True))
        terms: dict[str, Curve | Shifts] = {}
        for u, group in groupby(pairs, key=lambda pair: pair[0][0]):
            own = list(group)
            if u in self._sample.bases:
                by_column = {column: coefficient for (_, column, _), coefficient in own}
                terms[self._names[u]] = self._sample.bases[u].curve(by_column, is_held, u in doubted)
            else:
                (slots, shares), heights = own[0][0][2], [height for _, height in own]
                by_slot = [0.0, *heights, math.fsum(map(operator.mul, shares, heights))]
                terms[self._names[u]] = Shifts(tuple(by_slot[slot] for slot in slots))
        return Predictor(intercept, terms)
