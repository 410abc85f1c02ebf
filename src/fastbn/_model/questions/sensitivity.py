"""The parameters that an answer hangs on, as rows that a person can read."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self, overload
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from fastbn._model.inference.derivatives import derivatives
from fastbn._model.model import Model
from fastbn._model.nodes.conditional import Parameter
from fastbn._model.normal import Floats
from fastbn._model.questions.answers import Columns, Tabular
from fastbn._model.questions.case import Case, state_of
from fastbn._runtime.errors import InputError
from fastbn._runtime.stored import State, Stored
from fastbn._runtime.wording import named

_SHOWN = 10
_LISTED = WeakKeyDictionary[
    Model, tuple[NDArray[np.intp], NDArray[np.intp]]
]()  # costs more than a small query


@dataclass(frozen=True)
class Entry(Stored):
    """One parameter, and the answer's derivative by it.

    It is P(variable = label | given) if it `is_probability`. Otherwise `label` names it, as in "slope of x".
    """

    variable: str
    given: dict[str, str]
    label: str
    derivative: float
    stderr: float = field(default=0.0, repr=False)
    is_probability: bool = field(default=True, repr=False)

    def __str__(self) -> str:
        given = f" | {_conditions(self.given)}" if self.given else ""
        return (
            f"P({self.variable} = {self.label}{given})"
            if self.is_probability
            else f"{self.variable}: {self.label}{given}"
        )


class Sensitivity(Sequence[Entry], Tabular):
    """A row for every free parameter, the largest derivative in size first.

    A network can have millions, so the rows are held as arrays, and made as they are asked for. The arguments
    are those of `Derivatives`, for the tables of these `nodes`.
    """

    def __init__(
        self,
        model: Model,
        nodes: Sequence[str],
        slopes: Floats,
        others: Sequence[tuple[str, Parameter]] = (),
        stderr: Floats | None = None,
    ) -> None:
        self._model, self._nodes = model, nodes
        self._slopes, self._others, self._stderr = slopes, others, stderr
        if (listed := _LISTED.get(model)) is None:
            listed = _LISTED[model] = _listed(model, nodes, len(others))
        places = np.where(slopes[listed[1]] > 0, listed[1], listed[0])
        sizes = np.abs(slopes[places])
        moving = sizes.nonzero()[0]
        self._order = np.concatenate(
            [places[moving[(-sizes[moving]).argsort(kind="stable")]], places[sizes == 0]]
        )

    def _state(self) -> State:
        return {key: getattr(self, f"_{key}") for key in ("model", "nodes", "slopes", "others", "stderr")}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        return cls(**state)

    def __len__(self) -> int:
        return len(self._order)

    @overload
    def __getitem__(self, index: int) -> Entry: ...
    @overload
    def __getitem__(self, index: slice) -> list[Entry]: ...
    def __getitem__(self, index: int | slice) -> Entry | list[Entry]:
        rows = self._rows(np.atleast_1d(self._order[index]))
        return list(rows) if isinstance(index, slice) else next(rows)

    def __iter__(self) -> Iterator[Entry]:
        return self._rows(self._order)

    def __repr__(self) -> str:
        more = [f"and {len(self) - _SHOWN:,} more"] if len(self) > _SHOWN else []
        return "\n".join([*lines(self[:_SHOWN]), *more])

    @cached_property
    def _starts(self) -> NDArray[np.intp]:
        return np.cumsum([0, *(self._model.tables[node].size for node in self._nodes)])

    def _rows(self, places: NDArray[np.intp]) -> Iterator[Entry]:
        dag, codings = self._model.dag, self._model.codings
        families = np.searchsorted(self._starts, places, side="right") - 1
        within = places - self._starts[families]
        for family, place, slope in zip(
            families.tolist(), within.tolist(), self._slopes[places].tolist(), strict=True
        ):
            error = 0.0 if self._stderr is None else float(self._stderr[self._starts[family] + place])
            if family == len(self._nodes):
                node, (where, name) = self._others[place]
                yield Entry(node, dict(where), name, slope, error, is_probability=False)
                continue
            table = self._nodes[family]
            node = table.partition("\0")[0]  # a factor's own node
            row, state = divmod(place, len(codings[table].labels))
            given = dict.fromkeys(dag._parents[table], "")
            for parent in reversed(given):
                row, position = divmod(row, len(codings[parent].labels))
                given[parent] = codings[parent].labels[position]
            yield Entry(node, given, codings[node].labels[state], slope, error)

    def _columns(self) -> Columns:
        rows = list(self)
        return {
            "variable": [row.variable for row in rows],
            "given": [_conditions(row.given) for row in rows],
            "label": [row.label for row in rows],
            "derivative": [row.derivative for row in rows],
            **({} if self._stderr is None else {"stderr": [row.stderr for row in rows]}),
        }


def _listed(model: Model, nodes: Sequence[str], others: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The places of the entries that are neither impossible nor certain, and of each one's twin, or itself.

    Where a row has just two such, they are one parameter. A lagged variable is given, and has none.
    """
    firsts, seconds, start = list[NDArray[np.intp]](), list[NDArray[np.intp]](), 0
    for node in nodes:
        is_free = (table := model.tables[node].reshape(-1, model.tables[node].shape[-1])) > 0
        counts = is_free.sum(axis=1, keepdims=True) * (node not in model.lagged)
        rank = np.cumsum(is_free, axis=1)
        for found, kept in ((firsts, 1), (seconds, 2)):
            found.append(start + np.flatnonzero(is_free & ((counts > 2) | ((counts == 2) & (rank == kept)))))
        start += table.size
    rest = start + np.arange(others)
    return np.concatenate([*firsts, rest]), np.concatenate([*seconds, rest])


def sensitivity(case: Case, target: str, label: object) -> Sensitivity:
    case.check_targets([target])
    if label is None and target not in case.model.continuous:
        raise InputError(
            f'"{target}" is discrete, so label must name one of {named(case.model.codings[target].labels)}.'
        )
    state = None if label is None else state_of(case.model, target, label)
    slopes, others, errors = derivatives(case.inference, target, state, case)
    model, nodes = case.inference.factored, [*case.inference.factored.tables]
    if case.witnesses:
        sizes = [*(table.size for table in model.tables.values()), len(others)]
        kept = np.repeat([*(node not in case.witnesses for node in nodes), True], sizes)
        slopes, errors = slopes[kept], None if errors is None else errors[kept]
        nodes = [node for node in nodes if node not in case.witnesses]
    if errors is not None:
        case.notes.append(
            "These derivatives have no exact answer here. Each was sampled, and has its stderr."
        )
    return Sensitivity(model, nodes, slopes, others, errors)


def lines(rows: Iterable[Entry]) -> list[str]:
    return [f"{row.derivative:+10.4g}{f' ± {row.stderr:<7.2g}' * bool(row.stderr)}  {row}" for row in rows]


def _conditions(given: dict[str, str]) -> str:
    return ", ".join(f"{parent} = {label}" for parent, label in given.items())
