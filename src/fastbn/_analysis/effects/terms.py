"""Which variables, and which products of them, a model of the cause or of the outcome is given."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastbn._analysis.effects.sweep import Sweep
from fastbn._data.columns.rounding import FEWEST_ROWS
from fastbn._scores.flexible.basis import Basis
from fastbn._scores.flexible.forms import Floats, Values
from fastbn._scores.flexible.profiles import Profile, profile_of
from fastbn._scores.gaussian.statistics import sums_of_products

PRICE = 1.5  # of a parameter, in log-likelihood. A model that predicts is served by less than BIC asks.
STATES_WITH_COLUMNS = 50  # the most of one label

_ROWS_A_COLUMN = 6
_MOST_RECORDS = 20_000  # that a choice looks at, with half for each state of a Boolean
_MOST_STATES_IN_PRODUCTS = 4
_MOST_PRODUCTS, _LATER_ROUNDS = 30, 2  # tried in a round; rounds after the first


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


Product = tuple[Factor, ...]


@dataclass(frozen=True)
class Choice:
    """`widths` says how many of each variable's columns paid their way."""

    widths: Mapping[str, int]
    products: Sequence[Product] = ()

    def multiplied(self, values: Values) -> list[Floats]:
        return [np.prod([factor(values) for factor in product], axis=0) for product in self.products]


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
                common = min(np.count_nonzero(counts >= FEWEST_ROWS), STATES_WITH_COLUMNS)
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
        used = np.flatnonzero(weights)
        labels = np.unique(target[used])
        strata = [used[target[used] == label] for label in labels] if len(labels) == 2 else [used]
        records = np.concatenate([own[:: -(-len(own) * len(strata) // _MOST_RECORDS)] for own in strata])
        room = len(strata) * min(weights[own].sum() for own in strata) / _ROWS_A_COLUMN
        weights, target = weights[records], target[records]
        target = target - np.average(target, weights=weights)
        blocks = {name: self.columns(name, records) for name in names}
        sweep = Sweep(list(blocks.values()), target, weights, room)
        options = [self._widths(name, len(block)) for name, block in blocks.items()]
        if kept is not None:
            sweep.enter(place := list(blocks).index(kept), options[place][0])
        sweep.grow(options, [2 * PRICE] * len(blocks))
        choice = Choice({list(blocks)[place]: width for place, width in sweep.widths.items()})
        values = {name: self.values[name][records] for name in blocks}
        # Products of lines come first, or a bent one could stand in for them. The cause's never has a corner.
        factors = [own for own in self._factors if own.name in blocks and not self.is_linear]
        lines = [own for own in factors if own.mean_size is None]
        bent = lines + [own for own in factors if own.mean_size is not None and own.name != kept]
        for turn, offered in enumerate([lines, *[bent] * _LATER_ROUNDS]):
            added = []
            if tried := _promising(offered, values, sweep.residuals(), weights, kept, choice):
                held = [blocks[name][:width] for name, width in choice.widths.items()]
                fixed = np.vstack([np.empty((0, len(records))), *held, *choice.multiplied(values)])
                products = [column[None] for column in Choice({}, list(tried)).multiplied(values)]
                sweep = Sweep([fixed, *products], target, weights, room)
                sweep.enter(0, len(fixed))
                sweep.grow([[], *[[1]] * len(tried)], [0, *tried.values()])
                added = [list(tried)[place - 1] for place in sweep.widths if place]
            if turn and not added:
                break
            members = {f.name: options[list(blocks).index(f.name)][0] for product in added for f in product}
            choice = Choice({**members, **choice.widths}, [*choice.products, *added])
        return choice

    def _widths(self, name: str, columns: int) -> list[int]:
        """Of its line, its curve and its fine curve."""
        basis = self.bases.get(name)
        return [columns] if basis is None else sorted({basis.first_bend, basis.width, columns})


def _promising(
    factors: Sequence[Factor],
    values: Values,
    residuals: Floats,
    weights: Floats,
    kept: str | None,
    choice: Choice,
) -> dict[Product, float]:
    """The products that go most with the residuals, each with a price that allows for how many there are.

    Each is of two factors, or of one and a pair that is chosen already. Their t statistics are White's,
    since the noise may be wider where a product is large.
    """
    singles: list[Product] = [(factor,) for factor in factors]
    if len({factor.name for factor in factors}) < 2:
        return {}
    parts = singles + [product for product in choice.products if len(product) == 2]
    columns = np.column_stack(Choice({}, parts).multiplied(values))
    columns -= np.average(columns, 0, weights)
    noise = sums_of_products(columns**2, weights * residuals**2)
    strengths = sums_of_products(columns, weights * residuals) ** 2 / np.maximum(noise, 1e-300)
    strengths = np.triu(strengths, 1)[: len(singles)]
    tried: dict[Product, float] = {}
    known = set(map(frozenset, choice.products))
    for place in np.argsort(-strengths, axis=None, kind="stable").tolist():
        if strengths.flat[place] <= PRICE + math.log(len(parts)) or len(tried) == _MOST_PRODUCTS:
            break
        product = parts[place // len(parts)] + parts[place % len(parts)]
        names = {factor.name for factor in product}
        price = 2 * (PRICE + math.log(len(parts) if kept in names else len(parts) ** 2 / 2))
        if (
            strengths.flat[place] > price / 2
            and len(names) == len(product)
            and frozenset(product) not in known
        ):
            tried[product] = price
    return tried
