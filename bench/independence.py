"""Tests of independence, PC and FCI: speed and accuracy beside bnlearn and andrey, and error rates.

    python bench/independence.py speed       # about 5 minutes
    python bench/independence.py skeletons marks levels checks limits

Every tool runs on one thread, at the level 0.01, on a table that it has already read.
"""

import argparse
import csv
import multiprocessing
import os
import resource
import signal
import statistics
import subprocess
import sys
import time
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import islice, product
from pathlib import Path
from typing import Any

import numpy as np
from generators import simulated
from peers import _ONE_THREAD, SHARED, is_installed, main, verdict
from threadpoolctl import threadpool_limits

import fastbn as bn
from fastbn._data.read import as_dataset
from fastbn._graph.constraints import Constraints
from fastbn._graph.dag import topological_order
from fastbn._independence.fci import FCI
from fastbn._independence.pc import PC
from fastbn._independence.tests import Tests
from fastbn._runtime.workers import Workers

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from reference.independence import oracle

ALPHA = 0.01
TABLES = {name: f"sampled/{name}.csv" for name in ("alarm", "hepar2", "andes")}
TABLES |= {name: f"numeric/{name}.csv" for name in ("ecoli70", "arth150")}
KINDS = ("normal", "skewed", "heavy", "lopsided", "curved")
_SAMPLED = (("alarm", 500), ("alarm", 5000), ("insurance", 1000), ("child", 1000), ("ecoli70", 1000))
_GENERATED = ("polynomial", "rescaled", "laplace", "mixed")
_CUT_OFF = 6  # seconds, for andrey
_BNLEARN = """
suppressMessages(library(bnlearn))
given <- commandArgs(TRUE)
kind <- if (given[2] == "zf") "numeric" else "factor"
table <- read.csv(given[1], colClasses = kind, check.names = FALSE, na.strings = "")
options(warn = -1)
seconds <- system.time(found <- pc.stable(table, alpha = 0.01, test = given[2]))[["elapsed"]]
cat(seconds, t(arcs(found)))
"""


@cache
def read(name: str) -> bn.Dataset:
    return bn.read_data(SHARED / "data" / TABLES[name], continuous=TABLES[name].startswith("numeric"))


def true_dag(path: Path) -> bn.DAG:
    with path.with_suffix(".edges.csv").open() as edges, path.open() as table:
        return bn.DAG(list(csv.reader(edges))[1:], next(csv.reader(table)))


def bnlearn(name: str) -> tuple[float, set[frozenset[str]]]:
    test = "zf" if read(name).continuous else "mi"
    command = ["Rscript", "-", SHARED / "data" / TABLES[name], test]
    seconds, *ends = subprocess.check_output(
        command, input=_BNLEARN, text=True, env=os.environ | _ONE_THREAD
    ).split()
    return float(seconds), set(map(frozenset, zip(ends[::2], ends[1::2], strict=True)))


def andrey(search: str, data: bn.Dataset) -> Callable[[], Any]:
    import andrey

    table = data._table
    cells = np.transpose(list(table.numbers.values()) if table.numbers else table.codes).astype(float)
    return partial(
        getattr(andrey, search), cells, alpha=ALPHA, indep_test="fisherz" if table.numbers else "gsq"
    )


def median_seconds(run: Callable[[], float], repeats: int, patience: float) -> float:
    """A run that takes over `patience` seconds is not repeated."""
    times = [run()]
    while len(times) < repeats and times[0] < patience:
        times.append(run())
    return statistics.median(times)


