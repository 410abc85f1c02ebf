"""The rows of a table, answered by the compiled engine."""

import math
from collections.abc import Collection, Sequence

import numpy as np

from fastbn._data.coded import CodedTable
from fastbn._data.coding import GAP
from fastbn._model.inference.discrete.engine import Engine, TooCostlyError
from fastbn._model.inference.evidence import Expected, RowAnswers
from fastbn._model.model import Model
from fastbn._model.nodes.table import Counts, TableNode
from fastbn._model.normal import Floats


class CompiledRows:
    """The methods are those of `RowInference`. The `given` roots have no entry of 0."""

    def __init__(self, model: Model, engine: Engine, table: CodedTable, given: Collection[str]) -> None:
        self._model, self._engine, self._table, self._given = model, engine, table, given
        self._codes = (table if table.variables == model.dag.nodes else table.select(model.dag.nodes)).codes
        if auxiliary := len(engine.position) - len(self._codes):
            self._codes = np.pad(self._codes, ((0, auxiliary), (0, 0)), constant_values=GAP)

    def posteriors(self, target: str) -> RowAnswers:
        chances, log_totals = self._engine.posteriors(self._codes, [target])
        return _exactly({target: chances}, log_totals)

    def log_likelihoods(self) -> RowAnswers:
        return _exactly({}, self._given_left_out(self._engine.log_likelihoods(self._codes)))

    def fills(self, wanted: Sequence[str]) -> RowAnswers:
        """Where the likeliest states are impossible together, the row gets its most probable completion."""
        engine, codes, model = self._engine, self._codes, self._engine.model
        filled, log_totals = engine.modes(codes, wanted)
        if not all(table.all() for table in model.tables.values()):
            unwanted = ~np.isin(np.arange(len(filled)), [engine.position[node] for node in wanted])
            filled[unwanted] = codes[unwanted]
            clashing = np.flatnonzero(
                (engine.log_likelihoods(filled) == -math.inf) & (log_totals > -math.inf)
            )
            real = {v: np.arange(model.tables[v].shape[-1]) != model.codings[v].gap_state for v in wanted}
            no_gaps = model.with_nodes(
                TableNode(v, model.dag.parents(v), model.tables[v] * real[v]) for v in real
            )
            whole, logs = Engine(no_gaps).explanations(codes[:, clashing])
            filled[:, clashing[logs > -math.inf]] = whole[:, logs > -math.inf]
        return _exactly({node: filled[engine.position[node]] for node in wanted}, log_totals)

    def expected_statistics(self, _summary: object) -> Expected:
        if self._engine.model is not self._model:
            raise TooCostlyError("The compiled engine counts factors, and not whole families.")
        weights, nodes = self._table.weights, self._model.nodes
        cells, logs = self._engine.expected_counts(self._codes, weights)
        logs = self._given_left_out(logs)
        counts = {v: Counts(cells[v], getattr(nodes[v].counts, "ess", 0)) for v in cells}
        return Expected(
            counts, float(logs.sum() if weights is None else logs[weights > 0] @ weights[weights > 0]), True
        )

    def completed(self, each: int, seed: int) -> RowAnswers:
        filled, log_totals = self._engine.draws(self._codes, seed, each)
        columns = zip(self._model.dag.nodes, filled, strict=False)
        return _exactly({node: states.reshape(-1, each) for node, states in columns}, log_totals)

    def _given_left_out(self, logs: Floats) -> Floats:
        for node in self._given:
            own = np.append(np.log(self._engine.model.tables[node]), 0)
            logs -= own.take(self._codes[self._engine.position[node]], mode="clip")
        return logs


def _exactly(arrays: dict[str, np.ndarray], log_totals: Floats) -> RowAnswers:
    return RowAnswers(arrays, log_totals, np.broadcast_to(math.inf, len(log_totals)))
