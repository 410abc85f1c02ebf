"""Structural EM on ecoli70 with a fifth of its cells blanked, against learning from the complete rows.

python bench/gaussian_em.py [--seeds 3]
"""

import argparse
from pathlib import Path

import numpy as np
import pandas

import fastbn as bn

DATA = Path(__file__).resolve().parents[2] / "shared" / "data" / "numeric"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=3)
    table = pandas.read_csv(DATA / "ecoli70.csv")
    truth = bn.DAG(pandas.read_csv(DATA / "ecoli70.edges.csv").to_numpy(), table.columns)
    complete = bn.shd(bn.learn(table, continuous=True, model="linear", penalty=2, method="search"), truth)
    target = 2 * complete + 5
    print(f"complete rows: a distance of {complete}, so the target is {target}", flush=True)
    for seed in range(parser.parse_args().seeds):
        gappy = table.mask(np.random.default_rng(seed).random(table.shape) < 0.2)
        result = bn.learn(gappy, continuous=True, model="linear", penalty=2, missing="em")
        distance = bn.shd(result, truth)
        verdict = "met" if distance <= target else "MISSED"
        print(f"blanking {seed}: {distance}, in {result.seconds:.1f} s: {verdict}", flush=True)


if __name__ == "__main__":
    main()
