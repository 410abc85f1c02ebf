"""Learning continuous and mixed tables, beside FLOP, andrey and bnlearn. Reading is excluded.

python bench/continuous.py [SECTION...] [--tables ecoli70,arth150]
"""

import csv
import json
import statistics
import subprocess
import sys
import tempfile
import time
from argparse import Namespace
from functools import partial
from pathlib import Path

import numpy as np
from generators import dense
from peers import CLOSE, SHARED, main, reference, stem, verdict
from threadpoolctl import threadpool_limits

import fastbn as bn
from fastbn._graph.orientation import representative

_TAIL = 1  # andrey's mark at the start of an edge
_TABU = """
suppressMessages(library(bnlearn))
given <- commandArgs(TRUE)
table <- read.csv(given[1], stringsAsFactors = TRUE, check.names = FALSE)
seconds <- system.time(found <- tabu(table, k = as.numeric(given[2]) * log(nrow(table)) / 2))[["elapsed"]]
cat(seconds, t(arcs(found)), sep = "\n")
"""
_BIC = {"score": "bic", "model": "linear"}
_MEASURED = """
import json, sys, time
import fastbn as bn
data = bn.read_data(sys.argv[1], continuous=True)
start = time.perf_counter()
result = bn.learn(data, score="bic", model="linear")
peak = 1024 * int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
print(json.dumps([time.perf_counter() - start, peak, result.score, result.optimal, result.notes]))
"""


def numbers(table: str, columns: int | None = None) -> bn.Dataset:
    with (path := SHARED / "data" / table).open() as file:
        names = next(csv.reader(file))[:columns]
    return bn.read_data(path, columns=names, continuous=names)


def matrix(data: bn.Dataset) -> np.ndarray:
    return np.ascontiguousarray(data.to_pandas().to_numpy())


def runs(call, count):
    """The median seconds of `call`, which is given the run's number, and its answers."""
    seconds, answers = [], []
    for number in range(count):
        with threadpool_limits(1):
            start = time.perf_counter()
            answers.append(call(number))
            seconds.append(time.perf_counter() - start)
    return statistics.median(seconds), answers


def dag_of(adjacent: np.ndarray, names: tuple[str, ...]) -> bn.DAG:
    """From a matrix in which an undirected edge goes both ways."""
    pairs = np.argwhere(adjacent).tolist()
    directed = tuple((names[a], names[b]) for a, b in pairs if not adjacent[b, a])
    undirected = tuple((names[a], names[b]) for a, b in pairs if adjacent[b, a] and a < b)
    return representative(bn.CPDAG(names, directed, undirected), names)


def tabu(data: bn.Dataset, penalty: float) -> tuple[float, bn.DAG]:
    with tempfile.TemporaryDirectory() as folder:
        data.save(table := Path(folder, "table.csv"))
        (script := Path(folder, "learn.R")).write_text(_TABU)
        output = subprocess.check_output(
            ["Rscript", script, table, str(penalty)], text=True, stderr=subprocess.DEVNULL
        )
    seconds, *ends = output.split()
    return float(seconds), bn.DAG(zip(ends[::2], ends[1::2], strict=True), data.variables)


def measured(path: Path) -> tuple[float, float, float, bool, list[str]]:
    """Linear BIC in a new process, three times: the median seconds, the peak bytes, and the claims."""
    found = [json.loads(subprocess.check_output([sys.executable, "-c", _MEASURED, path])) for _ in range(3)]
    return statistics.median(run[0] for run in found), max(run[1] for run in found), *found[0][2:]


def proofs(options: Namespace) -> None:
    """proofs with no cap (targets: 50x andrey.exact_search on 16 columns; 25 columns within 2 GB)"""
    import andrey

    data = numbers("numeric/chickenpox.csv", 16)
    ours, (result, *_) = runs(lambda _: bn.learn(data, **_BIC, threads=1), 5)
    values = matrix(data)
    theirs, (found, *_) = runs(
        lambda _: andrey.exact_search(values, score_func="local_score_BIC_from_cov"), 3
    )
    shortfall = result.score - bn.score(
        dag_of(found.structure.to_numpy() == _TAIL, data.variables), data, **_BIC
    )
    is_met = result.optimal and shortfall > -CLOSE and theirs > 50 * ours
    print(f"  16 of chickenpox: {ours:.3f} s against {theirs:.2f} s, {theirs / ours:.0f}x: {verdict(is_met)}")
    known = {row["table"]: float(row["optimum"]) for row in reference("numeric_optima.csv")}
    for table in filter(
        options.wants, ["numeric/chickenpox.csv", "numeric/random-20.csv", "numeric/random-25.csv"]
    ):
        seconds, peak, score, optimal, _ = measured(SHARED / "data" / table)
        is_met = optimal and abs(score - known[table]) < CLOSE and peak < 2e9
        print(f"  {stem(table)}: {seconds:.2f} s, {peak / 1e6:.0f} MB: {verdict(is_met)}")


def soonest(
    data: bn.Dataset, score: float, allowed: float, repeats: int, **options: object
) -> tuple[float, float]:
    """The median score and seconds of some seeds, in the least halving of `allowed` that reaches `score`."""
    for limit in allowed / 2.0 ** np.arange(3, -1, -1):
        search = partial(bn.learn, data, **_BIC, method="search", threads=1, time_limit=limit, **options)
        seconds, results = runs(lambda seed, search=search: search(seed=seed), repeats)
        if (best := statistics.median(result.score for result in results)) > score - CLOSE:
            break
    return best, seconds


