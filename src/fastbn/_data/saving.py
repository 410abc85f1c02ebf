"""A Dataset as the columns of a file that the same options read back to the same table."""

from dataclasses import dataclass
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from fastbn._data.cells import Column
from fastbn._data.coded import CodedTable
from fastbn._data.coding import GAP_LABEL
from fastbn._data.labels import unused_name

_Weights = tuple[str, NDArray[np.float64]] | None


@dataclass(frozen=True, eq=False)
class Unlagged:
    """A time series before its lags were made: the `table` of the rows that were `kept`.

    `clock` has the columns of time and series. Like `kept`, they cover the rows that left a hole too.
    """

    table: CodedTable
    kept: NDArray[np.bool_]
    clock: tuple[Column, ...]


@dataclass(frozen=True, eq=False)
class Roles:
    """The columns that are no variables. Only a Dataset keeps them, so no result can hold their cells."""

    interventions: str | None = None
    unlagged: Unlagged | None = None


def saved_columns(data: CodedTable, roles: Roles) -> tuple[list[Column], _Weights]:
    """The variables, the columns that have a role, and the weights with their name."""
    clock: tuple[Column, ...] = ()
    if unlagged := roles.unlagged:
        names = data.without(data.clock_terms).variables
        present = dict.fromkeys(data.lagged.get(name, (name,))[0] for name in names)
        data, clock = unlagged.table.select(present), unlagged.clock
    columns, weights = data.columns(), data.weights
    if roles.interventions or data.interventions:
        columns.append(_targets(roles.interventions or unused_name("interventions", data.codings), data))
    if unlagged and not unlagged.kept.all():
        columns = [_with_holes(column, unlagged.kept) for column in columns]
        if weights is not None:
            weights = np.where(unlagged.kept, weights[np.cumsum(unlagged.kept) - 1], 0)
    columns += clock
    name = unused_name("count", [column.name for column in columns])
    return columns, None if weights is None else (name, weights)


def _targets(name: str, data: CodedTable) -> Column:
    """For each record, the variables that were set in it."""
    if not data.interventions:
        return Column(name, [None], np.zeros(data.codes.shape[1], np.uint8))
    patterns, index = np.unique(
        np.column_stack(list(data.interventions.values())), axis=0, return_inverse=True
    )
    texts = [";".join(compress(data.interventions, pattern)) or None for pattern in patterns]
    return Column.of_index(name, texts, index.ravel())


def _with_holes(column: Column, kept: NDArray[np.bool_]) -> Column:
    """A row that was dropped, or had no weight, is spelt out as gaps: an empty row would leave no hole."""
    column = column.spelt()
    index = np.full(len(kept), len(column.texts))
    index[kept] = column.index
    return Column.of_index(column.name, [*column.texts, GAP_LABEL], index, column.declared)
