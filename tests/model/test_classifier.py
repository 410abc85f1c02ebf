"""The scikit-learn estimator."""

import pickle

import numpy as np
import pytest

pandas = pytest.importorskip("pandas")
pytest.importorskip("sklearn")

from sklearn.impute import SimpleImputer  # noqa: E402
from sklearn.model_selection import cross_val_score  # noqa: E402
from sklearn.pipeline import make_pipeline  # noqa: E402
from sklearn.utils.estimator_checks import parametrize_with_checks  # noqa: E402

from fastbn.sklearn import NetworkClassifier  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore::fastbn._runtime.errors.Note")


@pytest.fixture(scope="module")
def patients(clinic_csv):
    frame = pandas.read_csv(clinic_csv)
    return frame.drop(columns="Flu"), frame["Flu"]


@parametrize_with_checks([NetworkClassifier()])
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
