"""One case, answered by the compiled engine."""

import math
from collections.abc import Sequence

import numpy as np

from fastbn._data.coded import CodedTable
from fastbn._data.coding import GAP
from fastbn._graph.dag import topological_order
from fastbn._model.distribution import Answer
from fastbn._model.inference.discrete.engine import Codes, Engine, TooCostlyError
from fastbn._model.inference.evidence import Chances, Evidence, ImpossibleError
from fastbn._model.model import Model
from fastbn._model.nodes.values import Values
from fastbn._model.normal import Floats

_ROWS_AT_ONCE = 1 << 16  # keeps the working arrays in cache


class CompiledCase:
    """The methods are those of `Inference`. The engine has the model's nodes, and then any auxiliary ones."""

    def __init__(self, model: Model, engine: Engine, evidence: Evidence) -> None:
        self._model, self._engine, self._known = model, engine, evidence.known
        self._forced = list(evidence.forced)

    @property
    def _row(self) -> Codes:
        return self._engine.row(self._known)

    def posteriors(self, targets: Sequence[str]) -> dict[str, Answer]:
        codings, nodes = self._model.codings, self._model.dag.nodes
        if len(targets) == 1 and targets[0] not in self._known:
            chances = self.joint(targets).probabilities.tolist()
            return {targets[0]: dict(zip(codings[targets[0]].labels, chances, strict=True))}
        flat = iter(_possible(*self._engine.marginals(self._row, self._forced, targets)).tolist())
        # zip asks for a label first, so each variable takes just its own share of the numbers.
        every: dict[str, Answer] = {v: dict(zip(codings[v].labels, flat, strict=False)) for v in nodes}
        return every if targets == nodes else {node: every[node] for node in targets}

    def joint(self, targets: Sequence[str]) -> Chances:
        if flat := self._engine.quick_posterior(targets, self._known, self._forced):
            return Chances(np.array(flat).reshape([len(self._model.codings[v].labels) for v in targets]))
        return Chances(_possible(*self._engine.posteriors(self._row, targets, self._forced)))

    def log_probability(self) -> tuple[float, float]:
        return float(self._engine.log_likelihoods(self._row, self._forced)[0]), 0

    def most_probable(self, variables: Sequence[str]) -> dict[str, int] | None:
        if len(variables) + len(self._known) < len(self._engine.position):
            raise TooCostlyError("The compiled engine does not mix sums with maxima.")
        filled, log_totals = self._engine.explanations(self._row, self._forced)
        states = _possible(filled.T, log_totals).tolist()
        return dict(zip(self._model.dag.nodes, states, strict=True))

    def draws(self, count: int, rng: np.random.Generator) -> CodedTable:
        """The ancestors of the evidence come from their joint posterior, and the rest from their nodes."""
        model = self._model
        if self._known:
            seed = int(rng.integers(1 << 63))
            codes, log_totals = self._engine.posterior_draws(self._row, self._forced, seed, count)
            _possible(log_totals, log_totals)
        else:
            codes = np.full((len(model.dag.nodes), count), GAP, dtype=np.uint16)
        values = Values(model.codings, dict(zip(model.dag.nodes, codes, strict=False)))
        for node in map(model.nodes.__getitem__, topological_order(model.dag)):
            for start in range(0, count, _ROWS_AT_ONCE):
                block = values.take(node.family, slice(start, start + _ROWS_AT_ONCE))
                if (states := block.states[node.variable])[0] == GAP:
                    states[:] = node.draw(block, states.shape, rng)
        return CodedTable(
            {node: model.codings[node] for node in model.dag.nodes}, codes[: len(values.states)]
        )


def _possible(answers: np.ndarray, log_totals: Floats) -> Floats:
    """The one row's answer."""
    if log_totals[0] == -math.inf:
        raise ImpossibleError
    return np.asarray(answers[0])
