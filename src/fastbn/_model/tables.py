"""Probability tables as a person writes them, and networks that are built from them."""

import html
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice, product
from numbers import Real
from typing import Any, Self

import numpy as np

from fastbn._data.coding import GAP, Coding
from fastbn._data.labels import cell_text
from fastbn._model.inference.discrete.engine import check_memory
from fastbn._model.model import Model
from fastbn._model.nodes.conditional import Conditional
from fastbn._model.nodes.noisy_max import NoisyMax
from fastbn._model.nodes.table import EXACT_SUM, MOST_PARENTS, ROW_ROUNDING, TableNode, state_named
from fastbn._model.normal import Floats
from fastbn._runtime.errors import InputError, LimitError, suggestion
from fastbn._runtime.stored import State, Stored
from fastbn._runtime.wording import counted, named

Key = tuple[str, ...]

_ROWS_SHOWN = 40
_BYTES_AN_ENTRY = 200


class Table(Mapping[Any, dict[str, float]], Stored):
    """A variable's probabilities for each configuration of its parents: `table[key][label]`.

    It is checked when it becomes part of a network, by `Network.from_tables` or `Network.replace`.

    Args:
        parents: their names.
        rows: `{key: {label: probability}}`. A key is the label of the one parent, or else a tuple of labels
            in the order of `parents`. With no parents, give the row itself; its key is then `()`.
            A frame such as `to_pandas` gives also serves.

    Examples:
        >>> table = bn.Table(["Rain"], {"yes": {"wet": 0.9, "dry": 0.1}, "no": {"wet": 0.1, "dry": 0.9}})
        >>> table
        Rain | wet  dry
        yes  | 0.9  0.1
        no   | 0.1  0.9
        >>> table.parents, table["yes"]["wet"]
        (('Rain',), 0.9)
    """

    def __init__(self, parents: Sequence[str], rows: Mapping[Any, Any]) -> None:
        if not isinstance(parents, Iterable) or isinstance(parents, Mapping | set | frozenset):
            raise InputError(f"A Table takes a list of parents and then its rows, not {parents!r} first.")
        if not hasattr(rows, "items"):
            raise InputError(f'The rows of a Table are as in {{"yes": {{"wet": 0.9, ...}}}}, not {rows!r}.')
        self._parents = (parents,) if isinstance(parents, str) else tuple(map(str, parents))
        given: Any = rows
        pairs = list(given.iterrows() if hasattr(given, "iterrows") else given.items())  # a frame, or a dict
        if not self._parents and len(pairs) == 1 and hasattr(pairs[0][1], "items"):
            pairs = [((), pairs[0][1])]
        elif not self._parents:
            pairs = [((), rows)]
        self._rows: dict[Key, Any] = {}
        for key, row in pairs:
            if (labels := _key(key)) in self._rows:
                raise InputError(f"A Table has two rows for {named(labels)}.")
            self._rows[labels] = _row(row)
        self._codings: Sequence[Coding] = ()  # of the parents and the variable, if a network made the table

    def _state(self) -> State:
        codings = [coding.to_json() for coding in self._codings]
        return {"parents": self._parents, "rows": self._rows, "codings": codings}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        table = cls.__new__(cls)
        table._parents, table._rows = state["parents"], state["rows"]
        table._codings = list(map(Coding.from_json, state["codings"]))
        return table

    def _outline(self, node: str) -> tuple[Key, Coding]:
        """Its parents, and the states of its first row."""
        if not self._rows:
            raise InputError(f'The table of "{node}" has no rows.')
        for key, row in self._rows.items():
            if not isinstance(row, dict) or not row:
                where = _row_name(node, self.parents, key)
                raise InputError(f"{where} must map each label, once, to its probability, but is {row}.")
        if len(labels := tuple(next(iter(self._rows.values())))) >= GAP:
            raise LimitError(f'"{node}" has {len(labels):,} states, but the limit is {GAP - 1:,}.')
        if len(self.parents) > MOST_PARENTS:
            raise LimitError(f'"{node}" has {len(self.parents):,} parents, but the limit is {MOST_PARENTS}.')
        return self.parents, self._codings[-1] if self._codings else Coding.of_labels(labels)

    def _node(self, node: str, codings: Mapping[str, Coding]) -> Conditional:
        return TableNode.of(node, self.parents, _array(node, self, codings))

    @property
    def parents(self) -> tuple[str, ...]:
        """Their names, in the order of the labels in a key."""
        return self._parents

    def to_pandas(self) -> Any:
        """A `pandas.DataFrame` that is indexed by the parents' labels, with a column for each state.

        Examples:
            >>> bn.Table(["Rain"], {"yes": {"wet": 0.9, "dry": 0.1}}).to_pandas().loc["yes", "wet"].item()
            0.9
        """
        import pandas

        frame = pandas.DataFrame(list(self._rows.values()))
        if len(self._parents) > 1:
            frame.index = pandas.MultiIndex.from_tuples(self._rows, names=self._parents)
        elif self._parents:
            frame.index = pandas.Index(list(self), name=self._parents[0])
        return frame

    def __getitem__(self, key: Any) -> Any:
        """A row. `key` may also map parents to labels. A table with no parents also takes its own labels."""
        labels = _key(tuple(key[parent] for parent in self._parents) if isinstance(key, Mapping) else key)
        if not self._parents and len(labels) == 1 and labels[0] in self._rows[()]:
            return self._rows[()][labels[0]]
        if labels not in self._rows and len(labels) == len(self._codings) - 1:  # a number finds its bin
            states = [(coding, coding.code(v)) for coding, v in zip(self._codings, labels, strict=False)]
            labels = tuple("" if state is None else coding.labels[state] for coding, state in states)
        if labels not in self._rows:
            raise _NoRow(f"The table has no row {key!r}. Its keys are like {next(iter(self), ())!r}.")
        return dict(self._rows[labels])

    def __iter__(self) -> Iterator[Any]:
        return (key[0] if len(key) == 1 else key for key in self._rows)

    def __len__(self) -> int:
        return len(self._rows)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Table):
            return super().__eq__(other)
        return (self._parents, self._rows) == (other._parents, other._rows)

    def __repr__(self) -> str:
        cells, split = self._cells(), len(self._parents)
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        padded = [list(map(str.ljust, row, widths)) for row in cells]
        lines = [" | ".join(map("  ".join, filter(None, [row[:split], row[split:]]))) for row in padded]
        return "\n".join([*map(str.rstrip, lines), *self._rest()])

    def _repr_html_(self) -> str:
        lines = []
        for number, row in enumerate(self._cells()):
            tags = ("td" if number and place >= len(self._parents) else "th" for place in range(len(row)))
            cells = (f"<{tag}>{html.escape(cell)}</{tag}>" for tag, cell in zip(tags, row, strict=True))
            lines.append(f"<tr>{''.join(cells)}</tr>")
        return f"<table>{''.join(lines)}</table>{''.join(self._rest())}"

    def _cells(self) -> list[list[str]]:
        """The heading and the first rows, as text. They may not have been checked yet."""
        rows = [(key, row) for key, row in islice(self._rows.items(), _ROWS_SHOWN) if isinstance(row, dict)]
        labels = list(dict.fromkeys(label for _, row in rows for label in row))
        cells = [[*self._parents, *labels]]
        for key, row in rows:
            values = (row.get(label, "") for label in labels)
            given = [*key, *[""] * len(self._parents)][: len(self._parents)]
            cells.append([*given, *(f"{v:.4g}" if isinstance(v, float) else str(v) for v in values)])
        return cells

    def _rest(self) -> list[str]:
        return [f"and {counted(len(self) - _ROWS_SHOWN, 'more row')}"] if len(self) > _ROWS_SHOWN else []


