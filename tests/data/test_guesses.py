"""Where the reader must judge a column: identifiers, marks for gaps, and the notes that say so."""

import numpy as np
import pytest
from reference.tables import column, content, noted

import fastbn as bn
from fastbn._data.cells import Cells, Column
from fastbn._data.options import Known
from fastbn._data.read import read_nodes

RANDOM = np.random.default_rng(0)
LONG = (10**9 + RANDOM.choice(10**9, 400, replace=False)).tolist()
DECIMALS = [f"{value:.3f}" for value in RANDOM.normal(size=39)]


@pytest.mark.parametrize(
    ("name", "values", "kept"),
    [
        ("patient_id", [n for n in range(1, 402) if n != 50], False),
        ("x", [n for n in range(1, 441) if n % 11], False),
        *((name, LONG, False) for name in ("RespondentID", "ID", "Case No.", "userid", "id_patient")),
        ("id", LONG[:390] + LONG[:10], False),
        ("id", LONG[:40] * 10, True),
        ("id", [value / 7 for value in LONG], True),
        *((name, LONG, True) for name in ("income", "paid", "COVID", "number", "uric_acid")),
    ],
)
@pytest.mark.parametrize("kind", [int, str])
def test_an_identifier_takes_a_name_or_a_nearly_whole_run(name, values, kept, kind):
    table = {name: list(map(str, values)) if kind is str else np.array(values), "y": ["a", "b"] * 200}
    data = bn.read_data(table, continuous=True)
    assert (name in data.variables) == kept != noted(data, "Left out", name, "columns")


@pytest.mark.parametrize("mark", ["*", ".", "-", "#N/A", "..", "–", "#DIV/0!"])
def test_a_mark_among_decimals_is_a_gap(mark, file, parser):
    path = file("x,y\n" + "".join(f"{text},a\n" for text in [*DECIMALS[:9], mark, *DECIMALS[9:]]))
    data = bn.read_data(path)
    assert "x" in data.continuous and column(data, "x")[9] == "(missing)"
    assert noted(data, "as a gap", f'"{mark}"', "na_values") and data._table.codings["x"].code(mark) == 4
    assert bn.read_data(path, missing="drop", continuous=True)._table.numbers["x"].tolist() == list(
        map(float, DECIMALS)
    )
    assert mark in bn.read_data(path, na_values=[], columns="x").states["x"]


@pytest.mark.parametrize(
    ("values", "states", "doubt"),
    [
        (["yes", "no", "*"], ("*", "no", "yes"), True),
        (["1", "2", "-"], ("-", "1", "2"), True),
        (["+", "-", "+"], ("+", "-"), False),
        (["10", "2", "."], ("2", "10", "(missing)"), False),
        (["yes", "-", "#N/A"], ("-", "yes", "(missing)"), True),
        (["2024-01-31", "-"], ("2024-01-31", "(missing)"), False),
    ],
)
def test_a_mark_among_labels_may_be_a_state(values, states, doubt):
    data = bn.read_data({"x": values})
    assert data.states["x"] == states and noted(data, "Kept a mark", "na_values") == doubt


@pytest.mark.parametrize(
    ("strays", "are_gaps"),
    [
        (["unknown"] * 9, True),
        (["Refused", "Don't know", "n.a.", "not measured"] * 3, True),
        (["about 3"], True),
        (["<0.01"] * 9, False),
        (["X", "Y", "MT"] * 3, False),
    ],
)
@pytest.mark.parametrize("missing", ["state", "drop"])
def test_words_among_many_numbers(strays, are_gaps, missing):
    table = {"x": [*DECIMALS, *strays]}
    data = bn.read_data(table, columns="x", missing=missing)
    assert noted(data, "as a gap", strays[0]) == are_gaps != noted(data, "Read as text", strays[0])
    assert strays[0] in bn.read_data(table, columns="x", na_values=[]).states["x"]
    if are_gaps:
        assert content(data) == content(bn.read_data({"x": DECIMALS + [None] * len(strays)}, missing=missing))
        again = read_nodes(table, ["x"], {"missing": missing}, Known(data._table.codings, data.continuous))
        assert content(again) == content(data)


def test_a_full_stop_makes_no_other_label():
    table = {"x": ["North", "North.", "north", "Co.", "1", "1.", "A", "A."]}
    data = bn.read_data(table)
    assert data.states["x"] == ("1", "1.", "A", "A.", "Co.", "North") and noted(data, "full stop", '"North."')
    assert (
        data._table.codings["x"].code("North.") == 5
        and "North." in bn.read_data(table, case="keep").states["x"]
    )


def test_a_column_that_cannot_be_read():
    lists = Column("tags", [None], np.zeros(2, np.uint8), unreadable="it holds lists")
    cells = Cells((Column.of_texts("a", "xy"), lists))
    assert noted(bn.read_data(cells), "Left out", '"tags"', "lists")
    assert bn.read_data(cells, drop="tags").notes == ()
    with pytest.raises(bn.FastBNError, match=r'"tags" cannot be read: it holds lists'):
        bn.read_data(cells, columns=["a", "tags"])


def test_a_thing_is_said_once_and_doubts_come_first():
    dates, strays = ["01/02/2024", "03/04/2024"] * 39 + [None] * 2, [*DECIMALS, "<5"] * 2
    notes = bn.read_data({"n": [1, 2] * 40, "d1": dates, "d2": dates, "s1": strays, "s2": strays}).notes
    assert [[name for name in ("n", "d1", "d2", "s1", "s2") if f'"{name}"' in note] for note in notes] == [
        ["s1", "s2"],
        ["d1", "d2"],
        ["n", "d1", "d2"],
        ["d1", "d2"],
    ]
