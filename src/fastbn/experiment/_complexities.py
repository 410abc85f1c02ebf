"""The study's search on a user's own count matrix."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastbn._graph.table import dag_table
from fastbn._runtime.checks import one_of
from fastbn._runtime.errors import InputError, LimitError
from fastbn._runtime.workers import Workers, thread_count
from fastbn._scores.definitions import Score
from fastbn.experiment._trials.count_vectors import check_rows
from fastbn.experiment._trials.plan import Integers, plan_for
from fastbn.experiment._trials.search import MOST_NODES, MOST_SAMPLES, TIES, best_parameters, checked_method

_COUNTS_AT_ONCE = 1 << 20
# Work is counted in cells or DAGs visited, at a few nanoseconds each.
_LEAST_WORK_OF_A_TASK = 150_000
_MOST_WORK_BETWEEN_SIGNALS = 30_000_000
_TASKS_PER_THREAD = 8


def complexities(
    counts: ArrayLike,
    *,
    score: str = "bic",
    ties: str = "simplest",
    threads: int | None = None,
    ess: float = 1,
    method: str = "subsets",
) -> NDArray[np.int64]:
    """The free parameters d of the best DAG, for each row of a trials x 2^n matrix of counts.

    Args:
        counts: each row counts the joint states of n Boolean variables, from all 0 to all 1. Rows may have
            different sums.
        score: any score of discrete tables.
        ties: of the DAGs within 1e-9 of the best score, take the "simplest" or the "most-complex".
        threads: by default, every core.
        ess: the equivalent sample size of "bdeu".
        method: "subsets" costs about 3^n steps a row, and "exhaustive" scores every DAG to the same effect.

    Examples:
        >>> from fastbn import experiment
        >>> experiment.complexities([[10, 0, 0, 10], [5, 5, 5, 5]]).tolist()
        [3, 2]
    """
    definition = Score.named(score, ess)
    ties = one_of("tie rule", ties, TIES)
    threads = thread_count(threads)
    matrix = _matrix(counts)
    nodes = matrix.shape[1].bit_length() - 1
    method = checked_method(method, nodes)
    if len(matrix) == 0:
        return np.zeros(0, dtype=np.int64)
    most_rows = _COUNTS_AT_ONCE >> nodes
    largest = max(_largest_sum(matrix[i : i + most_rows], i) for i in range(0, len(matrix), most_rows))
    plan = plan_for((2,) * nodes, definition, min(largest, len(matrix) * 3**nodes))

    def search(start: int, rows: int, flag: NDArray[np.int32]) -> Integers:
        part = np.ascontiguousarray(matrix[start : start + rows], dtype=np.int64)
        return best_parameters(plan, part, ties, method, flag)

    work = len(matrix) * (3**nodes + (len(dag_table(nodes)) if method == "exhaustive" else 0))
    tasks = min(threads * _TASKS_PER_THREAD, work // _LEAST_WORK_OF_A_TASK) // threads * threads or 2
    is_brief = work <= _MOST_WORK_BETWEEN_SIGNALS and largest < plan.tables.shape[1]
    if is_brief and len(matrix) <= most_rows and (threads == 1 or work < 2 * _LEAST_WORK_OF_A_TASK):
        return search(0, len(matrix), np.zeros(1, dtype=np.int32))
    rows = min(-(-len(matrix) // (4 * tasks)) * 4, most_rows)
    with Workers(threads) as workers:
        parts = workers.map(lambda start: search(start, rows, workers.flag), range(0, len(matrix), rows))
    return np.concatenate(parts)


def _matrix(counts: ArrayLike) -> NDArray[Any]:
    try:
        matrix = np.asarray(counts)
    except (ValueError, TypeError):
        raise InputError("counts must be a trials x 2^n matrix, but its rows differ in length.") from None
    if matrix.ndim != 2:
        hint = " For one trial, pass [counts]." if matrix.ndim == 1 else ""
        raise InputError(f"counts must be a trials x 2^n matrix, but its shape is {matrix.shape}.{hint}")
    if matrix.dtype.kind not in "biuf":
        raise InputError(f"counts must hold whole numbers, not values of type {matrix.dtype}.")
    width = matrix.shape[1]
    if width < 2 or width & (width - 1):
        raise InputError(
            f"counts needs a column for each joint state of n Boolean variables, so its width must be a "
            f"power of two (2, 4, 8, ...), not {width:,}."
        )
    if width > 1 << MOST_NODES:
        raise LimitError(
            f"counts has the states of {width.bit_length() - 1} nodes; the limit is {MOST_NODES}."
        )
    return matrix


def _largest_sum(part: NDArray[Any], first_row: int) -> int:
    """Also refuses the first row that is not a sample's counts."""
    whole = part
    if part.dtype.kind == "f":
        whole = np.where((part == np.floor(part)) & (np.abs(part) <= np.float64(MOST_SAMPLES)), part, -1)
    bad, largest = check_rows(np.ascontiguousarray(whole, dtype=np.int64), MOST_SAMPLES)
    if bad < 0:
        return largest
    row = part[bad].tolist()
    for column, value in enumerate(row):
        if not (value >= 0 and value % 1 == 0):
            raise InputError(
                f"counts[{first_row + bad}, {column}] is {value}, but a count is a whole number of 0 or more."
            )
    raise InputError(
        f"Row {first_row + bad} of counts sums to {sum(row):,.0f}, but a trial needs from 1 to "
        f"{MOST_SAMPLES:,} samples."
    )
