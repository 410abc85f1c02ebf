"""Random tables and constraints. FASTBN_CASES=50 runs fifty times as many of each."""

import itertools
import os

import numpy as np

from fastbn._data.read import as_dataset
from fastbn._scores.definitions import DEFINITIONS

SCORES = tuple(name for name, definition in DEFINITIONS.items() if "discrete" in definition.takes)
WEIGHTS = {
    "none": None,
    "whole": lambda rng, rows: rng.choice([0, 1, 1, 2, 3, 4], rows),
    "heavy": lambda rng, rows: rng.choice([1, 1, 1, 2, 128, 255, 256, 257, 1024], rows),
    "fractional": lambda rng, rows: rng.exponential(1, rows) * (rng.random(rows) < 0.9),
    "light": lambda rng, rows: rng.exponential(3 / rows, rows),
}


def cases(count, *salt):
    """A generator for each case. A failure shows the case's number in its captured output."""
    for number in range(max(1, round(count * float(os.environ.get("FASTBN_CASES", 1))))):
        print("case", number)
        yield np.random.default_rng([number, *"".join(map(str, salt)).encode()])


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def random_columns(rng, variables, rows, arities=(2, 2, 2, 3, 4)):
    """Constants, copies, noise, parities (which no single parent reveals) and ordinary dependence."""
    columns = []
    for _ in range(variables):
        arity, kind = pick(rng, arities), rng.random()
        parents = [columns[i] for i in rng.permutation(len(columns))[: rng.integers(1, 5)]]
        column = rng.choice(arity, rows, p=rng.dirichlet(np.ones(arity)))
        if kind < 0.06:
            column *= 0
        elif parents and kind < 0.14:
            column = parents[0]
        elif parents and kind < 0.85:
            configuration = np.unique(parents, axis=1, return_inverse=True)[1].ravel()
            exact = sum(parents) % arity if kind < 0.4 else rng.integers(arity, size=rows)[configuration]
            column = np.where(rng.random(rows) < pick(rng, [0, 0.05, 0.3]), column, exact)
        columns.append(column)
    return [columns[i] for i in rng.permutation(variables)]


def table_of(rng, columns, weights="none", gaps=False):
    """The variables v000, v001... with one of the kinds of `WEIGHTS`. With `gaps`, some have blank cells."""
    cells = {f"v{v:03}": [f"s{code}" for code in column.tolist()] for v, column in enumerate(columns)}
    skipped = rng.random(len(columns[0])) < 0.3 if gaps else None
    for name in cells if gaps else ():
        blank = pick(rng, [skipped, rng.random(len(skipped)) < 0.2, np.zeros_like(skipped)])
        cells[name][1:] = np.where(blank, None, cells[name])[1:]
    if WEIGHTS[weights] is None:
        return as_dataset(cells, columns=list(cells))
    counts = WEIGHTS[weights](rng, len(columns[0]))
    counts[0] += 1
    return as_dataset({**cells, "count": counts}, columns=list(cells), weights="count")


def random_table(rng, variables, rows=(1, 2, 3, 8, 30, 100, 400), gaps=False):
    columns = random_columns(rng, variables, pick(rng, rows))
    return table_of(rng, columns, pick(rng, ["none"] * 6 + list(WEIGHTS)), gaps and rng.random() < 0.4)


def random_score(rng):
    score = pick(rng, SCORES)
    return {"score": score, "ess": pick(rng, [1, 1, 0.01, 10, 500]) if score == "bdeu" else 1}


def random_constraints(rng, names):
    """Options of `learn` that some DAG obeys. Each kind is there about a third of the time."""
    order = [names[i] for i in rng.permutation(len(names))]
    required, options = [], {}
    if rng.random() < 0.35:
        required = [edge for edge in itertools.combinations(order, 2) if rng.random() < 1 / len(names)]
        options["required"] = required
    if rng.random() < 0.35:
        share = pick(rng, [0.1, 0.4, 0.8])
        edges = itertools.permutations(order, 2)
        options["forbidden"] = [edge for edge in edges if edge not in required and rng.random() < share]
    if rng.random() < 0.3:
        tiered = [name for name in order if rng.random() < 0.7]
        cuts = [0, *sorted(rng.integers(len(tiered) + 1, size=2)), len(tiered)]
        options["tiers"] = [tiered[start:end] for start, end in itertools.pairwise(cuts)]
    if rng.random() < 0.35:
        needed = max(sum(child == name for _, child in required) for name in names)
        options["max_parents"] = max(needed, int(rng.integers(4)))
    return options
