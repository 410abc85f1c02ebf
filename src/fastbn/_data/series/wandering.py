"""Which series wander as random walks do. Two such seem related by chance: Granger and Newbold (1974)."""

import math

import numpy as np
from numpy.typing import NDArray

from fastbn._data.clock import Floats
from fastbn._data.coded import CodedTable
from fastbn._data.series.timeline import Timeline

_FEWEST_STEPS = 20
_LEAST_MEMORY = 0.7  # the share of a deviation that lasts a step: with less, even a short series is steady


def wandering(data: CodedTable, line: Timeline) -> tuple[str, ...]:
    """The numbers that do not plainly return to a level or a trend, as they are or in logs."""
    places = np.flatnonzero(line.linked)
    found = []
    for name, numbers in data.numbers.items():
        values = numbers[line.order]
        own = places[~np.isnan(values[places] + values[places - 1])]
        if len(own) >= _FEWEST_STEPS:
            scales = [values, np.log(values)] if np.nanmin(values) > 0 else [values]
            if any(_has_unit_root(x[own - 1], x[own], line.times[own], line.series[own]) for x in scales):
                found.append(name)
    return tuple(found)


def _has_unit_root(before: Floats, after: Floats, times: Floats, series: NDArray[np.intp]) -> bool:
    """Whether Dickey and Fuller's test (1979), with a trend, keeps it at about 1%.

    Each series' own mean that is taken out moves the statistic down, with the root of their number.
    """
    sizes = np.bincount(series)

    def centred(values: Floats) -> Floats:
        left: Floats = values - (np.bincount(series, values) / np.maximum(sizes, 1))[series]
        return left

    def without(values: Floats, other: Floats) -> Floats:
        left: Floats = values - other * (np.sum(values * other) / (np.sum(other * other) or 1))
        return left

    trend = centred(times / (abs(times).max() or 1))
    unit = float(max(abs(before).max(), abs(after).max())) or 1
    level, change = (without(centred(own), trend) for own in (before / unit, after / unit - before / unit))
    if not (squares := float(np.sum(level * level))) > 1e-24 * len(level):
        return False
    pull = float(np.sum(level * change)) / squares
    error = math.sqrt(float(np.mean(without(change, level) ** 2)) / squares)
    return pull > max(_LEAST_MEMORY - 1, -(2.5 + 1.5 * math.sqrt(np.count_nonzero(sizes))) * error)
