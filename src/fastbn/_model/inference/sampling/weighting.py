"""Importance sampling, for the components that have no exact answer.

The evidence on nodes that have closed forms all the way up is solved exactly, with some tables blurred (see
`ExactPlan`), and its ancestors are drawn from that posterior. The other nodes are drawn forward, or weigh the
samples if they were seen. Where nothing is solved, this is likelihood weighting (Fung and Chang 1989).
"""

import math
from dataclasses import dataclass

import numpy as np

from fastbn._model.inference.components import Component
from fastbn._model.inference.gaussian.exact import ExactPlan, Posterior, WeightedRows, has_form
from fastbn._model.model import Model
from fastbn._model.nodes.values import Values
from fastbn._model.normal import Floats

FEW_SAMPLES = 100  # with a smaller effective number, the standard errors are themselves unsure


@dataclass(frozen=True, eq=False)
class Samples:
    """Rows × samples. A row's `shares` sum to 1, unless no sample fits it and its log total is -inf."""

    families: tuple[str, ...]
    values: Values
    shares: Floats
    log_totals: Floats

    @property
    def effective(self) -> Floats:
        """Kish's effective number of samples, for each row."""
        squares = np.sum(self.shares**2, axis=1)
        effective: Floats = 1 / np.maximum(squares, 1 / self.shares.shape[1])
        return effective

    def chances(self, nodes: tuple[str, ...], power: int = 1) -> Floats:
        """The sum of the shares, to this power, in each row and joint state of discrete nodes."""
        shape = (len(self.shares), *(len(self.values.codings[node].labels) for node in nodes))
        index = (np.arange(shape[0])[:, np.newaxis], *(self.values.states[node] for node in nodes))
        cells = np.broadcast_to(np.ravel_multi_index(index, shape), self.shares.shape)
        sums = np.bincount(cells.ravel(), (self.shares**power).ravel(), math.prod(shape))
        return sums.astype(np.float64, copy=False).reshape(shape)

    def weighted_rows(self) -> WeightedRows:
        yield self.families, self.values, self.shares


class Sampler:
    """Draws the hidden nodes of a component of the `factored` model. Going forward needs no factors."""

    def __init__(self, model: Model, factored: Model, component: Component, most_cells: float) -> None:
        self.component, dag, hidden = component, factored.dag, set(component.hidden)
        numbers, closed = {node for node in hidden if node in model.continuous}, set[str]()
        for child in component.families:
            if closed >= hidden.intersection(dag._parents[child]) and has_form(
                factored, child, numbers, component.blank
            ):
                closed.add(child)
        solved = component.above(dag, closed - hidden)
        self.plan = ExactPlan(factored, solved, most_cells)
        if not self.plan.is_affordable:
            self.plan = ExactPlan(factored, solved := Component((), ()), math.inf)
        rest = set(component.families).difference(solved.families)
        self._forward = [model.nodes[v] for v in component.families if v in rest and v in model.nodes]
        self.is_exact = self.plan.is_exact and all(node.variable in hidden for node in self._forward)

    def draw(self, known: Values, rows: int, shape: tuple[int, int], rng: np.random.Generator) -> Samples:
        """The random numbers have `shape`: 1 or `rows`, × samples. If it `is_exact`, all shares are equal."""
        plan, posterior = self.plan, Posterior(self.plan, known, rows)
        values = known.take(list(known.states), (slice(None), np.newaxis))
        logs = np.zeros((rows, shape[1]))
        with np.errstate(divide="ignore", over="ignore", invalid="ignore"):
            posterior.draw(values, shape, rng)
            for child, blurred in plan.blurred.items():
                logs += plan.model.nodes[child].log_density(values) - np.log(values.entries(*blurred))
            for node in self._forward:
                if node.variable in known.states:
                    logs += node.log_density(values)
                else:
                    values.put(node.variable, node.draw(values, shape, rng))
            logs[np.isnan(logs)] = -math.inf
            peak = logs.max(axis=1, keepdims=True)
            shares = np.exp(logs - np.where(peak > -math.inf, peak, 0))
        total = np.maximum(shares.sum(axis=1, keepdims=True), 1)
        log_totals = posterior.log_totals + (peak + np.log(total / shape[1]))[:, 0]
        return Samples(self.component.families, values, shares / total, log_totals)
