"""Forward sampling: each variable for all rows at once, parents first."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fastbn._graph.dag import topological_order
from fastbn._model.model import Model
from fastbn._model.normal import Floats
from fastbn._model.values import States, Values

_ROWS_AT_ONCE = 1 << 16  # keeps the working arrays in cache


def sample_codes(model: Model, rows: int, rng: np.random.Generator) -> NDArray[np.uint16]:
    """Independent rows of a discrete network, as variables (in the order of `dag.nodes`) × rows."""
    codes = np.empty((len(model.dag.nodes), rows), dtype=np.uint16)
    columns = dict(zip(model.dag.nodes, codes, strict=True))
    for node in topological_order(model.dag):
        cumulative = _cumulative(model.tables[node])
        for start in range(0, rows, _ROWS_AT_ONCE):
            block = slice(start, start + _ROWS_AT_ONCE)
            given = [columns[parent][block] for parent in model.dag.parents(node)]
            columns[node][block] = _invert(cumulative, given, rng.random(len(columns[node][block])))
    return codes


def draw_node(values: Values, node: str, shape: tuple[int, ...], rng: np.random.Generator) -> None:
    """Add the node to `values`, given its parents there. The random numbers have this `shape`."""
    model = values.model
    if node in model.tables:
        given = [values.states[parent] for parent in model.dag.parents(node)]
        values.put(node, draw_states(model.tables[node], given, rng.random(shape)))
    else:
        mean, sd = values.normal(node)
        values.put(node, mean + sd * rng.standard_normal(shape))


def draw_states(table: Floats, given: Sequence[States], uniforms: Floats) -> States:
    """States of the table's last axis, where `given` indexes the others."""
    return _invert(_cumulative(table), given, uniforms)


def _cumulative(table: Floats) -> Floats:
    cumulative = np.ascontiguousarray(np.cumsum(table, axis=-1))
    total = cumulative[..., -1:]
    # It ends on exactly 1, so a state of probability 0 is never drawn.
    cumulative /= np.where(total > 0, total, 1)
    return cumulative


def _invert(cumulative: Floats, given: Sequence[States], uniforms: Floats) -> NDArray[np.intp]:
    """For each row, the first state whose cumulative probability is above its uniform, by bisection."""
    first = np.zeros(np.broadcast_shapes(uniforms.shape, *{states.shape for states in given}), dtype=np.intp)
    for states, arity in zip(given, cumulative.shape[1:], strict=True):
        first += states
        first *= arity
    span = cumulative.shape[-1]
    low: NDArray[np.intp] = first.copy()
    while span > 1:
        half = span // 2
        low += half * (cumulative.take(low + (half - 1)) <= uniforms)
        span -= half
    low -= first
    return low
