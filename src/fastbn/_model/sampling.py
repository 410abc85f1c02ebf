"""Forward sampling: each variable for all rows at once, parents first."""

import numpy as np
from numpy.typing import NDArray

from fastbn._graph.dag import topological_order
from fastbn._model.model import Model

_ROWS_AT_ONCE = 1 << 16  # keeps the working arrays in cache


def sample_codes(model: Model, rows: int, rng: np.random.Generator) -> NDArray[np.uint16]:
    """Independent rows, as an array of variables (in the order of `dag.nodes`) × rows."""
    codes = np.empty((len(model.dag.nodes), rows), dtype=np.uint16)
    columns = dict(zip(model.dag.nodes, codes, strict=True))
    for node in topological_order(model.dag):
        cumulative = np.cumsum(model.tables[node], axis=-1)
        cumulative /= cumulative[..., -1:]  # ends on exactly 1, so a state of probability 0 is never drawn
        for start in range(0, rows, _ROWS_AT_ONCE):
            block = slice(start, start + _ROWS_AT_ONCE)
            configurations = np.zeros(len(columns[node][block]), dtype=np.intp)
            for parent, arity in zip(model.dag.parents(node), cumulative.shape, strict=False):
                configurations *= arity
                configurations += columns[parent][block]
            columns[node][block] = _invert(cumulative, configurations, rng.random(len(configurations)))
    return codes


def _invert(
    cumulative: NDArray[np.float64], configurations: NDArray[np.intp], uniforms: NDArray[np.float64]
) -> NDArray[np.intp]:
    """For each row, the first state whose cumulative probability is above its uniform, by bisection."""
    span = cumulative.shape[-1]
    first = configurations * span
    low: NDArray[np.intp] = first.copy()
    while span > 1:
        half = span // 2
        low += half * (cumulative.take(low + (half - 1)) <= uniforms)
        span -= half
    low -= first
    return low
