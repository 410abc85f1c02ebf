"""Bucket elimination (Dechter 1999) over factors that differ from row to row, as densities do.

A factor is a sorted tuple of discrete variables, its scope, and an array of logs with one axis for the rows
and then one for each of those. Any axis may have the length 1, to be broadcast.
"""

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from fastbn._model.nodes.table import draw_states
from fastbn._model.nodes.values import States
from fastbn._model.normal import Floats

Scope = tuple[str, ...]
Factor = tuple[Scope, Floats]


def elimination_order(
    scopes: Iterable[Scope], arities: Mapping[str, int], most_cells: float
) -> tuple[list[str], float]:
    """Always the variable whose bucket is smallest, and the cells of all buckets: inf past `most_cells`."""
    cliques: dict[str, set[str]] = {}
    for scope in scopes:
        for variable in scope:
            cliques.setdefault(variable, set()).update(scope)

    def size(variable: str) -> int:
        return math.prod(max(arities[member], 2) for member in cliques[variable])

    sizes = {variable: size(variable) for variable in sorted(cliques)}
    order, cells = [], 0
    while sizes:
        order.append(variable := min(sizes, key=sizes.__getitem__))
        cells += sizes.pop(variable)
        if cells > most_cells:
            return [], math.inf
        for neighbour in (rest := cliques.pop(variable) - {variable}):
            cliques[neighbour] = (cliques[neighbour] | rest) - {variable}
            sizes[neighbour] = size(neighbour)
    return order, cells


def spread(array: Floats, scope: Scope, wider: Scope) -> Floats:
    """With an axis of length 1 for each variable that only `wider` has."""
    return np.expand_dims(array, [axis for axis, name in enumerate(wider, 1) if name not in scope])


def sliced(array: Floats, members: Sequence[str], scope: Scope, states: Mapping[str, States]) -> Floats:
    """An array whose first axes are the `members`, over the rows and `scope`. The others have `states`."""
    index: list[States] = [np.zeros((1,) * (len(scope) + 1), dtype=np.intp)]
    for member, arity in zip(members, array.shape, strict=False):
        shape = [1] * (len(scope) + 1)
        shape[scope.index(member) + 1 if member in scope else 0] = -1
        index.append((np.arange(arity) if member in scope else states[member]).reshape(shape))
    chosen: Floats = array[np.newaxis][tuple(index)]
    return chosen


class Buckets:
    """The factors' normalised product, as each variable's distribution given those eliminated after it."""

    def __init__(self, factors: Iterable[Factor], order: Sequence[str], rows: int) -> None:
        self.log_totals = np.zeros(rows)
        self._place = {variable: place for place, variable in enumerate(order)}
        self._conditionals: dict[str, Factor] = {}
        self._beliefs: dict[str, Floats] = {}
        waiting: dict[str, list[Factor]] = {variable: [] for variable in order}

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

    def draw(self, count: int, rng: np.random.Generator) -> dict[str, States]:
        """Rows × `count` joint draws. All rows use the same random numbers, so none depends on another."""
        states: dict[str, States] = {}
        for variable, (clique, conditional) in reversed(self._conditionals.items()):
            given = [row_index(conditional), *(states[name] for name in _without(clique, variable))]
            chances = np.moveaxis(conditional, clique.index(variable) + 1, -1)
            states[variable] = draw_states(chances, given, rng.random((1, count)))
        return states

    def _home(self, scope: Scope) -> str:
        return min(scope, key=self._place.__getitem__)


def row_index(array: Floats) -> States:
    """Indexes the first axis against draws that are rows × samples."""
    return np.arange(len(array))[:, np.newaxis]


def _without(scope: Scope, variable: str) -> Scope:
    return tuple(name for name in scope if name != variable)
