"""A discrete variable with a row of probabilities for each configuration of its parents."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fastbn._data.coding import Coding
from fastbn._model.nodes.conditional import Conditional, by_name, ranked, steps_along
from fastbn._model.nodes.stored import StoredNode, alike
from fastbn._model.nodes.values import States, Values
from fastbn._model.normal import Floats
from fastbn._model.regression import padded
from fastbn._runtime.errors import InputError, suggestion
from fastbn._runtime.wording import counted

NEARLY_NEVER = 1e-30  # stands for 0, for the rows that are impossible otherwise
EXACT_SUM = 1e-12  # a row this near to 1 is left alone, so that saving and loading change no bit
ROW_ROUNDING = 1e-3 + 1e-9  # how far from 1 a row that a person wrote may sum; three times 0.333 passes
MOST_PARENTS = 62  # a NumPy array has at most 64 axes, and inference adds one for the rows

_LEAST_SHARE = 0.05  # of a probability, after an extrapolation: EM could never leave a 0


@dataclass(frozen=True, eq=False)
class Counts:
    """The rows behind a table, in its shape, and the weight in rows of the BDeu prior that is added."""

    cells: Floats
    ess: float

    def __add__(self, other: "Counts") -> "Counts":
        """`other` may have more states. The prior counts once."""
        return Counts(padded(self.cells, other.cells.shape) + other.cells, self.ess)

    def table(self) -> Floats:
        """The posterior means. With an `ess` of 0, an unseen parent configuration is uniform."""
        table = self.cells + self.ess / self.cells.size
        table[table.sum(axis=-1) == 0] = 1
        table /= table.sum(axis=-1, keepdims=True)
        return table


@dataclass(frozen=True, eq=False, repr=False)
class TableNode(Conditional):
    """`parents` are sorted. A continuous one is seen through its bins."""

    probabilities: Floats

    kind = key = "table"
    version = 1

    def __post_init__(self) -> None:
        self.probabilities.flags.writeable = False

    @classmethod
    def of(cls, variable: str, parents: Sequence[str], table: Floats) -> Self:
        """From parents in any order."""
        return cls(variable, tuple(sorted(parents)), _sorted_axes(table, parents))

    @classmethod
    def unfitted(cls, variable: str, parents: tuple[str, ...], shape: tuple[int, ...], ess: float) -> Self:
        uniform, none = (np.broadcast_to(value, shape) for value in (1 / shape[-1], 0.0))
        return cls(variable, parents, uniform, counts=Counts(none, ess))

    @property
    def parameters(self) -> int:
        return self.probabilities.size - self._rows

    def log_density(self, values: Values) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log(values.entries(self.probabilities, self.family))

    def draw(self, values: Values, shape: tuple[int, ...], rng: np.random.Generator) -> States:
        return _invert(self._cumulative, [values.states[p] for p in self.parents], rng.random(shape))

    def statistics(self, values: Values, weights: Floats | None) -> Counts:
        shape, cells = (
            values.shape(self.family),
            values.cells(self.family, values.states[self.variable].shape),
        )
        counts = np.bincount(cells, weights, math.prod(shape)).astype(np.float64).reshape(shape)
        return Counts(counts, self.counts.ess if self.counts else 0)

    def fit(self, statistics: Counts) -> Self:
        return type(self)(self.variable, self.parents, statistics.table(), counts=statistics)

    def imagined(self, rows_in: Callable[[Sequence[str]], Floats]) -> Counts:
        return Counts(rows_in(self.parents)[..., np.newaxis] * self.probabilities, 0)

    def to_json(self) -> dict[str, Any]:
        counts = {"counts": {"ess": self.counts.ess, "cells": self.counts.cells}} if self.counts else {}
        return {"table": self.probabilities, **counts}

    @classmethod
    def from_json(cls, stored: StoredNode) -> Self:
        node = cls.of(stored.name, stored.parents, table := stored.table())
        if "counts" not in stored.fields:
            return node
        cells = _sorted_axes(stored.array("counts", "cells", table.shape, 0), stored.parents)
        counts = Counts(cells, stored.array("counts", "ess", least=0).item())
        return replace(node, counts=counts) if alike(counts.table(), node.probabilities, 1) else node

    def words(self) -> str:
        return (
            f"a table of {counted(self._rows, 'row')} over {counted(self.probabilities.shape[-1], 'state')}"
        )

    def renamed(self, names: Mapping[str, str]) -> Self:
        return self.of(names[self.variable], [names[parent] for parent in self.parents], self.probabilities)

    def table(self) -> Floats:
        return self.probabilities

    def totals(self, statistics: Counts) -> Floats:
        return np.asarray(statistics.cells.reshape(-1, statistics.cells.shape[-1]).sum(axis=0))

    @property
    def log_prior(self) -> float:
        return float(self.counts.ess * np.log(self.probabilities).mean()) if self.counts.ess else 0

    def smoothed(self, rows: float) -> Self:
        return replace(self, probabilities=Counts(self.counts.cells, max(self.counts.ess, rows)).table())

    def extrapolated(self, first: Self, second: Self) -> Self:
        step = second.probabilities - first.probabilities
        bend = self.probabilities - second.probabilities - step
        stride = max(math.sqrt(np.sum(step**2) / (np.sum(bend**2) + 1e-30)), 1)
        table = first.probabilities + 2 * stride * step + stride**2 * bend
        table = np.maximum(table, _LEAST_SHARE * self.probabilities)
        return replace(self, probabilities=table / table.sum(axis=-1, keepdims=True))

    def softened(self) -> Self:
        table = self.probabilities
        return self if table.all() else replace(self, probabilities=np.maximum(table, NEARLY_NEVER))

    def steps(self, parent: str, codings: Mapping[str, Coding]) -> Floats:
        """Of each upper tail of its states, in the configurations that had rows."""
        states = ranked(codings[self.variable])
        table = self.probabilities[..., states]
        totals = table.sum(axis=-1, keepdims=True)
        if self.counts:
            totals = totals * (self.counts.cells[..., states].sum(axis=-1, keepdims=True) > 0)
        tails = np.cumsum(table[..., ::-1], axis=-1) / np.where(totals > 0, totals, np.nan)
        return steps_along(tails, self.parents.index(parent), codings[parent])

    @property
    def _rows(self) -> int:
        return math.prod(self.probabilities.shape[:-1])

    @cached_property
    def _cumulative(self) -> Floats:
        return _cumulative(self.probabilities)


def state_named(coding: Coding, label: str, parent: str, where: str) -> int:
    """The parent's state that a person means at some place in a node. A bin goes by its label."""
    if (state := coding._exact.get(label) if coding.cuts else coding.state_of(label)) is None:
        advice = suggestion(label, coding.labels)
        raise InputError(f'{where} is unknown: "{parent}" has no state "{label}".{advice}')
    return state


