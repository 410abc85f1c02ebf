import numpy as np
import pytest
from reference.study import all_dags, is_acyclic, parameters

from fastbn import FastBNError
from fastbn._graph.table import dag_table
from fastbn._search.exact.exhaustive import best_dag


def test_dag_counts():
    assert [len(dag_table(n)) for n in range(1, 7)] == [1, 3, 25, 543, 29_281, 3_781_503]


@pytest.mark.parametrize("nodes", [1, 2, 3, 4])
def test_table_equals_the_filtered_digraphs(nodes):
    assert sorted(map(tuple, dag_table(nodes).tolist())) == all_dags(nodes)


def test_five_node_dags_are_distinct_and_acyclic():
    dags = set(map(tuple, dag_table(5).tolist()))
    assert len(dags) == 29_281
    assert all(map(is_acyclic, dags))


def test_table_is_shared_and_read_only():
    assert dag_table(3) is dag_table(3)
    assert not dag_table(3).flags.writeable


@pytest.mark.parametrize("nodes", [0, 7])
def test_table_has_limits(nodes):
    with pytest.raises(FastBNError, match="from 1 to 6"):
        dag_table(nodes)


def test_reference_counts_seven_parameters_in_the_papers_example():
    assert parameters((2, 2, 2, 2), (0, 0b1, 0b1, 0b100)) == 7


@pytest.mark.parametrize("seed", range(40))
def test_best_dag_follows_the_tie_rule(seed):
    rng = np.random.default_rng(seed)
    nodes = 1 + seed % 4
    shape = nodes, 1 << nodes
    scores, sizes = rng.integers(0, 2, shape).astype(float), rng.integers(1, 3, shape).astype(float)
    scores[:, 1:][rng.random(shape)[:, 1:] < 0.2] = -np.inf

    def order(dag):
        families = np.arange(nodes), list(dag)
        return -scores[families].sum(), sizes[families].sum(), sum(map(int.bit_count, dag)), dag

    noisy = scores + rng.random(shape) * 1e-11
    assert tuple(best_dag(noisy, sizes, 1e-9)) == min(all_dags(nodes), key=order)


def test_best_dag_when_only_a_cycle_is_allowed():
    scores = np.full((2, 4), -np.inf)
    scores[0, 0b10] = scores[1, 0b01] = 0
    with pytest.raises(FastBNError, match="No DAG"):
        best_dag(scores, np.ones((2, 4)), 1e-9)
