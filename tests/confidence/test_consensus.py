from itertools import combinations

from reference.cases import cases, pick, random_constraints
from reference.optimum import obeys

import fastbn as bn
from fastbn._analysis.confidence.consensus import consensus
from fastbn._graph.constraints import Constraints

NAMES = list("ABCDEFG")


def edges(probabilities, threshold=0.5, **constraints):
    by_pair = {tuple(edge): p for edge, p in probabilities.items()}
    return [
        "".join(e) for e in consensus(by_pair, Constraints.checked(NAMES, **constraints), threshold).edges
    ]


def test_both_directions_count_and_the_likelier_wins():
    assert edges({"AB": 0.25, "BA": 0.3, "CD": 0.45}) == ["BA"]


def test_a_pair_must_be_above_the_threshold_or_certain():
    assert edges({"AB": 0.1, "BA": 0.2}, 0.3) == []
    assert edges({"AB": 0.3, "BA": 0.7 - 1e-13, "CD": 0.99}, 1) == ["BA"]


def test_the_weakest_edge_of_a_cycle_gives_way():
    cycle = {"AB": 0.9, "BC": 0.6, "CA": 0.8}
    assert edges(cycle) == ["AB", "CA", "CB"]
    assert edges(cycle, forbidden=[("C", "B")]) == edges(cycle, max_parents=1) == ["AB", "CA"]


def test_one_equivalence_class_gives_one_of_its_members():
    for rng in cases(200):
        order = [NAMES[i] for i in rng.permutation(len(NAMES))]
        pattern = bn.DAG([edge for edge in combinations(order, 2) if rng.random() < 0.35], NAMES).cpdag()
        halves = {edge: 0.5 for a, b in pattern.undirected for edge in [(a, b), (b, a)]}
        found = consensus(dict.fromkeys(pattern.directed, 1.0) | halves, Constraints.checked(NAMES), 0.5)
        assert found.cpdag() == pattern


def test_any_probabilities_give_a_dag_within_the_constraints():
    for rng in cases(300):
        options = random_constraints(rng, NAMES)
        probabilities = {}
        for a, b in combinations(NAMES, 2):
            probabilities[a, b], probabilities[b, a], _ = rng.multinomial(8, [1 / 3] * 3) / 8
        threshold = pick(rng, [0, 0.5, 0.7])
        assert obeys(consensus(probabilities, Constraints.checked(NAMES, **options), threshold), options)
        free = consensus(probabilities, Constraints.checked(NAMES), threshold)
        passing = {
            frozenset((a, b)) for (a, b), p in probabilities.items() if p + probabilities[b, a] > threshold
        }
        assert set(map(frozenset, free.edges)) == passing
