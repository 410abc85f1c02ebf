"""Time series: false edges, edges against tigramite, forecasts against baselines, plans, and cost.

    python bench/time_series.py [--only shared,edges,curved,year,rolling,plan,cost] [--seeds 20] [--tables 5]

Every tool has one thread. tigramite tests partial correlations, and gets the level that does best over all
the tables. For a quick look, `--method search` skips fastbn's proofs and `--origins` thins the origins.
"""

import argparse
import statistics
import sys
import tracemalloc
import warnings
from pathlib import Path
from time import process_time

from inference import NETWORKS, bn, np, timed

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from reference.series import KINDS, LINKS, between, days, shared_series

VARIABLES, LAGS, STEPS = 20, 2, 1000
LEVELS = (0.05, 0.01, 0.001)
HORIZONS = (1, 7)


def bench_shared(options):
    for kind in KINDS:
        clean = found = 0
        for seed in range(options.seeds):
            for links in ((), LINKS):
                table, reading = shared_series(kind, np.random.default_rng(seed), links=links)
                edges = between(bn.learn(table, lags=1, method=options.method, threads=1, **reading).dag)
                clean += not links and len(edges) <= 1
                found += sum((f"x{parent}[t-1]", f"x{child}") in edges for parent, child in links)
        print(
            f"{kind}: at most one false edge in {clean} of {options.seeds} seeds (target 9 in 10); "
            f"{found} of {len(LINKS) * options.seeds} true edges found (target 9 in 10)"
        )


def autoregression(rng):
    """Each variable follows its own last value, and two other lagged ones. Gives the rows and true edges."""
    while True:
        weights = np.zeros((LAGS, VARIABLES, VARIABLES))
        for child in range(VARIABLES):
            weights[0, child, child] = rng.uniform(0.2, 0.6)
            for parent in rng.choice(np.delete(np.arange(VARIABLES), child), 2, replace=False):
                weights[rng.integers(LAGS), child, parent] = rng.choice([-1, 1]) * rng.uniform(0.15, 0.4)
        companion = np.vstack([np.hstack(weights), np.eye((LAGS - 1) * VARIABLES, LAGS * VARIABLES)])
        if np.abs(np.linalg.eigvals(companion)).max() < 0.95:
            break
    rows = rng.normal(size=(STEPS + 200, VARIABLES))
    for time in range(LAGS, len(rows)):
        rows[time] += sum(weights[lag] @ rows[time - 1 - lag] for lag in range(LAGS))
    return rows[-STEPS:], {(f"x{p}[t-{lag + 1}]", f"x{c}") for lag, c, p in np.argwhere(weights)}


def ours(rows):
    table = {f"x{k}": column for k, column in enumerate(rows.T)}
    return bn.learn(table, lags=LAGS, model="linear", penalty=2, instantaneous=False, threads=1)


def pcmci_p_values(rows):
    from tigramite.data_processing import DataFrame
    from tigramite.independence_tests.parcorr import ParCorr
    from tigramite.pcmci import PCMCI

    return PCMCI(DataFrame(rows), ParCorr()).run_pcmci(tau_min=1, tau_max=LAGS, pc_alpha=0.05)["p_matrix"]


def bench_edges(options):
    count = options.tables
    tables = [autoregression(np.random.default_rng(seed)) for seed in range(count)]
    for learn in (ours, pcmci_p_values):
        learn(tables[0][0][:100, :3])  # a warm-up
    ratios, wrong, theirs = [], 0, dict.fromkeys(LEVELS, 0)
    for rows, truth in tables:
        seconds, result = timed(ours, rows)
        their_seconds, p_values = timed(pcmci_p_values, rows)
        ratios.append(their_seconds / seconds)
        wrong += len(truth ^ set(result.dag.edges))
        for level in LEVELS:
            found = {(f"x{p}[t-{lag}]", f"x{c}") for p, c, lag in np.argwhere(p_values <= level) if lag}
            theirs[level] += len(truth ^ found)
        print(f"  {seconds:.2f} s against {their_seconds:.2f} s; proved: {result.optimal}")
    level = min(theirs, key=theirs.get)
    print(
        f"{count} series of {len(tables[0][1])} edges: {wrong} wrong, against PCMCI's {theirs[level]} "
        f"at {level} (target: no more); PCMCI takes {statistics.median(ratios):.1f}x our time (target 10x)"
    )