class _NoRow(InputError, KeyError):
    __str__ = InputError.__str__  # a KeyError would put its message in quotes


def table_of(model: Model, node: str, array: Floats) -> Table:
    check_memory(f'The table of "{node}"', array.size, _BYTES_AN_ENTRY)
    parents = model.dag.parents(node)
    *above, own = codings = [model.codings[member] for member in (*parents, node)]
    keys, rows = product(*(coding.labels for coding in above)), array.reshape(-1, array.shape[-1]).tolist()
    table = Table(parents, {})
    table._rows = {key: dict(zip(own.labels, row, strict=True)) for key, row in zip(keys, rows, strict=True)}
    table._codings = codings
    return table


def with_tables(model: Model, given: object) -> Model:
    """The model with these nodes' tables added, or put in the place of what the nodes had."""
    if isinstance(given, Table) or not hasattr(given, "items"):
        raise InputError('Give a table for each node, as in {"Rain": {"yes": 0.2, "no": 0.8}}.')
    tables = {str(name): _as_table(str(name), table) for name, table in given.items()}
    if len(tables) < len(list(given.items())):
        raise InputError("Two of the nodes have the same name as text.")
    outlines, codings = {node: table._outline(node) for node, table in tables.items()}, dict(model.codings)
    for node, (_, coding) in outlines.items():  # one that had just these states keeps their order and bins
        if node not in codings or set(coding.labels) != set(codings[node].labels):
            codings[node] = coding
    for node, (parents, _) in outlines.items():
        _check_parents(node, parents, codings)
        _check_others(model, node, parents, tables, codings[node])
    kept = [edge for edge in model.dag.edges if edge[1] not in tables]
    nodes = {node: table._node(node, codings) for node, table in tables.items()}
    built = Model.of({v: codings[v] for v in (*model.dag.nodes, *tables)}, {**model.nodes, **nodes}.values())
    doubtful = {frozenset(edge) for edge in kept}  # an arrow that a person gave is not
    undecided = model.dag.cpdag().undirected if model.undecided is None else model.undecided
    undecided = tuple(edge for edge in undecided if frozenset(edge) in doubtful)
    return replace(model, dag=built.dag, codings=codings, nodes=built.nodes, learned={}, undecided=undecided)


