"""Proofs of optimality, from the table to the proof, with reading excluded.

    python bench/proofs.py [SECTION...] [--tables child,alarm] [--patience 60]

A proof is given up after `--patience` seconds. GOBNILP's times are those of the reference file.
"""

import timeit
from argparse import Namespace

import numpy as np
from peers import CLOSE, SHARED, in_child, main, read, reference, run_peer, stem, timed, verdict

import fastbn as bn
from fastbn._scores.counting.counter import Counter
from fastbn._scores.definitions import Score

PATIENCE = 60
RACES = [
    ("real/nltcs.train.csv", "bnlearn tabu", 1),
    ("sampled/child.csv", "pgmpy hc", 2),
    ("sampled/child.csv", "bnlearn tabu", None),
    ("real/mushroom.csv", None, None),
]


def outcome(optimal: bool, score: float, known: float) -> str:
    is_right = optimal and abs(score - known) <= CLOSE
    claim = "proved" if optimal else "not proved"
    return f"{score:.4f}, {score - known:+.4f} from the reference, {claim}: {verdict(is_right)}"


def peers(options: Namespace) -> None:
    """a proof of BIC with no cap, against the peers' unproved searches, on one thread"""
    known = {row["table"]: float(row["best_known_bic"]) for row in reference("best_known.csv")}
    for table, peer, target in filter(lambda race: options.wants(race[0]), RACES):
        seconds, result = timed(read(table), 5, method="exact", time_limit=options.patience or PATIENCE)
        gain = result.score - known[table]
        is_met = result.optimal and gain >= -CLOSE
        print(f"  {stem(table)}: {seconds:.3f} s, {gain:+.4f} from the best known; proved: {verdict(is_met)}")
        if peer and (theirs := run_peer(peer, read(table), PATIENCE)):
            ratio = theirs.seconds / seconds
            aim = f"target {target}x: {verdict(is_met and ratio > target)}" if target else "no target"
            print(
                f"    {peer}: {theirs.seconds:.3f} s, {theirs.score - result.score:+.1f}: "
                f"{ratio:.2f}x ({aim})"
            )


def gobnilp(options: Namespace) -> None:
    """proofs under a cap, against GOBNILP and a C scorer (target: 2x on one thread; insurance in 2 GB)"""
    for row in reference("optima.csv"):
        if not row["peer_seconds"] or not options.wants(row["table"]):
            continue
        for threads in (1, 2):
            limits = {"max_parents": int(row["max_parents"]), "time_limit": options.patience or PATIENCE}
            run = in_child(SHARED / "data" / row["table"], method="exact", threads=threads, **limits)
            ratio = float(row["peer_seconds"]) / run["seconds"]
            print(
                f"  {stem(row['table'])}, threads={threads}: {run['seconds']:.2f} s, "
                f"{run['bytes'] / 1e6:,.0f} MB, {ratio:.1f}x ({verdict(run['optimal'] and ratio >= 2)}); "
                + outcome(run["optimal"], run["score"], float(row["optimum"]))
            )
            if not run["optimal"]:
                break


def optima(options: Namespace) -> None:
    """the other rows of optima.csv, on every core"""
    for row in reference("optima.csv"):
        if row["peer_seconds"] or not options.wants(row["table"]):
            continue
        data, scoring = SHARED / "data" / row["table"], {}
        if row["score"]:
            data, scoring = read(row["table"]), {"score": row["score"]}
        seconds, result = timed(
            data, method="exact", threads=None, time_limit=options.patience or PATIENCE, **scoring
        )
        name = f"{stem(row['table'])} {row['score']}".strip()
        print(f"  {name}: {seconds:.2f} s, {outcome(result.optimal, result.score, float(row['optimum']))}")


def rows(options: Namespace) -> None:
    """counting the same families in ten times the rows of alarm (target: at most 10x the time)"""
    network, times = bn.load(SHARED / "data/networks/alarm.bif"), []

    def count(data: bn.Dataset) -> None:
        counter = Counter(data, Score("bic"))
        counter.records.prepare(np.zeros(1, np.int32))
        everyone = range(len(counter.names))
        for child in everyone:
            for parent in range(child):
                counter.scorer.scores_with_one_more(child, [parent], sorted({*everyone} - {child, parent}))

    for size in (2_000, 20_000, 200_000):
        data = network.sample(size, seed=0)
        times.append(min(timeit.repeat(lambda data=data: count(data), number=1, repeat=3)))
        ratio = times[-1] / times[-2] if times[1:] else None
        print(
            f"  {size:,} rows: {times[-1]:.3f} s"
            + (f", {ratio:.1f}x ({verdict(ratio <= 10)})" if ratio else "")
        )


def bounds(options: Namespace) -> None:
    """a network and a bound within the time limit and 4 GB, on every core"""
    limit = options.patience or PATIENCE
    for table, cap in (
        ("sampled/win95pts.csv", {"max_parents": 3}),
        ("parent-sets/Diabetes_1000_1_2.jkl", {}),
    ):
        if not options.wants(table):
            continue
        run = in_child(SHARED / "data" / table, method="exact", threads=None, time_limit=limit, **cap)
        bound = run["upper_bound"]
        is_met = run["seconds"] <= max(1.1 * limit, limit + 0.1) and run["bytes"] < 4e9 and bound is not None
        gap = "no bound" if bound is None else f"a gap of {bound - run['score']:.2f}"
        print(
            f"  {stem(table)}: {run['seconds']:.1f} s of {limit:g}, {run['bytes'] / 1e6:,.0f} MB, "
            f"{run['score']:.2f} with {gap}: {verdict(is_met)}"
        )


if __name__ == "__main__":
    main(__doc__, {section.__name__: section for section in (peers, rows, gobnilp, optima, bounds)})
