"""The estimators with no options, cross-validated beside a penalised spline regression and gradient boosting.

    python bench/estimators.py [--tables credit,titanic,census] [--folds 5] [--seed 0] [--no-peers]

The loss is the log loss of a class, or the squared error of a number. The spline regression has cubic splines
on 5 knots for numbers, indicators for labels and gaps, and a ridge whose strength is cross-validated within
each training set. `census` is generated here, and scored on one held-out third.
"""

import argparse
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.impute import MissingIndicator, SimpleImputer
from sklearn.linear_model import LogisticRegressionCV, RidgeCV
from sklearn.metrics import log_loss, mean_squared_error
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, SplineTransformer
from threadpoolctl import threadpool_limits

from fastbn.sklearn import NetworkClassifier, NetworkRegressor

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
# The file, the target, whether that is a class, and the columns that are names.
TABLES = {
    "credit": ("numeric/credit", "A16", True, []),
    "titanic": ("real/titanic", "survived", True, ["name", "ticket", "cabin"]),
    "wine-red": ("numeric/wine-red", "quality", False, []),
    "abalone": ("numeric/abalone", "Rings", False, []),
    "auto-mpg": ("numeric/auto-mpg", "mpg", False, []),
    "wine-classes": ("numeric/wine-red", "quality", True, []),
    "abalone-sex": ("numeric/abalone", "Sex", True, []),
    "nhefs": ("numeric/nhefs", "death", True, []),
    "beijing": ("numeric/beijing", "pm", False, ["date"]),
    "sachs": ("numeric/sachs", "akt", False, []),
}


def census(rows, rng):
    """Skewed numbers with masses at 0 and at 40, a top code, labels of up to 41 states, and interactions."""

    def label(name, states, pull):
        odds = -0.9 * np.log1p(np.arange(states)) ** 1.5 + np.outer(pull, rng.normal(0, 0.7, states))
        codes = (odds + rng.gumbel(size=odds.shape)).argmax(axis=1)
        table[name] = np.array([f"{name} {k}" for k in range(states)], dtype=object)[codes]
        return rng.normal(size=states)[codes]

    age, is_man = 17 + rng.gamma(2.5, 8.5, rows).round(), rng.random(rows) < 0.67
    years = np.clip(rng.normal(10, 2.5, rows) + np.minimum(age - 25, 0) / 4, 1, 16).round()
    is_married = rng.random(rows) < (0.25 + 0.5 * is_man) * (1 - np.exp((17 - age) / 10))
    hours = np.clip(rng.normal(36 + 6 * is_man - (age - 42) ** 2 / 90, 14), 1, 99).round()
    table = {"age": age, "weight": rng.lognormal(12, 0.6, rows).round(), "years": years}
    table |= {"school": [f"grade {k:.0f}" for k in years], "sex": np.where(is_man, "man", "woman")}
    table |= {"married": np.where(is_married, "yes", "no")}
    table["hours"] = hours = np.where(rng.random(rows) < 0.45, 40, hours)
    odds = 0.5 * label("job", 14, (years - 10) / 2.5 + is_man) + 0.2 * label("employer", 8, age / 30)
    odds += 0.3 * label("household", 6, 2.0 * is_married) + 0.1 * label("group", 5, years / 10)
    odds += 0.3 * label("country", 41, years / 10) - 3.6 + is_married * (2.2 + 0.6 * ~is_man)
    odds += 0.3 * (years - 10) - (np.log(age / 50) / 0.45) ** 2 + np.tanh((hours - 40) / 15)
    is_rich = odds + rng.logistic(size=rows) > -0.8
    # Amounts come from a short list, as on a tax form, and each suits one class far more than the other.
    for name, shares, middle in ("gain", (0.04, 0.21), (8, 9.1)), ("loss", (0.03, 0.1), (7.4, 7.55)):
        amounts = np.exp(
            rng.normal(np.array(middle)[:, np.newaxis], 0.5 if name == "gain" else 0.15, (2, 45))
        )
        drawn = amounts[is_rich.astype(int), rng.geometric(0.08, rows) % 45].round()
        table[name] = drawn * (rng.random(rows) < np.take(shares, is_rich.astype(int)))
    table["gain"][is_rich & (rng.random(rows) < 0.02)] = 99999
    table["job"][rng.random(rows) < 0.05] = None
    return pd.DataFrame(table), pd.Series(is_rich, name="rich")


def read(name, seed):
    if name == "census":
        return *census(48_000, np.random.default_rng(seed)), True
    file, target, is_class, names = TABLES[name]
    frame = pd.read_csv(DATA / f"{file}.csv", na_values=["?", "*"]).dropna(subset=target)
    return frame.drop(columns=[target, *names]), frame[target], is_class


def splines(X, is_class):
    numbers = [name for name in X.select_dtypes("number") if X[name].nunique() > 10]
    curves = SplineTransformer(n_knots=5, knots="quantile", extrapolation="linear")
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(strategy="median"), curves), numbers),
        (MissingIndicator(error_on_new=False), numbers),
        (OneHotEncoder(handle_unknown="ignore"), [name for name in X if name not in numbers]),
        sparse_threshold=0,
    )
    logistic = LogisticRegressionCV(Cs=np.logspace(-2, 2, 7), cv=3, scoring="neg_log_loss", max_iter=300)
    return make_pipeline(columns, logistic if is_class else RidgeCV(np.logspace(-4, 3, 15)))


def boosting(X, is_class):
    return (HistGradientBoostingClassifier if is_class else HistGradientBoostingRegressor)(random_state=0)


def network(X, is_class):
    return (NetworkClassifier if is_class else NetworkRegressor)(threads=1)


def loss_of(make, X, y, is_class, splits):
    """The loss over all the held-out rows, and the mean seconds of CPU for a fit."""
    if make is boosting:
        X = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
    total, seconds = 0, 0
    for train, test in splits:
        start = time.process_time()
        model = make(X, is_class).fit(X.iloc[train], y.iloc[train])
        seconds += time.process_time() - start
        if is_class:
            total += len(test) * log_loss(
                y.iloc[test], model.predict_proba(X.iloc[test]), labels=model.classes_
            )
        else:
            total += len(test) * mean_squared_error(y.iloc[test], model.predict(X.iloc[test]))
    return total / sum(len(test) for _, test in splits), seconds / len(splits)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", default="credit,titanic,wine-red,abalone,auto-mpg,census")
    parser.add_argument("--folds", type=int, default=5)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--no-peers", action="store_true")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    for name in arguments.tables.split(","):
        X, y, is_class = read(name, arguments.seed)
        folds = 3 if name == "census" else arguments.folds
        splitter = (StratifiedKFold if is_class else KFold)(folds, shuffle=True, random_state=arguments.seed)
        splits = list(splitter.split(X, y))[: 1 if name == "census" else None]
        cells = []
        for make in [network] if arguments.no_peers else [network, splines, boosting]:
            with threadpool_limits(1):
                loss, seconds = loss_of(make, X, y, is_class, splits)
            cells.append(f"{make.__name__} {loss:.4f} ({seconds:.2f} s)")
        print(f"{name:13}{'log loss' if is_class else 'squared error':15}{'   '.join(cells)}", flush=True)


if __name__ == "__main__":
    main()
