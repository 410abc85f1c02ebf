"""Predictions straight from a frame of floats, which needs none of the rules for reading cells."""

from collections import defaultdict

import numpy as np

from fastbn._model.model import Model
from fastbn._model.normal import Floats


def predicted_from_floats(model: Model, frame: object, target: str) -> Floats | None:
    """The target's means under an all-continuous network. None unless reading would be a plain copy.

    That takes a column of floats for each other node and no more, no infinity, and no gap near the target.
    """
    if model.tables or model.lagged or not hasattr(frame, "dtypes") or not hasattr(frame, "columns"):
        return None
    names = frame.columns if isinstance(frame.columns, list) else frame.columns.tolist()
    places = {name: place for place, name in enumerate(names)}
    if len(places) < len(names) or not (places.keys() ^ model.regressions.keys()) <= {target}:
        return None
    values = np.asarray(frame.to_numpy()) if hasattr(frame, "to_numpy") else np.empty(0)
    if values.dtype != np.float64 or not values.size or np.isinf(values).any():
        return None
    intercept, weights = _blanket_line(model, target)
    if any(model.codings[node].na_values is not None for node in weights):
        return None
    means = np.full(len(values), intercept)
    for node, weight in weights.items():
        means += weight * values[:, places[node]]
    return means if np.isfinite(means).all() else None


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
