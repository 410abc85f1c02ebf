"""Bootstrap edge confidence against bnlearn's boot.strength with hc, one thread each.

    python bench/confidence.py [--table alarm] [--replicates 200]

Both tools start from a table that they have already read. The same seed is then run on two threads and on a
local Dask cluster, and the exact posterior is timed on nltcs.
"""

import argparse
import importlib.util
import os
import shutil
import subprocess
from pathlib import Path

import fastbn as bn

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
TARGET = 10

# bnlearn's averaged network may have undirected arcs, so its own shd judges both tools.
BNLEARN = """
suppressMessages(library(bnlearn))
given <- commandArgs(TRUE)
table <- read.csv(given[1], colClasses = "factor", check.names = FALSE)
seconds <- c()
for (run in 1:3) {
  set.seed(0)
  clock <- system.time(found <- boot.strength(table, R = as.integer(given[2]), algorithm = "hc"))
  seconds <- c(seconds, clock[["elapsed"]])
}
networks <- list(model2network(given[4]), averaged.network(found, 0.5), averaged.network(found))
cat(median(seconds), sapply(networks, shd, true = model2network(given[3])))
"""


def verdict(is_met):
    return "met" if is_met else "MISSED"


def median_of_three(data, **options):
    return sorted((bn.edge_confidence(data, **options) for _ in range(3)), key=lambda run: run.seconds)[1]


def against_bnlearn(path, ours, truth):
    arguments = [str(path), str(ours.replicates), truth.modelstring(), ours.consensus().modelstring()]
    one_thread = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
    run = subprocess.run(
        ["Rscript", "-e", BNLEARN, *arguments], env=os.environ | one_thread, capture_output=True, text=True
    )
    if run.returncode:
        print(f"bnlearn did not run: {run.stderr.strip()}")
        return
    seconds, distance, at_half, at_own = map(float, run.stdout.split())
    ratio = seconds / ours.seconds
    print(f"bnlearn: {seconds:.1f} s, a ratio of {ratio:.1f} (target {TARGET}): {verdict(ratio >= TARGET)}")
    print(
        f"distance to the truth by bnlearn's shd: ours {distance:g}; bnlearn's {at_half:g} at a threshold of "
        f"0.5 and {at_own:g} at its own (target: no further): {verdict(distance <= min(at_half, at_own))}"
    )


def repeat(title, data, first, **options):
    again = median_of_three(data, replicates=first.replicates, **options)
    print(f"{title}: {again.seconds:.1f} s; the same numbers: {verdict(again.edges == first.edges)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--table", default="alarm")
    parser.add_argument("--replicates", type=int, default=200)
    given = parser.parse_args()
    path = DATA / "sampled" / f"{given.table}.csv"
    data, truth = bn.read_data(path), bn.load(DATA / "networks" / f"{given.table}.bif").dag

    ours = median_of_three(data, replicates=given.replicates, threads=1)
    distance = bn.shd(ours.consensus(), truth)
    print(
        f"{given.table}, {given.replicates} replicates, one thread: {ours.seconds:.1f} s; distance {distance}"
    )
    if shutil.which("Rscript"):
        against_bnlearn(path, ours, truth)
    else:
        print("bnlearn is skipped: Rscript is not on PATH")
    repeat("two threads", data, ours, threads=2)
    if importlib.util.find_spec("distributed"):
        from distributed import LocalCluster

        here = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
        with LocalCluster(n_workers=2, threads_per_worker=1, **here) as cluster:
            repeat("a Dask cluster of two processes", data, ours, scheduler=cluster.scheduler_address)
    else:
        print("the cluster is skipped: Dask is not installed")
    nltcs = bn.read_data(DATA / "real" / "nltcs.train.csv")
    seconds = median_of_three(nltcs, method="posterior", threads=1).seconds
    print(f"exact posterior of nltcs, {len(nltcs.variables)} variables, one thread: {seconds:.2f} s")


if __name__ == "__main__":
    main()
