"""A Network's answers for a table of new rows."""

from typing import TYPE_CHECKING, Unpack

import numpy as np
from numpy.typing import NDArray

from fastbn._data.dataset import Dataset
from fastbn._data.options import FileOptions
from fastbn._model.batch import Batch, likeliest
from fastbn._runtime.errors import note

if TYPE_CHECKING:
    pass

from fastbn._data.read import read_data
from fastbn._network.core import Core
from fastbn._runtime.options import options_of


class NewRows(Core):
    @options_of(read_data)
    def predict(self, data: object, target: str, **options: Unpack[FileOptions]) -> NDArray[np.object_]:
        """The most probable label of `target` for each row, given the row's other cells.

        Columns are matched by name. An absent column or an unseen label is unknown, and so is a blank
        unless its variable has the state `(missing)`. The answer is never `(missing)`.
        """
        target = self.dag._known(target)
        batch = self._batch(data, options, optional=[target])
        labels = likeliest(self._model, target, batch.probabilities(target))
        for message in batch.notes:
            note(message)
        return labels

    @options_of(read_data)
    def predict_proba(self, data: object, target: str, **options: Unpack[FileOptions]) -> NDArray[np.float64]:
        """The probabilities behind `predict`: rows × states, in the order of `states[target]`."""
        target = self.dag._known(target)
        batch = self._batch(data, options, optional=[target])
        probabilities = batch.probabilities(target)
        for message in batch.notes:
            note(message)
        return probabilities

    @options_of(read_data)
    def impute(self, data: object, **options: Unpack[FileOptions]) -> Dataset:
        """The network's variables for each row, with every unknown cell at its most probable label.

        Blanks, unseen labels and absent columns are all unknown, and none is filled with `(missing)`.
        """
        batch = self._batch(data, options)
        dataset = batch.imputed()
        for message in batch.notes:
            note(message)
        return dataset

    @options_of(read_data)
    def log_likelihood(
        self, data: object, *, weights: str | None = None, **options: Unpack[FileOptions]
    ) -> float:
        """The natural log of the probability of the rows, in total. Cells are read as by `predict`."""
        batch = self._batch(data, options, weights=weights)
        total = batch.log_likelihood()
        for message in batch.notes:
            note(message)
        return total

    def _batch(self, data: object, options: FileOptions, **more: object) -> Batch:
        return Batch(self._engine, data, **options, **more)