def curved(rng, variables=6, steps=1100):
    """Each variable has a year, follows its own last value, and a curve in another's."""
    curves = [lambda x: np.tanh(1.5 * x), lambda x: 1.5 * np.exp(-x * x / 2), lambda x: np.abs(x) * 0.6]
    others = [
        (rng.choice(np.delete(np.arange(variables), v)), rng.integers(1, LAGS + 1)) for v in range(variables)
    ]
    turns = 2 * np.pi * np.arange(steps)[:, None] / 365.25
    rows = rng.normal(0, 0.7, (steps, variables)) + rng.uniform(0.3, 0.8, variables) * np.sin(
        turns + rng.uniform(0, 6, variables)
    )
    for step in range(LAGS, steps):
        for child, (parent, lag) in enumerate(others):
            rows[step, child] += 0.3 * rows[step - 1, child] + curves[child % 3](rows[step - lag, parent])
    return rows, {(v, 1, v) for v in range(variables)} | {
        (int(p), int(lag), v) for v, (p, lag) in enumerate(others)
    }


def our_links(rows, method):
    """As (parent, lag, child). An edge within a step counts once, whichever way it points."""
    table = {f"x{k}": column for k, column in enumerate(rows.T)} | {"day": days(len(rows))}
    edges = bn.learn(table, lags=LAGS, time="day", method=method, threads=1).dag.edges
    links = ((int(a[1]), int(a[-2]) if "[" in a else 0, int(b[1])) for a, b in edges if a[0] == "x")
    return {(a, lag, b) if lag else (min(a, b), 0, max(a, b)) for a, lag, b in links}


def pcmci_plus_links(rows, level):
    """The season is a sine and a cosine, which may only be parents within the step."""
    from tigramite.data_processing import DataFrame
    from tigramite.independence_tests.parcorr import ParCorr
    from tigramite.pcmci import PCMCI

    count, turns = rows.shape[1], 2 * np.pi * np.arange(len(rows)) / 365.25
    assumed = {count: {}, count + 1: {}}
    for child in range(count):
        lagged = {(parent, -lag): "-?>" for parent in range(count) for lag in range(1, LAGS + 1)}
        within = {(parent, 0): "o?o" for parent in range(count) if parent != child}
        assumed[child] = lagged | within | {(count, 0): "-?>", (count + 1, 0): "-?>"}
        assumed[count][child, 0] = assumed[count + 1][child, 0] = "<?-"
    peer = PCMCI(DataFrame(np.c_[rows, np.sin(turns), np.cos(turns)]), ParCorr())
    graph = peer.run_pcmciplus(link_assumptions=assumed, tau_max=LAGS, pc_alpha=level)["graph"][
        :count, :count
    ]
    return {(int(a), int(lag), int(b)) for a, b, lag in np.argwhere(graph != "") if lag or a < b}


def bench_curved(options):
    tables = [curved(np.random.default_rng(seed)) for seed in range(options.tables)]
    our_links(tables[0][0][:100, :2], "search"), pcmci_plus_links(tables[0][0][:100, :2], 0.01)  # a warm-up

    def tried(learn, setting):
        runs = [(options.timed(learn, rows, setting), truth) for rows, truth in tables]
        return sum(len(truth ^ found) for (_, found), truth in runs), statistics.median(
            s for (s, _), _ in runs
        )

    (theirs, their_seconds), level = min((tried(pcmci_plus_links, level), level) for level in LEVELS)
    print(f"curved lags: PCMCI+ has {theirs} wrong edges at {level}, in {their_seconds:.2f} s a table")
    for method in ("auto", "search"):
        wrong, seconds = tried(our_links, method)
        print(
            f"  {method}: {wrong} wrong (target: fewer); it takes {their_seconds / seconds:.1f}x (target 10x)"
        )


def real(name):
    import pandas

    return pandas.read_csv(NETWORKS.parent / "numeric" / f"{name}.csv")


def bench_year(_):
    table = real("beijing")
    before, after = table[table.date < "2014"], table[table.date >= "2014"]
    forecast = bn.learn(before, lags=1, time="date").network.forecast(before, len(after))
    for name in ("temp", "dew", "pm"):
        true, (low, high) = after[name], np.transpose([own.quantile([0.05, 0.95]) for own in forecast[name]])
        error = np.sqrt(np.nanmean((true - [own.mean for own in forecast[name]]) ** 2))
        held = ((low <= true) & (true <= high)).sum() / true.notna().sum()
        print(f"beijing 2014, {name}: error {error:.2f}; {held:.1%} in the 90% band, from {low.min():.1f}")
    print("  (targets: temp's error at most 3.3; 84 to 96% held; pm not below 0)")


