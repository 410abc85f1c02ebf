"""Which variables, and which products of two, a model of the cause or of the outcome is given."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import solve_triangular

from fastbn._data.columns.rounding import FEWEST_ROWS
from fastbn._scores.flexible.basis import Basis
from fastbn._scores.flexible.forms import Floats, Values
from fastbn._scores.flexible.profiles import Profile, profile_of
from fastbn._scores.gaussian.statistics import sums_of_products

PRICE = 1.5  # of a parameter, in log-likelihood. A model that predicts is served by less than BIC asks.

_ROWS_A_COLUMN = 6
_MOST_RECORDS = 20_000  # that a choice looks at
_MOST_STATES, _MOST_STATES_IN_PRODUCTS = 200, 4
_MOST_PRODUCTS, _PRODUCT_ROUNDS = 30, 2  # tried in a round
_RIDGE = 1e-9


@dataclass(frozen=True)
class Factor:
    """A number in standard units, or whether a label has one `state`. Its mean is 0, and so is a gap.

    With a `mean_size`, it is the number's size less that, so that a product can bend.
    """

    name: str
    state: int | None
    centre: float
    unit: float = 1.0
    within: tuple[float, float] = (-math.inf, math.inf)
    mean_size: float | None = None

    def __call__(self, values: Values) -> Floats:
        own = values[self.name]
        numbers = np.clip(own, *self.within) if self.state is None else own == self.state
        standard = (numbers - self.centre) / self.unit
        found: Floats = np.nan_to_num(standard if self.mean_size is None else abs(standard) - self.mean_size)
        return found


@dataclass(frozen=True)
class Choice:
    """`widths` says how many of each variable's columns paid their way."""

    widths: Mapping[str, int]
    products: Sequence[tuple[Factor, Factor]] = ()

    def multiplied(self, values: Values) -> list[Floats]:
        return [first(values) * second(values) for first, second in self.products]