def seconds_of(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def speed(options: argparse.Namespace) -> None:
    """PC at 20 times bnlearn's speed, and PC and FCI no slower than andrey's. Numbers get Fisher's z."""
    median = partial(median_seconds, repeats=options.repeats, patience=options.patience or 4)
    for name in filter(options.wants, TABLES):
        data, own = read(name), {"model": "linear", "threads": 1}
        calls = {"pc": partial(bn.learn, data, method="pc", **own), "fci": partial(bn.fci, data, **own)}
        for search, call in calls.items():
            call()
            ours = median(partial(seconds_of, call), repeats=2 * options.repeats + 1)
            line = f"  {name:8} {search:3} {ours:6.3f} s"
            if search == "pc" and is_installed("bnlearn"):
                theirs = median(lambda: bnlearn(name)[0])  # noqa: B023
                line += f"; bnlearn {theirs:.2f} s, {theirs / ours:.0f}x: {verdict(theirs >= 20 * ours)}"
            if is_installed("andrey"):
                theirs = andrey_seconds(search, name, options)
                line += f"; andrey {theirs:.3f} s" if theirs else f"; andrey over {_CUT_OFF} s"
                line += f": {verdict((theirs or _CUT_OFF) >= ours)}"
            print(line)


def andrey_seconds(search: str, name: str, options: argparse.Namespace) -> float | None:
    def give_up(*_: object) -> None:
        raise TimeoutError

    def run() -> float:
        signal.alarm(_CUT_OFF)
        try:
            return seconds_of(call)
        finally:
            signal.alarm(0)

    call = andrey(search, read(name))
    signal.signal(signal.SIGALRM, give_up)
    try:
        return median_seconds(run, options.repeats, 2)
    except TimeoutError:
        return None


def skeletons(options: argparse.Namespace) -> None:
    """With bnlearn's test, the same pairs as its pc.stable. Then the default test, against the truth."""
    for name in filter(options.wants, TABLES):
        table = read(name)._table
        with Workers(1) as workers:
            tests = Tests.of(table, "linear", workers, 1e9, is_plain=True)
            search = PC(tests, ALPHA, Constraints.checked(table.variables))
            search.separate(workers)
        ours, theirs = set(map(frozenset, search.oriented().dag.edges)), bnlearn(name)[1]
        print(f"  {name:8} {len(ours)} pairs, {len(ours ^ theirs)} differ: {verdict(ours == theirs)}", end="")
        true = true_dag(SHARED / "data" / TABLES[name]) if table.numbers else network(name).dag
        usual = bn.learn(read(name), method="pc", threads=1).dag
        pairs, found = (set(map(frozenset, dag.edges)) for dag in (true, usual))
        print(f"; wrong pairs: bnlearn {len(theirs ^ pairs)}, our default {len(found ^ pairs)}")


@cache
def network(name: str) -> bn.Network:
    if name != "ecoli70":
        return bn.load(SHARED / f"data/networks/{name}.bif")
    return bn.fit(true_dag(SHARED / "data" / TABLES[name]), read(name), model="linear")


def marks_of(pag: bn.PAG) -> dict[tuple[str, str], str]:
    found = {(edge.a, edge.b): edge.mark[-1] for edge in pag.edges}
    return found | {(edge.b, edge.a): edge.mark[0].replace("<", ">") for edge in pag.edges}


def true_marks(dag: bn.DAG, shown: list[str]) -> dict[tuple[str, str], str]:
    """By FCI on d-separation, which the tests hold to an enumeration."""
    search = FCI(oracle(dag, shown), 0.5, Constraints.checked(shown), {})
    with Workers(1) as workers:
        found = workers.run(lambda: (search.separate(workers), search.marks(workers))[1])
    return {(shown[a], shown[b]): mark for a, own in enumerate(found.at) for b, mark in own.items()}


def marks(options: argparse.Namespace) -> None:
    """With a tenth of the nodes hidden, fewer wrong marks than andrey's FCI. A wrong pair counts as two."""
    for name, rows in (("alarm", 5000), ("ecoli70", 1000)):
        wrong, dag = defaultdict(list), network(name).dag
        for seed in range(2 * options.repeats if options.wants(name) else 0):
            hidden = np.random.default_rng(seed).choice(dag.nodes, round(len(dag.nodes) / 10), replace=False)
            shown = [node for node in dag.nodes if node not in hidden]
            data = bn.read_data(network(name).sample(rows, seed=seed), columns=shown)
            answers = {"default": marks_of(bn.fci(data, threads=1))}
            if data.continuous:
                answers["linear"] = marks_of(bn.fci(data, model="linear", threads=1))
            ends, names = andrey("fci", data)().structure.to_numpy(), data.variables
            answers["andrey"] = {(names[a], names[b]): " ->o"[ends[b, a]] for b, a in np.argwhere(ends)}
            true = true_marks(dag, shown)
            for tool, own in answers.items():
                wrong[tool].append(sum(own.get(end) != true.get(end) for end in {*own, *true}))
        if wrong:
            print(f"  {name}: {dict(wrong)}: {verdict(sum(wrong['default']) < sum(wrong['andrey']))}")


def questions(dag: bn.DAG, random: np.random.Generator) -> Iterator[tuple[str, str, set[str], bool]]:
    """Each pair given the later one's other parents, and chance sets that part it; and if that holds."""
    order = topological_order(dag)
    for place, a in enumerate(order):
        for b in order[:place]:
            yield a, b, set(dag.parents(a)) - {b}, b not in dag.parents(a)
            others = [node for node in order if node not in (a, b)]
            for _ in range(1 if dag.d_separated(a, b) else 8):
                given = set(random.choice(others, random.integers(1, 4), replace=False).tolist())
                if dag.d_separated(a, b, given):
                    yield a, b, given, True


def rates(title: str, samples: list[tuple[object, bn.DAG]], **reading: object) -> None:
    """Beside the usual test of other programs: partial correlation, or G² with every cell counted."""
    found, random = defaultdict(list), np.random.default_rng(0)
    for data, dag in samples:
        table = as_dataset(data, **reading)
        with Workers(1) as workers:
            both = Tests.of(table, "flexible", workers, 1e9), Tests.of(table, "linear", workers, 1e9, True)
            place = both[0].names.index
            for a, b, given, holds in questions(dag, random):
                asked = place(a), list(map(place, given)), [place(b)], workers.flag
                found[holds].append([tests.outcomes(*asked)[0].p_value for tests in both])
    (level, other_level), (power, other_power) = (
        (np.array(found[own]) < 0.05).mean(axis=0) for own in (1, 0)
    )
    print(
        f"  {title:22} {len(found[True]):5,} trials: {level:.1%} (usual test {other_level:.1%}), at 0.001 "
        f"{(np.array(found[True])[:, 0] < 1e-3).mean():.2%}; power {power:.0%} ({other_power:.0%}): "
        + verdict(0.03 <= level <= 0.08)
    )


def sparse_labels(rows: int, seed: int) -> tuple[dict[str, np.ndarray], bn.DAG]:
    """Twelve labels of 2 to 6 uneven states, with two parents each on average."""
    random, cells, edges = np.random.default_rng(seed), {}, []
    for v in range(12):
        parents = [f"x{u}" for u in np.flatnonzero(random.random(v) < 4 / 11)]
        configurations = np.unique([cells[u] for u in parents] or [[0] * rows], axis=1, return_inverse=True)[
            1
        ]
        chances = random.dirichlet(np.ones(random.integers(2, 7)), rows)[configurations.ravel()]
        cells[f"x{v}"] = (random.random((rows, 1)) > chances.cumsum(axis=1)).sum(axis=1)
        edges += [(u, f"x{v}") for u in parents]
    return cells, bn.DAG(edges, cells)


def levels(options: argparse.Namespace) -> None:
    """True independences are rejected at 0.05 in 3 to 8% of trials. Power is that for each true edge."""
    for kind in filter(options.wants, KINDS):
        paths = sorted((SHARED / "data/kinds").glob(f"{kind}-*[0-9].csv"))
        rates(kind, [(path, true_dag(path)) for path in paths], continuous=True)
        first = [(bn.read_data(path).to_arrow()[:200], true_dag(path)) for path in paths]
        rates(f"{kind}, 200 rows", first, continuous=True)
    for rows in (50, 200, 1000) if options.wants("labels") else ():
        rates(f"labels, {rows} rows", [sparse_labels(rows, seed) for seed in range(20)], continuous=False)
    for kind in filter(
        options.wants, ("polynomial", "neural", "uneven", "counts", "zeros", "mixed", "typos")
    ):
        rates(f"generated {kind}", [simulated(kind, 12, 1000, seed) for seed in range(12)], continuous=True)


def checks(options: argparse.Namespace) -> None:
    """`check` passes the true DAG in 90% of samples, and rejects it in 90% without a strong edge."""

    def sampled(name: str, rows: int, seed: int) -> tuple[object, bn.DAG]:
        return network(name).sample(rows, seed=seed), network(name).dag

    sources = {f"{name} {rows}": partial(sampled, name, rows) for name, rows in _SAMPLED}
    sources |= {kind: partial(simulated, kind, 12, 1000) for kind in _GENERATED}
    for title, source in sources.items():
        passed, caught = [], []
        for seed in range(15 * options.repeats if options.wants(title.split()[0]) else 0):
            table, dag = source(seed)
            data = bn.read_data(table)
            edges = bn.edge_strength(dag, data, model="linear" if "ecoli" in title else "flexible").edges
            edge = edges[np.random.default_rng(seed).integers(len(edges) // 2)]
            wrong = bn.DAG(set(dag.edges) - {(edge.parent, edge.child)}, dag.nodes)
            passed.append(not bn.check(dag, data, threads=1).rejected)
            caught.append(bool(bn.check(wrong, data, threads=1).rejected))
        if passed:
            is_met = min(np.mean(passed), np.mean(caught)) >= 0.9
            print(
                f"  {title:14} of {len(passed)}: pass {sum(passed)}, catch {sum(caught)}:",
                verdict(is_met),
            )


def limits(options: argparse.Namespace) -> None:
    """A dense table of 200 columns keeps to its limits and says what was left untested, or is refused."""
    fresh = multiprocessing.get_context("forkserver")  # so that each run has a peak of its own
    with fresh.Pool(1, maxtasksperchild=1) as pool:
        for case in product(("flexible", "linear", "labels"), ("pc", "fci"), (3, 15), (60, 90)):
            print(pool.apply(limited, case))


def limited(kind: str, method: str, seconds: int, megabytes: int) -> str:
    warnings.simplefilter("ignore")
    random = np.random.default_rng(0)
    cells = random.normal(size=(200, 3)) @ random.normal(size=(3, 2000)) + random.normal(size=(200, 2000))
    table = {f"x{v}": own > 0 if kind == "labels" else own for v, own in enumerate(cells)}
    call = partial(
        bn.fci if method == "fci" else partial(bn.learn, method="pc"),
        model=kind.replace("labels", "linear"),
        time_limit=seconds,
        memory_limit=f"{megabytes}MB",
        threads=1,
    )
    call(dict(islice(table.items(), 5)))  # the imports are no part of the limit
    data = bn.read_data(table)
    start, before = time.perf_counter(), resident()
    try:
        note = next((note for note in call(data).notes if "untested" in note), "It finished.")
    except bn.LimitError as refusal:
        note = f"Refused: {refusal}"
    took, grown = time.perf_counter() - start, resident() - before
    kept = verdict(took < 1.1 * seconds and grown <= megabytes)
    return f"  {kind} {method}: {took:.2f} s of {seconds}, +{grown:.0f} MB of {megabytes}: {kept}. {note}"


def resident() -> float:
    """The process's peak so far, in MB."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    sections = (speed, skeletons, marks, levels, checks, limits)
    with threadpool_limits(1):
        main(__doc__, {section.__name__: section for section in sections})
