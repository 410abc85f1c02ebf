"""Pruned parent sets against every allowed parent set."""

import numpy as np
import pytest
from reference.cases import (
    SCORES,
    WEIGHTS,
    cases,
    pick,
    random_columns,
    random_constraints,
    random_table,
    table_of,
)
from reference.optimum import best_of_subsets, every_score, optimum
from reference.scores import closeness

from fastbn._data.read import as_dataset
from fastbn._graph.constraints import Constraints
from fastbn._runtime.workers import Workers
from fastbn._scores.counting import reordering
from fastbn._scores.counting.counter import Counter
from fastbn._scores.counting.source import CountSource
from fastbn._scores.definitions import Score

MEMORY = 10**9


@pytest.fixture(autouse=True)
def reorder_half_of_the_tables(monkeypatch):
    monkeypatch.setattr(reordering, "RECORDS", range(0, 10**6, 2))


def problem(rng, score, variables):
    """The scores come one family at a time, by the path that test_counting.py holds to the formulas."""
    data = random_table(rng, variables, rows=(1, 3, 10, 40, 200, 1500), gaps=True)
    options = random_constraints(rng, data.variables)
    counter = Counter(data, Score.named(score, pick(rng, [1, 1, 0.01, 50])))
    reversals = [edge[::-1] for edge in options.get("required", ())]  # each would close a cycle
    scores = every_score(
        counter.names,
        {**options, "forbidden": [*options.get("forbidden", ()), *reversals]},
        lambda child, parents: counter.scorer.family_score(
            counter.number[child], map(counter.number.get, parents)
        ),
    )
    if rng.random() < 0.8:
        counter.records.prepare(np.zeros(1, np.int32))
    return CountSource(counter, Constraints.checked(data.variables, **options)), scores, closeness(data)


def check_sets(sets, scores, margin):
    """Each set is allowed, has its true score and beats its subsets, and no best subset is missing."""
    kept = np.full_like(scores, -np.inf)
    best = best_of_subsets(scores)
    for index, child in enumerate(sets.children):
        parents = sets.parents(index)
        mask = sum(1 << parent for parent in parents)
        assert list(parents) == sorted(set(parents))
        assert kept[child, mask] == -np.inf
        assert sets.scores[index] == scores[child, mask]
        assert all(scores[child, mask] > best[child, mask ^ 1 << parent] - margin for parent in parents)
        kept[child, mask] = sets.scores[index]
    np.testing.assert_allclose(best_of_subsets(kept), best, rtol=0, atol=margin)
    assert (np.diff(sets.scores)[np.diff(sets.children) == 0] < margin).all()


@pytest.mark.parametrize("score", SCORES)
def test_levels_lose_nothing_and_bound_what_is_left(score):
    for rng in cases(40, score):
        source, scores, margin = problem(rng, score, rng.integers(1, 9))
        best = optimum(scores)
        sizes = np.bitwise_count(np.arange(scores.shape[1])) - np.array(
            [[len(own)] for own in source.choices.required]
        )
        with Workers(pick(rng, [1, 3])) as workers:
            levels = source.levels(workers)
            while not levels.is_complete:
                assert levels.upper_bound() >= best - margin
                check_sets(levels.parent_sets(), np.where(sizes <= levels.size, scores, -np.inf), margin)
                assert levels.propose(MEMORY)
                assert levels.upper_bound() >= best - margin
                assert levels.is_complete or levels.count()
        assert levels.upper_bound() >= best - margin
        check_sets(levels.parent_sets(), scores, margin)


@pytest.mark.parametrize("score", SCORES)
def test_the_lattice_loses_nothing(score):
    for rng in cases(15, score):
        source, scores, margin = problem(rng, score, rng.integers(1, 9))
        with Workers(pick(rng, [1, 3])) as workers:
            check_sets(source.lattice(workers, MEMORY), scores, margin)


