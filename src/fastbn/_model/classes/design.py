"""What the classes have in common, apart from their parameters; and the rows that they are fitted to."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastbn._data.coded import CodedTable
from fastbn._data.coding import GAP
from fastbn._graph.cpdag import Edge
from fastbn._model.normal import Floats
from fastbn._scores.flexible.noise import Noise
from fastbn._scores.flexible.profiles import Profile, profile_of
from fastbn._scores.flexible.scales import Scale
from fastbn._scores.gaussian.floor import variance_floor

_LEAST_VARIANCE = 1e-12  # of a column's own: sums of products hold no more digits


@dataclass(frozen=True)
class Form:
    """How a number depends on its parents: by lines, from their scales to its own.

    If it `is_pooled`, the classes share its slopes and its spread, and no other parent is a label. `floor`
    holds up a variance that would collapse, as a share of the column's.
    """

    scale: Scale = field(default_factory=Scale)
    noise: Noise = field(default_factory=Noise)
    is_pooled: bool = False
    floor: float = 0

    @property
    def parameters(self) -> int:
        """Beside those of its lines."""
        return {"identity": 0, "power": 1}.get(self.scale.kind, 2) + 2 * (self.noise != Noise())


@dataclass(frozen=True, eq=False)
class Design:
    """The edges among the columns, strongest first, and the forms that are not plain.

    No edge goes from a number to a label, and none leaves a number that has a point mass. Noise is shaped
    only in families where no number need be integrated out.
    """

    edges: tuple[Edge, ...] = ()
    forms: Mapping[str, Form] = field(default_factory=dict)

    def form(self, name: str) -> Form:
        return self.forms.get(name, Form())

    def held(self, name: str, floor: float) -> "Design":
        return replace(self, forms={**self.forms, name: replace(self.form(name), floor=floor)})

    @cached_property
    def _key(self) -> object:
        return frozenset(self.edges), frozenset(item for item in self.forms.items() if item[1] != Form())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Design) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)


class Straightened(NamedTuple):
    """`values` are (scale(x) - centre) / unit, and NaN at a gap or at the point mass."""

    values: Floats
    centre: float
    unit: float
    floor: float
    log_jacobian: float  # summed over the rows


class Rows:
    """A table with gaps as `GAP`. One that has a `whole` takes its point masses and its units from that."""

    def __init__(self, table: CodedTable, whole: "Rows | None" = None) -> None:
        self.table, self._whole = table, whole
        self.records = table.codes.shape[1]
        self.weights = np.ones(self.records) if table.weights is None else np.ascontiguousarray(table.weights)
        self.codes = dict(zip(table.variables, table.codes, strict=True))
        self._straightened: dict[tuple[str, Scale], Straightened] = {}

    @cached_property
    def price(self) -> float:
        """Of a parameter, in BIC."""
        return math.log(max(self.table.rows, 1)) / 2

    @cached_property
    def profiles(self) -> dict[str, Profile]:
        if self._whole:
            return self._whole.profiles
        return {name: profile_of(values, self.weights) for name, values in self.table.numbers.items()}

    @cached_property
    def masses(self) -> dict[str, float]:
        return {name: own.mass for name, own in self.profiles.items() if own.mass is not None}

    @cached_property
    def gappy(self) -> frozenset[str]:
        if self._whole:
            return self._whole.gappy
        return frozenset(name for name, codes in self.codes.items() if codes.max() == GAP)

    def at_mass(self, name: str) -> NDArray[np.uint16]:
        """The states of a label that says whether a number is at its point mass."""
        flags = self.table.numbers[name] == self.masses[name]
        return np.where(self.codes[name] == GAP, GAP, flags).astype(np.uint16)

    def off_mass(self, name: str) -> Floats:
        values = self.table.numbers[name]
        return np.where(values == self.masses.get(name, math.nan), math.nan, values)

    def straightened(self, name: str, scale: Scale) -> Straightened:
        if (name, scale) not in self._straightened:
            raw = self.off_mass(name)
            values, is_seen = scale(raw), ~np.isnan(raw) & (self.weights > 0)
            seen, weights = values[is_seen], self.weights[is_seen]
            if self._whole:
                _, centre, unit, floor, _ = self._whole.straightened(name, scale)
            else:
                centre, floor = float(np.average(seen, weights=weights)), variance_floor(seen, weights)
                unit = math.sqrt(max(np.average((seen - centre) ** 2, weights=weights), floor))
                floor = max(floor / unit**2, _LEAST_VARIANCE)
            jacobian = float(np.sum(weights * (scale.log_slope(raw[is_seen]) - math.log(unit))))
            self._straightened[name, scale] = Straightened(
                (values - centre) / unit, centre, unit, floor, jacobian
            )
        return self._straightened[name, scale]

    def sample(self, most: int, random: np.random.Generator) -> "Rows":
        """Itself, unless it has over so many records. Heavier ones are likelier to be taken."""
        if self.records <= most:
            return self
        unit = self.table.rows / most
        counts = rounded(self.weights / unit, random)
        return Rows(self.table.take(counts > 0, counts[counts > 0].astype(np.float64) * min(unit, 1.0)), self)


def rounded(amounts: Floats, random: np.random.Generator) -> NDArray[np.int64]:
    """Each is right on average. Rounding the running total keeps any run of them within 1."""
    return np.diff(np.floor(np.cumsum(amounts) + random.random()), prepend=0).astype(np.int64)
