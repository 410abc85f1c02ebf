"""A continuous variable that is often one value, such as 0: a logistic part for that, and a regression."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from fastbn._data.coding import Coding
from fastbn._model.nodes.coefficients import Columns
from fastbn._model.nodes.conditional import Parameter
from fastbn._model.nodes.curved import CurvedNode
from fastbn._model.nodes.flexible import FamilyRows, FlexibleNode
from fastbn._model.nodes.logistic import LogisticNode
from fastbn._model.nodes.section import Section
from fastbn._model.nodes.values import Values
from fastbn._model.normal import Floats
from fastbn._scores.flexible.forms import ByConfiguration, PointMassForm
from fastbn._scores.flexible.scales import Scale


@dataclass(frozen=True, eq=False, repr=False)
class PointMassNode(FlexibleNode):
    form: PointMassForm

    kind = key = "point-mass"
    form_class = PointMassForm
    is_continuous = True

    @property
    def atom(self) -> float:
        return self.form.value

    @property
    def scale(self) -> str:
        return self._rest.scale

    @property
    def noise(self) -> str:
        return self._rest.noise

    def draw(self, values: Values, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
        return np.where(self._chance.draw(values, shape, rng), self.atom, self._rest.draw(values, shape, rng))

    def _words(self, *, plain: bool) -> str:
        parts = [f"a point mass at {self.atom:.15g}", self._rest._words(plain=plain)]
        if self.parents and (chance := self._chance._term_words(plain=plain)):
            parts[0] += f" (its log odds: {'; '.join(chance)})"
        return "; ".join(filter(None, parts))

    def limits(self, values: Values) -> tuple[Any, Any]:
        return self._rest.limits(values)

    def scale_of(self, member: str) -> Scale | None:
        return self._rest.scale_of(member) or self._chance.scale_of(member)

    def section(self, member: str, grid: Floats, values: Values, rows: int) -> Section:
        """Along its own values, that of the rest."""
        rest = self._rest.section(member, grid, values, rows)
        if member == self.variable:
            chances = self.form.chance.log_chances(self._columns(values), rows)[:, 0]
            return rest._replace(constants=rest.constants + chances)
        chance, (own,) = self._chance.section(member, grid, self._flagged(values), rows), rest.residuals
        is_rest = values.numbers[self.variable] != self.atom
        own = own._replace(offsets=own.offsets * is_rest, slopes=own.slopes * is_rest)
        constants = np.where(is_rest, rest.constants, -own.noise.log_density(0))
        return Section(chance.constants + constants, 0, [own], chance.ratios)

    def gradient(self, values: Values, weights: Floats) -> dict[Parameter, float]:
        flags = self._flagged(values)
        rest = self._rest.gradient(values, weights * (1 - flags.states[self.variable]))
        return self._chance.gradient(flags, weights) | rest

    @cached_property
    def _chance(self) -> LogisticNode:
        return LogisticNode(self.variable, self.parents, self.form.chance, self.arities)

    @cached_property
    def _rest(self) -> CurvedNode:
        return CurvedNode(self.variable, self.parents, self.form.rest, self.arities)

    def _flagged(self, values: Values) -> Values:
        """As the logistic part sees them."""
        name, coding = self.variable, Coding.of_labels(["the rest", f"{self.atom:.15g}"])
        flags = (values.numbers[name] == self.atom).astype(np.intp)
        return Values({**values.codings, name: coding}, values.states | {name: flags}, values.numbers)

    def _fits(self) -> Sequence[ByConfiguration[Any]]:
        return [self.form.chance.fits, self.form.rest.fits]

    def _with_fits(self, fits: Sequence[ByConfiguration[Any]]) -> PointMassForm:
        return PointMassForm(self.atom, self._chance._with_fits(fits[:1]), self._rest._with_fits(fits[1:]))

    def _refitted(self, rows: FamilyRows) -> PointMassForm:
        flags = self._flagged(rows.values)
        is_rest = flags.states[self.variable] == 0
        rest = self._rest._refitted(FamilyRows(rows.values.take(self.family, is_rest), rows.weights[is_rest]))
        return replace(self.form, chance=self._chance._refitted(FamilyRows(flags, rows.weights)), rest=rest)

    def _outcomes(self, parents: Columns, rows: int) -> tuple[Floats, Floats]:
        chances, (rest, shares) = (
            self._chance._outcomes(parents, rows)[1],
            self._rest._outcomes(parents, rows),
        )
        return np.c_[np.full(rows, self.atom), rest], np.c_[chances[:, 1], chances[:, :1] * shares]

    def _levels(self, parents: Columns, rows: int, coding: Coding) -> Floats:
        """Its mean, with the rest at its centre."""
        chance, rest = self._chance._outcomes(parents, rows)[1][:, 0], self.form.rest
        levels = chance * (rest.scale.inverse(rest.centres_and_spreads(parents, rows)[0]) - self.atom)
        return np.asarray(levels / (abs(levels).max() or 1))
