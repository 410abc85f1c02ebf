"""Fitting, sampling, and the Network as an object."""

import pickle
import runpy
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference.enumeration import joint, random_model

import fastbn as bn
from fastbn._runtime.errors import Note

TABLE = {"A": ["x", "x", "x", "y"], "B": ["p", "p", "q", "p"], "C": ["u", "v", "u", "v"]}
DAG = bn.DAG([("B", "C"), ("A", "C")])


def test_maximum_likelihood_with_an_unseen_configuration():
    network = bn.fit(DAG, TABLE, ess=0)
    assert network.cpt("A").tolist() == [0.75, 0.25]
    assert network.cpt("C").tolist() == [[[0.5, 0.5], [1, 0]], [[0, 1], [0.5, 0.5]]]
    assert network.parameters == 6
    assert repr(network) == "<Network: 3 nodes, 2 edges, 6 parameters>"


@pytest.mark.filterwarnings("ignore::fastbn._runtime.errors.Note")
@given(st.integers(0, 2**32), st.sampled_from([0.5, 1, 10]))
def test_tables_equal_smoothed_weighted_counts(seed, ess):
    rng = np.random.default_rng(seed)
    dag = random_model(rng, most_nodes=4).dag
    table = {node: rng.choice(list("abc"), 30).tolist() for node in dag.nodes}
    weights = rng.random(30) + 0.1
    network = bn.fit(dag, {**table, "w": weights}, ess=ess, weights="w")
    for node in dag.nodes:
        family = [*dag.parents(node), node]
        cells, configurations = Counter(), Counter()
        for weight, *labels in zip(weights, *(table[member] for member in family), strict=True):
            states = tuple(network.states[m].index(label) for m, label in zip(family, labels, strict=True))
            cells[states] += weight
            configurations[states[:-1]] += weight
        cpt = network.cpt(node)
        for states in np.ndindex(cpt.shape):
            prior = ess / cpt.size
            expected = (cells[states] + prior) / (configurations[states[:-1]] + prior * cpt.shape[-1])
            assert cpt[states] == pytest.approx(expected)


@pytest.mark.parametrize(("parents", "size"), [(40, "2,199,023,255,552"), (1100, "1e331")])
def test_an_oversize_table_is_refused_with_its_node_and_size(parents, size):
    rng = np.random.default_rng(0)
    table = {name: rng.permutation(50) % 2 for name in ["child", *(f"p{k}" for k in range(parents))]}
    with pytest.raises(bn.FastBNError, match=f'"child".*{size} entries'):
        bn.fit(bn.DAG([(f"p{k}", "child") for k in range(parents)]), table)


def test_only_the_nodes_are_read():
    table = {"id": [f"row {k}" for k in range(100)], "A": ["x", "y"] * 50, "other": [None, "z"] * 50}
    network = bn.fit(bn.DAG(nodes=["A", "id"]), table, ess=0, missing="drop")
    assert network.cpt("A").tolist() == [0.5, 0.5]
    assert len(network.states["id"]) == 100


def test_what_was_done_to_the_table_is_noted(clinic_csv):
    with pytest.warns(Note, match="Age") as caught:
        bn.fit("[Age][Flu|Age]", clinic_csv)
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((bn.DAG(nodes=["Smokng"]), {"Smoking": [0, 1]}), {}, 'not a column. Did you mean "Smoking"'),
        ((TABLE, DAG), {}, "takes a DAG.*not a dict"),
        ((bn.DAG(), TABLE), {}, "no nodes"),
        ((DAG, TABLE), {"ess": -1}, "ess must be"),
        ((DAG, TABLE), {"bin": 3}, '"bins"'),
    ],
)
def test_bad_arguments(arguments, options, message):
    with pytest.raises(bn.FastBNError, match=message):
        bn.fit(*arguments, **options)


@settings(max_examples=40)
@given(st.integers(0, 2**32))
def test_samples_follow_the_joint_distribution(seed):
    model = random_model(np.random.default_rng(seed), most_nodes=5, zeros=0.3)
    rows = 70_000
    expected = rows * joint(model)
    codes = bn.Network(model).sample(rows, seed=seed)._table.codes
    counts = np.bincount(np.ravel_multi_index(codes, expected.shape), minlength=expected.size)
    assert not counts[expected.ravel() == 0].any()
    assert (np.abs(counts - expected.ravel()) < 5 * np.sqrt(expected.ravel()) + 5).all()


def test_the_seed_decides_a_sample(clinic):
    first, again, other = (clinic.sample(50, seed=seed).to_arrow() for seed in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)
    assert not clinic.sample(50).to_arrow().equals(clinic.sample(50).to_arrow())


@pytest.mark.parametrize("rows", [-1, 2.5, "3", 10**15, 10**400])
def test_a_bad_sample_size(clinic, rows):
    with pytest.raises(bn.FastBNError):
        clinic.sample(rows)


def test_a_column_that_depends_on_nothing_survives(tmp_path):
    table = {"A": [0, 1] * 40, "B": [0, 1] * 40, "alone": ["u", "u", "v", "v"] * 20}
    network = bn.fit(bn.learn(table).dag, table)
    network.save(tmp_path / "network.json")
    loaded = bn.load(tmp_path / "network.json")
    assert loaded.dag.markov_blanket("alone") == ()
    assert loaded.sample(5, seed=0).variables == ("A", "B", "alone")


def test_a_pickle_gives_the_same_answers_and_tables_stay_read_only(clinic):
    answer = clinic.query("Flu", evidence={"Age": 70})
    copy = pickle.loads(pickle.dumps(clinic))
    assert copy.query("Flu", evidence={"Age": 70}) == answer
    for network in (clinic, copy):
        with pytest.raises(ValueError, match="read-only"):
            network.cpt("Flu")[0, 0] = 1


def test_pictures(clinic):
    from matplotlib.figure import Figure

    assert clinic._repr_svg_().startswith("<svg")
    for thing in (clinic, clinic.dag):
        ax = Figure().add_subplot()
        assert bn.plot(thing, ax=ax) is ax
        assert {text.get_text() for text in ax.texts} >= set(clinic.dag.nodes)
    with pytest.raises(bn.FastBNError, match="not a str"):
        bn.plot("network.json")


@pytest.mark.parametrize(("name", "maker"), [("clinic", "patients"), ("flats", "flats")])
def test_a_sample_table_is_what_its_script_makes(clinic_csv, name, maker):
    table = runpy.run_path(str(clinic_csv.with_name(f"make_{name}.py")))[maker]()
    assert clinic_csv.with_stem(name).read_text().splitlines() == [
        *map(",".join, [table, *zip(*table.values(), strict=True)])
    ]
