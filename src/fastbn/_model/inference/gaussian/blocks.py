"""Hidden continuous nodes that regressions tie together: one Gaussian for each discrete configuration."""

import math
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fastbn._model.inference.components import Component
from fastbn._model.inference.gaussian.buckets import Logs, Scope, over, row_index, spread
from fastbn._model.model import Model
from fastbn._model.nodes.values import States, Values
from fastbn._model.normal import LOG_ROOT_TWO_PI, Floats, log_mass, truncated_moments, truncated_quantile
from fastbn._model.regression import triangle

_HALF_STEP = 2.0**-54  # keeps a uniform number off 0
_AT_ONCE = 64  # nodes that one QR eliminates, unless more are waiting on them


def triangulated(slopes: Floats, offsets: Floats) -> tuple[Floats, Floats, Floats]:
    """R, `along` and `misfit`, so that |slopes x + offsets|² = |R x + along|² + misfit, with R triangular.

    This is all of Gaussian conditioning, in square-root form. Covariances and precisions would square the
    condition number, and lose a near copy or a difference of timestamps.
    """
    width = min(slopes.shape[-2:])
    if slopes.shape[:-1] == offsets.shape:
        both = triangle(np.concatenate([slopes, offsets[..., np.newaxis]], axis=-1))
        upper, along, rest = both[..., :width, :-1], both[..., :width, -1], both[..., width:, -1]
    else:  # many rows share the slopes
        orthogonal, upper = np.linalg.qr(slopes)
        along = np.einsum("...fh,...f->...h", orthogonal, offsets)
        rest = offsets - np.einsum("...fh,...h->...f", orthogonal, along)
    signs = np.copysign(1, np.diagonal(upper, axis1=-2, axis2=-1))  # so that each node rises with its own z
    return upper * signs[..., np.newaxis], along * signs, np.einsum("...f,...f->...", rest, rest)


class Stage(NamedTuple):
    """One step of a frontal QR: the places of the nodes that it eliminates, and of those that wait."""

    own: range
    front: list[int]
    families: list[str]


class Block:
    """A component made of regressions. `switches` are their hidden discrete parents.

    A discrete child sees a hidden number through its bins. For one such node, `cut`, the bin is a discrete
    variable of the same name, whose probabilities are exact. `scope` is the switches and that bin.
    """

    def __init__(
        self, model: Model, group: Component, hidden: Collection[str], binned: Mapping[str, int]
    ) -> None:
        self.model, self.families = model, group.families
        self.cut = max((n for n in group.hidden if n in binned), key=binned.__getitem__, default=None)
        # Children first makes the system triangular where nothing is observed. The cut node must come last.
        self.hidden = [node for node in reversed(_as_needed(model, group.hidden)) if node != self.cut]
        self.hidden += [] if self.cut is None else [self.cut]
        self.places = places = {node: place for place, node in enumerate(self.hidden)}
        parents = {p for child in group.families for p in model.regressions[child].discrete_parents}
        self.switches: Scope = tuple(sorted(parent for parent in parents if parent in hidden))
        self.scope: Scope = self.switches if self.cut is None else tuple(sorted((*self.switches, self.cut)))
        self.configurations = math.prod(max(len(model.codings[name].labels), 2) for name in self.switches)

        members = {c: [places[m] for m in model.nodes[c].family if m in places] for c in group.families}
        waiting = sorted(group.families, key=lambda child: -min(members[child]))
        self.stages: list[Stage] = []
        self.cells, own, front = 0, range(0), list[int]()  # the cells are those of one configuration
        while own.stop < len(places):
            own = range(own.stop, min(len(places), own.stop + max(_AT_ONCE, len(front))))
            families, carried = [], len(front)
            while waiting and min(members[waiting[-1]]) < own.stop:
                families.append(waiting.pop())
            families.sort(key=lambda child: places.get(child, len(places)))  # each node's own on the diagonal
            front = sorted(
                {*front, *(place for child in families for place in members[child])}.difference(own)
            )
            self.stages.append(Stage(own, front, families))
            self.cells += (len(families) + carried) * (len(own) + len(front) + 1)


def _as_needed(model: Model, nodes: Sequence[str]) -> Sequence[str]:
    """Still parents first, but each as late as can be. A series then runs in time, and its front is small."""
    if len(nodes) <= _AT_ONCE:
        return nodes
    needed = {node: place for place, node in enumerate(model.dag.nodes)}
    for node in reversed(nodes):
        needed |= {parent: min(needed[parent], needed[node]) for parent in model.dag._parents[node]}
    return sorted(nodes, key=needed.__getitem__)


