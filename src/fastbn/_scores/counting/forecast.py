"""What each way of counting should cost, before anything is counted. The factors are measured."""

import math
from collections.abc import Sequence

import numpy as np

from fastbn._scores.choices import Choices
from fastbn._scores.counting.counter import Counter
from fastbn._scores.definitions import Penalty, Score

_MOST_SIZE = 40  # parents: no level so deep is in reach
_CYCLES_PER_FAMILY = 60  # to propose, look up and judge it
_MOST_VARIABLES = 32  # of the lattice, whose sums alone then take 34 GB
_MOST_JOINT_CELLS = 2**22  # of a table to take margins of: each thread holds one


def families_by_size(counter: Counter, choices: Choices, headroom: Sequence[float]) -> list[float]:
    """About how many families have 1, 2, 3... optional parents. It is right to within a few times.

    `headroom[v]` is the penalty at which v's parent sets are expected to die. The logs of the parents'
    arities are taken to add up to a normal variable.
    """
    logs, edge_price = np.log(counter.arities), counter.score.edge_price
    counts = [0.0] * _MOST_SIZE
    for v in range(len(counter.names)):
        if choices.room(v) == 0:
            continue
        arity = counter.states[v]
        own = logs[choices.optional[v]]
        mean, spread = float(own.mean()), float(own.std())
        required = float(logs[list(choices.required[v])].sum())
        for size in range(1, min(choices.room(v), _MOST_SIZE) + 1):
            reach = _log_configurations(counter, arity, headroom[v] - size * edge_price) - required
            deviation = spread * math.sqrt(size * (1 - size / len(own))) + 1e-9
            share = math.erfc((size * mean - reach) / deviation / math.sqrt(2)) / 2
            if size * own.min() > reach:
                break
            counts[size - 1] += share * math.comb(len(own), size)
    return counts


def level_cycles(counter: Counter, families: float, size: int) -> float:
    """The modelled cost of counting and scoring `families` with `size` optional parents."""
    n, records = len(counter.names), counter.records.size
    gappy = len(counter.gappy) / n  # whose families share no counts
    sets = families * ((1 - gappy) / (size + 1) + 2 * gappy)
    log_cells = (size + 1) * float(np.log(counter.arities).mean())
    cells = math.exp(min(log_cells, math.log(records)))
    # From two parents on, tables of 16-bit counts read only the records with rarer states.
    per_record = 2.5 if size > 1 and counter.records.rows / counter.records.unit < 2**16 else 7
    each = per_record * records / max(1, min(n / (size + 1), 40)) + 2 * cells * counter.scorer.columns
    if log_cells > math.log(50_000) and not counter.score.has_price:
        each += 8 * records
    return sets * each + families * _CYCLES_PER_FAMILY


def _log_configurations(counter: Counter, arity: int, headroom: float) -> float:
    """The log of the number of parent configurations at which the penalty reaches `headroom`."""
    # A regret starts as BIC's penalty, and then rises more slowly.
    is_regret = counter.score.definition.penalty == Penalty.REGRET
    each = (Score("bic") if is_regret else counter.score).penalty(counter.records.rows, 1, arity)
    return math.log(max(headroom / each, 1) * (8 if is_regret else 1)) if each > 0 else math.inf


def lattice_bytes(counter: Counter, threads: int) -> float:
    """The sums, and each thread's table of best subsets."""
    n = varying(counter)
    return 2.0**n * (8 * counter.scorer.columns + 4 * min(threads, n)) if n <= _MOST_VARIABLES else math.inf


def lattice_cycles(counter: Counter) -> float:
    """The modelled cost of `lattice_parent_sets`."""
    n = varying(counter)
    if n > _MOST_VARIABLES:
        return math.inf
    passes = min(len(counter.gappy) + 1, n)
    return passes * subset_sums_cycles(counter) + 2.0**n * n * (20 + n)


def subset_sums_cycles(counter: Counter) -> float:
    """The modelled cost of `subset_sums`."""
    return min(_cycles_by_margins(counter), _cycles_by_partitions(counter))


def prefers_margins(counter: Counter) -> bool:
    return _cycles_by_margins(counter) < _cycles_by_partitions(counter)


def varying(counter: Counter) -> int:
    return sum(arity > 1 for arity in counter.arities)


def _cycles_by_margins(counter: Counter) -> float:
    if math.prod(counter.arities) > _MOST_JOINT_CELLS:
        return math.inf
    margins = math.prod(arity + 1 for arity in counter.arities if arity > 1)
    return margins * (2.0 + 2.0 * counter.scorer.columns)


def _cycles_by_partitions(counter: Counter) -> float:
    return 2.0 ** varying(counter) * (counter.records.size * (6.0 + counter.scorer.columns) + 100)
