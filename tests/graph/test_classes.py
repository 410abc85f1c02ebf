"""Equivalence classes against their definition: the DAGs with one skeleton and the same v-structures."""

import itertools
from functools import cache

import pytest
from reference.cases import cases, pick, random_constraints
from reference.optimum import obeys
from reference.study import all_dags, members

import fastbn as bn
from fastbn._graph.constraints import Constraints
from fastbn._graph.cpdag import equivalence_class
from fastbn._graph.orientation import representative


def colliders(dag):
    pairs = ((a, b, c) for c in dag.nodes for a, b in itertools.combinations(dag.parents(c), 2))
    return {(a, b, c) for a, b, c in pairs if a not in dag.parents(b) and b not in dag.parents(a)}


@cache
def equivalents(dag):
    found = set()
    for order in itertools.permutations(dag.nodes):
        found.add(tuple((a, b) if order.index(a) < order.index(b) else (b, a) for a, b in dag.edges))
    others = (bn.DAG(edges, dag.nodes) for edges in found)
    return [other for other in others if colliders(other) == colliders(dag)]


def marks(dags):
    """For each adjacent pair, the directions that it takes."""
    found = {}
    for edge in itertools.chain.from_iterable(dag.edges for dag in dags):
        found.setdefault(tuple(sorted(edge)), set()).add(edge)
    return found


def check_class(pattern, dags):
    assert pattern.undirected == tuple(sorted(pair for pair, ways in marks(dags).items() if len(ways) == 2))
    assert pattern.directed == tuple(sorted(min(ways) for ways in marks(dags).values() if len(ways) == 1))
    assert representative(pattern, dags[0].nodes) in dags


def four_node_dags():
    return [
        bn.DAG([("ABCD"[u], "ABCD"[v]) for v in range(4) for u in members(masks[v])], list("ABCD"))
        for masks in all_dags(4)
    ]


def test_every_class_of_four_nodes():
    for dag in four_node_dags():
        check_class(dag.cpdag(), equivalents(dag))
    assert len({dag.cpdag() for dag in four_node_dags()}) == 185


def test_every_class_of_four_nodes_with_two_required_edges():
    for dag in four_node_dags():
        for required in itertools.combinations(dag.edges, 2):
            allowed = [other for other in equivalents(dag) if set(required) <= set(other.edges)]
            check_class(equivalence_class(dag, Constraints.checked(dag.nodes, required).fixes), allowed)


def test_larger_classes_under_random_constraints():
    for rng in cases(80):
        names = list("ABCDEF"[: rng.integers(5, 7)])
        order, density = rng.permutation(names).tolist(), pick(rng, [0.4, 0.7, 0.9])
        dag = bn.DAG([edge for edge in itertools.combinations(order, 2) if rng.random() < density], names)
        options = {
            "required": [edge for edge in dag.edges if rng.random() < 0.1],
            "forbidden": [edge[::-1] for edge in dag.edges if rng.random() < 0.1],
            "tiers": [[name] for name in order if rng.random() < 0.2],
            "max_parents": max(len(dag.parents(name)) for name in names),
        }
        check_class(dag.cpdag(), equivalents(dag))
        pattern = equivalence_class(dag, Constraints.checked(names, **options).fixes)
        check_class(pattern, [other for other in equivalents(dag) if obeys(other, options)])


def test_allowed_edges_follow_the_options():
    names = list("ABCDE")
    for rng in cases(50):
        options = {**random_constraints(rng, names), "required": (), "max_parents": None}
        constraints = Constraints.checked(names, **options)
        for edge in itertools.permutations(names, 2):
            assert constraints.allows(*edge) == obeys(bn.DAG([edge]), options)


def test_the_representative_follows_the_names():
    chain = bn.DAG.from_modelstring("[C][B|C][A|B]")
    assert representative(chain.cpdag(), chain.nodes).edges == (("A", "B"), ("B", "C"))


def test_shd_counts_the_pairs_that_differ():
    dags = four_node_dags()
    for rng in cases(500):
        a, b = pick(rng, dags), pick(rng, dags)
        first, second = marks(equivalents(a)), marks(equivalents(b))
        assert bn.shd(a, b) == sum(first.get(pair) != second.get(pair) for pair in {*first, *second})
        assert bn.shd(b.cpdag(), a) == bn.shd(a, b)


@pytest.mark.parametrize(
    ("other", "message"), [(bn.DAG([("A", "C")]), 'only one has "B"'), ("[A][B]", "not a str")]
)
def test_shd_refuses_what_it_cannot_compare(other, message):
    with pytest.raises(bn.FastBNError, match=message):
        bn.shd(bn.DAG([("A", "B")]), other)
