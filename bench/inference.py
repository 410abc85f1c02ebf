"""Exact queries and batch prediction on one thread, against pyAgrum and pgmpy.

    python bench/inference.py [--networks alarm,pigs] [--queries 30] [--rows 1000]

Every tool answers the same seeded questions, and the answers are compared. A peer's engine is built outside
the clock, and reused where that is its faster way.
"""

import argparse
import importlib.util
import logging
import os
import statistics
import time
import warnings
from pathlib import Path

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[variable] = "1"
if hasattr(os, "sched_setaffinity"):
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

import numpy as np  # noqa: E402

import fastbn as bn  # noqa: E402

NETWORKS = Path(__file__).resolve().parents[2] / "shared" / "data" / "networks"
OBSERVED = 5


def timed(function, *arguments):
    start = time.perf_counter()
    answer = function(*arguments)
    return time.perf_counter() - start, answer


def median_of_three(function, *arguments):
    return sorted((timed(function, *arguments) for _ in range(3)), key=lambda run: run[0])[1]


def questions(network, count):
    """Random targets and observed variables, with values from a sampled row, so that they are possible."""
    rng = np.random.default_rng(0)
    for row in network.sample(count, seed=0).to_arrow().to_pylist():
        target, *seen = map(str, rng.choice(network.dag.nodes, OBSERVED + 1, replace=False))
        yield target, {node: row[node] for node in seen}


def pyagrum_askers(path, network):
    import pyagrum

    pyagrum.setNumberOfThreads(1)
    theirs, states = pyagrum.loadBN(str(path)), network.states
    reused = pyagrum.LazyPropagation(theirs)

    def ask(inference, target, evidence):
        inference.setEvidence({node: states[node].index(label) for node, label in evidence.items()})
        inference.setTargets({target})
        return inference.posterior(target).tolist()

    return [lambda *question: ask(reused, *question), lambda *q: ask(pyagrum.LazyPropagation(theirs), *q)]


def pgmpy_model(path):
    from pgmpy.readwrite import BIFReader

    logging.getLogger("pgmpy").setLevel(logging.ERROR)
    return BIFReader(str(path)).get_model()


def pgmpy_askers(path, _):
    from pgmpy.inference import VariableElimination

    inference = VariableElimination(pgmpy_model(path))
    return [lambda target, evidence: inference.query([target], evidence, show_progress=False).values]


PEERS = {"pyagrum": (pyagrum_askers, 1), "pgmpy": (pgmpy_askers, 10)}


def run(ask, asked):
    """The median and mean seconds, and the answers. A question that runs out of memory is left out."""
    seconds, answers = [], {}
    for number, question in enumerate([asked[0], *asked]):
        try:
            elapsed, answer = timed(ask, *question)
        except MemoryError:
            continue
        if number:  # the first call is a warm-up
            seconds.append(elapsed)
            answers[number] = np.array(answer)
    return statistics.median(seconds), statistics.mean(seconds), answers


def bench_queries(name, count):
    path = NETWORKS / f"{name}.bif"
    network = bn.load(path)
    asked = list(questions(network, count))
    median, mean, ours = run(lambda target, seen: list(network.query(target, evidence=seen).values()), asked)
    print(f"{name}: median {median * 1e3:.3f} ms, mean {mean * 1e3:.3f} ms")
    for peer, (askers, target) in PEERS.items():
        if importlib.util.find_spec(peer):
            medians, means, answers = zip(*(run(ask, asked) for ask in askers(path, network)), strict=True)
            gap = max(np.abs(answer - ours[number]).max() for number, answer in answers[0].items())
            print(
                f"  {peer}: median {min(medians) / median:.1f}x ours, mean {min(means) / mean:.1f}x "
                f"(target {target}x); {len(answers[0])} of {count} answered, differing by at most {gap:.0e}"
            )


def bench_prediction(rows):
    path, target = NETWORKS / "alarm.bif", "HYPOVOLEMIA"
    network = bn.load(path)
    frame = network.sample(rows, seed=0).to_pandas().astype(str).drop(columns=target)
    network.predict(frame.head(), target)
    seconds, ours = median_of_three(network.predict, frame, target)
    print(f"predicting {rows:,} rows of alarm from a frame of text: {seconds * 1e3:.1f} ms")
    if importlib.util.find_spec("pgmpy"):
        model = pgmpy_model(path)
        theirs, answer = median_of_three(lambda: model.predict(frame, n_jobs=1))
        agreement = np.mean(answer[target].sort_index().to_numpy() == ours)
        print(f"  pgmpy: {theirs / seconds:.0f}x ours (target 100x); {agreement:.2%} of the labels agree")


def bench_gaps(rows):
    network = bn.load(NETWORKS / "insurance.bif")
    frame = network.sample(rows, seed=0).to_pandas()
    gappy = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.2)
    seconds, _ = median_of_three(network.impute, gappy)
    print(f"imputing a fifth of the cells in {rows:,} rows of insurance: {seconds * 1e3:.1f} ms")


def cap_memory():
    """So that a peer's poor elimination order raises MemoryError and does not end the run."""
    if importlib.util.find_spec("resource"):
        import resource

        import psutil

        limit = psutil.Process().memory_info().vms + min(psutil.virtual_memory().available // 2, 4 << 30)
        resource.setrlimit(resource.RLIMIT_AS, (limit, resource.getrlimit(resource.RLIMIT_AS)[1]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--networks", default="alarm,hepar2,andes,pigs,munin,link")
    parser.add_argument("--queries", type=int, default=30)
    parser.add_argument("--rows", type=int, default=1000)
    options = parser.parse_args()
    warnings.simplefilter("ignore", FutureWarning)
    bench_prediction(options.rows)
    bench_gaps(options.rows)
    cap_memory()
    for network_name in options.networks.split(","):
        bench_queries(network_name, options.queries)
