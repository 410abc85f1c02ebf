"""A table's columns, laid out for the tests. Whatever a test cannot use is marked as blank."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fastbn._data.coded import CodedTable
from fastbn._data.coding import GAP
from fastbn._runtime.errors import InputError
from fastbn._runtime.wording import quoted
from fastbn._runtime.workers import Workers
from fastbn._scores.counting.counter import blank_state
from fastbn._scores.flexible.basis import Basis, WaveBasis, aligned
from fastbn._scores.flexible.profiles import profile_of
from fastbn._scores.gaussian.statistics import sums_of_products

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

WIDEST_NUMBER = 13  # columns: three scales, a step and nine bends
_FEWEST_IN_STATE = 5  # rows
_FEWEST_FOR_RANKS, _ROWS_PAST_LAST_KNOT = 20, 5
_KNOTS = 15


@dataclass(frozen=True, eq=False)
class Label:
    """The fields of this class and the next are those of `Variable`, in variable.h."""

    codes: NDArray[np.uint16]
    is_blank: Mask | None
    states: list[int]
    common_states: int


@dataclass(frozen=True, eq=False)
class Number:
    columns: Floats
    is_blank: Mask | None
    stretches: list[float]
    first_bend: int
    first_fine_bend: int
    waves: int = 0


@dataclass(frozen=True, eq=False)
class Prepared:
    labels: list[Label]
    numbers: list[Number]
    weights: Floats
    records: int
    is_linear: bool
    correlations: Floats | None


def label_codes(data: CodedTable) -> tuple[NDArray[np.uint16], list[int], list[int]]:
    """The codes, and each column's number of states and blank state. Unknown and set cells become blank."""
    codes, codings = data.codes, data.codings.values()
    arities, blanks = [len(own.labels) for own in codings], list(map(blank_state, codings))
    highest = codes.max(axis=1).tolist()
    for v, name in enumerate(data.variables):
        is_set = _set_in(data, name)
        if name in data.numbers or (highest[v] != GAP and is_set is None):
            continue
        codes = codes.copy() if codes is data.codes else codes
        if blanks[v] < 0:
            blanks[v], arities[v] = arities[v], arities[v] + 1
        codes[v, (codes[v] == GAP) | (False if is_set is None else is_set)] = blanks[v]
    return codes, arities, blanks


def _set_in(data: CodedTable, name: str) -> Mask | None:
    """The rows in which an experiment cut the variable off from its causes, unless that is all of them."""
    is_set = data.interventions.get(name)
    return is_set if is_set is not None and is_set.any() and not is_set.all() else None


def prepared(
    data: CodedTable,
    labels: Sequence[tuple[NDArray[np.uint16], int]],
    numbers: Sequence[str],
    is_linear: bool,
    workers: Workers,
) -> Prepared:
    """`labels` has codes and a blank state for each. Once the workers stop, numbers get only their lines."""
    records = data.codes.shape[1]
    padded = aligned(1, records)[0]
    weights = padded[:records]
    weights[:] = 1 if data.weights is None else data.weights

    def number(name: str) -> Number:
        is_set, values = _set_in(data, name), data.numbers[name]
        if period := data.codings[name].period:
            basis = WaveBasis(name, values, weights, period)
            waves = len(basis.columns) if is_linear else basis.width
            return Number(basis.columns, None, [1.0], waves, waves, waves)
        values = values if is_set is None else np.where(is_set, np.nan, values)
        return _number(name, values, weights, is_linear or workers.stopped)

    found = workers.map(number, numbers)
    correlations = None
    if is_linear:
        lines = np.stack([own.columns[0, :records] for own in found], axis=1)
        correlations = sums_of_products(lines, weights, workers)
        correlations /= weights.sum()
    return Prepared(
        [_label(*own, weights) for own in labels], found, padded, records, is_linear, correlations
    )


