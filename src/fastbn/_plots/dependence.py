"""How a variable depends on each of its parents, with the others held at typical values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastbn._data.coded import CodedTable
from fastbn._model.model import Model
from fastbn._model.nodes.conditional import Conditional
from fastbn._model.nodes.values import Values
from fastbn._model.normal import Floats
from fastbn._model.support import Support
from fastbn._plots.figures import COLOURS, INTERVAL
from fastbn._runtime.wording import quoted

ROWS = 2_000  # to draw from a network, for its typical values

_RANGE = (0.01, 0.99)  # of a parent
_MOST_LABELS = 40  # of a parent: the commonest
_SETTINGS = 100  # of the other parents, for the band of a probability


@dataclass(frozen=True)
class Panel:
    """`lines` and `band` have a column for each of `places`: the parent's numbers, or its `labels`."""

    places: Floats
    labels: Sequence[str]
    lines: Floats
    band: Floats


@dataclass(frozen=True)
class Dependence:
    """`lines` names those of each panel. `panels` are by parent."""

    variable: str
    is_continuous: bool
    caption: str
    lines: Sequence[str]
    panels: Mapping[str, Panel]


def dependence(
    model: Model, variable: str, rows: CodedTable, usual: CodedTable, points: int, draws: int
) -> Dependence:
    """A parent runs over its range in the `usual` rows. The others are held at what is typical of `rows`."""
    node, coding, panels = model.nodes[variable], model.codings[variable], {}
    drawn, wide = Values.of(rows), Values.of(usual)
    typical = {parent: _typical(drawn, parent) for parent in node.parents}
    shown = np.array([1]) if len(coding.labels) == 2 else _commonest(wide, variable, len(COLOURS))
    varies = not node.is_continuous and len(shown) == 1 and len(node.parents) > 1
    for parent in model.dag.parents(variable):
        is_number = parent in model.continuous
        path = _range(model, wide, parent, points) if is_number else _commonest(wide, parent, _MOST_LABELS)
        held = Values(model.codings)
        for name, value in (typical | {parent: path}).items():
            held.put(name, value[:, np.newaxis])
        if node.is_continuous:
            lines, band = _outcomes(model, variable, held, (len(path), draws))
        else:
            lines, band = _chances(node, held, shown, len(path)).T, np.empty((0, len(path)))
        if varies:
            varied = drawn.take(node.parents, (np.newaxis, slice(_SETTINGS)))
            varied.put(parent, path[:, np.newaxis])
            band = np.quantile(_chances(node, varied, shown, len(path)), INTERVAL, axis=1)
        labels = [] if is_number else [model.codings[parent].labels[state] for state in path]
        panels[parent] = Panel(
            np.asarray(path if is_number else range(len(path)), float), labels, lines, band
        )
    others = ", with the other parents at typical values" * (len(node.parents) > 1)
    if node.is_continuous:
        names = ["median" if node.atom is None else "mean"]
        caption = f"The {names[0]}, in a band that holds 90% of the values{others}."
    else:
        names = [coding.labels[state] for state in shown]
        caption = f"The chance of {quoted(names[0]) if len(names) == 1 else 'each state'}{others}."
        caption += " The band holds 90% of its chances as those vary." * varies
    return Dependence(variable, node.is_continuous, caption, names, panels)


def _outcomes(model: Model, variable: str, parents: Values, shape: tuple[int, int]) -> tuple[Floats, Floats]:
    """Every point has the same random numbers, so the lines are smooth. A median would stick at a mass."""
    node, support = model.nodes[variable], model.supports.get(variable, Support())
    draws = support.floored(node.draw(parents, (1, shape[1]), np.random.default_rng(0)))
    draws = np.broadcast_to(draws, shape)
    levels = np.quantile(draws, [0.5, *INTERVAL], axis=1)
    return levels[:1] if node.atom is None else draws.mean(axis=1)[np.newaxis], levels[1:]


def _chances(node: Conditional, parents: Values, states: NDArray[np.intp], points: int) -> Floats:
    parents.put(node.variable, states[np.newaxis])
    with np.errstate(divide="ignore"):
        chances = np.exp(node.log_density(parents))
    return np.broadcast_to(chances, (points, chances.shape[-1]))


def _typical(rows: Values, name: str) -> NDArray[Any]:
    if name in rows.numbers:
        return np.quantile(rows.numbers[name], [0.5], method="nearest")
    return _commonest(rows, name, 1)


def _commonest(rows: Values, name: str, most: int) -> NDArray[np.intp]:
    """In their own order."""
    counts = np.bincount(rows.states[name], minlength=len(rows.codings[name].labels))
    return np.sort(np.argsort(-counts, kind="stable")[:most])


def _range(model: Model, rows: Values, name: str, points: int) -> Floats:
    """Within the data's own, if that is known."""
    ends = np.clip(np.quantile(rows.numbers[name], _RANGE), *model.codings[name].span or (-np.inf, np.inf))
    return np.unique(model.supports.get(name, Support()).nearest(np.linspace(ends[0], ends[1], points)))
