"""The front door for one case. Every question is written over these few answers, and none picks an engine.

A network of tables alone goes to the compiled engine. Any other, and any case that is too costly for it, is
solved piecewise: each component exactly where its nodes have the forms for that, and otherwise by sampling.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, reduce
from typing import TypeVar

import numpy as np

from fastbn._data.coded import CodedTable
from fastbn._data.coding import Coding
from fastbn._model.distribution import Answer
from fastbn._model.inference.discrete.case import CompiledCase
from fastbn._model.inference.discrete.engine import Engine, TooCostlyError, check_memory
from fastbn._model.inference.evidence import Chances, Evidence, ImpossibleError
from fastbn._model.inference.piecewise_case import PiecewiseCase
from fastbn._model.model import Model
from fastbn._model.nodes.table import TableNode
from fastbn._runtime.errors import InputError
from fastbn._runtime.workers import Workers

_Answer = TypeVar("_Answer")


class Inference:
    """Impossible evidence is an InputError. A compiled pass over more than `most_cells` is not tried."""

    def __init__(self, model: Model, workers: Workers | None = None, most_cells: float = math.inf) -> None:
        self.model, self.workers, self._most_cells = model, workers, most_cells

    @cached_property
    def factored(self) -> Model:
        """The model with tables in place of each node that offers factors. Auxiliary variables come last."""
        model = self.model
        others = (model.nodes[name] for name in model.dag.nodes if name not in model.tables)
        if not (factors := [factor for node in others for factor in node.factors() or ()]):
            return model
        codings = {name: model.codings[name] for name in model.dag.nodes}
        for factor in factors:
            codings.setdefault(factor.child, Coding.of_labels(map(str, range(factor.table.shape[-1]))))
        whole = Model.of(codings, [*model.nodes.values(), *(TableNode.of(*own[:3]) for own in factors)])
        return replace(whole, lagged=model.lagged, clock=model.clock)

    @cached_property
    def engine(self) -> Engine | None:
        is_tables = len(self.factored.tables) == len(self.factored.dag.nodes)
        return Engine(self.factored, self.workers, self._most_cells) if is_tables else None

    @property
    def is_gaussian(self) -> bool:
        """Whether all the variables are jointly normal."""
        return len(self.model.regressions) == len(self.model.nodes)

    def posterior(self, target: str, evidence: Evidence) -> Answer:
        known = evidence.known
        engine = None if target in known else self.engine  # a small query would spend its time in `_ask`
        if engine and (flat := engine.quick_posterior([target], known, evidence.forced)):
            return dict(zip(self.model.codings[target].labels, flat, strict=False))
        return self.posteriors([target], evidence)[target]

    def posteriors(self, targets: Sequence[str], evidence: Evidence) -> dict[str, Answer]:
        """Each target's own distribution."""
        return self._ask(evidence, lambda engine: engine.posteriors(targets))

    def joint(self, targets: Sequence[str], evidence: Evidence) -> Chances:
        """With an axis for each target, in order. That of a number runs over its bins."""
        known, codings = evidence.known, self.model.codings
        free, fixed = [v for v in targets if v not in known], [v for v in targets if v in known]
        found = self._ask(evidence, lambda engine: engine.joint(free))
        if not fixed:
            return found
        for node in known.keys() & fixed & self.model.continuous.keys():
            known[node] = np.searchsorted(codings[node].cuts or (), known[node])
        certain = [np.arange(len(codings[node].labels)) == known[node] for node in fixed]
        axes = [[*free, *fixed].index(node) for node in targets]
        return Chances(
            *(reduce(np.multiply.outer, certain, a).transpose(axes) for a in found if a is not None)
        )

    def log_probability(self, evidence: Evidence) -> tuple[float, float]:
        """Of what was seen, with a number counted by its density; and the standard error of that log."""
        return self._solve(evidence, lambda engine: engine.log_probability())

    def most_probable(self, variables: Sequence[str], evidence: Evidence) -> dict[str, int] | None:
        """The likeliest states of at least these, with the other unknowns summed out. None if not exact."""
        return self._ask(evidence, lambda engine: engine.most_probable(variables))

    def draws(self, count: int, evidence: Evidence, rng: np.random.Generator) -> CodedTable:
        """Rows from the posterior. Where it is only sampled with weights, they are resampled, with a note."""
        check_memory("The sample", count * max(len(self.model.dag.nodes), 1), 2)
        return self._ask(evidence, lambda engine: engine.draws(count, rng))

    def _solve(self, evidence: Evidence, ask: Callable[[CompiledCase | PiecewiseCase], _Answer]) -> _Answer:
        if self.engine is not None:
            try:
                return ask(CompiledCase(self.model, self.engine, evidence))
            except TooCostlyError:
                pass
        return ask(PiecewiseCase(self.model, self.factored, evidence))

    def _ask(self, evidence: Evidence, ask: Callable[[CompiledCase | PiecewiseCase], _Answer]) -> _Answer:
        """The error names a part of the evidence that is impossible by itself, with nothing to spare."""
        try:
            return self._solve(evidence, ask)
        except ImpossibleError:
            culprits = list(evidence.seen)
        step = len(culprits)
        while step > 1:
            step = (step + 1) // 2
            for start in reversed(range(0, len(culprits), step)):
                rest = culprits[:start] + culprits[start + step :]
                less = Evidence({node: evidence.seen[node] for node in rest}, evidence.forced, samples=2)
                if self.log_probability(less) == (-math.inf, 0):
                    culprits = rest
        raise InputError(f"This evidence has probability 0: {evidence.text(self.model, culprits)}.")
