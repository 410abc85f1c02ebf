"""The front door for the rows of a table. It picks an engine as `front.py` does."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, TypeVar

import numpy as np

from fastbn._data.coded import CodedTable
from fastbn._data.coding import GAP
from fastbn._model.distribution import Distribution
from fastbn._model.fitting import experiments
from fastbn._model.inference.discrete.engine import TooCostlyError
from fastbn._model.inference.discrete.rows import CompiledRows
from fastbn._model.inference.evidence import Evidence, Expected, RowAnswers
from fastbn._model.inference.front import Inference
from fastbn._model.inference.integration.rows import tails
from fastbn._model.inference.piecewise_rows import (
    MOST_CELLS,
    Patterns,
    PiecewiseRows,
    Summary,
    filled,
    unknown,
)
from fastbn._model.nodes.conditional import Conditional
from fastbn._model.nodes.regression import RegressionNode
from fastbn._model.nodes.table import TableNode
from fastbn._model.nodes.values import Values
from fastbn._model.regression import Regression

_COMPLETIONS, _ROWS_AT_ONCE = 32, 4096

_Answer = TypeVar("_Answer")
_Ask = Callable[[CompiledRows | PiecewiseRows], _Answer]


class RowInference:
    """A table with a column for each node, and `GAP` where a cell is unknown. It may serve many models.

    In a row where a variable was set, that is cut off from its parents. Such a cell, a lagged one and a blank
    number are taken as given, and add nothing to the likelihood. A row that is not exact gets `samples`.
    """

    def __init__(
        self, table: CodedTable, samples: int | None = None, seed: int = 0, most_cells: float = MOST_CELLS
    ) -> None:
        self.table, self._settings = table, (samples, seed, most_cells)
        self._experiments = [
            (were_set, records, Patterns(table if isinstance(records, slice) else table.take(records)))
            for were_set, records in experiments(table.interventions) or [((), slice(None))]
        ]

    def posteriors(self, inference: Inference, target: str) -> RowAnswers:
        """The target's probabilities or its mean, whatever its own cells hold."""
        return self._joined(inference, lambda engine: engine.posteriors(target), target)

    def log_likelihoods(self, inference: Inference) -> RowAnswers:
        return self._joined(inference, lambda engine: engine.log_likelihoods())

    def fills(self, inference: Inference, wanted: Sequence[str]) -> RowAnswers:
        """For each unknown cell of the `wanted` nodes, its mean or its likeliest state but `(missing)`."""
        return self._joined(inference, lambda engine: engine.fills(wanted))

    def tails(self, inference: Inference, name: str) -> RowAnswers:
        """For each known cell of a number: its "means" given the rest of its row, and its two tails' logs.

        A row with other unknown cells that matter is the average of some completions.
        """
        model, values, (samples, seed, most_cells) = inference.model, Values.of(self.table), self._settings
        count, families = self.table.codes.shape[1], (name, *model.dag.children(name))
        means, logs, effective = np.zeros(count), np.zeros((2, count)), np.full(count, np.inf)
        blanket = sorted({member for child in families for member in model.nodes[child].family})
        is_seen, is_whole = ~np.isnan(values.numbers[name]), values.are_known(blanket)
        whole, gappy = np.flatnonzero(is_seen & is_whole), np.flatnonzero(is_seen & ~is_whole)
        means[whole], logs[:, whole] = tails(model, name, self.table.select(blanket).take(whole))
        for some in np.array_split(gappy, len(gappy) // _ROWS_AT_ONCE + 1) if len(gappy) else ():
            rows = RowInference(
                unknown(self.table.take(some), name), samples or 16 * _COMPLETIONS, seed, most_cells
            )
            drawn = rows.completed(inference, _COMPLETIONS, seed).select(blanket)
            seen = {name: np.repeat(values.numbers[name][some], _COMPLETIONS)}
            own, sides = tails(model, name, drawn.replace(numbers={**drawn.numbers, **seen}))
            means[some], effective[some] = own.reshape(len(some), -1).mean(axis=1), _COMPLETIONS
            logs[:, some] = np.logaddexp.reduce(sides.reshape(2, len(some), -1), axis=2) - np.log(
                _COMPLETIONS
            )
        return RowAnswers({"means": means, "below": logs[0], "above": logs[1]}, np.zeros(count), effective)

    def completed(self, inference: Inference, each: int = 1, seed: int = 0) -> CodedTable:
        """Each row `each` times in succession, with its unknown cells drawn, and that share of its weight."""
        drawn = self._joined(inference, lambda engine: engine.completed(each, seed)).arrays
        records = np.repeat(np.arange(self.table.codes.shape[1]), each)
        weights = np.ones(len(records)) if self.table.weights is None else self.table.weights[records]
        return filled(self.table.take(records, weights / each), {v: a.ravel() for v, a in drawn.items()})

    def expected_statistics(
        self, inference: Inference, summary: Summary = lambda node, *rows: node.statistics(*rows)
    ) -> Expected:
        """A node counts the rows in which it was not set; with none, it is absent.

        `summary` must give a table's own statistics. Weighted rows stand for a normal posterior only as far
        as its first three moments.
        """
        sums: dict[str, Any] = {}
        found = self._each(inference, lambda engine: engine.expected_statistics(summary))
        for (were_set, *_), expected in zip(self._experiments, found, strict=True):
            own = expected.statistics.items()
            sums |= {node: sums[node] + s if node in sums else s for node, s in own if node not in were_set}
        return Expected(sums, sum(own.log_likelihood for own in found), all(own.is_exact for own in found))

    def _joined(self, inference: Inference, ask: _Ask[RowAnswers], target: str | None = None) -> RowAnswers:
        if len(found := self._each(inference, ask, target)) == 1:
            return found[0]
        order = np.argsort(np.r_[tuple(records for _, records, _ in self._experiments)])
        arrays, *rest = zip(*found, strict=True)
        joined = {node: np.concatenate([own[node] for own in arrays])[order] for node in arrays[0]}
        return RowAnswers(joined, *(np.concatenate(pieces)[order] for pieces in rest))

    def _each(self, inference: Inference, ask: _Ask[_Answer], target: str | None = None) -> list[_Answer]:
        """The answer for each experiment."""

        def answer(were_set: Sequence[str], patterns: Patterns) -> _Answer:
            own, model = inference, inference.model
            were_set = [node for node in were_set if node in model.nodes and node != target]
            roots = [model.nodes[node].softened() for node in model.lagged]
            roots += [_root(inference, node, patterns.table) for node in were_set]
            if any(root is not model.nodes[root.variable] for root in roots):
                own = Inference(model.with_nodes(roots), inference.workers)
            given = {root.variable for root in roots}
            if own.engine is not None:
                with suppress(TooCostlyError):
                    return ask(CompiledRows(own.model, own.engine, patterns.table, sorted(given)))
            return ask(PiecewiseRows(own, patterns, given, *self._settings))

        return [answer(were_set, patterns) for were_set, _, patterns in self._experiments]


def _root(inference: Inference, node: str, table: CodedTable) -> Conditional:
    """For a variable that was set. Where its cell is unknown, it is taken to be spread as usual."""
    usual = None
    if (table.codes[table.variables.index(node)] == GAP).any():
        usual = inference.posterior(node, Evidence())
    if node in inference.model.continuous:
        mean, sd = (usual.mean, usual.sd) if isinstance(usual, Distribution) else (0.0, 1.0)
        return RegressionNode.of(node, Regression((), (), np.array(mean), np.empty(0), np.array(sd)))
    shares = np.array(
        [*usual.values()] if isinstance(usual, dict) else [1.0] * len(table.codings[node].labels)
    )
    return TableNode(node, (), shares / shares.sum()).softened()
