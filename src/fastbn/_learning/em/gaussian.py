"""Structural EM for a table that is all continuous. The completed table is just its expected covariance."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from fastbn._graph.dag import DAG
from fastbn._learning.em.observed import observed_score, settled
from fastbn._learning.em.search import HOPE, MOST_STEPS, SETTLED, Scored, SearchWithGaps
from fastbn._model.gaussian.em import Expected, GaussianEM
from fastbn._scores.definitions import Score
from fastbn._scores.gaussian.source import GaussianSource
from fastbn._scores.gaussian.statistics import Statistics

_OPENING_STEPS = 6
_OPENING_PENALTY = 0.5


class GaussianSearch(SearchWithGaps):
    best: Scored[Expected]

    def start(self) -> bool:
        table = self.data.select(sorted(self.data.variables))
        self._em = em = GaussianEM(table, lambda: self.workers.stopped)
        seen = np.mean([np.average(~np.isnan(own), weights=table.weights) for own in table.numbers.values()])
        self._known = float(seen) ** 2  # the share of the pairs of cells that are real evidence
        fitted = em.expect(em.independent)
        if self.constraints.required.edges:
            fitted = em.expect(em.maximise(self.constraints.required, fitted))
        self.best = self._scored(fitted)
        return not self.workers.stopped

    def run(self) -> None:
        self._open()
        # The completed cells vouch for the edges that made them, and hide those that are lacking. So the
        # rows are counted for less, as they are, and for more.
        scales = (self._known, 1, 1 / self._known)
        while not self._is_settled and self.steps < MOST_STEPS and not self.workers.stopped:
            self._is_settled = not any(self._step(self.best.fitted, scale) for scale in scales)

    def finish(self) -> None:
        if not self.workers.stopped:
            final = settled(self._em, self._chosen(self.best.dag), self.workers)
            if not self.workers.stopped:
                self.best, self.converged = self._scored(final), self._is_settled and final.converged

    def _open(self) -> None:
        """Complete the rows under networks with too many edges, which hide little, and search those rows."""
        fitted = self.best.fitted
        for _ in range(_OPENING_STEPS):
            if self.workers.stopped:
                return
            dag = self._proposal(fitted, Score("bic", multiplier=_OPENING_PENALTY), 1)
            if self.workers.stopped:
                return
            fitted = self._em.expect(self._em.maximise(dag, fitted))
            if self.workers.stopped:
                return
            self.best = max(self.best, self._scored(fitted), key=lambda scored: scored.score)
        self._step(fitted, self._known)

    def _step(self, known: Expected, scale: float) -> bool:
        """Whether the network that the completed rows propose is better than the best."""
        if self.workers.stopped:
            return False
        dag, rival, last = self._proposal(known, self.settings.score, scale), self.best, -math.inf
        if self._chosen(dag) == self._chosen(rival.dag):
            return False
        for trial in self._fits(dag, known):
            if (lead := trial.score - rival.score - SETTLED) > 0:
                self.best = trial
            gain, last = lead - last, lead
            if gain < SETTLED or lead + HOPE * gain < 0:
                break
        return self.best is not rival

    def _proposal(self, known: Expected, score: Score, scale: float) -> DAG:
        self.steps += 1
        if score.has_price:
            score = replace(score, multiplier=score.multiplier / scale)
        variables = self._em.data.variables
        places = sorted(range(len(variables)), key=lambda v: (self._aliases or {}).get(variables[v], ""))
        names = tuple(variables[v] for v in places)
        moments = known.moments[names[0]]  # with no interventions, every family has the same
        rows, scatter = float(moments.rows), moments.scatter[np.ix_(places, places)]
        floors = np.array([known.moments[name].floor for name in names])
        scales = np.sqrt(np.maximum(scatter.diagonal() / rows, floors))
        statistics = Statistics.of_scatter(scatter / np.outer(scales, scales), scales, floors, rows, score)
        source = GaussianSource(names, statistics, score.title, self.constraints, range(len(names)))
        return self._searched(source, known.model.dag)

    def _fits(self, dag: DAG, known: Expected) -> Iterator[Scored[Expected]]:
        for fitted in () if self.workers.stopped else self._em.steps(self._em.maximise(dag, known)):
            if self.workers.stopped:
                return
            yield self._scored(fitted)

    def _scored(self, fitted: Expected) -> Scored[Expected]:
        return Scored(fitted, observed_score(fitted, self._em.data, self.settings.score))
