"""One case's posterior, over cells of its one unknown number and the joint states of a few other unknowns."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from fastbn._model.distribution import Distribution, histogram
from fastbn._model.inference.components import Component
from fastbn._model.inference.integration.grid import MOST_HELD, grid_of
from fastbn._model.inference.sampling.weighting import Samples
from fastbn._model.model import Model
from fastbn._model.nodes.values import Values
from fastbn._model.normal import Floats

_MOST_STATES = 64
_MOST_CELLS = 20_000
_ROUNDS, _PIECES = 14, 4
_TOLERANCE = 1e-8  # for each cell, as a share of the integral
_PEAKS = 16  # the highest, which are looked into however low they seem: one may be narrower than its cell


@dataclass(frozen=True, eq=False)
class Cells:
    """`weighted` has each joint state with each cell's middle, as a row of samples. An atom has no width."""

    name: str
    weighted: Samples
    lows: Floats
    highs: Floats

    @classmethod
    def of(cls, model: Model, component: Component, known: Values) -> Self | None:
        """By the midpoint rule, with cells cut up until the density is nearly flat in all that matter."""
        numbers = [node for node in component.hidden if node in model.continuous]
        shape = known.shape(labels := [node for node in component.hidden if node not in numbers])
        if len(numbers) != 1 or math.prod(max(arity, 2) for arity in shape) > _MOST_STATES:
            return None
        (name,), states = numbers, np.indices(shape).reshape(len(shape), math.prod(shape), 1)
        given = Values(known.codings, known.states | dict(zip(labels, states, strict=True)), known.numbers)

        def log_densities(points: Floats) -> Floats:
            values, logs = given.given(name, points), np.zeros((math.prod(shape), len(points)))
            with np.errstate(all="ignore"):
                logs += sum(model.nodes[child].log_density(values) for child in component.families)
            return np.where(np.isnan(logs), -math.inf, logs)

        atoms = np.array([atom] if (atom := model.nodes[name].atom) is not None else [])
        limits = model.nodes[name].limits(given)
        marks = np.r_[model.codings[name].cuts or (), atoms, np.ravel(limits)]
        edges = np.unique(np.r_[grid_of(model, name).points, marks[np.isfinite(marks)]])
        for _ in range(_ROUNDS):
            lows, highs = edges[:-1], edges[1:]
            logs = log_densities((lows + highs) / 2)
            rough = _rough(np.logaddexp.reduce(logs), highs - lows)
            if not 0 < (_PIECES - 1) * rough.sum() < _MOST_CELLS - len(edges):
                break
            edges = np.unique(np.r_[edges, np.linspace(lows[rough], highs[rough], _PIECES + 1)[1:-1].ravel()])
        logs = np.c_[logs + np.log(highs - lows), log_densities(atoms)]
        lows, highs, peak = np.r_[lows, atoms], np.r_[highs, atoms], logs.max()
        if peak == -math.inf:
            return None
        values, masses = given.given(name, (lows + highs) / 2), np.exp(logs - peak)
        if np.sum(masses * ((highs <= limits[0]) | (lows >= limits[1]))) <= MOST_HELD * masses.sum():
            lows, highs = np.clip(lows, *limits), np.clip(highs, *limits)
        lows, highs = (np.broadcast_to(ends, masses.shape)[masses > 0] for ends in (lows, highs))
        values, masses = values.flat(component.hidden, masses)
        shares, log_total = masses[np.newaxis] / masses.sum(), peak + np.log([masses.sum()])
        return cls(
            name,
            Samples(component.families, values.take(component.hidden, np.newaxis), shares, log_total),
            lows,
            highs,
        )

    def distribution(self) -> Distribution:
        return histogram(self.lows, self.highs, self.weighted.shares[0])

    def draw(self, count: int, rng: np.random.Generator) -> Values:
        chosen = rng.choice(len(self.lows), count, p=self.weighted.shares[0])
        values = self.weighted.values.take(list(self.weighted.values.states), (0, chosen))
        return values.given(self.name, rng.uniform(self.lows[chosen], self.highs[chosen]))


def _rough(logs: Floats, widths: Floats) -> np.ndarray:
    """The cells that are to be cut up, with their neighbours."""
    logs = np.maximum(logs, -1e300)
    rises = np.diff(logs, prepend=logs[0], append=logs[-1])
    change, masses = np.maximum(abs(rises[:-1]), abs(rises[1:])), np.exp(logs - logs.max()) * widths
    rough = masses * np.minimum(change, 1) ** 2 / 24 > _TOLERANCE * masses.sum()
    peaks = np.flatnonzero((rises[:-1] > 0) & (rises[1:] <= 0) & (change > 1))
    rough[peaks[np.argsort(-logs[peaks])[:_PEAKS]]] = True
    return np.convolve(rough, np.ones(3), "same") > 0
