"""A Network's answers for a table of new rows."""

from collections.abc import Callable
from typing import Any, TypeVar, Unpack

import numpy as np
from numpy.typing import NDArray

from fastbn._data.dataset import Dataset
from fastbn._data.options import RowOptions
from fastbn._data.read import read_data
from fastbn._model.batch import Batch, predictor
from fastbn._model.inference.gaussian.frames import predicted_from_floats
from fastbn._model.surprises import Surprises
from fastbn._network.core import Core
from fastbn._runtime.errors import InputError, note
from fastbn._runtime.options import options_of

_Answer = TypeVar("_Answer")


class NewRows(Core):
    @options_of(read_data)
    def predict(
        self,
        data: object,
        target: str,
        *,
        answer: str | None = None,
        samples: int | None = None,
        seed: int = 0,
        **options: Unpack[RowOptions],
    ) -> NDArray[Any]:
        """The best guess at `target` for each row, given the row's other cells.

        Columns are matched by name. An absent column or an unseen label is unknown, and so is a blank
        unless its variable has the state `(missing)`. The answer is never `(missing)`.

        Args:
            data: any table that `read_data` takes.
            target: the variable to predict. A continuous one always gives its mean.
            answer: by default the most probable value, in the column's own type; a bin gives its mean.
                "label" is its label, as text. "value" also reads text that spells numbers or Booleans.
                "mean" is the expectation of those values.
            samples: how many to draw for each row that has no exact answer (2,000).
            seed: for those samples.

        Examples:
            >>> network = bn.fit("[a][n|a]", {"a": list("xxxyy"), "n": [1, 1, 4, 4, 4]}, ess=0)
            >>> network.predict({"a": ["x", "y"]}, "n").tolist()
            [1, 4]
            >>> network.predict({"a": ["x", "y"]}, "n", answer="mean").tolist()
            [2.0, 4.0]
        """
        node = self.dag._known(target)
        predictions = self._predictor(node, answer)
        is_plain = not options and samples is None and seed == 0
        if is_plain and (means := predicted_from_floats(self._model, data, node)) is not None:
            return means
        batch = self._batch(data, optional=[node], samples=samples, seed=seed, **options)
        return predictions(_noted(batch, batch.posteriors(node)))

    @options_of(read_data)
    def predict_proba(
        self,
        data: object,
        target: str,
        *,
        samples: int | None = None,
        seed: int = 0,
        **options: Unpack[RowOptions],
    ) -> NDArray[np.float64]:
        """The probabilities behind `predict`: rows × states, in the order of `states[target]`.

        Args:
            data: any table that `read_data` takes.
            target: a discrete variable.
            samples: how many to draw for each row that has no exact answer (2,000).
            seed: for those samples.

        Examples:
            >>> network = bn.fit("[a][b|a]", {"a": list("xxxxy"), "b": list("uuuvv")}, ess=0)
            >>> network.predict_proba({"a": ["x"]}, "b")
            array([[0.75, 0.25]])
        """
        node = self._with_probabilities(target)
        batch = self._batch(data, optional=[node], samples=samples, seed=seed, **options)
        return _noted(batch, batch.posteriors(node))

    @options_of(read_data)
    def impute(
        self, data: object, *, samples: int | None = None, seed: int = 0, **options: Unpack[RowOptions]
    ) -> Dataset:
        """The network's variables for each row, with every unknown cell at its likeliest label or its mean.

        Blanks, unseen labels and absent columns are all unknown, and none is filled with `(missing)`.

        Args:
            data: any table that `read_data` takes.
            samples: how many to draw for each row that has no exact answer (2,000).
            seed: for those samples.

        Examples:
            >>> network = bn.fit("[a][b|a]", {"a": list("xxxyy"), "b": list("uuvvv")})
            >>> network.impute({"a": ["x", "y"], "b": [None, None]}).to_arrow().to_pydict()
            {'a': ['x', 'y'], 'b': ['u', 'v']}
        """
        batch = self._batch(data, samples=samples, seed=seed, **options)
        return Dataset(_noted(batch, batch.imputed()))

    @options_of(read_data)
    def log_likelihood(
        self,
        data: object,
        *,
        weights: str | None = None,
        samples: int | None = None,
        seed: int = 0,
        **options: Unpack[RowOptions],
    ) -> float:
        """The natural log of the probability of the rows, in total. Cells are read as by `predict`.

        A continuous cell counts by its density. Lagged variables are taken as given, and a row that lacks
        its history is left out, with a note that counts them.

        Args:
            data: any table that `read_data` takes.
            weights: the name of a column that holds each row's count.
            samples: how many to draw for each row that has no exact answer (2,000).
            seed: for those samples.

        Examples:
            >>> round(bn.fit("[a]", {"a": ["x", "y"]}).log_likelihood({"a": ["x", "x"]}), 4)
            -1.3863
        """
        batch = self._batch(data, weights=weights, samples=samples, seed=seed, **options)
        return _noted(batch, batch.log_likelihood())

    @options_of(read_data)
    def row_log_likelihoods(
        self, data: object, *, samples: int | None = None, seed: int = 0, **options: Unpack[RowOptions]
    ) -> NDArray[np.float64]:
        """Each row's term of `log_likelihood`, without its weight. The lowest are the most unusual rows.

        A row that lacks its history has NaN.

        Args:
            data: any table that `read_data` takes.
            samples: how many to draw for each row that has no exact answer (2,000).
            seed: for those samples.

        Examples:
            >>> network = bn.fit("[a]", {"a": list("xxxy")}, ess=0)
            >>> network.row_log_likelihoods({"a": ["x", "y"]}).round(2)
            array([-0.29, -1.39])
        """
        batch = self._batch(data, samples=samples, seed=seed, **options)
        return _noted(batch, batch.row_log_likelihoods())

    @options_of(read_data)
    def surprises(
        self, data: object, *, samples: int | None = None, seed: int = 0, **options: Unpack[RowOptions]
    ) -> Surprises:
        """Each cell given the rest of its row, the least likely first: for finding wrong cells and odd rows.

        It is a sequence of rows with `.row` (from 0), `.variable`, `.value`, `.expected` and `.p_value`, and
        has `.to_pandas()`. Blanks are left out. A label that the network lacks has the p-value 0.

        Args:
            data: any table that `read_data` takes.
            samples: how many to draw for each row that has unknown cells.
            seed: for those samples.

        Examples:
            >>> network = bn.fit("[Area][Rent|Area]", "examples/flats.csv", continuous=True)
            >>> cell = network.surprises({"Area": [70, 80], "Rent": [900, 9000]})[0]
            >>> cell.row, cell.variable, cell.value, cell.p_value < 1e-4
            (1, 'Rent', 9000.0, True)
        """
        batch = self._batch(data, samples=samples, seed=seed, **options)
        return _noted(batch, batch.surprises())

    def _batch(self, data: object, **options: Any) -> Batch:
        return Batch(self._inference, data, **options)

    def _predictor(self, node: str, answer: str | None) -> Callable[[NDArray[np.float64]], NDArray[Any]]:
        return predictor(node, None if node in self._model.continuous else self._model.codings[node], answer)

    def _with_probabilities(self, target: str) -> str:
        if (node := self.dag._known(target)) in self._model.continuous:
            raise InputError(
                f'"{node}" is continuous, so it has no states to give probabilities for. '
                "predict gives its mean, and query its whole distribution."
            )
        return node


def _noted(batch: Batch, answer: _Answer) -> _Answer:
    for message in batch.notes:
        note(message)
    return answer
