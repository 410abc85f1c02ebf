"""Each kind of node as its script in nodes/ reads it. Nothing else in Python asks a page's node its kind."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fastbn._model.nodes.conditional import Conditional

Stored = dict[str, Any]  # JSON values and arrays


def _table(node: Conditional) -> Stored | None:
    factors = node.factors() or ()
    return {"table": factors[0].table.ravel()} if len(factors) == 1 and node.kind != "noisy-max" else None


def _regression(node: Conditional) -> Stored | None:
    if (line := node.linear()) is None:
        return None
    terms = np.concatenate([line.intercept[..., None], line.sd[..., None], line.weights], axis=-1)
    return {"lines": terms.reshape(line.sd.size, -1)}


def _noisy_max(node: Conditional) -> Stored | None:
    if node.kind != "noisy-max":
        return None
    factors = node.factors() or ()
    alone = {factor.parents: factor.table for factor in factors if not factor.fixed}
    rising = states = np.arange(len(alone[()]))
    if node.parents:  # a table that joins causes shows which of any two states is the higher
        join = max((factor.table for factor in factors if factor.fixed), key=np.ndim)
        wins = join[states[:, None], *[states] * (join.ndim - 2), states[:, None]]
        rising = wins.sum(axis=1).argsort()
    return {"rising": rising, "leak": alone[()], "alone": [alone[parent,] for parent in node.parents]}


# By the name of the script. A node is the first that takes it, so one with a closed form is exact.
KINDS: dict[str, Callable[[Conditional], Stored | None]] = {
    "table": _table,
    "regression": _regression,
    "noisy_max": _noisy_max,
}


def has_script(node: Conditional) -> bool:
    return any(fields_of(node) is not None for fields_of in KINDS.values())


def stored(node: Conditional) -> Stored:
    """Its parameters, and never its `counts`."""
    for kind, fields_of in KINDS.items():
        if (fields := fields_of(node)) is not None:
            return {"kind": kind, **fields}
    raise NotImplementedError(f"The page has no script for a {node.kind} node.")
