"""Held-out accuracy of the estimators, against scikit-learn's linear models. Nothing here is timed.

python bench/prediction.py [abalone] [census] [small] [--seeds 3]
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import log_loss, root_mean_squared_error
from sklearn.model_selection import KFold, StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import fastbn as bn
from fastbn.sklearn import NetworkClassifier, NetworkRegressor

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def linear(model):
    numbers = (StandardScaler(), make_column_selector(dtype_include="number"))
    return make_pipeline(
        make_column_transformer(numbers, remainder=OneHotEncoder(sparse_output=False)), model
    )


def census_like(seed, rows=30_000):
    """Text columns, ages and hours, and two amounts that are mostly zero but decisive in their tails."""
    rng = np.random.default_rng(seed)
    age = np.clip(17 + rng.gamma(2.6, 8.5, rows), 17, 90).round()
    school = rng.choice(6, rows, p=[0.13, 0.32, 0.22, 0.08, 0.17, 0.08])
    married = rng.random(rows) < np.clip((age - 18) / 30, 0.02, 0.62)
    job = np.clip(school + rng.integers(-2, 4, rows), 0, 7)
    male = rng.random(rows) < np.where(married, 0.85, 0.5)
    hours = np.where(rng.random(rows) < 0.45, 40, np.clip(rng.normal(38 + 5 * male, 14), 1, 99).round())
    gain = (rng.random(rows) < 0.08) * rng.lognormal(8.6, 1, rows).round()
    loss = (rng.random(rows) < 0.05) * rng.normal(1850, 350, rows).round()
    odds = -4.2 + 2.2 * married + 0.4 * school + 0.12 * job - ((age - 50) / 20) ** 2 + 0.03 * (hours - 40)
    odds += 6 * (gain > 7000) - 0.8 * ((gain > 0) & (gain < 3000)) + 2.5 * (loss > 1900)
    table = {
        "age": age,
        "hours": hours,
        "gain": gain,
        "loss": loss,
        "weight": rng.lognormal(12, 0.5, rows).round(),
    }
    texts = {
        "school": school,
        "married": married,
        "job": job,
        "male": male,
        "region": rng.integers(9, size=rows),
    }
    table |= {name: [f"{name} {value}" for value in values] for name, values in texts.items()}
    return pd.DataFrame(table), rng.random(rows) < 1 / (1 + np.exp(-odds))


def abalone(seeds):
    frame = pd.read_csv(DATA / "numeric" / "abalone.csv")
    X, y = frame.drop(columns="Rings"), frame["Rings"]
    for seed in seeds:
        folds = KFold(5, shuffle=True, random_state=seed)
        models = NetworkRegressor(), NetworkRegressor(continuous=False), linear(LinearRegression())
        ours, binned, peer = (
            root_mean_squared_error(y, cross_val_predict(m, X, y, cv=folds)) for m in models
        )
        print(
            f"abalone, RMSE: {ours:.3f}; binned {binned:.3f}; linear {peer:.3f}; "
            f"ratio {ours / peer:.3f} (target: 1.03 or less)"
        )


def census(seeds):
    for seed in seeds:
        (X, y), (new_X, new_y) = census_like(2 * seed), census_like(2 * seed + 1)
        models = (
            NetworkClassifier(supervised_bins=True),
            NetworkClassifier(continuous=False),
            linear(LogisticRegression()),
        )
        ours, plain, peer = (log_loss(new_y, model.fit(X, y).predict_proba(new_X)) for model in models)
        print(f"census, log loss: {ours:.4f}; quantiles {plain:.4f}; logistic {peer:.4f} (target: no higher)")


def small(seeds):
    for name, target in (("numeric/credit", "A16"), ("real/titanic", "survived")):
        frame = pd.read_csv(DATA / f"{name}.csv", na_values="?")
        X, y = frame.drop(columns=target), frame[target]
        for seed in seeds:
            folds = StratifiedKFold(5, shuffle=True, random_state=seed)
            models = NetworkClassifier(supervised_bins=True), NetworkClassifier(continuous=False)
            ours, plain = (
                log_loss(y, cross_val_predict(m, X, y, cv=folds, method="predict_proba")) for m in models
            )
            print(
                f"{name}, log loss: {ours:.4f}; quantile bins {plain:.4f}; "
                f"ratio {ours / plain:.3f} (target: 1.02 or less)"
            )


def main():
    parts = {part.__name__: part for part in (abalone, census, small)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    warnings.simplefilter("ignore", bn.Note)
    for name in options.parts:
        parts[name](range(options.seeds))


if __name__ == "__main__":
    main()
