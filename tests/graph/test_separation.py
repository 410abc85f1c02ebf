"""Separation against networkx, adjustment against `do`, and the members of a class against all of them."""

import itertools
from collections import Counter

import networkx
import numpy as np
import pytest
from reference.cases import cases
from reference.enumeration import joint, random_model

import fastbn as bn
from fastbn._graph.cpdag import equivalence_class
from fastbn._graph.members import deciding_edges, random_member

DAG = bn.DAG.from_modelstring


def random_dag(rng):
    names = [f"v{v}" for v in rng.permutation(rng.integers(2, 11))]
    density = rng.uniform(0.1, 0.6)
    return bn.DAG([edge for edge in itertools.combinations(names, 2) if rng.random() < density], names)


def test_d_separated_equals_networkx():
    for rng in cases(300):
        dag = random_dag(rng)
        roles = [0, 1, *rng.choice(4, len(dag.nodes) - 2, p=[0.08, 0.08, 0.34, 0.5])]
        role_of = dict(zip(rng.permutation(dag.nodes).tolist(), roles, strict=True))
        a, b, given = ({node for node in dag.nodes if role_of[node] == role} for role in range(3))
        assert dag.d_separated(a, b, given) == networkx.is_d_separator(dag.to_networkx(), a, b, given)


def test_an_adjustment_set_blocks_the_back_doors_and_has_no_smaller_subset_that_does():
    for rng in cases(200):
        dag = random_dag(rng)
        cause, outcome = rng.permutation(dag.nodes)[:2].tolist()
        found, graph = dag.adjustment_set(cause, outcome), dag.to_networkx()
        assert (found is None) == (outcome in dag.parents(cause))
        if found is not None:
            assert networkx.descendants(graph, cause).isdisjoint(found)
            graph.remove_edges_from(list(graph.out_edges(cause)))
            for size in range(len(found) + 1):
                for subset in itertools.combinations(found, size):
                    assert networkx.is_d_separator(graph, cause, outcome, set(subset)) == (subset == found)


def test_adjusting_gives_what_do_gives():
    for rng in cases(100):
        model = random_model(rng)
        nodes = model.dag.nodes
        if len(nodes) < 2:
            continue
        cause, outcome = rng.permutation(nodes)[:2].tolist()
        if (found := model.dag.adjustment_set(cause, outcome)) is None:
            continue
        axes = [nodes.index(node) for node in (cause, outcome, *found)]
        seen = np.einsum(joint(model), range(len(nodes)), axes)
        adjusted = (
            (seen[0] / seen[0].sum(axis=0) * seen.sum(axis=(0, 1))).reshape(seen.shape[1], -1).sum(axis=1)
        )
        done = np.einsum(joint(model, {}, {cause: 0}), range(len(nodes)), axes[1:2])
        assert adjusted == pytest.approx(done)


def test_lags_are_not_taken_for_independent_causes():
    step = bn.DAG([("X[t-1]", "X"), ("Y[t-1]", "Y"), ("X", "Z")])
    assert step.d_separated("X", "Y", given="X[t-1]")
    assert not step.d_separated("X[t-1]", "Z")
    for question in (step.d_separated, step.adjustment_set):
        with pytest.raises(bn.FastBNError, match=r"unroll.*forecast"):
            question("X", "Y")
    assert bn.DAG([*step.edges, ("X", "X[t+1]")]).adjustment_set("X", "X[t+1]") == ()


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda dag: dag.d_separated("A", "Bb"), 'Did you mean "B"'),
        (lambda dag: dag.d_separated("A", "B", given=["A"]), "more than one"),
        (lambda dag: dag.d_separated("A", []), "each side"),
        (lambda dag: dag.adjustment_set("A", "A"), "both the cause"),
        (lambda dag: dag.difference(DAG("[A]")), 'only one has "B"'),
        (lambda dag: dag.difference([("A", "B")]), "not a list"),
    ],
)
def test_refusals(call, words):
    with pytest.raises(bn.FastBNError, match=words):
        call(DAG("[A][B|A]"))


def test_difference():
    found = DAG("[A][B|A][C|B][D|A]").difference(DAG("[A][C][B|A:C][D|C]"))
    assert (found.same, found.reversed) == ((("A", "B"),), (("B", "C"),))
    assert (found.extra, found.missing) == ((("A", "D"),), (("C", "D"),))


@pytest.mark.parametrize(
    ("text", "fixed", "members"),
    [("[A][B|A][C|B][D|C]", [], 4), ("[A][B|A][C|A:B]", [], 6), ("[A][B|A][C|A:B][D][E|D]", [("A", "C")], 6)],
)
def test_members_are_drawn_evenly_from_the_constrained_class(text, fixed, members):
    dag, rng = DAG(text), np.random.default_rng(0)
    undecided = equivalence_class(dag, lambda *edge: edge in fixed).undirected
    drawn = Counter(random_member(dag, undecided, rng) for _ in range(150 * members))
    assert len(drawn) == members
    assert all(other.cpdag() == dag.cpdag() and set(fixed) <= set(other.edges) for other in drawn)
    assert 110 < min(drawn.values()) <= max(drawn.values()) < 190


def test_only_an_edge_at_the_cause_that_may_lead_to_the_outcome_decides():
    dag = DAG("[A][B|A][C|B][D|C]")
    assert deciding_edges(dag, dag.cpdag().undirected, "B", "D") == [("B", "C")]
    assert deciding_edges(dag, [("A", "B")], "B", "D") == []
