"""Importance sampling, for the parts that have no exact answer.

The ancestors of the evidence are drawn from their posterior with some tables blurred (see `Plan`), so the
weights only have to correct for those tables. Where even that has too many configurations, this is likelihood
weighting (Fung and Chang 1989). The other nodes are then drawn forward, and add nothing to the weights.
"""

import math
from dataclasses import dataclass

import numpy as np

from fastbn._model.inference.gaussian.exact import Plan, Posterior
from fastbn._model.inference.parts import Part
from fastbn._model.model import Model
from fastbn._model.nodes.values import Values
from fastbn._model.normal import Floats

FEW_SAMPLES = 100  # with a smaller effective number, the standard errors are themselves unsure


@dataclass(frozen=True, eq=False)
class Samples:
    """Rows × samples. A row's `shares` sum to 1, unless no sample fits it and its log total is -inf."""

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

    def mean(self, node: str) -> Floats:
        means: Floats = np.sum(self.shares * self.values.numbers[node], axis=1)
        return means


class Sampler:
    """Draws the hidden nodes of a part."""

    def __init__(self, model: Model, part: Part, most_cells: float) -> None:
        above = part.above_evidence(model.dag)
        self.plan = Plan(model, above, most_cells)
        if not self.plan.is_affordable:
            above = Part((), ())
            self.plan = Plan(model, above, most_cells)
        solved = set(above.families)
        self._forward = [node for node in part.families if node not in solved]
        self.is_exact = not self.plan.blurred and set(self._forward) <= set(part.hidden)

    def draw(self, known: Values, rows: int, count: int, rng: np.random.Generator) -> Samples:
        """`known` holds the part's observed nodes. If the sampler `is_exact`, all shares are equal."""
        plan, posterior = self.plan, Posterior(self.plan, known, rows)
        values = known.take(list(known.states), (slice(None), np.newaxis))
        logs = np.zeros((rows, count))
        with np.errstate(divide="ignore", over="ignore", invalid="ignore"):
            posterior.draw(values, count, rng)
            for child, table in plan.blurred.items():
                logs += plan.model.nodes[child].log_density(values) - np.log(
                    values.entries(table, plan.members[child])
                )
            for node in self._forward:
                if node in known.states:
                    logs += plan.model.nodes[node].log_density(values)
                else:
                    values.put(node, plan.model.nodes[node].draw(values, (1, count), rng))
            logs[np.isnan(logs)] = -math.inf
            peak = logs.max(axis=1, keepdims=True)
            shares = np.exp(logs - np.where(peak > -math.inf, peak, 0))
        total = np.maximum(shares.sum(axis=1, keepdims=True), 1)
        return Samples(values, shares / total, posterior.log_totals + (peak + np.log(total / count))[:, 0])
