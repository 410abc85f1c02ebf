"""What every kind of node offers. Fitting, inference, questions and files are written over this alone."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from operator import methodcaller
from typing import Any, ClassVar, NamedTuple, Protocol, Self, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from fastbn._data.coding import Coding
from fastbn._model.nodes.section import Ratios, Section
from fastbn._model.nodes.stored import StoredNode
from fastbn._model.nodes.values import Values
from fastbn._model.normal import Floats
from fastbn._model.regression import Regression
from fastbn._scores.flexible.scales import Scale


class Statistics(Protocol):
    """What a node keeps of its rows: never the rows. Those of two tables add up."""

    def __add__(self, other: Any, /) -> Self: ...


class Factor(NamedTuple):
    """A probability table with an axis for each of `parents`, in order, and then one for `child`.

    A `fixed` one only joins others. Any other holds parameters as the user knows them: its parents are among
    the node's, and its child has the node's states.
    """

    child: str
    parents: tuple[str, ...]
    table: Floats
    fixed: bool = False


Parameter = tuple[tuple[tuple[str, str], ...], str]  # the labels of the parents where it holds, and its name


@dataclass(frozen=True, eq=False, repr=False)
class Conditional(ABC):
    """The distribution of one variable given its parents.

    Attributes:
        variable: its name.
        parents: their names.
        kind: "table", "noisy-max", "regression", "logistic" or "point-mass".
        parameters: how many are free.
    """

    variable: str
    parents: tuple[str, ...]
    counts: Any = field(default=None, kw_only=True)  # the `Statistics` that it was fitted to, where known

    kind: ClassVar[str]
    key: ClassVar[str]  # the key of a variable's entry in our JSON that marks this class
    version: ClassVar[int]  # of the first JSON format that holds it
    is_continuous: ClassVar[bool] = False  # whether it gives numbers, and not states

    @property
    @abstractmethod
    def parameters(self) -> int: ...

    @abstractmethod
    def log_density(self, values: Values) -> Floats:
        """The log of its probability, or density, given its parents. An atom counts by its probability."""

    @abstractmethod
    def draw(self, values: Values, shape: tuple[int, ...], rng: np.random.Generator) -> NDArray[Any]:
        """States or numbers, given its parents. The random numbers have `shape`, and broadcast to theirs."""

    @abstractmethod
    def statistics(self, values: Values, weights: Floats | None) -> Statistics:
        """Of flat arrays of its family. A node with no finite sums fits the rows here, from its own start."""

    @abstractmethod
    def fit(self, statistics: Any) -> Self:
        """The node that these statistics give, with the same parents and settings."""

    @abstractmethod
    def to_json(self) -> dict[str, Any]:
        """The keys of its entry, `key` among them. An array stands for a flat list."""

    @classmethod
    @abstractmethod
    def from_json(cls, stored: StoredNode) -> Self:
        """The inverse of `to_json`. Damage is an InputError."""

    @abstractmethod
    def words(self) -> str:
        """What it is, such as "a table of 4 rows"."""

    def choices(self) -> str:
        """What the rows chose for it beyond a table or plain lines, such as "log scale; heavy tails"."""
        return ""

    def __repr__(self) -> str:
        given = f" given {', '.join(self.parents)}" if self.parents else ""
        return f"<{self.variable}{given}: {self.words()}>"

    def of_network(self, network: object) -> Self:
        """A copy for a user. Its numbers mean nothing without their codings, so it pickles as its network."""
        node = replace(self)
        vars(node)["_network"] = network
        return node

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        if "_network" not in vars(self):
            return super().__reduce_ex__(protocol)
        return methodcaller("conditional", self.variable), (vars(self)["_network"],)

    @property
    def family(self) -> tuple[str, ...]:
        return (*self.parents, self.variable)

    def renamed(self, names: Mapping[str, str]) -> Self:
        """With no counts, and a new name for each member. A class that holds other names must extend this."""
        parents = tuple(names[parent] for parent in self.parents)
        return replace(self, variable=names[self.variable], parents=parents, counts=None)

    # The rest is optional. Closed forms make inference exact; without them a node is sampled.

    def table(self) -> Floats | None:
        """Its whole table, if it holds one: an axis for each parent, in the order of names, then its own."""
        return None

    def factors(self) -> Sequence[Factor] | None:
        """Tables whose product is its own, once any auxiliary children are summed out. Its own comes last.

        An auxiliary name starts with the variable's and a NUL, and comes after those that it depends on.
        """
        table = self.table()
        return None if table is None else [Factor(self.variable, tuple(sorted(self.parents)), table)]

    def linear(self) -> Regression | None:
        """Its form as a linear Gaussian, which need only hold where no number of its family is blank."""
        return None

    def section(self, member: str, grid: Floats, values: Values, rows: int) -> Section:
        """Its log density along one number of its family. Override it in a node that sees more than bins."""
        bins = np.arange(len(values.codings[member].labels))
        others = values.take((name for name in self.family if name != member), (..., np.newaxis))
        chances = np.broadcast_to(np.exp(self.log_density(others.given(member, bins))), (rows, len(bins)))
        inside = others.given(member, grid).states[member] == bins[:, np.newaxis]
        return Section(0, 0, [], [Ratios(1.0 * inside[np.newaxis], 0, chances, np.ones(chances.shape))])

    def limits(self, values: Values) -> tuple[Any, Any]:
        """Given its parents: a number that its density puts past either of these is drawn at it."""
        return -math.inf, math.inf

    def scale_of(self, member: str) -> Scale | None:
        """That on which it sees a number of its family, unless that is the plain one."""
        return None

    def gradient(self, values: Values, weights: Floats) -> dict[Parameter, float]:
        """The derivatives of the weighted sum of `log_density` over flat arrays. Factors need none."""
        return {}

    def recalled(self, draws: Callable[[], Values]) -> Statistics | None:
        """What stands for the rows that it was fitted to, if anything. `draws` are from its network."""
        counts: Statistics | None = self.counts
        return counts

    def imagined(self, rows_in: Callable[[Sequence[str]], Floats]) -> Statistics | None:
        """Of rows that follow it exactly. `rows_in` gives how many are in each joint state of variables."""
        return None

    def restarted(self, codings: Mapping[str, Coding], ess: float, before: Any = None) -> Self | None:
        """Ready for more rows beside the statistics from `before`, if only a person can choose its form."""
        return None

    def totals(self, statistics: Any) -> Floats | None:
        """The rows in each of its states, if its statistics tell."""
        return None

    @property
    def log_prior(self) -> float:
        """What `fit` maximises beside the log-likelihood."""
        return 0

    def smoothed(self, rows: float) -> Self:
        """Once fitted: with no probability of 0, as if a prior had the weight of at least so many rows."""
        return self.softened()

    def extrapolated(self, first: Self, second: Self) -> Self | None:
        """Where the steps of EM that led through these two to it are heading."""
        return None

    def softened(self) -> Self:
        """With every probability of 0 made tiny. Itself, if it rules out no value."""
        return self

    def steps(self, parent: str, codings: Mapping[str, Coding]) -> Floats:
        """Numbers with the signs of the ways in which it moves as the parent rises."""
        return np.empty(0)

    @property
    def atom(self) -> float | None:
        """The one number that has a probability of its own, if there is one."""
        return None

    @property
    def is_ready(self) -> bool:
        """Whether choosing its form also fitted it."""
        return False

    @property
    def lacks_rows(self) -> bool:
        """Whether a configuration that occurs had too few rows for a fit of its own."""
        return False


def by_name(names: Sequence[str]) -> list[int]:
    """The order that sorts them, as a DAG does a node's parents."""
    return sorted(range(len(names)), key=names.__getitem__)


def ranked(coding: Coding) -> list[int]:
    """The states that have a place in the order: all but `(missing)`."""
    return [state for state in range(len(coding.labels)) if state != coding.gap_state]


def steps_along(values: Floats, axis: int, coding: Coding) -> Floats:
    """The most that each value rises, and falls, from any earlier state on the axis. NaN is no value."""
    values = np.moveaxis(values, axis, 0)[ranked(coding)]
    return np.stack([values - np.fmin.accumulate(values), values - np.fmax.accumulate(values)])
