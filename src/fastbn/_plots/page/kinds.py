"""Each kind of node as its script in nodes/ reads it. Nothing else in Python asks a page's node its kind."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fastbn._model.nodes.conditional import Conditional
from fastbn._model.nodes.curved import CurvedNode
from fastbn._model.nodes.flexible import FlexibleNode
from fastbn._model.nodes.logistic import LogisticNode
from fastbn._model.nodes.point_mass import PointMassNode
from fastbn._model.nodes.stored_forms import form_json

Stored = dict[str, Any]  # JSON values and arrays

_STEP, _REACH = 1 / 16, 8  # of the standard normal, along which Student's quantiles are listed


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


def _flexible(kind: type[FlexibleNode]) -> Callable[[Conditional], Stored | None]:
    def fields_of(node: Conditional) -> Stored | None:
        if not isinstance(node, kind):
            return None
        fields = {"form": form_json(node.form), "positive": list(node._positive)}
        noise = getattr(getattr(node.form, "rest", node.form), "noise", None)
        if noise and noise.degrees:
            from scipy.special import ndtr, stdtrit

            angles = -np.arcsinh(stdtrit(noise.degrees, ndtr(-np.arange(0, _REACH, _STEP))))
            fields |= {"angles": angles.round(6), "step": _STEP}
        return fields

    return fields_of


# By the name of the script. A node is the first that takes it, so one with a closed form is exact.
KINDS: dict[str, Callable[[Conditional], Stored | None]] = {
    "table": _table,
    "regression": _regression,
    "noisy_max": _noisy_max,
    "curved": _flexible(CurvedNode),
    "logistic": _flexible(LogisticNode),
    "point_mass": _flexible(PointMassNode),
}


def stored(node: Conditional) -> Stored:
    """Its parameters, and never its `counts`."""
    for kind, fields_of in KINDS.items():
        if (fields := fields_of(node)) is not None:
            return {"kind": kind, **fields}
    raise NotImplementedError(f"The page has no script for a {node.kind} node.")
