"""The anytime search against bnlearn: BIC, one thread each, reading excluded.

    python bench/search.py [SECTION...] [--tables child,alarm] [--patience 4] [--baseline TREE] [--repeats 3]

`defaults` uses every core, and can take a minute for each table and seed. `fresh` takes about 4 minutes, and
in `race`, bnlearn takes many minutes on link and munin.
"""

import tempfile
from argparse import Namespace
from pathlib import Path

import numpy as np
from generators import many_states
from peers import (
    CLOSE,
    LABELS,
    SHARED,
    Run,
    in_child,
    main,
    median_runs,
    read,
    reference,
    run_peer,
    sampled,
    stem,
    timed,
    verdict,
)

import fastbn as bn

PATIENCE, BNLEARN_PATIENCE = 4, 900
REAL = ("nltcs.train", "mushroom", "kr-vs-kp", "plants.train", "dna.train")
NETWORKS = (
    "insurance",
    "water",
    "alarm",
    "hailfinder",
    "hepar2",
    "win95pts",
    "andes",
    "pigs",
    "link",
    "munin",
)
SEEDS = (0, 1, 2)


def tables(options: Namespace) -> list[dict[str, str]]:
    return [row for row in reference("best_known.csv") if options.wants(row["table"])]


def search(data: bn.Dataset, time_limit: float | None = None, repeats: int = 1, **options: object) -> Run:
    """Every run is also held to its time limit and to a fresh score."""
    seconds, result = timed(
        data, repeats, **{"score": "bic", "method": "search", "time_limit": time_limit, **options}
    )
    if result.score != bn.score(result.dag, data, score="bic"):
        print(f"    MISSED: the reported score {result.score} is not that of the network")
    if time_limit is not None and seconds > max(1.1 * time_limit, time_limit + 0.1):
        print(f"    MISSED: {seconds:.3f} s under a time limit of {time_limit:.3f} s")
    return Run(seconds, result.score, result.dag)


def defaults(options: Namespace) -> None:
    """the best known score with default settings, for 3 seeds of 3"""
    for row in tables(options):
        runs = [search(read(row["table"]), method="auto", threads=None, seed=seed) for seed in SEEDS]
        gains = [run.score - float(row["best_known_bic"]) for run in runs]
        shown = ", ".join(
            f"{gain:+.3f} in {run.seconds:.1f} s" for gain, run in zip(gains, runs, strict=True)
        )
        beaten = f"; a new best, {max(run.score for run in runs):.4f}" if max(gains) > CLOSE else ""
        print(f"  {stem(row['table'])}: {shown}: {verdict(min(gains) >= -CLOSE)}{beaten}")


def wide(options: Namespace) -> None:
    """a finished search of 5,000 rows of munin, in under 2 GB"""
    network = bn.load(SHARED / "data/networks/munin.bif")
    with tempfile.TemporaryDirectory() as folder:
        (data := network.sample(5000, seed=0)).save(path := Path(folder, "munin.parquet"))
        (run,) = median_runs(path, options.repeats, {"method": "search", "time_limit": options.patience})
        truth = bn.score(network.dag, bn.read_data(path), score="bic")
    is_finished = not any("time limit" in note for note in run["notes"])
    print(
        f"  {len(data.variables):,} variables: {run['seconds']:.1f} s, {run['bytes'] / 1e6:,.0f} MB, "
        f"BIC {run['score']:.1f}, {run['score'] - truth:+.1f} from the true network's: "
        f"{verdict(is_finished and run['bytes'] < 2e9)}"
    )


def long(options: Namespace) -> None:
    """alarm: 200,000 rows 20x faster than bnlearn's hc, and 2 million in at most ten times that"""
    network = bn.load(SHARED / "data/networks/alarm.bif")
    data = network.sample(200_000, seed=0)
    ours = search(data, repeats=options.repeats)
    print(f"  200,000 rows: {ours.seconds:.2f} s, SHD {bn.shd(ours.dag, network.dag)}")
    if theirs := run_peer("bnlearn hc", data, options.patience or BNLEARN_PATIENCE, options.repeats):
        ratio, gain = theirs.seconds / ours.seconds, theirs.score - ours.score
        print(
            f"    bnlearn hc: {theirs.seconds:.2f} s, {gain:+.1f}: {ratio:.1f}x "
            f"({verdict(ratio >= 20 and gain <= CLOSE)})"
        )
    more = search(network.sample(2_000_000, seed=0), repeats=options.repeats)
    ratio = more.seconds / ours.seconds
    print(
        f"  2,000,000 rows: {more.seconds:.2f} s, SHD {bn.shd(more.dag, network.dag)}, "
        f"{ratio:.1f}x ({verdict(ratio <= 10)})"
    )


