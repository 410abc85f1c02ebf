"""From a table to its classes."""

import math
import time
from collections.abc import Iterable
from dataclasses import replace
from typing import Unpack

from fastbn._analysis.classes.clustering import Clustering
from fastbn._analysis.classes.summary import summarised
from fastbn._data.coded import CodedTable
from fastbn._data.coding import GAP
from fastbn._data.dataset import coded_in
from fastbn._data.read import ReadOptions, as_dataset, read_data
from fastbn._learning.learn import check_width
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
from fastbn._runtime.wording import counted, quoted
from fastbn._runtime.workers import Workers
from fastbn._scores.table import check_weights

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
        table = _table(data, options)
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
            raise Interrupted(summarised(search, counts, table, threads, settings, notes)) from None
    notes = []
    if not search.is_finished:
        notes.append(f"Stopped at the time limit of {time_limit:g} s, with the best classes so far.")
    elif counts is None and search.best.classes == MOST_FOUND:
        notes.append(
            f"The search ends at {MOST_FOUND} classes, and more may fit better. Give them in classes."
        )
    return summarised(search, counts, table, threads, settings, notes)


def _counts(classes: object) -> list[int] | None:
    if classes is None:
        return None
    counts = set()
    for count in classes if isinstance(classes, Iterable) and not isinstance(classes, str) else [classes]:
        counts.add(whole_number("classes", count, 1, MOST_CLASSES))
    if not counts:
        raise InputError("classes lists no count. Give one or more, or leave it out.")
    return sorted(counts)


def _table(data: object, options: ReadOptions) -> CodedTable:
    """With `GAP` for each gap, unless a label's was asked to be a state."""
    is_coded, is_state = coded_in(data) is not None, options.get("missing") == "state"
    table = as_dataset(data, **(options if is_coded else ReadOptions(missing="em") | options))
    if table.lagged or table.interventions:
        option = "lags" if table.lagged else "interventions"
        raise InputError(
            f"cluster takes rows that are alike but for their class, so no {option}. "
            'Use learn with hidden, such as hidden={"class": 3}.'
        )
    check_width(table)
    check_weights(table)
    codings, codes = dict(table.codings), table.codes
    for place, (name, coding) in enumerate(table.codings.items()):
        state = coding.gap_state
        if (
            state is not None
            and state == len(coding.labels) - 1 > 0
            and (name in table.numbers or not is_state)
        ):
            codes = codes.copy() if codes is table.codes else codes
            codes[place][codes[place] == state], codings[name] = (
                GAP,
                replace(coding, labels=coding.labels[:-1]),
            )
        if name in table.numbers and not Rows(table.select([name])).weights[codes[place] != GAP].any():
            raise InputError(f"{quoted(name)} has no values, so there is nothing to estimate it from.")
    return table.replace(codings=codings, codes=codes, missing="state" if is_state else "em")
