"""The posterior of one part: integrate out each block's numbers, then eliminate the discrete variables.

This is Lauritzen's (1992) order for conditional Gaussian networks, in which nothing is approximated.
"""

import math
from collections import Counter
from collections.abc import Iterator

import numpy as np

from fastbn._model.distribution import Distribution, mixture
from fastbn._model.inference.discrete.engine import check_memory
from fastbn._model.inference.gaussian.blocks import Block, Conditioned
from fastbn._model.inference.gaussian.buckets import Buckets, Factor, Scope, elimination_order, sliced
from fastbn._model.inference.parts import Part, connected
from fastbn._model.model import Model
from fastbn._model.nodes.values import Values
from fastbn._model.normal import Floats

_BYTES_A_BLOCK_CELL = 48  # the system, its two QR factors, an inverse, and copies


class Plan:
    """How a part is solved, whatever its observed values. `together` are nodes whose joint is wanted.

    `row_cells` is the size of one row's work, and inf past `most_cells`. Where discrete children see more
    than one number of a block, the others are averaged out of their tables. `blurred` holds those tables, and
    the posterior is then only a proposal for sampling.
    """

    def __init__(self, model: Model, part: Part, most_cells: float, together: Scope = ()) -> None:
        self.model, self.together = model, together
        dag, hidden = model.dag, set(part.hidden)
        numbers = hidden.intersection(model.regressions)
        children = [child for child in part.families if child in model.tables]
        lines = [child for child in part.families if child in model.regressions]
        binned = Counter(parent for child in children for parent in dag.parents(child) if parent in numbers)
        groups = list(connected(dag, lines, numbers))
        tied = {child for group in groups for child in group.families}
        groups += [Part((), (child,)) for child in lines if child not in tied]
        self.blocks = [Block(model, group, hidden, binned) for group in groups]

        averaged = numbers.difference(block.cut for block in self.blocks)
        self.scopes: dict[str, Scope] = {}
        self.blurred: dict[str, Floats] = {}
        for child in children:
            members = (*dag.parents(child), child)
            self.scopes[child] = tuple(sorted(m for m in members if m in hidden and m not in averaged))
            if axes := tuple(axis for axis, member in enumerate(members) if member in averaged):
                self.blurred[child] = model.tables[child].mean(axes)
        self.members = {
            child: [member for member in (*dag.parents(child), child) if member not in averaged]
            for child in children
        }

        scopes = [together, *self.scopes.values(), *(block.scope for block in self.blocks)]
        arities = {node: len(model.codings[node].labels) for node in hidden}
        self.order, self.row_cells = elimination_order(scopes, arities, most_cells)
        # With no discrete parents, all rows share one system, and there is nothing to enumerate.
        if sum((block.configurations - 1) * block.cells for block in self.blocks) > most_cells:
            self.row_cells = math.inf
        for block in self.blocks:
            is_shared = not any(model.regressions[child].discrete_parents for child in block.families)
            self.row_cells += len(block.families) if is_shared else block.configurations * block.cells

    @property
    def is_affordable(self) -> bool:
        return self.row_cells < math.inf

    @property
    def is_exact(self) -> bool:
        return self.is_affordable and not self.blurred

    def has_closed_form(self, node: str) -> bool:
        """Whether `Posterior` gives the node's whole distribution, and not only its mean."""
        cuts = (block.cut for block in self.blocks if block.cut is not None and node in block.hidden)
        return self.is_exact and next(cuts, node) == node


class Posterior:
    """Of a plan's hidden nodes, for `rows` rows of `known` values. `log_totals` is -inf where impossible."""

    def __init__(self, plan: Plan, known: Values, rows: int) -> None:
        check_memory(
            "The Gaussian's covariance", max((b.cells for b in plan.blocks), default=0), _BYTES_A_BLOCK_CELL
        )
        self._plan, self._known, self._rows = plan, known, rows
        with np.errstate(divide="ignore", over="ignore", invalid="ignore"):
            self._gaussians = [Conditioned(block, known, rows) for block in plan.blocks]
            self._buckets = Buckets(self._factors(), plan.order, rows)
        self._homes = {node: gaussian for gaussian in self._gaussians for node in gaussian.block.hidden}
        self.log_totals = self._buckets.log_totals

    def chances(self, scope: Scope) -> Floats:
        """Rows × states, of one discrete node or of the plan's `together`."""
        joint = self._buckets.marginal(scope)
        return np.broadcast_to(joint, (self._rows, *joint.shape[1:]))

    def mean(self, node: str) -> Floats:
        """Of a continuous node, for each row."""
        gaussian = self._homes[node]
        terms = self._buckets.marginal(gaussian.block.scope) * gaussian.mean(node)
        return np.broadcast_to(terms.reshape(len(terms), -1).sum(axis=1), self._rows)

    def distribution(self, node: str) -> Distribution:
        """Of a continuous node that has a closed form, when there is one row."""
        gaussian = self._homes[node]
        bounds = () if gaussian.block.cut is None else gaussian.bounds
        return mixture(self._buckets.marginal(gaussian.block.scope), *gaussian.normal(node), *bounds)

    def draw(self, values: Values, count: int, rng: np.random.Generator) -> None:
        """Add rows × `count` draws of each hidden node to `values`."""
        states = self._buckets.draw(count, rng)
        values.states.update(states)
        for gaussian in self._gaussians:
            for node, numbers in gaussian.draw(states, count, rng).items():
                values.put(node, numbers)
        values.states.update(states)  # a draw at the very edge of its bin stays in it

    def _factors(self) -> Iterator[Factor]:
        plan = self._plan
        yield plan.together, np.zeros((1,) * (len(plan.together) + 1))
        for child, scope in plan.scopes.items():
            table = plan.blurred.get(child, plan.model.tables[child])
            yield scope, np.log(sliced(table, plan.members[child], scope, self._known.states))
        for gaussian in self._gaussians:
            yield gaussian.factor()
