"""What the benchmarks of learning share: the reference tables, and each tool timed in a process of its own.

Every tool learns with BIC on one thread, from a table that it has already read.
"""

import argparse
import csv
import importlib.util
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from operator import attrgetter, itemgetter
from pathlib import Path

import fastbn as bn

SHARED = Path(__file__).resolve().parents[2] / "shared"
CLOSE = 1e-3  # scores this near are equal
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_BNLEARN = """
suppressMessages(library(bnlearn))
given <- commandArgs(TRUE)
table <- read.csv(given[2], colClasses = "factor", check.names = FALSE)
cat("ready\n"); flush(stdout())
seconds <- system.time(found <- get(given[1])(table, score = "bic"))[["elapsed"]]
cat(seconds, t(arcs(found)), "\n")
"""


LABELS = {"continuous": False, "na_values": []}  # as the reference values read a table


@dataclass(frozen=True)
class Run:
    seconds: float
    score: float
    dag: bn.DAG


def reference(name: str) -> list[dict[str, str]]:
    with (SHARED / "reference" / name).open() as file:
        return list(csv.DictReader(file))


def stem(table: str) -> str:
    return Path(table).name.removesuffix(".csv").removesuffix(".train")


@cache
def read(table: str) -> bn.Dataset:
    return bn.read_data(SHARED / "data" / table, **LABELS, drop=["animal"] if stem(table) == "zoo" else None)


def sampled(name: str, rows: int, seed: int) -> bn.Dataset:
    """From a standard network, with only the states that occur."""
    table = bn.load(SHARED / f"data/networks/{name}.bif").sample(rows, seed=seed).to_arrow()
    return bn.read_data({name: table[name].cast("string") for name in table.column_names}, **LABELS)


def verdict(is_met: bool) -> str:
    return "met" if is_met else "MISSED"


