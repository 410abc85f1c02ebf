"""The estimators' own fit of the target: against plain ridge regressions, and by what it predicts."""

import pickle

import numpy as np
import pytest

pandas = pytest.importorskip("pandas")
pytest.importorskip("sklearn")

from sklearn.metrics import log_loss  # noqa: E402

import fastbn as bn  # noqa: E402
from fastbn._estimators import base, shrinkage  # noqa: E402
from fastbn._estimators.additive import Design  # noqa: E402
from fastbn._model.nodes.values import Values  # noqa: E402
from fastbn.sklearn import NetworkClassifier, NetworkRegressor  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore::fastbn.Note")


def features(rows, seed):
    """With the sum of their effects: a curve, a point mass, gaps, a slope for each group, and weak lines."""
    rng = np.random.default_rng(seed)
    X = pandas.DataFrame(rng.normal(size=(rows, 6)), columns=[f"weak{k}" for k in range(6)])
    effect = 0.08 * X.sum(axis=1)
    X["age"], X["group"] = rng.uniform(20, 80, rows), rng.choice(["a", "b"], rows)
    X["gain"] = rng.lognormal(5, 1, rows) * (rng.random(rows) < 0.3)
    effect += np.sin(X["age"] / 10) + 0.15 * np.log1p(X["gain"]) + X["weak0"] * (X["group"] == "b")
    X.loc[rng.random(rows) < 0.05, "weak1"] = np.nan
    return X, effect.to_numpy(), rng


def test_the_terms_are_the_columns_that_were_fitted():
    X, _, rng = features(300, 0)
    X["rating"], X.loc[0, "age"] = rng.integers(1, 6, 300), 9000
    data = bn.read_data(X)._table
    design, values = Design(data, data.variables, 1000), Values.of(data)
    coefficients = rng.normal(size=len(design.columns))
    found = design.predictor(coefficients)(values.states | values.numbers, 300)
    assert found == pytest.approx(coefficients @ design.columns, abs=1e-6)


def test_held_out_predictions_are_those_of_a_refit():
    rng = np.random.default_rng(0)
    columns, ones = np.r_[np.ones((1, 80)), rng.normal(size=(6, 80))], np.ones(80)
    y, blocks = 0.6 * columns[1] + 0.7 * rng.normal(size=80), [(k // 2, "line") for k in range(6)]
    fit = shrinkage.of_number(columns, blocks, y, ones)
    ridge = columns @ (y - fit.coefficients[0] @ columns) / fit.coefficients[0]  # by the normal equations
    assert ridge[1] < ridge[3:].min() / 3  # the block that matters is shrunk least
    for row in range(5):
        rest = np.delete(columns, row, 1)
        refit = np.linalg.solve(rest @ rest.T + np.diag(ridge), rest @ np.delete(y, row))
        assert fit.held_out[0, row] == pytest.approx(refit @ columns[:, row], abs=1e-6)


@pytest.mark.parametrize("kind", ["plain", "log", "zeros"])
def test_the_regressor_comes_near_the_true_mean(kind):
    def table(rows, seed):
        X, effect, rng = features(rows, seed)
        y, mean = effect + rng.normal(0, 0.5, rows), effect
        if kind != "plain":
            y, mean = np.exp(y), np.exp(effect + 0.125)
        chance = 1 / (1 + np.exp(-effect)) if kind == "zeros" else 1
        return X, y * (rng.random(rows) < chance), mean * chance

    (X, y, _), (new, _, mean) = table(700, 0), table(500, 1)
    regressor = NetworkRegressor(max_parents=9, discriminative=True).fit(X, y)
    node = regressor.network_.conditional("target")
    assert (node.kind == "point-mass", node.scale == "log") == (kind == "zeros", kind != "plain")
    assert np.mean((regressor.predict(new) - mean) ** 2) < 0.1 * mean.var()
    copy = pickle.loads(pickle.dumps(regressor))
    assert copy.predict(new[:5]) == pytest.approx(regressor.predict(new[:5]))


@pytest.mark.parametrize("cuts", [[0], [-1, 1]])
def test_the_classifier_comes_near_the_true_chances(cuts):
    def table(rows, seed):
        X, effect, rng = features(rows, seed)
        below = 1 / (1 + np.exp(2 * effect[:, None] - cuts))
        return X, np.digitize(2 * effect + rng.logistic(size=rows), cuts), np.diff(below, prepend=0, append=1)

    (X, y, _), (new, seen, chances) = table(700, 0), table(2000, 1)
    classifier = NetworkClassifier(discriminative=True).fit(X, y)
    assert log_loss(seen, classifier.predict_proba(new)) < log_loss(seen, chances) + 0.04
    assert (
        classifier.partial_fit(new[:200], seen[:200]).score(new, seen) > np.mean(chances.max(axis=1)) - 0.04
    )


def test_only_a_part_of_a_long_table_is_searched_for_a_sink(monkeypatch):
    monkeypatch.setattr(base, "_SEARCHED_RECORDS", 100)
    X, effect, rng = features(400, 0)
    y, u = rng.random(400) < 0.5, X["weak0"]
    assert NetworkRegressor().fit(X, effect + rng.normal(0, 0.5, 400)).result_._rows == 100
    assert NetworkClassifier().fit(np.c_[u, np.where(y, u, -u) + X["weak2"] / 5], y).result_._rows == 400


def test_a_wide_table_with_one_telling_feature():
    X, noise = np.split(np.random.default_rng(0).normal(size=(260, 71)), [70], axis=1)
    y = X[:, 0] + noise[:, 0] / 2
    assert NetworkRegressor().fit(X[:60], y[:60]).score(X[60:], y[60:]) > 0.7  # of 0.8


def test_weights_count_as_rows():
    X, effect, rng = features(100, 0)
    y, counts = effect + rng.normal(size=100), rng.integers(0, 4, 100)
    weighted = NetworkRegressor(discriminative=True).fit(X, y, sample_weight=counts)
    repeated = NetworkRegressor(discriminative=True).fit(X.loc[X.index.repeat(counts)], y.repeat(counts))
    assert weighted.predict(X) == pytest.approx(repeated.predict(X), abs=1e-6)


def test_the_better_network_is_kept_within_the_constraints():
    X, effect, rng = features(400, 0)
    y = effect + rng.normal(0, 0.5, 400)
    regressor = NetworkRegressor(forbidden=[("weak5", "target")]).fit(X, y)
    assert set(regressor.network_.dag.parents("target")) == set(X) - {"weak5"}
    for options in {"discriminative": False}, {"max_parents": 2}, {"required": [("target", "age")]}:
        regressor = NetworkRegressor(**options).fit(X, y)
        assert regressor.network_.dag == regressor.result_.dag

    with pytest.raises(bn.FastBNError, match="let the target be a sink"):
        NetworkRegressor(discriminative=True, roots=["target"]).fit(X, y)

    # The class turns the slope between two features, which no sum of their own terms can show.
    y, u = rng.random(400) < 0.5, rng.normal(size=400)
    X = np.c_[u, np.where(y, u, -u) + rng.normal(0, 0.2, 400)]
    assert NetworkClassifier().fit(X, y).score(X, y) > 0.9
