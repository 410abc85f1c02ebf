"""From a table to its classes."""

import math
import time
from collections.abc import Iterable
from typing import Unpack

from fastbn._analysis.classes.clustering import Clustering
from fastbn._analysis.classes.reading import read_rows
from fastbn._analysis.classes.summary import summarised
from fastbn._data.read import ReadOptions, read_data
from fastbn._learning.result import Interrupted
from fastbn._model.classes.counts import MOST_FOUND, CountSearch
from fastbn._model.classes.design import Rows
from fastbn._model.classes.fitting import MOST_CLASSES
from fastbn._model.em import distinct_rows
from fastbn._runtime.checks import positive_number, whole_number
from fastbn._runtime.errors import InputError
from fastbn._runtime.guard import guarded
from fastbn._runtime.memory import memory_budget
from fastbn._runtime.options import options_of
from fastbn._runtime.progress import status_line
from fastbn._runtime.wording import counted
from fastbn._runtime.workers import Workers

MOST_STARTS = 100_000


@options_of(read_data)
@guarded
def cluster(
    data: object,
    *,
    classes: int | Iterable[int] | None = None,
    within: bool = True,
    starts: int | None = None,
    seed: int = 0,
    time_limit: float | None = None,
    threads: int | None = None,
    progress: bool = False,
    **options: Unpack[ReadOptions],
) -> Clustering:
    """Find classes of rows, and how many there are. Gaps are unknown cells.

    Ctrl-C raises `Interrupted`, whose `result` is the best so far.

    Args:
        data: anything that `read_data` takes, with its `options`.
        classes: a count, or a list of counts to compare by BIC. By default they are tried from 1 up.
        within: whether columns may depend on each other inside a class, and numbers be skewed there. Without
            it, this is latent class analysis for labels and latent profile analysis for numbers.
        starts: random starts for each count. By default 32, and more until several reach the best.
        seed: the same seed gives the same classes at any number of threads, unless the time limit is reached.
        time_limit: seconds, after which the best so far is returned. There is none unless you set one.
        threads: by default, every core.
        progress: show the search on standard error.

    Examples:
        >>> found = bn.cluster("examples/readers.csv")
        >>> found.classes, found.probabilities.shape
        (3, (1200, 3))
    """
    deadline = time.monotonic()
    deadline += math.inf if time_limit in (None, math.inf) else positive_number("time_limit", time_limit)
    counts, seed = _counts(classes), whole_number("seed", seed)
    starts = None if starts is None else whole_number("starts", starts, 1, MOST_STARTS)
    with Workers(threads, deadline, memory_budget()) as workers:
        table, every = read_rows(data, options)
        rows = Rows(distinct_rows(table))
        if counts and counts[-1] > max(rows.table.rows, rows.records):
            raise InputError(f"classes is {counts[-1]}, but the table has {counted(rows.table.rows, 'row')}.")
        search = CountSearch(rows, workers, bool(within), starts, seed)
        settings = {"method": "cluster", "within": bool(within), "seed": seed}
        try:
            with status_line(workers, search.status, progress, search.share_done):
                workers.run(lambda: search.run(counts))
        except KeyboardInterrupt:
            notes = ["Interrupted: these are the best classes so far."]
            raise Interrupted(summarised(search, counts, table, every, threads, settings, notes)) from None
    notes = []
    if not search.is_finished:
        notes.append(f"Stopped at the time limit of {time_limit:g} s, with the best classes so far.")
    elif counts is None and search.best.classes == MOST_FOUND:
        notes.append(
            f"The search ends at {MOST_FOUND} classes, and more may fit better. Give them in classes."
        )
    return summarised(search, counts, table, every, threads, settings, notes)


def _counts(classes: object) -> list[int] | None:
    if classes is None:
        return None
    counts = set()
    for count in classes if isinstance(classes, Iterable) and not isinstance(classes, str) else [classes]:
        counts.add(whole_number("classes", count, 1, MOST_CLASSES))
    if not counts:
        raise InputError("classes lists no count. Give one or more, or leave it out.")
    return sorted(counts)
