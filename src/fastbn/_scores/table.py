"""From a coded table to its source of family scores."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from fastbn._data.coded import CodedTable
from fastbn._graph.constraints import Constraints
from fastbn._runtime.errors import InputError
from fastbn._runtime.wording import named, quoted
from fastbn._runtime.workers import Workers
from fastbn._scores.choices import Parents
from fastbn._scores.combined import CombinedSource, Part
from fastbn._scores.counting.counter import Counter, _whole_counts
from fastbn._scores.counting.source import CountSource
from fastbn._scores.definitions import Score
from fastbn._scores.flexible.sample import OutOfTime, Sample
from fastbn._scores.flexible.source import FlexibleSource
from fastbn._scores.gaussian.source import GaussianSource
from fastbn._scores.gaussian.statistics import statistics_of
from fastbn._scores.source import Source, TableSource

_COLUMNS_A_NUMBER = 12


def source_of(
    data: CodedTable,
    score: Score,
    constraints: Constraints,
    counts: NDArray[np.int64] | None = None,
    unit: float = 1.0,
    aliases: Mapping[str, str] | None = None,
    workers: Workers | None = None,
) -> TableSource:
    """`data` has no gaps.

    `counts` stand in for its weights, in multiples of `unit`. `aliases` stand in for its names wherever
    those would break a tie.

    A row in which a variable was set counts for every family but that variable's own: Cooper and Yoo, "Causal
    discovery from a mixture of experimental and observational data" (UAI 1999).
    """
    if score.definition.is_bayesian and _flexible_children(data, replace(score, model="linear")):
        raise InputError(
            f'{score.title} needs every number, and some are blank. Use the score "ebic", or missing="drop".'
        )
    if counts is None:
        check_weights(data)
    if not (data.numbers or data.interventions or data.lagged):
        return CountSource(Counter(data, score, counts, unit, aliases), constraints)
    score.check_takes("discrete" if not data.numbers else "mixed" if data.states else "continuous")
    if score.definition.is_bayesian and _flexible_children(data, replace(score, model="linear")):
        raise InputError(
            f'{score.title} needs every number, and some are blank. Use the score "ebic", or missing="drop".'
        )
    if counts is None:
        counts, unit = _whole_counts(data)
    score = replace(score, rows=max(int(counts.sum()) * unit, 1), nodes=data.node_count)
    # Counter's own order. Where nothing is counted the bins play no part, so their number must not either.
    arities = {name: len(coding.labels) if data.states else 0 for name, coding in data.codings.items()}
    names = tuple(sorted(data.variables, key=lambda name: (arities[name], (aliases or {}).get(name, name))))
    given, regimes = given_variables(data), {name: own[0] for own in set_together(data) for name in own}
    flexible, linear = _flexible_children(data, score), replace(score, model="linear")
    groups: dict[tuple[str | None, bool], list[int]] = {}
    for v, name in enumerate(names):
        if name not in given and name not in flexible:
            groups.setdefault((regimes.get(name), name in data.numbers), []).append(v)
    parts = []
    if flexible:
        children = [v for v, name in enumerate(names) if name in flexible and name not in given]
        may_stop = not _flexible_children(data, linear)
        try:
            sample = Sample(data, names, children, counts.astype(np.float64) * unit, score, workers, may_stop)
        except OutOfTime:
            stand_in = source_of(data, linear, constraints, counts, unit, aliases, workers)
            stand_in.stands_in = True
            return stand_in
        found = FlexibleSource(names, sample, score.title, constraints)
        _check_required(found, found.children)
        parts += [Part(found, found.children)] if found.children else []
    for (regime, is_continuous), children in groups.items():
        own = counts if regime is None else counts * ~data.interventions[regime]
        if not own.any():  # a resample may hold no row in which these were left alone
            continue
        source: TableSource
        if is_continuous:
            statistics = statistics_of(data, names, own.astype(np.float64) * unit, score, workers)
            source = GaussianSource(names, statistics, score.title, constraints, children)
            _check_required(source, children)
        else:
            source = CountSource(Counter(data, score, own, unit, aliases), constraints)
        parts.append(Part(source, children))
    is_whole = len(parts) == 1 and len(parts[0].children) == len(names)
    source = parts[0].source if is_whole else CombinedSource(names, score.title, constraints, parts)
    if flexible and not (data.states or data.unlike_lines) and sample.rows > len(names) + 3:
        source.sketch = lambda own: source_of(
            sample.straightened(data), linear, constraints, counts, unit, aliases, own
        )
    return source


def source_bytes(data: CodedTable, score: Score) -> int:
    """Every pair of variables has a byte for whether it may be an edge, and continuous ones a covariance.

    In place of those, the flexible model has the columns of each number's curves.
    """
    numbers = len(data.continuous)
    cells = _COLUMNS_A_NUMBER * data.codes.shape[1] if score.model == "flexible" else numbers
    return len(data.variables) ** 2 + 8 * numbers * cells


def _flexible_children(data: CodedTable, score: Score) -> set[str]:
    """The flexible kernels also serve the linear model's numbers, where lines alone will not do."""
    if score.model == "flexible":
        return set(data.variables if data.numbers else ())
    is_plain = not data.unlike_lines and not (data.wandering and score.definition.prices_edges)
    return set(
        () if is_plain and not any(np.isnan(own).any() for own in data.numbers.values()) else data.numbers
    )


def _check_required(source: TableSource, children: Sequence[int]) -> None:
    for child in children:
        if source.family_score(child, parents := source.start[child]) == -math.inf:
            raise excluded_family(source, child, parents)


def excluded_family(source: Source, child: int, parents: Parents) -> InputError:
    name = quoted(source.names[child])
    return InputError(
        f"{name} cannot have the parents {named(source.names[parent] for parent in parents)}: a line needs 3 "
        f"rows more than it has continuous parents, and {name} has too few in which it is seen and was "
        f"not set. Give it fewer parents, or leave {name} out of continuous."
    )


def check_weights(data: CodedTable) -> None:
    """Shares would pass for a table of one row, in which no edge can pay its way."""
    if data.weights is not None and data.rows < (3 if data.numbers else 1.01) <= np.count_nonzero(
        data.weights
    ):
        raise InputError(
            f"The weights add up to {data.rows:g}, but they count rows. If they are shares, multiply them by "
            "the number of rows."
        )


def given_variables(data: CodedTable) -> set[str]:
    """Those that no row can explain, being lagged or always set. They have no parents, and score 0."""
    return {*data.lagged, *(name for name, is_set in data.interventions.items() if is_set.all())}


def set_together(data: CodedTable) -> list[list[str]]:
    """The variables that experiments set, in groups that were set in the same rows."""
    groups: dict[bytes, list[str]] = {}
    for name, is_set in sorted(data.interventions.items()):
        if is_set.any():
            groups.setdefault(is_set.tobytes(), []).append(name)
    return list(groups.values())


def gaussian_parts(source: Source) -> list[GaussianSource]:
    parts = [part.source for part in source.parts] if isinstance(source, CombinedSource) else [source]
    return [part for part in parts if isinstance(part, GaussianSource)]
