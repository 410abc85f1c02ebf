"""The order search's moves against rescoring every order, and its result against the optimum."""

import numpy as np
import pytest
from reference.cases import cases
from reference.optimum import optimum
from reference.score_sets import parent_sets, random_scores, score_of

import fastbn as bn
from fastbn._data.read import as_dataset
from fastbn._graph.constraints import Constraints
from fastbn._runtime.workers import Workers
from fastbn._scores.definitions import Score
from fastbn._scores.parent_sets.sets import ParentSets
from fastbn._scores.table import source_of
from fastbn._search.orders.chain import Chain, absorb
from fastbn._search.orders.growth import Growth
from fastbn._search.orders.ordering import Ordering
from fastbn._search.orders.search import OrderSearch, pool_of

GO = np.zeros(1, np.int32)


def total_under(sets, order):
    return sets.scores[sets.best_under(order)].sum()


def wide_sets(rng, n):
    """So many different parents that they overflow the 63 bits of an entry's mask."""
    families = []
    for v in range(n):
        others = np.delete(np.arange(n), v)
        drawn = {tuple(np.sort(rng.choice(others, rng.integers(1, 4), replace=False))) for _ in range(120)}
        own = [(), *sorted(drawn)]
        sizes = np.array([len(parents) for parents in own], np.int32)
        families.append(
            (sizes + rng.random(len(own)), sizes, np.array([u for s in own for u in s], np.int32))
        )
    return ParentSets.of_families(families, [2] * n, 1e-9)


def test_moves_keep_each_variable_at_its_best_set_under_the_order():
    for rng in cases(4):
        sets = wide_sets(rng, 90)
        pool, order = pool_of(sets), rng.permutation(90).tolist()
        chain = Chain(pool, order, 1)
        chain.anneal(1.0, 0.1, 2, GO)
        assert chain.current.total == pytest.approx(total_under(sets, chain.current.variables()))
        before = chain.current.total
        chain.run(chain.current, 30, 10, 1.0, GO)
        assert before <= chain.best.total == pytest.approx(total_under(sets, chain.best.variables()))


def test_recombination_is_at_least_as_good_as_both():
    for rng in cases(10):
        sets = wide_sets(rng, 12)
        pool = pool_of(sets)
        first, second = (Ordering(pool, rng.permutation(12).tolist(), 0) for _ in range(2))
        floor = max(first.total, second.total)
        absorb(first, second)
        assert floor - 1e-8 <= first.total == pytest.approx(total_under(sets, first.variables()))


def test_the_search_finds_the_optimum_of_small_problems():
    for rng in cases(30):
        scores, order = random_scores(rng, int(rng.integers(1, 9)))
        with Workers(1) as workers:
            search = OrderSearch(pool_of(parent_sets(scores)), order, 0, workers)
            search.run()
        assert score_of(search.parents, scores) == pytest.approx(optimum(scores), abs=1e-6, rel=0)


def test_the_search_finds_parents_that_matter_only_together():
    table = {
        f"v{v:02}": column for v, column in enumerate(np.random.default_rng(0).integers(2, size=(40, 600)))
    }
    table["xor"] = table["v17"] ^ table["v31"]
    blanket = bn.learn(table, method="search").dag.markov_blanket("xor")
    assert {"v17", "v31"} <= set(blanket)


def test_a_child_climbs_away_from_a_parent_of_many_states():
    """Beside `wide`, no parent pays. The three small ones score more, but no one or two of them does."""
    rng = np.random.default_rng(0)
    a, b, c = rng.integers(2, size=(3, 2000))
    child = np.where(rng.random(2000) < 0.95, a + b + c > 1, a + b + c < 2)
    wide = 20 * (child ^ (rng.random(2000) < 0.08)) + rng.integers(20, size=2000)
    data = as_dataset({"a": a, "b": b, "c": c, "wide": np.char.add("s", wide.astype(str)), "child": child})
    source = source_of(data, Score("bic"), Constraints.checked(data.variables))
    v, *small, large = map(source.names.index, ["child", "a", "b", "c", "wide"])
    parents = [(large,) if u == v else () for u in range(5)]
    with Workers(1) as workers:
        growth = Growth(source, workers, 10**8, parents)
        order = [*small, large, v]
        best = Ordering(growth.pool, order, 0)
        assert best.parents()[v] == (large,)
        growth.step([(v, best.numbers()[v], True)])
        for _ in range(3):
            growth.pool.publish()
            best.refit()
            assert best.parents()[v] in [(large,), tuple(small)]
            growth.start_over(best.parents(), best.numbers(), order)
    assert best.parents()[v] == tuple(small)
