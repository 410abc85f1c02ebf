"""Structural EM for a table that is all continuous. The completed table is just its expected covariance."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from fastbn._data.dataset import Dataset
from fastbn._graph.dag import DAG
from fastbn._learning.em.observed import observed_score, settled
from fastbn._learning.em.search import HOPE, MOST_STEPS, SETTLED, Scored, SearchWithGaps
from fastbn._model.gaussian.em import Expected, GaussianEM
from fastbn._model.regression import Moments
from fastbn._scores.definitions import Score

_OPENING_STEPS = 6
_OPENING_PENALTY = 0.5
_FINEST_STEP = 1e-6  # in standard deviations


class GaussianSearch(SearchWithGaps):
    best: Scored[Expected]

    def start(self) -> bool:
        self._em = em = GaussianEM(self.data._select(sorted(self.data.variables)))
        # Two cells of a row are both seen this often, and so much of the completed table is evidence.
        self._known = (
            float(np.mean([np.mean(~np.isnan(values)) for values in em.data._numbers.values()])) ** 2
        )
        fitted = em.expect(em.independent)
        if self.constraints.required.edges:
            fitted = em.expect(em.maximise(self.constraints.required, fitted))
        self.best = self._scored(fitted)
        return True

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
        moments = next(iter(known.moments.values()))  # with no interventions, every family has the same
        return self._searched(_table_with(moments, self._em.data), score, known.model.dag)

    def _fits(self, dag: DAG, known: Expected) -> Iterator[Scored[Expected]]:
        for fitted in () if self.workers.stopped else self._em.steps(self._em.maximise(dag, known)):
            yield self._scored(fitted)
            if self.workers.stopped:
                return

    def _scored(self, fitted: Expected) -> Scored[Expected]:
        return Scored(fitted, observed_score(fitted, self._em.data, self.settings.score))


def _table_with(moments: Moments, data: Dataset) -> Dataset:
    """A few weighted rows that have these means and this scatter: one each way along each principal axis.

    Two more lie at the mean and just beside it, or the coarse steps between so few values would set a floor
    under the variances.
    """
    spreads = np.sqrt(np.diagonal(moments.scatter))
    units = np.where(spreads > 0, spreads, 1)
    lengths, axes = np.linalg.eigh(moments.scatter / np.outer(units, units))
    axes *= np.sqrt(np.maximum(lengths, 0))
    rows = np.column_stack([axes, -axes, np.zeros(len(units)), np.full(len(units), _FINEST_STEP)])
    weight = float(moments.rows) / rows.shape[1]
    rows *= spreads[:, np.newaxis] / math.sqrt(2 * weight)
    numbers = dict(zip(data.variables, rows, strict=True))
    return Dataset(
        data._codings, np.zeros(rows.shape, np.uint16), np.full(rows.shape[1], weight), numbers=numbers
    )
