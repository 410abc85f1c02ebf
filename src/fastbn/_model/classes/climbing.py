"""EM for many starts in step, with the squared extrapolation of Varadhan and Roland (2008)."""

import math
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from fastbn._model.classes.mixture import Mixture, Step
from fastbn._model.em import StoppedError
from fastbn._model.normal import Floats
from fastbn._runtime.workers import Workers

_FIRST_REACH, _GROWTH = 2.0, 3  # of an extrapolation, in steps
_RETREAT = 0.2  # of a step of Newton's that lost
_QUIET_ROUNDS = 2
_GAINS_TO_COME = 50  # a start is given up when so many times its last gain would not reach the goal


class Climb:
    """No start's log-likelihood ever falls, so it may be stopped at any time."""

    def __init__(self, mixture: Mixture, parameters: Floats, workers: Workers) -> None:
        self.mixture, self.parameters, self._workers = mixture, parameters.copy(), workers
        self.log_likelihoods, self._following, self.collapsed = mixture.step(parameters, workers)
        self._reach = np.full(len(parameters), _FIRST_REACH)

    @property
    def ranking(self) -> NDArray[np.intp]:
        """The best first, and any that has collapsed after all the others."""
        return np.lexsort([-self.log_likelihoods, self.collapsed >= 0])

    def run(self, starts: NDArray[np.intp], rounds: int, tolerance: float, goal: float = -math.inf) -> None:
        """A round is three steps. A start ends once its gains are within `tolerance`, or are hopeless."""
        quiet = np.zeros(len(starts), np.intp)
        with suppress(StoppedError):
            for _ in range(rounds):
                if not len(starts) or self._workers.stopped:
                    break
                before = self.log_likelihoods[starts]
                self._round(starts)
                now = self.log_likelihoods[starts]
                lead = self.log_likelihoods[self.collapsed < 0].max(initial=goal)
                with np.errstate(invalid="ignore"):
                    gains = now - before
                    quiet = np.where(
                        (gains > tolerance) & (now + _GAINS_TO_COME * gains > lead), 0, quiet + 1
                    )
                starts, quiet = starts[quiet < _QUIET_ROUNDS], quiet[quiet < _QUIET_ROUNDS]

    def _round(self, starts: NDArray[np.intp]) -> None:
        first, second, level = self.parameters[starts], self._following[starts], self.log_likelihoods[starts]
        plain = self._try(starts, second)
        step = second - first
        bend = plain.following - second - step
        strides = np.sqrt(np.sum(step**2, axis=(1, 2)) / (np.sum(bend**2, axis=(1, 2)) + 1e-300))
        reach, has_lost = self._reach[starts], ~(plain.log_likelihoods >= level)
        stride = np.clip(strides, 1, reach)[:, np.newaxis, np.newaxis]
        leap = first + 2 * stride * step + stride**2 * bend
        leap[has_lost] = (first + _RETREAT * step)[has_lost]
        landed = self._try(starts, self._try(starts, leap).following)
        has_paid = landed.log_likelihoods >= plain.log_likelihoods
        grown = np.where(strides >= reach, reach * _GROWTH, reach)
        self._reach[starts] = np.where(has_paid, grown, np.maximum(stride.ravel() / _GROWTH, 1))

    def _try(self, starts: NDArray[np.intp], parameters: Floats) -> Step:
        step = self.mixture.step(parameters, self._workers)
        is_better = step.log_likelihoods > self.log_likelihoods[starts]
        better = starts[is_better]
        self.parameters[better], self._following[better] = parameters[is_better], step.following[is_better]
        self.log_likelihoods[better] = step.log_likelihoods[is_better]
        self.collapsed[better] = step.collapsed[is_better]
        return step