def timed(data: object, repeats: int = 1, **options: object) -> tuple[float, bn.Result]:
    """The run of `learn` with the median wall time, on one thread unless told otherwise."""
    runs = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = bn.learn(data, **{"threads": 1, **options})
        runs.append((time.perf_counter() - start, result))
    return sorted(runs, key=itemgetter(0))[repeats // 2]


def in_child(path: Path, baseline: Path | None = None, **options: object) -> dict:
    """`learn` by BIC in a new process: its seconds, claims and peak bytes, the table's included.

    With `baseline`, it is that of the built source tree there.
    """
    tree = {} if baseline is None else {"PYTHONPATH": str(baseline.resolve() / "src")}
    command = [sys.executable, __file__, "fastbn", str(path), json.dumps(options)]
    return json.loads(subprocess.check_output(command, env=os.environ | _ONE_THREAD | tree))


def median_runs(path: Path, repeats: int, *sides: dict) -> list[dict]:
    """The median run of each side, given as arguments of `in_child`. The sides take turns."""
    rounds = [[in_child(path, **side) for side in sides] for _ in range(repeats)]
    return [sorted(runs, key=itemgetter("seconds"))[repeats // 2] for runs in zip(*rounds, strict=True)]


@cache
def is_installed(peer: str) -> bool:
    package = peer.split()[0]
    if package != "bnlearn":
        return importlib.util.find_spec(package) is not None
    probe = ["Rscript", "-e", "library(bnlearn)"]
    return bool(shutil.which("Rscript")) and subprocess.run(probe, capture_output=True).returncode == 0


def run_peer(peer: str, data: bn.Dataset, patience: float, repeats: int) -> Run | None:
    """The peer's median run, scored by `bn.score`. None if it is absent or takes over `patience` seconds."""
    runs = []
    for _ in range(repeats):
        if (run := _run_peer_once(peer, data, patience)) is None:
            return None
        runs.append(run)
    return sorted(runs, key=attrgetter("seconds"))[repeats // 2]


def _run_peer_once(peer: str, data: bn.Dataset, patience: float) -> Run | None:
    import numpy as np
    import pyarrow as pa
    import pyarrow.csv

    if not is_installed(peer):
        print(f"    {peer}: not installed")
        return None
    # Plain names and labels, which every tool reads alike. bnlearn refuses constants, which add 0.
    names = {f"v{i}": name for i, name in enumerate(data.variables) if len(data.states[name]) > 1}
    table, columns = data.to_arrow(), {}
    for plain, name in names.items():
        labels = np.array([f"s{code}" for code in range(len(data.states[name]) + 1)])
        codes = table[name].combine_chunks().indices.fill_null(len(labels) - 1)
        columns[plain] = pa.array(labels).take(codes)
    with tempfile.TemporaryDirectory() as folder:
        path, script = Path(folder, "table.csv"), Path(folder, "learn.R")
        pyarrow.csv.write_csv(pa.table(columns), path)
        script.write_text(_BNLEARN)
        package, algorithm = peer.split()
        command = (
            ["Rscript", script, algorithm] if package == "bnlearn" else [sys.executable, __file__, package]
        )
        with subprocess.Popen(
            [*command, path], stdout=subprocess.PIPE, text=True, env=os.environ | _ONE_THREAD
        ) as child:
            try:
                child.stdout.readline()
                with ThreadPoolExecutor(1) as reader:
                    answer = reader.submit(child.stdout.read)
                    wait([answer], patience)
                    is_late = not answer.done()
                    child.kill()
            finally:
                child.kill()
    if is_late or not answer.result():
        print(f"    {peer}: {f'stopped after {patience:g} s' if is_late else 'failed'}")
        return None
    seconds, *ends = answer.result().split()
    dag = bn.DAG([(names[a], names[b]) for a, b in zip(ends[::2], ends[1::2], strict=True)], data.variables)
    return Run(float(seconds), bn.score(dag, data, score="bic"), dag)


def main(description: str, sections: dict[str, Callable[[argparse.Namespace], None]]) -> None:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(sections)}; by default, all")
    parser.add_argument("--tables", type=lambda text: text.split(","), help="only these, such as child,alarm")
    parser.add_argument("--patience", type=float, help="the seconds after which a slow run is stopped")
    parser.add_argument("--baseline", type=Path, help="a built source tree of the release to compare with")
    parser.add_argument("--repeats", type=int, default=3, help="runs, of which the median is taken")
    options = parser.parse_args()
    if unknown := set(options.sections) - set(sections):
        parser.error(f"there is no section {min(unknown)}")
    if not SHARED.is_dir():
        print("skipped, for want of the data")
        return
    options.wants = lambda table: options.tables is None or stem(table) in options.tables
    sys.stdout.reconfigure(line_buffering=True)
    bn.learn({"A": ["a", "b"] * 9, "B": ["a", "b"] * 9})  # imports are not timed
    for name in options.sections or sections:
        print(f"\n{name}: {sections[name].__doc__}")
        sections[name](options)


def _pgmpy(path: str) -> Callable[[], list[str]]:
    import pandas as pd
    from pgmpy.causal_discovery import HillClimbSearch

    frame = pd.read_csv(path, dtype="category")
    search = HillClimbSearch(scoring_method="bic-d", return_type="dag", show_progress=False)
    return lambda: [node for edge in search.fit(frame).causal_graph_.edges() for node in edge]


def _child(tool: str, path: str, options: str = "{}") -> None:
    if tool == "fastbn":
        import resource

        # Imports are not timed. The last two are for a baseline.
        for module in ("fastbn._search.exact.cuts.search", "scipy.sparse.csgraph", "highspy"):
            with suppress(ImportError):
                importlib.import_module(module)

        bn.learn({"A": ["a", "b"] * 9, "B": ["a", "b"] * 9})
        asked = json.loads(options)
        if not path.endswith(".jkl"):
            path, asked = bn.read_data(path, **LABELS), {"score": "bic", **asked}
        seconds, result = timed(path, **asked)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        if (status := Path("/proc/self/status")).exists():  # Linux's ru_maxrss starts at the parent's size
            peak = 1024 * int(status.read_text().split("VmHWM:")[1].split()[0])
        facts = ("score", "optimal", "upper_bound", "proved_max_parents", "notes")
        print(
            json.dumps({"seconds": seconds, "bytes": peak, **{name: getattr(result, name) for name in facts}})
        )
        return
    learn = _pgmpy(path)
    print("ready", flush=True)
    start = time.perf_counter()
    ends = learn()
    print(time.perf_counter() - start, *ends, flush=True)
    os._exit(0)  # a slow shutdown must not count against the peer's patience


if __name__ == "__main__":
    _child(*sys.argv[1:])
