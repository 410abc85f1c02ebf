"""The figure of a comparison: each score's complexity against the sample size."""

import math
import statistics
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from fastbn._plots.figures import COLOURS, check_axes, save_figure
from fastbn._runtime.files import PathLike

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_INCHES = (7.0, 4.6)
_LOGARITHMIC_SPAN = 20
_MARKERS = "os^DvPX"


@dataclass(frozen=True)
class Series:
    """`parameters` has those of each subsample, by rising sample size. The last is the whole table."""

    title: str
    held_out: float
    parameters: Mapping[float, Sequence[int]]


def draw_curve(series: Callable[[], Sequence[Series]], ax: "Axes | None") -> "Axes":
    """`series` can take long, so it is called once `ax` is checked."""
    check_axes(ax)
    lines = series()
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(figsize=_INCHES, layout="constrained").add_subplot()
    _draw(lines, ax)
    return ax


def save_curve(series: Sequence[Series], path: PathLike) -> None:
    from matplotlib.figure import Figure

    figure = Figure(_INCHES, layout="constrained")
    _draw(series, figure.add_subplot())
    save_figure(figure, path)


def _draw(series: Sequence[Series], ax: "Axes") -> None:
    from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

    counts = [count for line in series for own in line.parameters.values() for count in own]
    for line, colour, marker in zip(series, COLOURS, _MARKERS, strict=False):
        sizes, samples = list(line.parameters), list(line.parameters.values())
        low, middle, high = ([float(f(own)) for own in samples] for f in (min, statistics.median, max))
        label = f"{line.title}: d = {_short(middle[-1])}"
        if not math.isnan(line.held_out):  # or else no fold finished in time
            label += f"; held-out log-likelihood {line.held_out:.3f} per row"
        ax.plot(sizes, middle, color=colour, marker=marker, markersize=4, linewidth=1.4, label=label)
        ax.fill_between(sizes, low, high, color=colour, alpha=0.18, linewidth=0)
    ax.set_xscale("log")
    if max(counts) >= _LOGARITHMIC_SPAN * min(counts) > 0:
        ax.set_yscale("log")
    else:
        ax.yaxis.set_major_locator(MaxNLocator(integer=True))
        ax.set_ylim(bottom=0)
    if sizes[-1] < 100 * sizes[0]:
        ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(lambda value, _: _short(value))
        axis.set_minor_formatter(NullFormatter())
    ax.set_xlabel("Rows N (median and range of random subsamples; the last point is the whole table)")
    ax.set_ylabel("Free parameters d")
    ax.legend(loc="lower left", bbox_to_anchor=(0, 1), frameon=False, borderaxespad=0.2, fontsize=9.5)
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(color="0.92", linewidth=0.6)


def _short(value: float) -> str:
    return f"{value:,.0f}" if value < 1e9 else f"{value:.2g}"
