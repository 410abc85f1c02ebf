"""The anytime search: chains of order moves, in rounds, on a pool that grows between the rounds.

A pool grown around one network draws every search back to it. So most chains are heated and cooled again
in stages, and the pool grows around whatever they use on the way.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from graphlib import TopologicalSorter
from itertools import pairwise

import numpy as np

from fastbn._runtime.workers import Workers
from fastbn._scores.choices import Parents
from fastbn._scores.parent_sets.sets import Floats, ParentSets
from fastbn._search.orders.chain import Chain, absorb, ungrown
from fastbn._search.orders.growth import Growth
from fastbn._search.orders.ordering import Ordering
from fastbn._search.orders.pool import Pool
from fastbn._search.tuning import (
    CHAINS,
    COLDEST,
    COOLING,
    CYCLES_PER_ENTRY,
    CYCLES_PER_ROUND,
    CYCLES_PER_SECOND,
    CYCLES_PER_STEP,
    EXCURSION,
    FIRST_ROUNDS,
    FULL,
    HOTTEST,
    MILDEST,
    SHARE_FOR_PAIRS,
    SHARE_FOR_RESTARTS,
)


def order_of(parents: Sequence[Parents]) -> list[int]:
    """A topological order."""
    return list(TopologicalSorter(dict(enumerate(parents))).static_order())


def pool_of(sets: ParentSets, scores: Floats | None = None) -> Pool:
    """A published pool of all the sets, in which `scores` stand in for their own."""
    pool = Pool(sets.variables, sets.tolerance)
    pool.load(sets.children, sets.scores if scores is None else scores, sets.starts, sets.members)
    pool.publish()
    return pool


class OrderSearch:
    """`parents` and `score` are the best so far, whenever the search is cut off.

    The number of chains is fixed, and work is counted in modelled cycles, so the result depends on neither
    the threads nor the clock.
    """

    def __init__(
        self, pool: Pool, order: Sequence[int], seed: int, workers: Workers, growth: Growth | None = None
    ) -> None:
        """`pool` is published, and leaves every variable a parent set under `order`."""
        self._pool, self._workers, self._growth = pool, workers, growth
        self._random = np.random.default_rng(seed)
        self._best = Ordering(pool, order, 0)
        self._chains = [Chain(pool, order, int(self._random.integers(2**63))) for _ in range(CHAINS)]
        self._plans = [self._plan(chain, is_heated=i > 0) for i, chain in enumerate(self._chains)]
        self._cheapness = 1.0 if growth is None else growth.cheapness
        self._rounds = 0
        self._other_cycles = 0.0
        self._gain = (0, 0.0, -math.inf)  # the round, cycles and score of the last gain that counted
        self._note_best()

    @property
    def cycles(self) -> float:
        return self._other_cycles + CYCLES_PER_STEP * sum(chain.steps for chain in self._chains)

    def run(self, effort: float = FULL) -> None:
        """A later call with more effort goes on from where this one stopped."""
        while not self._workers.stopped and not self._is_done(effort):
            if self._growth is not None:
                self._grow_pool(self._growth)
            self._rounds += 1
            self._other_cycles += CYCLES_PER_ROUND
            jobs = [next(plan) for plan in self._plans]
            threads = min(CHAINS, self._workers.threads)
            self._workers.map(_do_each, [jobs[share::threads] for share in range(threads)])
            for chain in self._chains:
                absorb(self._best, chain.current)
            self._note_best()

    def renew(self, is_large: bool) -> None:
        """Allow more rounds, since the pool has been given new sets; and more work, after a large gift."""
        self._gain = (self._rounds, max(self._gain[1], 0.6 * self.cycles * is_large), self._gain[2])

    def _scores_of(self, parents: list[Parents]) -> list[float]:
        return self._best.family_scores()

    def _note_best(self) -> None:
        parents = self._best.parents()
        self.parents, self.family_scores = parents, self._scores_of(parents)
        self._numbers = self._best.numbers()
        self.score = math.fsum(self.family_scores)
        # The longer the search has run, the larger a gain must be to buy it more time.
        seconds = self.cycles / CYCLES_PER_SECOND
        least = 1e-5 * abs(self.score) * max(seconds - 2, 0)
        if self.score > self._gain[2] + least + self._pool.tolerance * self._pool.variables:
            self._gain = (self._rounds, self.cycles, self.score)

    def _is_done(self, effort: float) -> bool:
        """Patience grows with the time that gains took, and with the pool, which is large if it is hard."""
        gain_round, gain_cycles, _ = self._gain
        idle = self._rounds - gain_round
        if self._growth is not None and ungrown(self._best, True) and idle < FIRST_ROUNDS:
            return False
        patience = min(
            1.5 * gain_cycles + 1.2e5 * self._pool.size * self._cheapness,
            2.5 * CYCLES_PER_SECOND + 0.3 * gain_cycles,
        )
        if self.cycles - gain_cycles < effort * patience:
            return False
        return idle >= max(2, effort * (FIRST_ROUNDS if self.cycles > CYCLES_PER_SECOND / 10 else 40))

    def _grow_pool(self, growth: Growth) -> None:
        requests = [(v, number, self._rounds > 2) for v, number in ungrown(self._best, self._rounds > 0)]
        self._workers.run(self._promote)
        for chain in self._chains:
            requests += [(v, number, False) for v, number in ungrown(chain.current, False)]
            requests += [(v, number, False) for _, v, number in sorted(chain.ungrown_sets())[-self._kicks :]]
        self._other_cycles += growth.step(requests) + CYCLES_PER_ENTRY * self._pool.size
        share = SHARE_FOR_PAIRS * self._cheapness * (2 if self._is_climbing else 1)
        if self._rounds >= FIRST_ROUNDS and growth.pair_cycles < share * self.cycles:
            self._other_cycles += growth.add_two(self.parents, self._numbers)
        if (
            not self._is_climbing
            and growth.restart_cycles < SHARE_FOR_RESTARTS * self._cheapness * self.cycles
        ):
            self._other_cycles += growth.start_over(self.parents, self._numbers, self._best.variables())
        self._workers.run(self._pool.publish)
        self._best.refit()

    def _promote(self) -> None:
        for ordering in (self._best, *(chain.current for chain in self._chains)):
            ordering.promote()

    @property
    def _is_climbing(self) -> bool:
        """Heat is wasted while polishing still gains, as it does for longer on many variables."""
        longest = FIRST_ROUNDS + min(self._pool.variables // 8, 30)
        return self._rounds < FIRST_ROUNDS or (self._rounds < longest and self._rounds - self._gain[0] < 4)

    @property
    def _kicks(self) -> int:
        return 2 + int(self._pool.variables * min(self._rounds * 0.05, 0.4))

    def _plan(self, chain: Chain, is_heated: bool) -> Iterator[Callable[[], None]]:
        """A chain's job for each round."""
        flag, random = self._workers.flag, self._random

        def polish(start: Ordering) -> Callable[[], None]:
            temperature = 2 * 64 ** random.uniform()
            return partial(chain.run, start, self._kicks, min(self._kicks, EXCURSION), temperature, flag)

        while self._is_climbing or not is_heated:
            yield polish(self._best)
        while True:
            unit = 1 + (self.score - self._pool.lowest_total) / (1 + sum(map(len, self.parents)))
            hot = MILDEST * (HOTTEST / MILDEST) ** math.sqrt(random.uniform())
            stages = math.ceil(math.log(hot / COLDEST, COOLING))
            sweeps = 3 + self._rounds // 200
            chain.follow(self._best)
            for start, end in pairwise(
                unit * hot * (COLDEST / hot) ** (i / stages) for i in range(stages + 1)
            ):
                yield partial(chain.anneal, start, end, sweeps, flag)
            for _ in range(2):
                yield polish(chain.current)


def _do_each(jobs: Sequence[Callable[[], None]]) -> None:
    for job in jobs:
        job()
