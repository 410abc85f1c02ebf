"""A table whose cells are coded as states, or kept as numbers."""

import copy
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from types import EllipsisType, MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastbn._data.cells import Column
from fastbn._data.clock import Clock
from fastbn._data.coding import GAP, Coding
from fastbn._data.write import write_columns
from fastbn._runtime.errors import note, suggestion
from fastbn._runtime.files import PathLike
from fastbn._runtime.wording import counted, listed

_VARIABLES_SHOWN = 8
_NONE: Mapping[str, Any] = MappingProxyType({})
_ABSENT = {
    "empty": "has no values: every cell of its column is a gap.",
    "unreadable": "was left out: its cells are not labels or numbers.",
}


@dataclass(frozen=True)
class CutRule:
    """How cuts are learned: `count` quantile bins, or at `most` so many that predict a `target`.

    For `every_bin`, the count is reached even where one value is common.
    """

    count: int
    every_bin: bool = False
    most: int | None = None
    target: str | None = None
    continuous: bool = False


@dataclass(frozen=True, eq=False)
class Uncut:
    """The value behind each record's bin, with NaN for a gap, and the rule that chose the cuts."""

    values: NDArray[np.float64]
    rule: CutRule


class Dataset:
    """A coded table. Make one with `read_data`.

    Examples:
        >>> data = bn.read_data({"rain": ["yes", "no", "no"], "mm": [4.5, 0, 0.25]}, continuous=["mm"])
        >>> data
        <Dataset of 3 rows, 2 variables: rain (2) and mm (continuous)>
        >>> data.variables, data.continuous, data.states
        (('rain', 'mm'), ('mm',), {'rain': ('no', 'yes')})
    """

    # `_codes` has one row for each variable and one column for each record. A cell is a position in the
    # variable's labels, or `GAP` where gaps were kept for EM. A continuous variable has codes too: its bins,
    # through which a discrete child sees it. `_weights` is each record's count, or None.
    # The defaults below also serve pickles that were made without these attributes.

    # Each continuous variable's value in each record; NaN where its code is `GAP`.
    _numbers: Mapping[str, NDArray[np.float64]] = _NONE
    # For each variable that was ever set by an experiment, the records in which it was.
    _interventions: Mapping[str, NDArray[np.bool_]] = _NONE
    # Such as {"X[t-1]": ("X", 1)}. With lags, each record also has a series, numbered from 0, and a time.
    # Records are in order of series and then of time.
    _lagged: Mapping[str, tuple[str, int]] = _NONE
    _series: NDArray[np.intp] | None = None
    _times: NDArray[np.float64] | None = None
    _clock: Clock | None = None
    # Kept only for cross-validation, which cuts bins anew.
    _uncut: Mapping[str, Uncut] = _NONE
    # The columns that a rule left out, each with that rule's name.
    _left_out: Mapping[str, str] = _NONE
    _missing = "state"  # as the option of that name

    def __init__(
        self,
        codings: Mapping[str, Coding],
        codes: NDArray[np.uint16],
        weights: NDArray[np.float64] | None = None,
        notes: Sequence[str] = (),
        *,
        numbers: Mapping[str, NDArray[np.float64]] = _NONE,
        interventions: Mapping[str, NDArray[np.bool_]] = _NONE,
        lagged: Mapping[str, tuple[str, int]] = _NONE,
    ) -> None:
        self._codings = dict(codings)
        self._codes = np.ascontiguousarray(codes, dtype=np.uint16)
        self._weights = weights
        self._notes = tuple(notes)
        self._numbers = {
            name: np.ascontiguousarray(numbers[name], np.float64) for name in codings if name in numbers
        }
        self._interventions = dict(interventions)
        self._lagged = dict(lagged)

    @property
    def variables(self) -> tuple[str, ...]:
        """The names of the columns that were kept, in order."""
        return tuple(self._codings)

    @property
    def continuous(self) -> tuple[str, ...]:
        """The names of the variables that are kept as numbers, in order."""
        return tuple(name for name in self._codings if name in self._numbers)

    @property
    def states(self) -> dict[str, tuple[str, ...]]:
        """Each discrete variable's labels, in order."""
        return {name: coding.labels for name, coding in self._codings.items() if name not in self._numbers}

    @property
    def rows(self) -> float:
        """The number of rows, weights included: an int unless the weights have a fractional sum."""
        total = float(self._codes.shape[1] if self._weights is None else self._weights.sum())
        return int(total) if total.is_integer() else total

    @property
    def notes(self) -> tuple[str, ...]:
        """Each thing that was done to the table. What may be a misreading comes first."""
        return self._notes

    def to_arrow(self) -> Any:
        """A `pyarrow.Table`: labels as dictionaries, continuous variables as floats, weights as `count`.

        Examples:
            >>> bn.read_data({"rain": ["yes", "no"]}).to_arrow().to_pydict()
            {'rain': ['yes', 'no']}
        """
        from fastbn._data.arrow import to_arrow

        return to_arrow(self._columns(), self._named_weights())

    def to_pandas(self) -> Any:
        """A `pandas.DataFrame`: labels as categoricals, continuous variables as floats, weights as `count`.

        Examples:
            >>> bn.read_data({"mm": [4.5, 0.25]}, continuous=["mm"]).to_pandas()["mm"].tolist()
            [4.5, 0.25]
        """
        return self.to_arrow().to_pandas()

    def save(self, path: PathLike) -> None:
        """Write the labels, and the numbers of continuous variables in full.

        Args:
            path: a .csv or .tsv file, either of them .gz, or a .parquet file.

        Examples:
            >>> bn.read_data({"rain": ["yes", "no"]}).save("rain.csv")
            >>> bn.read_data("rain.csv").rows
            2
        """
        weights = self._named_weights()
        write_columns(self._columns(), path, weights)
        if weights is not None:
            note(f'The weights are saved as the column "{weights[0]}". Name it as weights to read them back.')

    def __repr__(self) -> str:
        arities = (
            f"{name} ({'continuous' if name in self._numbers else len(coding.labels)})"
            for name, coding in self._codings.items()
        )
        size = f"{counted(self.rows, 'row')}, {counted(len(self._codings), 'variable')}"
        return f"<Dataset of {size}: {listed(arities, _VARIABLES_SHOWN)}>"

    def _take(
        self, records: ArrayLike, weights: NDArray[np.float64] | EllipsisType | None = ...
    ) -> "Dataset":
        """The records at these positions, or where this mask is true.

        They keep their weights unless `weights` is given: one for each record taken, or None for none.
        """
        chosen = np.asarray(records)
        places = np.flatnonzero(chosen) if chosen.dtype == np.bool_ else chosen.astype(np.intp, copy=False)

        def taken(values: NDArray[Any] | None) -> NDArray[Any] | None:
            return None if values is None else values.take(places)

        return self._with(
            codes=self._codes.take(places, axis=1),
            weights=taken(self._weights) if weights is ... else weights,
            numbers={name: values.take(places) for name, values in self._numbers.items()},
            interventions={
                name: part
                for name, was_set in self._interventions.items()
                if (part := was_set.take(places)).any()
            },
            uncut={name: replace(own, values=own.values.take(places)) for name, own in self._uncut.items()},
            series=taken(self._series),
            times=taken(self._times),
        )

    def _select(self, names: Iterable[str]) -> "Dataset":
        """Just these variables, in this order."""
        places = {name: place for place, name in enumerate(self._codings)}
        codings = {name: self._codings[name] for name in names}

        def selected(values: Mapping[str, Any]) -> dict[str, Any]:
            return {name: values[name] for name in codings if name in values}

        return self._with(
            codings=codings,
            codes=self._codes[[places[name] for name in codings]],
            numbers=selected(self._numbers),
            interventions=selected(self._interventions),
            uncut=selected(self._uncut),
            lagged=selected(self._lagged),
        )

    def _with(self, **changes: Any) -> "Dataset":
        """A copy in which some attributes, named without their underscore, are replaced."""
        changed = copy.copy(self)
        vars(changed).update({f"_{name}": value for name, value in changes.items()})
        return changed

    def _why_absent(self, name: str) -> str:
        """The end of a sentence about a name that is no variable, after "which"."""
        if name.rpartition("[t-")[0] in self._codings:
            return "is not a column. To make it, read the table with enough lags."
        if name not in self._left_out:
            return f"is not a column.{suggestion(name, self._codings)}"
        return _ABSENT.get(
            self._left_out[name], "was left out as an identifier. To keep it, name it in columns."
        )

    def _columns(self) -> list[Column]:
        """The labels and numbers as cells; `GAP` is a null."""
        return [
            Column.of_numbers(name, self._numbers[name])
            if name in self._numbers
            else Column(name, [*coding.labels, None], np.minimum(codes, len(coding.labels)), declared=True)
            for (name, coding), codes in zip(self._codings.items(), self._codes, strict=True)
        ]

    def _named_weights(self) -> tuple[str, NDArray[np.float64]] | None:
        name = "count"
        while name in self._codings:
            name += "_"
        return None if self._weights is None else (name, self._weights)


def has_gaps(data: Dataset) -> bool:
    """Whether any cell was kept as unknown, for EM."""
    return bool(data._codes.max() == GAP)
