"""Files as tools write them, and as people save them."""

import gzip
import re

import numpy as np
import pytest
from reference.network_texts import BIF, NET, TABLE_OF_C, TEXTS, XML

ROWS = BIF[BIF.index("probability ( C") :]
SAVED = {
    "plain": str.encode,
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "cp1252": lambda text: text.encode("cp1252"),
    "padded": lambda text: f"\n\n{text}\n \n".replace("\n", " \t\n").encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("suffix", TEXTS)
def test_each_format_however_it_was_saved(load, suffix, saved):
    model = load(suffix, SAVED[saved](TEXTS[suffix].replace("high", "élevé")))
    assert model.dag.edges == (("A", "C"), ("B", "C"))
    assert model.codings["B"].labels == ("low", "mid", "élevé")
    assert model.tables["C"].tolist() == TABLE_OF_C


@pytest.mark.parametrize(
    "block",
    [
        'probability ( "C" "A" "B" ) { table .1 .2 .3 .4 .55 1 .9 .8 .7 .6 .45 0 ; }',
        "probability(C,B,A){table .1,.4,.2,.55,.3,1,.9,.6,.8,.45,.7,0;};",
        "probability (C | A B) { (yes high) 1 0; default .1 .9; (no mid) .2 .8; (no high) .3 .7;\n"
        '  property "a;b" ; ("yes" "low") 4e-1 6E-1; /* (no low) 1 0;\n */ (yes,\n mid) .55 .45; // }\n}',
    ],
)
def test_forms_of_a_bif_table(load, block):
    assert load(".bif", BIF.replace(ROWS, block)).tables["C"].tolist() == TABLE_OF_C


def test_tables_may_come_before_their_variables(load):
    assert load(".bif", ROWS + BIF.replace(ROWS, "")).tables["C"].tolist() == TABLE_OF_C


@pytest.mark.parametrize(
    "labels",
    [
        ("(0, 12]", "(12,40]", "(missing)"),
        ("very low", "<5", ">=7.5"),
        ("[0;1[", "a/b", "5'10"),
        ('"a, b"', '"http://c"', '"};"'),
    ],
)
def test_bif_labels_as_other_tools_leave_them(load, labels):
    text = BIF.replace("low", labels[0]).replace("mid", labels[1]).replace("high", labels[2])
    model = load(".bif", text)
    assert model.codings["B"].labels == tuple(label.strip('"') for label in labels)
    assert model.tables["C"].tolist() == TABLE_OF_C


@pytest.mark.parametrize("name", ["M. Work", "Weight (kg)", "A C", '"x, y"'])
def test_bif_names_with_spaces(load, name):
    assert load(".bif", re.sub(r"\bB\b", name, BIF)).dag.parents("C") == ("A", name.strip('"'))


@pytest.mark.parametrize(
    ("states", "labels"),
    [
        ("(1 2 3 )", ("1", "2", "3")),
        ("([0;1.5[ [1.5;3[ [3;4] )", ("[0;1.5[", "[1.5;3[", "[3;4]")),
        ('("a b" "5%" "(x; \\"y\\")")', ("a b", "5%", '(x; "y")')),
        ('("" "" ""); subtype = number; state_values = (1 5 10)', ("1", "5", "10")),
        ('("" "" ""); subtype = interval; state_values = (0 1 2 infinity)', ("[0, 1)", "[1, 2)", "[2, inf)")),
        ('("" "" "")', ("0", "1", "2")),
    ],
)
def test_net_states(load, states, labels):
    assert load(".net", NET.replace('("low" "mid" "high")', states)).codings["B"].labels == labels


def test_a_row_finds_its_state_however_its_accents_are_stored(load):
    text = BIF.replace("(high", "(tre\u0300s").replace("high", "tr\u00e8s")
    assert load(".bif", text).tables["C"].tolist() == TABLE_OF_C


def test_a_net_class(load):
    body = NET.partition("\n")[2]
    assert load(".net", f"class demo {{ inputs = ();\n{body}}} % demo").tables["C"].tolist() == TABLE_OF_C


def test_xml_in_the_encoding_that_it_declares(load):
    text = XML.replace("?>", ' encoding="ISO-8859-2"?>').replace("high", "dużo")
    assert load(".xml", text.encode("iso-8859-2")).codings["B"].labels[2] == "dużo"


@pytest.mark.parametrize("third", ["0.3333", "0.33"])
@pytest.mark.parametrize("suffix", TEXTS)
def test_rounded_rows_are_renormalised(load, suffix, third):
    text = re.sub(r"0\.2(,? )0\.3,? 0\.5", rf"{third}\g<1>{third}\g<1>{third}", TEXTS[suffix])
    np.testing.assert_allclose(load(suffix, text).tables["B"], 1 / 3, rtol=1e-15)
