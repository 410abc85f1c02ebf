"""The classifier of `fastbn.sklearn`."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets

from fastbn._data.cells import Cells, Column
from fastbn._data.coding import GAP, Coding
from fastbn._data.labels import cell_text
from fastbn._data.options import Bins, Names
from fastbn._estimators.base import NetworkEstimator
from fastbn._runtime.errors import InputError
from fastbn._runtime.wording import named


class NetworkClassifier(ClassifierMixin, NetworkEstimator):  # type: ignore[misc]
    """Learns a Bayesian network over the features and the class, and predicts by inference in it.

    Features may be text, categories or numbers, with gaps. In constraints, an array's columns are x0, x1 and
    so on, and the class has the name of `y`, or else "target".

    Args:
        score_name: the `score` of `fastbn.learn`.
        model: as in `fastbn.learn`.
        ess: as in `fastbn.learn`. It also smooths the tables.
        penalty: as in `fastbn.learn`.
        method: as in `fastbn.learn`.
        max_parents: as in `fastbn.learn`.
        required: as in `fastbn.learn`.
        forbidden: as in `fastbn.learn`.
        tiers: as in `fastbn.learn`.
        roots: as in `fastbn.learn`.
        sinks: as in `fastbn.learn`.
        bins: as in `fastbn.read_data`, for the features.
        continuous: as in `fastbn.read_data`, for the features.
        missing: as in `fastbn.read_data`, for the features.
        supervised_bins: whether the cuts of binned features, and their number, are chosen to predict `y`.
        discriminative: whether the target becomes a sink, with a shrunk sum of curves in all the features. By
            default it does if that predicts better. It needs the flexible model, and a table with a number.
        time_limit: as in `fastbn.learn`.
        seed: as in `fastbn.learn`.
        threads: as in `fastbn.learn`.

    Attributes:
        network_: the fitted Network.
        target_: the class's node in it.
        result_: the Result of the search. Its DAG is the network's, unless the target became a sink.

    Examples:
        >>> from fastbn.sklearn import NetworkClassifier
        >>> X, y = [["wet"], ["dry"]] * 10, ["rain", "sun"] * 10
        >>> NetworkClassifier().fit(X, y).predict([["dry"]]).tolist()
        ['sun']
    """

    __module__ = "fastbn.sklearn"

    def __init__(
        self,
        *,
        score_name: str = "ebic",
        model: str = "flexible",
        ess: float = 1,
        penalty: float = 1,
        method: str = "search",
        max_parents: int | None = None,
        required: Iterable[Sequence[str]] = (),
        forbidden: Iterable[Sequence[str]] = (),
        tiers: Iterable[Iterable[str]] = (),
        roots: Iterable[str] = (),
        sinks: Iterable[str] = (),
        bins: Bins | None = None,
        continuous: bool | Names | None = None,
        missing: str = "state",
        supervised_bins: bool = False,
        discriminative: bool | None = None,
        time_limit: float | None = None,
        seed: int = 0,
        threads: int | None = None,
    ) -> None:
        self._keep(locals())

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn the structure and the parameters.

        Args:
            X: the features, as a frame or an array.
            y: each row's class.
            sample_weight: how many times each row counts.

        Examples:
            >>> from fastbn.sklearn import NetworkClassifier
            >>> NetworkClassifier().fit([["wet"], ["dry"]] * 10, [1, 0] * 10).network_
            <Network: 2 nodes, 1 edge, 3 parameters>
        """
        cells, y = self._checked(X, y, reset=True, dtype=None)
        return self._start(cells, y, y, sample_weight)

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """The first call is `fit`. Later ones update the parameters, and keep the structure and the bins.

        Args:
            X: the features, as a frame or an array.
            y: each row's class.
            classes: all that will ever occur, if the first rows lack some.
            sample_weight: how many times each row counts.

        Examples:
            >>> from fastbn.sklearn import NetworkClassifier
            >>> model = NetworkClassifier().partial_fit([["a"], ["b"]], [0, 0], classes=[0, 1])
            >>> model.partial_fit([["a"]] * 5, [1] * 5).predict([["a"]]).tolist()
            [1]
        """
        is_first = not hasattr(self, "network_")
        cells, y = self._checked(X, y, reset=is_first, dtype=None)
        if is_first:
            return self._start(cells, y, y if classes is None else classes, sample_weight)
        if classes is not None and not np.array_equal(np.unique(classes), self.classes_):
            raise InputError("classes is not the same as at the first call of partial_fit.")
        labels = self.network_.states[self.target_]
        self._update(cells, self._column(labels, y), sample_weight)
        return self

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Rows × classes, in the order of `classes_`.

        Args:
            X: the features, as in `fit`.

        Examples:
            >>> from fastbn.sklearn import NetworkClassifier
            >>> model = NetworkClassifier().fit([["wet"], ["dry"]] * 10, [1, 0] * 10)
            >>> model.predict_proba([["wet"]]).round(2)
            array([[0.02, 0.98]])
        """
        rows = self._new_rows(X)
        return self.network_.predict_proba(rows, self.target_)

    def predict(self, X: Any) -> NDArray[Any]:
        """The most probable class of each row.

        Args:
            X: the features, as in `fit`.

        Examples:
            >>> from fastbn.sklearn import NetworkClassifier
            >>> NetworkClassifier().fit([["wet"], ["dry"]] * 10, [1, 0] * 10).predict([["wet"]]).tolist()
            [1]
        """
        likeliest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])

    def _start(self, cells: Cells, y: NDArray[Any], classes: Any, sample_weight: Any) -> Self:
        """The classes are read under stand-in names, so that none is binned, merged or taken for a gap."""
        check_classification_targets(y)
        self.classes_ = np.unique(classes)
        stand_ins = {f"class {place}": place for place in range(len(self.classes_))}
        column = self._column(list(stand_ins), y)
        data = self._read(cells, column, sample_weight, as_number=False)
        codes = data.codes.copy()
        codes[-1] = np.array([stand_ins[label] for label in data.states[self.target_]])[codes[-1]]
        coding = Coding.of_labels(cell_text(label) or "" for label in self.classes_)
        self._learn(data.replace(codings={**data.codings, self.target_: coding}, codes=codes))
        return self

    def _column(self, labels: Sequence[str], y: NDArray[Any]) -> Column:
        if len(strangers := np.setdiff1d(y, self.classes_)):
            raise InputError(
                f"y holds {named(map(str, strangers), 5)}, which is not among the classes. "
                "Give them all as classes at the first call of partial_fit."
            )
        column = Column.of_index(self.target_, labels, np.searchsorted(self.classes_, y), declared=True)
        return replace(column, most_states=GAP - 1)
