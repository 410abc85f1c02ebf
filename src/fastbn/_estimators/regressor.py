"""The regressor of `fastbn.sklearn`."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import RegressorMixin

from fastbn._data.cells import Column
from fastbn._data.options import Bins, Names
from fastbn._estimators.base import NetworkEstimator


class NetworkRegressor(RegressorMixin, NetworkEstimator):  # type: ignore[misc]
    """Learns a Bayesian network over the features and the target, and predicts the target's mean in it.

    Features may be text, categories or numbers, with gaps. In constraints, an array's columns are x0, x1 and
    so on, and the target has the name of `y`, or else "target".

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
        missing: as in `fastbn.read_data`, for the features.
        continuous: which features are kept as numbers, as in `fastbn.read_data`. The target is too, unless
            this is False or the score takes only labels: then it is binned, and each bin stands for its mean.
        supervised_bins: whether the cuts of binned features, and their number, are chosen to predict `y`.
        discriminative: whether the target becomes a sink, with a shrunk sum of curves in all the features. By
            default it does if that predicts better. It needs the flexible model, and a table with a number.
        time_limit: as in `fastbn.learn`.
        seed: as in `fastbn.learn`.
        threads: as in `fastbn.learn`.

    Attributes:
        network_: the fitted Network.
        target_: the target's node in it.
        result_: the Result of the search. Its DAG is the network's, unless the target became a sink.

    Examples:
        >>> from fastbn.sklearn import NetworkRegressor
        >>> X, y = [[k / 7] for k in range(30)], [2 * k / 7 + 1 for k in range(30)]
        >>> NetworkRegressor().fit(X, y).predict([[2.0]]).round(1)
        array([5.])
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
            y: each row's number.
            sample_weight: how many times each row counts.

        Examples:
            >>> from fastbn.sklearn import NetworkRegressor
            >>> NetworkRegressor().fit([["a"], ["b"]] * 8, [1, 8, 2, 9] * 4).network_.continuous
            ('target',)
        """
        cells, y = self._checked(X, y, reset=True, dtype=np.float64)
        target = Column.of_numbers(self.target_, y)
        self._learn(self._read(cells, target, sample_weight, as_number=self._takes_numbers))
        return self

    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """The first call is `fit`. Later ones update the parameters, and keep the structure and the bins.

        Args:
            X: the features, as a frame or an array.
            y: each row's number.
            sample_weight: how many times each row counts.

        Examples:
            >>> from fastbn.sklearn import NetworkRegressor
            >>> model = NetworkRegressor().partial_fit([["a"], ["b"]] * 8, [1, 8, 2, 9] * 4)
            >>> model.partial_fit([["a"]] * 8, [2.5] * 8).predict([["a"]]).round(2)
            array([2.])
        """
        if not hasattr(self, "network_"):
            return self.fit(X, y, sample_weight)
        cells, y = self._checked(X, y, reset=False, dtype=np.float64)
        self._update(cells, Column.of_numbers(self.target_, y), sample_weight)
        return self

    def predict(self, X: Any) -> NDArray[np.float64]:
        """The target's mean for each row, given its features.

        Args:
            X: the features, as in `fit`.

        Examples:
            >>> from fastbn.sklearn import NetworkRegressor
            >>> NetworkRegressor().fit([["a"], ["b"]] * 8, [1, 8, 2, 9] * 4).predict([["b"]]).round(2)
            array([8.5])
        """
        rows = self._new_rows(X)
        return self.network_.predict(rows, self.target_, answer="mean")
