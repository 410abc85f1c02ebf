"""What every part of a Network shares: its model, and the plain facts about it."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fastbn._graph.dag import DAG
from fastbn._graph.parameters import dag_parameters
from fastbn._model.inference.engine import Engine
from fastbn._model.model import Model
from fastbn._model.regression import Regression
from fastbn._runtime.errors import InputError


class Core:
    def __init__(self, model: Model) -> None:
        if not isinstance(model, Model):
            raise InputError("A Network is made by fastbn.fit, fastbn.load or Network.from_tables.")
        lines = (array for r in model.regressions.values() for array in (r.intercept, r.weights, r.sd))
        for array in (*model.tables.values(), *lines):
            array.flags.writeable = False
        self._model = model

    @property
    def dag(self) -> DAG:
        """The structure."""
        return self._model.dag

    @property
    def states(self) -> dict[str, tuple[str, ...]]:
        """Each discrete variable's labels, in the order of its axes in `cpt` and of `predict_proba`."""
        model = self._model
        return {node: model.codings[node].labels for node in self.dag.nodes if node in model.tables}

    @property
    def continuous(self) -> tuple[str, ...]:
        """The names of the continuous variables."""
        return tuple(node for node in self.dag.nodes if node in self._model.regressions)

    @property
    def parameters(self) -> int:
        """The number of free parameters. A lagged variable is given, and has none."""
        model = self._model
        labels = {node: coding.labels for node, coding in model.codings.items()}
        given = dag_parameters(DAG((), model.lagged), labels, model.regressions)
        return dag_parameters(self.dag, labels, model.regressions) - given

    def cpt(self, variable: str) -> NDArray[np.float64]:
        """A read-only array with one axis for each of `dag.parents(variable)`, in order, then its own.

        The axis of a continuous parent runs over its bins, which `table` names.

        Args:
            variable: a discrete node.

        Examples:
            >>> bn.fit("[a][b|a]", {"a": list("xxxy"), "b": list("uuvv")}, ess=0).cpt("b").round(2)
            array([[0.67, 0.33],
                   [0.  , 1.  ]])
        """
        if (node := self.dag._known(variable)) not in self._model.tables:
            raise InputError(f'"{node}" is continuous, so it has no table. See regression("{node}").')
        return self._model.tables[node].view()

    def regression(self, variable: str) -> Regression:
        """A continuous variable's line on its continuous parents, for each configuration of the others.

        Args:
            variable: a continuous node.

        Examples:
            >>> table = {"x": [0, 1, 2, 3], "y": [1.5, 2.5, 4.5, 7.5]}
            >>> bn.fit("[x][y|x]", table, continuous=["x", "y"]).regression("y")
            <Regression: 1 + 2 x, sd 0.5>
        """
        if (node := self.dag._known(variable)) not in self._model.regressions:
            raise InputError(
                f'"{node}" is discrete, so it has no regression. See table("{node}"), '
                f'or read a column of numbers with continuous=["{node}"].'
            )
        return self._model.regressions[node]

    @cached_property
    def _engine(self) -> Engine:
        """For a network whose nodes are all discrete."""
        return Engine(self._model)
