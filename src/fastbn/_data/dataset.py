"""The public front of a coded table."""

from dataclasses import fields
from functools import cached_property
from typing import Any, Self

from fastbn._data.cells import Column
from fastbn._data.clock import Clock
from fastbn._data.coded import CodedTable
from fastbn._data.coding import Coding
from fastbn._data.saving import Roles, Unlagged, saved_columns
from fastbn._data.write import write_columns
from fastbn._runtime.errors import note
from fastbn._runtime.files import PathLike
from fastbn._runtime.stored import State, Stored
from fastbn._runtime.wording import counted, listed, shown

_VARIABLES_SHOWN = 8


class Dataset(Stored):
    """A coded table. Make one with `read_data`.

    Examples:
        >>> data = bn.read_data({"rain": ["yes", "no", "no"], "mm": [4.5, 0, 0.25]}, continuous=["mm"])
        >>> data
        <Dataset of 3 rows, 2 variables: rain (2) and mm (continuous)>
        >>> data.variables, data.continuous, data.states
        (('rain', 'mm'), ('mm',), {'rain': ('no', 'yes')})
    """

    def __init__(self, table: CodedTable, roles: Roles | None = None) -> None:
        self._table, self._roles = table, roles or Roles()

    def _state(self) -> State:
        state = _table_state(self._table) | {"interventions_column": self._roles.interventions}
        if unlagged := self._roles.unlagged:
            clock = [
                (column.name, list(column.texts), column.index, column.declared) for column in unlagged.clock
            ]
            state["unlagged"] = _table_state(unlagged.table), unlagged.kept, clock
        return state

    @classmethod
    def _from_state(cls, state: State) -> Self:
        unlagged = None
        if "unlagged" in state:
            table, kept, clock = state.pop("unlagged")
            unlagged = Unlagged(_table_from(table), kept, tuple(Column(*column) for column in clock))
        roles = Roles(state.pop("interventions_column", None), unlagged)
        return cls(_table_from(state), roles)

    @cached_property
    def _shown(self) -> CodedTable:
        """Seasons, the trend and the series are only on offer, and no columns."""
        return self._table.without(self._table.clock_terms)

    @property
    def variables(self) -> tuple[str, ...]:
        """The names of the columns that were kept, in order."""
        return self._shown.variables

    @property
    def continuous(self) -> tuple[str, ...]:
        """The names of the variables that are kept as numbers, in order."""
        return self._shown.continuous

    @property
    def states(self) -> dict[str, tuple[str, ...]]:
        """Each discrete variable's labels, in order."""
        return dict(self._shown.states)

    @property
    def rows(self) -> float:
        """The number of rows, weights included: an int unless the weights have a fractional sum."""
        return self._table.rows

    @property
    def notes(self) -> tuple[str, ...]:
        """Each thing that was done to the table. What may be a misreading comes first."""
        return tuple(map(shown, self._table.notes))

    def to_arrow(self) -> Any:
        """A `pyarrow.Table`: labels as dictionaries, continuous variables as floats, weights as `count`.

        Examples:
            >>> bn.read_data({"rain": ["yes", "no"]}).to_arrow().to_pydict()
            {'rain': ['yes', 'no']}
        """
        from fastbn._data.arrow import to_arrow

        return to_arrow(self._shown.columns(), self._table.named_weights())

    def to_pandas(self) -> Any:
        """A `pandas.DataFrame`: labels as categoricals, continuous variables as floats, weights as `count`.

        Examples:
            >>> bn.read_data({"mm": [4.5, 0.25]}, continuous=["mm"]).to_pandas()["mm"].tolist()
            [4.5, 0.25]
        """
        return self.to_arrow().to_pandas()

    def save(self, path: PathLike) -> None:
        """Write the labels, and the numbers of continuous variables in full.

        The columns of `interventions`, `time` and `series` are written too, and a time series is written as
        its rows, with no lags. So the options that read the table read the file back to the same score.

        Args:
            path: a .csv or .tsv file, either of them .gz, or a .parquet file.

        Examples:
            >>> bn.read_data({"rain": ["yes", "no"]}).save("rain.csv")
            >>> bn.read_data("rain.csv").rows
            2
        """
        columns, weights = saved_columns(self._table, self._roles)
        write_columns(columns, path, weights)
        if weights is not None:
            note(f'The weights are saved as the column "{weights[0]}". Name it as weights to read them back.')

    def __repr__(self) -> str:
        arities = (
            f"{name} ({'continuous' if name in self._table.numbers else len(coding.labels)})"
            for name, coding in self._shown.codings.items()
        )
        size = f"{counted(self.rows, 'row')}, {counted(self._table.node_count, 'variable')}"
        return f"<Dataset of {size}: {listed(arities, _VARIABLES_SHOWN)}>"


def _table_state(table: CodedTable) -> State:
    state = {own.name: getattr(table, own.name) for own in fields(table) if own.name != "uncut"}
    codings = {name: coding.to_json() for name, coding in table.codings.items()}
    return state | {"codings": codings, "clock": table.clock and table.clock.to_json()}


def _table_from(state: State) -> CodedTable:
    codings = {name: Coding.from_json(coding) for name, coding in state["codings"].items()}
    clock = None if state["clock"] is None else Clock.from_json(state["clock"])
    state |= {"codings": codings, "clock": clock}
    return CodedTable(**state)


def coded_in(source: object) -> CodedTable | None:
    """The table of a source that is already coded."""
    table = source._table if isinstance(source, Dataset) else source
    return table if isinstance(table, CodedTable) else None
