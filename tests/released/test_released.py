"""Programs written against a release keep working, and all that it stored still loads whole.

The folder beside this file was written by that release, through record.py.
"""

import json
import pickle
import shutil
from pathlib import Path

import pandas as pd
import pytest
from reference.stored import EVIDENCE, answers
from reference.surface import json_keys, surface

import fastbn as bn

RELEASE = Path(__file__).parent / "33f9968"
TABLE = RELEASE / "table.csv"
ANSWERS = json.loads((RELEASE / "answers.json").read_text("utf-8"))

pytestmark = pytest.mark.filterwarnings("ignore::fastbn.Note")


@pytest.fixture
def outside(shared):
    return shared / "released" / RELEASE.name


def stored(name, folder=RELEASE):
    path = folder / name
    return pickle.loads(path.read_bytes()) if path.suffix == ".pickle" else bn.load(path)


def lost_from(folder):
    return set((folder / "surface.txt").read_text("utf-8").splitlines()) - set(surface())


def test_every_name_argument_and_flag_is_kept():
    assert not lost_from(RELEASE)


def test_the_outside_listing_is_kept(outside):
    assert not lost_from(outside)


def test_every_json_key_is_kept(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(RELEASE, tmp_path / "release"))
    for command, keys in json.loads((RELEASE / "keys.json").read_text("utf-8")).items():
        assert not set(keys) - set(json_keys(command)), command


@pytest.mark.parametrize("name", ANSWERS)
def test_what_was_stored_gives_the_same_answers(name):
    thing = stored(name)
    expected = {
        key: pytest.approx(value, rel=1e-9) if isinstance(value, float) else value
        for key, value in ANSWERS[name].items()
    }
    assert answers(thing, TABLE) == expected
    assert answers(pickle.loads(pickle.dumps(thing)), TABLE) == expected
    assert repr(thing)


def test_the_outside_files_give_their_answers(outside):
    expected = json.loads((outside / "answers.json").read_text("utf-8"))
    edges = tuple(map(tuple, expected["edges"]))
    result, relearned = stored("result.pickle", outside), bn.learn(stored("dataset.pickle", outside))
    assert [result.score, relearned.score] == pytest.approx([expected["score"]] * 2, abs=1e-6)
    assert stored("dag.pickle", outside).edges == relearned.dag.edges == edges
    for network in (result.network, *(stored(path.name, outside) for path in outside.glob("network.*"))):
        assert network.dag.edges == edges
        assert network.query("Flu", evidence=EVIDENCE) == pytest.approx(
            expected["P(Flu | Age 70, Fever yes)"]
        )
    row = pd.read_csv(outside / "clinic.csv").drop(columns="Flu")[:1]
    probabilities = stored("classifier.pickle", outside).predict_proba(row)[0]
    assert probabilities == pytest.approx(expected["classifier on the first row"])
    confidence = stored("confidence.pickle", outside)
    assert len(confidence.to_pandas()) == len(confidence.edges) > 0


@pytest.mark.parametrize("name", [name for name in ANSWERS if name.startswith(("network", "result"))])
def test_an_old_network_answers_new_questions(name, tmp_path):
    network = stored(name).network if name == "result.pickle" else stored(name)
    flu = network.query("Flu", evidence=EVIDENCE)
    assert network.continuous == ()
    assert network.marginals(evidence=EVIDENCE)["Flu"] == pytest.approx(flu)
    assert network.explain("Flu", EVIDENCE).keys() == EVIDENCE.keys()
    assert network.row_log_likelihoods(TABLE).sum() == pytest.approx(network.log_likelihood(TABLE))
    with pytest.raises(bn.InputError, match="Fit it to a table again"):  # no bin's mean was stored
        network.predict(TABLE, "Age", answer="mean")
    assert network.update(TABLE, prior_rows=300).query("Flu", evidence=EVIDENCE) == pytest.approx(
        flu, abs=0.02
    )
    network.save(tmp_path / "again.json")
    rebuilt = bn.load(tmp_path / "again.json").replace({"Flu": network.table("Flu")})
    assert rebuilt.query("Flu", evidence=EVIDENCE) == pytest.approx(flu)
    network.save(tmp_path / "page.html")
    assert "Vaccinated" in (tmp_path / "page.html").read_text("utf-8")


@pytest.mark.parametrize("name", ["comparison.pickle", "confidence.pickle", "dataset.pickle"])
def test_old_results_are_tables(name, tmp_path):
    thing = stored(name)
    thing.save(tmp_path / "table.csv")
    assert pd.read_csv(tmp_path / "table.csv").shape == thing.to_pandas().shape


@pytest.mark.parametrize("name", ["comparison", "confidence", "network", "result", "study"])
def test_old_results_are_drawn(name):
    from matplotlib import pyplot

    pyplot.switch_backend("agg")
    thing = stored(f"{name}.pickle")
    drawn = thing.plot() if hasattr(thing, "plot") else bn.plot(thing)
    assert drawn.figure.axes[0].has_data() or drawn.figure.axes[0].texts
    pyplot.close("all")


def test_an_old_dataset_and_dag_enter_new_analyses():
    dag, data = stored("dag.pickle"), stored("dataset.pickle")
    assert bn.edge_strength(dag, data).edges == bn.edge_strength(dag, TABLE).edges
    old, new = (
        bn.effect(table, "Flu", "Fever", values=("no", "yes"), label="yes", dag=dag, replicates=5)
        for table in (data, TABLE)
    )
    assert (old.estimate, old.interval) == (new.estimate, new.interval)
    assert not dag.d_separated("Flu", "Fever")


def test_an_old_classifier_is_cloned_and_fitted_again():
    from sklearn.base import clone

    classifier, frame = stored("classifier.pickle"), pd.read_csv(TABLE)
    rows = frame.drop(columns="Flu")
    assert clone(classifier).fit(rows, frame.Flu).predict_proba(rows) == pytest.approx(
        classifier.predict_proba(rows)
    )


def test_an_old_study_is_saved(tmp_path):
    study = stored("study.pickle")
    study.save(tmp_path, plots=False)
    assert list(pd.read_csv(tmp_path / "results.csv")["mean"]) == pytest.approx([r.mean for r in study.rows])


def test_a_seed_deals_the_same_folds():
    old, new = stored("comparison.pickle"), bn.compare_scores(TABLE, scores=["k2", "bic"], folds=2)
    assert new["bic"].by_fold == pytest.approx(old["bic"].by_fold)
