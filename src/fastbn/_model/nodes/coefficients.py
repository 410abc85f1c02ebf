"""The coefficients of a flexible form's predictors, and the ways in which they can move.

Each term is linear in its coefficients, so the column of one is the term with just that one, at 1.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastbn._data.columns.rounding import FEWEST_ROWS
from fastbn._model.normal import Floats
from fastbn._scores.flexible.forms import Curve, Predictor, Shifts

Columns = Mapping[str, NDArray[Any]]  # flat arrays of the parents
Term = Curve | Shifts

ENOUGH = FEWEST_ROWS - 1e-9  # rows: a coefficient that fewer bear on would give them away


class Coefficient(NamedTuple):
    """A field of a parent's term, and the place in it if that is a tuple."""

    parent: str
    field: str
    place: int | None = None


def coefficients(predictors: Sequence[Predictor]) -> list[Coefficient]:
    """Those that any of them uses, after the intercept. They all have the same terms."""
    found = [Coefficient("", "intercept")]
    for name, term in predictors[0].terms.items():
        if isinstance(term, Shifts):
            found += [Coefficient(name, "heights", state) for state in range(len(term.heights))]
            continue
        if term.waves:
            found += [Coefficient(name, "waves", place) for place in range(len(term.waves))]
            continue
        used = [
            key for key in ("slope", "scaled_slope") if any(getattr(p.terms[name], key) for p in predictors)
        ]
        found += [Coefficient(name, key) for key in (*used, "blank", *["at_mass"] * (term.mass is not None))]
        found += [Coefficient(name, "bends", place) for place in range(len(term.bends))]
    return found


def design(predictor: Predictor, own: Sequence[Coefficient], parents: Columns, rows: int) -> Floats:
    """Coefficients × rows."""
    terms = emptied(predictor).terms
    return np.array([np.ones(rows), *(_moved(terms[c.parent], c, 1)(parents[c.parent]) for c in own[1:])])


def emptied(predictor: Predictor) -> Predictor:
    """With the same terms, which add nothing."""

    def empty(term: Term) -> Term:
        if isinstance(term, Shifts):
            return Shifts((0.0,) * len(term.heights))
        zeros: Any = dict.fromkeys(("slope", "height", "scaled_slope", "at_mass", "blank"), 0.0)
        return replace(term, bends=(0.0,) * len(term.bends), waves=(0.0,) * len(term.waves), **zeros)

    return Predictor(0.0, {name: empty(term) for name, term in predictor.terms.items()})


class Moves:
    """`size` orthonormal ways to change predictors that have the same terms, on some weighted rows.

    The parent with the most states has no columns, so that thousands of series cost no more than their rows.
    A parent's commonest state is left to the intercept, or the other columns would single out the rare ones.
    """

    def __init__(self, predictors: Sequence[Predictor], parents: Columns, weights: Floats) -> None:
        sizes = {name: len(t.heights) for name, t in predictors[0].terms.items() if isinstance(t, Shifts)}
        self._widest = widest = max(sizes, key=sizes.__getitem__, default="")
        self._own = own = [c for c in coefficients(predictors) if not sizes or c.parent != widest]
        self._states = parents[widest] if sizes else np.zeros(len(weights), np.intp)
        counts, shares = np.bincount(self._states, weights, sizes.get(widest, 1)), weights / weights.sum()
        counts[counts.argmax()] = 0
        self._units = (counts >= ENOUGH) * np.sqrt(weights.sum() / np.maximum(counts, ENOUGH))

        columns = design(predictors[0], own, parents, len(weights))
        rows = (columns != 0) @ weights
        for parent in sizes.keys() - {widest}:
            rows[np.argmax(rows * [c.parent == parent for c in own])] = 0
        units = (rows >= ENOUGH) / np.sqrt(np.maximum(columns**2 @ shares, 1e-300))
        self._means = np.array([self._by_state(column * shares) for column in columns]) * self._units
        columns -= self._means[:, self._states]
        lengths, axes = np.linalg.eigh((columns * shares) @ columns.T * units * units[:, np.newaxis])
        self._back = units[:, np.newaxis] * axes[:, lengths > 1e-11] / np.sqrt(lengths[lengths > 1e-11])
        self._basis = self._back.T @ columns
        self.size = len(self._basis) + len(counts)

    def of_rows(self, change: Floats) -> Floats:
        """How far a change moves each row."""
        plain, by_state = np.split(change, [len(self._basis)])
        return np.asarray(plain @ self._basis + (by_state * self._units)[self._states])

    def sums(self, values: Floats) -> Floats:
        """Of each way's move in the rows, times their values."""
        return np.concatenate([self._basis @ values, self._by_state(values)])

    def made(self, predictor: Predictor, change: Floats) -> Predictor:
        plain, by_state = np.split(change, [len(self._basis)])
        terms, changes = dict(predictor.terms), self._back @ plain
        for coefficient, own in zip(self._own[1:], changes[1:].tolist(), strict=True):
            terms[coefficient.parent] = _moved(terms[coefficient.parent], coefficient, own)
        if isinstance(term := terms.get(self._widest), Shifts):
            heights = by_state * self._units - changes @ self._means + term.heights
            terms[self._widest] = Shifts(tuple(heights.tolist()))
        return Predictor(predictor.intercept + float(changes[0]), terms)

    def _by_state(self, values: Floats) -> Floats:
        return np.asarray(np.bincount(self._states, values, len(self._units)) * self._units)


def derivatives(predictor: Predictor, own: Sequence[Coefficient], parents: Columns, scores: Floats) -> Floats:
    """Scores × coefficients: each row of `scores` times each coefficient's column."""
    found, is_plain = np.empty((len(scores), len(own))), np.array([c.field != "heights" for c in own])
    plain = [c for c in own if c.field != "heights"]
    found[:, is_plain] = scores @ design(predictor, plain, parents, scores.shape[1]).T
    for name, term in predictor.terms.items():
        if isinstance(term, Shifts):
            sums = [np.bincount(parents[name], row, len(term.heights)) for row in scores]
            found[:, [c.parent == name for c in own]] = sums
    return found


def _moved(term: Term, coefficient: Coefficient, change: float) -> Term:
    _, field, place = coefficient
    old = getattr(term, field)
    new: Any = old + change if place is None else (*old[:place], old[place] + change, *old[place + 1 :])
    return replace(term, **{field: new})
