import math
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import study as reference
from reference.cases import SCORES

from fastbn import FastBNError, learn
from fastbn._scores.definitions import Score
from fastbn.experiment import complexities
from fastbn.experiment._trials.plan import plan_for
from fastbn.experiment._trials.search import METHODS, TIES, best_parameters


def random_counts(seed, trials, states, most=40):
    rng = np.random.default_rng(seed)
    return rng.multinomial(rng.integers(1, most, trials), rng.dirichlet(np.full(states, 0.5), trials))


@pytest.mark.parametrize("score", SCORES)
@pytest.mark.parametrize(("nodes", "trials"), [(1, 5), (2, 70), (3, 70), (4, 37)])
def test_equals_the_reference_trial_by_trial(score, nodes, trials):
    counts = random_counts(nodes, trials, 1 << nodes)
    expected = np.array([reference.complexity_range((2,) * nodes, row, score, ess=3) for row in counts])
    for method in METHODS:
        for ties, column in zip(TIES, expected.T, strict=True):
            found = complexities(counts, score=score, ties=ties, method=method, ess=3)
            assert found.tolist() == column.tolist()


@pytest.mark.parametrize("score", SCORES)
@pytest.mark.parametrize("arities", [(3, 2, 4), (2, 1, 3), (5,), (3, 2, 2, 3)])
def test_any_arities_give_a_best_dag_of_the_winning_size(score, arities):
    counts = random_counts(1, 9, math.prod(arities), most=150)
    plan = plan_for(arities, Score.named(score), 1)  # so some counts are past the look-up tables
    tied = [reference.tied_dags(arities, row, score) for row in counts]
    for method in METHODS:
        for ties, choose in zip(TIES, (min, max), strict=True):
            dags = np.zeros((len(counts), len(arities)), dtype=np.uint32)
            sizes = best_parameters(plan, counts, ties, method, np.zeros(1, dtype=np.int32), dags)
            for size, dag, best in zip(sizes, map(tuple, dags.tolist()), tied, strict=True):
                assert dag in best
                assert size == reference.parameters(arities, dag)
                assert size == choose(reference.parameters(arities, other) for other in best)


@pytest.mark.parametrize("ties", TIES)
@pytest.mark.parametrize("score", SCORES)
def test_subset_search_equals_the_dag_table(score, ties):
    for nodes, trials in [(2, 2000), (3, 2000), (4, 2000), (5, 300)]:
        counts = np.vstack([random_counts(nodes, trials, 1 << nodes, most) for most in (9, 60)])
        scanned = complexities(counts, score=score, ties=ties, method="exhaustive")
        assert np.array_equal(complexities(counts, score=score, ties=ties), scanned)


def test_subset_search_equals_the_dag_table_at_six_nodes():
    counts = random_counts(6, 4, 64)
    scanned = complexities(counts, score="k2", method="exhaustive")
    assert np.array_equal(complexities(counts, score="k2"), scanned)


@pytest.mark.parametrize("score", SCORES)
def test_agrees_with_learn_beyond_the_dag_table(score):
    counts = np.random.default_rng(0).multinomial(60, np.random.default_rng(1).dirichlet([0.1] * 256, 3))
    for row, size in zip(counts, complexities(counts, score=score), strict=True):
        states = np.repeat(np.arange(256), row)
        dag = learn({f"v{v}": states >> v & 1 for v in range(8)}, score=score, method="exact").dag
        assert size == sum(2 ** len(dag.parents(node)) for node in dag.nodes)


@pytest.mark.parametrize("score", ["bayes", "bic"])
def test_the_papers_example_has_seven_parameters(score):
    """A -> B, A -> C, C -> D."""
    link = [[9, 1], [2, 8]]
    counts = [link[a][b] * link[a][c] * link[c][d] * 5 for a, b, c, d in reference.joint_states((2,) * 4)]
    assert complexities([counts], score=score).tolist() == [7]


