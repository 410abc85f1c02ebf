"""Predictions straight from a frame of floats, which needs none of the rules for reading cells."""

import math
from collections import defaultdict
from typing import Any

import numpy as np

from fastbn._data.columns.gap_codes import codes_beyond
from fastbn._model.model import Model
from fastbn._model.normal import Floats

_COLUMNS_FOR_ONE = 10  # a frame gives so many columns together in the time that it takes to give one alone


def predicted_from_floats(model: Model, frame: Any, target: str) -> Floats | None:
    """The target's means under an all-continuous network, from the columns of its Markov blanket alone.

    None unless the frame has a column for each other node and no more, and those few hold finite numbers.
    """
    if (
        len(model.regressions) < len(model.nodes)
        or model.lagged
        or not all(hasattr(frame, name) for name in ("columns", "to_numpy"))
    ):
        return None
    names = frame.columns if isinstance(frame.columns, list) else frame.columns.tolist()
    places = {name: place for place, name in enumerate(names)}
    if len(places) < len(names) or not (places.keys() ^ model.regressions.keys()) <= {target}:
        return None
    intercept, weights = _blanket_line(model, target)
    whole = frame.to_numpy() if _COLUMNS_FOR_ONE * len(weights) > len(names) else None
    columns = [frame[node].to_numpy() if whole is None else whole[:, places[node]] for node in weights]
    if not len(frame) or any(column.dtype not in (np.float64, np.int64) for column in columns):
        return None
    values = np.array(columns, dtype=np.float64).reshape(len(columns), len(frame))
    for node, low, high in zip(
        weights, values.min(axis=1).tolist(), values.max(axis=1).tolist(), strict=True
    ):
        coding = model.codings[node]
        is_beyond = coding.span is not None and (low < coding.span[0] or high > coding.span[1])
        if coding.na_values is not None or coding.gap_codes or not math.isfinite(low + high):
            return None
        if is_beyond and codes_beyond(values[[*weights].index(node)], coding.span):
            return None
    means: Floats = intercept + np.einsum("c,cr->r", [*weights.values()], values)
    return model.supports[target].floored(means) if model.is_flexible else means


def _blanket_line(model: Model, target: str) -> tuple[float, dict[str, float]]:
    """The target's mean given all else: an intercept, and a weight for each node of its Markov blanket."""
    precision, intercept, weights = 0.0, 0.0, defaultdict[str, float](float)
    for child in (target, *model.dag.children(target)):
        line = model.regressions[child]
        slopes = {child: -1.0, **dict(zip(line.continuous_parents, line.weights.tolist(), strict=True))}
        own = slopes.pop(target)
        pull = own / float(line.sd) ** 2
        precision += own * pull
        intercept -= pull * float(line.intercept)
        for node, slope in slopes.items():
            weights[node] -= pull * slope
    return intercept / precision, {node: weight / precision for node, weight in weights.items()}
