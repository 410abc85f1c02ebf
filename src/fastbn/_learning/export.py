"""A table's pruned parent sets, for other solvers."""

import math
import time

from fastbn._data.dataset import Dataset
from fastbn._formats.jkl import MOST_SETS, write_scores
from fastbn._learning.learn import check_width
from fastbn._learning.settings import Settings
from fastbn._model.em import has_gaps
from fastbn._runtime.errors import InputError, LimitError
from fastbn._runtime.files import PathLike
from fastbn._runtime.memory import size_text
from fastbn._runtime.progress import status_line
from fastbn._runtime.workers import Workers
from fastbn._scores.choices import Choices
from fastbn._scores.counting.counter import Counter
from fastbn._scores.counting.forecast import families_by_size, level_cycles
from fastbn._scores.counting.lattice import lattice_bytes, lattice_cycles, lattice_parent_sets
from fastbn._scores.counting.levels import LevelCounter
from fastbn._scores.parent_sets.sets import ParentSets


def export_parent_sets(data: Dataset, settings: Settings, path: PathLike) -> int:
    """Write every allowed set that beats its allowed subsets, or else nothing. Returns how many there are."""
    check_width(data)
    if has_gaps(data):
        raise InputError('With missing="em" a family has no score of its own. Use "state" or "drop".')
    counter = Counter(data, settings.score)
    choices = Choices.of(counter, settings.constraints(data.variables))
    with Workers(settings.threads, time.monotonic() + settings.seconds) as workers:
        sets = _counted(counter, choices, settings, workers)
    if len(sets) > MOST_SETS:
        raise LimitError(
            f"There are {len(sets):,} parent sets; a file takes {MOST_SETS:,}. Lower max_parents."
        )
    column = {name: place for place, name in enumerate(data.variables)}
    write_scores(sets, [column[name] for name in counter.names], path)
    return len(sets)


def _counted(counter: Counter, choices: Choices, settings: Settings, workers: Workers) -> ParentSets:
    memory = settings.memory
    if counter.bytes_to_prepare <= memory // 2:
        memory -= counter.bytes_to_prepare
        workers.run(lambda: counter.records.prepare(workers.flag))
    levels = LevelCounter(counter, choices, workers)
    families = families_by_size(counter, choices, ((levels.ceilings - levels.first_scores) * 0.75).tolist())
    cost = math.fsum(level_cycles(counter, count, size + 1) for size, count in enumerate(families))
    if lattice_bytes(counter, 2) <= memory and lattice_cycles(counter) < cost:
        with status_line(workers, lambda: "counting", settings.progress):
            sets = lattice_parent_sets(counter, choices, workers, memory)
    else:
        with status_line(workers, lambda: f"counting sets of {levels.size + 1} parents", settings.progress):
            while (
                not levels.is_complete and levels.propose(memory) and (levels.is_complete or levels.count())
            ):
                pass
        sets = levels.parent_sets(memory) if levels.is_complete else None
    if sets is None:
        limit = (
            f"time limit of {settings.seconds:g} s" if workers.stopped else f"{size_text(memory)} of memory"
        )
        hint = f": {levels.size} is in reach" if levels.size else ""
        raise LimitError(
            f"Not every parent set can be counted within the {limit}, so nothing was written. "
            f"Raise the limit, or set max_parents{hint}."
        )
    return sets
