"""With d-separation in place of tests, both searches give the truth."""

from itertools import pairwise

import pytest
from reference.cases import cases
from reference.independence import oracle, random_dag, true_pag, with_hidden_causes

import fastbn as bn
from fastbn._graph.constraints import Constraints
from fastbn._graph.cpdag import equivalence_class
from fastbn._graph.separation import reached
from fastbn._independence.fci import FCI
from fastbn._independence.pc import PC
from fastbn._runtime.workers import Workers

# Only a set that holds z separates x and y, and z is next to neither.
FAR = [("z", "u"), ("z", "v"), ("u", "y"), ("v", "x"), ("g", "u"), ("g", "x"), ("h", "v"), ("h", "y")]


def pc(dag, constraints):
    search = PC(oracle(dag, dag.nodes), 0.5, constraints)
    with Workers(1) as workers:
        workers.run(lambda: (search.separate(workers), search.judge(workers)))
    return search.oriented()


def fci(dag, shown, start=None, **constraints):
    search = FCI(oracle(dag, shown), 0.5, Constraints.checked(shown, **constraints), {})
    with Workers(1) as workers:
        marks = workers.run(lambda: (search.separate(workers, start), search.marks(workers))[1])
    assert not search.left_untested()
    return {(shown[a], shown[b]): mark for a, own in enumerate(marks.at) for b, mark in own.items()}


def any_start(random, dag, shown):
    """The sparsest DAG that fits in a chance order."""
    order = random.permutation(shown).tolist()
    pairs = ((a, b, set(order[:place]) - {a}) for place, b in enumerate(order) for a in order[:place])
    return bn.DAG([(a, b) for a, b, given in pairs if not dag.d_separated(a, b, given)], shown)


def agrees(random, dag, shown):
    """From every pair and from a DAG alike. Says whether the twin could be asked too."""
    found, true = fci(dag, shown), true_pag(dag, shown)
    assert found == fci(dag, shown, any_start(random, dag, shown))
    assert true in (found, None)
    return true is not None


def test_pc_gives_the_true_class():
    for random in cases(60, "pc"):
        dag = random_dag(random, random.integers(2, 10), random.uniform(0.15, 0.6))
        found = pc(dag, Constraints.checked(dag.nodes))
        assert (found.dag.cpdag(), found.undecided, found.notes) == (dag.cpdag(), dag.cpdag().undirected, [])


def test_pc_adds_what_true_constraints_imply():
    for random in cases(60, "constraints"):
        dag = random_dag(random, random.integers(3, 9), random.uniform(0.2, 0.6))
        cuts = [0, *sorted(random.integers(len(dag.nodes), size=2)), len(dag.nodes)]
        constraints = Constraints.checked(
            dag.nodes,
            required=[edge for edge in dag.edges if random.random() < 0.15],
            forbidden=[(b, a) for a, b in dag.edges if random.random() < 0.15],
            tiers=[dag._order[a:b] for a, b in pairwise(cuts)] * int(random.integers(2)),
            roots=[node for node in dag.nodes if not dag.parents(node) and random.random() < 0.5],
            sinks=[node for node in dag.nodes if not dag.children(node) and random.random() < 0.5],
        )
        found, true = pc(dag, constraints), equivalence_class(dag, constraints.fixes)
        assert equivalence_class(found.dag, constraints.fixes) == true
        assert found.undecided == true.undirected


@pytest.mark.parametrize("hidden", ["none", "any", "causes"])
def test_fci_gives_the_true_pag(hidden):
    compared = 0
    for random in cases(10, "fci", hidden):
        size = random.integers(3, 7)
        dag = random_dag(random, size + 2 * (hidden == "any"), random.uniform(0.2, 0.45))
        shown = dag.nodes[:size]
        dag = with_hidden_causes(random, dag, random.integers(1, 4) * (hidden == "causes"))
        compared += agrees(random, dag, shown)
    assert compared


def test_fci_finds_separators_beyond_the_neighbours():
    assert ("x", "y") not in fci(bn.DAG(FAR), list("uvxyz"))
    compared = 0
    for random in cases(4, "far"):
        place, order = random.integers(6), ["z", "u", "v", "x", "y"]
        more = [(v, "w") if i < place else ("w", v) for i, v in enumerate(order) if random.random() < 0.3]
        dag = with_hidden_causes(random, bn.DAG([*FAR, *more], ["w"]), random.integers(2))
        shown = [str(name) for name in random.permutation([*order, "w"])]
        compared += agrees(random, dag, shown)
    assert compared


def test_with_true_tiers_every_mark_is_true_and_obeys_them():
    for random in cases(30, "tiers"):
        dag = random_dag(random, 8, 0.3)
        shown, tiers = dag.nodes, [dag._order[:3], dag._order[3:6], dag._order[6:]]
        dag = with_hidden_causes(random, dag, 3)
        tier = {node: place for place, own in enumerate(tiers) for node in own}
        for (a, b), mark in fci(dag, shown, tiers=tiers).items():
            assert mark in ("o", "-" if b in reached(dag._parents, [a]) else ">")
            assert mark == ">" or tier[b] <= tier[a]
