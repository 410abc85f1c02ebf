"""The anytime search: chains of order moves, in rounds, on a pool that grows between the rounds."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
import os
from graphlib import TopologicalSorter

import numpy as np

from fastbn._kernels.chain import Chain, absorb, ungrown
from fastbn._kernels.ordering import Ordering
from fastbn._kernels.pool import Pool
from fastbn._runtime.workers import Workers
from fastbn._scores.counter import Parents

Request = tuple[int, int, bool]
"""A child, the number of one of its pool sets, and whether swaps of a parent are wanted too."""

Grow = Callable[[Sequence[Request]], float]
"""Scores the neighbours of sets into the pool, and returns the modelled cycles."""

def P(name, default):
    return type(default)(os.environ.get(name, default))

_CYCLES_PER_STEP = 16
_CHAINS = 4
BRIEF, FULL = 0.03, 1.0


def order_of(parents: Sequence[Parents]) -> list[int]:
    """A topological order."""
    return list(TopologicalSorter(dict(enumerate(parents))).static_order())


class OrderSearch:
    """`parents` and `score` are the best so far, whenever the search is interrupted.

    The number of chains is fixed, and work is counted in modelled cycles, so the result depends on neither
    the threads nor the clock.
    """

    def __init__(self, pool: Pool, order: Sequence[int], seed: int, workers: Workers, grow: Grow | None = None):
        """`pool` is published, and leaves every variable a parent set under `order`."""
        self.pool, self.workers, self.grow = pool, workers, grow
        self._random = np.random.default_rng(seed)
        self._best = Ordering(pool, order, 0)
        self._chains = [Chain(pool, order, int(self._random.integers(2**63))) for _ in range(_CHAINS)]
        self._counting = 0.0
        self.rounds = 0
        self.log = []

    @property
    def score(self) -> float:
        return self._best.total

    @property
    def parents(self) -> list[Parents]:
        return self._best.parents()

    @property
    def family_scores(self) -> list[float]:
        return self._best.family_scores()

    @property
    def cycles(self) -> float:
        return self._counting + _CYCLES_PER_STEP * sum(chain.steps for chain in self._chains)

    def run(self, effort: float = 1.0) -> None:
        n = self.pool.variables
        kicks = 0
        done = 0
        last = 0
        wishes = []
        import time
        while not self.workers.stopped:
            before = self.score
            own = ungrown(self._best, self.rounds > 0)
            if self.grow is not None:
                requests = [(v, number, self.rounds > P("SW", 2)) for v, number in own]
                requests += [(v, k, False) for v, k in wishes]
                self._best.promote()
                if requests:
                    self._counting += self.grow(requests)
                self.pool.publish()
                self._best.refit()
            self.rounds += 1
            kicks = int(min(n * self.rounds * P("KR", 0.1), P("KM", 4.0) * n)) + 1
            temperatures = [P("T", 2.0) * 4.0 ** self._random.uniform(0, P("TS", 3.0)) for _ in self._chains]
            excursion = min(kicks, P("EX", 20))

            def walk(share: int) -> None:
                for i in range(share, _CHAINS, self.workers.threads):
                    self._chains[i].run(self._best, kicks, excursion, temperatures[i], self.workers.flag)

            self.workers.map(walk, range(min(_CHAINS, self.workers.threads)))
            for chain in self._chains:
                absorb(self._best, chain.best)
            wished = sorted((w for chain in self._chains for w in chain.wishes()), reverse=True)
            wishes = list(dict.fromkeys(w[1:] for w in wished))[: int(1 + kicks * P("W", 0.1))]
            done += kicks * _CHAINS
            if self.score > before + 1e-6:
                last = done
                self.log.append((time.process_time(), self.score, done, self.cycles, self._counting))
            if done > 2 * last + effort * P("PAT", 300) * n:
                break
        self.log.append((time.process_time(), self.score, done, self.cycles, self._counting))
