"""The scikit-learn estimators."""

import pickle

import numpy as np
import pytest

pandas = pytest.importorskip("pandas")
pytest.importorskip("sklearn")

from sklearn.impute import SimpleImputer  # noqa: E402
from sklearn.model_selection import cross_val_score  # noqa: E402
from sklearn.pipeline import make_pipeline  # noqa: E402
from sklearn.utils.estimator_checks import parametrize_with_checks  # noqa: E402

import fastbn as bn  # noqa: E402
from fastbn.sklearn import NetworkClassifier, NetworkRegressor  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore::fastbn._runtime.errors.Note")


@pytest.fixture(scope="module")
def patients(clinic_csv):
    frame = pandas.read_csv(clinic_csv)
    return frame.drop(columns="Flu"), frame["Flu"]


@parametrize_with_checks([NetworkClassifier(), NetworkRegressor()])
def test_the_conventions_of_scikit_learn(estimator, check):
    check(estimator)


def test_cross_validation_alone_and_in_a_pipeline(patients):
    X, y = patients
    majority = y.value_counts(normalize=True).max()
    for estimator in (
        NetworkClassifier(),
        make_pipeline(SimpleImputer(strategy="most_frequent"), NetworkClassifier()),
    ):
        assert cross_val_score(estimator, X, y, cv=3, error_score="raise").min() > majority + 0.08


def test_answers_are_those_of_its_network(patients):
    X, y = patients
    classifier = pickle.loads(pickle.dumps(NetworkClassifier(required=[("Flu", "Smoker")]).fit(X, y)))
    assert ("Flu", "Smoker") in classifier.network_.dag.edges
    assert classifier.predict_proba(X).tolist() == classifier.network_.predict_proba(X, "Flu").tolist()


@pytest.mark.parametrize(
    "classes", [np.arange(25) * 7, np.array(["NA", "na", "Yes", "yes"]), np.array([False, True])]
)
def test_classes_are_never_binned_merged_or_taken_for_gaps(classes):
    position = np.arange(1000) % len(classes)
    X = pandas.DataFrame({"target": [f"kind {k}" for k in position], "id": [f"row {k}" for k in range(1000)]})
    predictions = NetworkClassifier().fit(X, classes[position]).predict(X)
    assert predictions.dtype == classes.dtype
    assert predictions.tolist() == classes[position].tolist()


@pytest.fixture(scope="module")
def flats(clinic_csv):
    frame = pandas.read_csv(clinic_csv.with_name("flats.csv"))
    return frame.drop(columns="Heating"), frame["Heating"]


def test_the_regressor_with_numbers_beats_bins(flats):
    X, y = flats
    kinds = [{}, {"continuous": False, "supervised_bins": True}, {"continuous": False}]
    exact, supervised, binned = (NetworkRegressor(**kind).fit(X[:1000], y[:1000]) for kind in kinds)
    assert "Listing" not in supervised.network_.dag.nodes
    assert any("Listing" in note for note in supervised.result_.notes)
    assert exact.score(X[1000:], y[1000:]) > 0.75 > binned.score(X[1000:], y[1000:]) > 0.3
    assert supervised.network_.states["Area"] != binned.network_.states["Area"]


@pytest.mark.parametrize("continuous", [True, False])
def test_a_target_that_looks_like_an_identifier_is_kept(continuous):
    X, y = np.linspace(0, 1, 100)[:, None], pandas.Series(range(1, 101), name="id")
    assert NetworkRegressor(continuous=continuous).fit(X, y).score(X, y) > 0.9


@pytest.mark.parametrize("missing", ["drop", "em"])
def test_gaps_in_the_features(patients, missing):
    X, y = patients
    classifier = NetworkClassifier(missing=missing, max_parents=1).fit(X[:500], y[:500])
    assert classifier.network_.states["Fever"] == ("no", "yes")
    assert classifier.score(X, y) > 0.85


def test_partial_fits_add_up_to_a_fit_of_the_same_network(flats):
    X, y = flats
    for estimator, features, target in (
        (NetworkRegressor(model="linear"), X, y),
        (NetworkClassifier(continuous=True, model="linear"), X.drop(columns="Balcony"), X["Balcony"]),
    ):
        first = estimator.partial_fit(features[:700], target[:700]).network_
        estimator.partial_fit(features[700:], target[700:])
        whole = bn.fit(first, X.assign(Heating=y))
        assert estimator.network_.row_log_likelihoods(X) == pytest.approx(whole.row_log_likelihoods(X))
    with pytest.raises(bn.FastBNError, match="not among the classes"):
        estimator.partial_fit(features[:1], ["perhaps"])


def test_the_regressor_estimates_gaps_among_few_numbers():
    X = np.array([[0, 1], [1, np.nan], [2, 0], [3, 1], [np.nan, 0]] * 20)
    y = np.tile([0, 2, 4, 6, 3], 20) + np.random.default_rng(0).normal(0, 0.3, 100)
    regressor = NetworkRegressor(missing="em").fit(X, y)
    assert regressor.network_.continuous == ("x0", "x1", "target")
    assert regressor.predict([[1.5, np.nan]]) == pytest.approx(3, abs=0.2)
