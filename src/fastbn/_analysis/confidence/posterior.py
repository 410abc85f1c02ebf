"""Exact edge probabilities of a table: what to count, and what to refuse. The sums are in the kernel."""

import math
import time
from dataclasses import replace

import numpy as np

from fastbn._analysis.confidence.dag_sums import Posterior, score_families
from fastbn._data.coded import SERIES, CodedTable
from fastbn._graph.constraints import Constraints
from fastbn._graph.cpdag import Edge
from fastbn._learning.settings import Settings
from fastbn._runtime.errors import LimitError
from fastbn._runtime.memory import size_text
from fastbn._runtime.progress import status_line
from fastbn._runtime.workers import Workers
from fastbn._scores.counting.counter import Counter
from fastbn._scores.counting.forecast import subset_sums_cycles
from fastbn._scores.counting.lattice import subset_sums
from fastbn._scores.counting.source import CountSource
from fastbn._scores.source import TableSource
from fastbn._scores.table import source_of
from fastbn._search.tuning import CYCLES_PER_SECOND

MOST_VARIABLES = 20

_MOST_SECONDS = 3600  # of modelled counting on one core, unless a time limit is given
_CYCLES_PER_CELL = 8


def posterior_probabilities(
    data: CodedTable, settings: Settings, constraints: Constraints, prior: str, started: float
) -> dict[Edge, float]:
    """Each edge whose probability is above 0."""
    n = len(data.variables)
    if n > MOST_VARIABLES:
        raise LimitError(
            f"The exact posterior takes up to {MOST_VARIABLES} variables, but the table has {n:,}. "
            'Use fewer columns, or the method "bootstrap".'
        )
    score, edge_price = settings.score, math.log(n) if prior == "sparse" else 0.0
    if edge_price and score.name == "bic" and (data.wandering or SERIES in data.clock_terms):
        # The sparse prior also has the prices that ebic puts on levels, and on edges between walks.
        score, edge_price = replace(score, name="ebic"), edge_price - math.log(data.node_count)
    source = source_of(data, score, constraints)
    counter = source.counter if isinstance(source, CountSource) and not source.counter.gappy else None
    # For each set: a weight and a score for each variable outside it, its sums, and the kernel's own tables.
    needed = 2**n * (8 * n + 4 * min(n, settings.threads) + 44)
    if counter is not None:
        needed += 2**n * 8 * counter.scorer.columns + counter.bytes_to_prepare
    if needed > settings.memory:
        raise LimitError(
            f"The exact posterior of {n} variables needs {size_text(needed)} of memory, but the limit is "
            f"{size_text(settings.memory)}. Raise memory_limit, or use fewer columns."
        )
    table = np.zeros((n, n))
    with Workers(settings.threads, started + settings.seconds) as workers:
        posterior, stage = Posterior(n, workers.flag), "scoring every family"
        with status_line(workers, lambda: stage, settings.progress):
            source.prepare(workers, settings.memory, is_brief=True)
            _weigh(posterior, source, counter, edge_price, workers)
            stage = "summing over all DAGs"
            if not workers.stopped:
                workers.run(lambda: posterior.edges(table))
        if workers.flag[0]:
            raise LimitError(
                f"The exact posterior was not finished after {time.monotonic() - started:.3g} s, and part of "
                'it is no answer. Raise time_limit, use fewer columns, or use the method "bootstrap".'
            )
    found = {
        (source.names[u], source.names[v]): min(float(table[u, v]), 1.0) for u, v in np.argwhere(table > 0)
    }
    return found | dict.fromkeys(constraints.required.edges, 1.0)


def _weigh(
    posterior: Posterior, source: TableSource, counter: Counter | None, edge_price: float, workers: Workers
) -> None:
    """Constant variables take part like any other, since the prior counts the DAGs that join them."""
    names, n, constraints = source.names, len(source.names), source.constraints
    cap = n if constraints.max_parents is None else min(constraints.max_parents, n)
    required = [sum(1 << u for u in parents) for parents in source.parents_in(constraints.required)]
    allowed = [
        sum(1 << u for u, parent in enumerate(names) if parent != child and constraints.allows(parent, child))
        for child in names
    ]
    members = sum(
        math.comb((may & ~must).bit_count(), size - must.bit_count()) * (2 * size + 1)
        for must, may in zip(required, allowed, strict=True)
        for size in range(must.bit_count(), cap + 1)
    )
    one_by_one = members * (_CYCLES_PER_CELL * source.records + 100)
    by_subsets = math.inf if counter is None else subset_sums_cycles(counter)
    seconds = min(one_by_one, by_subsets) / CYCLES_PER_SECOND
    if seconds > _MOST_SECONDS and workers.deadline == math.inf:
        raise LimitError(
            f"Counting {source.records:,} different rows for the exact posterior would take one core "
            f"about {seconds / 3600:.1f} hours. Set max_parents, drop columns, or allow it with time_limit."
        )
    sums = subset_sums(counter, workers) if counter is not None and by_subsets < one_by_one else None

    log_prior = -edge_price * np.bitwise_count(np.arange(2 ** (n - 1)))

    def weigh(v: int) -> None:
        if not workers.stopped:
            scores = np.full(2 ** (n - 1), -np.inf)
            score_families(source.scorer, sums, v, required[v], allowed[v], cap, scores, workers.flag)
            scores += log_prior
            posterior.weigh(v, scores)

    workers.map(weigh, range(n))
