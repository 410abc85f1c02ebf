"""The values of some variables in many rows at once, and what a family makes of them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastbn._model.model import Model
from fastbn._model.normal import LOG_ROOT_TWO_PI, Floats

States = NDArray[np.integer[Any]]


@dataclass(frozen=True, eq=False)
class Values:
    """Arrays that broadcast against each other. The state of a continuous variable is its bin."""

    model: Model
    states: dict[str, States] = field(default_factory=dict)
    numbers: dict[str, Floats] = field(default_factory=dict)

    def put(self, node: str, values: NDArray[Any]) -> None:
        """Add a discrete node's states, or a continuous one's numbers."""
        if node in self.model.tables:
            self.states[node] = values
        else:
            self.numbers[node] = values
            self.states[node] = np.searchsorted(self.model.codings[node].cuts or (), values)

    def take(self, nodes: Sequence[str], index: Any) -> "Values":
        """These nodes' arrays, each indexed by `index`."""
        states = {node: self.states[node][index] for node in nodes}
        return Values(self.model, states, {n: self.numbers[n][index] for n in nodes if n in self.numbers})

    def entries(self, array: Floats, members: Sequence[str]) -> Floats:
        """From an array whose first axes are those of `members`."""
        chosen: Floats = array[tuple(self.states[member] for member in members)]
        return chosen

    def normal(self, node: str) -> tuple[Floats, Floats]:
        """A continuous node's mean and standard deviation, given its parents."""
        line = self.model.regressions[node]
        mean = self.entries(line.intercept, line.discrete_parents)
        for place, parent in enumerate(line.continuous_parents):
            mean = mean + self.entries(line.weights[..., place], line.discrete_parents) * self.numbers[parent]
        return mean, self.entries(line.sd, line.discrete_parents)

    def log_density(self, node: str) -> Floats:
        """The log of the node's probability, or density, given its parents."""
        with np.errstate(divide="ignore", over="ignore"):
            if node in self.model.tables:
                return np.log(self.entries(self.model.tables[node], (*self.model.dag.parents(node), node)))
            mean, sd = self.normal(node)
            return -(((self.numbers[node] - mean) / sd) ** 2) / 2 - np.log(sd) - LOG_ROOT_TWO_PI
