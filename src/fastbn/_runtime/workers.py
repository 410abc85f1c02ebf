"""Threads for kernels, with one stop flag for Ctrl-C and the time limit, and one memory budget.

Kernels run without the GIL on worker threads and poll the flag. The calling thread only waits, so it is
free to take the signal, watch the clock and redraw progress. OpenMP is avoided: it hangs a forked child,
and Apple's compiler lacks it. So is `concurrent.futures`, whose hand-over costs more than a small kernel.
"""

import math
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from fastbn._runtime.checks import whole_number
from fastbn._runtime.guard import Guard, uninterrupted
from fastbn._runtime.machine import address_room, cores
from fastbn._runtime.thread_state import claim_thread_state

Flag = NDArray[np.int32]

MOST_THREADS = 1024
_POLL_SECONDS = 0.05
# Under `ulimit -v`, a thread's stack and heap take 72 MiB before it holds anything. Threads get a quarter.
_ROOM_A_THREAD = 4 * 72 * 2**20
_LEAST_ROOM_TO_START = 16 * 2**20  # a thread that starts, and then cannot allocate, hangs its starter

_Task = TypeVar("_Task")
_Answer = TypeVar("_Answer")


def thread_count(threads: object) -> int:
    """`threads` checked; None is every core that this process may use, and has the memory for."""
    if threads is not None:
        return whole_number("threads", threads, 1, MOST_THREADS)
    return max(int(min(cores(), address_room() / _ROOM_A_THREAD)), 1)


class _Batch:
    """The tasks of one `map`. Any number of threads may `work` on it, each taking the next task."""

    def __init__(self, function: Callable[[Any], Any], tasks: list[Any], flag: Flag) -> None:
        self._function, self._flag = function, flag
        self._waiting = iter(list(enumerate(tasks)))
        # Not a SimpleQueue: in CPython 3.11 its `get` waits for ever if it is woken after its timeout is due.
        self._running = threading.Lock()
        self._running.acquire()
        self._unfinished = set(range(len(tasks)))
        self.answers: list[Any] = [None] * len(tasks)
        self.error: BaseException | None = None

    def work(self) -> None:
        for place, task in self._waiting:
            try:
                if self.error is None:
                    self.answers[place] = self._function(task)
            except BaseException as error:
                self.fail(error)
            self._unfinished.remove(place)
        if not self._unfinished:
            with suppress(RuntimeError):  # another thread saw the end too
                self._running.release()

    def fail(self, error: BaseException) -> None:
        """The first error is kept, and the tasks that have not begun are skipped."""
        self.error = self.error or error
        self._flag[0] = 1

    def is_done_within(self, seconds: float) -> bool:
        if self._unfinished:
            self._running.acquire(timeout=seconds)
        return not self._unfinished


class Workers(Guard):
    """A thread pool, used in a `with` block. Pass `flag` to kernels: they return early once it is set.

    A task may itself call `map` and `run`. Its own thread then takes part, which costs no hand-over, so a
    loop of many short kernels is best put inside one `run`.

    Args:
        deadline: on the clock of time.monotonic.
        memory: the bytes that the work may take, for the steps that look. None is a share of what is free.
        leader: the flag of a larger job, which stops this one too.
    """

    def __init__(
        self,
        threads: int | None = None,
        deadline: float = math.inf,
        memory: int | None = None,
        leader: Flag | None = None,
    ) -> None:
        self.threads = thread_count(threads)
        self.deadline, self.memory, self._leader = deadline, memory, leader
        self.flag: Flag = np.zeros(1, dtype=np.int32)
        self.on_wait: Callable[[], None] | None = None  # called some 20 times a second, by the waiting thread
        self._batches: SimpleQueue[_Batch | None] = SimpleQueue()
        self._started: list[threading.Thread] = []

    @uninterrupted
    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        self.flag[0] = 1
        self._batches.put(None)
        while self._started:
            self._started.pop().join()
        super().__exit__(_kind, error, _traceback)

    @property
    def stopped(self) -> bool:
        """Whether the deadline has passed, or Ctrl-C or an error has ended the work."""
        if time.monotonic() >= self.deadline or (self._leader is not None and self._leader[0]):
            self.flag[0] = 1
        return bool(self.flag[0])

    @property
    def seconds_left(self) -> float:
        return max(self.deadline - time.monotonic(), 0.0)

    def map(self, function: Callable[[_Task], _Answer], tasks: Iterable[_Task]) -> list[_Answer]:
        """The answers in the order of the tasks. No task is still running when this returns or raises."""
        listed = list(tasks)
        is_nested = threading.current_thread() in self._started
        if is_nested and min(len(listed), self.threads) == 1:
            return [function(task) for task in listed]
        return self._share(_Batch(function, listed, self.flag), is_nested)

    def run(self, function: Callable[[], _Answer]) -> _Answer:
        """One long call, kept open to Ctrl-C and the deadline."""
        return self.map(lambda _: function(), [None])[0]

    @uninterrupted
    def _share(self, batch: _Batch, is_nested: bool) -> list[Any]:
        wanted = min(len(batch.answers), self.threads)
        if len(self._started) < wanted:
            self._start(wanted)
        for _ in range(min(wanted, len(self._started)) - is_nested):
            self._batches.put(batch)
        if is_nested:
            batch.work()
        is_done = False
        while not is_done:
            try:
                patience = _POLL_SECONDS if self.stopped else min(_POLL_SECONDS, self.seconds_left)
                is_done = batch.is_done_within(patience)
                self.answer()
                if self.on_wait is not None and batch.error is None and not is_nested:
                    self.on_wait()
            except BaseException as error:
                batch.fail(error)
                batch.error = error  # Ctrl-C outranks a task's error, which a caller might catch and go on
        if batch.error is not None:
            try:
                raise batch.error
            finally:
                batch.error = None  # or the traceback, and all that its frames hold, would be in a cycle
        return batch.answers

    def _start(self, wanted: int) -> None:
        """As many as the system allows: no result depends on their number."""
        while len(self._started) < wanted and address_room() > _LEAST_ROOM_TO_START:
            thread = threading.Thread(target=_serve, args=[self._batches], name="fastbn", daemon=True)
            self._started.append(thread)  # first, since it may take a task at once
            try:
                thread.start()
            except (RuntimeError, MemoryError):
                self._started.remove(thread)
                break
        if not self._started:
            raise MemoryError("No thread can be started.")


def _serve(batches: SimpleQueue[_Batch | None]) -> None:
    claim_thread_state()
    while (batch := batches.get()) is not None:
        batch.work()
        del batch  # its answers must not outlive their use
    batches.put(None)
