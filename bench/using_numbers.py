"""Flexible networks in use: intervals, imputation, wrong cells, supports, and the time for many rows.

python bench/using_numbers.py [intervals] [impute] [wrong] [support] [time] [--rows N] [--repeats N]
"""

import argparse
import statistics
import time
import warnings

import numpy as np
import pandas as pd
from peers import SHARED

import fastbn as bn

TABLES = ("wine-red", "abalone", "auto-mpg")
KINDS = ("normal", "skewed", "heavy", "lopsided", "curved")


def table(name: str) -> pd.DataFrame:
    return pd.read_csv(SHARED / "data" / "numeric" / f"{name}.csv", na_values="?")


def learned(rows: pd.DataFrame) -> bn.Network:
    return bn.learn(rows, method="search", threads=1).network


def intervals(_: argparse.Namespace) -> None:
    """A value lies in its central 80% interval just when its two-sided p-value is 0.2 or more."""
    for kind in KINDS:
        held = []
        for path in sorted((SHARED / "data" / "kinds").glob(f"{kind}-*[0-9].csv")):
            rows = pd.read_csv(path)
            held += [cell.p_value >= 0.2 for cell in learned(rows[rows.index % 5 > 0]).surprises(rows[::5])]
        print(f"{kind}: 80% intervals hold {np.mean(held):.1%} of {len(held):,} held-out values")


def impute(options: argparse.Namespace) -> None:
    """Both learn from the table with its blanks. Errors are in standard deviations, over our numbers."""
    from sklearn.experimental import enable_iterative_imputer  # noqa: F401
    from sklearn.impute import IterativeImputer

    for name in TABLES:
        for seed in range(options.repeats):
            whole = table(name).dropna()
            gappy = whole.mask(np.random.default_rng(seed).random(whole.shape) < 0.1)
            network = learned(gappy)
            coded, names = pd.get_dummies(gappy, dtype=float), list(network.continuous)
            theirs = pd.DataFrame(
                IterativeImputer(random_state=0).fit_transform(coded), columns=coded.columns
            )
            errors = [
                ((own[names].to_numpy(float) - whole[names]) / whole[names].std()).to_numpy()[
                    gappy[names].isna()
                ]
                for own in (network.impute(gappy).to_pandas(), theirs)
            ]
            (ours, peer), (our_size, peer_size) = (
                np.sqrt(np.mean(np.square(errors), 1)),
                np.abs(errors).mean(1),
            )
            print(
                f"{name}: RMSE {ours:.3f}, IterativeImputer {peer:.3f}; MAE {our_size:.3f}, {peer_size:.3f}"
            )


def wrong(options: argparse.Namespace) -> None:
    """With the network of the clean table, and with that of the damaged one."""
    for name in TABLES:
        clean, found = table(name), []
        network = learned(clean)
        for seed in range(options.repeats):
            rng, damaged = np.random.default_rng(seed), clean.copy()
            rows = rng.choice(len(clean), 20, replace=False)
            for row in rows:
                damaged.loc[row, rng.choice([v for v in network.continuous if clean.loc[row, v] > 0])] *= 10
            for own in (network, learned(damaged)):
                first = list(dict.fromkeys(cell.row for cell in own.surprises(damaged)[:2000]))[:25]
                found.append(len(set(first).intersection(rows)))
        print(
            f"{name}: of 20 among the first 25 rows, {found[::2]} if learned clean, {found[1::2]} if damaged"
        )


def support(_: argparse.Namespace) -> None:
    rows = table("credit")
    drawn = (network := learned(rows)).sample(20_000, seed=0).to_pandas()
    for name in network.continuous:
        real, ours = rows[name].dropna(), drawn[name].astype(float)
        outside = ((ours < 0) & (real >= 0).all()) | ((ours % 1 > 0) & (real % 1 == 0).all())
        print(f"{name}: {outside.sum()} outside; zeros {np.mean(ours == 0):.3f} for {np.mean(real == 0):.3f}")


def timed(options: argparse.Namespace) -> None:
    """On 20 columns of each kind. `predict` is of the column with the largest Markov blanket."""
    for kind in ("curved", "lopsided"):
        network = learned(pd.read_csv(SHARED / "data" / "kinds" / f"{kind}-40-0.csv").iloc[:, :20])
        target = max(network.dag.nodes, key=lambda node: len(network.dag.markov_blanket(node)))
        for count in (options.rows // 10, options.rows):
            rows, seconds = network.sample(count, seed=0).to_pandas(), {}
            for ask, arguments in ((network.predict, (rows, target)), (network.surprises, (rows,))):
                for _ in range(options.repeats):
                    start = time.process_time()
                    ask(*arguments)
                    seconds.setdefault(ask.__name__, []).append(time.process_time() - start)
            times = ", ".join(f"{name} {statistics.median(own):.2f} s" for name, own in seconds.items())
            print(f"{kind}, {len(network.dag.edges)} edges, {count:,} rows: {times}")


PARTS = {"intervals": intervals, "impute": impute, "wrong": wrong, "support": support, "time": timed}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--repeats", type=int, default=3)
    warnings.simplefilter("ignore")
    for part in (given := parser.parse_args()).parts:
        PARTS[part](given)
