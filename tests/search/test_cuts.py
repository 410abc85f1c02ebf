"""Branch and cut, forced onto problems small enough for the subset search and for enumeration."""

import numpy as np
import pytest
from reference.cases import SCORES, cases, pick
from reference.optimum import optimum
from reference.score_sets import knitted_scores, parent_sets, random_scores, score_of
from reference.study import all_dags, members
from scipy.optimize import linprog

import fastbn as bn
from fastbn._runtime.workers import Workers
from fastbn._search import tuning
from fastbn._search.exact.cuts import node, relaxation
from fastbn._search.exact.cuts import search as cuts
from fastbn._search.exact.cuts.inequalities import Inequalities
from fastbn._search.exact.cuts.separation import Separator
from fastbn._search.exact.cuts.simplex import Simplex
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

    monkeypatch.setattr(tuning, "ROUND_CYCLES", 0)  # so that a step is one solve at each node
    if request.param != "whole":
        monkeypatch.setattr(Improver, "start_from", only_round)
    if request.param == "no cuts either":
        monkeypatch.setattr(tuning, "TAILING_AT_ROOT", (1, np.inf))
        monkeypatch.setattr(tuning, "TAILING_BELOW", (1, np.inf))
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


@pytest.mark.parametrize("handicap", ["no heuristic"], indirect=True)
def test_a_solver_that_proposes_nonsense_forges_no_bound(handicap, monkeypatch):
    class Garbled:
        def __init__(self, *given):
            self.honest = Simplex(*given)

        def __getattr__(self, name):
            return getattr(self.honest, name)

        def solution(self):
            weights, multipliers = self.honest.solution()
            return weights, multipliers * pick(rng, [1, 2, np.nan]) + rng.normal(0, 5, len(multipliers))

    monkeypatch.setattr(relaxation, "Simplex", Garbled)
    for rng in cases(10):
        scores, order = random_scores(rng, 6)
        sets = parent_sets(scores)
        proof = Proof(sets, sets.best_under(order))
        with Workers(1) as workers:
            search = cuts.BranchAndCut(proof, Budget(workers, 10**9))
            for _ in range(60):
                if not proof.is_closed:
                    search.step()
        assert optimum(scores) <= proof.bound + 1e-8


def test_every_row_holds_for_every_dag(monkeypatch):
    made = []
    honest = node.modular_cuts
    monkeypatch.setattr(node, "modular_cuts", lambda *given: made.extend(rows := honest(*given)) or rows)
    monkeypatch.setattr(Improver, "start_from", lambda *_: None)
    n = 5
    dags = np.array(list(all_dags(n)))
    for rng in cases(12):
        scores, _ = knitted_scores(rng, n)
        sets, before = parent_sets(scores), len(made)
        proof = Proof(sets, sets.best_under(range(n)))
        with Workers(1) as workers:
            search = cuts.BranchAndCut(proof, Budget(workers, 10**9))
            for _ in range(15):
                if search.nodes < 2 and not proof.is_closed:
                    search.step()
        masks = np.bincount(sets.owners, 2**sets.members, len(sets)).astype(int)
        for row in [*search._pool.values(), *made[before:]]:
            table = np.zeros((n, 2**n))
            table[sets.children, masks] = Inequalities(sets).coefficients(row)
            assert table[np.arange(n), dags].sum(axis=1).max() <= row.limit
    assert made


