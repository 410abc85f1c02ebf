"""`cluster`, as users call it."""

import json
import os
import pickle
import signal
import threading

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from reference.class_tables import MAXIMA, PLAIN, RELATED, SKEWED, class_table

import fastbn as bn
from fastbn._model.classes import fitting, mixture
from fastbn._model.classes.counts import CountSearch

pytestmark = pytest.mark.filterwarnings("ignore::fastbn.Note")

CASES = int(os.environ.get("FASTBN_CASES", 1))


@pytest.fixture(scope="module")
def mixed():
    table, truth = class_table("mixed-related", 2, 0, 400, blank=0.05)
    table = pd.DataFrame(table)
    table.iloc[7] = None
    return table, truth, bn.cluster(table, classes=[1, 2], threads=1)


def test_the_known_maxima_are_reached(shared):
    for (name, classes), best in MAXIMA.items():
        found = bn.cluster(shared / "data" / f"{name}.csv", classes=classes, within=False)
        assert found.log_likelihood > best - 0.01, (name, classes)


@pytest.mark.parametrize(
    "kind", PLAIN + SKEWED + RELATED if CASES > 1 else ["copies", "lognormal", "correlated"]
)
def test_skewed_or_related_columns_make_no_class(kind):
    table, truth = class_table(kind, 2, 0, 400)
    found = bn.cluster(table, classes=None if CASES > 1 or kind == "copies" else [2, 3], starts=8, threads=1)
    assert found.classes == 2
    assert pd.crosstab(found.labels, truth).max(axis=1).sum() > 0.95 * len(truth)


def test_the_network_gives_the_same_answers(mixed, tmp_path):
    table, _, found = mixed
    found.network.save(tmp_path / "classes.json")
    network, shares = bn.load(tmp_path / "classes.json"), found.network.cpt("class")
    assert found._edges and network.states["class"] == ("1", "2") and shares[0] > shares[1]
    assert network.log_likelihood(table) == pytest.approx(found.log_likelihood)
    assert [int(label) for label in network.predict(table, "class")] == found.labels.tolist()
    np.testing.assert_allclose(found.probabilities[7], shares)
    np.testing.assert_allclose(found.probabilities.mean(axis=0), shares, atol=1e-3)
    row = found.comparison[1]
    assert (row.classes, row.parameters, row.smallest) == (2, network.parameters, pytest.approx(shares[1]))
    assert row.bic == pytest.approx(found.log_likelihood - row.parameters * np.log(399) / 2)
    assert network.sample(5).rows == 5


def test_profiles_pickles_and_pictures(mixed):
    table, _, found = mixed
    copy = pickle.loads(pickle.dumps(found))
    assert (repr(copy), copy.comparison) == (repr(found), found.comparison)
    profiles, is_seen = copy.to_pandas().set_index(["variable", "state"]), table.x0.notna()
    mean = np.average(table.x0[is_seen], weights=found.probabilities[is_seen, 1])
    assert profiles.loc[("x0", "mean"), "2"] == pytest.approx(mean)
    np.testing.assert_allclose(profiles.loc["q0"].sum(), 1)
    assert not any(value.tobytes() in pickle.dumps(found) for value in table.x0.dropna().to_numpy())
    assert "x0" in [label.get_text() for label in bn.plot(found, ax=Figure().add_subplot()).get_yticklabels()]


def test_profile_analysis_matches_scikit_learn():
    peer = pytest.importorskip("sklearn.mixture").GaussianMixture
    table = pd.DataFrame(class_table("numbers", 3, 1, 300)[0])
    theirs = peer(3, covariance_type="diag", reg_covar=0, tol=1e-9, random_state=0).fit(table)
    (row,) = bn.cluster(table, classes=3, within=False).comparison
    assert -2 * row.bic == pytest.approx(theirs.bic(table), abs=1e-3)


def test_weights_are_repeated_rows_and_a_dataset_has_gaps_too():
    table = pd.DataFrame(class_table("labels", 2, 0, 300, blank=0.1)[0]).iloc[:, :5]
    counts = table.value_counts(dropna=False).reset_index()
    sources = (table, {}), (counts, {"weights": "count"}), (bn.read_data(table), {})
    totals = [bn.cluster(data, classes=2, **options).log_likelihood for data, options in sources]
    assert totals == pytest.approx([totals[0]] * 3, abs=1e-4)


def test_every_row_gets_a_class_whatever_its_weight():
    table = pd.DataFrame(class_table("mixed", 2, 0, 200)[0])
    found = bn.cluster(table.assign(n=np.arange(200) % 3), weights="n", classes=2, within=False)
    assert found.labels.tolist() == [int(label) for label in found.network.predict(table, "class")]


