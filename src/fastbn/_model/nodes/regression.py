"""A continuous variable that is a line in its continuous parents, plus normal noise."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, Self

import numpy as np

from fastbn._data.coding import Coding
from fastbn._model.nodes.conditional import Conditional, Parameter, by_name, steps_along
from fastbn._model.nodes.section import Residuals, Section
from fastbn._model.nodes.stored import StoredNode, alike
from fastbn._model.nodes.table import MOST_PARENTS
from fastbn._model.nodes.values import Values
from fastbn._model.normal import LOG_ROOT_TWO_PI, Floats
from fastbn._model.regression import Moments, Regression
from fastbn._runtime.errors import InputError
from fastbn._runtime.wording import quoted
from fastbn._scores.flexible.noise import Noise


@dataclass(frozen=True, eq=False, repr=False)
class RegressionNode(Conditional):
    """Each configuration of the discrete parents has its own line. No variance is fitted below `floor`."""

    line: Regression
    floor: float = 0

    kind = key = "regression"
    version = 2
    is_continuous = True
    scale = "identity"
    noise = "normal"

    def __post_init__(self) -> None:
        for array in (self.line.intercept, self.line.weights, self.line.sd):
            array.flags.writeable = False

    @classmethod
    def of(cls, variable: str, line: Regression, counts: Moments | None = None) -> Self:
        """From parents in any order. The counts are kept without any group of under three rows."""
        switches, numbers = line.discrete_parents, line.continuous_parents
        axes, order = by_name(switches), by_name(numbers)
        weights = line.weights.transpose([*axes, len(axes)]).take(np.array(order, np.intp), axis=-1)
        arrays = line.intercept.transpose(axes), weights, line.sd.transpose(axes)
        line = Regression(tuple(sorted(switches)), tuple(sorted(numbers)), *arrays)
        node = cls(variable, tuple(sorted(switches + numbers)), line, counts.floor if counts else 0)
        return (
            replace(node, counts=counts.arranged(axes, [*order, len(order)]).concealed()) if counts else node
        )

    @classmethod
    def unfitted(
        cls,
        variable: str,
        switches: Sequence[str],
        numbers: Sequence[str],
        shape: Sequence[int],
        floor: float,
    ) -> Self:
        """The parents are sorted, and `shape` is that of the discrete ones."""
        arrays = np.zeros(shape), np.zeros((*shape, len(numbers))), np.ones(shape)
        line = Regression(tuple(switches), tuple(numbers), *arrays)
        return cls(variable, tuple(sorted((*switches, *numbers))), line, floor)

    @property
    def terms(self) -> dict[str, str]:
        return {p: "line" if p in self.line.continuous_parents else "levels" for p in self.parents}

    @property
    def parameters(self) -> int:
        return self.line.weights.size + 2 * self.line.sd.size

    def log_density(self, values: Values) -> Floats:
        mean, sd = self._normal(values)
        with np.errstate(over="ignore"):
            return -(((values.numbers[self.variable] - mean) / sd) ** 2) / 2 - np.log(sd) - LOG_ROOT_TWO_PI

    def draw(self, values: Values, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
        mean, sd = self._normal(values)
        return mean + sd * rng.standard_normal(shape)

    def statistics(self, values: Values, weights: Floats | None) -> Moments:
        switches = self.line.discrete_parents
        columns = [values.numbers[member] for member in (*self.line.continuous_parents, self.variable)]
        cells = values.cells(switches, columns[0].shape)
        return Moments.of(columns, cells, values.shape(switches), weights, self.floor)

    def fit(self, statistics: Moments) -> Self:
        counts = statistics.concealed()
        line = counts.regression(self.line.discrete_parents, self.line.continuous_parents)
        return type(self)(self.variable, self.parents, line, counts.floor, counts=counts)

    def to_json(self) -> dict[str, Any]:
        stored = {"regression": {key: getattr(self.line, key) for key in ("intercept", "weights", "sd")}}
        for section, part in (("moments", self.counts), ("pooled", self.counts and self.counts.whole)):
            if part:
                stored[section] = {key: getattr(part, key) for key in ("floor", "rows", "means", "root")}
        return stored

    @classmethod
    def from_json(cls, stored: StoredNode) -> Self:
        numbers = tuple(parent for parent in stored.parents if parent in stored.continuous)
        switches = tuple(parent for parent in stored.parents if parent not in numbers)
        if len(switches) >= MOST_PARENTS:
            raise InputError(f"{quoted(stored.name)} has too many discrete parents.")
        shape, width = stored.shape(switches), len(numbers) + 1
        sd = stored.array("regression", "sd", shape, 1e-300)
        weights = stored.array("regression", "weights", [*shape, width - 1])
        line = Regression(switches, numbers, stored.array("regression", "intercept", shape), weights, sd)

        def sums(section: str, key: str, shape: list[int]) -> tuple[Floats, Floats, Floats, float]:
            rows, floor = stored.array(section, "rows", shape, 0), stored.array(section, "floor", least=0)
            means, squares = stored.array(section, "means", [*shape, width]), [*shape, width, width]
            return rows, means, stored.array(section, key, squares), floor.item()

        try:
            if "moments" in stored.fields:
                whole = Moments(*sums("pooled", "root", [])) if "pooled" in stored.fields else None
                counts = Moments(*sums("moments", "root", shape), whole)
            elif "counts" in stored.fields:  # as the second release wrote them
                counts = Moments.of_scatter(*sums("counts", "scatter", shape))
            else:
                return cls.of(stored.name, line)
            fitted = counts.regression(switches, numbers)
        except np.linalg.LinAlgError:
            return cls.of(stored.name, line)
        parts = ("sd", 0), ("intercept", sd), ("weights", abs(weights).max(initial=0))
        is_current = all(alike(getattr(fitted, key), getattr(line, key), scale) for key, scale in parts)
        return cls.of(stored.name, line, counts if is_current else None)

    def words(self) -> str:
        return repr(self.line).removeprefix("<Regression: ").removesuffix(">") + "; normal noise"

    def renamed(self, names: Mapping[str, str]) -> Self:
        parents = self.line.discrete_parents, self.line.continuous_parents
        switches, numbers = (tuple(names[parent] for parent in own) for own in parents)
        line = replace(self.line, discrete_parents=switches, continuous_parents=numbers)
        return self.of(names[self.variable], line)

    def linear(self) -> Regression:
        return self.line

    def section(self, member: str, grid: Floats, values: Values, rows: int) -> Section:
        line, values = self.line, values.given(member, np.full(rows, middle := grid[len(grid) // 2]))
        (mean, sd), slopes = self._normal(values), np.ones(rows)
        if member != self.variable:
            slopes *= -values.entries(
                line.weights[..., line.continuous_parents.index(member)], line.discrete_parents
            )
        offsets = (values.numbers[self.variable] - mean) / sd
        return Section(
            -np.log(sd), 0, [Residuals((grid - middle)[np.newaxis], 0, offsets, slopes / sd, Noise())]
        )

    def gradient(self, values: Values, weights: Floats) -> dict[Parameter, float]:
        switches, (mean, sd) = self.line.discrete_parents, self._normal(values)
        residual = (values.numbers[self.variable] - mean) / sd
        scores = {"intercept": residual, "sd": residual**2 - 1}
        scores |= {f"slope of {p}": residual * values.numbers[p] for p in self.line.continuous_parents}
        cells, size = values.cells(switches, weights.shape), self.line.sd.size
        sums = {name: np.bincount(cells, weights * score / sd, size) for name, score in scores.items()}
        places = product(
            *([(parent, label) for label in values.codings[parent].labels] for parent in switches)
        )
        return {(given, name): float(sums[name][cell]) for cell, given in enumerate(places) for name in sums}

    def steps(self, parent: str, codings: Mapping[str, Coding]) -> Floats:
        """Of its mean, in the configurations that had a line of their own."""
        line, counts = self.line, self.counts
        fitted = (
            ~counts.is_tiny if counts and not counts.is_tiny.all() else np.ones(line.sd.shape, dtype=bool)
        )
        if parent in line.continuous_parents:
            return np.asarray(np.sign(line.weights[..., line.continuous_parents.index(parent)][fitted]))
        # Lines with different slopes cross somewhere, so they are compared at the continuous parents' means.
        centre = counts.total.means[:-1] if counts else np.zeros(len(line.continuous_parents))
        means = np.where(fitted, line.intercept + line.weights @ centre, np.nan) / line.sd.max()
        return steps_along(means, line.discrete_parents.index(parent), codings[parent])

    @property
    def lacks_rows(self) -> bool:
        return bool(self.counts and (self.counts.whole or self.counts.rows[self.counts.is_tiny].any()))

    def _normal(self, values: Values) -> tuple[Floats, Floats]:
        """Its mean and standard deviation, given its parents."""
        line, switches = self.line, self.line.discrete_parents
        mean = values.entries(line.intercept, switches)
        for place, parent in enumerate(line.continuous_parents):
            mean = mean + values.entries(line.weights[..., place], switches) * values.numbers[parent]
        return mean, values.entries(line.sd, switches)
