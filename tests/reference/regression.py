"""Scores of continuous and mixed tables by QR in 70 digits, and random tables that are hard for them."""

import math
from collections import defaultdict
from decimal import Decimal, localcontext
from functools import lru_cache

import numpy as np
from reference import scores
from reference.cases import pick
from scipy.special import multigammaln

from fastbn._data.coded import CodedTable


def family_score(data, child, parents, score="ebic", ess=1, penalty=1):
    """Of any Dataset without gaps. -inf for a family that is excluded."""
    weights = np.ones(data.codes.shape[1]) if data.weights is None else data.weights
    counted = weights * ~data.interventions.get(child, np.zeros(len(weights), bool))
    if child in data.lagged or not counted.any():
        return 0.0
    if score == "bge":
        return _bge(data, [*parents, child], counted) - _bge(data, list(parents), counted)
    arity = {name: len(coding.labels) for name, coding in data.codings.items()}
    if child not in data.continuous:
        bins = CodedTable(data.codings, data.codes, counted)
        if score not in ("ebic", "bic", "aic", "hqc"):
            return scores.family_score(bins, child, parents, score, ess)
        parameters = (len(scores.answers_of(data, child)) - 1) * math.prod(
            arity[parent] for parent in parents
        )
        fit = scores.family_score(bins, child, parents, "loglik")
    else:
        discrete = [parent for parent in parents if parent not in data.continuous]
        lines = [parent for parent in parents if parent in data.continuous]
        codes = data.codes[[data.variables.index(parent) for parent in discrete]]
        common = [np.sum(np.bincount(own, counted) > len(lines) + 3 - 1e-9) for own in codes]
        parameters = math.prod(
            max(count, min(arity[v], 2)) for v, count in zip(discrete, common, strict=True)
        )
        parameters *= len(lines) + 2
        fit = _regressions(data, child, lines, codes, counted)
    fit -= scores.edge_price(score, data) * len(parents)
    return fit - penalty * scores.price(score, weights.sum()) * parameters


def _regressions(data, child, lines, codes, counted):
    if lines and counted.sum() < len(lines) + 3 - 1e-9:
        return -math.inf
    groups, total, floor = defaultdict(list), 0.0, precision(data, child)[0]
    for row in np.flatnonzero(counted).tolist():
        groups[codes[:, row].tobytes()].append(row)
    for rows in groups.values():
        n = counted[rows].sum()
        if n >= len(lines) + 3 - 1e-9:
            squares = squared_errors(data, child, lines, tuple(rows)).sum()
            total -= n / 2 * (math.log(2 * math.pi * max(squares / n, floor)) + 1)
            continue
        every = np.flatnonzero(counted)
        squares = squared_errors(data, child, lines, tuple(every.tolist()))
        variance = max(usual := squares.sum() / counted.sum(), floor)
        errors = squares[np.isin(every, rows)].sum() + n * (variance - usual)
        total -= (n * math.log(2 * math.pi * variance) + errors / variance) / 2
    return total


@lru_cache(100)
def precision(data, name):
    """The column's floor, and the variance that rounding can leave."""
    weights = np.ones(data.codes.shape[1]) if data.weights is None else data.weights
    values = data.numbers[name]
    variance = float(np.cov(values, aweights=weights, ddof=0))
    rounding = max(2.0**-102 * np.average(values**2, weights=weights), 1e-28 * variance)
    steps = [step for step in np.diff(np.unique(values[weights > 0])) if step > 3 * math.sqrt(rounding)]
    return max(min(steps, default=1) ** 2 / 12, rounding), rounding


def squared_errors(data, child, lines, rows):
    """Of each row, with its weight. A parent that the others give to within its rounding is dropped."""
    n = len(rows) if data.weights is None else data.weights[list(rows)].sum()
    kept = frozenset(lines)
    while kept:
        shares = {
            v: float((_left(data, v, kept - {v}, rows) ** 2).sum()) / (n * precision(data, v)[1] or 1e-300)
            for v in sorted(kept)
        }
        if min(shares.values()) > 1:
            break
        kept -= {min(shares, key=shares.get)}
    return _left(data, child, kept, rows).astype(float) ** 2


@lru_cache(20_000)
def _left(data, name, others, rows):
    """What these columns and a constant leave of one, by Gram-Schmidt's QR in 70 digits."""
    with localcontext(prec=70):
        if others:
            *rest, last = sorted(others)
            own, taken = (_left(data, v, frozenset(rest), rows) for v in (name, last))
        else:
            weights = np.ones(len(rows)) if data.weights is None else data.weights[list(rows)]
            taken = np.array([Decimal(weight).sqrt() for weight in weights.tolist()])
            own = taken * [Decimal(value) for value in data.numbers[name][list(rows)].tolist()]
        squares = taken @ taken
        is_nothing = others and squares <= Decimal(1e-30 * precision(data, last)[1])
        return own if is_nothing else own - taken * (own @ taken / squares)


