"""What the scores of continuous children need of a table, from one pass over its rows."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastbn._data.coded import CodedTable
from fastbn._runtime.errors import InputError
from fastbn._runtime.workers import Workers
from fastbn._scores.definitions import Score, Terms
from fastbn._scores.gaussian.floor import floors_of
from fastbn._scores.gaussian.moments import Sample, add_products
from fastbn._scores.gaussian.precise import PreciseRows

Floats = NDArray[np.float64]

_BGE_PRIOR = 0.5  # the diagonal of T: alpha_mu (alpha_w - variables - 1) / (alpha_mu + 1)
_PRODUCTS_A_TASK = 2e7  # little enough to keep Ctrl-C alive, and the threads level
_COLUMNS_A_TASK = 16  # whose sums stay in cache
_COLUMNS_A_BLOCK = 8  # which fill a cache line of a row
_CELLS_A_BLOCK = 30_000  # or a short table would be slowed by the calls
_RIDGE = 1e-9  # of a variance that has no rows behind it
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, eq=False)
class Statistics:
    """Column i is the variable `continuous[i]`, divided by the root of exp(`log_scales[i]`).

    `scatter` has the sums of products about the means, `floors` the least variances and `roundings` those
    that rounding can leave, on that scale.
    """

    continuous: list[int]
    arities: list[int]  # of every variable
    scatter: Floats
    floors: Floats
    log_scales: Floats
    rows: float
    price: float  # of one parameter
    edge_price: float
    is_bge: bool
    sample: Sample | None  # the rows themselves, for discrete parents
    roundings: Floats
    precise: PreciseRows | None = None  # the rows, for the families for which `scatter` is not sound
    is_sound: bool = True  # for every family
    has_scatter: bool = True  # or the time ran out before it was summed

    @property
    def tolerance(self) -> float:
        """Far above rounding, so that a change of units or of origin breaks no tie."""
        return 1e-8 * math.sqrt(max(self.rows, 1))

    @classmethod
    def of_scatter(
        cls, scatter: Floats, scales: Floats, floors: Floats, rows: float, score: Score
    ) -> "Statistics":
        """From expected sums of products, of the columns divided by `scales`. A ridge keeps them sound."""
        return _scaled(scatter + _RIDGE * rows * np.eye(len(scales)), scales, floors, rows, score, None)


def _scaled(
    scatter: Floats,
    scales: Floats,
    floors: Floats,
    rows: float,
    score: Score,
    mixture: tuple[list[int], list[int], Sample] | None,
) -> Statistics:
    """`mixture` gives the fields for discrete variables."""
    variances, is_bge = scales**2, score.definition.terms == Terms.BGE
    if is_bge:
        diagonal = scatter.diagonal() * variances + _BGE_PRIOR
        scatter *= scales / np.sqrt(diagonal)
        scatter *= (scales / np.sqrt(diagonal))[:, None]
        np.fill_diagonal(scatter, 1)
        variances, floors = diagonal, np.full(len(scales), _BGE_PRIOR)
    continuous, arities, sample = mixture or (list(range(len(scales))), [0] * len(scales), None)
    score = score if score.nodes else score.among(len(arities))
    prices = score.penalty(max(rows, 1), 1, 2), score.edge_price
    logs, none = np.log(variances), np.zeros(len(scales))
    return Statistics(
        continuous, arities, scatter, floors / variances, logs, rows, *prices, is_bge, sample, none
    )


def statistics_of(
    data: CodedTable, names: Sequence[str], weights: Floats, score: Score, workers: Workers | None
) -> Statistics:
    """`weights` stand in for the table's own. Floors are the whole table's all the same."""
    continuous = [v for v, name in enumerate(names) if name in data.numbers]
    codes = dict(zip(data.variables, data.codes, strict=True))
    order = _row_order([*(data.numbers.get(name, codes[name]) for name in names), weights])
    whole = None if data.weights is None else data.weights[order]
    is_used = weights[order] > 0
    used, weights = order[is_used], weights[order[is_used]]
    rows = float(weights.sum())
    values = np.empty((len(used), len(continuous)))
    scales, floors, roundings = np.empty((3, len(continuous)))

    columns = [data.numbers[names[v]] for v in continuous]
    step = _COLUMNS_A_BLOCK * (_CELLS_A_BLOCK // (_COLUMNS_A_BLOCK * len(order)) + 1)

    def standardise(first: int) -> None:
        part = slice(first, first + step)
        block = np.array([column[order] for column in columns[part]])
        with np.errstate(all="ignore"):
            floors[part], roundings[part] = floors_of(block, whole)
            block = block if len(used) == len(order) else np.ascontiguousarray(block[:, is_used])
            for _ in range(2):  # the second takes what rounding left of a mean that is far from 0
                block -= (block * weights).sum(axis=1, keepdims=True) / rows
            scales[part] = np.sqrt(np.maximum((block * block * weights).sum(axis=1) / rows, floors[part]))
        for place in np.flatnonzero(~((floors[part] > 1e-290) & (scales[part] < 1e145))):
            name = names[continuous[first + place]]
            raise InputError(f'The values of "{name}" are too large or too small to square. Rescale it.')
        values[:, part] = (block / scales[part, None]).T

    _share_out(standardise, range(0, len(continuous), step), 50 * values.size, workers)
    mixture = None
    if len(continuous) < len(names):
        arities = [len(data.codings[name].labels) for name in names]
        own = [None if name in data.numbers else codes[name][used] for name in names]
        mixture = continuous, arities, Sample(np.ascontiguousarray(values.T), weights, own, arities)
    found = _scaled(sums_of_products(values, weights, workers), scales, floors, rows, score, mixture)
    factors = np.exp(-found.log_scales / 2)
    roundings *= 0 if found.is_bge else factors**2
    priors = found.floors.tolist() if found.is_bge else []
    precise = PreciseRows(columns, used, weights, factors.tolist(), roundings.tolist(), priors)
    has_scatter = workers is None or not workers.stopped
    return replace(found, roundings=roundings, precise=precise, is_sound=False, has_scatter=has_scatter)


def _row_order(columns: Sequence[NDArray[Any]]) -> NDArray[np.intp]:
    """An order that depends only on what the rows hold, since a sum of floats depends on its order."""
    hashes = np.zeros(len(columns[0]), dtype=np.uint64)
    for column in columns:
        hashes += column.view(np.uint64) if column.dtype == np.float64 else column
        hashes ^= hashes >> np.uint64(29)
        hashes *= _MULTIPLIER
    return np.argsort(hashes)


def sums_of_products(values: Floats, weights: Floats, workers: Workers | None = None) -> Floats:
    """Not by BLAS, whose rounding could depend on its threads."""
    records, width = values.shape
    scatter = np.zeros((width, width))
    step = int(np.clip(_PRODUCTS_A_TASK / (records * width), 4, _COLUMNS_A_TASK))
    spans = list(pairwise([*range(0, width, step), width]))

    def add(span: tuple[int, int]) -> None:
        if workers is not None and workers.stopped:
            return
        add_products(values, weights, *span, scatter)
        first, end = span
        scatter[:first, first:end] = scatter[first:end, :first].T
        for row in range(first, end):
            scatter[first:row, row] = scatter[row, first:row]

    _share_out(add, spans[::-1], records * width * width, workers)
    return scatter


def _share_out(
    work: Callable[[Any], None], tasks: Iterable[Any], products: float, workers: Workers | None
) -> None:
    if workers is not None and products > _PRODUCTS_A_TASK:
        workers.map(work, tasks)
    else:
        for task in tasks:
            work(task)
