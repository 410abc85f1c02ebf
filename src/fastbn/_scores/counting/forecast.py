"""What it should cost to count every parent set that the bounds leave, before any is counted."""

import math
from collections.abc import Sequence

import numpy as np

from fastbn._scores.choices import Choices
from fastbn._scores.counting.counter import Counter
from fastbn._scores.definitions import Score

_MOST_SIZE = 40
_CYCLES_PER_FAMILY = 250


def families_by_size(counter: Counter, choices: Choices, headroom: Sequence[float]) -> list[float]:
    """About how many families have 1, 2, 3... optional parents. It is right to within a few times.

    `headroom[v]` is the penalty at which v's parent sets are expected to die. The logs of the parents'
    arities are taken to add up to a normal variable.
    """
    logs = np.log(counter.arities)
    counts = [0.0] * _MOST_SIZE
    for v, arity in enumerate(counter.arities):
        if choices.room(v) == 0:
            continue
        own = logs[choices.optional[v]]
        mean, spread = float(own.mean()), float(own.std())
        reach = _log_configurations(counter, arity, headroom[v]) - float(
            logs[list(choices.required[v])].sum()
        )
        for size in range(1, min(choices.room(v), _MOST_SIZE) + 1):
            deviation = spread * math.sqrt(size * (1 - size / len(own))) + 1e-9
            share = math.erfc((size * mean - reach) / deviation / math.sqrt(2)) / 2
            if size * logs[choices.optional[v].argmax()] > reach:
                break
            counts[size - 1] += share * math.comb(len(own), size)
    return counts


def level_cycles(counter: Counter, families: float, size: int) -> float:
    """The modelled cost of counting and scoring `families` with `size` optional parents."""
    n, records = len(counter.names), counter.records.size
    sets = families / (size + 1)
    log_cells = (size + 1) * float(np.log(counter.arities).mean())
    cells = math.exp(min(log_cells, math.log(records)))
    each = (7 * records / max(1, min(n / (size + 1), 40))) + 5 * cells * counter.scorer.columns
    if log_cells > math.log(50_000) and counter.score.name not in ("bic", "aic"):
        each += 8 * records
    return sets * each + families * _CYCLES_PER_FAMILY


def _log_configurations(counter: Counter, arity: int, headroom: float) -> float:
    """The log of the number of parent configurations at which the penalty reaches `headroom`."""
    if counter.score.name in ("bic", "aic", "qnml"):
        each = Score.named("aic" if counter.score.name == "aic" else "bic").penalty(
            counter.records.rows, 1, arity
        )
        if each > 0:
            # qNML's penalty starts as BIC's, and then rises more slowly.
            return math.log(max(headroom / each, 1) * (8 if counter.score.name == "qnml" else 1))
    return math.inf
