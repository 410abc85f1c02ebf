"""Proofs of optimality, from the table to the proof, with reading excluded.

    python bench/proofs.py [SECTION...] [--tables child,alarm] [--patience 60] [--baseline TREE] [--repeats 3]

A proof is given up after `--patience` seconds. GOBNILP's times are those of the reference file.
With no baseline, `speed` races itself. `frontier` can take ten minutes for each table and repeat.
"""

import statistics
import timeit
from argparse import Namespace

import numpy as np
from peers import CLOSE, SHARED, in_child, main, median_runs, read, reference, run_peer, stem, timed, verdict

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
        seconds, result = timed(
            read(table), options.repeats, score="bic", method="exact", time_limit=options.patience or PATIENCE
        )
        gain = result.score - known[table]
        is_met = result.optimal and gain >= -CLOSE
        print(f"  {stem(table)}: {seconds:.3f} s, {gain:+.4f} from the best known; proved: {verdict(is_met)}")
        if peer and (theirs := run_peer(peer, read(table), PATIENCE, options.repeats)):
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
            asked = {"method": "exact", "threads": threads, **limits}
            (run,) = median_runs(SHARED / "data" / row["table"], options.repeats, asked)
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
            data,
            options.repeats,
            method="exact",
            threads=None,
            time_limit=options.patience or PATIENCE,
            **scoring,
        )
        name = f"{stem(row['table'])} {row['score']}".strip()
        print(f"  {name}: {seconds:.2f} s, {outcome(result.optimal, result.score, float(row['optimum']))}")


def rows(options: Namespace) -> None:
    """counting the same families in ten times the rows of alarm (target: at most 10x the time)"""
    network, times = bn.load(SHARED / "data/networks/alarm.bif"), []

    def count(data: bn.Dataset) -> None:
        counter = Counter(data._table, Score("bic"))
        counter.records.prepare(np.zeros(1, np.int32))
        everyone = range(len(counter.names))
        for child in everyone:
            for parent in range(child):
                counter.scorer.scores_with_one_more(child, [parent], sorted({*everyone} - {child, parent}))

    for size in (2_000, 20_000, 200_000):
        data = network.sample(size, seed=0)
        times.append(statistics.median(timeit.repeat(lambda data=data: count(data), number=1, repeat=3)))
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


def speed(options: Namespace) -> None:
    """BIC proofs against the baseline on one thread (2x, none slower), and on two (1.5x, if over 2 s)"""
    proofs = [
        (row["table"], int(row["max_parents"])) for row in reference("optima.csv") if row["peer_seconds"]
    ]
    proofs += [(f"sampled/{name}.csv", None) for name in ("child", "insurance", "alarm-5000")]
    ratios = []
    for table, cap in filter(lambda proof: options.wants(proof[0]), proofs):
        path, asked = SHARED / "data" / table, {"method": "exact", "max_parents": cap}
        sides = (
            asked,
            asked | {"baseline": options.baseline},
            asked | {"threads": 2},
            asked | {"score": "ebic"},
        )
        new, old, two, ebic = median_runs(path, options.repeats, *sides)
        ratios.append(old["seconds"] / new["seconds"])
        print(
            f"  {stem(table)}, max_parents={cap}: {new['seconds']:.2f} s against {old['seconds']:.2f} s, "
            f"{ratios[-1]:.2f}x; {outcome(new['optimal'], new['score'], old['score'])}"
        )
        gain = new["seconds"] / two["seconds"]
        aim = f"target 1.5x: {verdict(gain >= 1.5)}" if new["seconds"] > 2 else "no target"
        print(f"    {new['bytes'] / 1e6:,.0f} MB; two threads: {two['seconds']:.2f} s, {gain:.2f}x ({aim})")
        print(f"    with the default score: {ebic['seconds']:.2f} s")
    mean = statistics.geometric_mean(ratios)
    print(
        f"  geometric mean {mean:.2f}x, least {min(ratios):.2f}x: {verdict(mean >= 2 and min(ratios) >= 1)}"
    )


def small(options: Namespace) -> None:
    """child proved within the time of bnlearn's tabu"""
    data = read("sampled/child.csv")
    turns = [
        (timed(data, score="bic", method="exact")[0], run_peer("bnlearn tabu", data, PATIENCE, 1))
        for _ in range(options.repeats)
    ]
    seconds, runs = zip(*turns, strict=True)
    if all(runs):
        ours, theirs = statistics.median(seconds), statistics.median(run.seconds for run in runs)
        print(f"  {ours:.3f} s against {theirs:.3f} s: {ours / theirs:.2f}x ({verdict(ours <= theirs)})")


def default(options: Namespace) -> None:
    """proofs under ebic against those under bic, on one thread (target: no slower)"""
    caps = {"insurance": 4, "water": 4, "alarm": 4, "hailfinder-5000": 3, "hepar2-500": 3, "child": None}
    proofs = [(f"sampled/{name}.csv", cap) for name, cap in caps.items()]
    proofs += [("real/nltcs.train.csv", None), ("real/mushroom.csv", None), ("numeric/random-20.csv", None)]
    ratios = []
    for table, cap in filter(lambda proof: options.wants(proof[0]), proofs):
        data = bn.read_data(SHARED / "data" / table, continuous="numeric" in table)
        asked = {"method": "exact", "model": "linear", "max_parents": cap}
        turns = [
            [timed(data, score=score, **asked)[0] for score in ("ebic", "bic")]
            for _ in range(options.repeats)
        ]
        ebic, bic = map(statistics.median, zip(*turns, strict=True))
        ratios.append(ebic / bic)
        print(f"  {stem(table)}, max_parents={cap}: {ebic:.3f} s against {bic:.3f} s, {ratios[-1]:.2f}")
    mean, most = statistics.geometric_mean(ratios), max(ratios)
    print(f"  geometric mean {mean:.2f}, most {most:.2f}: {verdict(most <= 1)}")


def frontier(options: Namespace) -> None:
    """the caps that "exact" proves in ten minutes, on two threads and in 8 GB"""
    asked = {"method": "exact", "threads": 2, "time_limit": options.patience or 600, "memory_limit": "8GB"}
    for name, target in {
        "alarm": np.inf,
        "hailfinder-5000": np.inf,
        "hepar2-500": np.inf,
        "win95pts": 4,
        "andes": 0,
    }.items():
        if options.wants(name):
            (run,) = median_runs(SHARED / f"data/sampled/{name}.csv", options.repeats, asked)
            cap = np.inf if run["optimal"] else run["proved_max_parents"] or 0
            print(
                f"  {name}: proved for {cap} parents; {run['score']:.2f}, {run['seconds']:.1f} s, "
                f"{run['bytes'] / 1e6:,.0f} MB: {verdict(cap >= target) if target else 'no target'}"
            )


if __name__ == "__main__":
    sections = (peers, rows, gobnilp, optima, bounds, speed, small, default, frontier)
    main(__doc__, {section.__name__: section for section in sections})
