"""Family scores of a Dataset, from counts in a dict and the formulas as the papers print them."""

import math
from collections import Counter
from functools import cache

import numpy as np


@cache
def regret(n, r):
    """The log of the sum over k of n! / (n - k)! / n^k * C(r + k - 2, k), with no term left out."""
    if n != int(n):
        return (1 - n % 1) * regret(int(n), r) + n % 1 * regret(int(n) + 1, r)
    if n == 0 or r == 1:
        return 0.0
    k = np.arange(1, n + 1)
    logs = np.append(0, np.cumsum(np.log((n - k + 1) / n * (float(r) + k - 2) / k), dtype=np.longdouble))
    return float(logs.max() + np.log(np.exp(logs - logs.max()).sum()))


def answers_of(data, child):
    """A gap is no answer, but in a column of one label."""
    labels = data.codings[child].labels
    return labels if len(labels) < 3 else [label for label in labels if label != "(missing)"]


def family_score(data, child, parents, score="ebic", ess=1):
    rows = [data.codes[data.variables.index(name)].tolist() for name in (*parents, child)]
    weights = [1] * len(rows[0]) if data.weights is None else data.weights.tolist()
    cells, given, states = Counter(), Counter(), data.states
    answers = answers_of(data, child)
    for row, weight in zip(zip(*rows, strict=True), weights, strict=True):
        if weight and states[child][row[-1]] in answers:
            cells[row] += weight
            given[row[:-1]] += weight
    total = math.fsum(weights)
    r, q = len(answers), math.prod(len(states[parent]) for parent in parents)
    if score in ("k2", "bdeu"):
        a = 1 if score == "k2" else ess / (q * r)
        terms = [math.lgamma(n + a) - math.lgamma(a) for n in cells.values()]
        return math.fsum(terms + [math.lgamma(a * r) - math.lgamma(n + a * r) for n in given.values()])
    fit = math.fsum(n * math.log(n / given[row[:-1]]) for row, n in cells.items())
    if score == "fnml":
        return fit - math.fsum(regret(n, r) for n in given.values())
    if score == "qnml":
        seen = math.fsum(cells.values())
        return fit - regret(seen, q * r) + regret(seen, q)
    return fit - price(score, total) * q * (r - 1) - edge_price(score, data) * len(parents)


def price(score, rows):
    """Of one parameter."""
    hqc = math.log(math.log(rows)) if rows > math.e else 0
    return {"loglik": 0, "aic": 1, "hqc": hqc, **dict.fromkeys(["bic", "ebic"], math.log(rows) / 2)}[score]


def edge_price(score, data):
    return math.log(len(data.variables)) if score == "ebic" else 0


def closeness(data):
    """How far apart two correct sums over this table can be."""
    return 1e-7 + 1e-11 * data.rows
