"""The figure of each class's profile."""

from collections.abc import Collection, Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastbn._plots.figures import COLOURS, check_axes, font_families, literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Profiles = Sequence[tuple[str, str, Sequence[float]]]  # a variable, a state, and a value for each class

_MOST_LINES, _LONGEST_NAME = 50, 40
_MARKERS = "osD^vP"


class _Line(NamedTuple):
    name: str
    centres: NDArray[np.float64]
    spreads: NDArray[np.float64] | None = None  # of a number, in its overall standard deviation

    @property
    def contrast(self) -> float:
        """How far apart the classes are, in about the same units for shares and numbers."""
        return float(np.ptp(np.nan_to_num(self.centres))) * (2 if self.spreads is None else 1)


def figure_size(profiles: Profiles, continuous: Collection[str]) -> tuple[float, float]:
    lines = min(len([*_lines(profiles, continuous)]), _MOST_LINES)
    return 7.5, max(1.5 + 0.3 * lines, 1 + 0.25 * len(profiles[0][2]))


def draw_profiles(profiles: Profiles, continuous: Collection[str], ax: "Axes | None") -> "Axes":
    """A line for each state or number, with a mark for each class. The first profile has their shares."""
    check_axes(ax)
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(figsize=figure_size(profiles, continuous), layout="constrained").add_subplot()
    every = sorted(_lines(profiles, continuous), key=lambda own: own.spreads is None)  # numbers by their axis
    lines = [every[place] for place in sorted(np.argsort([-own.contrast for own in every])[:_MOST_LINES])]
    numbers = [np.abs(line.centres) + line.spreads for line in lines if line.spreads is not None]
    reach, has_shares = max(float(np.nan_to_num(numbers).max(initial=0)), 1), len(numbers) < len(lines)
    zero, unit = (0.5, 0.5 / reach) if has_shares else (0.0, 1.0)
    shares = profiles[0][2]
    for k, share in enumerate(shares):
        heights = np.arange(len(lines)) + 0.5 * ((k + 0.5) / len(shares) - 0.5)
        ax.errorbar(
            [own.centres[k] if own.spreads is None else zero + unit * own.centres[k] for own in lines],
            heights,
            xerr=[np.nan if own.spreads is None else unit * own.spreads[k] for own in lines],
            fmt=_MARKERS[k % len(_MARKERS)],
            color=COLOURS[k % len(COLOURS)],
            markersize=5,
            elinewidth=1,
            label=f"{k + 1} ({share:.0%})",
        )
    names = [
        own.name[: _LONGEST_NAME - 1] + "…" if len(own.name) > _LONGEST_NAME else own.name for own in lines
    ]
    ax.set_yticks(range(len(lines)), map(literal, names), fontfamily=font_families("".join(names)))
    ax.set_ylim(len(lines) - 0.5, -0.5)
    for place in range(0, len(lines), 2):
        ax.axhspan(place - 0.5, place + 0.5, color="0.95", linewidth=0, zorder=0)
    title = "Mean ± sd, in standard deviations from the mean of all rows"
    ax.set_xlabel("Share of the class" if has_shares else title)
    if has_shares:
        ax.set_xlim(-0.03, 1.03)
        ax.xaxis.set_major_formatter("{x:.0%}")
    if has_shares and numbers:
        both_ways: Any = lambda x: (x - zero) / unit, lambda z: zero + unit * z
        ax.secondary_xaxis("top", functions=both_ways).set_xlabel(title)
    if len(lines) < len(every):
        ax.set_title(
            f"The {len(lines)} of {len(every):,} in which the classes differ most", fontsize="medium"
        )
    ax.legend(title="Class", frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    ax.tick_params(axis="y", length=0)
    ax.spines[["top", "right", "left"]].set_visible(False)
    return ax


def _lines(profiles: Profiles, continuous: Collection[str]) -> Iterator[_Line]:
    """Of two states, the first says nothing more."""
    shares = np.array(profiles[0][2])
    for variable, group in groupby(profiles[1:], key=lambda profile: profile[0]):
        states, values = zip(*((state, np.array(own)) for _, state, own in group), strict=True)
        if variable not in continuous:
            pairs = list(zip(states, values, strict=True))[len(states) == 2 :]
            yield from (_Line(f"{variable}: {state}", own) for state, own in pairs)
            continue
        means, spreads = values
        weights = shares * ~np.isnan(means) / max(shares @ ~np.isnan(means), 1e-300)
        centres = means - np.nansum(weights * means)
        unit = np.sqrt(np.nansum(weights * (centres**2 + spreads**2))) or 1
        yield _Line(variable, centres / unit, spreads / unit)
