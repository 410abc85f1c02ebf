"""Forward sampling: each variable for all rows at once, parents first."""

import numpy as np
from numpy.typing import NDArray

from fastbn._graph.dag import topological_order
from fastbn._model.model import Model
from fastbn._model.nodes.values import Values

_ROWS_AT_ONCE = 1 << 16  # keeps the working arrays in cache


def sample_codes(model: Model, rows: int, rng: np.random.Generator) -> NDArray[np.uint16]:
    """Independent rows of a discrete network, as variables (in the order of `dag.nodes`) × rows."""
    codes = np.empty((len(model.dag.nodes), rows), dtype=np.uint16)
    values = Values(model.codings, dict(zip(model.dag.nodes, codes, strict=True)))
    for node in map(model.nodes.__getitem__, topological_order(model.dag)):
        for start in range(0, rows, _ROWS_AT_ONCE):
            block = values.take(node.family, slice(start, start + _ROWS_AT_ONCE))
            states = block.states[node.variable]
            states[:] = node.draw(block, states.shape, rng)
    return codes
