"""A table whose cells are coded as states."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastbn._data.cells import Column
from fastbn._data.coding import Coding
from fastbn._data.write import write_columns
from fastbn._runtime.errors import note
from fastbn._runtime.files import PathLike
from fastbn._runtime.wording import counted, listed

_VARIABLES_SHOWN = 8


class Dataset:
    """A coded table. Make one with `read_data`.

    `_codes` has one row for each variable and one column for each record. A cell is a position in the
    variable's labels, or `GAP` where gaps were kept for EM. `_weights` is each record's count, or None.
    """

    def __init__(
        self,
        codings: Mapping[str, Coding],
        codes: NDArray[np.uint16],
        weights: NDArray[np.float64] | None = None,
        notes: Sequence[str] = (),
    ) -> None:
        self._codings = dict(codings)
        self._codes = np.ascontiguousarray(codes, dtype=np.uint16)
        self._weights = weights
        self._notes = tuple(notes)

    @property
    def variables(self) -> tuple[str, ...]:
        """The names of the columns that were kept, in order."""
        return tuple(self._codings)

    @property
    def states(self) -> dict[str, tuple[str, ...]]:
        """Each variable's labels, in order."""
        return {name: coding.labels for name, coding in self._codings.items()}

    @property
    def rows(self) -> float:
        """The number of rows, weights included: an int unless the weights have a fractional sum."""
        total = float(self._codes.shape[1] if self._weights is None else self._weights.sum())
        return int(total) if total.is_integer() else total

    @property
    def notes(self) -> tuple[str, ...]:
        """Each thing that was done to the table."""
        return self._notes

    def to_arrow(self) -> Any:
        """A `pyarrow.Table` with one dictionary column for each variable, and weights as `count`."""
        from fastbn._data.arrow import to_arrow

        return to_arrow(self._columns(), self._named_weights())

    def to_pandas(self) -> Any:
        """A `pandas.DataFrame` with one categorical column for each variable, and weights as `count`."""
        return self.to_arrow().to_pandas()

    def save(self, path: PathLike) -> None:
        """Write the labels to a .csv or .tsv file, either of them .gz, or to a .parquet file."""
        weights = self._named_weights()
        write_columns(self._columns(), path, weights)
        if weights is not None:
            note(f'The weights are saved as the column "{weights[0]}". Name it as weights to read them back.')

    def __repr__(self) -> str:
        arities = (f"{name} ({len(coding.labels)})" for name, coding in self._codings.items())
        size = f"{counted(self.rows, 'row')}, {counted(len(self._codings), 'variable')}"
        return f"<Dataset of {size}: {listed(arities, _VARIABLES_SHOWN)}>"

    def _columns(self) -> list[Column]:
        """The labels as cells; `GAP` is a null."""
        return [
            Column(name, [*coding.labels, None], np.minimum(codes, len(coding.labels)), declared=True)
            for (name, coding), codes in zip(self._codings.items(), self._codes, strict=True)
        ]

    def _named_weights(self) -> tuple[str, NDArray[np.float64]] | None:
        name = "count"
        while name in self._codings:
            name += "_"
        return None if self._weights is None else (name, self._weights)