def draw_states(table: Floats, given: Sequence[States], uniforms: Floats) -> States:
    """States of the table's last axis, where `given` indexes the others."""
    return _invert(_cumulative(table), given, uniforms)


def _sorted_axes(table: Floats, parents: Sequence[str]) -> Floats:
    return np.ascontiguousarray(table.transpose([*by_name(parents), len(parents)]), dtype=np.float64)


def _cumulative(table: Floats) -> Floats:
    cumulative = np.ascontiguousarray(np.cumsum(table, axis=-1))
    total = cumulative[..., -1:]
    # It ends on exactly 1, so a state of probability 0 is never drawn.
    cumulative /= np.where(total > 0, total, 1)
    return cumulative


def _invert(cumulative: Floats, given: Sequence[States], uniforms: Floats) -> NDArray[np.intp]:
    """For each row, the first state whose cumulative probability is above its uniform, by bisection."""
    first = np.zeros(np.broadcast_shapes(uniforms.shape, *{states.shape for states in given}), dtype=np.intp)
    for states, arity in zip(given, cumulative.shape[1:], strict=True):
        first += states
        first *= arity
    span = cumulative.shape[-1]
    low: NDArray[np.intp] = first.copy()
    while span > 1:
        half = span // 2
        low += half * (cumulative.take(low + (half - 1)) <= uniforms)
        span -= half
    low -= first
    return low
