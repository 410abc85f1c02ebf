"""Every way of counting, against the formulas."""

import math

import numpy as np
import pytest
from reference.cases import SCORES, WEIGHTS, cases, pick, random_columns, random_score, table_of
from reference.scores import closeness, family_score

from fastbn._scores.counting.counter import Counter
from fastbn._scores.counting.lattice_sums import Lattice
from fastbn._scores.definitions import Score

GO, STOP = np.zeros(1, np.int32), np.ones(1, np.int32)
LAYOUTS = [None, (STOP,), (GO, False, False), (GO, True, False), (GO, True, True)]
SHAPES = {  # variables, rows, arities and the most parents
    "tiny": (4, 3, (2, 3), 2),
    "few cells": (16, 6000, (2,), 1),
    "mixed": (9, 300, (2, 3, 5, 17), 6),
    "several lane groups": (40, 150, (2, 9, 33, 64, 65), 2),
    "many cells": (6, 900, (2, 40, 300), 3),
}


def counters(data, score, ess):
    """One for each layout."""
    for layout in LAYOUTS:
        counter = Counter(data, Score.named(score, ess))
        if layout is not None:
            counter.records.prepare(*layout)
        yield counter


def check_family(data, scoring, child, parents, more):
    """All layouts agree to the last bit, whether a family is counted alone or beside others."""
    answers = set()
    for counter in counters(data, **scoring):
        answers.add(tuple(counter.scorer.family_score(child, [*parents, extra]) for extra in more))
        answers.add(tuple(counter.scorer.scores_with_one_more(child, parents, more)))
    assert len(answers) == 1
    names = counter.names
    expected = [family_score(data, names[child], [names[u] for u in (*parents, x)], **scoring) for x in more]
    assert answers.pop() == pytest.approx(expected, rel=1e-12, abs=closeness(data))


@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize("shape", SHAPES)
def test_layouts_agree_with_the_formulas(shape, weights):
    variables, rows, arities, most = SHAPES[shape]
    for rng in cases(1, shape, weights):
        columns = [rng.integers(pick(rng, arities), size=rows) for _ in range(variables - 3)]
        data = table_of(rng, columns + random_columns(rng, 3, rows, arities), weights, rng.random() < 0.5)
        for score in SCORES:
            if score == "qnml" and data.rows > 1e5:
                continue  # its regret is then approximate
            child, *others = rng.permutation(variables).tolist()
            size = rng.integers(most + 1)
            more = others[size:][: 2 if rows > 1000 else pick(rng, [1, 4, variables])]
            scoring = {"score": score, "ess": pick(rng, [0.1, 1, 20])}
            check_family(data, scoring, child, sorted(others[:size]), sorted(more))


def test_the_shapes_reach_the_layouts_that_they_are_meant_for():
    rng = np.random.default_rng(0)
    *_, wide = counters(table_of(rng, rng.integers(9, size=(40, 150))), "bic", 1)
    *_, repeated = counters(table_of(rng, rng.integers(2, size=(3, 100)).repeat(2, axis=1)), "bic", 1)
    assert (wide.records.groups, wide.records.words > 0, repeated.records.size) == (2, True, 8)


def test_six_hundred_binary_columns():
    rng = np.random.default_rng(0)
    data = table_of(rng, rng.integers(2, size=(600, 40)))
    check_family(data, {"score": "k2", "ess": 1}, 255, [256], [*range(255), *range(257, 600)])


@pytest.mark.parametrize("score", SCORES)
def test_a_family_with_1e20_parent_configurations(score):
    rng = np.random.default_rng(0)
    columns = rng.permuted(np.tile(np.arange(60) % 10, (22, 1)), axis=1).repeat(2, axis=1)
    columns[0] = rng.permutation(columns[0])
    check_family(table_of(rng, columns), {"score": score, "ess": 1}, 0, list(range(1, 20)), [20, 21])


def test_counts_past_the_look_up_tables():
    rng = np.random.default_rng(0)
    data = table_of(rng, rng.integers(2, size=(3, 3000)), "heavy")
    assert data.rows > 8 * 65536
    for score in SCORES:
        check_family(data, {"score": score, "ess": 1}, 0, [], [1, 2])


def test_margins_and_partitions_give_the_same_sums():
    for rng in cases(40):
        columns = random_columns(rng, rng.integers(1, 8), pick(rng, [1, 20, 300]), (2, 3, 3, 18))
        counter = pick(
            rng, list(counters(table_of(rng, columns, pick(rng, list(WEIGHTS))), **random_score(rng)))
        )
        if math.prod(counter.arities) > 50_000:
            continue
        constants = counter.arities.count(1)
        n = len(columns) - constants
        fixed = int(rng.integers(n + 1))
        margins, partitions = (np.full((2**n, counter.scorer.columns), mark) for mark in (-1, -2))
        for mask in range(2**fixed):
            Lattice(counter.scorer, constants, margins, GO).sum_by_margins(fixed, mask)
            Lattice(counter.scorer, constants, partitions, GO).sum_by_partitions(n - fixed, mask << n - fixed)
        assert np.array_equal(margins, partitions)
