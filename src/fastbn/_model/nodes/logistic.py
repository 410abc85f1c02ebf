"""A discrete variable whose log odds are sums of lines, curves and levels."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from fastbn._data.coding import Coding
from fastbn._data.columns.rounding import FEWEST_ROWS
from fastbn._model.nodes.coefficients import Columns, emptied
from fastbn._model.nodes.conditional import Factor, Parameter, ranked
from fastbn._model.nodes.flexible import FamilyRows, FlexibleNode, where_it_holds
from fastbn._model.nodes.refitting import refitted_logistic, shares_of
from fastbn._model.nodes.section import Ratios, Section
from fastbn._model.nodes.table import NEARLY_NEVER, draw_states
from fastbn._model.nodes.values import States, Values
from fastbn._model.normal import Floats
from fastbn._scores.flexible.forms import ByConfiguration, LogisticForm, Predictor, shape_of
from fastbn._scores.flexible.sample import MOST_CLASSES

_MOST_ENTRIES = 1 << 20  # of a table that stands for it


@dataclass(frozen=True, eq=False, repr=False)
class LogisticNode(FlexibleNode):
    """A rare state, and `(missing)`, has the same chance whatever the parents are."""

    form: LogisticForm

    kind = key = "logistic"
    form_class = LogisticForm

    def draw(self, values: Values, shape: tuple[int, ...], rng: np.random.Generator) -> States:
        rows = shape_of(parents := self._columns(values))
        chances = np.exp(self.form.log_chances(parents, rows))
        return draw_states(chances, np.indices(rows, sparse=True), rng.random(shape))

    def counted(self, rows: FamilyRows) -> Self:
        """The prior is BDeu's, on the shares of the rare states. One that is no longer rare gets log odds."""
        coding, form = rows.values.codings[self.variable], self.form
        counts = np.bincount(rows.values.states[self.variable], rows.weights, len(coding.labels))
        if not counts.any():
            return self
        grown = [s for s in ranked(coding) if s not in form.states and counts[s] > FEWEST_ROWS - 1e-9]
        states = (*form.states, *grown[: max(MOST_CLASSES - len(form.states), 0)])
        shares = (counts + self.ess / len(counts)) / (counts.sum() + self.ess)
        shares[list(states)] = 0

        def widened(fit: tuple[Predictor, ...]) -> tuple[Predictor, ...]:
            return fit + (emptied(fit[0]) if fit else Predictor(0.0, {}),) * (len(states) - 1 - len(fit))

        separate = {key: widened(fit) for key, fit in form.fits.separate.items()}
        fits = ByConfiguration(widened(form.fits.pooled), form.fits.by, separate)
        parameters = form.parameters * max(len(states) - 1, 1) // max(len(form.states) - 1, 1)
        return replace(
            super().counted(rows), form=LogisticForm(states, (*shares.tolist(),), fits, parameters)
        )

    def _words(self, *, plain: bool) -> str:
        return "; ".join(["logistic", *self._term_words(plain=True)])

    def factors(self) -> Sequence[Factor] | None:
        return self._factors

    def section(self, member: str, grid: Floats, values: Values, rows: int) -> Section:
        form, child = self.form, values.states[self.variable]
        parents, places, moves = self._moves(form.fits, member, grid, values, rows)
        moves, odds = np.pad(moves, ((0, 0), (1, 0), (0, 0))), form.log_odds(parents, rows).T
        curves, weights = (np.exp(np.maximum(a - a.max(axis=1, keepdims=True), -300)) for a in (moves, odds))
        is_rare = ~np.isin(child, form.states)
        is_seen = (child[:, np.newaxis] == form.states) | is_rare[:, np.newaxis]
        with np.errstate(divide="ignore"):
            constants = np.log(np.where(is_rare, np.take(form.rare, child), 1 - sum(form.rare)))
        return Section(constants, 0, [], [Ratios(curves, places, weights * is_seen, weights)])

    def gradient(self, values: Values, weights: Floats) -> dict[Parameter, float]:
        form, child, found = self.form, values.states[self.variable], {}
        parents, states = self._columns(values), np.array(form.states[1:], np.intp)
        chances = np.exp(form.log_chances(parents, len(child)).T[states]) / (1 - sum(form.rare))
        scores = ((child == states[:, np.newaxis]) - chances) * weights * np.isin(child, form.states)
        for key, fit, rows, given in shares_of(form.fits, parents, len(child)):
            for place, name, total in self._sums(fit, scores[:, rows], given, values.codings):
                named = f"{name}, in the log odds of {values.codings[self.variable].labels[states[place]]}"
                found[where_it_holds(form.fits.by, key, values.codings, named)] = total
        return found

    def softened(self) -> Self:
        rare = tuple(p if s in self.form.states else p or NEARLY_NEVER for s, p in enumerate(self.form.rare))
        return self if rare == self.form.rare else replace(self, form=replace(self.form, rare=rare))

    @cached_property
    def _factors(self) -> list[Factor] | None:
        shape = [self.arities[parent] for parent in self.parents]
        if self._numbers or math.prod(max(n, 2) for n in shape) * len(self.form.rare) > _MOST_ENTRIES:
            return None
        states = dict(zip(self.parents, np.indices(shape).reshape(len(shape), math.prod(shape)), strict=True))
        table = np.exp(self.form.log_chances(states, math.prod(shape))).reshape(*shape, -1)
        return [Factor(self.variable, self.parents, table)]

    def _fits(self) -> Sequence[ByConfiguration[Any]]:
        return [self.form.fits]

    def _with_fits(self, fits: Sequence[ByConfiguration[Any]]) -> LogisticForm:
        return replace(self.form, fits=fits[0])

    def _refitted(self, rows: FamilyRows) -> LogisticForm:
        parents = self._columns(rows.values)
        return refitted_logistic(self.form, rows.values.states[self.variable], parents, rows.weights)

    def _outcomes(self, parents: Columns, rows: int) -> tuple[States, Floats]:
        return np.tile(np.arange(len(self.form.rare)), (rows, 1)), np.exp(
            self.form.log_chances(parents, rows)
        )

    def _levels(self, parents: Columns, rows: int, coding: Coding) -> Floats:
        """Each upper tail of the states that are not rare."""
        return np.cumsum(self._outcomes(parents, rows)[1][:, sorted(self.form.states, reverse=True)], axis=1)
