"""What structural EM is, for discrete and for continuous variables.

Friedman, "Learning belief networks in the presence of missing values and hidden variables" (ICML 1997) and
"The Bayesian structural EM algorithm" (UAI 1998). Each step completes the rows under the present network and
searches the completed table. That only proposes a DAG: it is then fitted with exact expectations, and kept
only if its observed-data score is higher.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np

from fastbn._data.coded import CodedTable
from fastbn._graph.constraints import Constraints
from fastbn._graph.dag import DAG
from fastbn._learning.outcome import oriented
from fastbn._learning.settings import Settings
from fastbn._model.em import Estimate
from fastbn._model.gaussian.em import Expected
from fastbn._runtime.workers import Workers
from fastbn._scores.source import Source
from fastbn._search.driver import Driver
from fastbn._search.tuning import BRIEF, FULL

MOST_STEPS = 100
SETTLED = 0.1  # in the score: a smaller gain neither continues a fit nor wins a comparison
HOPE = 2  # a fit is given up when this many times its last gain would not be enough

_EFFORT = FULL / 4  # a poor network is costly: the rows that it completes vouch for it

_Fitted = TypeVar("_Fitted", Estimate, Expected)


@dataclass(frozen=True, eq=False)
class Scored(Generic[_Fitted]):
    fitted: _Fitted
    score: float

    @property
    def dag(self) -> DAG:
        return self.fitted.model.dag


class SearchWithGaps(ABC):
    """Once it has started, `best` is valid at every moment, so `run` and `finish` can be cut off."""

    best: Scored[Any]

    def __init__(
        self,
        data: CodedTable,
        settings: Settings,
        constraints: Constraints,
        workers: Workers,
        seed: int,
        aliases: Mapping[str, str] | None = None,
        is_brief: bool = False,
    ) -> None:
        self.data, self.settings, self.constraints, self.workers = data, settings, constraints, workers
        self.steps = 0
        self.converged = self._is_settled = False
        self.cap = constraints.max_parents  # lowered if a network does not fit in memory
        self._random, self._aliases, self._is_brief = np.random.default_rng(seed), aliases, is_brief

    @abstractmethod
    def start(self) -> bool:
        """Score the required edges alone. False if that was stopped."""

    @abstractmethod
    def run(self) -> None: ...

    @abstractmethod
    def finish(self) -> None:
        """Fit the best DAG from a fresh start, so that its score is the one that `score` gives."""

    def status(self) -> str:
        return f"EM step {self.steps}; best {self.settings.score.title} {self.best.score:,.2f}"

    def _searched(self, source: Source, start: DAG) -> DAG:
        """The best network that a search from `start` finds for a completed table."""
        driver = Driver(source, self.workers, self.settings.memory // 2, int(self._random.integers(2**63)))
        self.workers.run(lambda: driver.search(BRIEF if self._is_brief else _EFFORT, start))
        return source.dag_of(driver.incumbent().parents, start.nodes)

    def _chosen(self, dag: DAG) -> DAG:
        return oriented(dag, self.settings, self.constraints)[0]
