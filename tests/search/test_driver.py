"""Proofs under caps of the driver's own, and the search, against optima that are known."""

import math

import numpy as np
import pytest
from reference.cases import cases, pick, random_columns, random_table, table_of
from reference.claims import scores_by_kernel
from reference.optimum import optimum

import fastbn as bn
from fastbn._graph.constraints import Constraints
from fastbn._runtime.workers import Workers
from fastbn._scores.counting.counter import Counter
from fastbn._scores.counting.source import CountSource
from fastbn._scores.definitions import Score
from fastbn._search.driver import Driver
from fastbn._search.exact.proof import Budget

BIC = {"score": "bic", "ess": 1}


def blocks_of(rng, count, size):
    """A table, the edges between its blocks, and each block's scores. Without those edges, optima add up."""
    rows = pick(rng, [60, 300])
    data = table_of(rng, [column for _ in range(count) for column in random_columns(rng, size, rows)])
    names = data.variables
    between = [(a, b) for i, a in enumerate(names) for j, b in enumerate(names) if i // size != j // size]
    blocks = [data.select(names[first : first + size]) for first in range(0, len(names), size)]
    return data, between, [scores_by_kernel(block, BIC, {}) for block in blocks]


@pytest.mark.parametrize(("blocks", "count"), [(1, 150), (3, 30), (7, 6), (10, 4), (14, 3)])
def test_each_cap_that_is_claimed_holds(blocks, count):
    claimed = set()
    for rng in cases(count, blocks):
        data, between, scores = blocks_of(rng, blocks, 5)
        source = CountSource(
            Counter(data, Score("bic")), Constraints.checked(data.variables, forbidden=between)
        )
        with Workers(pick(rng, [1, 2])) as workers:
            source.prepare(workers, 10**9)
            driver, levels = Driver(source, workers, 10**9, 0), source.levels(workers)
            while not levels.is_complete and levels.propose(10**9) and levels.count():
                driver._prove_cap(levels, Budget(workers, 10**9, pick(rng, [math.inf, math.inf, 1e4])))
                found = driver.incumbent()
                if (cap := found.proved_max_parents) is not None:
                    claimed.add(cap)
                    assert found.score >= sum(optimum(own, cap) for own in scores) - 1e-5
                assert found.score == pytest.approx(math.fsum(source.family_scores(found.parents)))
    assert claimed >= {1, 2}


def test_the_search_finds_the_optimum_of_nearly_every_small_table():
    is_best = []
    for rng in cases(30):
        data = random_table(rng, rng.integers(5, 9), rows=(100, 400))
        best = optimum(scores_by_kernel(data, BIC, {}))
        is_best.append(bn.learn(data, **BIC, method="search", threads=1).score >= best - 1e-5)
    assert np.mean(is_best) >= 0.9


def test_a_level_that_does_not_fit_is_still_scored_and_more_memory_goes_no_less_far():
    rng = np.random.default_rng(0)
    counter = Counter(table_of(rng, rng.integers(2, size=(24, 2000))), Score("bic"))
    source, sizes = CountSource(counter, Constraints.checked(counter.names)), []
    with Workers(2) as workers:
        source.prepare(workers, 10**9)
        for memory in (40_000, 400_000, 2_000_000):
            levels = source.levels(workers)
            while levels.propose(memory) and levels.count():
                pass
            assert not levels.is_complete
            assert levels.bytes_needed > memory
            sizes.append(levels.size)
    assert 2 <= sizes[0] < sizes[1] < sizes[2]
