"""Limits on the past that a curve reads, which keep a forecast from feeding on its own extremes.

A curve, or a line across two scales, is fitted to the bulk of its rows. Far out it may predict more than it
is given, and then the few futures that get there never come back.
"""

import math
from dataclasses import dataclass

import numpy as np

from fastbn._model.model import Model
from fastbn._model.nodes.conditional import Conditional
from fastbn._model.nodes.values import Values
from fastbn._model.normal import Floats

_BULK, _DRAWS = (0.005, 0.5, 0.995), 4000
_FEW = 500  # futures, whose median stands for that of all


@dataclass(frozen=True)
class Reins:
    """The bulk of a variable's rows, which goes along with the median of its futures."""

    low: float
    middle: float
    high: float

    def held(self, values: Floats, elapsed: float, slack: float = 0) -> Floats:
        """After `elapsed` lengths of the rows, the bulk has moved no further than a random walk could.

        The limits lie `slack` times its width outside it.
        """
        reach = 2 * (self.high - self.low) * max(math.sqrt(elapsed), elapsed)
        shift = float(np.clip(np.median(values[:_FEW]) - self.middle, -reach, reach))
        room = slack * (self.high - self.low)
        return np.clip(values, self.low + min(shift, 0) - room, self.high + max(shift, 0) + room)


def has_pole(node: Conditional) -> bool:
    """Whether its scale is a negative power, on which a modest step up can be a huge number."""
    scale = node.scale_of(node.variable)
    return scale is not None and scale.kind == "power" and scale.power < 0


def reins(model: Model) -> dict[str, Reins]:
    """For each lagged number that a curve or another scale reads."""
    found, rng = dict[str, Reins](), np.random.default_rng(0)
    for lag, (variable, steps) in model.lagged.items():
        readers = (model.nodes[child] for child in model.dag.children(lag))
        if steps and lag in model.continuous and any(_bends(node, lag) for node in readers):
            drawn = model.nodes[lag].draw(Values(model.codings), (_DRAWS,), rng)
            span = model.codings[variable].span or (-math.inf, math.inf)
            low, middle, high = np.clip(np.quantile(drawn, _BULK), *span).tolist()
            found |= {lag: Reins(low, middle, high)} if low < high else {}
    return found


def _bends(node: Conditional, lag: str) -> bool:
    is_curve = getattr(node, "terms", {}).get(lag) == "curve"
    return node.is_continuous and (is_curve or node.scale_of(lag) != node.scale_of(node.variable))
