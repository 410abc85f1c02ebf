"""Programs written against a release keep working, and all that it stored still loads whole.

Each folder beside this file was written by its release, through record.py.
"""

import json
import pickle
import shutil
from functools import partial
from pathlib import Path

import pandas as pd
import pytest
from reference.stored import EVIDENCE, answers, with_gaps_as_labels
from reference.surface import json_keys, surface

import fastbn as bn

RELEASES = ("33f9968", "249ed76")
FOLDERS = [Path(__file__).parent / name for name in RELEASES]
RELEASE = FOLDERS[0]
TABLE = RELEASE / "table.csv"
ANSWERS = json.loads((RELEASE / "answers.json").read_text("utf-8"))

pytestmark = pytest.mark.filterwarnings("ignore::fastbn.Note")


@pytest.fixture(params=RELEASES)
def outside(shared, request):
    return shared / "released" / request.param


def recorded(folder, name="answers.json"):
    return json.loads((folder / name).read_text("utf-8"))


def stored(name, folder=RELEASE):
    path = folder / name
    return pickle.loads(path.read_bytes()) if path.suffix == ".pickle" else bn.load(path)


def lost_from(folder):
    return set((folder / "surface.txt").read_text("utf-8").splitlines()) - set(surface())


@pytest.mark.parametrize("folder", FOLDERS, ids=RELEASES)
def test_every_name_argument_and_flag_is_kept(folder):
    assert not lost_from(folder)


def test_the_outside_listing_is_kept(outside):
    # That listing was read from the help, where this flag is split over two lines.
    assert not {line.replace("--no-inst", "--no-instantaneous") for line in lost_from(outside)} - set(
        surface()
    )


def test_every_json_key_is_kept(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(FOLDERS[-1], tmp_path / "release"))
    for command, keys in recorded(FOLDERS[-1], "keys.json").items():
        binned = command + " --no-continuous" * ("table.csv" in command)  # `states` names Age
        assert not set(keys) - set(json_keys(binned)), command


@pytest.mark.parametrize(
    ("release", "name"), [(folder.name, name) for folder in FOLDERS for name in recorded(folder)]
)
def test_what_was_stored_gives_the_same_answers(release, name):
    folder = RELEASE.with_name(release)
    thing = stored(name, folder)
    expected = {
        key: pytest.approx(value, rel=1e-9) if isinstance(value, float) else value
        for key, value in recorded(folder)[name].items()
    }
    for version in (thing, pickle.loads(pickle.dumps(thing))):
        found = answers(version, folder / "table.csv")
        assert {key: found[key] for key in expected} == expected  # a table may gain columns
        assert repr(version)


def test_the_outside_files_give_their_answers(outside):
    expected = recorded(outside)
    edges = tuple(map(tuple, expected["edges"]))
    result = stored("result.pickle", outside)
    relearned = bn.learn(with_gaps_as_labels(stored("dataset.pickle", outside)), score="bic")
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


def test_the_outside_files_of_numbers_and_analyses_give_their_answers(shared):
    folder = shared / "released" / "249ed76"
    flats, old = folder / "flats.csv", partial(stored, folder=folder)

    def rent(network):
        answer = network.query("Rent", evidence={"District": "centre", "Area": 70})
        return [answer.mean, answer.sd]

    def of_networks(end):
        mixed, sales = old(f"mixed.{end}"), old(f"lags.{end}").forecast(folder / "shop.csv", 3)["sales"]
        return {
            f"mixed.{end}: mean and sd of Rent | District centre, Area 70": rent(mixed),
            f"mixed.{end}: the same after update with flats.csv": rent(mixed.update(flats)),
            f"lags.{end}: mean of sales 3 steps after shop.csv": sales[-1].mean,
        }

    effect, result, regressor = old("effect.pickle"), old("mixed-result.pickle"), old("regressor.pickle")
    first = pd.read_csv(flats)[list(regressor.feature_names_in_)][:1]
    flu, rain = (
        list(old(name).query(target, evidence=evidence).values())
        for name, target, evidence in [
            ("network.xdsl", "Flu", EVIDENCE),
            ("built.json", "Rain", {"Grass": "wet"}),
        ]
    )
    found = {
        **of_networks("json"),
        **of_networks("pickle"),
        "network.xdsl: P(Flu | Age 70, Fever yes)": flu,
        "built.json: P(Rain | Grass wet)": rain,
        "regressor.pickle: Heating of the first row of flats.csv": regressor.predict(first)[0],
        "effect.pickle: estimate and interval": [effect.estimate, *effect.interval],
        "strength.pickle: the first edge's score_loss": old("strength.pickle").edges[0].score_loss,
        "comparison.pickle: parameters under each score": [
            s.parameters for s in old("comparison.pickle").scores
        ],
        "mixed-result.pickle: score, and parameters of its network": [
            result.score,
            result.network.parameters,
        ],
    }
    assert found == {key: pytest.approx(value) for key, value in recorded(folder).items() if ": " in key}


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
    assert bn.edge_strength(dag, data).edges == bn.edge_strength(dag, TABLE, continuous=False).edges
    old, new = (
        bn.effect(table, "Flu", "Fever", values=("no", "yes"), label="yes", dag=dag, replicates=5)
        for table in (data, bn.read_data(TABLE, continuous=False))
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
