"""How often the 95% intervals of `effect` hold the true effect, over simulated tables.

    python bench/effect_coverage.py [--tables 300] [--rows 500]

Half of the networks are binary and half Gaussian. Each has five variables, all observed, and a random cause
and outcome with a directed path between them. The true effects are worked out here, without fastbn.
"""

import argparse
import itertools
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np

import fastbn as bn

VARIABLES = 5
TARGET = (0.91, 0.98)


def simulate(rng, rows, is_gaussian):
    """A table, its DAG, a cause, an outcome, and the effect of setting the cause to 1 in place of 0."""
    shape, paths = (VARIABLES, VARIABLES), []
    while not len(paths):
        edges = np.triu(rng.random(shape) < 0.5, 1)
        paths = np.argwhere(np.triu(np.linalg.inv(np.eye(VARIABLES) - edges), 1) > 0.5)
    cause, outcome = rng.choice(paths)
    weights = edges * rng.choice([-1, 1], shape) * rng.uniform(0.3, 1, shape)
    if is_gaussian:
        totals = np.linalg.inv(np.eye(VARIABLES) - weights)
        table, truth = rng.normal(size=(rows, VARIABLES)) @ totals, totals[cause, outcome]
    else:
        states = np.array(list(itertools.product([0, 1], repeat=VARIABLES)))
        factors = 1 / (1 + np.exp(-(2 * states - 1) * (2.5 * (states - 0.5) @ weights)))
        table = rng.choice(states, rows, p=factors.prod(axis=1))
        cut = np.delete(factors, cause, axis=1).prod(axis=1)
        truth = np.sum(cut * states[:, outcome] * (2 * states[:, cause] - 1))
    names = rng.permutation(list("ABCDE")).tolist()
    data = bn.read_data(dict(zip(names, table.T, strict=True)), continuous=is_gaussian)
    dag = bn.DAG([(names[a], names[b]) for a, b in np.argwhere(edges)], names)
    return data, dag, names[cause], names[outcome], truth


def trial(rows, number):
    is_gaussian = number % 2 == 1
    data, dag, cause, outcome, truth = simulate(np.random.default_rng(number), rows, is_gaussian)
    effect = partial(bn.effect, data, cause, outcome, values=(0, 1), label=None if is_gaussian else 1)
    dags = dag, None, bn.learn(data).dag
    intervals = {own: effect(dag=own, seed=number, threads=1).interval for own in set(dags)}
    return [low <= truth <= high for low, high in map(intervals.get, dags)]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--tables", type=int, default=300)
    parser.add_argument("--rows", type=int, default=500)
    given = parser.parse_args()
    with ProcessPoolExecutor() as pool:
        held = np.array(list(pool.map(partial(trial, given.rows), range(given.tables))))
    for title, part in (("discrete", held[::2]), ("Gaussian", held[1::2]), ("all", held)):
        true, none, best = part.mean(axis=0)
        print(f"{title}, {len(part)} tables: true DAG {true:.1%}; no DAG {none:.1%}; best network {best:.1%}")
    print(f"with the true DAG, 91 to 98%: {'met' if TARGET[0] <= true <= TARGET[1] else 'MISSED'}")
    print(f"with none, more than the best network's: {'met' if none > best else 'MISSED'}")


if __name__ == "__main__":
    main()
