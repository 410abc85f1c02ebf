"""Random networks of numbers, of kinds that the flexible model suits and of kinds that it does not."""

import numpy as np
from scipy.special import expit

import fastbn as bn

_NOISES = {"gumbel": "gumbel", "laplace": "laplace", "uniform": "uniform", "cauchy": "standard_cauchy"}
_LINKS = (
    np.square,
    lambda x: x**3 / 2,
    lambda x: 2 * abs(x),
    lambda x: 2 * np.tanh(2 * x),
    lambda x: 2 * np.sin(2 * x),
)
_SCALES = (lambda x: x**3, expit, lambda x: np.logaddexp(0, 2 * x), np.sinh, lambda x: np.exp(x) - 3, np.exp)
KINDS = ("normal", *_NOISES, "smooth", "polynomial", "neural", "uneven", "rescaled")
KINDS += ("counts", "zeros", "mixed", "gaps", "typos")


def simulated(kind: str, columns: int, rows: int, seed: int) -> tuple[dict[str, np.ndarray], bn.DAG]:
    """With 1.5 parents a node. The network depends on the seed alone, and not on the rows."""
    shape, random = (np.random.default_rng([seed, use, *kind.encode()]) for use in range(2))
    names, causes, cells, edges = [f"x{v}" for v in shape.permutation(columns)], [], {}, []
    for v, name in enumerate(names):
        parents = np.flatnonzero(shape.random(v) < 3 / (columns - 1))
        given = np.reshape([causes[u] for u in parents], (len(parents), rows))
        signal = _signal(kind, given, shape)
        noise = getattr(random, _NOISES.get(kind, "normal"))(size=rows)
        if kind == "uneven" and len(parents):
            noise *= np.exp(0.3 * np.clip(given[0], -3, 3))
        cells[name], cause = _recorded(kind, signal, signal + noise, shape, random)
        causes.append(cause if kind == "cauchy" else _standard(cause))
        edges += [(names[u], name) for u in parents]
    return dict(sorted(cells.items())), bn.DAG(edges, sorted(names))


def _standard(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / (values.std() or 1)


def _signal(kind: str, given: np.ndarray, shape: np.random.Generator) -> np.ndarray:
    def weights(*size: int) -> np.ndarray:
        return shape.choice([-1, 1], size) * shape.uniform(0.5, 1.5, size)

    if kind == "neural":
        return weights(100) @ expit(weights(100, len(given)) @ given)
    if kind == "polynomial":
        given = np.reshape([_LINKS[shape.integers(len(_LINKS))](own) for own in given], given.shape)
    if kind == "smooth":  # draws from a Gaussian process, by random features
        waves = (np.cos(shape.normal(size=(30, 1)) * own + shape.uniform(0, 7, (30, 1))) for own in given)
        given = np.reshape([0.7 * shape.normal(size=30) @ own for own in waves], given.shape)
    return weights(len(given)) @ given


def _recorded(kind, signal, value, shape, random) -> tuple[np.ndarray, np.ndarray]:
    """What the table shows, and what acts on the children."""
    rows, standard = len(value), _standard(value)
    if kind == "rescaled":
        return _SCALES[shape.integers(len(_SCALES))](standard), value
    if kind == "counts":
        counts = random.poisson(np.exp(2 + 0.6 * np.clip(_standard(signal), -3, 3)))
        return counts, np.log1p(counts)
    if kind == "zeros" and shape.random() < 0.5:
        amounts = np.where(random.logistic(size=rows) < signal, np.exp(standard), 0)
        return amounts, np.log1p(amounts)
    if kind == "mixed" and shape.random() < 0.4:
        leanings = np.linspace(-1, 1, shape.integers(2, 5))[:, None] * signal
        states = (leanings + random.gumbel(size=leanings.shape)).argmax(axis=0)
        return np.array(list("abcd"))[states], states
    if kind == "gaps":
        return np.where(random.random(rows) < 0.1, np.nan, value), value
    if kind == "typos":
        return np.where(
            random.random(rows) < 0.002, value * 10.0 ** random.integers(1, 6, rows), value
        ), value
    return value, value


def dense(columns: int, parents: float, rows: int, seed: int) -> tuple[dict[str, np.ndarray], bn.DAG]:
    """A linear Gaussian network with so many `parents` a node on average.

    With an odd seed each column is standardised before it acts. With an even one, variances grow downstream.
    """
    random = np.random.default_rng([seed, columns])
    names, values, edges = [f"x{v}" for v in random.permutation(columns)], np.empty((columns, rows)), []
    for v, name in enumerate(names):
        own = np.flatnonzero(random.random(v) < 2 * parents / (columns - 1))
        weights = random.choice([-1, 1], len(own)) * random.uniform(0.25, 1, len(own))
        values[v] = weights @ values[own] + random.normal(0, random.uniform(0.5, 2) ** 0.5, rows)
        values[v] /= values[v].std() if seed % 2 else 1
        edges += [(names[u], name) for u in own]
    return dict(sorted(zip(names, map(_standard, values), strict=True))), bn.DAG(edges, sorted(names))


def many_states(columns: int, rows: int, seed: int) -> dict[str, np.ndarray]:
    """Labels of 2 to 60 states. A column follows up to three parents closely, and early ones are hubs."""
    random = np.random.default_rng(seed)
    arities = np.rint(2 * 30 ** (random.random(columns) ** 4)).astype(int)
    arities[0], codes = 60, []
    for v, arity in enumerate(arities):
        cell, cells = np.zeros(rows, int), 1
        for u in np.unique((v * random.random(random.integers(1, 4) if v else 0) ** 2).astype(int)):
            cell, cells = cell * arities[u] + codes[u], cells * arities[u]
        seen, cell = np.unique(cell, return_inverse=True)
        shares = random.dirichlet(np.full(arity, 0.5 / arity if v else 1), len(seen)).cumsum(axis=1)
        codes.append((random.random((rows, 1)) > shares[cell, :-1]).sum(axis=1))
    return {
        f"x{v}": np.char.add("s", own.astype(str))
        for v, own in zip(random.permutation(columns), codes, strict=True)
    }
