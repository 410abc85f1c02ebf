"""A design on some rows, as the kernels see it. `families.h` has the order of a class's parameters."""

import math
from dataclasses import asdict, dataclass
from functools import cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastbn._graph.dag import DAG, topological_order
from fastbn._model.classes.design import Design, Form, Rows
from fastbn._model.classes.steps import LANES, Steps
from fastbn._model.em import StoppedError
from fastbn._model.normal import Floats
from fastbn._runtime.workers import Workers
from fastbn._scores.flexible.noise import Noise

TRACE = 1e-9  # rows in each cell of a table, so that no new row is impossible

_CELLS_A_TASK = 1 << 18  # fixed, so that sums are added in the same order at any number of threads
_COMPLETIONS_A_ROW, _SPARE_COMPLETIONS = 10, 5_000  # of unknown labels, that a step may list


@dataclass(frozen=True, eq=False)
class Family:
    """That of a label has an `arity`. A number with a point mass has two: a label's, and its own."""

    name: str
    cells: NDArray[Any]
    switches: list[int]
    regressors: list[int]
    arity: int
    groups: int
    parameters_at: int
    sums_at: int
    floor: float = 0
    is_pooled: bool = False
    is_held: bool = False
    shape: dict[str, float] | None = None

    @property
    def width(self) -> int:
        """The parameters of one group in one class, as they are stored."""
        return self.arity or len(self.regressors) + 2

    @property
    def sums_width(self) -> int:
        return self.arity or self.width * (self.width + 1) + 1

    def of(self, parameters: Floats) -> Floats:
        """Its own, with a last two axes for the groups and their parameters."""
        own = parameters[..., self.parameters_at : self.parameters_at + self.groups * self.width]
        return own.reshape(*own.shape[:-1], self.groups, self.width)


class Step(NamedTuple):
    """For each start: its log-likelihood, its next parameters, and a family that they collapse, or -1."""

    log_likelihoods: Floats
    following: Floats
    collapsed: NDArray[np.intc]


