"""`effect` against `edge_confidence` on alarm, with the same replicates and threads.

    python bench/effect_time.py [--replicates 200] [--runs 3]

The outcome has the most ancestors of any variable, and the cause is far above it, so most of each network is
fitted and queried.
"""

import argparse
import statistics
from pathlib import Path

import fastbn as bn

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
TARGET = 1.5


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--replicates", type=int, default=200)
    parser.add_argument("--runs", type=int, default=3)
    given = parser.parse_args()
    data = bn.read_data(DATA / "sampled" / "alarm.csv")
    question = {"values": data.states["VENTTUBE"][:2], "label": data.states["BP"][0]}
    pairs = []
    for _ in range(given.runs):
        found = bn.effect(data, "VENTTUBE", "BP", **question, replicates=given.replicates)
        pairs.append((found.seconds, bn.edge_confidence(data, replicates=given.replicates).seconds))
    ours, baseline = map(statistics.median, zip(*pairs, strict=True))
    print(found)
    print(
        f"effect {ours:.2f} s, edge_confidence {baseline:.2f} s: a ratio of {ours / baseline:.2f} "
        f"(target {TARGET}): {'met' if ours / baseline <= TARGET else 'MISSED'}"
    )


if __name__ == "__main__":
    main()
