"""Designs that suit the present classes: the structural step of Pena, Lozano and Larranaga (1999).

Each row is given to the classes in proportion to its posteriors. The usual search then proposes edges on that
table, and each number chooses its form. The likelihood of the observed cells decides among the proposals.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import pairwise, starmap

import numpy as np
from numpy.typing import NDArray

from fastbn._data.coded import CodedTable
from fastbn._data.coding import GAP, GAP_LABEL, Coding
from fastbn._data.columns.rounding import span_around
from fastbn._data.labels import unused_name
from fastbn._graph.constraints import Constraints
from fastbn._graph.cpdag import Edge
from fastbn._graph.dag import DAG
from fastbn._model.classes.design import Design, Form, Rows, rounded
from fastbn._model.em import StoppedError
from fastbn._model.normal import LOG_ROOT_TWO_PI, Floats
from fastbn._runtime.memory import memory_budget
from fastbn._runtime.workers import Workers
from fastbn._scores.definitions import Score
from fastbn._scores.flexible.noise import BEND, BINS, Noise, bin_densities, shapes
from fastbn._scores.flexible.scales import Scale
from fastbn._scores.table import source_of
from fastbn._search.driver import Driver

_DRAWS_A_ROW, _MANY_RECORDS = 4, 50_000  # past which each row is drawn once
_RECORDS_FOR_FORMS = 10_000
_FEWEST_FOR_FORMS = 30  # rows
_POWERS = (0.0, 0.5, -1.0, 0.25, -0.5, 2.0)
_BENDS = (0.02, 0.2)  # the units of an asinh scale, as shares of the column's mean deviation
_SCALES_SHAPED = 4  # the best under normal noise, which are tried with other noise, as the first is
_LIGHTEST_TAIL = 3  # a flatter noise would pass for two classes
_NARROWEST = 1e-3  # of the usual variance, that a group may claim


class Designer:
    """For one table, and one set of posteriors."""

    def __init__(self, rows: Rows, posteriors: Floats, workers: Workers, random: np.random.Generator) -> None:
        self._rows, self._workers, self._random = rows, workers, random
        each = _DRAWS_A_ROW if rows.records < _MANY_RECORDS else 1
        self._unit = max(min(float(rows.weights.mean()), 1) / each, rows.table.rows / 1e9)
        counts = rounded((posteriors * (rows.weights / self._unit)[:, np.newaxis]).ravel(), random)
        self._count = posteriors.shape[1]
        self._records, self._classes = np.divmod(np.flatnonzero(counts), self._count)
        self._counts = counts[counts > 0]
        self._weights: Floats = self._counts.astype(np.float64) * self._unit
        self._some = np.arange(len(self._counts))
        if len(self._some) > _RECORDS_FOR_FORMS:
            self._some = np.sort(random.choice(self._some, _RECORDS_FOR_FORMS, replace=False))

    def designs(self, menu: Callable[[str], Sequence[Scale]]) -> list[Design]:
        """With no edges, with edges that differ by class, and with lines that the classes share."""
        numbers = self._rows.table.numbers
        scales = {name: self._form(name, (), {}, menu(name), True).scale for name in numbers}
        graphs = [(), self._edges(scales, is_shared=False)]
        if len(numbers) > 1 and self._count > 1:
            graphs.append(
                (*(e for e in graphs[1] if e[0] not in numbers), *self._edges(scales, is_shared=True))
            )
        designs = [self._design(edges, scales) for edges in dict.fromkeys(graphs)]
        # A parent's skew passes down a line, where scales of their own would bend it.
        if any(scales.get(parent, Scale()) != Scale() for parent, _ in graphs[-1]):
            designs.append(self._design(graphs[-1], dict.fromkeys(numbers, Scale())))
        return list(dict.fromkeys(designs))

    def _design(self, edges: tuple[Edge, ...], scales: Mapping[str, Scale]) -> Design:
        dag, unknown, forms = DAG(edges, self._rows.table.variables), self._rows.gappy & scales.keys(), {}
        for name, scale in scales.items():
            is_integrated = bool(unknown & {*dag.parents(name)} or (name in unknown and dag.children(name)))
            forms[name] = self._form(name, dag.parents(name), scales, [scale], not is_integrated)
        return Design(edges, forms)

    def _edges(self, scales: Mapping[str, Scale], is_shared: bool) -> tuple[Edge, ...]:
        """The strongest first. Shared lines are sought among the numbers alone, less their classes' means."""
        rows, weights = self._rows, self._weights
        labels = [] if is_shared else list(rows.table.states)
        if len(labels) + len(scales) < 2:
            return ()
        numbers = {name: rows.straightened(name, own).values[self._records] for name, own in scales.items()}
        columns = {name: (rows.table.codings[name], rows.codes[name][self._records]) for name in labels}
        for name, values in numbers.items():
            is_seen = ~np.isnan(values)
            columns[name] = Coding(("all",), "number", ()), np.where(is_seen, 0, GAP).astype(np.uint16)
            if is_shared:
                sums, totals = (
                    np.bincount(self._classes, weights * x) for x in (np.nan_to_num(values), is_seen)
                )
                values -= (sums / np.maximum(totals, 1e-300))[self._classes]
        root, required = unused_name("class", rows.codes), []
        if not is_shared and self._count > 1:
            required = [(root, name) for name in columns]
            columns[root] = Coding(tuple(map(str, range(self._count)))), self._classes.astype(np.uint16)
        table = _with_blanks(columns, numbers, weights)
        limits = Constraints.checked(
            table.variables, required, tiers=[labels, numbers], sinks=list(rows.masses)
        )
        score, workers = Score("ebic", model="linear"), self._workers
        source = source_of(table, score, limits, self._counts, self._unit, workers=workers)
        parents = Driver(source, workers, workers.memory or memory_budget(), 0).quick()
        if workers.stopped:
            raise StoppedError
        losses = {
            (source.names[u], source.names[v]): source.family_score(v, own)
            - source.family_score(v, tuple(other for other in own if other != u))
            for v, own in enumerate(parents)
            for u in own
            if source.names[u] != root
        }
        return tuple(sorted(losses, key=lambda edge: (-losses[edge], edge)))

    def _form(
        self,
        name: str,
        parents: Sequence[str],
        known: Mapping[str, Scale],
        scales: Sequence[Scale],
        may_shape: bool,
    ) -> Form:
        """The best by least squares on the family's complete cases, with one of these `scales`."""
        rows, records = self._rows, self._records[self._some]
        switches = [parent for parent in parents if parent not in known]
        raw = rows.off_mass(name)[records]
        is_whole = np.all(
            [~np.isnan(raw), *(rows.codes[parent][records] != GAP for parent in parents)], axis=0
        )
        records, raw, groups = records[is_whole], raw[is_whole], self._classes[self._some][is_whole]
        weights = self._weights[self._some][is_whole]
        if weights.sum() < min(_FEWEST_FOR_FORMS, rows.table.rows / 2) or np.ptp(raw) == 0:
            return Form(scales[0], is_pooled=not switches)
        weights *= self._counts.sum() / self._counts[self._some].sum()
        for parent in switches:
            groups = groups * len(rows.table.states[parent]) + rows.codes[parent][records]
        order = np.argsort(groups, kind="stable")
        records, raw, groups, weights = records[order], raw[order], groups[order], weights[order]
        lines = [rows.straightened(p, known[p]).values[records] for p in parents if p in known]
        regressors, values = np.reshape(lines, (len(lines), len(raw))), np.array([own(raw) for own in scales])
        jacobians = np.array([np.sum(own.log_slope(raw) * weights) for own in scales])
        configurations = self._count * math.prod(len(rows.table.states[parent]) for parent in switches)
        options = []
        for is_pooled in (False,) if switches else (True, False):
            residuals, costs = _residuals(values, regressors, groups, weights, is_pooled)
            free = self._count + len(lines) + 1 if is_pooled else configurations * (len(lines) + 2)
            fits = jacobians - costs
            for place in sorted({0, *np.argsort(-fits)[:_SCALES_SHAPED].tolist()}):
                scale, own, fit = scales[place], residuals[place], fits[place]
                for noise, density in _noises(own, weights, may_shape and weights.sum() >= _FEWEST_FOR_FORMS):
                    # The best of a menu gains something by chance, so each choice pays twice.
                    form = Form(scale, noise, is_pooled)
                    options.append(
                        (fit + density - rows.price * (free + form.parameters + _choices(form)), form)
                    )
        return max(options, key=lambda option: option[0])[1]


