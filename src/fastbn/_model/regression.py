"""A continuous node's lines, and the sums that they are fitted from."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fastbn._runtime.wording import counted, listed

Floats = NDArray[np.float64]

SPARE_ROWS = 3  # a line with k continuous parents needs k + 3 rows, as in the scores

_COLLINEAR = 1e-13  # a direction in which the standardised parents vary less than this is ignored
_ROUNDING = 1e-15  # a spread below this share of the mean is that of a constant


@dataclass(frozen=True, eq=False)
class Regression:
    """A continuous variable given its parents: one line for each configuration of the discrete ones.

    In configuration `c`, the variable is normal with the mean `intercept[c] + weights[c] @ parents`, where
    `parents` are the values of `continuous_parents`, and with the standard deviation `sd[c]`.

    Attributes:
        discrete_parents: their names, in the order of the arrays' axes. Each axis follows `Network.states`.
        continuous_parents: their names, in the order of the last axis of `weights`.
        intercept: an array with an axis for each discrete parent.
        weights: those axes, then one for the continuous parents.
        sd: shaped like `intercept`.

    Examples:
        >>> table = {"x": [0, 1, 2, 3], "y": [1.5, 2.5, 4.5, 7.5]}
        >>> line = bn.fit("[x][y|x]", table, continuous=["x", "y"]).regression("y")
        >>> line
        <Regression: 1 + 2 x, sd 0.5>
        >>> line.continuous_parents, line.weights.round(6)
        (('x',), array([2.]))
    """

    discrete_parents: tuple[str, ...]
    continuous_parents: tuple[str, ...]
    intercept: Floats
    weights: Floats
    sd: Floats

    def __repr__(self) -> str:
        if self.discrete_parents:
            on = f" on {listed(self.continuous_parents)}" if self.continuous_parents else ""
            return f"<Regression: {counted(self.sd.size, 'line')}{on}, by {listed(self.discrete_parents)}>"
        slopes = zip(self.weights.tolist(), self.continuous_parents, strict=True)
        terms = "".join(f" {'-' if slope < 0 else '+'} {abs(slope):.4g} {name}" for slope, name in slopes)
        return f"<Regression: {self.intercept:.4g}{terms}, sd {self.sd:.4g}>"


@dataclass(frozen=True, eq=False)
class Moments:
    """All that a regression needs of its rows. Those of two tables add up with `+`.

    The arrays have an axis for each discrete parent. Then `means` has one over the continuous parents and,
    last, the child; `scatter` has two, and sums the products of deviations from those means. No variance is
    estimated below `floor`.
    """

    rows: Floats
    means: Floats
    scatter: Floats
    floor: float

    @classmethod
    def of(
        cls,
        columns: Sequence[Floats],
        configurations: NDArray[np.intp],
        shape: tuple[int, ...],
        weights: Floats | None,
        floor: float,
    ) -> "Moments":
        """From each member's values and each record's flat position in `shape`."""
        size, width = math.prod(shape), len(columns)
        rows, means, scatter = np.zeros(size), np.zeros((size, width)), np.zeros((size, width, width))
        order = np.argsort(configurations, kind="stable")
        values = np.array(columns)[:, order]
        weights = np.ones(len(order)) if weights is None else weights[order]
        seen, starts, lengths = np.unique(configurations[order], return_index=True, return_counts=True)
        for place, start, end in zip(seen, starts, starts + lengths, strict=True):
            block, shares = values[:, start:end], weights[start:end]
            if (total := shares.sum()) > 0:
                shifted = block - block[:, :1]  # so that a constant has no deviations at all
                centre = shifted @ shares / total
                shifted -= centre[:, None]
                rows[place], means[place] = total, block[:, 0] + centre
                scatter[place] = (shifted * shares) @ shifted.T
        return cls(rows.reshape(shape), means.reshape(*shape, -1), scatter.reshape(*shape, width, -1), floor)

    def __add__(self, other: "Moments") -> "Moments":
        pairs = ((self.rows, other.rows), (self.means, other.means), (self.scatter, other.scatter))
        rows, means, scatter = _pooled(*(np.stack(pair) for pair in pairs))
        return Moments(rows, means, scatter, min(self.floor, other.floor))

    @property
    def is_tiny(self) -> NDArray[np.bool_]:
        """For each configuration, whether it has too few rows for a line of its own."""
        return np.asarray(self.rows < self._least_rows)

    @property
    def _least_rows(self) -> float:
        return float(self.means.shape[-1] - 1 + SPARE_ROWS) * (1 - 1e-12)  # weights add up with rounding

    def regression(self, discrete_parents: Sequence[str], continuous_parents: Sequence[str]) -> Regression:
        """Least squares in each configuration, with the variance RSS / n.

        A configuration with fewer than k + 3 rows gets the one line of all the rows together. If even those
        are fewer, the line is flat, at their mean.
        """
        width = self.means.shape[-1]
        rows, means, scatter = self.rows, self.means, self.scatter
        if (tiny := self.is_tiny).any():
            all_rows, all_means, all_scatter = _pooled(
                rows.reshape(-1), means.reshape(-1, width), scatter.reshape(-1, width, width)
            )
            if all_rows < self._least_rows:
                all_scatter = all_scatter * np.eye(width)
            rows = np.where(tiny, all_rows, rows)
            means = np.where(tiny[..., None], all_means, means)
            scatter = np.where(tiny[..., None, None], all_scatter, scatter)
        covariance = scatter / rows[..., None, None]
        weights = _slopes(means, covariance)
        intercept = means[..., -1] - np.sum(weights * means[..., :-1], axis=-1)
        variance = covariance[..., -1, -1] - np.sum(weights * covariance[..., :-1, -1], axis=-1)
        sd = np.sqrt(np.maximum(variance, self.floor))
        return Regression(
            tuple(discrete_parents), tuple(continuous_parents), np.asarray(intercept), weights, np.asarray(sd)
        )


def _pooled(rows: Floats, means: Floats, scatter: Floats) -> tuple[Floats, Floats, Floats]:
    """The moments of the groups along the first axis, taken together (Chan, Golub and LeVeque 1983)."""
    total = np.asarray(rows.sum(axis=0))
    shares = (rows / np.where(total > 0, total, 1))[..., None]
    rough = np.sum(shares * means, axis=0)
    mean = rough + np.sum(shares * (means - rough), axis=0)
    apart = (means - mean) * np.sqrt(rows)[..., None]
    return total, mean, np.sum(scatter + apart[..., :, None] * apart[..., None, :], axis=0)


def _slopes(means: Floats, covariance: Floats) -> Floats:
    """Of the last member on the others. Collinear parents share a slope, and a constant one has none."""
    spread = np.sqrt(np.diagonal(covariance, axis1=-2, axis2=-1)[..., :-1])
    scale = np.divide(1, spread, out=np.zeros_like(spread), where=spread > _ROUNDING * abs(means[..., :-1]))
    correlation = covariance[..., :-1, :-1] * scale[..., :, None] * scale[..., None, :]
    lengths, axes = np.linalg.eigh(correlation)
    along = np.einsum("...ji,...j->...i", axes, covariance[..., :-1, -1] * scale)
    along = np.divide(along, lengths, out=np.zeros_like(along), where=lengths > _COLLINEAR)
    slopes: Floats = np.einsum("...ij,...j->...i", axes, along) * scale
    return slopes
