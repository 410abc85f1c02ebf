"""Which series move by shares of their level, as sales and prices do.

One that drifts far has a spread of values that says nothing of its noise. So its steps choose its scale:
Box and Cox, "An analysis of transformations" (1964), on the residuals from the step before.
"""

import math

import numpy as np

from fastbn._data.clock import Floats
from fastbn._data.coded import CodedTable
from fastbn._data.series.timeline import Timeline

_FEWEST_STEPS = 20
_STRETCHES, _LEAST_DRIFT = 8, 0.3  # the share of the variance that must lie between so many stretches


def growing(data: CodedTable, line: Timeline) -> tuple[str, ...]:
    """Positive numbers whose steps are far likelier in logs than plain, and hardly less than in roots."""
    places, found = np.flatnonzero(line.linked), []
    for name, numbers in data.numbers.items():
        values = numbers[line.order]
        own = places[~np.isnan(values[places] + values[places - 1])]
        if len(own) >= _FEWEST_STEPS and np.nanmin(values) > 0:
            logs = np.log([values[own - 1], values[own]])
            logs -= logs[1].mean()  # so that no scale has a Jacobian
            drift = np.var([part.mean() for part in np.array_split(logs[1], _STRETCHES)])
            if abs(logs).max() < 50 and drift > _LEAST_DRIFT * logs[1].var():
                root, plain = (_left(np.expm1(power * logs) / power) for power in (0.5, 1))
                margin = math.exp(2 * math.log(len(own)) / len(own))  # ln(steps) in log-likelihood
                if _left(logs) < min(root * margin, plain / margin):
                    found.append(name)
    return tuple(found)


def _left(steps: Floats) -> float:
    """The variance that a line in each value before leaves of the one after."""
    before, after = steps - steps.mean(axis=1, keepdims=True)
    slope = np.sum(before * after) / (np.sum(before * before) or 1)
    return float(np.mean((after - slope * before) ** 2))
