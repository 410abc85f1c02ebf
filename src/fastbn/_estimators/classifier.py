"""The estimator behind `fastbn.sklearn`."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from fastbn._data.cells import Cells, Column
from fastbn._data.coding import GAP, Coding
from fastbn._data.dataset import Dataset
from fastbn._data.labels import cell_text
from fastbn._data.options import Bins
from fastbn._data.read import read_cells, read_data
from fastbn._learning.learn import learn
from fastbn._network import fit
from fastbn._runtime.errors import InputError, LimitError


class NetworkClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Learns a Bayesian network over the features and the class, and predicts by exact inference.

    Features may be text, categories or numbers, with gaps: they are read as by `fastbn.read_data`, with
    `bins`. The other parameters are those of `fastbn.learn`, where `score_name` is `score`. `ess` also
    smooths the tables. In constraints, an array's columns are x0, x1 and so on, and the class has the name
    of `y`, or else "target".

    After `fit`: `network_` is the Network, `target_` is the class's node in it, and `result_` is the Result.
    """

    __module__ = "fastbn.sklearn"

    def __init__(
        self,
        *,
        score_name: str = "bic",
        ess: float = 1,
        method: str = "search",
        max_parents: int | None = None,
        required: Iterable[Sequence[str]] = (),
        forbidden: Iterable[Sequence[str]] = (),
        tiers: Iterable[Iterable[str]] = (),
        bins: Bins | None = None,
        time_limit: float | None = None,
        seed: int = 0,
        threads: int | None = None,
    ) -> None:
        self.score_name = score_name
        self.ess = ess
        self.method = method
        self.max_parents = max_parents
        self.required = required
        self.forbidden = forbidden
        self.tiers = tiers
        self.bins = bins
        self.time_limit = time_limit
        self.seed = seed
        self.threads = threads

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn the structure and the tables. `sample_weight` counts each row that many times."""
        if y is None:
            raise InputError("NetworkClassifier requires y to be passed, but the target y is None.")
        cells = self._cells(X, reset=True)
        self.target_ = _unused(cell_text(getattr(y, "name", None)) or "target", cells.names)
        y = column_or_1d(check_array(y, ensure_2d=False, dtype=None, input_name="y"), warn=True)
        check_consistent_length(cells.columns[0].index, y)
        check_classification_targets(y)
        self.classes_, classes = np.unique(y, return_inverse=True)
        if len(self.classes_) >= GAP:
            raise LimitError(f"y has {len(self.classes_):,} classes, but the limit is {GAP - 1:,}.")

        features, kept = self._features(cells, sample_weight)
        target = Coding.of_labels(cell_text(label) or "" for label in self.classes_)
        codes = np.vstack([features._codes, classes[kept].astype(np.uint16)])
        dataset = Dataset(
            {**features._codings, self.target_: target}, codes, features._weights, features.notes
        )
        options = {
            name: value for name, value in self.get_params().items() if name not in ("score_name", "bins")
        }
        self.result_ = learn(dataset, score=self.score_name, **options)
        self.network_ = fit(self.result_.dag, dataset, ess=self.ess)
        return self

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Rows × classes, in the order of `classes_`."""
        check_is_fitted(self)
        cells = self._cells(X, reset=False)
        used = tuple(column for column in cells.columns if column.name in self.network_.dag.nodes)
        return self.network_.predict_proba(replace(cells, columns=used), self.target_)

    def predict(self, X: Any) -> NDArray[Any]:
        """The most probable class of each row."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.categorical = tags.input_tags.string = True
        return tags

    def _cells(self, X: Any, *, reset: bool) -> Cells:
        """X under the names that it had in `fit`. A frame stays a frame, to keep its types."""
        if not hasattr(X, "columns"):
            X = check_array(X, dtype=None, ensure_all_finite=False, estimator=self)
        validate_data(self, X, reset=reset, skip_check_array=True)
        cells = read_cells(X)
        if reset:
            named = hasattr(self, "feature_names_in_")
            self._names = cells.variable_names() if named else [f"x{k}" for k in range(len(cells.columns))]
        columns = tuple(replace(c, name=name) for c, name in zip(cells.columns, self._names, strict=True))
        return replace(cells, columns=columns, notes=())

    def _features(self, cells: Cells, sample_weight: Any) -> tuple[Dataset, NDArray[np.bool_]]:
        """The coded features, and the rows that they are of: those with any weight."""
        if sample_weight is None:
            return read_data(cells, bins=self.bins), np.ones(cells.records, dtype=bool)
        weights = np.asarray(sample_weight, dtype=np.float64)
        if weights.shape != (cells.records,):
            raise InputError(f"sample_weight must have the shape ({cells.records},), not {weights.shape}.")
        if not weights.any():
            raise InputError("Every sample_weight is zero.")
        column = Column.of_texts(_unused("sample_weight", cells.names), map(cell_text, weights.tolist()))
        weighted = replace(cells, columns=(*cells.columns, column))
        return read_data(weighted, bins=self.bins, weights=column.name), weights > 0


def _unused(name: str, taken: Sequence[str]) -> str:
    while name in taken:
        name += "_"
    return name
