"""Lagged edges against tigramite's PCMCI, and one-week forecasts of chickenpox against two baselines.

    python bench/time_series.py [--tables 5] [--only edges|forecasts]

Both tools have one thread, and look for lagged edges alone. PCMCI is run once for each table, with partial
correlations, and its p-values are cut at the one of three levels that does best over all the tables.
"""

import argparse
import statistics
import warnings

from inference import NETWORKS, bn, np, timed

VARIABLES, LAGS, STEPS = 20, 2, 1000
LEVELS = (0.05, 0.01, 0.001)
HELD_OUT = 104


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
    return bn.learn(table, lags=LAGS, continuous=True, penalty=2, instantaneous=False, threads=1)


def pcmci_p_values(rows):
    from tigramite.data_processing import DataFrame
    from tigramite.independence_tests.parcorr import ParCorr
    from tigramite.pcmci import PCMCI

    return PCMCI(DataFrame(rows), ParCorr()).run_pcmci(tau_min=1, tau_max=LAGS, pc_alpha=0.05)["p_matrix"]


def bench_edges(count):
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


def bench_forecasts():
    import pandas
    from sklearn.linear_model import RidgeCV

    table = pandas.read_csv(NETWORKS.parent / "numeric" / "chickenpox.csv")
    counts, cut = table.to_numpy(float), len(table) - HELD_OUT
    result = bn.learn(table[:cut], lags=LAGS, continuous=True)
    network = result.network
    forecasts = (network.forecast(table[week - LAGS : week], 1) for week in range(cut, len(table)))
    lagged = np.hstack([counts[LAGS - lag : -lag] for lag in range(1, LAGS + 1)])
    ridge = RidgeCV(np.logspace(0, 7, 29)).fit(lagged[:-HELD_OUT], counts[LAGS:cut])
    guesses = {
        "fastbn": [[forecast[county][0].mean for county in table] for forecast in forecasts],
        "repeating last week (target: below this)": counts[cut - 1 : -1],
        "ridge regression": ridge.predict(lagged[-HELD_OUT:]),
    }
    print(f"chickenpox, mean absolute error over the last {HELD_OUT} weeks:")
    for name, guess in guesses.items():
        print(f"  {name}: {np.abs(counts[cut:] - guess).mean():.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--tables", type=int, default=5)
    parser.add_argument("--only", choices=["edges", "forecasts"])
    options = parser.parse_args()
    warnings.simplefilter("ignore", bn.Note)
    if options.only != "forecasts":
        bench_edges(options.tables)
    if options.only != "edges":
        bench_forecasts()
