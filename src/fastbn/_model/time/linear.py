"""Exact forecasts for a network whose nodes are all continuous, at the same cost for every step.

The last few steps are jointly normal, so their mean and covariance are all that is carried forward:
Kalman, "A new approach to linear filtering and prediction problems" (1960).
"""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from fastbn._graph.dag import topological_order
from fastbn._model.distribution import Distribution, mixture
from fastbn._model.inference.discrete.engine import check_memory
from fastbn._model.model import Model
from fastbn._model.time.unrolling import at_step, memories
from fastbn._runtime.errors import LimitError


def linear_steps(
    model: Model, known: Mapping[str, float], first: int, last: int
) -> Iterator[dict[str, Distribution]]:
    """The steps from t + `first` to t + `last`. `known` has the lags, and all seen before those steps."""
    variables = [node for node in topological_order(model.dag) if node not in model.lagged]
    past = [(variable, lag) for variable, depth in memories(model).items() for lag in range(1, depth + 1)]
    members = [*past, *((variable, 0) for variable in variables)]
    place = {at_step(variable, -lag): number for number, (variable, lag) in enumerate(members)}
    earlier = np.array([place[at_step(variable, 1 - lag)] for variable, lag in past], dtype=np.intp)
    parents = {v: [place[parent] for parent in model.regressions[v].continuous_parents] for v in variables}
    check_memory("The forecast's covariance", len(members) ** 2, 24)
    mean, covariance = np.zeros(len(members)), np.zeros((len(members), len(members)))
    mean[: len(past)] = [known[at_step(variable, -lag)] for variable, lag in past]

    for step in range(last + 1):
        with np.errstate(over="ignore", invalid="ignore"):
            for own, variable in enumerate(variables, len(past)):
                line, above = model.regressions[variable], parents[variable]
                mean[own] = line.intercept + line.weights @ mean[above]
                covariance[own] = covariance[:, own] = line.weights @ covariance[above]
                covariance[own, own] = max(float(line.weights @ covariance[above, own]), 0) + line.sd**2
                if (value := known.get(at_step(variable, step))) is not None:
                    gain = covariance[own] / covariance[own, own]
                    mean += gain * (value - mean[own])
                    covariance -= np.outer(gain, covariance[own])
        if not math.isfinite(mean.sum() + covariance.trace()):
            raise LimitError(
                f"The series grows without bound, past the largest float at step {step - first + 1:,}. "
                "Ask for fewer steps."
            )
        if step >= first:
            yield {
                v: mixture(1, mean[place[v]], math.sqrt(covariance[place[v], place[v]])) for v in variables
            }
        mean[: len(past)] = mean[earlier]
        covariance[: len(past), : len(past)] = covariance[np.ix_(earlier, earlier)]
