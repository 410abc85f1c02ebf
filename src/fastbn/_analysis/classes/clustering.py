"""What `cluster` returns."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fastbn._analysis.tabular import Tabular
from fastbn._graph.cpdag import Edge
from fastbn._network import Network
from fastbn._runtime.stored import State, Stored
from fastbn._runtime.wording import counted

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True)
class ClassCount(Stored):
    """The best model with one count of classes.

    Attributes:
        classes: the count.
        log_likelihood: of the observed cells.
        parameters: how many are free.
        bic: the log-likelihood, less ln(rows) / 2 for each parameter. Higher is better. Papers print it
            times -2.
        entropy: how clearly the rows fall into the classes, from 0 to 1.
        smallest: the share of the smallest class.
        replicated: how many starts reached this log-likelihood.
    """

    classes: int
    log_likelihood: float
    parameters: int
    bic: float
    entropy: float
    smallest: float
    replicated: int


@dataclass(frozen=True, repr=False)
class ClassCounts(Tabular, Sequence[ClassCount]):
    """A row for each count of classes that was tried, in rising order."""

    rows: tuple[ClassCount, ...]

    def __getitem__(self, place: Any) -> Any:
        return self.rows[place]

    def __len__(self) -> int:
        return len(self.rows)

    def _columns(self) -> dict[str, list[Any]]:
        return {name: [getattr(row, name) for row in self.rows] for name in asdict(self.rows[0])}

    def _cells(self) -> list[list[str]]:
        """As text, under their titles."""
        titles = ["classes", "log-likelihood", "parameters", "BIC", "entropy", "smallest", "replicated"]
        styles = ["", ",.2f", ",", ",.2f", ".3f", ".1%", ""]
        return [titles, *(list(map(format, asdict(row).values(), styles)) for row in self.rows)]

    def __repr__(self) -> str:
        widths = [max(map(len, column)) for column in zip(*self._cells(), strict=True)]
        return "\n".join("  ".join(map(str.rjust, row, widths)) for row in self._cells())


@dataclass(frozen=True, repr=False, eq=False)
class Clustering(Tabular):
    """Classes of rows. Get one from `cluster`.

    `to_pandas` gives each class's profile, in a column named after the class: its share of the rows, then the
    share of each state of a label, and the mean and the standard deviation of a number.

    Attributes:
        classes: how many there are.
        network: its root `class` has the states "1", "2" and so on, from the largest class down.
        labels: each row's likeliest class, from 1.
        probabilities: rows × classes.
        log_likelihood: of the observed cells, at its maximum.
        comparison: a row for each count tried, with `.classes`, `.log_likelihood`, `.parameters`, `.bic`,
            `.entropy`, `.smallest` and `.replicated`. It has `.to_pandas()` too.
        notes: what was done to the table, and any reason to doubt the classes.

    Examples:
        >>> found = bn.cluster("examples/readers.csv", classes=3)
        >>> found
        <Clustering: 3 classes (...); BIC -...>
        >>> list(found.to_pandas().columns)
        ['variable', 'state', '1', '2', '3']
    """

    classes: int
    network: Network
    labels: NDArray[np.intp]
    probabilities: NDArray[np.float64]
    log_likelihood: float
    comparison: ClassCounts
    notes: tuple[str, ...]
    _profiles: tuple[tuple[str, str, tuple[float, ...]], ...] = field(repr=False)

    def __post_init__(self) -> None:
        self.labels.flags.writeable = self.probabilities.flags.writeable = False

    def _state(self) -> State:
        return {name.lstrip("_"): value for name, value in super()._state().items()}

    @classmethod
    def _from_state(cls, state: State) -> "Clustering":
        return cls(_profiles=state.pop("profiles"), **state)

    @property
    def _root(self) -> str:
        return self._profiles[0][0]

    @property
    def _edges(self) -> list[Edge]:
        """Among the columns."""
        return [edge for edge in self.network.dag.edges if edge[0] != self._root]

    def _columns(self) -> dict[str, list[Any]]:
        variables, states, values = map(list, zip(*self._profiles, strict=True))
        by_class = {str(k): list(own) for k, own in enumerate(zip(*values, strict=True), 1)}
        return {"variable": variables, "state": states, **by_class}

    def _cells(self) -> list[list[str]]:
        """The profiles as text, under their titles."""
        rows = [["variable", "state", *map(str, range(1, self.classes + 1))]]
        for variable, state, values in self._profiles:
            style = ",.5g" if variable in self.network.continuous else ".1%"
            rows.append([variable, state, *("" if np.isnan(x) else format(x, style) for x in values)])
        return rows

    def _draw(self, ax: "Axes | None") -> "Axes":
        from fastbn._plots.profiles import draw_profiles

        return draw_profiles(self._profiles, self.network.continuous, ax)

    def _to_json(self) -> dict[str, Any]:
        profiles = [
            {"variable": variable, "state": state, "values": [None if np.isnan(x) else x for x in values]}
            for variable, state, values in self._profiles
        ]
        return {
            "classes": self.classes,
            "log_likelihood": self.log_likelihood,
            "comparison": list(map(asdict, self.comparison)),
            "profiles": profiles,
            "edges": self._edges,
            "notes": self.notes,
        }

    def _headline(self) -> str:
        row = next(row for row in self.comparison if row.classes == self.classes)
        shares = ", ".join(f"{share:.0%}" for share in self._profiles[0][2])
        size = f"{self.classes} classes ({shares})" if self.classes > 1 else "1 class"
        within = f"; {counted(len(self._edges), 'edge')} among the columns" if self._edges else ""
        return f"{size}; BIC {row.bic:.2f}{within}"

    def __repr__(self) -> str:
        return f"<Clustering: {self._headline()}>"
