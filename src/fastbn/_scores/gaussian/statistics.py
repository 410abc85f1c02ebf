"""What the scores of continuous children need of a table, from one pass over its rows."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastbn._data.coded import CodedTable
from fastbn._runtime.errors import InputError
from fastbn._runtime.workers import Workers
from fastbn._scores.definitions import Score, Terms
from fastbn._scores.gaussian.floor import variance_floor
from fastbn._scores.gaussian.moments import Sample, add_products

Floats = NDArray[np.float64]

_BGE_PRIOR = 0.5  # the diagonal of T: alpha_mu (alpha_w - variables - 1) / (alpha_mu + 1)
_PRODUCTS_A_TASK = 2e7  # little enough to keep Ctrl-C alive, and the threads level
_COLUMNS_A_TASK = 16  # whose sums stay in cache
_COLUMNS_A_BLOCK = 8  # which fill a cache line of a row
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, eq=False)
class Statistics:
    """Column i is the variable `continuous[i]`, divided by the root of exp(`log_scales[i]`).

    `scatter` has the sums of products about the means, and `floors` the least variances, on that scale.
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

    @property
    def tolerance(self) -> float:
        """Far above rounding, so that a change of units or of origin breaks no tie."""
        return 1e-8 * math.sqrt(max(self.rows, 1))

    @classmethod
    def of_scatter(
        cls,
        scatter: Floats,
        scales: Floats,
        floors: Floats,
        rows: float,
        score: Score,
        mixture: tuple[list[int], list[int], Sample] | None = None,
    ) -> "Statistics":
        """`scatter` is of the columns divided by `scales`. `mixture` gives the fields for discrete ones."""
        variances, is_bge = scales**2, score.definition.terms == Terms.BGE
        if is_bge:
            diagonal = scatter.diagonal() * variances + _BGE_PRIOR
            scatter = scatter * np.outer(scales / np.sqrt(diagonal), scales / np.sqrt(diagonal))
            np.fill_diagonal(scatter, 1)
            variances, floors = diagonal, np.full(len(scales), _BGE_PRIOR)
        continuous, arities, sample = mixture or (list(range(len(scales))), [0] * len(scales), None)
        score = score.among(len(arities))
        prices = score.penalty(max(rows, 1), 1, 2), score.edge_price
        return cls(
            continuous, arities, scatter, floors / variances, np.log(variances), rows, *prices, is_bge, sample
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
    scales, floors = np.empty((2, len(continuous)))

    def standardise(first: int) -> None:
        block = []
        for place in range(first, min(first + _COLUMNS_A_BLOCK, len(continuous))):
            name = names[continuous[place]]
            numbers = data.numbers[name][order]
            with np.errstate(all="ignore"):
                floors[place] = variance_floor(numbers, whole)
                centred = numbers if len(used) == len(order) else numbers[is_used]
                for _ in range(2):  # the second takes what rounding left of a mean that is far from 0
                    centred -= np.einsum("i,i", centred, weights) / rows
                scales[place] = math.sqrt(
                    max(np.einsum("i,i,i", centred, centred, weights) / rows, floors[place])
                )
            if not (floors[place] > 1e-290 and scales[place] < 1e145):
                raise InputError(f'The values of "{name}" are too large or too small to square. Rescale it.')
            block.append(np.divide(centred, scales[place], out=centred))
        values[:, first : first + len(block)] = np.transpose(block)

    _share_out(standardise, range(0, len(continuous), _COLUMNS_A_BLOCK), 50 * values.size, workers)
    mixture = None
    if len(continuous) < len(names):
        arities = [len(data.codings[name].labels) for name in names]
        own = [None if name in data.numbers else codes[name][used] for name in names]
        mixture = continuous, arities, Sample(np.ascontiguousarray(values.T), weights, own, arities)
    return Statistics.of_scatter(_scatter(values, weights, workers), scales, floors, rows, score, mixture)


def _row_order(columns: Sequence[NDArray[Any]]) -> NDArray[np.intp]:
    """An order that depends only on what the rows hold, since a sum of floats depends on its order."""
    hashes = np.zeros(len(columns[0]), dtype=np.uint64)
    for column in columns:
        hashes += column.view(np.uint64) if column.dtype == np.float64 else column
        hashes ^= hashes >> np.uint64(29)
        hashes *= _MULTIPLIER
    return np.argsort(hashes)


def _scatter(values: Floats, weights: Floats, workers: Workers | None) -> Floats:
    """Not by BLAS, whose rounding could depend on its threads."""
    records, width = values.shape
    scatter = np.zeros((width, width))
    step = int(np.clip(_PRODUCTS_A_TASK / (records * width), 4, _COLUMNS_A_TASK))
    spans = list(pairwise([*range(0, width, step), width]))

    def add(span: tuple[int, int]) -> None:
        add_products(values, weights, *span, scatter)

    _share_out(add, spans[::-1], records * width * width, workers)
    for row in range(width):
        scatter[:row, row] = scatter[row, :row]
    return scatter


def _share_out(
    work: Callable[[Any], None], tasks: Iterable[Any], products: float, workers: Workers | None
) -> None:
    if workers is not None and products > _PRODUCTS_A_TASK:
        workers.map(work, tasks)
    else:
        for task in tasks:
            work(task)
