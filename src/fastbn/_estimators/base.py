"""What the classifier and the regressor share: X and y become one table, and a network is learned of it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from fastbn._data.cells import Cells, Column
from fastbn._data.coded import CodedTable, has_gaps
from fastbn._data.labels import cell_text
from fastbn._data.options import Bins, Names
from fastbn._data.read import as_dataset, read_cells
from fastbn._estimators.discriminative import NEEDS, part_of, sink_for
from fastbn._learning.learn import learn
from fastbn._learning.settings import Settings
from fastbn._network import Network, fit
from fastbn._pickles import VERSION
from fastbn._pickles.migrations import estimator_attributes
from fastbn._runtime.checks import positive_number
from fastbn._runtime.errors import InputError
from fastbn._runtime.stored import State
from fastbn._runtime.wording import quoted
from fastbn._scores.definitions import Score

_NOT_OF_LEARN = ("score_name", "bins", "continuous", "missing", "supervised_bins", "discriminative")
_SEARCHED_RECORDS = 3_000


class NetworkEstimator(BaseEstimator):  # type: ignore[misc]
    score_name: str
    ess: float
    bins: Bins | None
    continuous: bool | Names | None
    missing: str
    supervised_bins: bool
    discriminative: bool | None

    def __getstate__(self) -> State:
        """The class has a public path, and a user's subclass must stay itself: so it is not `Stored`."""
        return {"version": VERSION, "attributes": dict(vars(self))}

    def __setstate__(self, state: State) -> None:
        self.__dict__.update(estimator_attributes(state))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.categorical = tags.input_tags.string = True
        return tags

    @property
    def _takes_numbers(self) -> bool:
        if self.continuous is None:
            return "continuous" in Score.named(self.score_name).definition.takes
        return self.continuous is not False

    def _keep(self, arguments: Mapping[str, Any]) -> None:
        """Store the constructor's arguments untouched, as scikit-learn asks."""
        for name in self._get_param_names():
            setattr(self, name, arguments[name])

    def _checked(self, X: Any, y: Any, *, reset: bool, dtype: Any) -> tuple[Cells, NDArray[Any]]:
        if y is None:
            raise InputError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        cells = self._cells(X, reset=reset)
        if reset:
            self.target_ = _unused(cell_text(getattr(y, "name", None)) or "target", cells.names)
        y = column_or_1d(check_array(y, ensure_2d=False, dtype=dtype, input_name="y"), warn=True)
        check_consistent_length(np.empty(cells.records), y)
        return cells, y

    def _read(self, cells: Cells, target: Column, sample_weight: Any, *, as_number: bool) -> CodedTable:
        """The features that the rules for columns keep, and last the target, whatever it looks like."""
        table, weights = _joined(cells, target, sample_weight)
        options: dict[str, Any] = {"weights": weights, "bins": self.bins, "missing": self.missing}
        options["continuous"] = self.continuous if self._takes_numbers else False
        if self.supervised_bins and self.continuous is None:
            options["continuous"] = False
        first = as_dataset(table, **options)
        numbers = list(first.continuous)
        if as_number and self.continuous in (True, None) and has_gaps(first):
            # EM is fastest on numbers alone, so those with few values are continuous too.
            numbers = [name for name, coding in first.codings.items() if coding.kind == "number"]
        is_kept = {target.name, *numbers} <= set(first.continuous if as_number else first.variables)
        if is_kept and not self.supervised_bins:
            return first
        if as_number:
            options["continuous"] = [*numbers, target.name]
        options["bins_for"] = target.name if self.supervised_bins else None
        data = as_dataset(table, columns=[*first.variables, target.name], **options)
        left_out = [note for note in first.notes if any(quoted(name) in note for name in first.left_out)]
        return data.replace(notes=(*left_out, *data.notes))

    def _learn(self, data: CodedTable) -> None:
        options = {name: value for name, value in self.get_params().items() if name not in _NOT_OF_LEARN}
        if self.discriminative not in (None, True, False):
            raise InputError(f"discriminative must be None, True or False, not {self.discriminative!r}.")
        settings, sink = Settings.checked(score=self.score_name, **options), None
        if self.discriminative in (None, True):
            sink = sink_for(data, self.target_, settings, positive_number("ess", self.ess, or_zero=True))
        if self.discriminative and sink is None:
            raise InputError(f"discriminative=True needs {NEEDS}. Leave it at None.")
        # Above a sink, the edges among the features only serve for unknown cells, so fewer rows will do.
        is_long = sink is not None and data.codes.shape[1] > 2 * _SEARCHED_RECORDS
        for rows in [part_of(data, _SEARCHED_RECORDS, settings.seed), data] if is_long else [data]:
            self.result_ = learn(rows, score=self.score_name, **options)
            self.network_ = fit(self.result_, data, ess=self.ess)
            if sink and (self.discriminative or sink.beats(self.network_._model)):
                self.network_ = Network(sink.put_in(self.network_._model, data, settings.score))
                break

    def _update(self, cells: Cells, target: Column, sample_weight: Any) -> None:
        table, weights = _joined(cells, target, sample_weight)
        self.network_ = self.network_.update(table, weights=weights, missing=self.missing)

    def _new_rows(self, X: Any) -> Cells:
        check_is_fitted(self)
        cells, nodes = self._cells(X, reset=False), set(self.network_.dag.nodes)
        return replace(cells, columns=tuple(column for column in cells.columns if column.name in nodes))

    def _cells(self, X: Any, *, reset: bool) -> Cells:
        """X under the names that it had in `fit`. A frame stays a frame, to keep its types."""
        if not hasattr(X, "columns"):
            X = check_array(X, dtype=None, ensure_all_finite=False, estimator=self)
        validate_data(self, X, reset=reset, skip_check_array=True)
        cells = read_cells(X, numbers=True)
        if reset:
            named = hasattr(self, "feature_names_in_")
            self._names = cells.variable_names() if named else [f"x{k}" for k in range(len(cells.columns))]
        columns = tuple(c.renamed(name) for c, name in zip(cells.columns, self._names, strict=True))
        return replace(cells, columns=columns, notes=())


def _joined(cells: Cells, target: Column, sample_weight: Any) -> tuple[Cells, str | None]:
    """One table, and the name of its column of weights."""
    cells = replace(cells, columns=(*cells.columns, target))
    if sample_weight is None:
        return cells, None
    weights = np.asarray(sample_weight, dtype=np.float64)
    if weights.shape != (cells.records,):
        raise InputError(f"sample_weight must have the shape ({cells.records},), not {weights.shape}.")
    if not weights.any():
        raise InputError("Every sample_weight is zero.")
    column = Column.of_numbers(_unused("sample_weight", cells.names), weights)
    return replace(cells, columns=(*cells.columns, column)), column.name


def _unused(name: str, taken: Sequence[str]) -> str:
    while name in taken:
        name += "_"
    return name