def _choices(form: Form) -> int:
    return (form.scale != Scale()) + (form.noise != Noise())


def _with_blanks(
    columns: Mapping[str, tuple[Coding, NDArray[np.uint16]]], numbers: Mapping[str, Floats], weights: Floats
) -> CodedTable:
    """With gaps as a state: a search then scores each child on the rows where it is seen."""
    codings, codes = {}, np.array([states for _, states in columns.values()])
    for (name, (coding, _)), states in zip(columns.items(), codes, strict=True):
        codings[name] = coding
        if (is_gap := states == GAP).any():
            states[is_gap], codings[name] = (
                len(coding.labels),
                replace(coding, labels=(*coding.labels, GAP_LABEL)),
            )
    return CodedTable(codings, codes, weights, numbers=numbers)


def scales_of(rows: Rows, name: str) -> list[Scale]:
    """The plain one first. The column's own suits all its classes as one, so others are tried too."""
    values, profile = rows.off_mass(name), rows.profiles[name]
    values = values[~np.isnan(values)]
    if rows.table.rows < _FEWEST_FOR_FORMS or (least := values.min()) == (most := values.max()):
        return [Scale()]
    (bottom, top), spread = span_around(least, most), float(np.abs(values - values.mean()).mean())
    low, high = span_around(2 * least - most, 2 * most - least)
    scales = [Scale(), *filter(None, [profile.scale])]
    if least > 0 and most / least < 1e50:
        unit, lowest = math.exp(np.log(values).mean()), 10.0 ** math.floor(math.log10(least / 2))
        scales += [Scale("power", power, 0.0, unit, lowest, high) for power in _POWERS]
    centres = dict.fromkeys([bottom, top, *[0.0] * bool(least <= 0 <= most)])
    units = dict.fromkeys(max(share * spread, profile.grain) for share in _BENDS)
    return scales + [Scale("asinh", 1.0, centre, unit, low, high) for centre in centres for unit in units]


