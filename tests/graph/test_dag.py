import itertools
import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference.study import is_acyclic

import fastbn as bn


@st.composite
def dags(draw):
    names = draw(st.lists(st.text("ab []|:\\\né", min_size=1, max_size=4), unique=True, max_size=6))
    return bn.DAG([edge for edge in itertools.combinations(names, 2) if draw(st.booleans())], names)


@given(dags())
def test_a_dag_survives_its_model_string_and_pickling(dag):
    for copy in (bn.DAG.from_modelstring(dag.modelstring()), pickle.loads(pickle.dumps(dag))):
        assert (copy, hash(copy), copy.edges) == (dag, hash(dag), dag.edges)


def test_exactly_the_acyclic_digraphs_are_accepted():
    for masks in itertools.product(range(8), repeat=3):
        edges = [(str(u), str(v)) for v in range(3) for u in range(3) if masks[v] >> u & 1]
        if is_acyclic(masks):
            assert bn.DAG(edges).edges == tuple(sorted(edges))
            continue
        with pytest.raises(bn.FastBNError, match="cycle") as error:
            bn.DAG(edges)
        cycle = str(error.value).split(": ")[1].rstrip(".").split(" -> ")
        assert cycle[0] == cycle[-1]
        assert set(itertools.pairwise(cycle)) <= set(edges)


def test_neighbours():
    dag = bn.DAG.from_modelstring(" [D|C:B] [A] [B|A]\n[C][E|D][F] ")
    assert (dag.parents("D"), dag.children("A")) == (("B", "C"), ("B",))
    assert (dag.markov_blanket("B"), dag.markov_blanket("F")) == (("A", "C", "D"), ())
    assert dag.modelstring() == "[A][B|A][C][D|B:C][E|D][F]"
    with pytest.raises(bn.FastBNError, match='Did you mean "D"'):
        dag.parents("d")


def test_networkx_gets_every_node():
    pytest.importorskip("networkx")
    graph = bn.DAG([("A", "B")], nodes=["C"]).to_networkx()
    assert (set(graph.nodes), list(graph.edges)) == ({"A", "B", "C"}, [("A", "B")])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[A][B|A", "damaged at character 4"),
        ("[A][B|]", "damaged"),
        ("[A][A]", "twice"),
        ("[Age][B|age]", 'Did you mean "Age"'),
        ("[A|B][B|A]", "cycle"),
        (None, "is text"),
    ],
)
def test_bad_model_strings(text, message):
    with pytest.raises(bn.FastBNError, match=message):
        bn.DAG.from_modelstring(text)


@pytest.mark.parametrize("edges", ["AB", ("A", "B"), ["AB"], [("A", "B", "C")], {"A": "B"}, [{"A", "B"}], 3])
def test_edges_must_be_pairs(edges):
    with pytest.raises(bn.FastBNError, match="pairs"):
        bn.DAG(edges)
