"""The three things asked of coded rows, for a network of any kind."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastbn._data.coding import GAP
from fastbn._model.distribution import Distribution
from fastbn._model.gaussian.queries import posteriors
from fastbn._model.gaussian.rows import Solved
from fastbn._model.inference.discrete.engine import Codes, Engine, Floats
from fastbn._model.model import Model
from fastbn._model.nodes.conditional import Conditional
from fastbn._model.nodes.regression import RegressionNode
from fastbn._model.nodes.table import TableNode
from fastbn._model.regression import Regression

Records = NDArray[np.intp] | NDArray[np.bool_] | slice


@dataclass(frozen=True, eq=False)
class Rows:
    """`codes` is nodes × rows, with `GAP` where a cell is unknown. Continuous nodes also have `numbers`."""

    codes: Codes
    numbers: Mapping[str, Floats]

    def take(self, records: Records) -> "Rows":
        return Rows(self.codes[:, records], {node: values[records] for node, values in self.numbers.items()})

    def filled(self, model: Model, fills: Mapping[str, NDArray[Any]]) -> "Rows":
        """With the unknown cells of some nodes replaced by these states, or numbers."""
        codes, numbers = self.codes.copy(), dict(self.numbers)
        for node, states in zip(model.dag.nodes, codes, strict=True):
            if node in fills:
                gaps, new = states == GAP, fills[node]
                if node in numbers:
                    numbers[node] = np.where(gaps, new, numbers[node])
                    new = np.searchsorted(model.codings[node].cuts or (), new)
                states[gaps] = new[gaps]
        return Rows(codes, numbers)

    def without(self, place: int, node: str) -> "Rows":
        """With one node unknown throughout."""
        codes, numbers = self.codes.copy(), dict(self.numbers)
        codes[place] = GAP
        if node in numbers:
            numbers[node] = np.full(codes.shape[1], math.nan)
        return Rows(codes, numbers)


@dataclass(frozen=True, eq=False)
class Found:
    """All are by row. A log total is -inf if it is impossible; `effective` samples are inf if it is exact."""

    arrays: dict[str, NDArray[Any]]
    log_totals: Floats
    effective: Floats

    @classmethod
    def exactly(cls, arrays: dict[str, NDArray[Any]], log_totals: Floats) -> "Found":
        return cls(arrays, log_totals, np.broadcast_to(math.inf, len(log_totals)))

    @classmethod
    def joined(cls, pieces: Sequence[tuple["Found", NDArray[np.intp] | slice]]) -> "Found":
        """From what was found for each group of records."""
        if len(pieces) == 1:
            return pieces[0][0]
        order = np.argsort(np.r_[tuple(records for _, records in pieces)])
        found = [piece for piece, _ in pieces]
        return cls(
            {
                node: np.concatenate([piece.arrays[node] for piece in found])[order]
                for node in found[0].arrays
            },
            np.concatenate([piece.log_totals for piece in found])[order],
            np.concatenate([piece.effective for piece in found])[order],
        )


@dataclass(frozen=True, eq=False)
class Solver:
    """A discrete model has an `engine`. The `given` nodes are roots whose own likelihood does not count."""

    model: Model
    engine: Engine | None
    given: tuple[str, ...]
    samples: int | None = None
    seed: int = 0

    def posteriors(self, rows: Rows, target: str) -> Found:
        """The target's probabilities or its mean, whatever its own cells hold."""
        if self.engine is None:
            return self._solved(rows.without(self.model.dag.nodes.index(target), target), [target])
        chances, log_totals = self.engine.posteriors(rows.codes, [target])
        return Found.exactly({target: chances}, log_totals)

    def log_likelihoods(self, rows: Rows) -> Found:
        if self.engine is None:
            return self._solved(rows, [], likelihood=True)
        if not self.given:
            return Found.exactly({}, self.engine.log_likelihoods(rows.codes))
        model = self.model.with_nodes(self.model.nodes[node].softened() for node in self.given)
        logs = Engine(model).log_likelihoods(rows.codes)
        for node in self.given:
            table = model.tables[node]
            logs -= np.append(np.log(table), 0).take(rows.codes[self.engine.position[node]], mode="clip")
        return Found.exactly({}, logs)

    def fills(self, rows: Rows, wanted: Sequence[str]) -> Found:
        """For each unknown cell of the `wanted` nodes, its mean or its most probable state but `(missing)`.

        Where those states are impossible together, the row gets its most probable completion instead; or, in
        a mixed network, each cell is filled given those that were filled before it.
        """
        model, engine = self.model, self.engine
        has_zeros = not all(table.all() for table in model.tables.values())
        if engine is None:
            found = self._best_guesses(rows, wanted)
            if has_zeros:
                self._mend_clashes(rows, found)
            return found
        filled, log_totals = engine.modes(rows.codes, wanted)
        if has_zeros:
            unwanted = ~np.isin(np.arange(len(filled)), [engine.position[node] for node in wanted])
            filled[unwanted] = rows.codes[unwanted]
            clashing = np.flatnonzero(
                (engine.log_likelihoods(filled) == -math.inf) & (log_totals > -math.inf)
            )
            whole, logs = Engine(_without_gaps(model, wanted)).explanations(rows.codes[:, clashing])
            filled[:, clashing[logs > -math.inf]] = whole[:, logs > -math.inf]
        return Found.exactly({node: filled[engine.position[node]] for node in wanted}, log_totals)

    def without_zeros(self) -> "Solver":
        return self._of(self.model.with_nodes(node.softened() for node in self.model.nodes.values()))

    def setting(self, nodes: Sequence[str]) -> "Solver":
        """For rows in which an experiment set these nodes: each is cut off from its parents, and given."""
        if not nodes:
            return self
        roots: list[Conditional] = []
        for node, usual in posteriors(self.model, nodes, {}, {})[0].items():
            if isinstance(usual, Distribution):
                line = Regression((), (), np.array(usual.mean), np.empty(0), np.array(usual.sd))
                roots.append(RegressionNode.of(node, line))
            else:
                roots.append(TableNode(node, (), usual.probabilities).softened())
        cut = self._of(self.model.with_nodes(roots))
        return replace(cut, given=tuple(dict.fromkeys([*self.given, *nodes])))

    def _best_guesses(self, rows: Rows, wanted: Sequence[str]) -> Found:
        found = self._solved(rows, wanted)
        for node in self.model.tables.keys() & wanted:
            if (gap := self.model.codings[node].gap_state) is not None:
                found.arrays[node][:, gap] = -1
            found.arrays[node] = found.arrays[node].argmax(axis=1)
        return found

    def _mend_clashes(self, rows: Rows, found: Found) -> None:
        totals = self.log_likelihoods(rows.filled(self.model, found.arrays)).log_totals
        clashing = np.flatnonzero((totals == -math.inf) & (found.log_totals > -math.inf))
        some = rows.take(clashing)
        for node in sorted(found.arrays, key=self.model.regressions.__contains__) if len(clashing) else ():
            guess = self._best_guesses(some, [node])
            possible = guess.log_totals > -math.inf
            found.arrays[node][clashing[possible]] = guess.arrays[node][possible]
            some = some.filled(self.model, {node: found.arrays[node][clashing]})

    def _of(self, model: Model) -> "Solver":
        return replace(self, model=model, engine=None if self.engine is None else Engine(model))

    def _solved(self, rows: Rows, wanted: Sequence[str], *, likelihood: bool = False) -> Found:
        given = self.given if likelihood else None
        solved = Solved(
            self.model, rows.codes, rows.numbers, wanted, given=given, samples=self.samples, seed=self.seed
        )
        return Found(solved.answers, solved.log_totals, solved.effective)


def _without_gaps(model: Model, nodes: Sequence[str]) -> Model:
    """The model with `(missing)` ruled out for these nodes. Its tables no longer sum to 1."""
    gaps = {node: gap for node in nodes if (gap := model.codings[node].gap_state) is not None}
    tables = {v: model.tables[v] * (np.arange(model.tables[v].shape[-1]) != gap) for v, gap in gaps.items()}
    return model.with_nodes(TableNode(v, model.dag.parents(v), table) for v, table in tables.items())
