"""Bucket elimination (Dechter 1999) over factors that differ from row to row, as densities do.

A factor is a sorted tuple of discrete variables, its scope, and an array of logs with one axis for the rows
and then one for each of those. Any axis may have the length 1, to be broadcast.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np

from fastbn._data.coding import Coding
from fastbn._model.inference.discrete.elimination import elimination_order
from fastbn._model.nodes.table import draw_states
from fastbn._model.nodes.values import States, Values
from fastbn._model.normal import Floats

Scope = tuple[str, ...]
Logs = tuple[Scope, Floats]


def bucket_order(
    scopes: Sequence[Collection[str]],
    codings: Mapping[str, Coding],
    most_cells: float,
    last: Sequence[str] = (),
) -> tuple[list[str], float]:
    """The compiled engine's order, ending on the `last` variables; and its cells, inf past `most_cells`."""
    names = [*last, *sorted({name for scope in scopes for name in scope}.difference(last))]
    places = {name: place for place, name in enumerate(names)}
    arities = [max(len(codings[name].labels), 2) for name in names]  # an array has only so many axes
    numbers, cells = elimination_order(
        arities, [[*map(places.__getitem__, s)] for s in scopes], len(last), most_cells
    )
    order = [names[number] for number in numbers]
    if not last or cells == math.inf:
        return order, cells
    turns, waiting = (
        {name: turn for turn, name in enumerate(order)},
        defaultdict[int, list[Collection[str]]](list),
    )

    def deliver(scope: Collection[str]) -> None:
        waiting[min((turns.get(name, len(order)) for name in scope), default=len(order))].append(scope)

    for scope in scopes:
        deliver(scope)
    for turn, name in enumerate(order):
        deliver({member for scope in waiting.pop(turn) for member in scope} - {name})
    rest, more = bucket_order(waiting[len(order)], codings, most_cells)
    return order + rest, cells + more


def spread(array: Floats, scope: Scope, wider: Scope) -> Floats:
    """With an axis of length 1 for each variable that only `wider` has."""
    return np.expand_dims(array, [axis for axis, name in enumerate(wider, 1) if name not in scope])


def over(known: Values, members: Iterable[str], scope: Scope) -> Values:
    """The `known` members along the rows, and the states of each variable of the scope along its own axis."""
    values = known.take(filter(known.states.__contains__, members), (slice(None), *[np.newaxis] * len(scope)))
    for axis, (name, arity) in enumerate(zip(scope, known.shape(scope), strict=True)):
        values.states[name] = np.arange(arity).reshape(1, *[1] * axis, -1, *[1] * (len(scope) - axis - 1))
    return values


class Buckets:
    """The factors' normalised product, as each variable's distribution given those eliminated after it.

    A `maximised` variable has all its probability on its likeliest state.
    """

    def __init__(
        self, factors: Iterable[Logs], order: Sequence[str], rows: int, maximised: Iterable[str] = ()
    ) -> None:
        best = set(maximised)
        self.log_totals = np.zeros(rows)
        self._place = {variable: place for place, variable in enumerate(order)}
        self._conditionals: dict[str, Logs] = {}
        self._beliefs: dict[str, Floats] = {}
        waiting: dict[str, list[Logs]] = {variable: [] for variable in order}

        def deliver(scope: Scope, logs: Floats) -> None:
            if scope:
                waiting[self._home(scope)].append((scope, logs))
            else:
                self.log_totals += logs

        for factor in factors:
            deliver(*factor)
        for variable in order:
            bucket = waiting.pop(variable)
            clique = tuple(sorted({member for scope, _ in bucket for member in scope}))
            logs = sum((spread(logs, scope, clique) for scope, logs in bucket), np.zeros(()))
            axis = clique.index(variable) + 1
            peak = logs.max(axis, keepdims=True)
            chances = np.exp(logs - np.where(peak > -math.inf, peak, 0))
            if variable in best:
                chances *= (chances == 1) & (np.cumsum(chances == 1, axis) == 1)
            total = np.maximum(chances.sum(axis, keepdims=True), 1)  # it is less only where it is 0
            self._conditionals[variable] = clique, chances / total
            deliver(_without(clique, variable), (peak + np.log(total)).squeeze(axis))

    def marginal(self, scope: Scope) -> Floats:
        """The joint distribution of variables that share a factor. An impossible row's means nothing."""
        if not scope:
            return np.ones(1)
        path, rest = [], scope
        while rest and (home := self._home(rest)) not in self._beliefs:
            path.append(home)
            rest = _without(self._conditionals[home][0], home)
        for variable in reversed(path):
            clique, conditional = self._conditionals[variable]
            rest = _without(clique, variable)
            self._beliefs[variable] = conditional * spread(self.marginal(rest), rest, clique)
        home = self._home(scope)
        others = (axis for axis, name in enumerate(self._conditionals[home][0], 1) if name not in scope)
        summed: Floats = self._beliefs[home].sum(tuple(others))
        return summed

    def draw(self, shape: tuple[int, int], rng: np.random.Generator) -> dict[str, States]:
        """Joint draws, as rows × samples, from random numbers of this shape."""
        states: dict[str, States] = {}
        for variable, (clique, conditional) in reversed(self._conditionals.items()):
            given = [row_index(conditional), *(states[name] for name in _without(clique, variable))]
            chances = np.moveaxis(conditional, clique.index(variable) + 1, -1)
            states[variable] = draw_states(chances, given, rng.random(shape))
        return states

    def _home(self, scope: Scope) -> str:
        return min(scope, key=self._place.__getitem__)


def row_index(array: Floats) -> States:
    """Indexes the first axis against draws that are rows × samples."""
    return np.arange(len(array))[:, np.newaxis]


def _without(scope: Scope, variable: str) -> Scope:
    return tuple(name for name in scope if name != variable)
