"""Files that declare their states: ARFF, SPSS, Stata and SAS."""

import gzip
import io
import shutil
import sys
from pathlib import Path

import pytest
from reference.tables import column, noted

import fastbn as bn

ARFF = """% Weather, % and all
@RELATION weather today

@attribute\toutlook\t{sunny, 'light rain', heavy rain, "a,b", snow} % a comment
@ATTRIBUTE 'air \\'temp\\''  INTEGER [0, 40]
@attribute windy{TRUE,FALSE}
@attribute 'seen on' date "yyyy-MM-dd"
@attribute 'the remark' string
@data
'light rain', 21.5 ,FALSE,2024-01-02,'5% é'
% between rows
sunny,?,TRUE,"2024-01-03",x, % after a row
{0 "a,b", 3 2024-01-02, 4 x}
"""


@pytest.mark.parametrize(
    "saved",
    [
        ARFF.encode(),
        ARFF.replace("\n", "\r\n").encode("utf-16"),
        gzip.compress(ARFF.encode("cp1252"), mtime=0),
    ],
    ids=["plain", "windows", "gzip"],
)
def test_arff(saved):
    data = bn.read_data(io.BytesIO(saved))
    assert data.states == {
        "outlook": ("sunny", "light rain", "heavy rain", "a,b", "snow"),
        "air 'temp'": ("0", "21.5", "(missing)"),
        "windy": ("TRUE", "FALSE"),
        "seen on": ("2024-01-02", "2024-01-03"),
        "the remark": ("5% é", "x"),
    }
    assert column(data, "outlook") == ["light rain", "sunny", "a,b"]
    assert column(data, "windy") == ["FALSE", "TRUE", "TRUE"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("sunny,?", "hail,?", "hail not found in nominal declaration, at line 12"),
        ("21.5 ,", "", "line 10"),
        ("21.5", "warm", "numerical value, at line 10"),
        ("string", "relational", 'line 8 gives "the remark" the type "relational"'),
        ("windy{TRUE,FALSE}", "windy {TRUE", "line 6 must give"),
        ("'5% é'", "x, {2}", "line 10"),
        ("@data", "", "damaged ARFF"),
    ],
)
def test_damaged_arff(old, new, message):
    with pytest.raises(bn.FastBNError, match=message):
        bn.read_data(io.StringIO(ARFF.replace(old, new)))


def test_arff_without_its_library(monkeypatch):
    monkeypatch.setitem(sys.modules, "arff", None)
    with pytest.raises(bn.FastBNError, match=r"fastbn\[arff\]"):
        bn.read_data(io.StringIO(ARFF))


def test_arff_has_no_header_rows():
    with pytest.raises(bn.FastBNError, match="does not apply"):
        bn.read_data(io.StringIO(ARFF), header_rows=1)


@pytest.fixture
def write(tmp_path):
    pyreadstat, pd = pytest.importorskip("pyreadstat"), pytest.importorskip("pandas")

    def run(kind, table, **options):
        getattr(pyreadstat, f"write_{kind}")(pd.DataFrame(table), tmp_path / "survey", **options)
        return tmp_path / "survey"

    return run


@pytest.mark.parametrize("compress", [False, True])
def test_spss_labels_and_missing_codes(write, compress):
    table = {"smoke": [2, 1, 9, None], "agree": [1, 3, 5, 3], "age": [30, -1, 98, 41], "sex": list("mfxm")}
    labels = {
        "smoke": {1: "Yes", 2: "No", 3: "Once", 4: "Once", 9: "Refused"},
        "agree": {1: "Not at all", 5: "Fully"},
        "age": {98: "Unknown"},
        "sex": {"f": "Female", "m": "Male"},
    }
    missing = {"smoke": [9], "age": [-1, {"lo": 97, "hi": 99}], "sex": ["x"]}
    data = bn.read_data(
        write("sav", table, variable_value_labels=labels, missing_ranges=missing, compress=compress)
    )
    assert data.states == {
        "smoke": ("Yes", "No", "Once (3)", "Once (4)", "(missing)"),
        "agree": ("Not at all", "3", "Fully"),
        "age": ("30", "41", "(missing)"),
        "sex": ("Female", "Male", "(missing)"),
    }
    assert column(data, "smoke") == ["No", "Yes", "(missing)", "(missing)"]
    assert noted(data, "missing codes", '"age" (-1 and 98)')


def test_a_measurement_with_one_label_stays_numbers(write):
    path = write("sav", {"age": [*range(20, 60), 20, 999]}, variable_value_labels={"age": {999: "Refused"}})
    data = bn.read_data(path)
    assert "age" in data.continuous and noted(data, '999 is "Refused"', "na_values")


@pytest.mark.parametrize("version", [8, 12, 15])
def test_stata_labels_and_extended_missing_values(write, version):
    options = {"variable_value_labels": {"smoke": {1: "Yes", 2: "No"}}, "version": version}
    if version > 12:
        options["missing_user_values"] = {"smoke": ["a"]}
        options["variable_value_labels"]["smoke"]["a"] = "Refused"
    path = write("dta", {"smoke": [2, 1, "a" if version > 12 else None], "town": ["x", "", "y"]}, **options)
    assert bn.read_data(path).states == {"smoke": ("Yes", "No", "(missing)"), "town": ("x", "y", "(missing)")}


@pytest.mark.parametrize("kind", ["xport", "por"])
def test_portable_files(write, kind):
    path = write(kind, {"DOSE": [1.5, None, 2], "ARM": ["a", "b", "a"]})
    assert bn.read_data(path).states == {"DOSE": ("1.5", "2", "(missing)"), "ARM": ("a", "b")}


@pytest.mark.parametrize("kind", ["sav", "dta", "xport", "por"])
def test_columns_that_nobody_filled_in(write, kind):
    data = bn.read_data(write(kind, {"ARM": ["a", "b"], "OTHER": ["", ""], "DOSE": [float("nan")] * 2}))
    assert data.states == {"ARM": ("a", "b")} and noted(data, '"OTHER" and "DOSE"', "empty")


@pytest.mark.parametrize("kind", ["sav", "dta"])
def test_a_file_that_is_cut_short(write, kind):
    with pytest.raises(bn.FastBNError, match="cannot be read as"):
        bn.read_data(io.BytesIO(write(kind, {"a": [1.0, 2.0]}).read_bytes()[:200]))


def test_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(bn.FastBNError, match=r"Stata file.*fastbn\[readstat\]"):
        bn.read_data(io.BytesIO(b"<stata_dta><header>"))


def test_sas_labels_come_from_the_catalog_beside_the_table(tmp_path):
    """The archive was written by ReadStat's C library. Its table holds 2, 1 and the missing value .R."""
    pytest.importorskip("pyreadstat")
    shutil.unpack_archive(Path(__file__).with_name("sas.zip"), tmp_path)
    data = bn.read_data(tmp_path / "trial.sas7bdat")
    assert column(data, "smoke") == ["No", "Yes", "(missing)"] and noted(data, "missing codes", "(R)")
    (tmp_path / "formats.sas7bcat").unlink()
    assert column(bn.read_data(tmp_path / "trial.sas7bdat"), "smoke") == ["2", "1", "(missing)"]
