"""The time and the error of `effect`, on one thread.

    python bench/effect_time.py [wide] [nhefs] [--tables 10] [--rows 4800]

wide:   simulated tables with 50 covariates, curves and products, against least squares and against DoubleML's
        doubly robust estimate with scikit-learn's boosted trees and five folds
nhefs:  quitting on weight, with the nine covariates given, and with only their order
"""

import argparse
import statistics
import time

import numpy as np
from effect_coverage import KNOWN
from peers import SHARED, verdict
from threadpoolctl import threadpool_limits

import fastbn as bn

OPTIONS = {"values": (0, 1), "threads": 1}


def ours(table):
    return bn.effect(table, "x", "y", adjust_for=list(table)[:-2], **OPTIONS).estimate


def double_ml(table):
    import doubleml
    import pandas as pd
    from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

    learners = HistGradientBoostingRegressor(), HistGradientBoostingClassifier()
    return doubleml.DoubleMLIRM(doubleml.DoubleMLData(pd.DataFrame(table), "y", "x"), *learners).fit().coef[0]


def wide(given):
    tools = {"fastbn": ours, "least squares": KNOWN["least_squares"], "DoubleML": double_ml}
    errors, seconds = {}, {}
    for name, tool in tools.items():
        runs = []
        for number in range(given.tables):
            table, _, truth = KNOWN["wide"](np.random.default_rng([number, given.rows]), given.rows)
            start = time.perf_counter()
            runs.append((abs(tool(table) - truth), time.perf_counter() - start))
        errors[name], seconds[name] = np.mean(runs, axis=0)[0], np.median(runs, axis=0)[1]
        print(f"{name}: mean absolute error {errors[name]:.3f}, {seconds[name]:.2f} s", flush=True)
    print(
        f"at most half the error of least squares: {verdict(2 * errors['fastbn'] <= errors['least squares'])}"
    )
    is_ahead = all(own["fastbn"] <= own["DoubleML"] for own in (errors, seconds))
    print(f"no slower than DoubleML, at no worse error: {verdict(is_ahead)}")


def nhefs(_):
    path = SHARED / "data" / "numeric" / "nhefs.csv"
    before = bn.read_data(path).variables[:9]
    for way, most in (({"adjust_for": before}, 2), ({"tiers": [before, "qsmk", ["wt82_71", "death"]]}, 60)):
        runs = [bn.effect(path, "qsmk", "wt82_71", **way, **OPTIONS) for _ in range(3)]
        seconds = statistics.median(found.seconds for found in runs)
        print(
            f"{runs[0]!r}\nby {next(iter(way))}: {seconds:.2f} s, within {most} s: {verdict(seconds <= most)}"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sections", nargs="*", default=["wide", "nhefs"])
    parser.add_argument("--tables", type=int, default=10)
    parser.add_argument("--rows", type=int, default=4800)
    given = parser.parse_args()
    with threadpool_limits(1):
        for section in given.sections:
            {"wide": wide, "nhefs": nhefs}[section](given)


if __name__ == "__main__":
    main()
