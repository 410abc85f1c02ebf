"""From the search's solutions to what a user is told."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fastbn._analysis.classes.clustering import ClassCount, ClassCounts, Clustering
from fastbn._data.coded import CodedTable
from fastbn._data.coding import GAP
from fastbn._data.columns.rounding import FEWEST_ROWS
from fastbn._data.labels import unused_name
from fastbn._model.classes.counts import CountSearch
from fastbn._model.classes.design import Rows
from fastbn._model.classes.fitting import Fitter, Solution
from fastbn._model.classes.mixture import Mixture
from fastbn._model.classes.network import model_of
from fastbn._model.normal import Floats
from fastbn._network import Network
from fastbn._runtime.errors import LimitError
from fastbn._runtime.wording import amount, counted, listed, named, quoted
from fastbn._runtime.workers import Workers

_TINY_SHARE, _TINY_ROWS = 0.02, 10
_MOST_COMPLETIONS = 100_000  # of a row that the fit did not see


def summarised(
    search: CountSearch,
    counts: Sequence[int] | None,
    table: CodedTable,
    every: CodedTable,
    threads: int | None,
    settings: Mapping[str, Any],
    notes: Sequence[str],
) -> Clustering:
    """It has workers of its own, since those of the search may have been stopped."""
    root = unused_name("class", table.codings)
    with Workers(threads) as workers:
        fitter = search.fitter.with_workers(workers)
        best, sums = fitter.settled(search.best if search.found else fitter.guess((counts or [1])[0]))
        tried = {count: own for count, own in search.found.items() if own.rows is best.rows} | {
            best.classes: best
        }
        comparison = ClassCounts(tuple(_row(fitter, tried[count]) for count in sorted(tried)))
        model = model_of(fitter.mixture(best.rows, best.design), best.parameters, sums, root)
        profiles = tuple(_profiles(best.rows, table.variables, fitter.posteriors(best)))
        fitter.mixture.cache_clear()
        probabilities = _posteriors(best, every, workers)
    notes = (*table.notes, *notes, *_doubts(best, root))
    row = next(row for row in comparison if row.classes == best.classes)
    learned = {"score_name": "bic", "score": row.bic, **settings, "rows": table.rows, "notes": list(notes)}
    learned["hidden"] = {root: best.classes}
    model = replace(
        model.of({root: model.codings[root], **table.codings}, model.nodes.values()),
        learned=learned,
        undecided=tuple(edge for edge in model.dag.cpdag().undirected if root not in edge),
        missing=table.missing,
        is_flexible=bool(table.numbers and settings["within"]) or bool(best.rows.masses),
    )
    profiles = ((root, "share", tuple(best.shares.tolist())), *profiles)
    labels = probabilities.argmax(axis=1) + 1
    return Clustering(
        best.classes, Network(model), labels, probabilities, best.log_likelihood, comparison, notes, profiles
    )


def _posteriors(best: Solution, table: CodedTable, workers: Workers) -> Floats:
    mixture = Mixture(Rows(table.select(best.rows.table.variables), best.rows), best.design)
    if mixture.dearest_piece > _MOST_COMPLETIONS:
        raise LimitError("A row of weight 0 has too many gaps among related columns. Leave such rows out.")
    return np.asarray(mixture.posteriors(best.parameters[np.newaxis], workers)[0])


def _row(fitter: Fitter, solution: Solution) -> ClassCount:
    """The entropy is the relative one of Ramaswamy et al. (1993)."""
    count, entropy = solution.classes, 1.0
    if count > 1:
        chances = fitter.posteriors(solution)
        doubt = np.average(-np.sum(chances * np.log(chances), axis=1), weights=solution.rows.weights)
        entropy = min(max(1 - float(doubt) / math.log(count), 0.0), 1.0)
    smallest = float(solution.shares.min())
    return ClassCount(
        count, solution.log_likelihood, solution.free, solution.bic, entropy, smallest, solution.replicated
    )


def _profiles(
    rows: Rows, names: Sequence[str], probabilities: Floats
) -> Iterator[tuple[str, str, tuple[float, ...]]]:
    """Of the cells that were seen. The mean of under three rows would give them away, and is NaN."""
    weights = np.ascontiguousarray(probabilities.T) * rows.weights
    for name in names:
        if name in rows.table.states:
            labels = rows.table.states[name]
            states = np.minimum(rows.codes[name], len(labels)).astype(np.intp)
            counts = np.array([np.bincount(states, own, len(labels))[: len(labels)] for own in weights])
            shares = (counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-300)).T.tolist()
            yield from ((name, label, tuple(own)) for label, own in zip(labels, shares, strict=True))
            continue
        is_seen = rows.codes[name] != GAP
        values, seen = rows.table.numbers[name][is_seen], weights[:, is_seen]
        totals = np.where((totals := seen.sum(axis=1)) > FEWEST_ROWS - 1e-6, totals, math.nan)
        means = np.sum(seen * values, axis=1) / totals
        spreads = np.sqrt(np.sum(seen * (values - means[:, np.newaxis]) ** 2, axis=1) / totals)
        yield from ((name, "mean", tuple(means.tolist())), (name, "sd", tuple(spreads.tolist())))


def _doubts(best: Solution, root: str) -> Iterator[str]:
    table = best.rows.table
    if root != "class":
        yield f'The table has a column "class", so the root of the network is {quoted(root)}.'
    if best.classes > 1 and best.replicated == 1:
        yield "The best log-likelihood was reached only once, so a better one may exist. Raise starts."
    is_tiny = best.shares < max(_TINY_SHARE, _TINY_ROWS / table.rows)
    if best.classes > 1 and (tiny := [str(k) for k in np.flatnonzero(is_tiny) + 1]):
        size = (
            f"{best.shares.min():.1%} of the rows, or about {amount(round(best.shares.min() * table.rows))}"
        )
        which = (
            f"Class {tiny[0]} is tiny: it has"
            if len(tiny) == 1
            else f"Classes {listed(tiny)} are tiny: the last has"
        )
        yield f"{which} {size}. Such a class may be a few odd rows, and its profile is uncertain."
    patterns = math.inf if table.numbers else math.prod(map(len, table.states.values())) - 1
    if best.free > min(patterns, table.rows):
        yield (
            f"The model has {counted(best.free, 'parameter')}, but the table can identify at most "
            f"{math.floor(min(patterns, table.rows)):,}, so others fit it as well. Try fewer classes."
        )
    if held := [name for name, form in best.design.forms.items() if form.floor]:
        yield (
            f"A class would have collapsed onto equal values of {named(held)}. "
            "Its spread there is held at about half the usual one."
        )
