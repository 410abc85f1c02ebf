"""How an answer changes with each entry of the tables.

Chan and Darwiche, "When do numbers really matter?" (JAIR 2002): the rest of the entry's row keeps its
proportions.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self, overload

import numpy as np
from numpy.typing import NDArray

from fastbn._model.model import Model
from fastbn._model.normal import Floats
from fastbn._model.questions.answers import Columns, Tabular
from fastbn._model.questions.case import Case, state_of
from fastbn._runtime.stored import State, Stored

_SHOWN = 10


@dataclass(frozen=True, slots=True)
class Entry(Stored):
    """One entry of a table, P(variable = label | given), and the answer's derivative by it."""

    variable: str
    given: dict[str, str]
    label: str
    derivative: float

    def __str__(self) -> str:
        return f"P({self.variable} = {self.label}{' | ' if self.given else ''}{_conditions(self.given)})"


class Sensitivity(Sequence[Entry], Tabular):
    """A row for every entry of the tables, the largest derivative in size first.

    A network can have millions, so the rows are held as arrays, and made as they are asked for.
    """

    def __init__(self, model: Model, nodes: Sequence[str], slopes: Floats) -> None:
        self._model, self._nodes, self._slopes = model, nodes, slopes
        moving = np.flatnonzero(slopes)
        ranked = moving[np.argsort(-np.abs(slopes[moving]), kind="stable")]
        self._order = np.concatenate([ranked, np.flatnonzero(slopes == 0)])

    def _state(self) -> State:
        return {"model": self._model, "nodes": list(self._nodes), "slopes": self._slopes}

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
            node = self._nodes[family]
            labels = codings[node].labels
            row, state = divmod(place, len(labels))
            given = dict.fromkeys(dag._parents[node], "")
            for parent in reversed(given):
                row, position = divmod(row, len(codings[parent].labels))
                given[parent] = codings[parent].labels[position]
            yield Entry(node, given, labels[state], slope)

    def _columns(self) -> Columns:
        rows = list(self)
        return {
            "variable": [row.variable for row in rows],
            "given": [_conditions(row.given) for row in rows],
            "label": [row.label for row in rows],
            "derivative": [row.derivative for row in rows],
        }


def sensitivity(case: Case, target: str, label: object) -> Sensitivity:
    case.check_discrete("sensitivity")
    case.check_targets([target])
    engine, state = case.engine, state_of(case.model, target, label)
    if target in case.known:
        case.check_possible(engine.log_likelihoods(case.row(), list(case.forced)))
        slopes = np.zeros((1, sum(table.size for table in case.model.tables.values())))
    else:
        slopes, log_totals = engine.sensitivities(case.row(), target, state, list(case.forced))
        case.check_possible(log_totals)
    own = slopes.shape[1] - sum(case.model.tables[witness].size for witness in case.witnesses)
    return Sensitivity(case.model, case.nodes, slopes[0, :own])


def lines(rows: Iterable[Entry]) -> list[str]:
    return [f"{row.derivative:+10.4g}  {row}" for row in rows]


def _conditions(given: dict[str, str]) -> str:
    return ", ".join(f"{parent} = {label}" for parent, label in given.items())