def _label(codes: NDArray[np.uint16], blank: int, weights: Floats) -> Label:
    is_blank = codes == blank
    counts = np.bincount(codes, weights * ~is_blank)
    states = np.argsort(-counts, kind="stable")[1 : np.count_nonzero(counts)]
    common = max(int((counts[states] >= _FEWEST_IN_STATE).sum()), min(len(states), 1))
    return Label(codes, is_blank if is_blank.any() else None, states.tolist(), common)


def _number(name: str, values: Floats, weights: Floats, is_linear: bool) -> Number:
    is_blank = np.isnan(values)
    is_used = ~is_blank & (weights > 0)
    seen, shares = values[is_used], weights[is_used]
    line = np.zeros(len(values))
    scales, stretches, rest, bends, fine_bends = [line], [1.0], [], 0, 0
    if len(seen) and seen.min() < seen.max():
        line[is_used], unit = _standard(name, seen, shares)
        if not is_linear:
            basis = Basis(name, values, weights, profile_of(values, weights))
            columns = basis.columns[:, : len(values)]
            if basis.lines == 2 and basis.mass_column < 0:
                slope = np.exp(np.average(basis.scale.log_slope(seen), weights=shares))
                scales.append(columns[1])
                stretches.append(float(slope * unit / basis.units[1]))
            if ranked := _normal_scores(line[is_used], shares):
                scales.append(np.zeros(len(values)))
                scales[-1][is_used] = ranked[0]
                stretches.append(ranked[1])
            if basis.mass_column >= 0:
                rest = [*columns[1 : basis.mass_column + 1]]
            rest += [*columns[basis.first_bend :]]
            bends, fine_bends = basis.width - basis.first_bend, basis.fine
    width = len(scales) + len(rest)
    laid = aligned(width, len(values))
    laid[:, : len(values)] = [*scales, *rest]
    blanks = is_blank if is_blank.any() else None
    return Number(laid, blanks, stretches, width - fine_bends - bends, width - fine_bends)


def _standard(name: str, values: Floats, weights: Floats) -> tuple[Floats, float]:
    shares = weights / weights.sum()
    with np.errstate(all="ignore"):
        for _ in range(2):  # the second takes what rounding left of a mean that is far from 0
            values = values - np.einsum("i,i", values, shares)
        unit = float(np.sqrt(np.einsum("i,i,i", values, values, shares)))
    if not 1e-145 < unit < 1e145:
        raise InputError(f"The values of {quoted(name)} are too large or too small to square. Rescale it.")
    return values / unit, unit


def _normal_scores(values: Floats, weights: Floats) -> tuple[Floats, float] | None:
    """A rising map to about a standard normal, and the geometric mean of its slope.

    It is straight between some quantiles and a logarithm beyond them, so it tames any scale and any typo.
    """
    from scipy.special import ndtr, ndtri

    distinct, places = np.unique(values, return_inverse=True)
    counts = np.bincount(places, weights)
    rows = counts.sum()
    if rows < _FEWEST_FOR_RANKS:
        return None
    scores = ndtri(np.clip((np.cumsum(counts) - counts / 2) / rows, 1e-12, 1 - 1e-12))
    reach = -ndtri(max(_ROWS_PAST_LAST_KNOT / rows, ndtr(-3)))
    wanted = np.linspace(-reach, reach, min(_KNOTS, 2 * int(rows / _FEWEST_FOR_RANKS) + 1))
    nearest = np.interp(wanted, scores, np.arange(len(scores)))
    knots = np.unique(np.rint(nearest).astype(np.intp))
    if len(knots) < 3:
        return None
    x, z = distinct[knots], scores[knots]
    slopes = np.diff(z) / np.diff(x)
    slope = slopes[np.clip(np.searchsorted(x, values) - 1, 0, len(slopes) - 1)]
    beyond = (values - np.clip(values, x[0], x[-1])) * slope
    tamed = np.log1p(np.abs(beyond))
    stretch = np.exp(np.average(np.log(slope) - tamed, weights=weights))
    return np.interp(values, x, z) + np.copysign(tamed, beyond), float(stretch)
