"""Levels counted with the variables in the order that suits `crosstabs.h`.

A table reads the records in which the last two members of its base both have a rarer state. So the variables
that seldom have one should come last.
"""

from collections.abc import Sequence

import numpy as np

from fastbn._runtime.workers import Workers
from fastbn._scores.choices import Choices
from fastbn._scores.counting.counter import Counter
from fastbn._scores.counting.levels import LevelCounter, SetArrays

RECORDS = range(5000, 2**16)  # fewer are not what takes the time, and more are seldom counted by tables
_MOST_STATES = 64  # of a variable in a table; wider ones must stay last


def open_levels(counter: Counter, choices: Choices, workers: Workers, has_bounds: bool) -> LevelCounter:
    pays = (
        has_bounds and counter.records.size in RECORDS and counter.records.groups and choices.max_parents > 2
    )
    is_small = counter.bytes_to_prepare < 5e7
    return (_Reordered if pays and is_small else LevelCounter)(counter, choices, workers, has_bounds)


class _Reordered(LevelCounter):
    def __init__(self, counter: Counter, choices: Choices, workers: Workers, has_bounds: bool) -> None:
        order = sorted(
            range(len(counter.names)),
            key=lambda v: (counter.arities[v] > _MOST_STATES, counter.records.commonest(v)),
        )
        self._order, place = np.array(order, np.int32), np.argsort(order).tolist()
        counter = counter.reordered(order)
        workers.run(lambda: counter.records.prepare(workers.flag))
        required = [tuple(sorted(place[u] for u in choices.required[v])) for v in order]
        choices = Choices(required, choices.optional[np.ix_(order, order)], choices.max_parents)
        super().__init__(counter, choices, workers, has_bounds)

    def forecast(self, reached: Sequence[float] | None) -> list[float]:
        return super().forecast(None if reached is None else [reached[v] for v in self._order])

    def _all_found(self) -> tuple[SetArrays, list[int]]:
        (children, scores, sizes, members), arities = super()._all_found()
        members = self._order[members]
        members = members[np.lexsort((members, np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)))]
        return (self._order[children], scores, sizes, members), [arities[i] for i in np.argsort(self._order)]
