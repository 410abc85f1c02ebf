"""Branch and cut, forced onto problems small enough for the subset search and for enumeration."""

import numpy as np
import pytest
from reference.cases import SCORES, cases, pick
from reference.optimum import optimum
from reference.score_sets import knitted_scores, parent_sets, random_scores, score_of
from reference.study import all_dags, members

import fastbn as bn
from fastbn._runtime.workers import Workers
from fastbn._search.exact.cuts import search as cuts
from fastbn._search.exact.cuts.inequalities import Inequalities
from fastbn._search.exact.cuts.relaxation import Relaxation
from fastbn._search.exact.cuts.separation import Separator
from fastbn._search.exact.improver import Improver
from fastbn._search.exact.proof import Budget, Proof
from fastbn._search.exact.subsets import search as subsets

GO = np.zeros(1, np.int32)


@pytest.fixture(params=["whole", "no heuristic", "no cuts either"])
def handicap(request, monkeypatch):
    """The heuristic and the cuts solve most small problems at the root, which would hide the branching."""

    def only_round(self, order, kicks=0):
        sets, position = self._proof.sets, np.argsort(order)
        fits = [all(position[u] < position[v] for u in sets.parents(i)) for i, v in enumerate(sets.children)]
        if len(set(sets.children[fits])) == sets.variables:
            self._proof.offer(sets.best_under(order))

    if request.param != "whole":
        monkeypatch.setattr(Improver, "start_from", only_round)
    if request.param == "no cuts either":
        monkeypatch.setattr(cuts, "TAILING_AT_ROOT", (1, np.inf))
        monkeypatch.setattr(cuts, "TAILING_BELOW", (1, np.inf))
    return request.param


def test_every_step_keeps_a_valid_bound_and_the_last_proves_the_optimum(handicap):
    nodes = 0
    for rng in cases(25, handicap):
        scores, order = pick(rng, [random_scores, knitted_scores])(rng, int(rng.integers(2, 8)))
        sets, best = parent_sets(scores), optimum(scores)
        proof = Proof(sets, sets.best_under(order))
        with Workers(1) as workers:
            search = cuts.BranchAndCut(proof, Budget(workers, 10**9))
            while not proof.is_closed:
                search.step()
                assert proof.score - 1e-8 <= best <= proof.bound + 1e-8
                assert set(proof.chosen) <= set(search.survivors())
        assert score_of([sets.parents(i) for i in proof.chosen], scores) == pytest.approx(
            best, abs=2e-6, rel=0
        )
        nodes = max(nodes, search.nodes)
    assert handicap != "no cuts either" or nodes > 5


def test_a_solver_that_proposes_nonsense_forges_no_bound(monkeypatch):
    honest = Relaxation._run

    def garbled(self, iterations):
        count = len(self._columns)
        self._highs.changeColsCost(count, np.arange(1, count + 1), rng.exponential(5, count))
        return honest(self, iterations)

    monkeypatch.setattr(Relaxation, "_run", garbled)
    monkeypatch.setattr(Improver, "start_from", lambda *_: None)
    for rng in cases(10):
        scores, order = random_scores(rng, 6)
        sets = parent_sets(scores)
        proof = Proof(sets, sets.best_under(order))
        with Workers(1) as workers:
            search = cuts.BranchAndCut(proof, Budget(workers, 10**9))
            for _ in range(8):
                if not proof.is_closed:
                    search.step()
        assert optimum(scores) <= proof.bound + 1e-8


def test_every_row_holds_for_every_dag(monkeypatch):
    made = []
    honest = cuts.modular_cuts
    monkeypatch.setattr(cuts, "modular_cuts", lambda *given: made.extend(rows := honest(*given)) or rows)
    monkeypatch.setattr(Improver, "start_from", lambda *_: None)
    n = 5
    dags = np.array(list(all_dags(n)))
    for rng in cases(12):
        scores, _ = knitted_scores(rng, n)
        sets = parent_sets(scores)
        proof = Proof(sets, sets.best_under(range(n)))
        with Workers(1) as workers:
            search = cuts.BranchAndCut(proof, Budget(workers, 10**9))
            while search.nodes < 2 and search._solves < 15 and not proof.is_closed:
                search.step()
        store, masks = search._store, np.bincount(sets.owners, 2**sets.members, len(sets)).astype(int)
        starts, positions, values = store.entries(range(len(store)), np.arange(len(sets), dtype=np.int32))
        for row in range(len(store)):
            own, table = slice(starts[row], starts[row + 1]), np.zeros((n, 2**n))
            table[sets.children[positions[own]], masks[positions[own]]] = values[own]
            assert table[np.arange(n), dags].sum(axis=1).max() <= store.limit(row)
    assert made


def test_the_separator_reports_true_excesses_and_finds_every_whole_cycle():
    for rng in cases(100):
        n = int(rng.integers(2, 10))
        scores, _ = random_scores(rng, n)
        sets = parent_sets(scores)
        each = pick(rng, [1, 2, 3])
        columns = np.concatenate([rng.integers(sets.first[:-1], sets.first[1:]) for _ in range(each)])
        columns, counts = np.unique(columns.astype(np.int32), return_counts=True)
        found = Separator(sets).broken(columns, counts / each, 3, 4, GO)
        store = Inequalities(sets)
        for excess, k, cluster in found:
            inside = [
                sets.children[i] in cluster and len({*sets.parents(i)} & {*cluster}) >= k for i in columns
            ]
            assert excess == pytest.approx(counts[inside].sum() / each - len(cluster) + k)
            store.cluster(k, cluster)
        assert len(store.broken(columns, counts / each)) == len(store)
        if each == 1:
            edges = [(u, sets.children[i]) for i in columns for u in sets.parents(i)]
            if found:
                with pytest.raises(bn.FastBNError, match="cycle"):
                    bn.DAG(edges)
            else:
                assert len(bn.DAG(edges).edges) == len(edges)


def test_it_equals_the_subset_search_on_tables_with_constraints(monkeypatch):
    for rng in cases(25):
        n, rows = int(rng.integers(3, 10)), int(rng.integers(5, 300))
        table = {}
        for v in range(n):
            causes = [table[f"v{u}"] for u in members(int(rng.integers(2**v))) if rng.random() < 0.6]
            table[f"v{v}"] = (sum(causes) + (rng.random(rows) < 0.25)) % pick(rng, [2, 2, 3])
        a, b, c = (str(name) for name in rng.choice(list(table), 3, replace=False))
        options = pick(
            rng, [{}, {"max_parents": 2}, {"required": [(a, b)], "forbidden": [(c, a)]}, {"tiers": [a, c]}]
        )
        options = {
            **options,
            "score": pick(rng, [score for score in SCORES if score != "loglik"]),
            "method": "exact",
        }
        expected = bn.learn(table, **options)
        with monkeypatch.context() as patch:
            patch.setattr(subsets, "MOST_VARIABLES", 0)
            found = bn.learn(table, **options)
        assert found.optimal
        assert found.score == pytest.approx(expected.score, abs=1e-5, rel=0)
