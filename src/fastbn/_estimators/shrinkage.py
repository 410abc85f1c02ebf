"""Ridge regressions in which the rows choose how far each block of columns is shrunk.

A block's coefficients have a normal prior, whose variance raises the marginal likelihood: MacKay, "Bayesian
interpolation" (1992). Blocks of one kind borrow from each other, which steadies a small table. A row's
prediction from the other rows is exact for a number, and one Newton step for a class: Rahnama Rad and Maleki,
"A scalable estimate of the out-of-sample prediction error via approximate leave-one-out cross-validation"
(2020). A weight counts as so many rows.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import solve_triangular
from scipy.optimize import minimize
from scipy.special import log_softmax

from fastbn._model.normal import Floats

_START, _LEAST, _MOST, _FLAT = 0.1, 1e-8, 25.0, 1e4  # prior variances; the last is an intercept's
_BORROWED = 1.0  # coefficients' worth of its kind's variance, in a block's own
_UPDATES, _PASSES = 24, 6  # of the variances in all, and over the rows of a class


@dataclass(frozen=True, eq=False)
class Shrunk:
    """`coefficients` are outputs × columns; `held_out`, `residuals` and `curvatures` are outputs × rows.

    The last two are the log-likelihood's derivatives by each output. `variance` is that of a number's noise.
    """

    coefficients: Floats
    held_out: Floats
    residuals: Floats
    curvatures: Floats
    freedom: float
    variance: float = 1.0


class _Prior:
    """The first column is the intercept. Each other has a block, which is a pair that ends in its kind."""

    def __init__(self, blocks: Sequence[tuple[Hashable, str]]) -> None:
        numbers = {block: k for k, block in enumerate(dict.fromkeys(blocks))}
        self._blocks = np.array([numbers[block] for block in blocks], np.intp)
        self._kinds = np.unique([kind for _, kind in numbers], return_inverse=True)[1]
        self._variances = np.full(len(numbers), _START)

    @property
    def ridge(self) -> Floats:
        return np.asarray(1 / np.r_[_FLAT, self._variances[self._blocks]])

    def roots(self, hessians: Sequence[Floats]) -> Floats:
        """For each, the lower triangle R whose R'R is the posterior's covariance."""
        factors = (np.linalg.cholesky(own + np.diag(self.ridge + 1e-12 * own.diagonal())) for own in hessians)
        return np.array([solve_triangular(own, np.eye(len(own)), lower=True) for own in factors])

    def freedoms(self, roots: Floats) -> Floats:
        """How far the rows, and not the prior, decide each column."""
        return np.asarray(np.maximum(1 - self.ridge * np.square(roots).sum(axis=1), 1e-12).sum(axis=0))

    def update(self, coefficients: Floats, roots: Floats) -> None:
        squares = np.square(coefficients).sum(axis=0)
        sums, counts = (np.bincount(self._blocks, own[1:]) for own in (squares, self.freedoms(roots)))
        own = np.maximum(self._variances, _LEAST)
        shared = np.exp(np.bincount(self._kinds, np.log(own)) / np.bincount(self._kinds))[self._kinds]
        self._variances = np.clip((sums + _BORROWED * shared) / (counts + _BORROWED), _LEAST, _MOST)


def of_number(columns: Floats, blocks: Sequence[tuple[Hashable, str]], y: Floats, weights: Floats) -> Shrunk:
    """`y` has a mean of 0 and a variance of 1."""
    prior, variance, rows = _Prior(blocks), 0.5, weights.sum()
    products, sums = _products(columns, weights), columns @ (weights * y)
    # Where the columns could fit every row, some rows' worth of noise keeps its variance from falling to 0.
    extra = min(max(len(columns) - rows / 2, 0), rows / 10)
    for _ in range(_UPDATES):
        roots = prior.roots([products / variance])
        coefficients, freedom = roots[0].T @ (roots[0] @ sums) / variance, prior.freedoms(roots).sum()
        prior.update(coefficients[np.newaxis], roots)
        residuals, used = y - coefficients @ columns, variance
        variance = max((weights @ residuals**2 + extra / 2) / max(rows - freedom + extra, 1), 1e-8)
    curvatures = np.full((1, len(y)), 1 / used)
    return _shrunk(coefficients[np.newaxis], columns, roots, residuals / used, curvatures, freedom, variance)


def of_class(
    columns: Floats, blocks: Sequence[tuple[Hashable, str]], seen: NDArray[np.bool_], weights: Floats
) -> Shrunk:
    """`seen` is classes × rows. Two classes have one output, the second's log odds; more have one each."""
    prior, skipped = _Prior(blocks), int(len(seen) == 2)
    coefficients = np.zeros((len(seen) - skipped, len(columns)))
    shares = np.log(seen @ weights)
    coefficients[:, 0] = shares[skipped:] - (shares[0] if skipped else shares.mean())

    def slopes(own: Floats) -> tuple[float, Floats, Floats]:
        logs = log_chances(own @ columns)
        chances = np.exp(logs[skipped:])
        return -np.sum(logs * seen, axis=0) @ weights, seen[skipped:] - chances, chances * (1 - chances)

    def loss(steps: Floats) -> tuple[float, Floats]:
        own = coefficients + np.einsum("kij,ki->kj", roots, steps.reshape(coefficients.shape))
        total, residuals, _ = slopes(own)
        gradient = np.einsum("kij,kj->ki", roots, prior.ridge * own - (residuals * weights) @ columns.T)
        return total + np.sum(prior.ridge * own**2) / 2, gradient.ravel()

    for done in range(_PASSES + 1):
        _, residuals, curvatures = slopes(coefficients)
        hessians = np.array([_products(columns, own * weights) for own in curvatures])
        sums = np.einsum("kij,kj->ki", hessians, coefficients) + (residuals * weights) @ columns.T
        for _ in range(_UPDATES // _PASSES if done else 0):  # on the quadratic that stands for the rows
            roots = prior.roots(list(hessians))
            prior.update(np.einsum("kij,ki->kj", roots, np.einsum("kij,kj->ki", roots, sums)), roots)
        roots = prior.roots(list(hessians))
        options: Any = {"gtol": 1e-3 if done < _PASSES else 1e-7, "ftol": 1e-14, "maxiter": 50}
        found = minimize(loss, np.zeros(coefficients.size), jac=True, method="L-BFGS-B", options=options)
        coefficients = coefficients + np.einsum("kij,ki->kj", roots, found.x.reshape(coefficients.shape))
    return _shrunk(coefficients, columns, roots, *slopes(coefficients)[1:], prior.freedoms(roots).sum())


def log_chances(outputs: Floats) -> Floats:
    return np.asarray(log_softmax(np.r_[0 * outputs, outputs] if len(outputs) == 1 else outputs, axis=0))


def evidence_for(columns: Floats, fit: Shrunk, weights: Floats) -> float:
    """A score test for more columns: the most that the log marginal likelihood would gain, about."""
    gains, variances = np.zeros(len(scales := 10.0 ** np.arange(-4, 1))), scales[:, np.newaxis]
    for residuals, curvatures in zip(fit.residuals, fit.curvatures, strict=True):
        sizes, axes = np.linalg.eigh(_products(columns, curvatures * weights))
        pulls, sizes = axes.T @ (columns @ (residuals * weights)), np.maximum(sizes, 0)
        gains += np.sum(pulls**2 / (sizes + 1 / variances) - np.log1p(variances * sizes), axis=1) / 2
    return float(gains.max())


def _products(columns: Floats, weights: Floats) -> Floats:
    scaled = columns * np.sqrt(weights)
    return scaled @ scaled.T


def _shrunk(
    coefficients: Floats,
    columns: Floats,
    roots: Floats,
    residuals: Floats,
    curvatures: Floats,
    freedom: float,
    variance: float = 1.0,
) -> Shrunk:
    spreads = np.array([np.square(root @ columns).sum(axis=0) for root in roots])
    held_out = coefficients @ columns - residuals * spreads / np.maximum(1 - curvatures * spreads, 1e-10)
    return Shrunk(coefficients, held_out, np.atleast_2d(residuals), curvatures, freedom, variance)
