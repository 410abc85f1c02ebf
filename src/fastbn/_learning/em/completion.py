"""Rows with unknown cells, completed under a model so that any family can be scored."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fastbn._data.coded import CodedTable
from fastbn._graph.constraints import Constraints
from fastbn._model.em import EM
from fastbn._model.inference.gaussian.scattered import PRODUCTS_AT_ONCE, complete
from fastbn._model.inference.piecewise_rows import filled
from fastbn._model.inference.rows import RowInference
from fastbn._model.model import Model
from fastbn._model.normal import Floats
from fastbn._scores.definitions import Score
from fastbn._scores.gaussian.floor import variance_floor
from fastbn._scores.gaussian.source import GaussianSource
from fastbn._scores.gaussian.statistics import Statistics
from fastbn._scores.source import TableSource
from fastbn._scores.table import source_of

DRAWS = 30_000

_LEAST_DRAWS_A_ROW, _MOST_DRAWS_A_ROW = 2, 200
_MOST_RECORDS = 200_000  # unless the table itself has nearly as many
_COST_OF_NUMBERS = 5  # a record that holds some costs about this many that are only counted


@dataclass(frozen=True, eq=False)
class Completion:
    """A table with no gaps. It holds draws, or else each gap's mean.

    Draws stand for `counts * unit` rows, which is unbiased. Means have the expected `scatter` about theirs.
    """

    em: EM
    table: CodedTable
    counts: NDArray[np.int64] | None = None
    unit: float = 1
    scatter: Floats | None = None

    def source(
        self, score: Score, constraints: Constraints, aliases: Mapping[str, str] | None = None
    ) -> TableSource:
        if self.scatter is None:
            return source_of(self.table, score, constraints, self.counts, self.unit, aliases, self.em.workers)
        rows = self.em.rows
        names = tuple(sorted(rows.variables, key=lambda name: (aliases or {}).get(name, "")))
        places = np.searchsorted(rows.variables, names)
        floors = np.array([variance_floor(rows.numbers[name], rows.weights) for name in names])
        scales = np.sqrt(np.maximum(self.scatter.diagonal()[places] / rows.rows, floors))
        scatter = self.scatter[np.ix_(places, places)] / np.outer(scales, scales)
        statistics = Statistics.of_scatter(scatter, scales, floors, rows.rows, score)
        return GaussianSource(names, statistics, score.title, constraints, range(len(names)))


def completed(
    em: EM, model: Model, score: Score, random: np.random.Generator, draws: int = DRAWS
) -> Completion:
    """With about so many `draws` in all, unless the score needs only a covariance that is known exactly."""
    inference, rows = em.inference(model), em.rows
    is_plain = not (rows.interventions or rows.unlike_lines or rows.wandering)
    if inference.is_gaussian and score.model == "linear" and is_plain:
        return _expected(em, inference.model)
    weights, cost = np.asarray(rows.weights), _COST_OF_NUMBERS if rows.numbers else 1
    each = int(np.clip(draws / rows.rows / cost, _LEAST_DRAWS_A_ROW, _MOST_DRAWS_A_ROW / cost))
    record_bytes = 8 * len(rows.variables) + 32 * len(rows.numbers) + 80  # copies included
    most = min(max(_MOST_RECORDS / cost, 2 * len(weights)), (em.workers.memory or np.inf) / 2 / record_bytes)
    each = max(min(each, int(most / len(weights))), 1)
    copies = np.ceil(weights * min(most / each / rows.rows, 1)).astype(np.intp)
    spread = rows.take(np.repeat(np.arange(len(copies)), copies), np.repeat(weights / copies.clip(1), copies))
    drawn = RowInference(spread).completed(inference, each, int(random.integers(2**63)))
    em.check_running()
    # Whole counts are the fast ones. Rounding the running total keeps each row's own within 1.
    totals = np.floor(np.cumsum(np.asarray(drawn.weights) * each) + random.random())
    counts = np.diff(totals, prepend=0).astype(np.int64)
    unit = rows.rows / max(totals[-1], 1)
    return Completion(em, drawn.take(counts > 0, counts[counts > 0] * unit), counts[counts > 0], unit)


def _expected(em: EM, model: Model) -> Completion:
    rows, weights = em.rows, np.asarray(em.rows.weights)
    means = complete(
        model, np.column_stack([*rows.numbers.values()]), weights, (), lambda: em.workers.stopped
    )
    deviations = (means.filled - np.average(means.filled, axis=0, weights=weights)) * np.sqrt(weights)[
        :, None
    ]
    scatter = means.doubt
    for some in np.array_split(deviations, -(-len(weights) * scatter.size // PRODUCTS_AT_ONCE)):
        em.check_running()
        scatter += some.T @ some
    return Completion(
        em, filled(rows, dict(zip(rows.variables, means.filled.T, strict=True))), scatter=scatter
    )
