"""The exact search of scored parent sets against plain dynamic programming."""

import math

import numpy as np
import pytest
from reference.cases import cases, pick
from reference.optimum import optimum
from reference.score_sets import knitted_scores, parent_sets, random_scores, score_of, sets_of
from reference.study import is_acyclic

from fastbn._runtime.workers import Workers
from fastbn._scores.parent_sets.sets import ParentSets
from fastbn._search.exact.components import components
from fastbn._search.exact.cuts.search import BranchAndCut
from fastbn._search.exact.improver import Improver
from fastbn._search.exact.proof import Budget, Proof
from fastbn._search.exact.prover import Prover
from fastbn._search.exact.subsets.patterns import Pattern
from fastbn._search.exact.subsets.search import SubsetSearch, build_patterns
from fastbn._search.exact.subsets.sweep import BestParents, Sweep

GO = np.zeros(1, np.int32)
MEMORY = 10**9


def patterns_of(sets, groups, low_bits=3):
    with Workers(2) as workers:
        return build_patterns(sets, [list(map(int, group)) for group in groups], low_bits, workers)


def prove(sets, order, floor=-math.inf, **limits):
    prover = Prover(sets, order, floor)
    with Workers(2) as workers:
        prover.run(Budget(workers, **{"memory": MEMORY, **limits}))
    return prover


@pytest.mark.parametrize(("sizes", "count"), [((1, 11), 150), ((15, 18), 12)])
def test_the_prover_finds_the_optimum(sizes, count):
    for rng in cases(count, sizes):
        scores, order = random_scores(rng, int(rng.integers(*sizes)))
        prover, best = prove(parent_sets(scores), order), optimum(scores)
        assert prover.is_closed
        assert score_of(prover.parents, scores) == pytest.approx(prover.score, abs=1e-9, rel=0)
        assert prover.score == pytest.approx(best, abs=1e-5, rel=0)
        assert best - 1e-8 <= prover.bound <= best + 1e-3


def test_a_floor_or_a_small_budget_forges_no_proof():
    outcomes = set()
    for rng in cases(40):
        scores, order = random_scores(rng, pick(rng, [6, 10, 15, 16]))
        best = optimum(scores)
        floor = best + pick(rng, [-math.inf, -1, -1e-3, 0, 1e-3, 5])
        limits = pick(
            rng, [{}, {"cycles": 10 ** rng.uniform(3, 8)}, {"memory": int(10 ** rng.uniform(3, 7))}]
        )
        prover = prove(parent_sets(scores), order, floor, **limits)
        outcomes.add(prover.is_closed)
        assert score_of(prover.parents, scores) == pytest.approx(prover.score, abs=1e-9, rel=0)
        assert max(prover.bound, floor + 1e-5) >= best - 1e-8
        assert not prover.is_closed or max(prover.score, floor) >= best - 1e-5
    assert outcomes == {True, False}


def test_each_step_of_the_subset_search_keeps_a_valid_bound():
    for rng in cases(8):
        scores, order = random_scores(rng, 17)
        sets, best = parent_sets(scores), optimum(scores)
        proof = Proof(sets, sets.best_under(order))
        with Workers(1) as workers:
            search = SubsetSearch(proof, Budget(workers, MEMORY))
            while not proof.is_closed:
                assert search.can_step
                search.step()
                assert proof.score - 1e-8 <= best <= proof.bound + proof.slack
        assert proof.score == pytest.approx(best, abs=1e-5, rel=0)


def test_a_pattern_database_follows_its_recurrence():
    for rng in cases(40):
        n = int(rng.integers(1, 11))
        sets = parent_sets(random_scores(rng, n)[0])
        group = rng.permutation(n)[: rng.integers(1, n + 1)].tolist()
        pattern = Pattern(sets, group, int(rng.integers(2, 9)))
        for level in range(pattern.levels):
            for share in (2, 0, 1):
                pattern.fill(level, share, 3, GO)
        best = [0.0]
        for subset in range(1, 2 ** len(group)):
            inside = {bit: v for bit, v in enumerate(group) if subset >> bit & 1}
            is_allowed = sets.masks & np.uint64(sum(1 << v for v in inside.values())) == 0
            best.append(
                max(
                    best[subset ^ 1 << bit]
                    + sets.scores[is_allowed & (sets.children == v)].max(initial=-np.inf)
                    for bit, v in inside.items()
                )
            )
        assert pattern.best[: len(best)] == pytest.approx(best, abs=1e-6, rel=1e-12)


def test_prices_prune_a_sweep_and_never_its_best_network(monkeypatch):
    monkeypatch.setattr(Improver, "start_from", lambda *_: None)
    expanded = np.zeros(2)
    for rng in cases(40):
        n = int(rng.integers(3, 10))
        scores, order = pick(rng, [random_scores, knitted_scores])(rng, n)
        sets, floor = parent_sets(scores), optimum(scores) - pick(rng, [1e-5, 1e-5, 0.5])
        proof = Proof(sets, sets.best_under(order), floor)
        with Workers(1) as workers:
            search = BranchAndCut(proof, Budget(workers, MEMORY))
            for _ in range(rng.integers(12)):
                if not proof.is_closed and search.nodes < 2:
                    search.step()
            prices, found = search.prices(), []
            kept = sets.take(prices.kept)
            for i, own in enumerate((None, prices)):
                sweep = Sweep(BestParents(kept), [patterns_of(kept, np.arange(n)[:, None])], own)
                chosen = sweep.run(proof.target - 1e-7, 2**n, workers, True)
                found.append([kept.scores[chosen].sum(), kept.parameters[chosen].sum()])
                expanded[i] += sweep.expanded
        assert found[1] == pytest.approx(found[0], abs=1e-6, rel=0)
        assert found[1][0] == pytest.approx(optimum(scores), abs=1e-6, rel=0)
    assert expanded[1] < 0.8 * expanded[0]