class Conditioned:
    """A block given the observed values: its nodes are `centres` + R⁻¹ z, for standard normal z.

    Each family's standardised residual is linear in the hidden nodes, so this is least squares. R is upper
    triangular, so the cut node depends on the last z alone, which its bin confines within `bounds`.
    """

    def __init__(self, block: Block, known: Values, rows: int) -> None:
        self.block, self._model = block, block.model
        switches = {p for child in block.families for p in self._model.regressions[child].discrete_parents}
        numbers = {m for child in block.families for m in self._model.nodes[child].family}
        self._values = over(known, numbers, block.switches)
        self._shape = np.broadcast_shapes((1,), *{self._values.states[name].shape for name in switches})
        self._factors: list[tuple[Floats, Floats]] = []  # for each stage: R⁻¹ of its own, and R of its front
        logs, alongs = np.zeros((rows, *self._shape[1:])), []
        left = (list[int](), np.zeros((*self._shape, 0, 0)), np.zeros((*logs.shape, 0)))
        for stage in block.stages:
            slopes, offsets, log_sd = self._residuals(stage, *left)
            upper, along, misfit = triangulated(slopes, offsets)
            count = len(stage.own)
            own = upper[..., :count, :count]
            logs -= misfit / 2 + log_sd + np.log(np.diagonal(own, axis1=-2, axis2=-1)).sum(axis=-1)
            self._factors.append((np.asarray(np.linalg.inv(own), float), upper[..., :count, count:]))
            alongs.append(along[..., :count, np.newaxis])
            left = stage.front, upper[..., count:, count:], along[..., count:]
        self.centres = -self._solved(np.concatenate(alongs, axis=-2))[..., 0]
        observed = len(block.families) - len(block.hidden)
        logs = logs - observed * LOG_ROOT_TWO_PI if observed else np.zeros_like(logs)
        self._logs = np.where(np.isnan(logs), -math.inf, logs)

    def factor(self) -> Logs:
        """The density of what was observed, with the hidden numbers integrated out."""
        logs = self._widened(self._logs)
        return self.block.scope, logs if self.block.cut is None else logs + log_mass(*self.bounds)

    @cached_property
    def bounds(self) -> tuple[Floats, Floats]:
        """Each bin of the cut node in its standard units, over the rows and the scope. A gap's is empty."""
        coding = self._model.codings[cut := self.block.hidden[-1]]
        edges = np.array([-math.inf, *(coding.cuts or ()), math.inf, math.inf][: len(coding.labels) + 1])
        centre, scale = self._widened(self.centres[..., -1]), self._widened(self._factors[-1][0][..., -1, -1])
        low, high = (spread(ends[np.newaxis], (cut,), self.block.scope) for ends in (edges[:-1], edges[1:]))
        return (low - centre) / scale, (high - centre) / scale

    def normal(self, node: str) -> tuple[Floats, Floats]:
        """The node's mean and standard deviation over the rows and the scope, were the bin unknown."""
        place = self.block.places[node]
        return self._widened(self.centres[..., place]), self._widened(self._scales[..., place])

    def mean(self, node: str) -> Floats:
        """The node's mean over the rows and the scope."""
        return self._means[..., self.block.places[node]]

    def points(self) -> Floats:
        """Over the rows, the scope, the nodes and some points, which have the nodes' mean and covariance."""
        count = len(self.block.hidden)
        steps = self._widened(self._root) * math.sqrt(count)
        if self.block.cut is not None:
            variance = truncated_moments(*self.bounds)[1][..., np.newaxis, np.newaxis]
            steps = steps * np.where(np.arange(count) == count - 1, np.sqrt(variance), 1)
        return np.asarray(self._means[..., np.newaxis] + np.concatenate([steps, -steps], axis=-1))

    def draw(
        self, states: Mapping[str, States], shape: tuple[int, int], rng: np.random.Generator
    ) -> dict[str, Floats]:
        """The hidden numbers for each draw of the scope."""
        block = self.block

        def at(array: Floats, scope: Scope = block.switches) -> Floats:
            chosen: Floats = array[(row_index(array), *(states[name] for name in scope))]
            return chosen

        noise: list[Floats] = list(rng.standard_normal((len(block.hidden), *shape)))
        if block.cut is not None:
            low, high = (at(bound, block.scope) for bound in self.bounds)
            noise[-1] = truncated_quantile(low, high, np.maximum(rng.random(shape), _HALF_STEP))
        if not block.switches:
            drawn = self.centres[..., np.newaxis] + self._solved(
                np.stack(np.broadcast_arrays(*noise), axis=1)
            )
            return dict(zip(block.hidden, drawn.swapaxes(0, 1), strict=True))
        numbers = {}
        for place, node in enumerate(block.hidden):
            sources = np.flatnonzero(self._root[..., place, :].reshape(-1, len(noise)).any(axis=0))
            terms = (at(self._root[..., place, source]) * noise[source] for source in sources)
            numbers[node] = sum(terms, at(self.centres[..., place]))
        return numbers

    @cached_property
    def _root(self) -> Floats:
        return self._solved(np.eye(len(self.block.hidden)))

    @cached_property
    def _means(self) -> Floats:
        centres, count = self._widened(self.centres), len(self.block.hidden)
        if self.block.cut is None:
            return centres
        lean = self._widened(self._solved(np.eye(count, 1, 1 - count))[..., 0])
        return centres + lean * truncated_moments(*self.bounds)[0][..., np.newaxis]

    @cached_property
    def _scales(self) -> Floats:
        """The lengths of the rows of R⁻¹. Only a root of each front's covariance is carried along."""
        scales, places, joint = [], dict[int, int](), np.zeros((*self._shape, 0, 0))
        with np.errstate(over="ignore", invalid="ignore"):
            for stage, (inverse, side) in zip(self.block.stages[::-1], self._factors[::-1], strict=True):
                front = joint[..., [places[place] for place in stage.front], :]
                front = triangle(front.swapaxes(-1, -2)).swapaxes(-1, -2) if stage.front else front
                own = np.concatenate([inverse, -inverse @ (side @ front)], axis=-1)
                scales.append(np.linalg.norm(own, axis=-1))
                none = np.zeros((*front.shape[:-1], len(stage.own)))
                joint = np.concatenate([own, np.concatenate([none, front], axis=-1)], axis=-2)
                places = {place: row for row, place in enumerate((*stage.own, *stage.front))}
        return np.concatenate(scales[::-1], axis=-1)

    def _solved(self, columns: Floats) -> Floats:
        """R⁻¹ times them."""
        answer = np.empty((*np.broadcast_shapes(self._shape, columns.shape[:-2]), *columns.shape[-2:]))
        for (own, front, _), (inverse, side) in zip(
            self.block.stages[::-1], self._factors[::-1], strict=True
        ):
            wanted = columns[..., own.start : own.stop, :]
            answer[..., own.start : own.stop, :] = inverse @ (
                wanted - side @ answer[..., front, :] if front else wanted
            )
        return answer

    def _widened(self, array: Floats) -> Floats:
        return spread(array, self.block.switches, self.block.scope) if self.block.cut is not None else array

    def _residuals(
        self, stage: Stage, front: list[int], upper: Floats, along: Floats
    ) -> tuple[Floats, Floats, Floats]:
        """Each family's residual over its sd, as `slopes @ hidden + offsets`; and the sum of ln sd.

        What the stage before left of its `front` follows them.
        """
        values, places, count = self._values, self.block.places, len(stage.families)
        columns = {place: column for column, place in enumerate((*stage.own, *stage.front))}
        slopes = np.zeros((*self._shape, count + along.shape[-1], len(columns)))
        offsets, sds = np.zeros((*along.shape[:-1], slopes.shape[-2])), np.ones(slopes.shape[:-1])
        slopes[..., count:, [columns[place] for place in front]], offsets[..., count:] = upper, along
        for row, child in enumerate(stage.families):
            line = self._model.regressions[child]
            at = tuple(values.states[parent] for parent in line.discrete_parents)
            sds[..., row], offset, weights = line.sd[at], line.intercept[at], line.weights[at]
            for k, member in enumerate((*line.continuous_parents, child)):
                weight = -1 if member == child else weights[..., k]
                if member in places:
                    slopes[..., row, columns[places[member]]] = weight
                else:
                    offset = offset + weight * values.numbers[member]
            offsets[..., row] = offset
        return slopes / sds[..., np.newaxis], offsets / sds, np.log(sds).sum(axis=-1)
