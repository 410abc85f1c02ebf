"""Networks that are built and edited by hand."""

import pickle

import numpy as np
import pytest
from reference.cases import cases
from reference.enumeration import random_model

import fastbn as bn

RAIN = {"yes": 0.2, "no": 0.8}
WET, DRY = {"wet": 0.9, "dry": 0.1}, {"dry": 0.7, "wet": 0.3}
ROWS = {("on", "yes"): WET, ("on", "no"): WET, ("off", "no"): DRY, ("off", "yes"): {"wet": 0.6, "dry": 0.4}}


def lawn(rows=ROWS, parents=("Sprinkler", "Rain")):
    tables = {"Grass": bn.Table(parents, rows), "Rain": RAIN, "Sprinkler": {"on": 0.4, "off": 0.6}}
    return bn.Network.from_tables(tables)


def test_rows_and_labels_are_matched_by_name_and_keep_their_order():
    network = lawn()
    assert list(network.states.items()) == [
        ("Grass", ("wet", "dry")),
        ("Rain", ("yes", "no")),
        ("Sprinkler", ("on", "off")),
    ]
    for (sprinkler, rain), row in ROWS.items():
        given = {"Sprinkler": sprinkler, "Rain": rain}
        assert network.query("Grass", evidence=given) == pytest.approx(row)
        assert network.table("Grass")[given] == network.table("Grass")[rain, sprinkler] == row
    assert network.table("Rain")[()] == RAIN
    assert network.table("Rain")["yes"] == 0.2
    assert ("no", "never") not in network.table("Grass")


def test_a_network_is_rebuilt_from_its_own_tables(clinic):
    networks = [clinic, *(bn.Network(random_model(rng, zeros=0.3)) for rng in cases(20, "tables"))]
    for network in networks:
        tables = pickle.loads(pickle.dumps({node: network.table(node) for node in network.dag.nodes}))
        again = bn.Network.from_tables(tables)
        assert (again.dag, again._model.codings) == (network.dag, dict(network._model.codings))
        assert all(np.array_equal(again.cpt(node), network.cpt(node)) for node in network.dag.nodes)


def test_labels_are_values():
    child = bn.Table("n", {2.0: {True: 1, False: 0}, 1: {True: 0, False: 1}})
    network = bn.Network.from_tables({"n": {1: 0.5, 2: 0.5}, "big": child})
    assert network.query("big", evidence={"n": 2}) == {"True": 1, "False": 0}
    assert network.table("big")[2] == {"True": 1, "False": 0}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({("off", "no"): None}, '"Grass" for Sprinkler = "off", Rain = "no" is missing'),
        ({("off", "nope"): WET}, '"Grass" for .* "Rain" has no state "nope". Did you mean "no"'),
        ({"off": WET}, "\"Grass\" for 'off' must have one label for each"),
        (
            {("off", "no"): {"wet": 0.5, "dry": 0.49}},
            '"Grass" for Sprinkler = "off", Rain = "no" sums to 0.99',
        ),
        ({("off", "no"): {"wet": 1.2, "dry": -0.2}}, 'Rain = "no" gives "wet" 1.2'),
        ({("off", "no"): {"wet": float("nan"), "dry": 1}}, "not a probability"),
        ({("off", "no"): {"wet": "0.5", "dry": 0.5}}, "not a probability"),
        ({("off", "no"): {"wet": 1}}, 'Rain = "no" has no probability for "dry"'),
        ({("off", "no"): {"wet": 1, "dyr": 0}}, 'Rain = "no" has the label "dyr"'),
        ({("off", "no"): [0.5, 0.5]}, 'Rain = "no" must map each label'),
    ],
)
def test_a_wrong_row_is_named(change, message):
    with pytest.raises(bn.FastBNError, match=message):
        lawn({key: row for key, row in (ROWS | change).items() if row is not None})


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"Rain": bn.Table(["Grass"], {"wet": RAIN, "dry": RAIN})}, "cycle: Grass -> Rain -> Grass"),
        ({"Rain": bn.Table(["Rain"], {"yes": RAIN, "no": RAIN})}, "cycle: Rain -> Rain"),
        ({"Mud": bn.Table(["Gras"], {})}, '"Mud" has no rows'),
        ({"Mud": bn.Table(["Gras"], {"wet": RAIN})}, '"Mud" has the parent "Gras".*Did you mean "Grass"'),
        ({"Mud": bn.Table(["Rain", "Rain"], {("yes", "yes"): RAIN})}, "twice"),
        ({"Mud": {"wet": RAIN, "dry": RAIN}}, r'"Mud" must be .* Table\(parents, rows\)'),
        ({"Mud": {}}, '"Mud" must map'),
        ({"Rain": {"much": 0.5, "none": 0.5}}, 'also replace what depends on it: "Grass"'),
        ([RAIN], "Give a table for each node"),
    ],
)
def test_a_wrong_table_is_named(tables, message):
    with pytest.raises(bn.FastBNError, match=message):
        lawn().replace(tables)


def test_replace_makes_a_new_network():
    before = lawn()
    after = before.replace(
        {
            "Rain": {"no": 0.3, "yes": 0.7},
            "Sprinkler": bn.Table(["Rain"], {"yes": {"on": 0, "off": 1}, "no": {"on": 1, "off": 0}}),
            "Mud": bn.Table(["Grass"], {"wet": {"y": 1, "n": 0}, "dry": {"y": 0, "n": 1}}),
        }
    )
    assert after.query("Mud")["y"] == pytest.approx(0.7 * 0.6 + 0.3 * 0.9)
    assert after._model.undecided == ()
    assert before.query("Rain") == pytest.approx(RAIN)


def test_replace_keeps_bins_and_the_counts_of_other_tables(clinic):
    edited = clinic.replace({"Age": dict(zip(clinic.states["Age"][::-1], [0.5, 0.3, 0.2], strict=True))})
    assert edited.cpt("Age").tolist() == [0.2, 0.3, 0.5]
    assert edited.query("Vaccinated", evidence={"Age": 70}) == pytest.approx(clinic.table("Vaccinated")[70])
    assert {v for v in clinic.dag.nodes if edited.conditional(v).counts} == set(clinic.dag.nodes) - {"Age"}


def test_a_table_is_shown():
    table = bn.Table(["<b>"], {"x": {"a&": 1.0}})
    assert table._repr_html_() == (
        "<table><tr><th>&lt;b&gt;</th><th>a&amp;</th></tr><tr><th>x</th><td>1</td></tr></table>"
    )
    assert repr(lawn().table("Rain")) == "yes  no\n0.2  0.8"
    assert lawn().table("Grass").to_pandas().loc[("no", "off"), "wet"] == 0.3


def test_a_frame_becomes_a_table_again():
    for table in map(lawn().table, ["Grass", "Rain"]):
        assert bn.Table(table.parents, table.to_pandas()) == bn.Table(table.parents, dict(table)) == table
