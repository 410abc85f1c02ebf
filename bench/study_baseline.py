"""The study in plain NumPy, vectorised over trials and DAGs: the baseline of `test_study.py`.

It uses matrix products wherever they fit, and its tables are built once, outside any timing.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln, xlogy

from fastbn._graph.table import dag_table

NODES = (2, 3, 4)
SAMPLES = range(5, 51)
SCORES = ("bayes", "bic")
TRIALS = 1000


@cache
def _tables(nodes: int) -> tuple[NDArray[np.float64], ...]:
    """Matrices from joint states to family cells, from configurations to families, and from those to DAGs."""
    families = [(v, mask) for v in range(nodes) for mask in range(1 << nodes) if not mask >> v & 1]
    states = np.arange(1 << nodes)
    configurations = [(f, v, mask, j) for f, (v, mask) in enumerate(families) for j in set(states & mask)]
    cells = [
        (states & mask == j) & (states >> v & 1 == k) for k in (0, 1) for _, v, mask, j in configurations
    ]
    owners = np.array([f for f, *_ in configurations])[:, None] == np.arange(len(families))
    uses = np.array([dag_table(nodes)[:, v] == mask for v, mask in families])
    sizes = np.array([1 << mask.bit_count() for _, mask in families])
    return tuple(np.array(table, dtype=float) for table in (np.transpose(cells), owners, uses, sizes @ uses))


def complexities(counts: NDArray[np.int64], score: str) -> NDArray[np.float64]:
    """Each row's best d, with ties going to the simplest."""
    to_cells, to_families, to_dags, sizes = _tables(counts.shape[1].bit_length() - 1)
    zeros, ones = np.hsplit((counts @ to_cells).astype(np.intp), 2)
    samples = counts.sum(axis=1, keepdims=True)
    n = np.arange(samples.max() + 2)
    if score == "bic":
        table = xlogy(n, n)
        totals = (table[zeros] + table[ones] - table[zeros + ones]) @ to_families @ to_dags
        totals -= np.log(samples) / 2 * sizes
    else:
        table = gammaln(n + 1)
        totals = (table[zeros] + table[ones] - table[zeros + ones + 1]) @ to_families @ to_dags
    return np.where(totals >= totals.max(axis=1, keepdims=True) - 1e-9, sizes, np.inf).min(axis=1)


def draw(rng: np.random.Generator, nodes: int, samples: int, trials: int = TRIALS) -> NDArray[np.int64]:
    return rng.multinomial(samples, rng.dirichlet(np.ones(1 << nodes), trials))


def study() -> list[tuple[float, float]]:
    """The mean and standard deviation of d in each cell of the paper's protocol."""
    rng = np.random.default_rng(0)
    matrices = (draw(rng, nodes, samples) for nodes in NODES for samples in SAMPLES)
    sizes = (complexities(counts, score) for counts in matrices for score in SCORES)
    return [(d.mean(), d.std(ddof=1)) for d in sizes]
