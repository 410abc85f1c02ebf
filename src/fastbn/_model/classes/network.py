"""A solution as an ordinary model, in the table's own units."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from fastbn._data.coding import Coding
from fastbn._model.classes.design import Form
from fastbn._model.classes.mixture import TRACE, Family, Mixture
from fastbn._model.model import Model
from fastbn._model.nodes.conditional import Conditional, by_name
from fastbn._model.nodes.curved import CurvedNode
from fastbn._model.nodes.point_mass import PointMassNode
from fastbn._model.nodes.regression import RegressionNode
from fastbn._model.nodes.table import Counts, TableNode
from fastbn._model.normal import Floats
from fastbn._model.regression import Moments, Regression
from fastbn._scores.flexible.forms import (
    ByConfiguration,
    Curve,
    LogisticForm,
    PointMassForm,
    Predictor,
    RegressionForm,
    Shifts,
    Spread,
)
from fastbn._scores.flexible.scales import Scale


def states_of(count: int) -> Coding:
    """Of a hidden variable."""
    return Coding(tuple(str(state) for state in range(1, count + 1)), "number")


def model_of(mixture: Mixture, parameters: Floats, sums: Floats | None, root: str) -> Model:
    """`sums` are those that gave the `parameters`, if any did: the nodes keep them for `update`."""
    builder = _Builder(mixture, parameters, sums, root)
    shares = parameters[:, 0] ** 2
    nodes = {root: builder.table(root, [], shares, None if sums is None else sums[:, 0])}
    for family in mixture.families:
        if not family.arity:
            nodes[family.name] = builder.number(family)
        elif family.name not in mixture.rows.masses:
            nodes[family.name] = builder.label(family)
    return Model.of({root: states_of(len(parameters)), **mixture.rows.table.codings}, nodes.values())


class _Builder:
    def __init__(self, mixture: Mixture, parameters: Floats, sums: Floats | None, root: str) -> None:
        self._mixture, self._parameters, self._sums, self._root = mixture, parameters, sums, root
        self._rows, self._classes = mixture.rows, len(parameters)

    def table(self, name: str, parents: list[str], table: Floats, cells: Floats | None) -> Conditional:
        table = np.maximum(table, TRACE**2)
        node = TableNode.of(name, parents, table / table.sum(axis=-1, keepdims=True))
        if cells is None:
            return node
        cells = np.ascontiguousarray(cells.transpose([*by_name(parents), len(parents)]))
        return node.fit(Counts(cells, TRACE * cells.size))

    def label(self, family: Family) -> Conditional:
        switches, shape = self._switches(family)
        table = family.of(self._parameters).reshape(*shape, -1) ** 2
        return self.table(family.name, switches, table, self._sums_of(family))

    def number(self, family: Family) -> Conditional:
        name, form, (switches, shape) = family.name, self._form(family), self._switches(family)
        members = [*(self._mixture.families[place] for place in family.regressors), family]
        straight = [self._rows.straightened(own.name, self._form(own).scale) for own in members]
        centres, units = np.array([(own.centre, own.unit) for own in straight]).T
        lines = family.of(self._parameters).reshape(*shape, -1)
        weights = lines[..., 1:-1] * units[-1] / units[:-1]
        intercept = centres[-1] + units[-1] * lines[..., 0] - weights @ centres[:-1]
        sd = units[-1] * np.maximum(np.exp(lines[..., -1]), math.sqrt(family.floor))
        line = Regression(tuple(switches), tuple(own.name for own in members[:-1]), intercept, weights, sd)
        is_plain = replace(form, floor=0, is_pooled=form.is_pooled and self._classes > 1) == Form()
        if (
            is_plain
            and name not in self._rows.masses
            and all(self._form(m).scale == Scale() for m in members)
        ):
            return RegressionNode.of(name, line, self._moments(family, centres, units))
        free = self._mixture.free_in(family, self._classes)
        rest = RegressionForm(form.scale, form.noise, self._fits(line, form.is_pooled), free)
        arities = dict(zip(switches, shape, strict=True)) | dict.fromkeys(line.continuous_parents, 0)
        rows = float(self._rows.weights[~np.isnan(self._rows.table.numbers[name])].sum())
        if name not in self._rows.masses:
            return CurvedNode(name, tuple(sorted(arities)), rest, arities, rows)
        whole = PointMassForm(self._rows.masses[name], self._chance(name), rest)
        return PointMassNode(name, tuple(sorted(arities)), whole, arities, rows)

    def _fits(self, line: Regression, is_pooled: bool) -> ByConfiguration[Spread]:
        def fit(intercept: Any, weights: Floats, sd: Any, shifts: Shifts | None = None) -> Spread:
            terms: dict[str, Curve | Shifts] = {self._root: shifts} if shifts else {}
            for parent, slope in zip(line.continuous_parents, weights.tolist(), strict=True):
                scale = self._mixture.design.form(parent).scale
                terms[parent] = (
                    Curve(slope=slope) if scale == Scale() else Curve(scale=scale, scaled_slope=slope)
                )
            return Spread(Predictor(float(intercept), terms), float(sd), float(sd))

        first = (0,) * line.sd.ndim
        heights = line.intercept.reshape(self._classes, -1)[:, 0] - line.intercept[first]
        shifts = Shifts(tuple(heights.tolist()))
        pooled = fit(line.intercept[first], line.weights[first], line.sd[first], shifts=shifts)
        if is_pooled:
            return ByConfiguration(pooled)
        separate = {k: fit(line.intercept[k], line.weights[k], line.sd[k]) for k in np.ndindex(line.sd.shape)}
        return ByConfiguration(pooled, line.discrete_parents, separate)

    def _chance(self, name: str) -> LogisticForm:
        """Of the point mass, in each class."""
        flag = next(family for family in self._mixture.families if family.name == name)
        logs = np.log(np.maximum(flag.of(self._parameters)[:, 0] ** 2, TRACE**2))
        odds = Predictor(0.0, {self._root: Shifts(tuple((logs[:, 1] - logs[:, 0]).tolist()))})
        return LogisticForm((0, 1), (0.0, 0.0), ByConfiguration((odds,)), self._classes)

    def _moments(self, family: Family, centres: Floats, units: Floats) -> Moments | None:
        if (sums := self._sums_of(family)) is None:
            return None
        lower = sums[..., : family.width**2].reshape(*sums.shape[:-1], family.width, family.width)
        products, rows = lower + np.tril(lower, -1).swapaxes(-1, -2), sums[..., -1]
        means = products[..., 1:, 0] / np.maximum(rows, 1e-300)[..., np.newaxis]
        scatter = products[..., 1:, 1:] - products[..., 1:, :1] * means[..., np.newaxis, :]
        scatter[..., range(len(units)), range(len(units))] = scatter.diagonal(0, -2, -1).clip(0)
        floor = family.floor * float(units[-1]) ** 2
        return Moments.of_scatter(rows, centres + units * means, scatter * np.outer(units, units), floor)

    def _form(self, family: Family) -> Form:
        return self._mixture.design.form(family.name)

    def _switches(self, family: Family) -> tuple[list[str], list[int]]:
        """The names and the arities of its discrete parents, the root first."""
        parents = [self._mixture.families[place] for place in family.switches]
        return [self._root, *(own.name for own in parents)], [self._classes, *(own.arity for own in parents)]

    def _sums_of(self, family: Family) -> Floats | None:
        if self._sums is None:
            return None
        own = self._sums[:, family.sums_at : family.sums_at + family.groups * family.sums_width]
        return own.reshape(*self._switches(family)[1], -1)
