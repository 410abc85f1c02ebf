"""What every part of a Network shares: its model, and the plain facts about it."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fastbn._graph.dag import DAG
from fastbn._model.discretizing import whole_table
from fastbn._model.inference.front import Inference
from fastbn._model.model import Model
from fastbn._model.nodes.conditional import Conditional
from fastbn._model.regression import Regression
from fastbn._runtime.errors import InputError


class Core:
    def __init__(self, model: Model) -> None:
        if not isinstance(model, Model):
            raise InputError("A Network is made by fastbn.fit, fastbn.load or Network.from_tables.")
        self._model = model

    @property
    def dag(self) -> DAG:
        """The structure."""
        return self._model.dag

    @property
    def states(self) -> dict[str, tuple[str, ...]]:
        """Each discrete variable's labels, in the order of its axes in `cpt` and of `predict_proba`."""
        model = self._model
        return {node: model.codings[node].labels for node in self.dag.nodes if node not in model.continuous}

    @property
    def continuous(self) -> tuple[str, ...]:
        """The names of the continuous variables."""
        return tuple(self._model.continuous)

    @property
    def parameters(self) -> int:
        """The number of free parameters. A lagged variable is given, and has none."""
        return sum(
            node.parameters for name, node in self._model.nodes.items() if name not in self._model.lagged
        )

    def conditional(self, variable: str) -> Conditional:
        """A node of any kind. It has `.parents`, `.kind` and a count of `.parameters`, and prints in words.

        A regression also has `.terms`, as `{parent: "line", "curve" or "levels"}`, `.scale` and `.noise`.

        Args:
            variable: the node.

        Examples:
            >>> table = {"x": [0, 1, 2, 3], "y": [1.5, 2.5, 4.5, 7.5]}
            >>> node = bn.fit("[x][y|x]", table, continuous=["x", "y"]).conditional("y")
            >>> node
            <y given x: 1 + 2 x, sd 0.5; normal noise>
            >>> node.kind, node.parameters, node.terms
            ('regression', 3, {'x': 'line'})
        """
        return self._model.nodes[self.dag._known(variable)].of_network(self)

    def cpt(self, variable: str) -> NDArray[np.float64]:
        """A read-only array with one axis for each of `dag.parents(variable)`, in order, then its own.

        The axis of a continuous parent runs over its bins, which `table` names. A noisy node is expanded.

        Args:
            variable: a discrete node.

        Examples:
            >>> bn.fit("[a][b|a]", {"a": list("xxxy"), "b": list("uuvv")}, ess=0).cpt("b").round(2)
            array([[0.67, 0.33],
                   [0.  , 1.  ]])
        """
        node = self.conditional(variable)
        if node.factors() is not None:
            return whole_table(node, self._model.codings).view()
        if node.linear() is not None:
            raise InputError(f'"{variable}" is continuous, so it has no table. See regression("{variable}").')
        raise _no_form(node, "table")

    def regression(self, variable: str) -> Regression:
        """A continuous variable's line on its continuous parents, for each configuration of the others.

        Args:
            variable: a continuous node.

        Examples:
            >>> table = {"x": [0, 1, 2, 3], "y": [1.5, 2.5, 4.5, 7.5]}
            >>> bn.fit("[x][y|x]", table, continuous=["x", "y"]).regression("y")
            <Regression: 1 + 2 x, sd 0.5>
        """
        node = self.conditional(variable)
        if (line := node.linear()) is not None:
            return line
        if node.factors() is not None:
            raise InputError(
                f'"{variable}" is discrete, so it has no regression. See table("{variable}"), '
                f'or read a column of numbers with continuous=["{variable}"].'
            )
        raise _no_form(node, "line with normal noise")

    @cached_property
    def _inference(self) -> Inference:
        return Inference(self._model)


def _no_form(node: Conditional, form: str) -> InputError:
    return InputError(
        f'"{node.variable}" is no plain {form}, but {node.words()}. See conditional("{node.variable}"), '
        'or fit the network with model="linear".'
    )
