"""Classes of rows: speed against poLCA and StepMix, the count that is found, and a million rows.

    python bench/classes.py speed [--rscript PATH]   # one thread each
    python bench/classes.py maxima [--seeds 20]
    python bench/classes.py counts [--seeds 4] [--kinds labels,gamma] [--rows 1000] [--blank 0.1] [--no-peers]
    python bench/classes.py large [--rows 1000000]

In `speed`, a peer runs one random start after another. Its time is that of all its starts, over the number
that came within 0.1 of our log-likelihood: the cost of one such. If none did, the ratio is a lower bound.
Ours is the whole call with its default starts, the median of three seeds. No clock includes reading a file.
"""

import argparse
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import fastbn as bn

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tests"))
from reference.class_tables import MAXIMA, PLAIN, RELATED, SKEWED, class_table  # noqa: E402

DATA = ROOT.parent / "shared" / "data"
NEAR, PEER_SECONDS = 0.1, 25
POLCA = """
suppressMessages(library(poLCA))
given <- commandArgs(TRUE)
table <- read.csv(given[1]) + 1
model <- as.formula(paste0("cbind(", paste(names(table), collapse = ","), ") ~ 1"))
set.seed(1)
spent <- 0
while (spent < as.numeric(given[3])) {
  seconds <- system.time(fit <- poLCA(model, table, nclass = as.integer(given[2]), na.rm = FALSE,
                                      verbose = FALSE, calc.se = FALSE, tol = 1e-4))[["elapsed"]]
  spent <- spent + seconds
  cat(seconds, sprintf("%.4f", fit$llik), "\\n")
}
"""


