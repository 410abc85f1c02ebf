"""Evidence and new rows are coded as the cells were."""

import json
from datetime import date, timedelta

import numpy as np
import pytest
from reference.tables import noted

import fastbn as bn
from fastbn._data.coding import GAP, Coding
from fastbn._data.recode import recode, write_filled

DAYS = [date(2024, 1, 1) + timedelta(7 * week) for week in range(40)]


def coding(values, **options):
    return bn.read_data({"x": values}, **options)._table.codings["x"]


CASES = [
    (coding([1, 2, 3]), [(2, 1), (2.0, 1), ("2", 1), (" 2.00", 1), (np.int8(2), 1), (0, None), (None, None)]),
    (coding([1, 5], bins={"x": [2.5]}), [(2.5, 0), (-9, 0), ("2,6", 1), ("(2.5, inf)", 1), ("old", None)]),
    (coding(["1,5", "1,234"]), [(1.234, 0), ("1,234", 0), ("1,50", 1)]),
    (coding(["01", "02"]), [(1, 0), ("02", 1)]),
    (coding(["01", "1", "x"]), [(1, 1), ("01", 0), ("1.0", 1)]),
    (coding(["1", "x"]), [("01", None)]),
    (coding(DAYS), [(DAYS[0], 0), ("2024-12-31", 3), (np.datetime64("2024-04-01"), 1), (5, None)]),
    (coding([f"{day:%m/%d/%Y}" for day in DAYS]), [("01/12/2024", 0), (DAYS[-1], 3)]),
    (coding(["9:00", "14:30"]), [("2:30 pm", 1), ("09:00:00", 0)]),
    (coding(["true", "false", "?"]), [(True, 1), (np.False_, 0), ("TRUE", 1), ("NA", 2), (np.nan, 2)]),
    (coding(["AA", "Aa"]), [("Aa", 1), ("aa", None)]),
    (coding(["AA", "BB"]), [("aa", None)]),
    (coding(["Yes", "No"], case="keep"), [("yes", None)]),
    (coding(["NA", "EU", "-"], na_values="-"), [("NA", 1), ("-", 2), ("?", None), ("(missing)", 2)]),
    (Coding(("0-5", "5-9"), "number", (5.0,), low=0, high=9), [(0, 0), (9, 1), (-1, None), (9.5, None)]),
    (Coding.of_labels(["?", "NA", "1.0", " a"]), [("?", 0), ("NA", 1), (1, 2), (" a", 3), ("null", None)]),
]


@pytest.mark.parametrize(("coding", "answers"), CASES)
def test_code_before_and_after_storing(coding, answers):
    stored = Coding.from_json(json.loads(json.dumps(coding.to_json(), allow_nan=False)))
    assert stored == coding
    for value, state in answers:
        assert coding.code(value) == stored.code(value) == state, value


def test_the_stored_form():
    assert Coding.of_labels("ab").to_json() == {"labels": ["a", "b"]}
    binned = {"labels": ["(-inf, 2]", "(2, inf)"], "kind": "number", "cuts": [2.0], "means": [1.0, 5.0]}
    support = {"span": [1.0, 5.0], "nonnegative": True, "whole": True}
    assert coding([1, 5] * 3, bins={"x": [2]}).to_json() == binned | support


@pytest.mark.parametrize(
    "damage",
    [
        *({"labels": labels} for labels in (None, [], "ab", ["a", "a"], ["a", 1], ["(missing)", "a"])),
        *({"cuts": cuts} for cuts in (None, 1, [], [1, 2], ["1"], [True], [float("nan")], [10**400])),
        *({"kind": "text"}, {"kind": []}, {"decimal": ";"}, {"dates": 1}, {"na_values": [None]}),
        *({"means": means} for means in (None, [1], [1, "2"], [1, float("inf")])),
        *({"span": span} for span in (None, [1], [2, 1], [1, "2"])),
        {"whole": 1},
    ],
)
def test_a_damaged_coding_is_refused(damage):
    with pytest.raises(bn.FastBNError):
        Coding.from_json({"labels": ["a", "b"], "kind": "number", "cuts": [1]} | damage)


def test_the_training_rows_recode_to_their_own_states(patients):
    table = {name: values for name, *values in zip(*patients, strict=True)}
    data = bn.read_data(table, missing="em")
    for source in (table, data, data.to_arrow()):
        recoded = recode(source, data._table.codings)
        assert np.array_equal(recoded.codes, data._table.codes)
        assert np.array_equal(recoded.blank, data._table.codes == GAP)


def test_blank_unseen_absent_and_extra(file):
    codings = {"colour": coding(["red", "blue", None]), "size": coding([1, 2]), "far": coding(["x"])}
    recoded = recode(file("id,Size,colour\n1,2.0,RED\n2,,green\n,,\n4,1,(missing)\n"), codings)
    assert recoded.codes.tolist() == [[1, GAP, GAP, GAP], [1, GAP, GAP, 0], [GAP] * 4]
    assert recoded.blank.tolist() == [[False, False, True, True], [False, True, True, False], [False] * 4]
    assert recoded.absent == ("far",) and recoded.weights is None
    assert noted(recoded, '"colour"', '"green"') and noted(recoded, '"far"') and noted(recoded, '"id"')
    with pytest.raises(ValueError, match="No column"):
        recode({"other": [1]}, codings)


def test_new_rows_may_be_spelt_otherwise(file):
    codings = {"n": coding([1, 2000], bins={"x": [1000]}), "d": coding(DAYS)}
    assert recode(file("n;d\n1.234;01/12/2024\n0,5;09/30/2024\n"), codings).codes.tolist() == [[1, 0], [0, 3]]


def test_a_label_wins_over_a_gap_spelling_unless_na_values_names_it():
    codings = {"x": Coding.of_labels(["EU", "NA"])}
    assert recode({"x": ["NA", "?"]}, codings).codes.tolist() == [[1, GAP]]
    assert recode({"x": ["NA", "?"]}, codings, na_values="NA").blank.tolist() == [[True, False]]


def test_weights_come_with_new_rows():
    table = {"x": ["a", "b"], "n": [2, 0.5]}
    data = bn.read_data(table, weights="n")
    for recoded in (recode(data, data._table.codings), recode(table, data._table.codings, weights="n")):
        assert recoded.weights.tolist() == [2, 0.5] and recoded.notes == ()


def test_filling_leaves_every_other_cell_as_it_was(file, capsys, parser):
    codings = {"a": coding(["yes", "no"]), "b": coding([1, 9], bins={"x": [5]})}
    recoded = recode(file(',a,b,memo\n0, YES,NA,"x,y"\n1,,1.50,NA\n2,maybe,7,\'=A1\n'), codings)
    write_filled(recoded, np.zeros_like(recoded.codes))
    assert capsys.readouterr().out == ',a,b,memo\n0, YES,"(-inf, 5]","x,y"\n1,no,1.50,NA\n2,maybe,7,\'=A1\n'
