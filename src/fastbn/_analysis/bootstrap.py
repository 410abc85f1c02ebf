"""One measurement on each of many resamples, on this machine's threads or on a cluster."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from fastbn._analysis.repeating import counting
from fastbn._analysis.resampling import Resampler
from fastbn._analysis.rows import stream
from fastbn._data.coded import CodedTable
from fastbn._learning.settings import Settings
from fastbn._runtime.checks import whole_number
from fastbn._runtime.errors import LimitError
from fastbn._runtime.jobs import cluster, has_own_worker_count, run_jobs
from fastbn._runtime.workers import Flag, Workers

REPLICATES = 200

_Answer = TypeVar("_Answer")
# It runs on one thread, within the settings' memory. For a cluster, it and its answer must pickle.
Measure = Callable[[CodedTable, Settings, Workers, np.random.Generator], _Answer]

_MOST_REPLICATES = 1_000_000
# Ample for a short search. It does not depend on the threads, so that results cannot.
_LEAST_BYTES = 200_000_000
_BYTES_A_VARIABLE = 500_000
_BYTES_A_RECORD, _BYTES_A_CELL = 200, 8  # beside one for each state


@dataclass(frozen=True)
class _Plan:
    """`deadline` is on the clock of time.time, which machines share."""

    resampler: Resampler
    measure: Measure[Any]
    settings: Settings
    deadline: float


class _OutOfTime(Exception):
    pass


def checked_replicates(replicates: object) -> int:
    return whole_number("replicates", replicates, 1, _MOST_REPLICATES)


@dataclass(frozen=True)
class Bootstrap:
    """The time limit of the `settings` began at `started`, on the clock of time.monotonic."""

    settings: Settings
    started: float
    replicates: int
    scheduler: str | None
    has_given_threads: bool

    def run(
        self, data: CodedTable, measure: Measure[_Answer], on_answer: Callable[[_Answer], object]
    ) -> tuple[int, list[str]]:
        """How many answers were passed on, in order: the first ones, if time runs out. And notes."""
        settings, done = self.settings, 0
        is_short = settings.method == "search"  # or else it is a proof, which no amount of memory changes
        memory = min(settings.memory, _ample_bytes(data)) if is_short else settings.memory // settings.threads
        deadline = time.time() + self.started + settings.seconds - time.monotonic()
        # Constraints travel with the measure, in their checked form, which always pickles.
        own = replace(
            settings, memory=memory, threads=1, required=(), forbidden=(), tiers=(), roots=(), sinks=()
        )
        plan = _Plan(Resampler(data), measure, own, deadline)
        notes = list(plan.resampler.notes)

        def receive(_: object, answer: _Answer | None) -> None:
            nonlocal done
            if answer is None:
                raise _OutOfTime
            on_answer(answer)
            done += 1
            advance()

        with cluster(self.scheduler), counting(self.replicates, "replicate", settings.progress) as advance:
            if self.has_given_threads and has_own_worker_count():
                notes.append(
                    "threads has no effect here: the cluster or joblib's n_jobs shares out the work."
                )
            at_once = min(settings.threads, settings.memory // memory) if memory else 1
            with suppress(_OutOfTime):
                run_jobs(_replicate, ((plan, number) for number in range(self.replicates)), receive, at_once)
        limit = f"time limit of {settings.seconds:g} s"
        if not done:
            raise LimitError(
                f"No replicate was finished within the {limit}. Raise time_limit, set max_parents, or use "
                "fewer columns."
            )
        if done < self.replicates:
            notes.append(f"The {limit} allowed {done:,} of {self.replicates:,} replicates.")
        return done, notes


def _ample_bytes(data: CodedTable) -> int:
    cells = sum(_BYTES_A_CELL + min(len(coding.labels), 64) for coding in data.codings.values())
    records = min(data.codes.shape[1], max(round(data.rows), 1))
    record = _BYTES_A_RECORD + cells + 3 * _BYTES_A_CELL * len(data.continuous)
    return _LEAST_BYTES + _BYTES_A_VARIABLE * len(data.variables) + records * record


def _replicate(task: tuple[_Plan, int], flag: Flag) -> Any:
    """None if it was cut short. It works on a second thread, while the job's own watches clock and flag."""
    plan, number = task
    random = stream(plan.settings.seed, number)
    deadline = time.monotonic() + plan.deadline - time.time()
    with Workers(1, deadline, plan.settings.memory, leader=flag) as workers:
        if workers.stopped:
            return None
        answer = workers.run(
            lambda: plan.measure(plan.resampler.draw(random), plan.settings, workers, random)
        )
        return None if workers.stopped else answer
