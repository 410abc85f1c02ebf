"""A variable that takes the highest of the states that its causes, and a leak, bring about independently.

Díez, "Parameter adjustment in Bayes networks: the generalized noisy OR-gate" (UAI 1993). The chain of factors
is that of Heckerman, "Causal independence for knowledge acquisition and inference" (UAI 1993).
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Any, Self

import numpy as np

from fastbn._data.coding import Coding
from fastbn._data.labels import cell_text
from fastbn._model.nodes.conditional import Conditional, Factor, ranked, steps_along
from fastbn._model.nodes.stored import StoredNode, alike
from fastbn._model.nodes.table import EXACT_SUM, NEARLY_NEVER, ROW_ROUNDING, Counts, state_named
from fastbn._model.nodes.values import States, Values
from fastbn._model.normal import Floats
from fastbn._runtime.errors import InputError
from fastbn._runtime.stored import Stored
from fastbn._runtime.wording import named

MOST_STATES = 100  # each table that joins two causes has the cube of this

_MOST_ROUNDS = 2000
_SETTLED = 1e-10
_NUDGE = 1e-6  # away from 0 and 1, which EM could never leave


@dataclass(frozen=True)
class NoisyMax(Stored):
    """A node that takes the highest state that any cause brings about, for `from_tables` and `replace`.

    Args:
        causes: `{(parent, label): [a probability for each state]}`, for that cause alone and with no leak.
            A label that is not listed has no effect.
        leak: the same for all that the network leaves out. By default, the lowest state for certain.
        states: its labels, from the lowest up.

    Examples:
        >>> fever = bn.NoisyMax({("Flu", "yes"): [0.2, 0.5, 0.3]}, states=("none", "mild", "high"))
        >>> bn.Network.from_tables({"Flu": {"no": 0.5, "yes": 0.5}, "Fever": fever}).query("Fever")["mild"]
        0.25
    """

    causes: Mapping[tuple[str, Any], Any]
    _: KW_ONLY
    leak: Any = None
    states: Sequence[Any]

    def _outline(self, node: str) -> tuple[tuple[str, ...], Coding]:
        if not isinstance(self.causes, Mapping) or any(
            not isinstance(cause, tuple) or len(cause) != 2 for cause in self.causes
        ):
            raise InputError(f'Each cause of "{node}" must be a parent and a label, as in ("Flu", "yes").')
        is_listed = isinstance(self.states, list | tuple | range | np.ndarray)
        labels = tuple(cell_text(state) or "" for state in self.states) if is_listed else ()
        if not 2 <= len(set(labels)) == len(labels) <= MOST_STATES:
            raise InputError(f'"{node}" needs a list of 2 to {MOST_STATES} different states, lowest first.')
        return tuple(sorted({str(parent) for parent, _ in self.causes})), Coding(labels, ordered=True)

    def _node(self, node: str, codings: Mapping[str, Coding]) -> "NoisyMaxNode":
        parents, coding = self._outline(node)
        states, rows = coding.labels, {}
        for (parent, label), row in self.causes.items():
            where = f'The cause {parent} = "{label}" of "{node}"'
            state = state_named(codings[str(parent)], cell_text(label) or "", parent, where)
            if (cause := (str(parent), codings[str(parent)].labels[state])) in rows:
                raise InputError(f"{where} is given twice.")
            rows[cause] = self._row(where, row)
        leak = np.eye(len(states))[0] if self.leak is None else self._row(f'The leak of "{node}"', self.leak)
        labels = {member: codings[member].labels for member in (*parents, node)}
        return NoisyMaxNode(node, parents, states, tuple(rows), np.array([*rows.values(), leak]), labels)

    def _row(self, where: str, row: Any) -> Floats:
        is_listed = isinstance(row, list | tuple | np.ndarray) and all(isinstance(p, Real) for p in row)
        chances = np.array(row if is_listed else [], dtype=np.float64)
        if len(chances) != len(self.states) or not chances.min() >= 0:
            raise InputError(f"{where} must list a probability for each of {len(self.states)} states: {row}.")
        if (error := abs(chances.sum() - 1)) > ROW_ROUNDING:
            raise InputError(f"{where} sums to {chances.sum():.6g}, not 1.")
        return chances if error <= EXACT_SUM else chances / chances.sum()


@dataclass(frozen=True)
class NoisyOr(NoisyMax):
    """A node that any one of its causes may turn on, for `from_tables` and `replace`.

    Args:
        causes: `{(parent, label): the probability that this alone turns it on}`, with no leak.
        leak: the probability that it is on with no cause.
        states: its labels for off and for on.

    Examples:
        >>> fever = bn.NoisyOr({("Flu", "yes"): 0.8}, leak=0.01)
        >>> bn.Network.from_tables({"Flu": {"no": 0.9, "yes": 0.1}, "Fever": fever}).conditional("Fever")
        <Fever given Flu: noisy-OR for yes; Flu = yes: 0.8; leak: 0.01>
    """

    _: KW_ONLY
    leak: Any = 0
    states: Sequence[Any] = ("no", "yes")

    def _row(self, where: str, row: Any) -> Floats:
        if len(self.states) != 2 or not isinstance(row, Real) or not 0 <= float(row) <= 1:
            raise InputError(f"{where} must be one probability, for the second of two states. See NoisyMax.")
        return np.array([1 - float(row), float(row)])


@dataclass(frozen=True, eq=False, repr=False)
class NoisyMaxNode(Conditional):
    """`chances` has a row for each of `causes` and one for the leak, over the `states` from the lowest up.

    `labels` are those of each member's coding. `prior` has the counts that are held fixed while it is fitted.
    """

    states: tuple[str, ...]
    causes: tuple[tuple[str, str], ...]
    chances: Floats
    labels: Mapping[str, tuple[str, ...]]
    prior: Counts | None = None

    kind = key = "noisy-max"
    version = 3

    def __post_init__(self) -> None:
        self.chances.flags.writeable = False

    @property
    def parameters(self) -> int:
        return self.chances.size - len(self.chances)

    def log_density(self, values: Values) -> Floats:
        """No cause is above the state, and not all are below it."""
        rank, rows = self.ranks[values.states[self.variable]], self._rows(values)
        reached, stops = _reached_and_stops(self.padded)
        with np.errstate(divide="ignore"):
            within, below = (sum(a[row, rank] for row in rows) for a in (np.log(reached), np.log1p(-stops)))
            return np.asarray(within + np.log(-np.expm1(below)))

    def draw(self, values: Values, shape: tuple[int, ...], rng: np.random.Generator) -> States:
        own, reached = _reached_and_stops(self.padded)[0][:, :-1], np.ones(1)
        for row in self._rows(values):
            reached = reached * own[row]
        rank: States = (reached <= rng.random(shape)[..., np.newaxis]).sum(axis=-1)
        return np.argsort(self.ranks)[rank]

    def statistics(self, values: Values, weights: Floats | None) -> Counts:
        """How often each cause brought about each state. That is never seen, so it is found by EM."""
        rank, shape = self.ranks[values.states[self.variable]], self.chances.shape
        rows = np.array(np.broadcast_arrays(*self._rows(values), rank)[:-1])
        cause, record = np.nonzero(rows < shape[0])
        cells = rows[cause, record] * shape[1] + rank[record]
        shares: Floats = np.ones(len(record)) if weights is None else weights[record]
        present = np.bincount(cells, shares, self.chances.size).reshape(shape).astype(np.float64)
        prior, chances = self.prior or Counts(np.zeros(shape), 0), self.chances + _NUDGE
        is_hidden = rank[record] > 0  # in the other rows, every cause brought about the lowest state
        cells, record, shares = cells[is_hidden], record[is_hidden], shares[is_hidden]
        for _ in range(_MOST_ROUNDS):
            reached, stops = _reached_and_stops(chances)
            with np.errstate(divide="ignore"):
                some = -np.expm1(np.bincount(record, np.log1p(-stops).take(cells)))
            at = np.bincount(cells, shares * stops.take(cells) / some[record], present.size).reshape(shape)
            counts: Floats = np.column_stack([present[:, 0], at[:, 1:]])
            lower = np.maximum(present - counts, 0)[:, 1:] / reached[:, :-1]
            counts[:, :-1] += chances[:, :-1] * np.cumsum(lower[:, ::-1], axis=1)[:, ::-1]
            last, chances = chances, np.maximum(self.fit(prior + Counts(counts, 0)).chances, NEARLY_NEVER)
            if abs(chances - last).max() < _SETTLED:
                break
        return Counts(counts, prior.ess)

    def fit(self, statistics: Counts) -> Self:
        """A cause that never occurred keeps its chances, unless there is a prior."""
        is_seen = statistics.cells.any(axis=1, keepdims=True) | (statistics.ess > 0)
        return replace(self, chances=np.where(is_seen, statistics.table(), self.chances), counts=statistics)

    @property
    def log_prior(self) -> float:
        return float(self.counts.ess * np.log(self.chances).mean()) if self.counts.ess else 0

    def smoothed(self, rows: float) -> Self:
        return replace(self, chances=Counts(self.counts.cells, max(self.counts.ess, rows)).table())

    def imagined(self, rows_in: Callable[[Sequence[str]], Floats]) -> Counts:
        own = {p: dict(zip(self.labels[p], rows_in([p]), strict=True)) for p in self.parents}
        rows = [*(own[parent][label] for parent, label in self.causes), rows_in([]).item()]
        return Counts(np.array(rows)[:, np.newaxis] * self.chances, 0)

    def restarted(self, codings: Mapping[str, Coding], ess: float, before: Any = None) -> Self:
        """A parent's new label has no effect."""
        labels = {member: codings[member].labels for member in self.family}
        if strangers := set(labels[self.variable]).symmetric_difference(self.states):
            raise InputError(
                f'"{self.variable}" is a noisy node with the states {named(self.states)}, and the rows '
                f'differ in {named(sorted(strangers))}. Mend the labels, or read gaps with missing="em".'
            )
        return replace(self, labels=labels, prior=before or Counts(np.zeros(self.chances.shape), ess))

    def to_json(self) -> dict[str, Any]:
        own = {"states": list(self.states), "causes": list(map(list, self.causes)), "chances": self.chances}
        counts = {"counts": {"ess": self.counts.ess, "cells": self.counts.cells}} if self.counts else {}
        return {self.key: own, **counts}

    @classmethod
    def from_json(cls, stored: StoredNode) -> Self:
        labels = {member: stored.codings[member].labels for member in (*stored.parents, stored.name)}
        try:
            own = stored.fields[cls.key]
            states, causes = tuple(own["states"]), tuple((p, label) for p, label in own["causes"])
            is_sound = sorted(states) == sorted(labels[stored.name]) and len(set(causes)) == len(causes)
        except (TypeError, ValueError, KeyError):
            is_sound = False
        if not is_sound or any(p not in stored.parents or label not in labels[p] for p, label in causes):
            raise InputError(
                f'"{stored.name}" must list its "states", and "causes" among its parents\' labels.'
            )
        *rows, leak = chances = stored.array(cls.key, "chances", (len(causes) + 1, len(states)), 0)
        given = NoisyMax(dict(zip(causes, rows, strict=True)), leak=leak, states=states)
        causes, chances = (checked := given._node(stored.name, stored.codings)).causes, checked.chances
        node = cls(stored.name, tuple(sorted(stored.parents)), states, causes, chances, labels)
        if "counts" not in stored.fields:
            return node
        counts = Counts(
            stored.array("counts", "cells", chances.shape, 0), stored.array("counts", "ess").item()
        )
        return replace(node, counts=counts) if alike(node.fit(counts).chances, chances, 1) else node

    def words(self) -> str:
        names = [*(f"{parent} = {label}" for parent, label in self.causes), "leak"]
        rows = (", ".join(f"{chance:.3g}" for chance in row[1:]) for row in self.chances)
        title = f"noisy-{'OR' if len(self.states) == 2 else 'MAX'} for {', '.join(self.states[1:])}"
        return "; ".join([title, *map("{}: {}".format, names, rows)])

    def renamed(self, names: Mapping[str, str]) -> Self:
        node, labels = super().renamed(names), {names[member]: own for member, own in self.labels.items()}
        causes = tuple((names[parent], label) for parent, label in self.causes)
        return replace(node, parents=tuple(sorted(node.parents)), causes=causes, labels=labels)

    def factors(self) -> list[Factor]:
        """What the leak brings about; then for each parent, what it does, and the higher of the two."""
        name, own, states = self.variable, self.padded[:, self.ranks], np.arange(len(self.states))
        higher = np.eye(len(states))[
            np.where(self.ranks[:, np.newaxis] > self.ranks, *np.ix_(states, states))
        ]
        factors = [Factor(f"{name}\0leak", (), own[-2])]
        for place, (parent, rows) in enumerate(self.places.items()):
            cause = Factor(f"{name}\0cause {place}", (parent,), own[rows])
            factors += [cause, Factor(f"{name}\0max {place}", (factors[-1].child, cause.child), higher, True)]
        return [*factors[:-1], factors[-1]._replace(child=name)]

    def softened(self) -> Self:
        return self if self.chances.all() else replace(self, chances=np.maximum(self.chances, NEARLY_NEVER))

    def steps(self, parent: str, codings: Mapping[str, Coding]) -> Floats:
        """Of each upper tail of what that parent brings about."""
        alone = self.padded[self.places[parent]][:, self.ranks[ranked(codings[self.variable])]]
        return steps_along(np.cumsum(alone[:, ::-1], axis=1), 0, codings[parent])

    @cached_property
    def ranks(self) -> States:
        """Each label's place among the `states`."""
        return np.array([*map(self.states.index, self.labels[self.variable])])

    @cached_property
    def padded(self) -> Floats:
        """`chances`, and a last row for the labels that have no effect."""
        return np.vstack([self.chances, np.eye(len(self.states))[0]])

    @cached_property
    def places(self) -> dict[str, States]:
        """For each parent, each label's row of `padded`."""
        rows = {cause: row for row, cause in enumerate(self.causes)}
        return {p: np.array([rows.get((p, s), len(rows) + 1) for s in self.labels[p]]) for p in self.parents}

    def _rows(self, values: Values) -> list[Any]:
        return [len(self.causes), *(rows[values.states[parent]] for parent, rows in self.places.items())]


def _reached_and_stops(chances: Floats) -> tuple[Floats, Floats]:
    """The probability of at most each state, which ends on exactly 1; and of that state, given at most it."""
    sums = np.cumsum(chances, axis=1)
    return sums / sums[:, -1:], np.divide(chances, sums, out=np.ones(sums.shape), where=sums > 0)