def promises(options: Namespace) -> None:
    """time limits are kept to within 10% or 0.1 s, and shuffled columns give the same edges"""
    for row in tables(options):
        data = read(row["table"])
        over = max(
            search(data, limit, method=method).seconds - limit
            for method in ("auto", "exact")
            for limit in (0.05, 0.7)
        )
        shuffled = bn.read_data(data, columns=np.random.default_rng(0).permutation(data.variables).tolist())
        is_same = search(data, threads=None).dag == search(shuffled, threads=None).dag
        print(
            f"  {stem(row['table'])}: at most {over:+.3f} s over ({verdict(over <= 0.1)}); "
            f"the same edges: {verdict(is_same)}"
        )


def fresh(options: Namespace) -> None:
    """on 38 of 40 new samples, the search ends at the best score of any seed, `auto` or the baseline"""
    names = ("sachs", "child", "insurance", "water", "alarm", "hailfinder", "hepar2", "win95pts")
    is_best = []
    with tempfile.TemporaryDirectory() as folder:
        for name in filter(options.wants, names):
            network = bn.load(SHARED / f"data/networks/{name}.bif")
            for rows in (500, 1000, 2000, 3000, 5000):
                network.sample(rows, seed=rows).save(path := Path(folder, "sample.parquet"))
                data = bn.read_data(path)
                ours, *others = (search(data, seed=seed, threads=None).score for seed in SEEDS)
                others.append(
                    bn.learn(data, score="bic", time_limit=options.patience or PATIENCE, seed=3).score
                )
                if options.baseline:
                    others.append(in_child(path, options.baseline, method="search", threads=None)["score"])
                is_best.append(ours >= max(others) - CLOSE)
                if not is_best[-1]:
                    print(f"  {name}, {rows:,} rows: {ours - max(others):+.2f}")
    print(f"  the best in {sum(is_best)} of {len(is_best)}: {verdict(sum(is_best) >= 0.95 * len(is_best))}")


def race(options: Namespace) -> None:
    """tabu's score in a tenth of its time, on real tables and on 5,000 new rows of each larger network"""
    for name in filter(options.wants, (*REAL, *NETWORKS)):
        data = read(f"real/{name}.csv") if name in REAL else sampled(name, 5000, 2027)
        repeats = options.repeats if len(data.variables) < 400 else 1  # the widest take it minutes
        if (tabu := run_peer("bnlearn tabu", data, options.patience or BNLEARN_PATIENCE, repeats)) is None:
            continue
        for limit in 0.085 * tabu.seconds / 2.0 ** np.arange(7, -1, -1):
            runs = sorted((search(data, limit, seed=seed) for seed in SEEDS), key=lambda run: run.score)
            if (gain := runs[1].score - tabu.score) > -CLOSE:
                break
        ratio = tabu.seconds / sorted(run.seconds for run in runs)[1]
        print(
            f"  {stem(name)}, {len(data.variables)} variables: tabu {tabu.seconds:.2f} s; ours {gain:+.1f}, "
            f"{ratio:.1f}x sooner: {verdict(gain > -CLOSE and ratio >= 10)}"
        )
        (bic, best), (ebic, usual) = (timed(data, repeats, method="search", score=s) for s in ("bic", "ebic"))
        line = f"    finished: bic {bic:.2f} s, {best.score - tabu.score:+.0f}; ebic {ebic:.2f} s"
        if name in NETWORKS:
            true = bn.load(SHARED / f"data/networks/{name}.bif").dag
            line += f"; SHD of tabu, bic and ebic {[bn.shd(own.dag, true) for own in (tabu, best, usual)]}"
        print(line)


def states(options: Namespace) -> None:
    """100 columns of up to 60 states: in 6 s, the best that five seeds find in 60 s each, on nine of ten"""
    is_best = []
    for number in range(100, 110):
        data = bn.read_data(many_states(100, 3000, number), **LABELS)
        ours, *others = (search(data, 60 if seed else 6, seed=seed) for seed in range(6))
        is_best.append((gain := ours.score - max(run.score for run in others)) > -CLOSE)
        print(f"  {gain:+.2f} in {ours.seconds:.1f} s; all end by {max(run.seconds for run in others):.1f} s")
    print(f"  the best in {sum(is_best)} of {len(is_best)}: {verdict(sum(is_best) >= 9)}")


if __name__ == "__main__":
    sections = (race, states, long, wide, promises, defaults, fresh)
    main(__doc__, {section.__name__: section for section in sections})