def _key(key: object) -> Key:
    return tuple(cell_text(label) or "" for label in (key if isinstance(key, tuple | list) else (key,)))


def _row(row: Any) -> Any:
    """A copy, with its labels as text. What is no row at all is kept for the error that names its node."""
    if not hasattr(row, "items") or any(isinstance(label, tuple) for label, _ in row.items()):
        return repr(row)
    copied = {cell_text(label) or "": value for label, value in row.items()}
    return copied if len(copied) == len(list(row.items())) else repr(row)


def _as_table(node: str, table: Any) -> Table | NoisyMax:
    if isinstance(table, Table | NoisyMax):
        return table
    if not hasattr(table, "items") or any(hasattr(row, "items") for _, row in table.items()):
        raise InputError(
            f'The table of "{node}" must be {{label: probability}}, or with parents Table(parents, rows).'
        )
    return Table((), table)


def _check_parents(node: str, parents: Sequence[str], codings: Mapping[str, Coding]) -> None:
    for parent in parents:
        if parent not in codings:
            raise InputError(
                f'The table of "{node}" has the parent "{parent}", which has no table of its own.'
                + suggestion(parent, codings)
            )
        if parents.count(parent) > 1:
            raise InputError(f'The table of "{node}" names the parent "{parent}" twice.')


def _check_others(
    model: Model, node: str, parents: Key, tables: Mapping[str, object], coding: Coding
) -> None:
    """The nodes that stay as they are must still fit this one."""
    if node in model.lagged and parents:
        raise InputError(
            f'"{node}" is lagged, so it can have no parents. Use unroll for an ordinary network.'
        )
    if node not in model.codings or (node not in model.continuous and coding is model.codings[node]):
        return
    if node in model.lagged or any(node == variable for variable, _ in model.lagged.values()):
        raise InputError(
            f'"{node}" must have the same states at every lag. Use unroll for an ordinary network.'
        )
    if stale := [child for child in model.dag.children(node) if child not in tables]:
        was = (
            f"had the states {named(model.codings[node].labels)}"
            if node not in model.continuous
            else "was continuous"
        )
        raise InputError(
            f'The new table of "{node}" has the states {named(coding.labels)}, but it {was}. '
            f"Keep them, or also replace what depends on it: {named(stale)}."
        )


def _array(node: str, table: Table, codings: Mapping[str, Coding]) -> Floats:
    """With the parents' axes in the table's own order."""
    parents, labels = table.parents, codings[node].labels
    rows: dict[tuple[int, ...], list[float]] = {}
    for key, row in table._rows.items():
        where = _row_name(node, parents, key)
        if len(key) != len(parents):
            raise InputError(f"{where} must have one label for each of its parents, {named(parents)}.")
        states = tuple(state_named(codings[p], s, p, where) for p, s in zip(parents, key, strict=True))
        if states in rows:
            raise InputError(f"{where} is given twice.")
        rows[states] = _probabilities(where, row, labels)
    shape = [len(codings[parent].labels) for parent in parents]
    if len(rows) < math.prod(shape):
        absent = next(states for states in product(*map(range, shape)) if states not in rows)
        key = tuple(codings[parent].labels[state] for parent, state in zip(parents, absent, strict=True))
        raise InputError(f"{_row_name(node, parents, key)} is missing. Give a row for every configuration.")
    return np.array([rows[states] for states in sorted(rows)]).reshape(*shape, len(labels))


def _probabilities(where: str, row: dict[str, Any], labels: Sequence[str]) -> list[float]:
    if strangers := row.keys() - set(labels):
        label = min(strangers)
        raise InputError(
            f'{where} has the label "{label}", but the first row has not.{suggestion(label, labels)}'
        )
    for label in labels:
        if label not in row:
            raise InputError(f'{where} has no probability for "{label}". Every row needs the same labels.')
        value: Any = row[label]
        if not isinstance(value, Real) or not 0 <= row[label] <= 1 + ROW_ROUNDING:
            raise InputError(f'{where} gives "{label}" {value!r}, which is not a probability from 0 to 1.')
    values = [float(row[label]) for label in labels]
    total = math.fsum(values)
    if abs(total - 1) > ROW_ROUNDING:
        raise InputError(f"{where} sums to {total:.6g}, not 1.")
    return values if abs(total - 1) <= EXACT_SUM else [value / total for value in values]


def _row_name(node: str, parents: Sequence[str], key: Key) -> str:
    if len(key) != len(parents):
        return f'The row of "{node}" for {key[0] if len(key) == 1 else key!r}'
    given = ", ".join(f'{parent} = "{label}"' for parent, label in zip(parents, key, strict=True))
    return f'The row of "{node}" for {given}' if parents else f'The table of "{node}"'
