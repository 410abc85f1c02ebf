"""Tables of well-parted classes, of several kinds."""

from itertools import combinations

import numpy as np

PLAIN = ("labels", "numbers", "mixed")
SKEWED = ("lognormal", "gamma", "exponential")
RELATED = ("copies", "correlated", "tilted", "mixed-related")

# The best log-likelihoods that poLCA found, by table and count of classes.
MAXIMA = {
    ("classes/carcinoma", 2): -317.2568,
    ("classes/carcinoma", 3): -293.7050,
    ("classes/carcinoma", 4): -289.2858,
    ("classes/values", 2): -504.4677,
    ("classes/values", 3): -503.3011,
    ("classes/values", 4): -503.1077,
    ("classes/cheating", 2): -440.0271,
    ("classes/cheating", 3): -436.2356,
    ("classes/cheating", 4): -436.1450,
    ("real/nltcs.train", 6): -100265.5747,
}


def class_table(kind, classes, seed, rows=1000, blank=0.0):
    """A dict of columns, and each row's class from 0."""
    rng = np.random.default_rng([seed, classes, *kind.encode()])
    shares = rng.uniform(1, 2, classes)
    truth = rng.choice(classes, rows, p=shares / shares.sum())
    labels, numbers = [], []
    if kind in ("labels", "copies") or "mixed" in kind:
        labels = _labels(rng, truth, classes, 5 if "mixed" in kind else int(rng.integers(8, 13)))
    if kind not in ("labels", "copies"):
        numbers = _numbers(rng, truth, classes, kind, int(rng.integers(3, 7)))
    if kind in ("copies", "mixed-related"):
        labels += [np.where(rng.random(rows) < 0.8, own, rng.permutation(own)) for own in labels[:3]]
    if kind == "mixed-related":
        numbers[0] = numbers[0] + 1.5 * (labels[0] == 0)
    table = {f"q{j}": np.array(list("abc"), object)[own] for j, own in enumerate(labels)}
    table |= {f"x{j}": own.round(4) for j, own in enumerate(numbers)}
    for name, own in table.items():
        own[rng.random(rows) < blank] = np.nan if name[0] == "x" else None
    return table, truth


def _labels(rng, truth, classes, columns):
    """Any two classes favour different states in at least 40% of the columns."""
    arity = int(rng.integers(2, 4))
    while True:
        favourites = rng.integers(arity, size=(classes, columns))
        if all(np.mean(a != b) >= 0.4 for a, b in combinations(favourites, 2)):
            break
    is_typical = rng.random((columns, len(truth))) < 0.75
    return list(np.where(is_typical, favourites[truth].T, rng.integers(arity, size=is_typical.shape)))


def _numbers(rng, truth, classes, kind, columns):
    """Any two centres are at least 4.5 standard deviations apart, along the line between them too."""
    roots = np.array([np.diag(rng.uniform(0.8, 1.2, columns)) for _ in range(classes)])
    if kind in ("correlated", "mixed-related"):
        roots[:] = np.linalg.cholesky(0.3 * np.eye(columns) + 0.7)
    elif kind == "tilted":
        roots = rng.normal(size=roots.shape) + np.eye(columns)
        roots /= np.linalg.norm(roots, axis=2, keepdims=True)
    while True:
        centres = rng.normal(0, 2.5, (classes, columns))
        gaps = [(centres[a] - centres[b], k) for a, b in combinations(range(classes), 2) for k in (a, b)]
        if all(gap @ gap >= 4.5 * np.linalg.norm(gap @ roots[k]) for gap, k in gaps):
            break
    noise = rng.normal(size=(len(truth), columns))
    if order := {"gamma": 3, "exponential": 1}.get(kind):
        noise = (rng.gamma(order, size=noise.shape) - order) / order**0.5
    values = centres[truth] + np.einsum("nij,nj->ni", roots[truth], noise)
    return list((100 * np.exp(0.6 * values) if kind == "lognormal" else values).T)