def test_levels_and_the_lattice_agree_on_wider_tables():
    for rng in cases(8):
        data = random_table(rng, rng.integers(11, 14), rows=(30, 1000), gaps=True)
        counter = Counter(data, Score(pick(rng, SCORES)))
        counter.records.prepare(np.zeros(1, np.int32))
        constraints = Constraints.checked(data.variables, **random_constraints(rng, data.variables))
        source = CountSource(counter, constraints)
        with Workers(2) as workers:
            levels = source.levels(workers)
            while not levels.is_complete and levels.propose(MEMORY) and not levels.is_complete:
                levels.count()
            both = levels.parent_sets(), source.lattice(workers, MEMORY)
        tables = np.full((2, len(counter.names), 2 ** len(counter.names)), -np.inf)
        for table, sets in zip(tables, both, strict=True):
            table[sets.children, np.bincount(sets.owners, 1 << sets.members, len(sets)).astype(int)] = (
                sets.scores
            )
        np.testing.assert_allclose(*map(best_of_subsets, tables), rtol=0, atol=closeness(data))


@pytest.mark.parametrize("heaviest", [1, 3, 70_000, 2**32])
def test_levels_of_wide_tables_equal_families_counted_alone(heaviest):
    """Many tables share each prefix, so they are counted by slices. Under loglik only ties are dropped."""
    for rng in cases(1, heaviest):
        columns = {f"v{v}": rng.integers(2 + v % 3, size=1500) for v in range(16)}
        counts = np.r_[rng.integers(1, heaviest + 1, 100), np.ones(1400, np.int64)]
        counter = Counter(as_dataset(columns), Score("loglik"), counts)
        counter.records.prepare(np.zeros(1, np.int32))
        source = CountSource(counter, Constraints.checked(counter.names, max_parents=3))
        with Workers(1) as workers:
            levels = source.levels(workers)
            while not levels.is_complete:
                assert levels.propose(MEMORY) and levels.count()
        sets = levels.parent_sets()
        assert len(sets) > 0.99 * 16 * (1 + 15 + 105 + 455)
        alone = [source.family_score(v, sets.parents(i)) for i, v in enumerate(sets.children)]
        assert sets.scores.tolist() == alone


def test_a_level_that_is_refused_leaves_a_valid_bound():
    refused = 0
    for rng in cases(40):
        source, scores, margin = problem(rng, pick(rng, SCORES), 7)
        limits = pick(rng, [(int(rng.integers(20_000)),), (MEMORY, int(rng.integers(100)))])
        with Workers(1) as workers:
            levels = source.levels(workers)
            while levels.propose(*limits) and not levels.is_complete:
                levels.count()
        refused += not levels.is_complete
        assert levels.upper_bound() >= optimum(scores) - margin
        if levels.is_complete:
            check_sets(levels.parent_sets(), scores, margin)
    assert refused


@pytest.mark.parametrize("weights", WEIGHTS)
def test_levels_and_the_lattice_agree_on_skewed_tables_with_many_states(weights):
    """Counts of 16, 32 and 64 bits, several blocks of lanes, and a column too wide for any."""
    for rng in cases(4, weights):
        arities = (2, 2, 2, 3, 3, 5, 9, 17, 70)
        data = table_of(
            rng, random_columns(rng, 10, pick(rng, [200, 1500]), arities), weights, rng.random() < 0.5
        )
        counter = Counter(data, Score(pick(rng, SCORES)))
        counter.records.prepare(np.zeros(1, np.int32))
        constraints = Constraints.checked(data.variables, **random_constraints(rng, data.variables))
        source = CountSource(counter, constraints)
        with Workers(2) as workers:
            levels = source.levels(workers)
            while not levels.is_complete:
                assert levels.propose(MEMORY)
                assert levels.count()
            both = levels.parent_sets(), source.lattice(workers, MEMORY)
        tables = np.full((2, 10, 2**10), -np.inf)
        for table, sets in zip(tables, both, strict=True):
            table[sets.children, sets.masks] = sets.scores
        np.testing.assert_allclose(*map(best_of_subsets, tables), rtol=0, atol=closeness(data))
