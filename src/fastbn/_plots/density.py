"""The figure of one number's distribution."""

import math
from typing import TYPE_CHECKING

import numpy as np

from fastbn._model.distribution import Distribution
from fastbn._plots.figures import COLOURS, check_axes
from fastbn._runtime.wording import resolved

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BINS, _SAMPLED_BINS = 300, 60
_ENDS = (0.002, 0.998)
_LEAST_ATOM = 0.01


def draw_density(answer: Distribution, ax: "Axes | None") -> "Axes":
    """Its density, shaded from the 5% to the 95% quantile. A point mass is a labelled line."""
    check_axes(ax)
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(figsize=(5.5, 3.2), layout="constrained").add_subplot()
    values = np.unique(answer.quantile(np.arange(_LEAST_ATOM / 2, 1, _LEAST_ATOM)))
    masses = answer.cdf(values) - answer.cdf(np.nextafter(values, -math.inf))
    low, inner_low, inner_high, high = answer.quantile([_ENDS[0], 0.05, 0.95, _ENDS[1]])
    reach = 2 * (inner_high - inner_low) or math.inf  # a long tail must not squeeze the rest
    low, high = max(low, inner_low - reach), min(high, inner_high + reach)
    bins, is_atom = _SAMPLED_BINS if answer.stderr else _BINS, masses >= _LEAST_ATOM
    edges = np.linspace(low, high, bins + 1)
    if answer._is_whole:
        step = math.ceil((high - low + 1) / bins)
        edges, is_atom = np.arange(low - 0.5, high + step, step), is_atom & (step > 1) & (masses > 0.1)
    atoms, masses = values[is_atom], masses[is_atom]
    if low < high:
        heights = np.diff(answer.cdf(edges) - (edges[:, np.newaxis] >= atoms) @ masses) / np.diff(edges)
        is_inner = (edges[1:] > inner_low) & (edges[:-1] < inner_high)
        ax.stairs(heights * is_inner, edges, fill=True, color="#d1e6f1", label="90%")
        ax.stairs(heights, edges, color=COLOURS[0])
    for atom, mass in zip(atoms, masses, strict=True):
        ax.axvline(atom, color=COLOURS[1], linewidth=2.5, label=f"{mass:.0%} at {atom:.6g}")
    mean = resolved(answer.mean, answer.sd, 4)
    ax.axvline(answer.mean, color="0.3", linestyle="--", linewidth=1, label=f"mean {mean}")
    ax.set_ylabel("Density" + " (sampled)" * bool(answer.stderr))
    ax.legend(frameon=False)
    ax.spines[["top", "right"]].set_visible(False)
    return ax