@pytest.mark.parametrize("nodes", [9, 13])
def test_a_long_chain_is_recovered(nodes):
    states = np.arange(1 << nodes)
    flips = np.bitwise_count((states ^ states >> 1) & ((1 << nodes - 1) - 1)).astype(int)
    assert complexities([2 ** (nodes - 1 - flips) * 100]).tolist() == [2 * nodes - 1]


@pytest.mark.parametrize("scale", [1, 97, 10_007, 190_001])
def test_rounding_never_decides_a_tie_however_large_the_counts(scale):
    """Where the variables are exactly independent, all DAGs have one likelihood."""
    margins = np.random.default_rng(scale).integers(1, 5, (50, 4, 2))
    counts = np.einsum("ta,tb,tc,td->tabcd", *margins.transpose(1, 0, 2)).reshape(50, 16) * scale
    assert set(complexities(counts, score="loglik")) == {4}
    assert set(complexities(counts, score="loglik", ties="most-complex")) == {15}


@settings(max_examples=40)
@given(st.integers(0, 2**32), st.permutations(range(5)), st.sampled_from(SCORES), st.sampled_from(TIES))
def test_renaming_variables_and_states_changes_nothing(seed, order, score, ties):
    counts = random_counts(seed, 10, 32)
    renamed = counts.reshape(10, *[2] * 5).transpose(0, *(1 + axis for axis in order))[:, ::-1]
    assert np.array_equal(
        complexities(counts, score=score, ties=ties),
        complexities(renamed.reshape(10, 32), score=score, ties=ties),
    )


def test_a_row_does_not_depend_on_threads_or_neighbours():
    counts = random_counts(0, 70_001, 16)
    whole = complexities(counts, threads=1)
    assert np.array_equal(whole, complexities(counts, threads=3))
    assert np.array_equal(whole[5:100], complexities(counts[5:100]))


def test_any_array_of_whole_numbers_is_taken():
    counts = random_counts(0, 50, 8)
    expected = complexities(counts).tolist()
    frozen = counts.copy()
    frozen.flags.writeable = False
    typed = [counts.astype(kind) for kind in ("u1", ">i4", "u8", "f2", "f8")]
    for form in [counts.tolist(), np.asfortranarray(counts), np.repeat(counts, 2, 1)[:, ::2], frozen, *typed]:
        assert complexities(form).tolist() == expected
    assert complexities(counts[:0]).tolist() == []


@pytest.mark.parametrize(
    ("counts", "options", "message"),
    [
        ([[1, 2], [1, -2]], {}, "counts[1, 1] is -2"),
        ([[1, 2.5]], {}, "counts[0, 1] is 2.5"),
        ([[1, math.nan]], {}, "is nan"),
        ([[1, math.inf]], {}, "is inf"),
        ([[1, 1], [0, 0]], {}, "Row 1 of counts sums to 0"),
        ([[2**62] * 4], {}, "1,000,000,000 samples"),
        ([[10**9, 1]], {}, "sums to 1,000,000,001"),
        ([[1, 2, 3]], {}, "power of two"),
        ([[1]], {}, "power of two"),
        ([1, 2, 3, 4], {}, "For one trial"),
        ([[1, 2], [3]], {}, "differ in length"),
        ([["1", "2"]], {}, "whole numbers"),
        (np.ones((1, 1 << 17)), {}, "the limit is 16"),
        (np.ones((1, 1 << 7)), {"method": "exhaustive"}, "up to 6 nodes"),
        ([[1, 2]], {"score": "bicc"}, 'Did you mean "bic"'),
        ([[1, 2]], {"ties": "simple"}, 'Did you mean "simplest"'),
        ([[1, 2]], {"threads": 0}, "threads must be"),
    ],
)
def test_bad_arguments(counts, options, message):
    with pytest.raises(FastBNError, match=re.escape(message)):
        complexities(counts, **options)
