"""A coded table made ready for the flexible kernels, which read it through the structs of `sample.h`."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fastbn._data.coded import SERIES, CodedTable
from fastbn._data.columns.rounding import FEWEST_ROWS
from fastbn._runtime.workers import Workers
from fastbn._scores.counting.counter import blank_state
from fastbn._scores.definitions import Score
from fastbn._scores.flexible.basis import Basis, WaveBasis, aligned
from fastbn._scores.flexible.profiles import Profile, profile_of
from fastbn._scores.gaussian.floor import rounding
from fastbn._scores.gaussian.statistics import _row_order

Floats = NDArray[np.float64]

MOST_CLASSES = 32  # with slopes: the cost of a fit rises with the cube of their number
_OVERHEAD, _ALWAYS_FINISHED = 3000, 500_000  # cells: what a column costs besides, and a fifth of a second
_MOST_CELLS_A_SECOND = 1e7  # several times what one core prepares, so that only a hopeless start is spared
_FEWEST_FOR_THREADS = 5000  # records: with fewer, NumPy holds the GIL for most of the time


@dataclass(frozen=True, eq=False)
class Numbers:
    """A child's regression. Each list is for its plain column, and then for that on its own scale."""

    weighting: int
    log_jacobians: list[float]
    floors: list[float]
    grains: list[float]


@dataclass(frozen=True, eq=False)
class Classes:
    """A child's logistic regression, on its common `states`. `rare` has the others' shares."""

    weighting: int
    seen: int  # the weighting that also has the rows of rare states
    states: list[int]
    rare: list[float]
    arity: int  # the states that it can be seen in
    of_row: Floats  # places in `states`
    shares: list[float]
    constant: float  # the log-likelihood that rare states and their absence give


class OutOfTime(Exception):
    pass


