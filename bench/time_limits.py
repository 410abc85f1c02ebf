"""How far each long call passes time_limit=1, on tables that have already been read.

    python bench/time_limits.py [--runs 3] [--scale 1]

A call that refuses with a LimitError, because nothing was finished, must be on time too.
"""

import argparse
import statistics
import time
from contextlib import suppress
from functools import partial

import numpy as np

import fastbn as bn
from fastbn._runtime.errors import LimitError

LIMIT, TARGET = 1, 1


def tables(rows, columns):
    """A chain of columns of three states; and the same with a tenth of its cells unknown."""
    rng = np.random.default_rng(0)
    codes = np.cumsum(rng.random((columns, rows)) < 0.3, axis=0, dtype=np.int16) % 3
    gappy = np.where(rng.random(codes.shape) < 0.1, np.float32("nan"), codes)
    return bn.read_data(codes.T), bn.read_data(gappy.T, missing="em")


def overrun(call):
    started = time.perf_counter()
    with suppress(LimitError):
        call(time_limit=LIMIT)
    return time.perf_counter() - started - LIMIT


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--scale", type=float, default=1, help="of the long side of each table")
    given = parser.parse_args()
    for rows, columns in ((round(1_000_000 * given.scale), 30), (200, round(5000 * given.scale)), (5000, 30)):
        whole, gappy = tables(rows, columns)
        calls = {
            "learn": partial(bn.learn, whole),
            "compare_scores": partial(bn.compare_scores, whole),
            "edge_confidence": partial(bn.edge_confidence, whole),
            "EM": partial(bn.learn, gappy),
        }
        if rows >= 500:
            calls["compare_scores, 500 folds"] = partial(bn.compare_scores, whole, folds=500)
        for name, call in calls.items():
            late = statistics.median(overrun(call) for _ in range(given.runs))
            verdict = "met" if late <= TARGET else "MISSED"
            print(f"{rows:,} x {columns:,}, {name}: {late:+.2f} s (target {TARGET} s): {verdict}", flush=True)


if __name__ == "__main__":
    main()
