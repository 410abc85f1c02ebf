"""How often the 95% intervals of `effect` hold the true effect, over simulated tables.

    python bench/effect_coverage.py [given] [hard] [learned] [unaided] [--tables 500] [--rows 500]

given:    six kinds of table, with the covariates as `adjust_for`
hard:     skewed outcomes, poor overlap and weak edges, in the same way
learned:  the six kinds, with only the order of events as `tiers`
unaided:  the six kinds, with nothing known

The tables and their true effects are those of tests/reference/effects.py.
"""

import argparse
import runpy
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from peers import verdict

import fastbn as bn

KNOWN = runpy.run_path(str(Path(__file__).resolve().parents[1] / "tests" / "reference" / "effects.py"))
SECTIONS = {
    "given": ("SIX_KINDS", {"adjust_for": KNOWN["COVARIATES"]}, (0.92, 0.98)),
    "hard": ("HARD_KINDS", {"adjust_for": KNOWN["COVARIATES"]}, (0.92, 0.98)),
    "learned": ("SIX_KINDS", {"tiers": KNOWN["TIERS"]}, (0.9, 1)),
    "unaided": ("SIX_KINDS", {}, (0.9, 1)),
}


def trial(kind, rows, options, number):
    table, question, truth = KNOWN[kind](np.random.default_rng([number, rows, *kind.encode()]), rows)
    found = bn.effect(table, "x", "y", **question, **options, threads=1)
    low, high = found.interval
    return low <= truth <= high, low <= found.estimate <= high, found.estimate - truth, high - low


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sections", nargs="*", default=list(SECTIONS))
    parser.add_argument("--tables", type=int, default=500)
    parser.add_argument("--rows", type=int, default=500)
    parser.add_argument("--replicates", type=int, default=200)
    parser.add_argument("--processes", type=int)
    given = parser.parse_args()
    with ProcessPoolExecutor(given.processes) as pool:
        for section in given.sections:
            kinds, options, (least, most) = SECTIONS[section]
            print(f"{section}: {given.tables} tables of {given.rows:,} rows; {least:.0%} to {most:.0%}")
            for kind in (own.__name__ for own in KNOWN[kinds]):
                run = partial(trial, kind, given.rows, options | {"replicates": given.replicates})
                held, inside, bias, width = np.mean(list(pool.map(run, range(given.tables))), axis=0)
                print(
                    f"  {kind:17} {held:.1%} hold the truth, {inside:.0%} the estimate; bias {bias:+.3f}, "
                    f"width {width:.2f}: {verdict(least <= held <= most and inside == 1)}",
                    flush=True,
                )


if __name__ == "__main__":
    main()
