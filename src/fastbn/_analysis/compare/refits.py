"""The many fits of a comparison, one after another on all threads, within one time limit."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

from fastbn._analysis.relearning import relearn
from fastbn._data.coded import CodedTable
from fastbn._graph.constraints import Constraints
from fastbn._graph.dag import DAG
from fastbn._learning.learn import learn_dataset
from fastbn._learning.outcome import oriented, time_limit_note
from fastbn._learning.result import Result
from fastbn._learning.settings import Settings
from fastbn._runtime.workers import Workers
from fastbn._scores.definitions import Score

_Measure = TypeVar("_Measure")

_LEAST_SECONDS = 1e-3


@dataclass(frozen=True)
class Refits:
    """With no `deadline`, each fit has the limit that `learn` would give it."""

    scores: Sequence[Score]
    settings: Settings
    constraints: Constraints
    deadline: float
    on_fit: Callable[[], object]

    def whole(self, data: CodedTable, share: float) -> tuple[list[Result], bool]:
        """What `learn` gives for each score, in this share of the time left; and if one was cut short."""
        results, is_cut_short = [], False
        end = time.monotonic() + share * (self.deadline - time.monotonic())
        for done, score in enumerate(self.scores):
            settings = replace(self.settings, score=score, progress=False)
            if end < math.inf:
                seconds = (end - time.monotonic()) / (len(self.scores) - done)
                settings = replace(settings, seconds=max(round(seconds, 3), _LEAST_SECONDS))
            results.append(learn_dataset(data, settings, time.monotonic()))
            is_cut_short |= time_limit_note(settings) in results[-1].notes
            self.on_fit()
        return results, is_cut_short

    def part(
        self, data: CodedTable, measure: Callable[[DAG, Workers, Score], _Measure]
    ) -> list[_Measure] | None:
        """A measure of each score's network. None if one was cut short: it would say nothing of its score."""
        measures = []
        for score in self.scores:
            settings = replace(self.settings, score=score)
            deadline = self.deadline if self.deadline < math.inf else time.monotonic() + settings.seconds
            with Workers(settings.threads, deadline, settings.memory) as workers:
                measures += workers.run(partial(self._fit, data, settings, workers, measure))
                if workers.stopped:
                    return None
            self.on_fit()
        return measures

    def is_late(self) -> bool:
        return time.monotonic() >= self.deadline

    def _fit(
        self,
        data: CodedTable,
        settings: Settings,
        workers: Workers,
        measure: Callable[[DAG, Workers, Score], _Measure],
    ) -> list[_Measure]:
        dag = relearn(data, settings, self.constraints, workers)
        if workers.stopped:
            return []
        if not (data.numbers and settings.score.model == "flexible"):  # or a turned edge could lose score
            dag = oriented(dag, settings, self.constraints)[0]
        return [measure(dag, workers, settings.score)]