def test_the_simplex_method_equals_scipy_as_rows_and_columns_come_and_go():
    outcomes = set()
    for rng in cases(30):
        n = int(rng.integers(3, 9))
        sets = parent_sets(pick(rng, [random_scores, knitted_scores])(rng, n)[0])
        maker, simplex, rows = Inequalities(sets), Simplex(sets, GO), []
        held = [maker.cluster(1, sorted(rng.choice(n, 2, replace=False))) for _ in range(rng.integers(3))]
        costs = (sets.scores.max() - sets.scores).round(pick(rng, [0, 9]))
        basic, ceiling = np.zeros(0, np.int32), n * costs.max() + 1
        for _ in range(6):
            for size in rng.integers(2, n + 1, 8):
                rows.append(maker.cluster(rng.integers(1, size), sorted(rng.choice(n, size, replace=False))))
            columns = np.union1d(basic, np.flatnonzero(rng.random(len(sets)) < 0.8)).astype(np.int32)
            is_allowed = rng.random(len(columns)) < pick(rng, [0.9, 0.9, 0.6, 0.3])
            simplex.load(held + rows, len(held), columns, costs[columns], is_allowed)
            if rng.random() < 0.3:
                simplex.start_from(columns[::3].copy(), rng.random(len(held + rows)) < 0.5)
            assert simplex.run(ceiling, 1e-10, np.inf)
            matrix = np.array([maker.coefficients(row)[columns] for row in held + rows])
            limits = np.array([row.limit for row in held + rows])
            equations = np.vstack([sets.children[columns] == np.arange(n)[:, None], matrix[: len(held)]])
            bounds = [(0, int(top)) for top in is_allowed]
            expected = linprog(costs[columns], matrix, limits, equations, np.ones(len(equations)), bounds)
            outcomes.add(expected.success)
            weights, multipliers = simplex.solution()
            multipliers[len(held) :] = np.maximum(multipliers[len(held) :], 0)
            losses = np.full(len(sets), np.inf)
            losses[columns[is_allowed]] = costs[columns[is_allowed]]
            bound = maker.price(held + rows, multipliers, losses)
            if expected.success:
                assert [bound, simplex.value, weights @ costs[columns]] == pytest.approx([expected.fun] * 3)
                assert (matrix @ weights <= limits + 1e-6).all()
                assert equations @ weights == pytest.approx(1)
            else:
                assert min(bound, simplex.value) >= ceiling - 1e-6
            basic, is_tight = simplex.basis()
            rows = [
                row for row, own in zip(rows, is_tight[len(held) :], strict=True) if own or rng.random() < 0.5
            ]
    assert outcomes == {True, False}


def test_threads_change_no_step(monkeypatch):
    monkeypatch.setattr(tuning, "TAILING_AT_ROOT", (1, np.inf))
    monkeypatch.setattr(tuning, "ROUND_CYCLES", 1e6)
    nodes = 0
    for rng in cases(3):
        scores, order = knitted_scores(rng, 8)
        sets, courses = parent_sets(scores), []
        for threads in (1, 3):
            proof, course = Proof(sets, sets.best_under(order)), []
            with Workers(threads) as workers:
                search = cuts.BranchAndCut(proof, Budget(workers, 10**9))
                while not proof.is_closed and len(course) < 40:
                    search.step()
                    course.append((proof.bound, proof.chosen, search.nodes, search.cycles))
            courses.append(course)
        assert courses[0] == courses[1]
        nodes = max(nodes, search.nodes)
    assert nodes > 2 * tuning.NODES_AT_ONCE


def test_the_separator_reports_true_excesses_and_finds_every_whole_cycle():
    for rng in cases(100):
        n = int(rng.integers(2, 10))
        scores, _ = random_scores(rng, n)
        sets = parent_sets(scores)
        each = pick(rng, [1, 2, 3])
        columns = np.concatenate([rng.integers(sets.first[:-1], sets.first[1:]) for _ in range(each)])
        columns, counts = np.unique(columns.astype(np.int32), return_counts=True)
        found = Separator(sets).broken(columns, counts / each, 3, 4, GO)
        maker = Inequalities(sets)
        for excess, k, cluster in found:
            inside = [
                sets.children[i] in cluster and len({*sets.parents(i)} & {*cluster}) >= k for i in columns
            ]
            assert excess == pytest.approx(counts[inside].sum() / each - len(cluster) + k)
        rows = [maker.cluster(k, cluster) for _, k, cluster in found]
        assert set(maker.broken_and_tight(rows, columns, counts / each)[0]) == set(rows)
        if each == 1:
            edges = [(u, sets.children[i]) for i in columns for u in sets.parents(i)]
            if found:
                with pytest.raises(bn.FastBNError, match="cycle"):
                    bn.DAG(edges)
            else:
                assert len(bn.DAG(edges).edges) == len(edges)


def test_the_separator_finds_a_cycle_of_two_from_any_seed():
    scores = np.full((6, 64), -np.inf)
    scores[range(6), [0b011110, 0b100001, 0, 0, 0, 0]] = 0
    sets = parent_sets(scores)
    for seed in range(20):
        assert Separator(sets, seed).broken(np.arange(6, dtype=np.int32), np.ones(6), 1, 0, GO)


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
