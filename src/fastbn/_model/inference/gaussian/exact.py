"""The posterior of one component: integrate out each block's numbers, then eliminate the discrete variables.

This is Lauritzen's (1992) order for conditional Gaussian networks, in which nothing is approximated.
"""

import math
from collections import Counter
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from fastbn._model.distribution import Distribution, mixture, normal
from fastbn._model.inference.components import Component, connected
from fastbn._model.inference.discrete.engine import check_memory
from fastbn._model.inference.gaussian.blocks import Block, Conditioned
from fastbn._model.inference.gaussian.buckets import Buckets, Logs, Scope, bucket_order, over
from fastbn._model.model import Model
from fastbn._model.nodes.values import Values
from fastbn._model.normal import Floats

WeightedRows = Iterator[tuple[Sequence[str], Values, Floats]]  # families, their members' values, and weights

_BYTES_A_BLOCK_CELL = 48  # the system, its two QR factors, an inverse, and copies


def has_form(model: Model, child: str, numbers: Collection[str], blank: frozenset[str]) -> bool:
    """Whether the hidden `numbers` can be integrated out of a family. Any kind will do if it holds none."""
    family = model.nodes[child].family
    if child in model.tables or not any(member in numbers for member in family):
        return True
    return child in model.regressions and blank.isdisjoint(family)


class ExactPlan:
    """How a component is solved, whatever its observed values.

    `together` are nodes whose joint states are wanted, and `maximised` those whose likeliest ones are.
    `row_cells` is the size of one row's work: inf past `most_cells`, or if some family has no form.

    Where tables see more than one number of a block, the others are averaged out of them. `blurred` holds
    those tables, and the posterior is then only a proposal for sampling.
    """

    def __init__(
        self,
        model: Model,
        component: Component,
        most_cells: float,
        together: Scope = (),
        maximised: Sequence[str] = (),
    ) -> None:
        self.model, self.together, self.maximised = model, together, maximised
        self.row_cells, self.is_affordable, self.is_exact = math.inf, False, False
        dag, hidden = model.dag, set(component.hidden)
        numbers = {node for node in hidden if node in model.continuous}
        if not all(has_form(model, child, numbers, component.blank) for child in component.families):
            return
        groups = list(connected(dag, [c for c in component.families if c in model.continuous], numbers))
        tied = {child for group in groups for child in group.families}
        families = {child: model.nodes[child].family for child in component.families if child not in tied}
        binned = Counter(m for members in (together, *families.values()) for m in members if m in numbers)
        self.blocks = [Block(model, group, hidden, binned) for group in groups]

        averaged = numbers.difference(block.cut for block in self.blocks)
        self.scopes: dict[str, Scope] = {}
        self.blurred: dict[str, tuple[Floats, list[str]]] = {}
        for child, members in families.items():
            self.scopes[child] = tuple(sorted(m for m in members if m in hidden and m not in averaged))
            if axes := tuple(axis for axis, member in enumerate(members) if member in averaged):
                self.blurred[child] = (
                    model.tables[child].mean(axes),
                    [m for m in members if m not in averaged],
                )

        # With no discrete parents, all rows share one system, and there is nothing to enumerate.
        if sum((block.configurations - 1) * block.cells for block in self.blocks) > most_cells:
            return
        scopes = [together, *self.scopes.values(), *(block.scope for block in self.blocks)]
        self.order, self.row_cells = bucket_order(scopes, model.codings, most_cells, maximised)
        for block in self.blocks:
            is_shared = not any(model.regressions[child].discrete_parents for child in block.families)
            self.row_cells += len(block.families) if is_shared else block.configurations * block.cells
        self.is_affordable = self.row_cells < math.inf
        self.is_exact = self.is_affordable and averaged.isdisjoint(binned)
        self._beside_cuts = {v for b in self.blocks if b.cut is not None for v in b.hidden if v != b.cut}

    def has_closed_form(self, node: str) -> bool:
        """Whether `Posterior` gives the node's whole distribution, and not only its mean."""
        return self.is_exact and node not in self._beside_cuts


class Posterior:
    """Of a plan's hidden nodes, for `rows` rows of `known` values. `log_totals` is -inf where impossible."""

    def __init__(self, plan: ExactPlan, known: Values, rows: int) -> None:
        cells = max((block.cells for block in plan.blocks), default=0)
        check_memory("The Gaussian's covariance", cells, _BYTES_A_BLOCK_CELL)
        self._plan, self._known, self._rows = plan, known, rows
        with np.errstate(divide="ignore", over="ignore", invalid="ignore"):
            self._gaussians = [Conditioned(block, known, rows) for block in plan.blocks]
            self.buckets = Buckets(self._factors(), plan.order, rows, plan.maximised)
        self._homes = {node: gaussian for gaussian in self._gaussians for node in gaussian.block.hidden}
        self.log_totals = self.buckets.log_totals

    def chances(self, scope: Scope) -> Floats:
        """Rows × states, of one discrete node or of the plan's `together`."""
        joint = self.buckets.marginal(scope)
        return np.broadcast_to(joint, (self._rows, *joint.shape[1:]))

    def mean(self, node: str) -> Floats:
        """Of a continuous node, for each row."""
        gaussian = self._homes[node]
        terms = self.buckets.marginal(gaussian.block.scope) * gaussian.mean(node)
        return np.broadcast_to(terms.reshape(len(terms), -1).sum(axis=1), self._rows)

    def distribution(self, node: str) -> Distribution:
        """Of a continuous node that has a closed form, when there is one row."""
        gaussian = self._homes[node]
        if not gaussian.block.scope:
            return normal(*(own.item() for own in gaussian.normal(node)))
        bounds = () if gaussian.block.cut is None else gaussian.bounds
        return mixture(self.buckets.marginal(gaussian.block.scope), *gaussian.normal(node), *bounds)

    def draw(self, values: Values, shape: tuple[int, int], rng: np.random.Generator) -> None:
        """Add draws of each hidden node to `values`, from random numbers of this shape."""
        states = self.buckets.draw(shape, rng)
        for gaussian in self._gaussians:
            for node, numbers in gaussian.draw(states, shape, rng).items():
                values.put(node, numbers)
        values.states.update(states)  # last, so that a draw at the very edge of its bin stays in it

    def weighted_rows(self) -> WeightedRows:
        """Each joint state of a family, with points that have the moments of its hidden numbers."""
        for child, scope in self._plan.scopes.items():
            yield [child], over(self._known, self._plan.model.nodes[child].family, scope), self.chances(scope)
        for gaussian in self._gaussians:
            block, points = gaussian.block, gaussian.points()
            values = over(self._known, list(self._known.states), block.scope)
            values = values.take(list(values.states), (..., np.newaxis))
            for place, node in enumerate(block.hidden):
                values.put(node, points[..., place, :])
            yield block.families, values, self.chances(block.scope)[..., np.newaxis] / points.shape[-1]

    def _factors(self) -> Iterator[Logs]:
        plan = self._plan
        yield plan.together, np.zeros((1,) * (len(plan.together) + 1))
        for child, scope in plan.scopes.items():
            values = over(self._known, (node := plan.model.nodes[child]).family, scope)
            blurred = plan.blurred.get(child)
            yield scope, np.log(values.entries(*blurred)) if blurred else node.log_density(values)
        for gaussian in self._gaussians:
            yield gaussian.factor()