def _bge(data, names, weights):
    """The marginal likelihood of these columns, with alpha_mu = 1 and alpha_w = variables + 2."""
    if not (size := len(names)):
        return 0.0
    n, rows = weights.sum(), tuple(np.flatnonzero(weights).tolist())
    centred = np.array([_left(data, name, frozenset(), rows) for name in names])
    with localcontext(prec=70):
        posterior, log_det = centred @ centred.T + np.diag([Decimal("0.5")] * size), 0.0
        while len(posterior):
            log_det += math.log(posterior[0, 0])
            posterior = posterior[1:, 1:] - np.outer(posterior[1:, 0], posterior[0, 1:]) / posterior[0, 0]
    return (
        -size / 2 * (math.log(n + 1) + n * math.log(math.pi))
        + multigammaln((n + 2 + size) / 2, size)
        - multigammaln((2 + size) / 2, size)
        + (2 + size) / 2 * size * math.log(0.5)
        - (n + 2 + size) / 2 * log_det
    )


def random_cells(rng, variables, rows, discrete_share=0.0, hard_share=0.3):
    """Columns named c0, d1... Hard ones are copies, totals, constant in a group, or have a rare state."""
    cells = {}
    for v in range(variables):
        earlier = [cells[name] for name in rng.permutation(list(cells))[: rng.integers(4)]]
        signal = sum(rng.normal(0, 1.5) * (own - own.mean()) / (own.std() or 1) for own in earlier)
        column, is_hard = signal + rng.normal(size=rows), rng.random() < hard_share
        if v and rng.random() < discrete_share:
            shares = [0.5, 1 - 2.5 / rows] if is_hard else pick(rng, [[0.5], [0.3, 0.7]])
            cells[f"d{v}"] = np.searchsorted(np.quantile(column, shares), column)
            continue
        if is_hard and earlier:
            within_group = np.where(earlier[0] > np.median(earlier[0]), 2.5, column)
            column = pick(rng, [earlier[0], sum(earlier), within_group, np.rint(column)]).astype(float)
        cells[f"c{v}"] = column if np.ptp(column) else rng.normal(size=rows)
    return cells


def near_copies(rng, variables, rows, discrete_share=0.0):
    """Columns that others give but for 1e-3 to 1e-10 of their spread, or exactly, and what hangs on that."""
    cells, hidden = {}, [rng.normal(size=rows)]
    for v in rng.permutation(variables):
        earlier = [own for name, own in cells.items() if name[0] == "c"]
        some = [earlier[i] for i in rng.permutation(len(earlier))[: rng.integers(1, 4)]]
        hidden.append(rng.normal(size=rows))
        if earlier and rng.random() < discrete_share:
            cells[f"d{v}"] = np.searchsorted(np.quantile(hidden[-2], [0.5, 1 - 1.5 / rows]), hidden[-2])
        elif some and (kind := rng.random()) < 0.55:
            total = sum(pick(rng, [1, 1, -1]) * own for own in some)
            difference = 10.0 ** -rng.integers(3, 11) * total.std() * (kind > 0.08)
            cells[f"c{v}"] = total + difference * hidden[-1]
        else:
            signal = pick(rng, hidden[:-1]) + sum(own - own.mean() for own in some[1:]) / 2
            offset = pick(rng, [0, 0, 0, 1e3, 1e6, 1e9])
            cells[f"c{v}"] = signal + pick(rng, [0.01, 0.3, 1]) * hidden[-1] + offset
    return {name: own if np.ptp(own) else rng.normal(size=rows) for name, own in cells.items()}


def sparse_gaussian(rng, variables, rows, degree=2):
    """Rows of a random linear network, by name, and its edges."""
    names = [f"x{v:03}" for v in rng.permutation(variables)]
    columns, edges = {}, []
    for place, name in enumerate(names):
        parents = [names[u] for u in np.flatnonzero(rng.random(place) < 2 * degree / variables)]
        column = rng.normal(size=rows)
        column += sum(pick(rng, [-1, 1]) * rng.uniform(0.4, 1) * columns[parent] for parent in parents)
        columns[name] = column / column.std()
        edges += [(parent, name) for parent in parents]
    return dict(sorted(columns.items())), edges
