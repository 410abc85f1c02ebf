"""The order search's pool, fed from a table."""

from collections.abc import Sequence
import os
from fastbn._kernels.pool import Grower, Pool
from fastbn._runtime.workers import Workers
from fastbn._scores.choices import Choices
from fastbn._scores.counter import Counter, Parents

_BREADTH = int(os.environ.get("B", 6))
_TASKS_PER_THREAD = 4


class Growth:
    """A pool that starts with each variable's required and `known` parents, and stops growing at `memory` bytes."""

    def __init__(self, counter: Counter, choices: Choices, workers: Workers, memory: int, known: Sequence[Parents]) -> None:
        self.counter, self.choices, self.workers, self.memory = counter, choices, workers, memory
        self.pool = Pool(len(counter.names), counter.scorer.tolerance)
        self.is_full = False
        workers.run(lambda: self._plant(known))

    def __call__(self, requests: Sequence[tuple[int, int, bool]]) -> float:
        # A round can double the pool's arrays.
        self.is_full = self.is_full or 2 * self.pool.bytes > self.memory
        if self.is_full:
            return 0.0
        # Each child goes to one task, which keeps the order of its requests.
        count = 1 if self.workers.threads == 1 else _TASKS_PER_THREAD * self.workers.threads
        shares: list[list[tuple[int, int, bool]]] = [[] for _ in range(count)]
        for request in requests:
            shares[request[0] % count].append(request)
        return sum(self.workers.map(lambda share: self._grower().grow(share), filter(None, shares)))

    def _grower(self) -> Grower:
        optional, cap = self.choices.optional, self.choices.max_parents
        return Grower(self.pool, self.counter.scorer, optional, cap, _BREADTH, self.workers.flag)

    def _plant(self, known: Sequence[Parents]) -> None:
        grower = self._grower()
        for child, parents in enumerate(self.choices.required):
            grower.plant(child, parents)
            if known[child] != parents:
                grower.plant(child, known[child])
        self.pool.publish()
