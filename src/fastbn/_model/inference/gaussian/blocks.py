"""Hidden continuous nodes that regressions tie together: one Gaussian for each discrete configuration."""

import math
from collections.abc import Collection, Mapping
from functools import cached_property

import numpy as np

from fastbn._model.inference.gaussian.buckets import Factor, Scope, row_index, sliced, spread
from fastbn._model.inference.parts import Part
from fastbn._model.model import Model
from fastbn._model.nodes.values import States, Values
from fastbn._model.normal import LOG_ROOT_TWO_PI, Floats, log_mass, truncated_moments, truncated_quantile

_HALF_STEP = 2.0**-54  # keeps a uniform number off 0


class Block:
    """A part made of regressions. `switches` are their hidden discrete parents.

    A discrete child sees a hidden number through its bins. For one such node, `cut`, the bin is a discrete
    variable of the same name, whose probabilities are exact. `scope` is the switches and that bin.
    """

    def __init__(self, model: Model, part: Part, hidden: Collection[str], binned: Mapping[str, int]) -> None:
        self.model, self.families = model, part.families
        self.cut = max((n for n in part.hidden if n in binned), key=binned.__getitem__, default=None)
        # Children first makes the system nearly triangular. The cut node must come last.
        self.hidden = [node for node in reversed(part.hidden) if node != self.cut]
        self.hidden += [] if self.cut is None else [self.cut]
        parents = {p for child in part.families for p in model.regressions[child].discrete_parents}
        self.switches: Scope = tuple(sorted(parent for parent in parents if parent in hidden))
        self.scope: Scope = self.switches if self.cut is None else tuple(sorted((*self.switches, self.cut)))
        self.configurations = math.prod(max(len(model.codings[name].labels), 2) for name in self.switches)
        self.cells = len(self.families) * (len(self.hidden) + 1)  # of one configuration


class Conditioned:
    """A block given the observed values: its nodes are `centres + root @ z`, for standard normal z.

    Each family's standardised residual is linear in the hidden nodes, so this is least squares. QR keeps the
    precision that forming the normal equations would lose where a variance is tiny. `root` is upper
    triangular, so the cut node depends on the last z alone, which its bin confines within `bounds`.
    """

    def __init__(self, block: Block, known: Values, rows: int) -> None:
        self.block, self._model = block, block.model
        slopes, offsets, log_sd = self._residuals(known, rows)
        orthogonal, triangle = np.linalg.qr(slopes)
        signs = np.sign(np.diagonal(triangle, axis1=-2, axis2=-1))  # so that each node rises with its own z
        orthogonal, triangle = orthogonal * signs[..., np.newaxis, :], triangle * signs[..., np.newaxis]
        self.root: Floats = np.linalg.inv(triangle)
        along = np.einsum("...fh,...f->...h", orthogonal, offsets)
        self.centres: Floats = -np.einsum("...gh,...h->...g", self.root, along)
        misfit = np.sum((offsets - np.einsum("...fh,...h->...f", orthogonal, along)) ** 2, axis=-1)
        log_volume = np.log(np.diagonal(triangle, axis1=-2, axis2=-1)).sum(axis=-1)
        observed = len(block.families) - len(block.hidden)
        logs = -misfit / 2 - log_sd - log_volume - observed * LOG_ROOT_TWO_PI if observed else 0 * log_sd
        self._logs = np.where(np.isnan(logs), -math.inf, logs)

    def factor(self) -> Factor:
        """The density of what was observed, with the hidden numbers integrated out."""
        block = self.block
        logs = self._widened(self._logs)
        return block.scope, logs if block.cut is None else logs + log_mass(*self.bounds)

    @cached_property
    def bounds(self) -> tuple[Floats, Floats]:
        """Each bin of the cut node in its standard units, over the rows and the scope."""
        cut = self.block.cut
        assert cut is not None
        edges = np.array([-math.inf, *(self._model.codings[cut].cuts or ()), math.inf])
        centre, scale = self.normal(cut)
        low, high = (spread(ends[np.newaxis], (cut,), self.block.scope) for ends in (edges[:-1], edges[1:]))
        return (low - centre) / scale, (high - centre) / scale

    def normal(self, node: str) -> tuple[Floats, Floats]:
        """The node's mean and standard deviation over the rows and the scope, were the bin unknown."""
        place = self.block.hidden.index(node)
        scale = np.linalg.norm(self.root[..., place, :], axis=-1)
        return self._widened(self.centres[..., place]), self._widened(scale)

    def mean(self, node: str) -> Floats:
        """The node's mean over the rows and the scope."""
        place = self.block.hidden.index(node)
        centre = self._widened(self.centres[..., place])
        if self.block.cut is None:
            return centre
        return centre + self._widened(self.root[..., place, -1]) * self._shift

    def draw(self, states: Mapping[str, States], count: int, rng: np.random.Generator) -> dict[str, Floats]:
        """The hidden numbers for each draw of the scope."""
        block = self.block

        def at(array: Floats, scope: Scope = block.switches) -> Floats:
            chosen: Floats = array[(row_index(array), *(states[name] for name in scope))]
            return chosen

        noise: list[Floats] = list(rng.standard_normal((len(block.hidden), 1, count)))
        if block.cut is not None:
            low, high = (at(bound, block.scope) for bound in self.bounds)
            noise[-1] = truncated_quantile(low, high, np.maximum(rng.random((1, count)), _HALF_STEP))
        if block.cut is None and not block.switches:
            spreads = self.root @ np.concatenate(noise)
            return dict(
                zip(block.hidden, (self.centres[..., np.newaxis] + spreads).swapaxes(0, 1), strict=True)
            )
        numbers = {}
        for place, node in enumerate(block.hidden):
            sources = np.flatnonzero(self.root[..., place, :].reshape(-1, len(noise)).any(axis=0))
            terms = (at(self.root[..., place, source]) * noise[source] for source in sources)
            numbers[node] = sum(terms, at(self.centres[..., place]))
        return numbers

    @cached_property
    def _shift(self) -> Floats:
        return truncated_moments(*self.bounds)[0]

    def _widened(self, array: Floats) -> Floats:
        return spread(array, self.block.switches, self.block.scope)

    def _residuals(self, known: Values, rows: int) -> tuple[Floats, Floats, Floats]:
        """Each family's residual over its sd, as `slopes @ hidden + offsets`; and the sum of ln sd."""
        block = self.block
        places = {node: place for place, node in enumerate(block.hidden)}
        lines = []
        for child in block.families:
            line = self._model.regressions[child]
            whole = np.concatenate([line.weights, np.stack([line.intercept, line.sd], axis=-1)], axis=-1)
            lines.append(sliced(whole, line.discrete_parents, block.switches, known.states))
        shape = np.broadcast_shapes(*{line.shape[:-1] for line in lines})
        slopes = np.zeros((*shape, len(lines), len(places)))
        offsets, log_sd = np.zeros((rows, *shape[1:], len(lines))), np.zeros(shape)
        for family, (child, entries) in enumerate(zip(block.families, lines, strict=True)):
            sd, offset = entries[..., -1], -entries[..., -2]
            parents = self._model.regressions[child].continuous_parents
            weights = {child: np.ones(()), **{p: -entries[..., k] for k, p in enumerate(parents)}}
            for member, weight in weights.items():
                if member in places:
                    slopes[..., family, places[member]] = weight / sd
                else:
                    offset = offset + weight * known.numbers[member].reshape(-1, *[1] * len(block.switches))
            offsets[..., family] = offset / sd
            log_sd += np.log(sd)
        return slopes, offsets, log_sd
