"""Independent tasks, on this machine's threads or through joblib, and so on a Dask cluster.

A task's function takes the task and a stop flag for its kernels. For a cluster, it must be defined at the
top of a module, and tasks and answers must pickle.
"""

import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice
from typing import TypeVar

import numpy as np

from fastbn._runtime.errors import FileError, InputError
from fastbn._runtime.workers import Flag, Workers, thread_count

__all__ = ["Flag", "cluster", "has_joblib_backend", "has_own_worker_count", "run_jobs"]

_Task = TypeVar("_Task")
_Answer = TypeVar("_Answer")

# Tasks are handed out in waves, so that millions of them never wait in memory. joblib answers only at the
# end of a wave, as some of its back ends cannot do it sooner, so its waves are short.
_WAVE_PER_THREAD = 256
_WAVE_PER_JOB = 16
_CONNECT_SECONDS = 10


def run_jobs(
    function: Callable[[_Task, Flag], _Answer],
    tasks: Iterable[_Task],
    on_answer: Callable[[_Task, _Answer], None],
    threads: int | None = None,
) -> None:
    """Call `on_answer` in this thread as tasks finish, in the order of the tasks.

    Inside `cluster(address)`, or a `joblib.parallel_config` that names a back end, joblib runs the tasks.
    Otherwise threads do, and joblib is not even imported. There are `threads` workers, unless the cluster or
    the configuration has a number of its own.
    """
    if has_joblib_backend():
        _through_joblib(function, iter(tasks), on_answer, threads)
    else:
        _on_threads(function, iter(tasks), on_answer, threads)


@contextmanager
def cluster(scheduler: str | None) -> Iterator[None]:
    """Send the block's `run_jobs` calls to the Dask scheduler at this address. None changes nothing."""
    with ExitStack() as stack:
        if scheduler is not None:
            if not isinstance(scheduler, str) or not scheduler.strip():
                raise InputError(f"scheduler must be an address such as tcp://HOST:8786, not {scheduler!r}.")
            try:
                from distributed import Client
            except ImportError:
                raise InputError('A scheduler needs Dask: pip install "dask[distributed]".') from None
            from joblib import effective_n_jobs, parallel_config

            try:
                client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
            except (OSError, ValueError) as error:
                raise FileError(f"Cannot reach a Dask scheduler at {scheduler}: {error}") from None
            stack.enter_context(client)
            stack.enter_context(parallel_config(backend="dask", client=client, n_jobs=-1))
            try:
                effective_n_jobs(-1)  # waits a little for a first worker
            except TimeoutError:
                raise FileError(f"The Dask cluster at {scheduler} has no workers.") from None
        yield


def has_joblib_backend() -> bool:
    if "joblib" not in sys.modules:
        return False
    from joblib.parallel import ThreadingBackend, get_active_backend

    # The preference is met only when nobody has chosen a back end.
    return type(get_active_backend(prefer="threads")[0]) is not ThreadingBackend


def has_own_worker_count() -> bool:
    """Whether a cluster, or the `n_jobs` of a joblib back end, says how many tasks run at once."""
    if not has_joblib_backend():
        return False
    from joblib.parallel import get_active_backend

    backend, jobs = get_active_backend()
    return jobs is not None or backend.default_n_jobs != 1


def _through_joblib(
    function: Callable[[_Task, Flag], _Answer],
    tasks: Iterator[_Task],
    on_answer: Callable[[_Task, _Answer], None],
    threads: int | None,
) -> None:
    from joblib import Parallel, delayed, effective_n_jobs

    never = np.zeros(1, dtype=np.int32)
    jobs = None if has_own_worker_count() else thread_count(threads)
    with Parallel(jobs, pre_dispatch="all") as parallel:
        while wave := list(islice(tasks, _WAVE_PER_JOB * max(effective_n_jobs(parallel.n_jobs), 1))):
            answers = parallel(delayed(function)(task, never) for task in wave)
            for task, answer in zip(wave, answers, strict=True):
                on_answer(task, answer)


def _on_threads(
    function: Callable[[_Task, Flag], _Answer],
    tasks: Iterator[_Task],
    on_answer: Callable[[_Task, _Answer], None],
    threads: int | None,
) -> None:
    waiting: deque[tuple[_Task, list[_Answer]]] = deque()

    def work(entry: tuple[_Task, list[_Answer]]) -> None:
        entry[1].append(function(entry[0], workers.flag))

    def deliver() -> None:
        while waiting and waiting[0][1]:
            task, (answer,) = waiting.popleft()
            on_answer(task, answer)

    with Workers(threads) as workers:
        workers.on_wait = deliver  # never called once the flag is set, so no cut-short answer gets out
        while wave := list(islice(tasks, _WAVE_PER_THREAD * workers.threads)):
            waiting.extend((task, []) for task in wave)
            workers.map(work, list(waiting))
            deliver()
