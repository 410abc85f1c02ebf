"""Today's pickles hold no rows, and name nothing that a later release might move."""

import pickle
import pickletools
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from pkgutil import walk_packages

import numpy as np
import pandas as pd
import pytest

import fastbn as bn
from fastbn import _pickles
from fastbn._pickles import former_names
from fastbn._runtime.stored import Stored
from fastbn.sklearn import NetworkClassifier, NetworkRegressor

SAMPLES = sorted(Path(__file__).parent.glob("*/*.pickle"))
STRAY = "ask Zelda"

pytestmark = pytest.mark.filterwarnings("ignore::fastbn.Note")


def staff(rows):
    random = np.random.default_rng(0)
    senior = random.random(rows) < 0.4
    years = random.normal(10, 2, rows) + 5 * senior
    salary = 30_000 + 1000 * years + random.normal(0, 900, rows)
    names = [f"Person {row}" for row in range(rows)]
    grade = np.where(senior, "senior", "junior")
    bonus = [STRAY, *random.normal(500, 90, rows - 1).round(3).astype(str)]
    return pd.DataFrame({"name": names, "bonus": bonus, "grade": grade, "years": years, "salary": salary})


LINEAR = {"continuous": True, "tiers": [["grade"], ["years"], ["salary"]], "forbidden": [("grade", "salary")]}
MAKERS = {
    "result": lambda rows: bn.learn(rows, model="linear", **LINEAR),
    "flexible result": lambda rows: bn.learn(rows, **LINEAR),
    "binned result": lambda rows: bn.learn(rows, bins=4, max_parents=1),
    "network": lambda rows: bn.learn(rows, **LINEAR).network,
    "classifier": lambda rows: NetworkClassifier(max_parents=1).fit(
        rows[["name", "bonus", "salary"]], rows.grade
    ),
    "regressor": lambda rows: NetworkRegressor().fit(rows[["name", "bonus", "years"]], rows.salary),
    "confidence": lambda rows: bn.edge_confidence(rows, replicates=2, **LINEAR),
    "effect": lambda rows: bn.effect(rows, "years", "salary", values=(9, 10), replicates=2, **LINEAR),
    "strength": lambda rows: bn.edge_strength("[years][salary|years]", rows, continuous=True),
    "independence": lambda rows: bn.independence(rows, "years", "salary", continuous=True),
    "check": lambda rows: bn.check("[years][salary]", rows, continuous=True),
    "pag": lambda rows: bn.fci(rows[["years", "salary"]], continuous=True, model="linear"),
    "comparison": lambda rows: bn.compare_scores(rows, scores="bic", folds=2, **LINEAR),
    "forecast": lambda rows: bn.learn(rows[["salary"]], lags=1, continuous=True).network.forecast(rows, 2),
}


@pytest.fixture(scope="module")
def tables():
    assert STRAY in str(bn.read_data(staff(1000)).notes)
    return staff(1000), staff(10_000)


@pytest.mark.parametrize("kind", MAKERS)
def test_a_pickle_holds_no_rows(kind, tables):
    few, many = (pickle.dumps(MAKERS[kind](rows)) for rows in tables)
    assert len(many) <= len(few) + 2000  # numbers may have more digits, and a curve more knots
    assert b"Person" not in few and STRAY.encode() not in few
    for value in tables[0][["years", "salary"]].to_numpy().ravel():
        assert not any(form in few for form in (value.tobytes(), value.tobytes()[::-1], b"%.6f" % value))


def test_a_result_is_whole_without_its_rows(tables, tmp_path):
    rows = tables[0].assign(day=pd.date_range("2020-01-01", periods=1000))
    for options in ({"bins": {"years": [11.5]}}, {"continuous": True, "lags": 1, "time": "day"}):
        result = bn.learn(rows if "lags" in options else tables[0], **options)
        copy = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(result))))
        assert (copy, repr(copy), copy._to_json()) == (result, repr(result), result._to_json())
        assert copy.network.log_likelihood(rows) == result.network.log_likelihood(rows)
        assert bn.score(copy, rows) == bn.score(result, rows)
        assert bn.fit(copy, rows[:50]).states == result.network.states


def test_a_result_with_no_network_says_why(tmp_path, monkeypatch):
    (tmp_path / "sets.jkl").write_text("1\n0 1\n-1.0 0\n")
    with pytest.raises(bn.InputError, match="file of scores"):
        _ = pickle.loads(pickle.dumps(bn.learn(tmp_path / "sets.jkl"))).network
    wide = {f"x{k}": [*"ab" * 2, *"ab"[k % 2] * 2] for k in range(30)}
    result = bn.learn(wide, required=[(name, "x0") for name in list(wide)[1:]], method="search")
    copy = pickle.loads(pickle.dumps(result))
    assert copy == result
    with pytest.raises(bn.LimitError, match="too large"):
        _ = copy.network


@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_pickle_names_nothing_private(path):
    again = pickle.dumps(pickle.loads(path.read_bytes()), protocol=3)
    names = {name for code, name, _ in pickletools.genops(again) if code.name == "GLOBAL"}
    ours = {name for name in names if name.startswith("fastbn")}
    assert ours and all(name == "fastbn _restore" or name.startswith("fastbn.sklearn ") for name in ours)


@pytest.mark.parametrize("kind", ["flexible result", "result", "binned result"])
def test_a_node_pickles_by_public_names(kind, tables):
    network = MAKERS[kind](tables[0]).network
    for node in map(network.conditional, network.dag.nodes):
        stored = pickle.dumps(node, protocol=3)
        assert b"fastbn._" not in stored and repr(pickle.loads(stored)) == repr(node)


def test_every_stored_class_is_found_by_its_kind():
    for module in walk_packages(bn.__path__, "fastbn."):
        if not module.name.endswith("__main__"):
            import_module(module.name)
    waiting = [Stored]
    while waiting:
        if subclasses := (own := waiting.pop()).__subclasses__():
            waiting += subclasses
        elif own.__module__.startswith("fastbn."):
            assert _pickles.class_of(_pickles.kind_of(own.__new__(own))).__module__ == own.__module__


def test_every_released_name_is_found():
    for module, names in former_names._NAMES.items():
        assert all(getattr(import_module(f"fastbn.{module}"), name) for name in names.split())
    assert not hasattr(import_module("fastbn._learning.folds"), "anything_else")


def test_a_released_pickle_opens_before_anything_is_imported():
    program = "import pickle, sys; print(pickle.load(open(sys.argv[1], 'rb')).folds)"
    path = Path(__file__).parent / "33f9968" / "comparison.pickle"
    assert subprocess.check_output([sys.executable, "-c", program, path], text=True) == "2\n"


@pytest.mark.parametrize("thing", [bn.DAG([("a", "b")]), NetworkClassifier()], ids=["DAG", "estimator"])
def test_a_newer_version_is_refused(thing, monkeypatch):
    stored = pickle.dumps(thing)
    monkeypatch.setattr(_pickles, "VERSION", _pickles.VERSION - 1)
    with pytest.raises(bn.InputError, match="Upgrade fastbn"):
        pickle.loads(stored)
