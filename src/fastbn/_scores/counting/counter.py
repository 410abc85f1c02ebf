"""A coded table made ready for scoring."""

import math
import threading
from collections.abc import Mapping, Sequence
from copy import copy

import numpy as np
from numpy.typing import NDArray

from fastbn._data.coded import CodedTable
from fastbn._data.coding import Coding
from fastbn._runtime.errors import InputError
from fastbn._scores.counting.records import Records
from fastbn._scores.counting.scorer import Scorer
from fastbn._scores.definitions import Score


class Counter:
    """Scores families of a table with no gaps.

    Variables are numbered by arity and then by name or alias, so the columns' order cannot matter.
    `weights` stands in for the table's own: the count of each record, in multiples of `unit`.

    `(missing)` is a state of a parent, but a child is scored only on the rows in which it is seen. Every DAG
    is then scored on the same cells, and none gains by columns that are blank together.
    """

    def __init__(
        self,
        data: CodedTable,
        score: Score,
        weights: NDArray[np.int64] | None = None,
        unit: float = 1.0,
        aliases: Mapping[str, str] | None = None,
    ) -> None:
        columns, states = data.variables, {name: coding.labels for name, coding in data.codings.items()}
        keys = columns if aliases is None else [aliases[name] for name in columns]
        order = sorted(range(len(columns)), key=lambda i: (len(states[columns[i]]), keys[i]))
        score.check_takes("discrete")
        self.score = score.among(len(columns) - len(data.clock_terms))
        self.names = tuple(columns[i] for i in order)
        self.number = {name: v for v, name in enumerate(self.names)}
        self.arities = [len(states[name]) for name in self.names]
        self.blanks = [blank_state(data.codings[name]) for name in self.names]
        # Of each variable as a child.
        self.states = [arity - (blank >= 0) for arity, blank in zip(self.arities, self.blanks, strict=True)]
        if weights is None:
            weights, unit = _whole_counts(data)
        self.records = Records(data.codes, order, self.arities, weights, unit)
        if self.records.rows < 1 - 1e-9:
            raise InputError(
                f"The weights add up to {self.records.rows:g}. They count rows, so need 1 or more."
            )
        self._local = threading.local()

    def reordered(self, order: Sequence[int]) -> "Counter":
        """One whose variable i is `order[i]` here, for counting by levels: a search needs arities to rise."""
        other = copy(self)
        other.names = tuple(self.names[v] for v in order)
        other.number = {name: v for v, name in enumerate(other.names)}
        other.arities = [self.arities[v] for v in order]
        other.blanks = [self.blanks[v] for v in order]
        other.states = [self.states[v] for v in order]
        other.records, other._local = self.records.reordered(order), threading.local()
        return other

    @property
    def gappy(self) -> list[int]:
        """The variables that have rows of their own, and so share no counts with the others."""
        return [v for v, blank in enumerate(self.blanks) if blank >= 0]

    @property
    def scorer(self) -> Scorer:
        """The calling thread's own."""
        if not hasattr(self._local, "scorer"):
            self._local.scorer = Scorer(self.records, self.score.formula, self.blanks)
        scorer: Scorer = self._local.scorer
        return scorer

    @property
    def bytes_to_prepare(self) -> int:
        """An upper estimate of what `records.prepare` allocates."""
        lanes = sum(arity for arity in self.arities if arity <= 64)
        return self.records.size * (3 * len(self.names) + lanes // 2 + 100)


def blank_state(coding: Coding) -> int:
    """The state that is no answer, or -1. In a column of one label, such as a tick, a blank is the other."""
    return -1 if coding.gap_state is None or len(coding.labels) < 3 else coding.gap_state


def _whole_counts(data: CodedTable) -> tuple[NDArray[np.int64], float]:
    """Fractional weights become fixed-point numbers whose sum fits 61 bits."""
    if data.weights is None:
        return np.ones(data.codes.shape[1], dtype=np.int64), 1.0
    if np.array_equal(data.weights, np.rint(data.weights)):
        return data.weights.astype(np.int64), 1.0
    unit = math.ldexp(1.0, math.frexp(float(data.weights.max()) * len(data.weights))[1] - 61)
    return np.rint(data.weights / unit).astype(np.int64), unit
