"""Everyday calls beside an earlier release, on one thread. None should be more than 10% slower.

    python bench/release.py TREE [--repeats 3] [--only study,read]

TREE is a built source tree of that release. The two take turns, each in a new process, and each figure is the
median over those processes of a call's least time.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import timeit
import warnings
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[1]
DATA = PROJECT.parent / "shared/data"
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def workloads():
    import fastbn as bn
    from fastbn.experiment import run

    zoo, child, alarm, water = (
        bn.read_data(DATA / f"{name}.csv")
        for name in ("real/zoo", "sampled/child", "sampled/alarm", "sampled/water")
    )
    coronary, nltcs = (bn.read_data(DATA / f"real/{name}.csv") for name in ("coronary", "nltcs.train"))
    gaps = bn.read_data(DATA / "sampled/child-gaps.csv", missing="em")
    network = bn.load(DATA / "networks/alarm.bif")
    rows, evidence = network.sample(20_000, seed=0), {"BP": "LOW", "CVP": "HIGH", "HR": "HIGH"}
    command = [sys.executable, "-m", "fastbn", "learn", DATA / "real/coronary.csv"]
    bic = {"score": "bic", "threads": 1}
    return {
        "study": lambda: run(threads=1),
        "read": lambda: bn.read_data(DATA / "sampled/hailfinder.csv"),
        "load": lambda: bn.load(DATA / "networks/munin.bif"),
        "1000 queries": lambda: [network.query("LVFAILURE", evidence=evidence) for _ in range(1000)],
        "predict": lambda: network.predict(rows, "LVFAILURE"),
        "command": lambda: subprocess.run(command, capture_output=True, check=True),
        "prove coronary": lambda: bn.learn(coronary, **bic),
        "prove zoo": lambda: bn.learn(zoo, **bic),
        "prove nltcs": lambda: bn.learn(nltcs, **bic),
        "prove child": lambda: bn.learn(child, **bic),
        "prove water": lambda: bn.learn(water, max_parents=4, **bic),
        "search alarm": lambda: bn.learn(alarm, method="search", **bic),
        "score file": lambda: bn.learn(next(DATA.glob("parent-sets/child*")), threads=1),
        "bootstrap": lambda: bn.edge_confidence(alarm, replicates=20, threads=1),
        "posterior": lambda: bn.edge_confidence(nltcs, method="posterior", threads=1),
        "compare": lambda: bn.compare_scores(coronary, threads=1),
        "em": lambda: bn.learn(gaps, **bic),
    }


def least_seconds(call) -> float:
    """Quick calls are repeated, for about half a second."""
    seconds: list[float] = []
    while sum(seconds) < 0.5:
        seconds.append(timeit.timeit(call, "gc.enable()", number=1))
    return min(seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tree", type=Path, nargs="?")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only", default="")
    options = parser.parse_args()
    if options.tree is None:
        warnings.simplefilter("ignore")
        wanted = {
            name: call for name, call in workloads().items() if name in (options.only or name).split(",")
        }
        print(json.dumps({name: least_seconds(call) for name, call in wanted.items()}))
        return
    runs: dict[Path, list[dict[str, float]]] = {options.tree: [], PROJECT: []}
    for _ in range(options.repeats):
        for tree, own in runs.items():
            settings = os.environ | _ONE_THREAD | {"PYTHONPATH": str(tree / "src")}
            own.append(
                json.loads(
                    subprocess.check_output([sys.executable, __file__, "--only", options.only], env=settings)
                )
            )
    for name in runs[PROJECT][0]:
        before, now = (statistics.median(run[name] for run in own) for own in runs.values())
        verdict = "met" if now <= 1.1 * before else "MISSED"
        print(f"{name}: {now:.4f} s against {before:.4f} s, {now / before:.2f}: {verdict}")


if __name__ == "__main__":
    main()