class Terms:
    """The columns that the flexible families give to each variable. Numbers are floats, and labels are not.

    A family weighs each of its parents' forms, but keeps every parent and multiplies none. So those are
    chosen here first, from one matrix of sums of products.
    """

    def __init__(self, values: Values, weights: Floats, is_linear: bool) -> None:
        self.values, self.weights, self.is_linear = values, weights, is_linear
        self.profiles: dict[str, Profile] = {}
        self.bases: dict[str, Basis] = {}
        self._states: dict[str, NDArray[np.intp]] = {}
        self._factors: list[Factor] = []
        for name, own in values.items():
            if own.dtype != np.float64:
                counts = np.bincount(own, weights)
                common = min(np.count_nonzero(counts >= FEWEST_ROWS), _MOST_STATES)
                self._states[name] = states = np.argsort(-counts, kind="stable")[:common]
                if len(states) == np.count_nonzero(counts):
                    self._states[name] = states[1:]
                own_states = states[len(states) == 2 : _MOST_STATES_IN_PRODUCTS].tolist()
                self._factors += [Factor(name, state, counts[state] / counts.sum()) for state in own_states]
            else:
                self.profiles[name] = profile = self.profile(own)
                self.bases[name] = basis = Basis(name, own, weights, profile)
                line = Factor(name, None, basis.centres[0], basis.units[0], profile.tame)
                size = float(np.average(abs(line(values)), weights=weights))
                self._factors += [line, replace(line, mean_size=size)] if profile.knots else [line]

    def profile(self, values: Floats) -> Profile:
        return Profile() if self.is_linear else profile_of(values, self.weights)

    def columns(self, name: str, records: Any = slice(None)) -> Floats:
        """The plainest first. A wild number counts as the nearest tame one."""
        if name in self._states:
            return np.asarray(self._states[name][:, None] == self.values[name][records], np.float64)
        basis = self.bases[name]
        if basis.is_wild.any():
            return basis.at(np.clip(self.values[name][records], *basis.profile.tame))
        return basis.columns[:, : len(self.weights)][:, records]

    def chosen(
        self, target: Floats, weights: Floats, names: Iterable[str], kept: str | None = None
    ) -> Choice:
        """Those of `names` that predict `target`, the strongest first, after the one that is `kept`."""
        records = np.flatnonzero(weights)
        records = records[np.linspace(0, len(records) - 1, min(len(records), _MOST_RECORDS)).astype(np.intp)]
        weights, target = weights[records], target[records]
        target = target - np.average(target, weights=weights)
        rarer = min(weights[target > 0].sum(), weights[target <= 0].sum())
        room = 2 * rarer / _ROWS_A_COLUMN if len(np.unique(target)) == 2 else weights.sum() / _ROWS_A_COLUMN
        blocks = {name: self.columns(name, records) for name in names}
        sweep = _Sweep(list(blocks.values()), target, weights, room)
        options = [self._widths(name, len(block)) for name, block in blocks.items()]
        if kept is not None:
            sweep.enter(place := list(blocks).index(kept), options[place][0])
        sweep.grow(options, [2 * PRICE] * len(blocks))
        choice = Choice({list(blocks)[place]: width for place, width in sweep.widths.items()})
        values = {name: self.values[name][records] for name in blocks}
        for _ in range(0 if self.is_linear else _PRODUCT_ROUNDS):
            tried = self._promising(values, sweep.residuals(), weights, kept, choice)
            if not tried:
                break
            held = [blocks[name][:width] for name, width in choice.widths.items()]
            fixed = np.vstack([np.empty((0, len(records))), *held, *choice.multiplied(values)])
            products = [column[None] for column in Choice({}, list(tried)).multiplied(values)]
            sweep = _Sweep([fixed, *products], target, weights, room)
            sweep.enter(0, len(fixed))
            sweep.grow([[], *[[1]] * len(tried)], [0, *tried.values()])
            if not (added := [list(tried)[place - 1] for place in sweep.widths if place]):
                break
            members = {f.name: options[list(blocks).index(f.name)][0] for pair in added for f in pair}
            choice = Choice({**members, **choice.widths}, [*choice.products, *added])
        return choice

    def _widths(self, name: str, columns: int) -> list[int]:
        """Of its line, its curve and its fine curve."""
        basis = self.bases.get(name)
        return [columns] if basis is None else sorted({basis.first_bend, basis.width, columns})

    def _promising(
        self, values: Values, residuals: Floats, weights: Floats, kept: str | None, choice: Choice
    ) -> dict[tuple[Factor, Factor], float]:
        """The products that go most with the residuals, each with a price that allows for how many there are.

        Their t statistics are White's, since the noise may be wider where a product is large.
        """
        factors = [factor for factor in self._factors if factor.name in values]
        if len({factor.name for factor in factors}) < 2:
            return {}
        columns = np.column_stack([factor(values) for factor in factors])
        noise = sums_of_products(columns**2, weights * residuals**2)
        strengths = sums_of_products(columns, weights * residuals) ** 2 / np.maximum(noise, 1e-300)
        names = np.array([factor.name for factor in factors], object)
        strengths = np.triu(strengths * (names[:, None] != names))
        tried = {}
        for place in np.argsort(-strengths, axis=None, kind="stable")[:_MOST_PRODUCTS].tolist():
            pair = factors[place // len(factors)], factors[place % len(factors)]
            rivals = len(factors) if kept in (pair[0].name, pair[1].name) else len(factors) ** 2 / 2
            price = 2 * (PRICE + math.log(rivals))
            if strengths.flat[place] > price / 2 and pair not in choice.products:
                tried[pair] = price
        return tried


class _Sweep:
    """Forward selection among blocks of columns, by the fall in the target's sum of squares."""

    def __init__(self, blocks: Sequence[Floats], target: Floats, weights: Floats, room: float) -> None:
        self._columns = np.ascontiguousarray(np.vstack([np.ones(len(target)), *blocks, target]).T)
        self._starts = np.cumsum([1, *map(len, blocks)]).tolist()
        self._rows, self._room = float(weights.sum()), room
        self._sums = sums_of_products(self._columns, weights)
        self._ridges = _RIDGE * self._sums.diagonal() + 1e-300
        self._sums += np.diag(self._ridges)
        self._left, self._entered = self._sums.copy(), [0]
        self._eliminate([0])
        self.widths: dict[int, int] = {}

    def enter(self, block: int, width: int) -> None:
        if places := self._places(block, width):
            self._eliminate(places)
        self._entered += places
        self.widths[block] = width

    def grow(self, options: Sequence[Sequence[int]], prices: Sequence[float]) -> None:
        """Until no block has a width that gains its price, in twice the log-likelihood, for each column."""

        def best(block: int) -> tuple[float, int]:
            have = self.widths.get(block, 0)
            widths = [w for w in options[block] if 0 < w - have <= self._room + 1 - len(self._entered)]
            if not widths:
                return 0, 0
            places = self._places(block, widths[-1])
            root = np.linalg.cholesky(self._left[np.ix_(places, places)])
            falls = np.cumsum(solve_triangular(root, self._left[places, -1], lower=True) ** 2)
            gains = -self._rows * np.log(np.maximum(1 - falls / self._left[-1, -1], _RIDGE))
            gains -= prices[block] * np.cumsum(root.diagonal() ** 2 > 100 * self._ridges[places])
            return max((float(gains[width - have - 1]), -width) for width in widths)

        while True:
            before = len(self._entered)
            for gain, block in sorted(((best(b)[0], b) for b in range(len(options))), reverse=True):
                if gain > 1e-3 and (found := best(block))[0] > max(gain / 4, 1e-3):
                    self.enter(block, -found[1])
            if len(self._entered) == before:
                return

    def residuals(self) -> Floats:
        places = self._entered
        slopes = np.linalg.solve(self._sums[np.ix_(places, places)], self._sums[places, -1])
        found: Floats = self._columns[:, -1] - np.einsum("nk,k", self._columns[:, places], slopes)
        return found

    def _places(self, block: int, width: int) -> list[int]:
        return list(range(self._starts[block] + self.widths.get(block, 0), self._starts[block] + width))

    def _eliminate(self, places: list[int]) -> None:
        root = np.linalg.cholesky(self._left[np.ix_(places, places)])
        parts = solve_triangular(root, self._left[places], lower=True)
        self._left -= np.einsum("ki,kj->ij", parts, parts)
