"""Flexible families as a source of family scores."""

import random
import threading

from fastbn._graph.constraints import Constraints
from fastbn._runtime.workers import Workers
from fastbn._scores.by_size import BySize
from fastbn._scores.choices import Parents
from fastbn._scores.flexible.sample import Sample
from fastbn._scores.flexible.scorer import FlexibleScorer, Structs
from fastbn._scores.source import TableSource

_KEPT_BYTES = 100_000_000  # of sums and scores, on each thread
_TRIED_SIZES, _TRIED_CHILDREN = (1, 2, 3, 6), 24  # the families whose cost stands for that of all


class FlexibleSource(TableSource):
    """It scores the `children` that some row explains. Any variable may be their parent."""

    is_dense = True
    patience = 0.15
    counting_share = 0.1  # each column doubles the cost, so five times the wait would prove only two more

    def __init__(self, names: tuple[str, ...], sample: Sample, title: str, constraints: Constraints) -> None:
        self.names, self.title, self.constraints, self.sample = names, title, constraints, sample
        self.children = sorted({*sample.numbers, *sample.classes})
        self.tolerance, self.records = sample.tolerance, sample.records
        self.edge_cost = max(sample.price + sample.edge_price, 1.0)
        self.continuous = frozenset(sample.numbers)
        self._structs, self._local, self._kept_bytes = Structs(sample), threading.local(), _KEPT_BYTES
        self._cycles: dict[int, float] = {}

    @property
    def varies(self) -> list[bool]:
        return [arity != 1 for arity in self.sample.arities]

    @property
    def scorer(self) -> FlexibleScorer:
        if not hasattr(self._local, "scorer"):
            self._local.scorer = FlexibleScorer(self._structs, self._kept_bytes)
        scorer: FlexibleScorer = self._local.scorer
        return scorer

    def parameters(self, child: int, parents: Parents) -> int:
        return sum(int(part["parameters"]) for part in self.scorer.fit(child, parents) if part is not None)

    def is_floored(self, child: int, parents: Parents) -> bool:
        numbers = self.scorer.fit(child, parents)[0]
        return numbers is not None and bool(numbers["is_floored"])

    def prepare(self, workers: Workers, memory: int, is_brief: bool = False) -> int:
        # What is kept changes only the speed, so it may depend on the threads. What is returned may not.
        taken = min(4 * _KEPT_BYTES, memory // 2)
        self._kept_bytes, self._local = taken // workers.threads, threading.local()
        return taken

    def levels(self, workers: Workers, has_bounds: bool = True) -> BySize:
        return BySize(self, self.children, [max(arity, 2) for arity in self.sample.arities], workers)

    def level_cycles(self, families: float, size: int) -> float:
        tried = max(own for own in _TRIED_SIZES if own <= max(size, 1))
        if tried not in self._cycles:
            self._cycles[tried] = self._mean_cycles(tried)
        return float(families * self._cycles[tried] * (size + 1) / (tried + 1))

    def _mean_cycles(self, size: int) -> float:
        """A logistic family can cost a hundred times what another does, so some are scored to find out."""
        draws, costs = random.Random(size), []
        for v in self.children[:: -(-len(self.children) // _TRIED_CHILDREN)]:
            optional = self.choices.optional_of(v)
            parents = [*self.choices.required[v], *draws.sample(optional, min(size, len(optional)))]
            costs.append(self.scorer.cycles_of(v, sorted(parents)))
        return max(sum(costs) / len(costs), 1)
