"""Structural EM against bnlearn's structural.em (tabu, 5 iterations), on one thread each.

    python bench/em.py [--tables child,insurance] [--seeds 3] [--no-peer] [--sampled alarm,sachs]

A distance is the Hamming distance to the true network's equivalence class. It is set beside the one that
the search reaches on 5,000 complete rows. `--sampled` draws a new table of each network for each seed, and
blanks a fifth of its cells. bnlearn is run if `Rscript` is on the path; its clock leaves out reading.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import time
from pathlib import Path

import numpy as np

import fastbn as bn

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
ROWS, BLANK_SHARE = 5000, 0.2
BNLEARN = """
suppressMessages(library(bnlearn))
table <- read.csv(commandArgs(TRUE)[1], colClasses = "factor", na.strings = "", check.names = FALSE)
seconds <- system.time(dag <- structural.em(table, maximize = "tabu", max.iter = 5))[["elapsed"]]
cat(seconds, modelstring(dag), sep = "\\n")
"""


def bnlearn(path):
    """Its seconds and its DAG, or None if it cannot be run."""
    if shutil.which("Rscript") is None:
        return None
    one_thread = {**os.environ, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    run = subprocess.run(["Rscript", "-e", BNLEARN, path], capture_output=True, text=True, env=one_thread)
    if run.returncode:
        print(f"  bnlearn failed: {run.stderr.strip()}")
        return None
    seconds, text = run.stdout.split()
    return float(seconds), bn.DAG.from_modelstring(text)


def complete_distance(table, truth):
    return bn.shd(bn.learn(table, method="search", threads=1).dag, truth)


def ours(table, truth, seed):
    start = time.perf_counter()
    result = bn.learn(table, missing="em", method="search", seed=seed, threads=1)
    return time.perf_counter() - start, bn.shd(result.dag, truth)


def stored(name, seeds, with_peer):
    truth, path = bn.load(DATA / "networks" / f"{name}.bif").dag, DATA / "sampled" / f"{name}-gaps.csv"
    complete = complete_distance(bn.read_data(DATA / "sampled" / f"{name}.csv").to_arrow()[:ROWS], truth)
    seconds, distances = zip(*(ours(path, truth, seed) for seed in range(seeds)), strict=True)
    print(f"{path.name}: distances {list(distances)} (target: at most {complete} + 5)")
    print(f"  fastbn {statistics.median(seconds):.1f} s, the median of {seeds} seeds", flush=True)
    if with_peer and all(runs := [bnlearn(path) for _ in range(seeds)]):
        peer = sorted(runs, key=lambda run: run[0])[seeds // 2]
        ratio = peer[0] / statistics.median(seconds)
        print(f"  bnlearn {peer[0]:.1f} s, distance {bn.shd(peer[1], truth)}: {ratio:.1f}x (target: 10x)")


def sampled(name, seeds):
    network = bn.load(DATA / "networks" / f"{name}.bif")
    for seed in range(seeds):
        table, random = network.sample(ROWS, seed=seed).to_arrow(), np.random.default_rng([seed, 1])
        columns = table.to_pydict().items()
        blanked = {v: np.where(random.random(ROWS) < BLANK_SHARE, "", cells) for v, cells in columns}
        seconds, distance = ours(blanked, network.dag, seed)
        complete = complete_distance(table, network.dag)
        print(
            f"{name}, sample {seed}: distance {distance}, without gaps {complete}; {seconds:.1f} s",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--tables", default="child,insurance")
    parser.add_argument("--sampled", default="")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--no-peer", action="store_true")
    options = parser.parse_args()
    for name in filter(None, options.tables.split(",")):
        stored(name, options.seeds, not options.no_peer)
    for name in filter(None, options.sampled.split(",")):
        sampled(name, options.seeds)


if __name__ == "__main__":
    main()
