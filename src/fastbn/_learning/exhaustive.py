"""The method "exhaustive": every family is scored, with no pruning, and then every DAG."""

import math
from itertools import combinations

import numpy as np

from fastbn._runtime.errors import LimitError
from fastbn._runtime.workers import Workers
from fastbn._scores.choices import Choices
from fastbn._scores.counting.counter import Counter, Parents
from fastbn._search.exact.exhaustive import MOST_VARIABLES, best_dag
from fastbn._search.incumbent import Incumbent


def score_every_dag(counter: Counter, choices: Choices, workers: Workers) -> Incumbent:
    n = len(counter.names)
    if n > MOST_VARIABLES:
        raise LimitError(
            f"The exhaustive method takes up to {MOST_VARIABLES} variables, but the table has {n}. "
            'The method "exact" gives the same proof for more.'
        )
    scores, parameters = np.full((n, 2**n), -np.inf), np.zeros((n, 2**n))

    def score_families(child: int) -> None:
        for size in range(choices.room(child) + 1):
            for more in combinations(choices.optional_of(child), size):
                if workers.stopped:
                    return
                parents = (*choices.required[child], *more)
                mask = sum(1 << parent for parent in parents)
                scores[child, mask] = counter.scorer.family_score(child, parents)
                parameters[child, mask] = counter.parameters(child, parents)

    workers.run(lambda: counter.records.prepare(workers.flag, False, False))
    workers.map(score_families, range(n))
    if workers.stopped:
        return Incumbent(choices.required)
    masks = best_dag(scores, parameters, counter.scorer.tolerance)
    best: list[Parents] = [tuple(u for u in range(n) if mask >> u & 1) for mask in masks]
    return Incumbent(best, math.fsum(scores[range(n), masks]), optimal=True)
