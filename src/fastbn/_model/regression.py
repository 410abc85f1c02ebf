"""A continuous node's lines, and the sums that they are fitted from."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fastbn._model.normal import Floats
from fastbn._runtime.stored import Stored
from fastbn._runtime.wording import counted, listed, resolved
from fastbn._scores.gaussian.floor import rounding

SPARE_ROWS = 3  # a line with k continuous parents needs k + 3 rows, as in the scores

_LEAST_GROUP = 3  # the sums of fewer rows would give those rows away
_SLACK = 1 - 1e-12  # weights add up with rounding
_SQUARED_ROUNDING = 1e-13  # what is left of an exact dependence in a matrix of correlations


@dataclass(frozen=True, eq=False)
class Regression(Stored):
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
        return f"<Regression: {resolved(float(self.intercept), float(self.sd), 4)}{terms}, sd {self.sd:.4g}>"


@dataclass(frozen=True, eq=False)
class Moments:
    """All that a regression needs of its rows. Those of two tables add up with `+`.

    The arrays have an axis for each discrete parent. Then `means` has one over the continuous parents and,
    last, the child. `root` has two: it is R of the QR factors of the deviations from those means. Their sums
    of products would square the condition number, and lose a near copy or a difference of timestamps.

    No variance is estimated below `floor`. `whole` is all the rows as one group, where some are in no other.
    """

    rows: Floats
    means: Floats
    root: Floats
    floor: float
    whole: "Moments | None" = None

    @classmethod
    def of(
        cls,
        columns: Sequence[Floats],
        configurations: NDArray[np.intp],
        shape: tuple[int, ...],
        weights: Floats | None,
        floor: float,
    ) -> "Moments":
        """From each member's values and each record's flat position in `shape`. A NaN leaves a record out."""
        size, width = math.prod(shape), len(columns)
        rows, means, root = np.zeros(size), np.zeros((size, width)), np.zeros((size, width, width))
        values = np.array(columns)
        weights = np.ones(len(configurations)) if weights is None else weights
        kept = np.flatnonzero((weights > 0) & ~np.isnan(values).any(axis=0))
        if size > 1 or len(kept) < len(weights):
            kept = kept[np.argsort(configurations[kept], kind="stable")]
            values, weights = values.take(kept, axis=1), weights[kept]
        lengths = np.bincount(configurations[kept], minlength=size)
        ends = np.cumsum(lengths)
        for place in np.flatnonzero(lengths):
            group = slice(ends[place] - lengths[place], ends[place])
            block, shares = values[:, group], weights[group]
            shifted = block - block[:, :1]  # so that a constant has no deviations at all
            rows[place] = shares.sum()
            centre = shifted @ shares / rows[place]
            shifted -= centre[:, None]
            shifted *= np.sqrt(shares)
            means[place], root[place, : lengths[place]] = block[:, 0] + centre, triangle(shifted.T)
        return cls(rows.reshape(shape), means.reshape(*shape, -1), root.reshape(*shape, width, -1), floor)

    @classmethod
    def of_scatter(cls, rows: Floats, means: Floats, scatter: Floats, floor: float) -> "Moments":
        """From the sums of products of deviations, which hold half the digits."""
        spread = np.sqrt(np.diagonal(scatter, axis1=-2, axis2=-1))[..., None, :]
        units = np.where(spread > 0, spread, 1)
        lengths, axes = np.linalg.eigh(scatter / units / units.swapaxes(-1, -2))
        root = np.sqrt(lengths * (lengths > _SQUARED_ROUNDING))[..., None] * axes.swapaxes(-1, -2) * spread
        return cls(rows, means, triangle(root), floor)

    def __add__(self, other: "Moments") -> "Moments":
        """`other` may have more states. The floor is that of the finer steps, and a constant has none."""
        pairs = ((self.rows, other.rows), (self.means, other.means), (self.root, other.root))
        sums = _pooled(*(np.stack([padded(own, more.shape), more]) for own, more in pairs))
        floor = min((m.floor for m in (self, other) if m.total.root[:, -1].any()), default=self.floor)
        return Moments(*sums, floor, self.total + other.total if self.whole or other.whole else None)

    @cached_property
    def total(self) -> "Moments":
        """Of all the rows as one group."""
        if self.whole or not self.rows.ndim:
            return self.whole or replace(self)
        seen = (self.rows > 0) | ~self.rows.any()
        return Moments(*_pooled(self.rows[seen], self.means[seen], self.root[seen]), self.floor)

    @property
    def is_tiny(self) -> NDArray[np.bool_]:
        """For each configuration, whether it has too few rows for a line of its own."""
        return np.asarray(self.rows < (self.means.shape[-1] - 1 + SPARE_ROWS) * _SLACK)

    def concealed(self) -> "Moments":
        """With each group of under three rows counted only among all the rows.

        Where those are under three in all, subtraction would find them there, so they are left out.
        """
        kept = self.rows >= _LEAST_GROUP * _SLACK
        if not self.rows.ndim or not self.rows[~kept].any():
            return self
        means, root = np.where(kept[..., None], self.means, 0), np.where(kept[..., None, None], self.root, 0)
        shown = Moments(self.rows * kept, means, root, self.floor)
        is_exposed = kept.any() and self.total.rows - shown.rows.sum() < _LEAST_GROUP * _SLACK
        return replace(shown, whole=(shown if is_exposed else self).total)

    def arranged(self, axes: Sequence[int], members: Sequence[int]) -> "Moments":
        """With the discrete parents in the order of `axes`, and just these members."""
        last, whole = len(axes), self.whole and self.whole.arranged((), members)
        means = self.means.transpose([*axes, last])[..., members]
        root = triangle(self.root.transpose([*axes, last, last + 1])[..., members])
        return Moments(self.rows.transpose(axes), means, root, self.floor, whole)

    def regression(self, discrete_parents: Sequence[str], continuous_parents: Sequence[str]) -> Regression:
        """Least squares in each configuration, with the variance RSS / n.

        A configuration with fewer than k + 3 rows gets the one line of all the rows together. If even those
        are fewer, the line is flat, at their mean.
        """
        rows, means, root = self.rows, self.means, self.root
        if (tiny := self.is_tiny).any():
            total = self.total
            pooled = np.diag(np.linalg.norm(total.root, axis=0)) if total.is_tiny else total.root
            rows, means = np.where(tiny, total.rows, rows), np.where(tiny[..., None], total.means, means)
            root = np.where(tiny[..., None, None], pooled, root)
        root = root / np.sqrt(np.where(rows > 0, rows, 1))[..., None, None]
        weights, variance = _least_squares(means, root)
        intercept = means[..., -1] - np.sum(weights * means[..., :-1], axis=-1)
        sd = np.sqrt(np.maximum(variance, self.floor))
        return Regression(
            tuple(discrete_parents), tuple(continuous_parents), np.asarray(intercept), weights, np.asarray(sd)
        )


def triangle(matrices: Floats) -> Floats:
    """R of the QR factors."""
    return np.asarray(np.linalg.qr(matrices, "r"))


def padded(array: Floats, shape: tuple[int, ...]) -> Floats:
    """With zeros for the states that are new."""
    wider = np.zeros(shape)
    wider[tuple(map(slice, array.shape))] = array
    return wider


def _pooled(rows: Floats, means: Floats, root: Floats) -> tuple[Floats, Floats, Floats]:
    """The moments of the groups along the first axis, taken together (Chan, Golub and LeVeque 1983)."""
    total = np.asarray(rows.sum(axis=0))
    shares = (rows / np.where(total > 0, total, 1))[..., None]
    rough = np.sum(shares * means, axis=0)
    mean = rough + np.sum(shares * (means - rough), axis=0)
    apart = (means - mean) * np.sqrt(rows)[..., None]
    stacked = np.moveaxis(np.concatenate([root, apart[..., None, :]], axis=-2), 0, -3)
    return total, mean, triangle(stacked.reshape(*total.shape, -1, mean.shape[-1]))


def _least_squares(means: Floats, root: Floats) -> tuple[Floats, Floats]:
    """The slopes of the last member on the others, and the variance that is left. `root` is for one row.

    A direction in which the parents vary no more than the rounding of their values is ignored. So collinear
    parents share a slope, and a constant one has none.
    """
    parents, child = root[..., :-1], root[..., -1]
    spread = np.linalg.norm(parents, axis=-2)
    blur = np.sqrt(rounding(means[..., :-1], spread**2))
    scale = np.divide(1, spread, out=np.zeros_like(spread), where=spread > blur)
    left, lengths, axes = np.linalg.svd(parents * scale[..., None, :], full_matrices=False)
    noise = np.maximum(
        np.linalg.norm(axes * (blur * scale)[..., None, :], axis=-1), math.sqrt(rounding(0, 1))
    )
    along = np.einsum("...ji,...j->...i", left, child) * (lengths > noise)
    slopes = np.einsum("...ij,...i->...j", axes, along / np.maximum(lengths, noise)) * scale
    return slopes, np.sum((child - np.einsum("...ij,...j->...i", left, along)) ** 2, axis=-1)