def bench_rolling(options):
    from statsmodels.tsa.api import VAR

    for name, held_out, period, reading in (
        ("beijing", 365, 365.25, {"time": "date"}),
        ("chickenpox", 104, 52.18, {"seasons": [52.18]}),
    ):
        table = real(name)
        numbers, cut = table.select_dtypes("number"), len(table) - held_out
        filled, turns = numbers.ffill().bfill().to_numpy(float), 2 * np.pi * np.arange(len(table)) / period
        waves = np.transpose([wave(k * turns) for k in (1, 2) for wave in (np.sin, np.cos)])
        design = np.c_[np.ones(len(table)), waves]
        seasonal = design @ np.linalg.lstsq(design[:cut], filled[:cut])[0]
        peer = VAR(filled[:cut], waves[:cut]).fit(LAGS)
        network = bn.learn(table[:cut], lags=LAGS, method=options.method, **reading).network
        errors, ahead = {"fastbn": [], "VAR": [], "seasonal mean": []}, max(HORIZONS)
        for origin in np.unique(np.linspace(cut, len(table) - ahead, options.origins).astype(int)):
            forecast, coming = (
                network.forecast(table[:origin], ahead, samples=2000),
                slice(origin, origin + ahead),
            )
            guesses = (
                np.transpose([[own.mean for own in forecast[column]] for column in numbers]),
                peer.forecast(filled[origin - LAGS : origin], ahead, waves[coming]),
                seasonal[coming],
            )
            for own, guess in zip(errors.values(), guesses, strict=True):
                own.append((numbers.to_numpy(float)[coming] - guess) / filled[:cut].std(axis=0))
        for step in HORIZONS:
            found = {
                who: np.sqrt(np.nanmean(np.array(own)[:, step - 1] ** 2, axis=0)).mean()
                for who, own in errors.items()
            }
            print(
                f"{name}, step {step}, error in sds:",
                ", ".join(f"{who} {own:.3f}" for who, own in found.items()),
            )
    print("  (targets: no worse than VAR, and better than the seasonal mean)")


def shop(rng, ads, sales, first, steps, plan=()):
    for step in range(steps):
        before, ads = ads, 0.5 * ads + rng.normal(size=np.shape(ads))
        ads = np.full_like(ads, plan[step]) if step < len(plan) and plan[step] is not None else ads
        sales = (
            2 * ((first + step) % 7 == 5) + 0.5 * sales + 2 * np.tanh(before) + rng.normal(size=np.shape(ads))
        )
        yield ads, sales


def bench_plan(options):
    """The standard error is that of the difference, over fits to independent histories."""
    plan, differences = [1.5, 1.5, None, -1], []
    for seed in range(options.seeds):
        rng = np.random.default_rng(seed)
        ads, sales = np.transpose(list(shop(rng, np.float64(0), 0, 0, STEPS)))
        history = {"day": days(STEPS), "ads": ads, "sales": sales}
        network = bn.learn(history, lags=1, time="day", threads=1).network
        true = [own.mean() for _, own in shop(rng, np.full(20_000, ads[-1]), sales[-1], STEPS, 8, plan)]
        differences.append(
            [own.mean for own in network.forecast(history, 8, do={"ads": plan})["sales"]] - np.array(true)
        )
    errors = np.std(differences, axis=0, ddof=1) / np.sqrt(options.seeds)
    print(f"a plan: at most {np.max(abs(np.mean(differences, axis=0)) / errors):.1f} errors off (target 4)")


def bench_cost(options):
    table, reading = shared_series("week", np.random.default_rng(0), 3, LINKS[:1])
    network = bn.learn(table | {"x0": np.where(table["x0"] > 0, "up", "down")}, lags=1, **reading).network
    history = table | {"x0": np.where(table["x0"] > 0, "up", "down")}
    network.forecast(history, 2)
    short, long = (options.timed(network.forecast, history, steps)[0] for steps in (300, 3000))
    tracemalloc.start()
    network.forecast(history, 3000)
    print(
        f"a mixed forecast of 3,000 steps: {long:.1f} s, {long / short:.1f}x that of 300 (target 12x); "
        f"{tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB (target 300)"
    )
    tracemalloc.stop()
    for name, more in (("lines", {"model": "linear"}), ("labels", {"bins": 3})):
        network = bn.learn(table, lags=1, seasons=[], **reading, **more).network
        short, long = (options.timed(network.unroll(steps).marginals)[0] for steps in (100, 1000))
        print(
            f"marginals of unroll(1000), {name}: {long:.2f} s, {long / short:.1f}x those of 100 (target 12x)"
        )


def in_cpu_time(function, *arguments):
    start = process_time()
    answer = function(*arguments)
    return process_time() - start, answer


if __name__ == "__main__":
    benches = {
        name.removeprefix("bench_"): own for name, own in globals().items() if name.startswith("bench_")
    }
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", default=",".join(benches))
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--tables", type=int, default=5)
    parser.add_argument("--origins", type=int, default=100)
    parser.add_argument("--method", default="auto")
    parser.add_argument("--cpu-time", dest="timed", action="store_const", const=in_cpu_time, default=timed)
    chosen = parser.parse_args()
    warnings.simplefilter("ignore", bn.Note)
    for bench in chosen.only.split(","):
        benches[bench](chosen)