def _residuals(
    values: Floats, regressors: Floats, groups: NDArray[np.intp], weights: Floats, is_pooled: bool
) -> tuple[Floats, Floats]:
    """For each row of `values`, in rising `groups`: its residuals over their spread, and its summed log."""

    def left(own: Floats, given: Floats, shares: Floats) -> Floats:
        if len(given):
            root = np.sqrt(shares)
            own = own - np.linalg.lstsq((given * root).T, (own * root).T)[0].T @ given
        return own

    def variances(own: Floats, shares: Floats) -> Floats:
        return np.asarray(own**2 @ shares / shares.sum())[:, np.newaxis]

    ends = [0, *(1 + np.flatnonzero(np.diff(groups))), len(groups)]
    parts = list(starmap(slice, pairwise(ends)))
    members = np.vstack([values, regressors])
    for part in parts:
        members[:, part] -= (members[:, part] @ weights[part] / weights[part].sum())[:, np.newaxis]
    centred, given = members[: len(values)], members[len(values) :]
    residuals = left(centred, given, weights).copy()
    usual = np.maximum(variances(residuals, weights), 1e-12 * values.var(axis=1, keepdims=True) + 1e-300)
    costs = np.zeros(len(values))
    for part in [slice(None)] if is_pooled else parts:
        variance = usual
        if not is_pooled and weights[part].sum() >= len(given) + 3:
            residuals[:, part] = own = left(centred[:, part], given[:, part], weights[part])
            variance = np.maximum(variances(own, weights[part]), _NARROWEST * usual)
        residuals[:, part] /= np.sqrt(variance)
        costs += np.log(variance[:, 0]) * weights[part].sum() / 2
    return residuals, costs


def _noises(residuals: Floats, weights: Floats, may_shape: bool) -> list[tuple[Noise, float]]:
    """Normal noise, and the best other shape: each with its log-likelihood."""
    rows, size = float(weights.sum()), float(np.abs(residuals) @ weights / weights.sum())
    found = [(Noise(), float(-np.sum(residuals**2 * weights) / 2 - rows * LOG_ROOT_TWO_PI))]
    if may_shape and size > 1e-3:
        places = (residuals / (BEND * size + np.abs(residuals)) + 1) * (BINS / 2)
        menu, densities = _menu()
        totals = np.einsum("sb,b->s", densities, np.bincount(places.astype(np.intp), weights, BINS)[:BINS])
        found.append((menu[totals.argmax()], float(totals.max()) - rows * math.log(size)))
    return found


@cache
def _menu() -> tuple[list[Noise], Floats]:
    """Shapes, and their log densities in each bin."""
    kept = [pair for pair in zip(shapes(), bin_densities(), strict=True) if pair[0].tail < _LIGHTEST_TAIL]
    kept += [(replace(s, skew=-s.skew, shift=-s.shift), row[::-1]) for s, row in kept if s.skew]
    return [shape for shape, _ in kept], np.array([row for _, row in kept])
