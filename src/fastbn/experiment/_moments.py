"""Means and spreads that are gathered a block of trials at a time."""

from dataclasses import dataclass

import numpy as np

from fastbn.experiment._trials.plan import Floats


@dataclass(frozen=True, eq=False)
class Cell:
    """The results for one node count and sample size.

    Each array is measures x series. The series are the scores, then the difference of each pair of scores.
    """

    trials: int
    mean: Floats
    sd: Floats
    stderr: Floats


@dataclass(frozen=True, eq=False)
class Moments:
    trials: int
    weight: float
    total: Floats
    squares: Floats  # of the deviations from the mean

    @classmethod
    def of(cls, values: Floats, weights: Floats | None) -> "Moments":
        """The last axis of `values` runs over trials."""
        trials = values.shape[-1]
        weight = float(trials if weights is None else weights.sum())
        total = (values if weights is None else values * weights).sum(axis=-1)
        squares = np.square(values - total[..., None] / (weight or 1))
        return cls(trials, weight, total, (squares if weights is None else squares * weights).sum(axis=-1))

    def __add__(self, other: "Moments") -> "Moments":
        """The pairwise update of Chan, Golub and LeVeque (1979)."""
        weight = self.weight + other.weight
        squares = self.squares + other.squares
        if self.weight and other.weight:
            shift = other.total / other.weight - self.total / self.weight
            squares += np.square(shift) * (self.weight * (other.weight / weight))
        return Moments(self.trials + other.trials, weight, self.total + other.total, squares)

    def cell(self, exact: bool) -> Cell:
        mean = self.total / self.weight
        if exact:
            return Cell(self.trials, mean, np.sqrt(self.squares / self.weight), np.zeros_like(mean))
        sd = np.sqrt(self.squares / (self.trials - 1 or np.nan))
        return Cell(self.trials, mean, sd, sd / np.sqrt(self.trials))
