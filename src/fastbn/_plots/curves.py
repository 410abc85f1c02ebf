"""The figure of how a variable depends on its parents: a panel for each."""

import math
import textwrap
from typing import TYPE_CHECKING

import numpy as np

from fastbn._model.inference.evidence import Evidence
from fastbn._model.questions.case import Case
from fastbn._plots.dependence import ROWS, Dependence, dependence
from fastbn._plots.figures import COLOURS, check_axes, font_families, literal
from fastbn._plots.forecast import MOST_PANELS
from fastbn._runtime.errors import InputError, LimitError
from fastbn._runtime.wording import listed, quoted

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_POINTS, _DRAWS = 81, 20_000
_PANEL_INCHES = (3.4, 2.7)
_BAND = "#d1e6f1"
_LEVEL_LETTERS = 28  # in all the labels under a panel; more are slanted


def curves_of(case: Case, name: str) -> Dependence:
    """The other parents are held at what is typical of the `case`."""
    model = case.model
    variable = model.dag._known(name)
    if not (parents := model.dag.parents(variable)):
        children = [child for child in model.dag.children(variable) if child in case.nodes]
        hint = f" It is a parent of {listed(map(quoted, children))}." if children else ""
        raise InputError(f"{quoted(variable)} has no parents, so it has no curves.{hint}")
    if len(parents) > MOST_PANELS:
        raise LimitError(f"A figure holds the curves of {MOST_PANELS} parents, not {len(parents):,}.")
    rows, usual = (
        case.inference.draws(ROWS, given, np.random.default_rng(0)) for given in (case, Evidence())
    )
    return dependence(model, variable, rows, usual, _POINTS, _DRAWS)


def draw_curves(curves: Dependence, ax: "Axes | None") -> "Axes":
    """The first parent's Axes. Several panels share out the room of `ax`."""
    check_axes(ax)
    if ax is None:
        from matplotlib import pyplot

        return fill_with_curves(pyplot.figure(), curves)
    if (count := len(curves.panels)) == 1:
        return _draw(curves, [ax], 1)
    if (room := ax.get_subplotspec()) is None:
        raise InputError(f"The curves need {count} panels. Give an ax from a grid, or leave it out.")
    grid, figure = room.subgridspec(1, count), ax.figure
    ax.set_subplotspec(grid[0])
    return _draw(curves, [ax, *(figure.add_subplot(grid[k], sharey=ax) for k in range(1, count))], count)


def fill_with_curves(figure: "Figure", curves: Dependence) -> "Axes":
    count = len(curves.panels)
    columns = count if count <= 3 else math.ceil(math.sqrt(count))
    rows, width = math.ceil(count / columns), 1.4 + columns * _PANEL_INCHES[0]
    figure.set_size_inches(width, 0.5 + rows * _PANEL_INCHES[1])
    figure.set_layout_engine("constrained")
    first = figure.add_subplot(rows, columns, 1)
    others = [figure.add_subplot(rows, columns, k + 1, sharey=first) for k in range(1, count)]
    caption = textwrap.fill(literal(curves.caption), int(13 * width))
    figure.suptitle(caption, fontsize=9.5, family=font_families(caption))
    return _draw(curves, [first, *others], columns)


def _draw(curves: Dependence, axes: "list[Axes]", columns: int) -> "Axes":
    from matplotlib.ticker import PercentFormatter

    labels = (label for panel in curves.panels.values() for label in panel.labels)
    family = font_families("".join([curves.variable, *curves.lines, *curves.panels, *labels]))
    for place, (ax, (parent, panel)) in enumerate(zip(axes, curves.panels.items(), strict=True)):
        if len(panel.band) and panel.labels:
            ax.bar(panel.places, panel.band[1] - panel.band[0], 0.4, panel.band[0], color=_BAND)
            ax.use_sticky_edges = False
        elif len(panel.band):
            ax.fill_between(panel.places, *panel.band, color=_BAND, linewidth=0)
        keys = [
            ax.plot(panel.places, line, "o" if panel.labels else "-", color=colour)[0]
            for line, colour in zip(panel.lines, COLOURS, strict=False)
        ]
        if panel.labels:
            ax.set_xticks(panel.places, [*map(literal, panel.labels)], family=family)
            if sum(map(len, panel.labels)) > _LEVEL_LETTERS:
                for label in ax.get_xticklabels():
                    label.set(rotation=60, ha="right", size=8)
        ax.set_xlabel(literal(parent), family=family)
        if place % columns:
            ax.tick_params(labelleft=False)
        else:
            ax.set_ylabel(literal(curves.variable), family=family)
        ax.spines[["top", "right"]].set_visible(False)
        ax.grid(axis="y", color="0.92", linewidth=0.6)
        ax.set_axisbelow(True)
    if not curves.is_continuous:
        axes[0].set_ylim(bottom=0)
        axes[0].yaxis.set_major_formatter(PercentFormatter(1))
        font = {"family": family, "size": 8}
        axes[columns - 1].legend(
            keys,
            map(literal, curves.lines),
            loc="upper left",
            bbox_to_anchor=(1, 1),
            frameon=False,
            prop=font,
        )
    return axes[0]
