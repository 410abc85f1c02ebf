"""A fitted node, after the states of one member of its family have been put in another order."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fastbn._model.nodes.coefficients import Term
from fastbn._model.nodes.conditional import Conditional
from fastbn._model.nodes.flexible import FlexibleNode
from fastbn._model.nodes.regression import RegressionNode
from fastbn._model.nodes.table import TableNode
from fastbn._scores.flexible.forms import ByConfiguration, Shifts


def reordered(node: Conditional, name: str, order: Sequence[int]) -> Conditional:
    """State k is the former `order[k]`. A noisy node has none of this: a person gave its states a meaning."""

    def taken(holder: Any, axis: int, *fields: str) -> Any:
        return holder and replace(holder, **{f: np.take(getattr(holder, f), order, axis) for f in fields})

    if name not in node.family:
        return node
    if isinstance(node, TableNode):
        axis = node.family.index(name)
        table = np.take(node.probabilities, order, axis)
        return replace(node, probabilities=table, counts=taken(node.counts, axis, "cells"))
    if isinstance(node, RegressionNode):
        axis = node.line.discrete_parents.index(name)
        line = taken(node.line, axis, "intercept", "weights", "sd")
        return replace(node, line=line, counts=taken(node.counts, axis, "rows", "means", "root"))
    assert isinstance(node, FlexibleNode)
    return _flexible(node, name, order)


def _flexible(node: FlexibleNode, name: str, order: Sequence[int]) -> FlexibleNode:
    new = np.argsort(order).tolist()
    if name == node.variable:
        states, rare = tuple(new[s] for s in node.form.states), tuple(node.form.rare[s] for s in order)
        return replace(node, form=replace(node.form, states=states, rare=rare))

    def moved(parent: str, term: Term) -> Term:
        return (
            Shifts(tuple(term.heights[s] for s in order))
            if parent == name and isinstance(term, Shifts)
            else term
        )

    def rekeyed(fits: ByConfiguration[Any]) -> ByConfiguration[Any]:
        keys = (
            tuple(new[s] if p == name else s for p, s in zip(fits.by, key, strict=True))
            for key in fits.separate
        )
        return replace(fits, separate=dict(zip(keys, fits.separate.values(), strict=True)))

    node = replace(node, form=node._changed(moved))
    return replace(node, form=node._with_fits([*map(rekeyed, node._fits())]))
