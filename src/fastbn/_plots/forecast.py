"""The figure of a forecast: a panel for each variable, with bands for a number and bars for states."""

import math
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any

import numpy as np

from fastbn._data.moments import date_text
from fastbn._model.distribution import Distribution
from fastbn._model.questions.answers import Sampled
from fastbn._plots.figures import COLOURS, check_axes, font_families, literal, save_figure
from fastbn._runtime.errors import InputError, LimitError
from fastbn._runtime.files import PathLike

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Forecast = Mapping[str, Sequence[Any]]

MOST_PANELS = 100

_PANEL_INCHES = (4.4, 2.7)
_BANDS = {"90%": ((0.05, 0.95), "#d1e6f1"), "50%": ((0.25, 0.75), "#92c3de")}
_MOST_KEYS, _MOST_DATES, _MOST_DOTS = 10, 3, 40


def is_forecast(thing: object) -> bool:
    def is_steps(steps: object) -> bool:
        return isinstance(steps, list) and bool(steps) and isinstance(steps[0], dict | Distribution)

    return isinstance(thing, Mapping) and bool(thing) and all(map(is_steps, thing.values()))


def draw_forecast(forecast: Forecast, ax: "Axes | None") -> "Axes":
    """The first variable's Axes."""
    check_axes(ax)
    if ax is None:
        from matplotlib import pyplot

        return _fill(pyplot.figure(), forecast)
    if len(forecast) > 1:
        name = next(iter(forecast))
        raise InputError(
            f'One Axes holds one variable. Plot {{"{name}": forecast["{name}"]}}, or leave out ax.'
        )
    _draw_panel(ax, *next(iter(forecast.items())), getattr(forecast, "times", ()))
    return ax


def save_forecast(forecast: Forecast, path: PathLike) -> None:
    from matplotlib.figure import Figure

    _fill(figure := Figure(), forecast)
    save_figure(figure, path)


def _fill(figure: "Figure", forecast: Forecast) -> "Axes":
    if len(forecast) > MOST_PANELS:
        raise LimitError(
            f"A figure holds the forecasts of {MOST_PANELS} variables, not {len(forecast):,}. "
            "Give fastbn.plot a dict of some of them."
        )
    columns = math.ceil(math.sqrt(len(forecast) / 1.5))
    rows = math.ceil(len(forecast) / columns)
    figure.set_size_inches(columns * _PANEL_INCHES[0], rows * _PANEL_INCHES[1])
    figure.set_layout_engine("constrained")
    for place, (name, steps) in enumerate(forecast.items(), 1):
        _draw_panel(figure.add_subplot(rows, columns, place), name, steps, getattr(forecast, "times", ()))
    return figure.axes[0]


def _draw_panel(ax: "Axes", name: str, steps: Sequence[Any], times: Sequence[Any]) -> None:
    from matplotlib.ticker import MaxNLocator

    is_continuous = isinstance(steps[0], Distribution)
    keys = (_draw_bands if is_continuous else _draw_bars)(ax, steps)
    is_sampled = any(step.stderr if is_continuous else isinstance(step, Sampled) for step in steps)
    family = font_families("".join([name, *keys]))
    ax.set_title(literal(name) + " (sampled)" * is_sampled, loc="left", fontsize=11, family=family)
    ax.legend(
        keys.values(),
        map(literal, keys),
        loc="upper left",
        bbox_to_anchor=(1, 1),
        frameon=False,
        handlelength=1.2,
        prop={"family": family, "size": 8},
    )
    ax.set_xlabel("Steps ahead")
    ax.set_xlim(0.5, len(steps) + 0.5)
    ax.xaxis.set_major_locator(MaxNLocator(8, integer=True, min_n_ticks=1))
    if times and isinstance(times[0], datetime):
        ax.set_xlabel("")
        texts = [
            date_text((time - datetime(1970, 1, 1)).total_seconds()).replace(" ", "\n") for time in times
        ]
        places = range(0, len(times), math.ceil(len(times) / _MOST_DATES))
        ax.set_xticks([place + 1 for place in places], [texts[place] for place in places], fontsize=8)
    ax.spines[["top", "right"]].set_visible(False)


def _draw_bands(ax: "Axes", steps: Sequence[Distribution]) -> dict[str, Any]:
    ahead = np.arange(1.0, len(steps) + 1)
    means = [step.mean for step in steps]
    dots = "o" if len(steps) <= _MOST_DOTS else ""
    keys: dict[str, Any] = {"mean": ax.plot(ahead, means, color=COLOURS[0], marker=dots, markersize=3)[0]}
    across = ahead if len(steps) > 1 else [0.8, 1.2]  # a band over one step would have no width
    for title, (levels, colour) in _BANDS.items():
        low, high = np.transpose([step.quantile(list(levels)) for step in steps]) * np.ones(len(across))
        keys[title] = ax.fill_between(across, low, high, color=colour, linewidth=0)
    ax.grid(axis="y", color="0.92", linewidth=0.6)
    ax.set_axisbelow(True)
    return keys


def _draw_bars(ax: "Axes", steps: Sequence[Mapping[str, float]]) -> dict[str, Any]:
    from matplotlib import colormaps
    from matplotlib.ticker import PercentFormatter

    labels = list(steps[0])
    colours = COLOURS if len(labels) <= len(COLOURS) else colormaps["viridis"](np.linspace(0, 1, len(labels)))
    edges, below, keys = np.arange(len(steps) + 1) + 0.5, np.zeros(len(steps)), {}
    for label, colour in zip(labels, colours, strict=False):
        above = below + [step[label] for step in steps]
        keys[label] = ax.stairs(above, edges, baseline=below, fill=True, color=colour, alpha=0.85)
        below = above
    ax.set_ylim(0, 1)
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    return {label: keys[label] for label in labels[:: -math.ceil(len(labels) / _MOST_KEYS)]}
