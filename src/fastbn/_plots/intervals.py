"""The figure of an effect: a dot and a bar for the estimate, and for each of its groups."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from fastbn._plots.figures import COLOURS, check_axes, font_families, literal, save_figure
from fastbn._runtime.files import PathLike

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True)
class Intervals:
    """Each of `rows` is a name, an estimate and the two ends of its interval. The first is for the whole."""

    title: str
    axis: str
    rows: Sequence[tuple[str, float, float, float]]

    @property
    def inches(self) -> tuple[float, float]:
        return 7.0, 1.4 + 0.36 * len(self.rows)


def draw_intervals(intervals: Intervals, ax: "Axes | None") -> "Axes":
    check_axes(ax)
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(figsize=intervals.inches, layout="constrained").add_subplot()
    names, estimates, lows, highs = zip(*intervals.rows, strict=True)
    places, colours = range(len(names)), [COLOURS[1], *[COLOURS[0]] * (len(names) - 1)]
    fonts = font_families("".join([intervals.title, intervals.axis, *names]))
    ax.axvline(0, color="0.5", linewidth=0.8, linestyle="--")
    ax.hlines(places, lows, highs, colors=colours, linewidth=2)
    ax.scatter(estimates, places, color=colours, zorder=3)
    ax.set_yticks(places, list(map(literal, names)), fontfamily=fonts)
    ax.set_ylim(len(names) - 0.4, -0.6)
    ax.set_title(literal(intervals.title), fontfamily=fonts, loc="left", fontsize=11, wrap=True)
    ax.set_xlabel(literal(intervals.axis), fontfamily=fonts, wrap=True)
    ax.tick_params(axis="y", length=0)
    ax.spines[["top", "right", "left"]].set_visible(False)
    ax.grid(axis="x", color="0.92", linewidth=0.6)
    return ax


def save_intervals(intervals: Intervals, path: PathLike) -> None:
    from matplotlib.figure import Figure

    figure = Figure(intervals.inches, layout="constrained")
    draw_intervals(intervals, figure.add_subplot())
    save_figure(figure, path)