def test_the_network_takes_more_rows():
    table = pd.DataFrame(class_table("mixed", 2, 0, 400)[0])
    whole, half = (bn.cluster(rows, classes=2, within=False).network for rows in (table, table[:200]))
    for network in (half.update(table[200:]), bn.fit(half, table, model="linear")):
        np.testing.assert_allclose(network.cpt("class"), whole.cpt("class"), atol=0.005)
        np.testing.assert_allclose(network.regression("x0").sd, whole.regression("x0").sd, atol=0.01)


def test_threads_change_nothing_in_a_large_table(monkeypatch):
    monkeypatch.setattr(fitting, "MOST_RECORDS", 150)
    monkeypatch.setattr(mixture, "_CELLS_A_TASK", 1000)
    table = class_table("copies", 3, 0, 800, blank=0.1)[0]
    one, three = (bn.cluster(table, classes=[2, 3], threads=threads) for threads in (1, 3))
    assert one.classes == 3 and one.comparison == three.comparison
    assert np.array_equal(one.probabilities, three.probabilities)
    assert one.network.log_likelihood(table) == pytest.approx(one.log_likelihood)


@pytest.mark.parametrize("within", [False, True])
@pytest.mark.parametrize(("value", "rows"), [(0, 100), (0.7, 12)])
def test_no_class_collapses_onto_equal_numbers(value, rows, within):
    table = np.random.default_rng(0).normal(size=(300, 2))
    table[:rows, 0] = value
    found = bn.cluster(table, classes=[1, 2, 3], within=within, starts=16)
    assert found.classes == 1


def test_notes_give_the_reasons_for_doubt():
    rng = np.random.default_rng(0)
    few = bn.cluster(rng.integers(2, size=(200, 3)), classes=3, within=False, starts=1)
    assert all(any(words in note for note in few.notes) for words in ("only once", "identify at most 7"))
    table = rng.normal(size=(400, 2)) + 12 * (np.arange(400) < 5)[:, np.newaxis]
    odd = bn.cluster({"class": table[:, 0], "b": table[:, 1]}, classes=2, within=False)
    assert any("Class 2 is tiny" in note for note in odd.notes) and "class_" in odd.network.states
    assert not any("only once" in note for note in odd.notes)


def test_a_time_limit_and_ctrl_c_give_the_best_so_far(monkeypatch):
    table, fit = class_table("labels", 2, 0, 300)[0], CountSearch._fit
    late = bn.cluster(table, classes=4, time_limit=1e-6)
    assert late.probabilities.shape == (300, 4) and any("time limit" in note for note in late.notes)

    def interrupting(search, count):
        if count == 3:
            signal.raise_signal(signal.SIGINT)
            while not search._workers.stopped:
                threading.Event().wait(0.01)
        fit(search, count)

    monkeypatch.setattr(CountSearch, "_fit", interrupting)
    with pytest.raises(bn.Interrupted) as caught:
        bn.cluster(table)
    assert caught.value.result.classes == 2


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"classes": 0}, "from 1 to 100"),
        ({"classes": []}, "no count"),
        ({"classes": 9}, "has 4 rows"),
        ({"starts": 0}, "starts must"),
        ({"lags": 1}, "learn with hidden"),
    ],
)
def test_a_mistake_is_named(options, words):
    with pytest.raises(bn.InputError, match=words):
        bn.cluster({"a": [0, 1, 1, 0], "b": [1, 1, 0, 0]}, **options)


def test_the_command_writes_every_file(cli, tmp_path):
    table = pd.DataFrame(class_table("labels", 2, 0, 200)[0]).rename(columns={"q0": "<b>$x$"})
    table.to_csv(path := tmp_path / "table.csv", index=False)
    names = {
        "-o": "n.json",
        "--assign": "a.csv",
        "--profiles": "p.csv",
        "--plot": "p.svg",
        "--report": "r.html",
    }
    flags = [word for flag, name in names.items() for word in (flag, tmp_path / name)]
    status, out, _ = cli("cluster", path, "--classes", "1-3", "--no-within", "--json", *flags)
    assert status == 0 and [row["classes"] for row in json.loads(out)["comparison"]] == [1, 2, 3]
    assigned = pd.read_csv(tmp_path / "a.csv")
    assert assigned["class"].tolist() == bn.cluster(path, classes=2, within=False).labels.tolist()
    page = (tmp_path / "r.html").read_text("utf-8")
    assert "How many classes" in page and "<b>$x$" not in page
    assert "2 classes" in cli("cluster", path, "--classes", 2)[1]
    assert cli("cluster", path, "--classes", "two")[0] == 2
