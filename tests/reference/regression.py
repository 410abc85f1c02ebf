"""Scores of continuous and mixed tables by plain least squares, and random tables that are hard for them."""

import math
from collections import defaultdict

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
        parameters = math.prod(arity[parent] for parent in discrete) * (len(parents) - len(discrete) + 2)
        fit = _regressions(data, child, parents, weights, counted)
    fit -= scores.edge_price(score, data) * len(parents)
    return fit - penalty * scores.price(score, weights.sum()) * parameters


def _regressions(data, child, parents, weights, counted):
    values = data.numbers[child]
    floor = max(np.diff(np.unique(values)).min() ** 2 / 12, 1e-9 * np.cov(values, aweights=weights, ddof=0))
    lines = [data.numbers[parent] for parent in parents if parent in data.continuous]
    codes = data.codes[[data.variables.index(parent) for parent in parents if parent not in data.continuous]]
    groups, total = defaultdict(list), 0.0
    for row in np.flatnonzero(counted):
        groups[codes[:, row].tobytes()].append(row)
    for rows in groups.values():
        n, root = counted[rows].sum(), np.sqrt(counted[rows])
        if n < len(lines) + 3 - 1e-9:
            return -math.inf
        columns = [(line[rows] - line[rows[0]]) / line.std() for line in lines]
        design, wanted = np.transpose([np.ones(len(rows)), *columns]) * root[:, None], values[rows] * root
        residuals = wanted - design @ np.linalg.lstsq(design, wanted, rcond=1e-9)[0]
        total -= n / 2 * (math.log(2 * math.pi * max(residuals @ residuals / n, floor)) + 1)
    return total


def _bge(data, names, weights):
    """The marginal likelihood of these columns, with alpha_mu = 1 and alpha_w = variables + 2."""
    if not (size := len(names)):
        return 0.0
    n, columns = weights.sum(), np.array([data.numbers[name] for name in names])
    centred = columns - np.average(columns, axis=1, weights=weights)[:, None]
    posterior = np.eye(size) / 2 + (centred * weights) @ centred.T
    return (
        -size / 2 * (math.log(n + 1) + n * math.log(math.pi))
        + multigammaln((n + 2 + size) / 2, size)
        - multigammaln((2 + size) / 2, size)
        + (2 + size) / 2 * size * math.log(0.5)
        - (n + 2 + size) / 2 * np.linalg.slogdet(posterior)[1]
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
