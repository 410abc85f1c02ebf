"""Threads, Ctrl-C and a lack of memory."""

import os
import signal
import threading
import time
from contextlib import suppress

import joblib
import numpy as np
import pytest

from fastbn._runtime.errors import LimitError
from fastbn._runtime.guard import Guard
from fastbn._runtime.jobs import has_own_worker_count, run_jobs
from fastbn._runtime.workers import Workers


@pytest.fixture(autouse=True)
def ordinary_ctrl_c():
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler


def until_stopped(workers):
    while not workers.flag[0]:
        time.sleep(0.001)


@pytest.mark.parametrize("threads", [1, 3])
def test_answers_keep_their_order_however_deep_the_calls(threads):
    with Workers(threads) as workers:
        rows = workers.map(lambda a: workers.map(lambda b: workers.run(lambda: a * b), range(a)), range(9))
    assert rows == [[a * b for b in range(a)] for a in range(9)]
    assert not any(thread.name == "fastbn" for thread in threading.enumerate())


def test_an_error_stops_the_running_tasks_and_skips_the_others():
    begun = []

    def task(number):
        begun.append(number)
        return 1 / 0 if number == 1 else until_stopped(workers)

    with Workers(2) as workers, pytest.raises(ZeroDivisionError):
        workers.map(task, range(100))
    assert sorted(begun) == [0, 1]


def test_the_deadline_and_a_leader_stop_a_task_that_only_polls_the_flag():
    for workers in (Workers(1, time.monotonic() + 0.01), Workers(1, leader=np.ones(1, np.int32))):
        with workers:
            workers.run(lambda workers=workers: until_stopped(workers))


def test_ctrl_c_is_raised_only_when_the_tasks_have_ended():
    ended = []

    def task():
        signal.raise_signal(signal.SIGINT)
        until_stopped(workers)
        time.sleep(0.02)
        ended.append(True)

    with Workers(1) as workers:
        with pytest.raises(KeyboardInterrupt):
            workers.run(task)
        assert ended
        signal.raise_signal(signal.SIGINT)  # its echo must not cost the result


@pytest.mark.skipif(not hasattr(signal, "pthread_kill"), reason="a signal must be sent to one thread")
@pytest.mark.parametrize("cause", ["Ctrl-C", "the deadline"])
def test_the_watch_goes_on_after_a_signal_that_outlasts_a_wait(cause):
    """On a busy machine, the waiting thread may get to its handler only after its wait was due to end."""
    waiting, flags = threading.Event(), []

    def slow_handler(*_):
        time.sleep(0.1)
        if cause == "Ctrl-C":
            raise KeyboardInterrupt
        workers.deadline = time.monotonic()

    def task():
        waiting.wait()
        time.sleep(0.01)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        for _ in range(2000):
            time.sleep(0 if workers.flag[0] else 0.01)
        flags.append(workers.flag[0])

    signal.signal(signal.SIGINT, slow_handler)
    with suppress(KeyboardInterrupt), Workers(1) as workers:
        workers.on_wait = waiting.set
        workers.run(task)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    assert flags == [1]


@pytest.mark.parametrize("instead", [None, ImportError("half imported")])
def test_a_ctrl_c_that_a_library_swallows_is_still_answered(instead):
    with pytest.raises(KeyboardInterrupt), Guard():
        with suppress(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)
        if instead:
            raise instead


def test_a_programs_own_handler_decides_what_ctrl_c_means():
    heard = []
    signal.signal(signal.SIGINT, own := lambda *_: heard.append(True))
    with Workers(1) as workers:
        workers.run(lambda: signal.raise_signal(signal.SIGINT))
        assert not workers.stopped
    assert heard
    assert signal.signal(signal.SIGINT, signal.default_int_handler) is own


def test_a_lack_of_memory_is_a_limit_error():
    with pytest.raises(LimitError, match="memory_limit"), Workers(2) as workers:
        workers.run(lambda: bytearray(2**60))


def test_work_goes_on_with_the_threads_that_can_start(monkeypatch):
    allowed = [threading.Thread.start]

    def start(thread):
        if not allowed:
            raise RuntimeError("can't start new thread")
        allowed.pop()(thread)

    monkeypatch.setattr(threading.Thread, "start", start)
    with Workers(4) as workers:
        assert workers.map(abs, [-1, -2, -3]) == [1, 2, 3]
    with pytest.raises(LimitError, match="thread"), Workers(4) as workers:
        workers.run(os.getpid)


@pytest.mark.parametrize(("n_jobs", "workers"), [({}, 3), ({"n_jobs": 2}, 2)])
def test_a_joblib_back_end_without_n_jobs_gets_as_many_workers_as_threads(n_jobs, workers):
    counts = []

    class Backend(joblib.parallel.ThreadingBackend):
        def configure(self, n_jobs, **options):
            counts.append(n_jobs)
            return super().configure(n_jobs, **options)

    with joblib.parallel_config(backend=Backend(), **n_jobs):
        assert has_own_worker_count() == bool(n_jobs)
        run_jobs(lambda task, flag: task, range(4), lambda *_: None, threads=3)
    assert counts == [workers]
