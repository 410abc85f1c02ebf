"""Predicting one column of arth150 on one thread, against pgmpy's linear Gaussian network.

    python bench/gaussian.py [--targets 10] [--repeats 9]

Both tools fit the true DAG to the same rows and get the same pandas frame. Their answers differ a
little, as pgmpy's variances are the unbiased ones. The targets are the node with the largest Markov blanket
and others drawn at random.
"""

import argparse
import os
import statistics
import time
import warnings
from functools import partial
from pathlib import Path

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[variable] = "1"

import numpy as np  # noqa: E402
import pandas as pd  # noqa: E402
from pgmpy.models import LinearGaussianBayesianNetwork  # noqa: E402

import fastbn as bn  # noqa: E402

NUMERIC = Path(__file__).resolve().parents[2] / "shared" / "data" / "numeric"


def median_seconds(function, repeats):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--targets", type=int, default=10)
    parser.add_argument("--repeats", type=int, default=9)
    options = parser.parse_args()

    frame = pd.read_csv(next(NUMERIC.glob("arth150.csv*")))
    edges = pd.read_csv(NUMERIC / "arth150.edges.csv", dtype=str).to_numpy()[:, :2].tolist()
    ours = bn.fit(bn.DAG(edges, frame.columns), frame, continuous=True)
    theirs = LinearGaussianBayesianNetwork(edges)
    theirs.add_nodes_from(frame.columns)
    theirs.fit(frame)
    many = ours.sample(100_000, seed=0).to_pandas()

    widest = max(frame.columns, key=lambda node: len(ours.dag.markov_blanket(node)))
    targets = [widest, *np.random.default_rng(0).choice(frame.columns, options.targets - 1, replace=False)]
    ratios, growths = [], []
    print("target  blanket  fastbn ms  pgmpy ms  ratio  100,000 rows ms  largest difference")
    for target in targets:
        rows, more = frame.drop(columns=target), many.drop(columns=target)
        small, peer, large = (
            median_seconds(call, options.repeats)
            for call in (
                partial(ours.predict, rows, target),
                partial(theirs.predict, rows),
                partial(ours.predict, more, target),
            )
        )
        apart = np.abs(ours.predict(rows, target) - theirs.predict(rows)[target]).max()
        ratios.append(peer / small)
        growths.append(large / len(more) / (small / len(rows)))
        print(
            f"{target:>6}  {len(ours.dag.markov_blanket(target)):7}  {1e3 * small:9.3f}  {1e3 * peer:8.2f}  "
            f"{peer / small:5.0f}  {1e3 * large:15.1f}  {apart:18.1e}"
        )
    print(
        f"1,000 rows: median {statistics.median(ratios):.0f}x, least {min(ratios):.0f}x (target: 20x or more)"
    )
    print(
        f"cost a row at 100,000 rows over that at 1,000: {statistics.median(growths):.2f} (target: 1 or less)"
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore", bn.Note)
    main()
