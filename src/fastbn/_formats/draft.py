"""A network in the course of being read, and the checks that all formats share."""

import graphlib
import math
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from fastbn._data.coding import GAP, Coding
from fastbn._formats.intervals import implied_coding
from fastbn._formats.scanner import Damage, line_of_word, numbers, quoted
from fastbn._model.model import Model
from fastbn._model.nodes.conditional import Conditional
from fastbn._model.nodes.table import EXACT_SUM, MOST_PARENTS, TableNode
from fastbn._runtime.errors import InputError, note, suggestion
from fastbn._runtime.wording import named

MAX_PROBABILITIES = 50_000_000
_ROUNDING = 0.01 + 1e-9  # how far from 1 a row may sum; three times 0.33 passes
_NEARLY_ZERO = 1e-5  # what is left of 1 less the other entries, in single precision, may be just below 0
_MOST_WEIGHT = 1e300


class Draft:
    """Add every variable, then every table, then `finish`.

    With `weights`, a row that cannot be probabilities, such as 1 1 or 30 70, is taken in proportion.
    """

    def __init__(self, weights: bool = False) -> None:
        self._weights = weights
        self._normalised: list[str] = []
        self.labels: dict[str, tuple[str, ...]] = {}
        self.codings: dict[str, Coding] = {}
        self._nodes: dict[str, Conditional] = {}
        self._variable_lines: dict[str, int] = {}
        self._table_lines: dict[str, int] = {}
        self._probabilities = 0

    def add_variable(self, name: str, labels: Sequence[str], line: int, coding: Coding | None = None) -> None:
        if name in self.labels:
            first = self._variable_lines[name]
            raise Damage(line, f"the variable {quoted(name)} was already declared at line {first}.")
        if not labels:
            raise Damage(line, f"the variable {quoted(name)} has no states.")
        if len(labels) >= GAP:
            raise Damage(line, f"{quoted(name)} has {len(labels):,} states, but the limit is {GAP - 1:,}.")
        if len(set(labels)) < len(labels):
            raise Damage(line, f"{quoted(name)} has the state {quoted(_repeated(labels))} twice.")
        self.labels[name] = tuple(labels)
        self.codings[name] = implied_coding(labels) if coding is None else coding
        self._variable_lines[name] = line

    def open_family(self, child: str, parents: Sequence[str], line: int) -> None:
        """Check the names of a family, whatever the kind of its node."""
        family = [*parents, child]
        for name in family:
            if name not in self.labels:
                raise Damage(line, f"there is no variable {quoted(name)}.{suggestion(name, self.labels)}")
        if child in self._table_lines:
            raise Damage(line, f"{quoted(child)} already has a table, at line {self._table_lines[child]}.")
        if len(set(family)) < len(family):
            raise Damage(line, f"the table of {quoted(child)} names {quoted(_repeated(family))} twice.")
        self._table_lines[child] = line

    def add_node(self, node: Conditional) -> None:
        """After `open_family`."""
        self._nodes[node.variable] = node

    def open_table(self, child: str, parents: Sequence[str], line: int) -> tuple[int, int]:
        """Check a family before its table is allocated. Returns the table's rows and columns."""
        self.open_family(child, parents, line)
        return self.table_size(child, parents, line)

    def table_size(self, child: str, parents: Sequence[str], line: int) -> tuple[int, int]:
        if len(parents) > MOST_PARENTS:
            raise Damage(
                line, f"{quoted(child)} has {len(parents):,} parents, but the limit is {MOST_PARENTS}."
            )
        rows, columns = math.prod(len(self.labels[name]) for name in parents), len(self.labels[child])
        self._probabilities += rows * columns
        if self._probabilities > MAX_PROBABILITIES:
            raise Damage(
                line,
                f"the table of {quoted(child)} has {rows * columns:,} probabilities, "
                f"but the limit for a whole network is {MAX_PROBABILITIES:,}.",
            )
        return rows, columns

    def fill_table(
        self,
        child: str,
        parents: Sequence[str],
        table: NDArray[np.float64],
        line_of_row: Callable[[int], int],
    ) -> NDArray[np.float64]:
        """`table` has a row for each configuration of the parents, the last of which varies fastest.

        Returns it as it was taken, with an axis for each member.
        """
        table = self.checked_rows(child, table, lambda row: self.describe(child, parents, row), line_of_row)
        table = table.reshape([len(self.labels[name]) for name in (*parents, child)])
        self.add_node(TableNode.of(child, parents, table))
        return table

    def checked_rows(
        self,
        child: str,
        table: NDArray[np.float64],
        describe: Callable[[int], str],
        line_of_row: Callable[[int], int],
    ) -> NDArray[np.float64]:
        """Each row as probabilities that sum to 1."""
        if table.min() < 0:
            table = np.where((table < 0) & (table >= -_NEARLY_ZERO), 0.0, table)
        if self._weights:
            table = self._in_proportion(child, table)
        if not 0 <= table.min() <= table.max() <= 1 + _ROUNDING:
            outside = ~((table >= 0) & (table <= 1 + _ROUNDING))
            row, column = map(int, np.argwhere(outside)[0])
            problem = f"include {table[row, column]:g}, which is not from 0 to 1"
            raise Damage(line_of_row(row), f"the {describe(row)} {problem}.")
        sums = table.sum(axis=1, keepdims=True)
        errors = np.abs(sums - 1)
        if (worst := errors.max()) > _ROUNDING:
            row = int(np.argmax(errors > _ROUNDING))
            raise Damage(line_of_row(row), f"the {describe(row)} sum to {sums[row, 0]:.6g}, not 1.")
        return np.where(errors > EXACT_SUM, table / sums, table) if worst > EXACT_SUM else table

    def _in_proportion(self, child: str, table: NDArray[np.float64]) -> NDArray[np.float64]:
        """A row such as 0.5 0.4 is left to be refused, since it is likelier to be a slip."""
        low, high = table.min(axis=1), table.max(axis=1)
        rows = (low >= 0) & (high > 0) & (high < _MOST_WEIGHT) & ((high >= 1) | (low == high))
        rows[rows] = np.abs(table[rows].sum(axis=1) - 1) > _ROUNDING
        if rows.any():
            self._normalised.append(child)
            table[rows] /= table[rows].sum(axis=1, keepdims=True)
        return table

    def add_listed_table(
        self, child: str, parents: Sequence[str], line: int, text: str, text_line: int
    ) -> None:
        """A table given as one list of numbers, row after row."""
        rows, columns = self.open_table(child, parents, line)
        entries = numbers(text, text_line)
        check_count(child, entries.size, rows * columns, text_line)
        table = entries.reshape(rows, columns)
        self.fill_table(child, parents, table, lambda row: line_of_word(text, text_line, row * columns))

    def describe(self, child: str, parents: Sequence[str], row: int) -> str:
        """One row of a table, for a message."""
        given = []
        for parent in reversed(parents):
            row, state = divmod(row, len(self.labels[parent]))
            given.append(f"{quoted(parent)} = {quoted(self.labels[parent][state])}")
        return f"probabilities of {quoted(child)}" + (f" given {', '.join(given[::-1])}" if given else "")

    def finish(self) -> Model:
        if not self.labels:
            raise Damage(1, "the file declares no variables.")
        for name, line in self._variable_lines.items():
            if name not in self._nodes:
                raise Damage(line, f"the variable {quoted(name)} has no table. Is the file cut short?")
        try:
            model = Model.of(self.codings, self._nodes.values())
        except InputError:
            self._refuse_cycle()
            raise
        if self._normalised:
            note(
                f"Normalised rows that do not sum to 1 in the tables of {named(self._normalised)}, as Hugin "
                "does. A table that was never filled in is all ones, and so becomes uniform."
            )
        return model

    def _refuse_cycle(self) -> None:
        try:
            graphlib.TopologicalSorter({name: node.parents for name, node in self._nodes.items()}).prepare()
        except graphlib.CycleError as error:
            cycle = error.args[1]
            line = max(self._table_lines[name] for name in cycle)
            raise Damage(line, f"the edges form a cycle: {' -> '.join(map(quoted, cycle))}.") from None


def check_count(child: str, found: int, needed: int, line: int) -> None:
    if found != needed:
        raise Damage(line, f"{quoted(child)} needs {needed:,} probabilities here, but has {found:,}.")


def _repeated(names: Sequence[str]) -> str:
    return Counter(names).most_common(1)[0][0]