def level(best: float, target: float, seconds: float, theirs: float, wanted: float) -> str:
    is_met = best > target - CLOSE and wanted * seconds <= theirs
    return f"ours {best - target:+.3f} in {seconds:.3f} s, {theirs / seconds:.1f}x: {verdict(is_met)}"


def race_flop(name: str, data: bn.Dataset, true: bn.DAG, repeats: int) -> None:
    import flopsearch

    flop = partial(flopsearch.flop, matrix(data), 2.0, restarts=2 if len(data.variables) > 110 else 20)
    theirs, graphs = runs(lambda _: flop(), repeats)
    score = partial(bn.score, data=data, **_BIC, penalty=2)
    dag = sorted((dag_of(graph, data.variables) for graph in graphs), key=score)[repeats // 2]
    best, seconds = soonest(data, score(dag), 0.23 * theirs, repeats, penalty=2)
    ours = level(best, score(dag), seconds, theirs, 4)
    print(f"  {name}: FLOP {theirs:.2f} s, SHD {bn.shd(dag, true)}; {ours}")


def search(options: Namespace) -> None:
    """penalty=2 on one thread (target: FLOP's score in a quarter of its time)"""
    rows = [*reference("numeric_best_known.csv"), {"table": "numeric/random-120.csv"}]
    for row in filter(lambda row: options.wants(row["table"]), rows):
        race_flop(stem(row["table"]), data := numbers(row["table"]), truth(row, data), options.repeats)


def fresh(options: Namespace) -> None:
    """the same, on 1,000 rows of random networks"""
    shapes = (60, 4), (60, 8), (100, 4), (120, 8), (150, 5), (150, 6), (200, 4), (300, 6)
    for seed, (columns, parents) in enumerate(shapes, 100):
        cells, true = dense(columns, parents, 1000, seed)
        name = f"{columns} columns, {parents} parents a node"
        race_flop(name, bn.read_data(cells, continuous=True), true, options.repeats)


def truth(row: dict[str, str], data: bn.Dataset) -> bn.DAG:
    with (SHARED / "data" / row["table"].replace(".csv", ".edges.csv")).open() as file:
        return bn.DAG(list(csv.reader(file))[1:], data.variables)


def distances(options: Namespace) -> None:
    """penalty=2: the best known score, and each tool's distance to the true class"""
    import andrey

    for row in filter(lambda row: options.wants(row["table"]), reference("numeric_best_known.csv")):
        data = numbers(row["table"])
        result, true = bn.learn(data, **_BIC, penalty=2), truth(row, data)
        gain = result.score - float(row["best_known_bic"])
        boss = andrey.boss(matrix(data), score_func="local_score_BIC_from_cov", lambda_value=2.0, seed=0)
        print(
            f"{stem(row['table'])}: {gain:+.3f} from the best known: {verdict(gain > -CLOSE)}; SHD "
            f"{bn.shd(result, true)}, BOSS "
            f"{bn.shd(dag_of(boss.structure.to_numpy() == _TAIL, data.variables), true)}, bnlearn tabu "
            f"{bn.shd(tabu(data, 2)[1], true)}"
        )


def simulated(variables: int, rows: int, discrete_every: int | None) -> dict[str, np.ndarray]:
    """A conditional Gaussian network, with up to 2 discrete and 3 continuous parents a node."""
    random = np.random.default_rng(0)
    discrete, continuous = {}, {}
    for v in range(variables):
        configuration = np.zeros(rows, int)
        for name in random.permutation(list(discrete))[: random.integers(3)]:
            configuration = 3 * configuration + discrete[name]
        if discrete_every and v % discrete_every == 0:
            shares = random.dirichlet(np.full(random.integers(2, 4), 2), 9).cumsum(axis=1)[:, :-1]
            discrete[f"d{v}"] = (random.random((rows, 1)) > shares[configuration]).sum(axis=1)
            continue
        column = random.normal(size=9)[configuration] + random.normal(size=rows)
        for name in random.permutation(list(continuous))[: random.integers(4)]:
            column += random.normal(size=9)[configuration] * continuous[name]
        continuous[f"c{v}"] = column / column.std()
    return {name: np.array(list("abc"))[codes] for name, codes in discrete.items()} | continuous


def mixed(options: Namespace) -> None:
    """50 columns, half of them discrete, and 10,000 rows (target: tabu's network in a tenth of its time)"""
    data = bn.read_data(simulated(50, 10_000, 2), continuous=True)
    theirs, dag = sorted((tabu(data, 1) for _ in range(3)), key=lambda run: run[0])[1]
    target = bn.score(dag, data, **_BIC)
    best, seconds = soonest(data, target, 0.09 * theirs, options.repeats)
    print(f"  tabu {target:.1f} in {theirs:.1f} s; {level(best, target, seconds, theirs, 10)}")


def wide(options: Namespace) -> None:
    """1,000 columns and 1,000 rows (target: finished within 60 s and 2 GB)"""
    with tempfile.TemporaryDirectory() as folder:
        bn.read_data(simulated(1000, 1000, None), continuous=True).save(path := Path(folder, "wide.csv"))
        seconds, peak, _, _, notes = measured(path)
    is_met = (
        seconds < 60
        and peak < 2e9
        and not any("time limit of" in note and "Stopped" in note for note in notes)
    )
    print(f"  {seconds:.1f} s, {peak / 1e6:.0f} MB: {verdict(is_met)}")


if __name__ == "__main__":
    main(__doc__, {section.__name__: section for section in (proofs, search, fresh, distances, mixed, wide)})