def test_a_narrow_sweep_owns_up_to_what_it_dropped():
    for rng in cases(150):
        n = int(rng.integers(2, 11))
        scores, _ = random_scores(rng, n)
        sets, best = parent_sets(scores), optimum(scores)
        parents = BestParents(sets)
        partitions = [
            patterns_of(sets, np.array_split(rng.permutation(n), min(n, parts)), int(rng.integers(2, 9)))
            for parts in rng.integers(1, 5, size=rng.integers(1, 4))
        ]
        assert all(sum(pattern.whole for pattern in patterns) >= best - 1e-6 for patterns in partitions)
        sweep = Sweep(parents, partitions)
        chosen = sweep.run(
            best - pick(rng, [1e-5, 3, math.inf]), pick(rng, [1, 2, 5, 2**n]), Workers(1), rng.random() < 0.3
        )
        found = -math.inf if chosen is None else score_of([sets.parents(index) for index in chosen], scores)
        assert max(found, sweep.dropped) >= best - 1e-6


def test_a_wide_sweep_is_the_same_on_any_number_of_threads():
    for rng in cases(2):
        scores, _ = knitted_scores(rng, 16)
        sets, outcomes = parent_sets(scores), []
        sweep = Sweep(BestParents(sets), [patterns_of(sets, np.arange(16).reshape(8, 2))])
        for threads in (1, 3):
            with Workers(threads) as workers:
                outcomes.append((sweep.run(-math.inf, 3000, workers), sweep.dropped))
        assert outcomes[0] == outcomes[1]
        assert max(sets.scores[outcomes[0][0]].sum(), sweep.dropped) >= optimum(scores) - 1e-6


def test_components_add_up_to_the_whole(monkeypatch):
    monkeypatch.setattr("fastbn._search.exact.components.NEVER_SPLIT", 0)
    for rng in cases(60):
        scores, _ = random_scores(rng, 9)
        sets, total = parent_sets(scores), 0
        parts = components(sets)
        assert sorted(v for part in parts for v in part.variables) == list(range(9))
        for part in parts:
            own = np.full((len(part.variables), 2 ** len(part.variables)), -np.inf)
            for index, child in enumerate(part.sets.children):
                mask = sum(1 << u for u in part.sets.parents(index))
                own[child, mask] = max(own[child, mask], sets.scores[part.origin[index]])
            total += optimum(own)
        assert total == pytest.approx(optimum(scores), abs=1e-6, rel=0)


def test_the_subset_search_uses_all_64_bits():
    """Separate blocks, whose optima add up, searched as one problem."""
    rng = np.random.default_rng(0)
    blocks = [random_scores(rng, 4) for _ in range(16)]
    families = [family for i, (scores, _) in enumerate(blocks) for family in sets_of(scores, 4 * i)]
    sets = ParentSets.of_families(families, [2] * 64, 1e-9)
    parents = BestParents(sets)
    sweep = Sweep(parents, [patterns_of(sets, np.arange(64).reshape(8, 8))])
    chosen = sweep.run(-math.inf, 20, Workers(1))
    assert is_acyclic([sum(1 << u for u in sets.parents(index)) for index in chosen])
    assert sets.scores[chosen].sum() == pytest.approx(sum(optimum(own) for own, _ in blocks), abs=1e-6, rel=0)


def test_the_cuts_of_any_earlier_proof_leave_the_optimum():
    carried = 0
    for rng in cases(8):
        n = int(rng.integers(5, 9))
        (earlier, _), (scores, order) = knitted_scores(rng, n), knitted_scores(rng, n)
        clusters = [(sorted(rng.choice(n, 3, replace=False).tolist()), 2)]
        for own in (earlier, scores):
            sets = parent_sets(own)
            proof = Proof(sets, sets.best_under(order), clusters=clusters)
            with Workers(1) as workers:
                search = BranchAndCut(proof, Budget(workers, MEMORY))
                while not proof.is_closed:
                    search.step()
            assert proof.score == pytest.approx(optimum(own), abs=1e-5, rel=0)
            carried, clusters = carried + (proof.clusters != clusters), proof.clusters
        assert Prover(sets, order, clusters=clusters).clusters == clusters
    assert carried


def test_a_start_that_is_already_best_gives_way_to_a_simpler_tie():
    alone = np.zeros(1), np.zeros(1, np.int32), np.zeros(0, np.int32)
    either = np.array([-9.0, 0, 0]), np.array([0, 1, 1], np.int32), np.array([0, 1], np.int32)
    sets = ParentSets.of_families([alone, alone, either], [2, 3, 2], 1e-9)
    assert prove(sets, [1, 2, 0]).parents == [(), (), (0,)]
