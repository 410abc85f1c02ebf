"""Threads for kernels, with one stop flag for Ctrl-C and the time limit.

Kernels run without the GIL on worker threads and poll the flag. The calling thread only waits, so it is
free to take the signal, watch the clock and redraw progress. OpenMP is avoided: it hangs a forked child,
and Apple's compiler lacks it.
"""

import math
import os
import time
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import Self, TypeVar

import numpy as np

from fastbn._runtime.checks import whole_number

MOST_THREADS = 1024
_POLL_SECONDS = 0.05

_Task = TypeVar("_Task")
_Answer = TypeVar("_Answer")


def thread_count(threads: object) -> int:
    """`threads` checked; None is every core that this process may use."""
    if threads is not None:
        return whole_number("threads", threads, 1, MOST_THREADS)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Workers:
    """A thread pool, used in a `with` block. Pass `flag` to kernels: they return early once it is set."""

    def __init__(self, threads: int | None = None, deadline: float = math.inf) -> None:
        self.threads = thread_count(threads)
        self.deadline = deadline  # on the clock of time.monotonic
        self.flag = np.zeros(1, dtype=np.int32)
        self.on_wait: Callable[[], None] | None = None  # called some 20 times a second
        self._pool = ThreadPoolExecutor(self.threads, thread_name_prefix="fastbn")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.flag[0] = 1
        self._pool.shutdown(cancel_futures=True)

    @property
    def stopped(self) -> bool:
        """Whether the deadline has passed, or Ctrl-C or an error has ended the work."""
        if time.monotonic() >= self.deadline:
            self.flag[0] = 1
        return bool(self.flag[0])

    @property
    def seconds_left(self) -> float:
        return max(self.deadline - time.monotonic(), 0.0)

    def map(self, function: Callable[[_Task], _Answer], tasks: Iterable[_Task]) -> list[_Answer]:
        """The answers in the order of the tasks. No task is still running when this returns or raises."""
        futures = []
        try:
            for task in tasks:
                futures.append(self._pool.submit(function, task))
            pending = set(futures)
            while pending:
                patience = _POLL_SECONDS if self.stopped else min(_POLL_SECONDS, self.seconds_left)
                done, pending = wait(pending, patience, FIRST_EXCEPTION)
                for future in done:
                    future.result()
                if self.on_wait is not None:
                    self.on_wait()
        except BaseException:
            self.flag[0] = 1
            wait([future for future in futures if not future.cancel()])
            raise
        return [future.result() for future in futures]

    def run(self, function: Callable[[], _Answer]) -> _Answer:
        """One long call, kept open to Ctrl-C and the deadline."""
        return self.map(lambda _: function(), [None])[0]