class Sample:
    """Rows are in an order that depends only on what they hold, and variables in that of `names`.

    A child is explained only in the rows where it is seen, and was not set.
    """

    def __init__(
        self,
        data: CodedTable,
        names: Sequence[str],
        children: Sequence[int],
        weights: Floats,
        score: Score,
        workers: Workers | None = None,
        may_stop: bool = False,
        profiles: Mapping[str, Profile] | None = None,
    ) -> None:
        """`weights` stand in for the table's own. If it `may_stop` with the workers, it raises OutOfTime."""
        self.price, self.edge_price = score.penalty(max(float(weights.sum()), 1), 1, 2), score.edge_price
        self.walk_price = score.walk_price(float(weights.sum()))
        self.level_discount = score.level_discount(float(weights.sum()))
        self.walks = [data.walks.get(name, 0) for name in names]
        self.series = names.index(SERIES) if SERIES in data.clock_terms else -1
        self._names, self.is_linear = names, score.model == "linear"
        codes = dict(zip(data.variables, data.codes, strict=True))
        settings = [data.interventions[name] for name in names if name in data.interventions]
        order = _row_order([*(data.numbers.get(name, codes[name]) for name in names), weights, *settings])
        order = order[weights[order] > 0]
        self._weights, self.records = weights[order], len(order)
        self._is_set = {name: is_set[order] for name, is_set in data.interventions.items()}
        self.ones = self._padded(np.ones(self.records))
        self.weightings: list[Floats] = []
        self._weighting_of: dict[bytes, int] = {}

        cells = len(data.numbers) * (self.records + _OVERHEAD)
        may_stop &= cells > _ALWAYS_FINISHED
        if may_stop and workers is not None:
            threads = 1 if self.records < _FEWEST_FOR_THREADS else workers.threads
            if cells > _MOST_CELLS_A_SECOND * threads * workers.seconds_left:
                raise OutOfTime

        def basis_of(name: str) -> Basis:
            if may_stop and workers is not None and workers.stopped:
                raise OutOfTime
            values = data.numbers[name][order]
            if period := data.codings[name].period:
                return WaveBasis(name, values, self._weights, period)
            if profiles is not None:
                return Basis(name, values, self._weights, profiles[name])
            is_set, in_logs = self._is_set.get(name), data.lagged.get(name, (name,))[0] in data.growing
            own = Profile() if self.is_linear else profile_of(values, self._weights, is_set, in_logs)
            return Basis(name, values, self._weights, own)

        continuous = [v for v, name in enumerate(names) if name in data.numbers]
        share_out = map if workers is None or self.records < _FEWEST_FOR_THREADS else workers.map
        self.bases = dict(zip(continuous, share_out(basis_of, [names[v] for v in continuous]), strict=True))
        self.arities = [0 if name in data.numbers else len(data.codings[name].labels) for name in names]
        self.codes = {
            v: np.pad(codes[name][order], (0, len(self.ones) - self.records))
            for v, name in enumerate(names)
            if name not in data.numbers
        }
        self.numbers: dict[int, Numbers] = {}
        self.classes: dict[int, Classes] = {}
        for v in children:
            name = names[v]
            is_explained = ~self._is_set.get(name, np.zeros(self.records, bool))
            if v in self.bases:
                self._add_numbers(v, data.numbers[name][order], is_explained & ~self.bases[v].is_blank)
                continue
            states, arity = codes[name][order], self.arities[v]
            blank = blank_state(data.codings[name])
            self._add_classes(
                v, states, is_explained & (states != np.int32(blank)), arity, arity - (blank >= 0)
            )

    @property
    def rows(self) -> float:
        return float(self._weights.sum())

    @property
    def tolerance(self) -> float:
        """Far above rounding, so that a change of units breaks no tie."""
        return 1e-8 * math.sqrt(max(self.rows, 1))

    def straightened(self, data: CodedTable) -> CodedTable:
        """The table for plain lines: each column on its power scale if it has one, with gaps at its mean."""
        numbers = {}
        for v, basis in self.bases.items():
            values, line = (
                data.numbers[self._names[v]],
                int(basis.scale.kind == "power" and basis.mass_column < 0),
            )
            numbers[self._names[v]] = np.where(
                np.isnan(values), basis.centres[line], basis.scale(values) if line else values
            )
        return data.replace(numbers=numbers, wandering=())

    def rounding_of(self, v: int) -> float:
        """Of the variable's values, in the units of its columns."""
        basis = self.bases[v]
        return math.sqrt(rounding(basis.centres[0] / basis.units[0], 1))

    def _padded(self, values: Floats) -> Floats:
        row: Floats = aligned(1, self.records)[0]
        row[: self.records] = values
        return row

    def _weighting(self, is_counted: NDArray[np.bool_]) -> int:
        """Children with the same rows share their sums of products."""
        number = self._weighting_of.setdefault(np.packbits(is_counted).tobytes(), len(self.weightings))
        if number == len(self.weightings):
            self.weightings.append(self._padded(self._weights * is_counted))
        return number

    def _add_numbers(self, v: int, values: Floats, is_seen: NDArray[np.bool_]) -> None:
        basis = self.bases[v]
        if not (is_rest := is_seen & ~basis.is_mass).any():
            return
        if basis.profile.mass is not None:
            self._add_classes(v, basis.is_mass.astype(np.uint16), is_seen, 2, 2)
        weights = self._weights[is_rest]
        rows, slopes = float(weights.sum()), [-math.log(unit) for unit in basis.units]
        if basis.lines == 2:
            slopes[1] += float(np.einsum("i,i", weights, basis.scale.log_slope(values[is_rest]))) / rows
        grain = max(basis.profile.grain, math.sqrt(12 * basis.floor))
        self.numbers[v] = Numbers(
            self._weighting(is_rest),
            [rows * slope for slope in slopes],
            [basis.floor * math.exp(2 * slope) for slope in slopes],
            [grain * math.exp(slope) for slope in slopes],
        )

    def _add_classes(
        self, v: int, codes: NDArray[np.uint16], is_seen: NDArray[np.bool_], width: int, arity: int
    ) -> None:
        if not is_seen.any():
            return
        counts = np.bincount(codes, self._weights * is_seen, width)
        common = int(np.clip(np.count_nonzero(counts >= FEWEST_ROWS - 1e-9), 1, MOST_CLASSES))
        states = np.argsort(-counts, kind="stable")[:common]
        places, rare, rows = np.full(width, -1.0), counts.astype(np.float64), counts[states].sum()
        places[states], rare[states] = np.arange(common), 0
        parts = np.r_[rows, rare[rare > 0]]
        self.classes[v] = Classes(
            self._weighting(is_seen & (places[codes] >= 0)),
            self._weighting(is_seen),
            states.tolist(),
            (rare / parts.sum()).tolist(),
            arity,
            self._padded(places[codes]),
            (counts[states] / rows).tolist(),
            math.fsum(parts * np.log(parts / parts.sum())),
        )
