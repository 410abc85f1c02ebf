"""query, predict, impute, sample and convert."""

import csv
import io
import json

import pytest

import fastbn as bn


@pytest.fixture(scope="module")
def saved(clinic, tmp_path_factory):
    path = tmp_path_factory.mktemp("network") / "clinic.json"
    clinic.save(path)
    return path


def rows(text):
    return list(csv.reader(io.StringIO(text)))


def test_query(cli, saved, clinic):
    arguments = [
        "query",
        saved,
        "Flu",
        "--given",
        "Age",
        "-3",
        "--given",
        "Fever",
        "yes",
        "--do",
        "Smoker",
        "no",
    ]
    expected = clinic.query("Flu", evidence={"Age": -3, "Fever": "yes"}, do={"Smoker": "no"})
    status, out, err = cli(*arguments, "--json")
    assert (status, json.loads(out), err) == (0, {"target": "Flu", "probabilities": expected}, "")
    assert cli(*arguments)[1].splitlines() == [
        "P(Flu | Age = -3, Fever = yes, do(Smoker = no))",
        f"  no   {expected['no']:.4f}",
        f"  yes  {expected['yes']:.4f}",
    ]


def test_predict(cli, saved, clinic, clinic_csv, tmp_path):
    labels = clinic.predict(clinic_csv, "Flu").tolist()
    assert cli("predict", saved, clinic_csv, "Flu") == (0, "\n".join(["Flu", *labels, ""]), "")
    output = tmp_path / "out.csv"
    assert cli("predict", saved, clinic_csv, "Flu", "--probabilities", "--keep", "Age", "-o", output)[0] == 0
    header, first, *_ = rows(output.read_text())
    assert header == ["Age", "Flu", "P(Flu=no)", "P(Flu=yes)"]
    assert first[:2] == [rows(clinic_csv.read_text())[1][0], labels[0]]
    assert list(map(float, first[2:])) == clinic.predict_proba(clinic_csv, "Flu")[0].tolist()


def test_impute_changes_only_the_blanks(cli, saved, tmp_path):
    table = tmp_path / "new.csv"
    table.write_text('id,Age,Flu,Fever,remark\n007,71.50, YES,,"a, b"\n008,20,no,NA,\n009,33,perhaps,no,NA\n')
    status, out, err = cli("impute", saved, table)
    assert (status, out) == (0, table.read_text().replace("YES,,", "YES,yes,").replace("no,NA,", "no,no,"))
    assert '"perhaps"' in err
    assert 'Filled 2 cells in "Fever"' in err
    assert cli("impute", saved, table, "-o", table)[0] == 0
    assert table.read_text() == out


def test_sample(cli, saved, clinic):
    status, out, _ = cli("sample", saved, "--rows", 20, "--seed", 3)
    assert status == 0
    assert list(csv.DictReader(io.StringIO(out))) == clinic.sample(20, seed=3).to_arrow().to_pylist()
    assert rows(cli("sample", saved, "--rows", 0)[1]) == [list(clinic.dag.nodes)]


def test_a_label_like_a_formula_stays_text_and_comes_back(cli, tmp_path):
    network = bn.fit("[A][B|A]", {"A": ["=1+1", "b"], "B": ["x", "y"]}, ess=0)
    network.save(tmp_path / "network.json")
    cli("sample", tmp_path / "network.json", "--rows", 20, "--seed", 0, "-o", tmp_path / "rows.csv")
    assert {row[0] for row in rows((tmp_path / "rows.csv").read_text())[1:]} == {"'=1+1", "b"}
    assert set(network.predict(tmp_path / "rows.csv", "B")) == {"x", "y"}
    assert "\n'=1+1\n" in cli("predict", tmp_path / "network.json", tmp_path / "rows.csv", "A")[1]


@pytest.mark.parametrize(
    ("name", "start"), [("a.dot", b"digraph"), ("a.png", b"\x89PNG"), ("a.PDF", b"%PDF")]
)
def test_convert_to_a_drawing(cli, saved, tmp_path, name, start):
    assert cli("convert", saved, tmp_path / name)[0] == 0
    assert (tmp_path / name).read_bytes().startswith(start)


def test_convert_says_what_it_renamed(cli, saved, clinic, tmp_path):
    status, out, err = cli("convert", saved, tmp_path / "clinic.bif.gz")
    assert (status, out) == (0, "")
    assert "(missing)" in err
    assert bn.load(tmp_path / "clinic.bif.gz").cpt("Cough") == pytest.approx(clinic.cpt("Cough"))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("query NETWORK Flue", 'Did you mean "Flu"'),
        ("query NETWORK Flu --given Age old", '"Age" has no state "old"'),
        ("query NETWORK Flu --given Fever yes --given Fever no", "two values"),
        ("query absent.json Flu", "absent.json"),
        ("predict NETWORK DATA Flue", 'Did you mean "Flu"'),
        ("predict NETWORK DATA Flu --keep Ward", "not a column"),
        ("predict NETWORK DATA Flu --keep Flu", "holds the predictions"),
        ("predict DATA NETWORK Flu", "must end in"),
        ("impute NETWORK DATA -o absent/out.csv", "does not exist"),
        ("sample NETWORK --rows -1", "rows must be"),
        ("sample NETWORK --rows 5 --seed -1", "seed must be"),
        ("convert NETWORK out.docx", ".png"),
    ],
)
def test_user_errors(cli, saved, clinic_csv, tmp_path, monkeypatch, words, message):
    monkeypatch.chdir(tmp_path)
    status, out, err = cli(
        *({"NETWORK": saved, "DATA": clinic_csv}.get(word, word) for word in words.split())
    )
    assert (status, out) == (2, "")
    assert message in err
