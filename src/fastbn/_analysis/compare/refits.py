"""The many fits of a comparison, one after another on all threads, within one time limit."""

import math
import time
from collections.abc import Callable
from dataclasses import replace

from fastbn._data.dataset import Dataset
from fastbn._graph.dag import DAG
from fastbn._learning.learn import learn_dataset
from fastbn._learning.outcome import oriented, time_limit_note
from fastbn._learning.result import Result
from fastbn._learning.settings import Settings
from fastbn._model.em import has_gaps
from fastbn._runtime.workers import Workers
from fastbn._scores.definitions import Score
from fastbn._scores.table import source_of
from fastbn._search.driver import Driver

_LEAST_SECONDS = 1e-3


class Refits:
    """Each fit has a `share` of the `total`, and gets that part of the time left before the `deadline`.

    With no deadline, each has the limit that `learn` would give it. `cut_short` counts those that met it.
    """

    def __init__(
        self, settings: Settings, deadline: float, total: float, on_fit: Callable[[], object]
    ) -> None:
        self._settings, self._deadline, self._shares_left, self._on_fit = settings, deadline, total, on_fit
        self.cut_short = 0

    def whole(self, data: Dataset, score: Score, share: float) -> Result:
        """What `learn` gives."""
        return self._learn(data, self._next(score, share))

    def part(self, data: Dataset, score: Score, share: float) -> DAG:
        """By a short search, unless the method demands a proof."""
        settings = self._next(score, share)
        if data.rows < 1:  # a few rows with small weights, which no score is defined for
            self._on_fit()
            return settings.constraints(data.variables).required
        if settings.method in ("exact", "exhaustive"):
            return self._learn(data, settings).dag
        if has_gaps(data):
            return self._learn(data, replace(settings, method="search")).dag
        source = source_of(data, score, settings.constraints(data.variables))
        with Workers(settings.threads, time.monotonic() + settings.seconds) as workers:
            parents = Driver(source, workers, settings.memory, settings.seed).quick()
            self.cut_short += workers.stopped
        self._on_fit()
        return oriented(source.dag_of(parents, data.variables), settings, source.constraints)[0]

    def _learn(self, data: Dataset, settings: Settings) -> Result:
        result = learn_dataset(data, settings, time.monotonic())
        self.cut_short += time_limit_note(settings) in result.notes
        self._on_fit()
        return result

    def _next(self, score: Score, share: float) -> Settings:
        settings = replace(self._settings, score=score, progress=False)
        if self._deadline < math.inf:
            seconds = (self._deadline - time.monotonic()) * share / self._shares_left
            settings = replace(settings, seconds=max(round(seconds, 3), _LEAST_SECONDS))
        self._shares_left -= share
        return settings
