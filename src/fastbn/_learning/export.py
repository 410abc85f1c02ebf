"""A table's pruned parent sets, for other solvers."""

import time

from fastbn._data.coded import CodedTable, has_gaps
from fastbn._formats.jkl import MOST_SETS, write_scores
from fastbn._learning.learn import check_width
from fastbn._learning.settings import Settings
from fastbn._runtime.errors import InputError, LimitError
from fastbn._runtime.files import PathLike
from fastbn._runtime.guard import guarded
from fastbn._runtime.memory import size_text
from fastbn._runtime.progress import status_line
from fastbn._runtime.workers import Workers
from fastbn._scores.table import source_of
from fastbn._search.driver import Driver


@guarded
def export_parent_sets(data: CodedTable, settings: Settings, path: PathLike) -> int:
    """Write every allowed set that beats its allowed subsets, or else nothing. Returns how many there are."""
    check_width(data)
    if has_gaps(data):
        raise InputError('With missing="em" a family has no score of its own. Use "state" or "drop".')
    source = source_of(data, settings.score, settings.constraints(data))
    with Workers(settings.threads, time.monotonic() + settings.seconds, settings.memory) as workers:
        driver = Driver(source, workers, settings.memory, settings.seed)
        with status_line(workers, driver.status, settings.progress):
            sets = driver.every_set()
        limit = (
            f"time limit of {settings.seconds:g} s"
            if workers.stopped
            else f"{size_text(settings.memory)} of memory"
        )
    if isinstance(sets, int):
        raise LimitError(
            f"Not every parent set can be counted within the {limit}, so nothing was written. "
            f"Raise the limit, or set max_parents{f': {sets} is in reach' if sets else ''}."
        )
    if len(sets) > MOST_SETS:
        raise LimitError(
            f"There are {len(sets):,} parent sets; a file takes {MOST_SETS:,}. Lower max_parents."
        )
    column = {name: place for place, name in enumerate(data.variables)}
    write_scores(sets, [column[name] for name in source.names], path)
    return len(sets)
