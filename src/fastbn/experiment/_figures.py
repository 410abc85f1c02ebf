"""The study's figures. Bands and bars are 95% confidence intervals of the mean."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from fastbn._plots.figures import literal
from fastbn.experiment._report import MEASURE_TITLES, data_text, trials_text
from fastbn.experiment._settings import Settings
from fastbn.experiment._tables import Row, series_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

PANEL_INCHES = (6.0, 4.0)

_BAND = 1.96
_LOGARITHMIC_SPAN = 50
_MOST_MARKERS = 60
# Okabe and Ito's colours, which colour-blind readers tell apart; the markers do the same in grey print.
_LOOKS = {
    "k2": ("#0072B2", "o"),
    "bic": ("#D55E00", "s"),
    "aic": ("#009E73", "^"),
    "bdeu": ("#CC79A7", "D"),
    "fnml": ("#E69F00", "v"),
    "qnml": ("#56B4E9", "P"),
    "loglik": ("#444444", "X"),
}


def draw_complexity(figure: "Figure", settings: Settings, rows: Sequence[Row], nodes: Sequence[int]) -> None:
    """Mean d against N, in one panel for each node count."""
    columns = min(len(nodes), 3)
    lines = -(-len(nodes) // columns)
    figure.set_size_inches(PANEL_INCHES[0] * columns, PANEL_INCHES[1] * lines)
    for position, count in enumerate(nodes, 1):
        axes = figure.add_subplot(lines, columns, position)
        _against_samples(axes, settings, rows, count, "complexity")
        axes.set_title(_title(settings, count), loc="left", fontsize=11, pad=20)
        axes.annotate(
            _caption(settings), (0, 1), (0, 6), "axes fraction", "offset points", fontsize=8.5, color="0.35"
        )
        axes.legend(frameon=False)


def draw_accuracy(figure: "Figure", settings: Settings, rows: Sequence[Row], nodes: Sequence[int]) -> None:
    """For each node count, four panels: KL against d, then KL, Hamming distance and query cost against N."""
    figure.set_size_inches(1.6 * PANEL_INCHES[0], 1.8 * PANEL_INCHES[1] * len(nodes))
    for part, count in zip(figure.subfigures(len(nodes), 1, squeeze=False).flat, nodes, strict=True):
        first, *others = part.subplots(2, 2).flat
        _against_complexity(first, settings, rows, count)
        first.legend(frameon=False)
        for axes, measure in zip(others, settings.measures[1:], strict=True):
            _against_samples(axes, settings, rows, count, measure)
        part.suptitle(f"{_title(settings, count)}. {_caption(settings)}", fontsize=11)


def _against_samples(axes: "Axes", settings: Settings, rows: Sequence[Row], nodes: int, measure: str) -> None:
    from matplotlib.ticker import MaxNLocator, StrMethodFormatter

    samples = settings.samples
    for score in settings.scores:
        mean, error = np.array(series_of(rows, nodes, score, measure))
        colour = _curve(axes, settings, score, samples, mean)
        if len(samples) == 1:
            axes.errorbar(samples, mean, _BAND * error, color=colour, capsize=3)
        axes.fill_between(samples, mean - _BAND * error, mean + _BAND * error, color=colour, alpha=0.2, lw=0)
    if samples[-1] >= _LOGARITHMIC_SPAN * samples[0]:
        axes.set_xscale("log")
    else:
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    if samples[-1] <= 10**6:
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    _finish(axes, "Samples N", measure)


def _against_complexity(axes: "Axes", settings: Settings, rows: Sequence[Row], nodes: int) -> None:
    """Each score's path as N grows. Grey lines join the scores at a few sample sizes."""
    paths = []
    for score in settings.scores:
        d, d_error = np.array(series_of(rows, nodes, score, "complexity"))
        kl, kl_error = np.array(series_of(rows, nodes, score, "kl"))
        colour = _curve(axes, settings, score, d, kl)
        axes.errorbar(d, kl, _BAND * kl_error, _BAND * d_error, fmt="none", ecolor=colour, elinewidth=0.6)
        paths.append((d, kl))
    last = len(settings.samples) - 1
    for column in sorted({round(last * third / 3) for third in range(4)}):
        points = sorted((d[column], kl[column]) for d, kl in paths)
        axes.plot(*zip(*points, strict=True), color="0.6", lw=0.7, ls=":", zorder=1)
        label = f"N = {settings.samples[column]:,}"
        axes.annotate(
            label, points[0], (-7, -3), textcoords="offset points", ha="right", fontsize=8, color="0.35"
        )
    left, right = axes.get_xlim()
    axes.set_xlim(left - 0.25 * (right - left), right)  # room for the labels
    _finish(axes, MEASURE_TITLES["complexity"], "kl")


def _curve(axes: "Axes", settings: Settings, score: str, x: object, y: object) -> str:
    definition = settings.scores[score]
    colour, marker = _LOOKS.get(definition.name, ("#999999", "*"))
    axes.plot(
        np.asarray(x),
        np.asarray(y),
        color=colour,
        marker=marker,
        markersize=3,
        markevery=-(-len(settings.samples) // _MOST_MARKERS),
        linewidth=1.3,
        label="Bayes score (K2)" if definition.name == "k2" else definition.title,
    )
    return colour


def _finish(axes: "Axes", x_label: str, measure: str) -> None:
    values = np.concatenate([np.asarray(line.get_ydata(), dtype=float) for line in axes.lines])
    if values.max() >= (10 if measure == "kl" else _LOGARITHMIC_SPAN) * values.min() > 0 and measure != "shd":
        axes.set_yscale("log")
    axes.set(xlabel=x_label, ylabel=MEASURE_TITLES[measure])
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="0.92", linewidth=0.6)
    axes.set_axisbelow(True)


def _title(settings: Settings, nodes: int) -> str:
    return literal(f"{nodes} node{'s' * (nodes > 1)}, {data_text(settings)}")


def _caption(settings: Settings) -> str:
    ties = f"Ties go to the {settings.ties.replace('-', ' ')}"
    return f"{ties}; {trials_text(settings)}" + ("" if settings.exact else "; 95% confidence bands")
