"""A table whose cells are coded as states."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from fastbn._data.coding import Coding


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
        return tuple(self._codings)

    @property
    def states(self) -> dict[str, tuple[str, ...]]:
        return {name: coding.labels for name, coding in self._codings.items()}

    @property
    def rows(self) -> float:
        """The number of rows, weights included: an int unless the weights have a fractional sum."""
        total = float(self._codes.shape[1] if self._weights is None else self._weights.sum())
        return int(total) if total.is_integer() else total

    @property
    def notes(self) -> tuple[str, ...]:
        return self._notes