def polca(table, classes, rscript):
    """Each start's seconds and log-likelihood. Its tolerance is eased from 1e-10, which only helps it."""
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(path := Path(folder, "table.csv"), index=False)
        one_thread = {**os.environ, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        command = [rscript, "-e", POLCA, path, str(classes), str(PEER_SECONDS)]
        run = subprocess.run(command, capture_output=True, text=True, env=one_thread, check=True)
    return [tuple(map(float, line.split())) for line in run.stdout.splitlines()]


def stepmix(table, classes):
    """The same, with the same tolerance. It takes one for each row."""
    from stepmix import StepMix

    kind, runs = "binary_nan" if table.isna().any(axis=None) else "binary", []
    while sum(seconds for seconds, _ in runs) < PEER_SECONDS:
        quiet = {"verbose": 0, "progress_bar": 0, "abs_tol": 1e-4 / len(table)}
        model, started = (
            StepMix(classes, measurement=kind, random_state=len(runs), **quiet),
            time.perf_counter(),
        )
        model.fit(table.to_numpy(float))
        runs.append((time.perf_counter() - started, model.score(table.to_numpy(float)) * len(table)))
    return runs


def speed(arguments):
    whole = pd.read_csv(DATA / "real" / "nltcs.train.csv")
    gappy = whole.mask(np.random.default_rng(0).random(whole.shape) < 0.1)
    for name, table, classes in (("nltcs", whole, 6), ("nltcs with a tenth blank", gappy, 5)):
        times, totals = [], []
        for seed in range(3):
            started = time.perf_counter()
            totals.append(
                bn.cluster(table, classes=classes, within=False, threads=1, seed=seed).log_likelihood
            )
            times.append(time.perf_counter() - started)
        ours, goal = statistics.median(times), min(totals)
        print(f"{name}, {classes} classes: fastbn {ours:.3f} s to {goal:.3f}")
        peers = {"StepMix": stepmix(table, classes)}
        if arguments.rscript:
            peers["poLCA"] = polca(table, classes, arguments.rscript)
        for peer, runs in peers.items():
            hits = sum(total >= goal - NEAR for _, total in runs)
            each, bound = sum(seconds for seconds, _ in runs) / max(hits, 1), "" if hits else "over "
            best = max(total for _, total in runs)
            print(f"  {peer}: {hits} of {len(runs)} starts, best {best:.3f}", end="; ")
            print(f"{bound}{each:.1f} s, {each / ours:.0f}x", end="; ")
            print(f"at our 32 starts, {32 * statistics.mean(own for own, _ in runs) / ours:.0f}x")


def maxima(arguments):
    for (name, classes), best in MAXIMA.items():
        data = bn.read_data(DATA / f"{name}.csv")
        found = [
            bn.cluster(data, classes=classes, within=False, seed=seed)
            for seed in range(arguments.seeds or 20)
        ]
        hits = sum(own.log_likelihood >= best - 0.01 for own in found)
        print(f"{name}, {classes}: {hits} of {len(found)} seeds")


def peer_counts(table):
    """By BIC among 1 to 7 classes, with three starts. scikit-learn takes only whole tables of numbers."""
    from sklearn.mixture import GaussianMixture
    from stepmix import StepMix
    from stepmix.utils import get_mixed_descriptor

    frame, counts = pd.DataFrame(table), range(1, 8)
    labels = [name for name in frame if name[0] == "q"]
    frame[labels] = frame[labels].apply(lambda own: own.map({"a": 0, "b": 1, "c": 2})).astype(float)
    kinds = {"categorical_nan": labels, "gaussian_diag_nan": [name for name in frame if name not in labels]}
    cells, kinds = get_mixed_descriptor(frame, **{kind: names for kind, names in kinds.items() if names})
    quiet = {"n_init": 3, "random_state": 0, "verbose": 0}
    models = {
        "StepMix": [StepMix(k, measurement=kinds, abs_tol=1e-4, progress_bar=0, **quiet) for k in counts]
    }
    if not labels and not frame.isna().any(axis=None):
        for shape in ("diag", "full"):
            models[f"scikit-learn {shape}"] = [
                GaussianMixture(k, covariance_type=shape, **quiet) for k in counts
            ]
    return {peer: 1 + np.argmin([m.fit(cells).bic(cells) for m in own]) for peer, own in models.items()}


def counts(arguments):
    for kind in arguments.kinds.split(","):
        right, seeds = Counter(), range(arguments.first, arguments.first + (arguments.seeds or 4))
        for seed in seeds:
            for classes in range(1, 6):
                table = class_table(kind, classes, seed, arguments.rows or 1000, arguments.blank)[0]
                found = {"fastbn": bn.cluster(table).classes} | (
                    {} if arguments.no_peers else peer_counts(table)
                )
                right.update({name: int(count == classes) for name, count in found.items()})
        print(
            f"{kind}, right of {5 * len(seeds)}: " + ", ".join(f"{k} {n}" for k, n in right.items()),
            flush=True,
        )


def large(arguments):
    rng, rows = np.random.default_rng(0), arguments.rows or 1_000_000
    truth, tails = (
        rng.choice(5, rows, p=[0.3, 0.25, 0.2, 0.15, 0.1]),
        rng.dirichlet([2] * 4, (30, 5)).cumsum(2),
    )
    table = {
        f"q{j}": (rng.random((rows, 1)) > own[truth, :3]).sum(1, dtype=np.int8) for j, own in enumerate(tails)
    }
    for options in ({"classes": 5, "within": False}, {"classes": 5}, {}):
        started, used = time.perf_counter(), time.process_time()
        found = bn.cluster(table, **options)
        seconds = f"{time.perf_counter() - started:.1f} s ({time.process_time() - used:.1f} s of CPU)"
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        print(f"{options}: {found} in {seconds}; peak so far {peak:.2f} GB", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("job", choices=["speed", "maxima", "counts", "large"])
    parser.add_argument("--rscript", default=shutil.which("Rscript"), help="an R that has poLCA")
    parser.add_argument("--seeds", type=int)
    parser.add_argument("--first", type=int, default=0, help="the first seed of the tables")
    parser.add_argument("--kinds", default=",".join(PLAIN + SKEWED + RELATED))
    parser.add_argument("--rows", type=int)
    parser.add_argument("--blank", type=float, default=0.0)
    parser.add_argument("--no-peers", action="store_true")
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        globals()[given.job](given)
