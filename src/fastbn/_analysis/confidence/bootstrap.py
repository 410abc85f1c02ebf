"""Edge frequencies over networks learned from resampled rows.

The method is that of Friedman, Goldszmidt and Wyner, "Data analysis with Bayesian networks: a bootstrap
approach" (UAI 1999). Each replicate starts from nothing but the required edges: a start from the whole
table's network would pull every replicate towards it, and overstate the confidence.
"""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TypeVar

from fastbn._analysis.repeating import counting
from fastbn._analysis.rows import distinct_rows, stream
from fastbn._data.dataset import Dataset
from fastbn._graph.constraints import Constraints
from fastbn._graph.cpdag import CPDAG, Edge, equivalence_class
from fastbn._learning.settings import Settings
from fastbn._runtime.errors import LimitError
from fastbn._runtime.jobs import Flag, run_jobs
from fastbn._runtime.workers import Workers
from fastbn._scores.counting.counter import Counter
from fastbn._scores.table import source_of
from fastbn._search.driver import Driver

_Task = TypeVar("_Task")
_Answer = TypeVar("_Answer")

# Ample for a short search. It does not depend on the threads, so that results cannot.
_POOL_BYTES = 200_000_000
_POOL_BYTES_PER_VARIABLE = 500_000


@dataclass(frozen=True)
class _Plan:
    """`table` has each different row once. `deadline` is on the clock of time.time, which machines share."""

    table: Dataset
    settings: Settings
    constraints: Constraints
    deadline: float


class _OutOfTime(Exception):
    pass


def bootstrap_probabilities(
    data: Dataset, settings: Settings, constraints: Constraints, replicates: int, started: float
) -> tuple[dict[Edge, float], int]:
    """Each edge's share of the replicates, and how many those are: the first ones, if time runs out."""
    records, weights = distinct_rows(data)
    table = Dataset(data._codings, data._codes.take(records, axis=1), weights)
    ample = 2 * Counter(table, settings.score).bytes_to_prepare
    memory = min(settings.memory, ample + _POOL_BYTES + _POOL_BYTES_PER_VARIABLE * len(data.variables))
    deadline = time.time() + started + settings.seconds - time.monotonic()
    # The constraints travel in their checked form, which always pickles.
    own = replace(settings, memory=memory, threads=1, required=(), forbidden=(), tiers=())
    plan = _Plan(table, own, constraints, deadline)
    halves: dict[Edge, int] = defaultdict(int)
    done = 0

    def tally(_: object, pattern: CPDAG | None) -> None:
        nonlocal done
        if pattern is None:
            raise _OutOfTime
        for edge in pattern.directed:
            halves[edge] += 2
        for a, b in pattern.undirected:
            halves[a, b] += 1
            halves[b, a] += 1
        done += 1
        advance()

    with counting(replicates, "replicate", settings.progress) as advance, suppress(_OutOfTime):
        at_once = min(settings.threads, settings.memory // memory) if memory else 1
        run_jobs(_replicate, ((plan, number) for number in range(replicates)), tally, at_once)
    if not done:
        raise LimitError(
            f"No replicate was finished within the time limit of {settings.seconds:g} s. Raise time_limit, "
            "set max_parents, or use fewer columns."
        )
    return {edge: count / (2 * done) for edge, count in halves.items()}, done


def _replicate(task: tuple[_Plan, int], flag: Flag) -> CPDAG | None:
    """What one resample decides. None if it was cut short."""
    plan, number = task
    if (seconds := plan.deadline - time.time()) <= 0:
        return None
    random, weights = stream(plan.settings.seed, number), plan.table._weights
    assert weights is not None
    counts = random.multinomial(max(round(weights.sum()), 1), weights / weights.sum())
    # Names are shuffled, so that none wins the ties, or leads the search, every time.
    names = sorted(plan.table.variables)
    aliases = dict(zip(names, map(str, random.permutation(len(names))), strict=True))
    source = source_of(plan.table, plan.settings.score, plan.constraints, counts, aliases=aliases)
    with _Inline(flag) if seconds == math.inf else _Timed(flag, seconds) as workers:
        parents = Driver(source, workers, plan.settings.memory, int(random.integers(2**63))).quick()
        if workers.stopped:
            return None
    return equivalence_class(source.dag_of(parents, plan.table.variables), plan.constraints.fixes)


class _Inline(Workers):
    """Works on the job's own thread, until the job's flag is set."""

    def __init__(self, flag: Flag) -> None:
        super().__init__(1)
        self.flag = flag

    def __exit__(self, *_: object) -> None:
        """The flag is left alone: other jobs share it."""

    def map(self, function: Callable[[_Task], _Answer], tasks: Iterable[_Task]) -> list[_Answer]:
        return [function(task) for task in tasks]


class _Timed(Workers):
    """Works on a second thread, while the job's own watches the clock and the job's flag."""

    def __init__(self, flag: Flag, seconds: float) -> None:
        super().__init__(1, time.monotonic() + seconds)
        self.on_wait = lambda: self.flag.fill(1) if flag[0] else None
