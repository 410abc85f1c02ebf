"""What every part of a Network shares: its model, and the plain facts about it."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from fastbn._graph.dag import DAG
from fastbn._model.inference.engine import Engine
from fastbn._model.model import Model
from fastbn._runtime.errors import InputError

if TYPE_CHECKING:
    pass


class Core:
    def __init__(self, model: Model) -> None:
        if not isinstance(model, Model):
            raise InputError("A Network is made by fastbn.fit(dag, data) or fastbn.load(path).")
        for table in model.tables.values():
            table.flags.writeable = False
        self._model = model

    @property
    def dag(self) -> DAG:
        return self._model.dag

    @property
    def states(self) -> dict[str, tuple[str, ...]]:
        """Each variable's labels, in the order of its axes in `cpt` and its columns in `predict_proba`."""
        return {node: self._model.codings[node].labels for node in self.dag.nodes}

    @property
    def parameters(self) -> int:
        """The number of free parameters."""
        return sum(table.size - table.size // table.shape[-1] for table in self._model.tables.values())

    def cpt(self, variable: str) -> NDArray[np.float64]:
        """A read-only array with one axis for each of `dag.parents(variable)`, in order, then its own."""
        return self._model.tables[self.dag._known(variable)].view()

    @cached_property
    def _engine(self) -> Engine:
        return Engine(self._model)
