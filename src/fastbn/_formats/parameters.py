"""Regressions, and what each family was estimated from, as our JSON holds them: each array as a flat list."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fastbn._formats.draft import MAX_PARENTS
from fastbn._formats.scanner import Damage, quoted
from fastbn._graph.dag import DAG
from fastbn._model.model import Counts, Model
from fastbn._model.regression import Floats, Moments, Regression
from fastbn._runtime.errors import InputError, suggestion

_ALIKE = 1e-6


def stored_parameters(model: Model, node: str) -> dict[str, Any]:
    """The keys of a node's entry, other than its table."""
    stored: dict[str, Any] = {}
    if line := model.regressions.get(node):
        stored["regression"] = {key: _flat(getattr(line, key)) for key in ("intercept", "weights", "sd")}
    counts = model.counts.get(node)
    if isinstance(counts, Counts):
        stored["counts"] = {"ess": counts.ess, "cells": _flat(counts.cells)}
    elif counts is not None:
        sums = {key: _flat(getattr(counts, key)) for key in ("rows", "means", "scatter")}
        stored["counts"] = {"floor": counts.floor, **sums}
    return stored


def with_parameters(model: Model, entries: Mapping[str, tuple[dict[str, Any], int]]) -> Model:
    """From each node's entry and line. In `model`, the continuous nodes are roots with a table.

    Counts that do not give their node's parameters, as after an edit by hand, are left out.
    """
    continuous = {node for node, (entry, _) in entries.items() if "regression" in entry}
    families = {node: _Family(model, continuous, entry, line) for node, (entry, line) in entries.items()}
    regressions = {node: families[node].regression() for node in entries if node in continuous}
    tables = {node: table for node, table in model.tables.items() if node not in continuous}
    counts: dict[str, Counts | Moments] = {}
    with np.errstate(all="ignore"):
        for node in (node for node, (entry, _) in entries.items() if "counts" in entry):
            if node in tables:
                if _alike((cells := families[node].counts()).table(), tables[node], 1):
                    counts[node] = cells
            elif _gives(moments := families[node].moments(), regressions[node]):
                counts[node] = moments
    try:
        dag = DAG([(parent, node) for node in entries for parent in entries[node][0]["parents"]], entries)
    except InputError as error:
        raise Damage(
            max(entries[node][1] for node in continuous), str(error).replace("The", "the", 1)
        ) from None
    return replace(model, dag=dag, tables=tables, regressions=regressions, counts=counts)


def is_number(value: object) -> bool:
    return type(value) is float or (type(value) is int and value.bit_length() < 64)


class _Family:
    """One node's entry. A file may list the parents in any order, but a model's axes are in that of names."""

    def __init__(self, model: Model, continuous: set[str], entry: dict[str, Any], line: int) -> None:
        self._entry, self._line, self._name = entry, line, entry["name"]
        self._coding, parents = model.codings[self._name], entry["parents"]
        for parent in parents:
            if parent not in model.codings:
                raise Damage(
                    line, f"there is no variable {quoted(parent)}.{suggestion(parent, model.codings)}"
                )
        if len({*parents, self._name}) <= len(parents):
            raise Damage(line, f"the family of {quoted(self._name)} names a variable twice.")
        self._numbers = [p for p in parents if p in continuous] if self._name in continuous else []
        self._switches = [p for p in parents if p not in continuous] if self._name in continuous else parents
        if len(self._switches) + (self._name in continuous) > MAX_PARENTS:
            raise Damage(line, f"{quoted(self._name)} has too many discrete parents.")
        self._shape = [len(model.codings[parent].labels) for parent in self._switches]

    def regression(self) -> Regression:
        if self._coding.kind != "number" or len(self._coding.labels) != len(self._coding.cuts or ()) + 1:
            raise Damage(
                self._line, f'the "coding" of {quoted(self._name)} must be bins of numbers, with no gap.'
            )
        sd = self._array("regression", "sd", least=1e-300)
        weights = self._array("regression", "weights", [len(self._numbers)])[..., _by_name(self._numbers)]
        parents = tuple(sorted(self._switches)), tuple(sorted(self._numbers))
        return Regression(*parents, self._array("regression", "intercept"), weights, sd)

    def counts(self) -> Counts:
        return Counts(self._array("counts", "cells", [len(self._coding.labels)], 0), self._amount("ess"))

    def moments(self) -> Moments:
        order = [*_by_name(self._numbers), len(self._numbers)]
        means = self._array("counts", "means", [len(order)])[..., order]
        scatter = self._array("counts", "scatter", [len(order)] * 2)[..., order][..., order, :]
        return Moments(self._array("counts", "rows", least=0), means, scatter, self._amount("floor"))

    def _array(self, section: str, key: str, last: Sequence[int] = (), least: float = -math.inf) -> Floats:
        """With an axis for each discrete parent, and then the `last` ones."""
        shape = [*self._shape, *last]
        values = self._entry[section].get(key) if isinstance(self._entry[section], dict) else None
        if isinstance(values, list) and len(values) == math.prod(shape) and all(map(is_number, values)):
            array = np.array(values, dtype=np.float64).reshape(shape)
            if np.all(np.isfinite(array) & (array >= least)):
                return array.transpose(
                    [*_by_name(self._switches), *range(len(self._shape), len(shape))]
                ).copy()
        bound = "" if least < 0 else ", all above 0" if least else ", none below 0"
        needed = f"a list of {math.prod(shape):,} finite numbers{bound}"
        raise Damage(self._line, f'in the "{section}" of {quoted(self._name)}, "{key}" must be {needed}.')

    def _amount(self, key: str) -> float:
        value = self._entry["counts"].get(key)
        if not (is_number(value) and 0 <= value < math.inf):
            raise Damage(
                self._line, f'the "counts" of {quoted(self._name)} need "{key}", a number of 0 or more.'
            )
        return float(value)


def _by_name(names: Sequence[str]) -> list[int]:
    return sorted(range(len(names)), key=names.__getitem__)


def _flat(array: Floats) -> list[float]:
    """Whole numbers, as most counts are, lose their decimal point."""
    is_whole = np.all((array == np.floor(array)) & ~np.signbit(array) & (array < 2**53))
    return [*(array.astype(np.int64) if is_whole else array).ravel().tolist()]


def _gives(moments: Moments, line: Regression) -> bool:
    try:
        fitted = moments.regression(line.discrete_parents, line.continuous_parents)
    except np.linalg.LinAlgError:
        return False
    sizes = abs(line.weights).max(initial=0)
    return (
        _alike(fitted.sd, line.sd, 0)
        and _alike(fitted.intercept, line.intercept, line.sd)
        and _alike(fitted.weights, line.weights, sizes)
    )


def _alike(first: Floats, second: Floats, scale: Floats | float) -> bool:
    return bool(np.all(abs(first - second) <= _ALIKE * (abs(second) + scale)))