class Mixture:
    """Parameters have an axis for the starts, one for the classes, and one for a class's own."""

    def __init__(self, rows: Rows, design: Design) -> None:
        self.rows, self.design = rows, design
        self.dag = DAG(design.edges, rows.table.variables)
        self.families: list[Family] = []
        self.size = self._sums = 1
        self._log_jacobian, self._places = 0.0, dict[str, int]()
        order = topological_order(self.dag)
        for name in order:
            if name in rows.table.states:
                self._add(name, rows.codes[name], len(rows.table.states[name]), self.dag.parents(name))
            elif name in rows.masses:
                self._add(name, rows.at_mass(name), 2, ())
        for name in filter(rows.table.numbers.__contains__, order):
            self._add_number(name, design.form(name))
        self._steps = Steps(self.families, rows.weights, self.size, self._sums)
        span = max(_CELLS_A_TASK // len(self.families), 1)
        self._spans = [(first, min(first + span, rows.records)) for first in range(0, rows.records, span)]

    def _add(self, name: str, cells: NDArray[Any], arity: int, parents: tuple[str, ...], **more: Any) -> None:
        places = [self._places[parent] for parent in parents]
        switches = [place for place in places if self.families[place].arity]
        regressors = [place for place in places if place not in switches]
        groups = math.prod(self.families[place].arity for place in switches)
        family = Family(name, cells, switches, regressors, arity, groups, self.size, self._sums, **more)
        self._places[name] = len(self.families)
        self.families.append(family)
        self.size, self._sums = self.size + groups * family.width, self._sums + groups * family.sums_width

    def _add_number(self, name: str, form: Form) -> None:
        own = self.rows.straightened(name, form.scale)
        self._log_jacobian += own.log_jacobian
        settings = {"is_pooled": form.is_pooled, "is_held": form.floor > 0, "shape": _shape(form.noise)}
        self._add(name, own.values, 0, self.dag.parents(name), floor=max(own.floor, form.floor), **settings)

    @property
    def dearest_piece(self) -> float:
        """The most completions that any one row's linked labels have."""
        return self._steps.completions[1]

    @property
    def is_bearable(self) -> bool:
        """Whether its gaps leave few enough completions of labels to list."""
        total, most = self._steps.completions
        limit = _COMPLETIONS_A_ROW * self.rows.records + _SPARE_COMPLETIONS
        return total <= limit and most <= _SPARE_COMPLETIONS

    def free_in(self, family: Family, classes: int) -> int:
        """How many of its parameters are."""
        if family.arity:
            return classes * family.groups * (family.arity - 1)
        lines = classes + family.width - 1 if family.is_pooled else classes * family.groups * family.width
        return lines + self.design.form(family.name).parameters

    def free(self, classes: int) -> int:
        return classes - 1 + sum(self.free_in(family, classes) for family in self.families)

    def sums(
        self, parameters: Floats, workers: Workers, given: Floats | None = None
    ) -> tuple[Floats, Floats]:
        """The E-step, and the log-likelihoods. Only a table of several tasks heeds a stop."""

        def expect(task: tuple[slice, tuple[int, int]]) -> tuple[Floats, Floats]:
            starts, span = task
            if len(self._spans) > 1 and workers.stopped:
                raise StoppedError
            return self._steps.expect(parameters[starts], *span, None if given is None else given[starts])

        parameters, count = np.ascontiguousarray(parameters), len(self._spans)
        found = workers.map(expect, product(_groups(len(parameters)), self._spans))
        groups = [found[first : first + count] for first in range(0, len(found), count)]
        totals, sums = (np.concatenate([sum(own[k] for own in group) for group in groups]) for k in (0, 1))
        return totals + self._log_jacobian, sums

    def maximised(self, sums: Floats) -> Floats:
        return self._steps.maximise(sums, TRACE)[0]

    def step(self, parameters: Floats, workers: Workers) -> Step:
        totals, sums = self.sums(parameters, workers)
        return Step(np.where(np.isnan(totals), -math.inf, totals), *self._steps.maximise(sums, TRACE))

    def posteriors(self, parameters: Floats, workers: Workers) -> Floats:
        """By start, record and class."""
        parameters = np.ascontiguousarray(parameters)
        found = np.empty((len(parameters), self.rows.records, parameters.shape[1]))

        def fill(task: tuple[slice, tuple[int, int]]) -> None:
            self._steps.expect(parameters[task[0]], *task[1], None, found[task[0]])

        workers.map(fill, product(_groups(len(parameters)), self._spans))
        return found

    def started(self, posteriors: Floats, workers: Workers, prior: float) -> Floats:
        """Parameters that suit these posteriors, with `prior` rows more in each cell of a table."""
        parameters = np.ones((len(posteriors), posteriors.shape[2], self.size))
        for family in (family for family in self.families if not family.arity):
            family.of(parameters)[...] = 0
        has_pieces = any(parent in self.rows.gappy for parent, _ in self.design.edges)
        for _ in range(3 if has_pieces else 1):
            sums = self.sums(parameters, workers, np.ascontiguousarray(posteriors))[1]
            parameters = self._steps.maximise(sums, prior)[0]
        return parameters


def _groups(starts: int) -> list[slice]:
    return [slice(first, first + LANES) for first in range(0, starts, LANES)]


@cache
def _shape(noise: Noise) -> dict[str, float] | None:
    """The kernels' struct."""
    if noise == Noise():
        return None
    points = noise.from_base(np.arange(-4000, 4001) / 1000)
    mode = (points[noise.log_density(points).argmax()] - noise.shift) / noise.stretch
    log_constant = noise.log_constant + math.log(noise.tail / noise.stretch)
    return asdict(noise) | {"log_constant": log_constant, "mode": float(mode)}
