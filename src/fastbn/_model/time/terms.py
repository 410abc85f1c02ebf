"""What the clock gives a network at the steps to come."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastbn._data.clock import Clock
from fastbn._data.coded import SERIES, TREND, clock_terms
from fastbn._data.series.terms import term_states, term_values
from fastbn._model.model import Model
from fastbn._model.normal import Floats

# How far a trend goes on, in lengths of its rows. A curve's last slope rests on fewer of them than a line's.
_REACH_OF_LINES, _REACH_OF_CURVES = 0.5, 0.2

Terms = dict[str, NDArray[Any]]


def timed_terms(model: Model) -> list[str]:
    return [name for name in clock_terms(model.lagged) if name != SERIES]


def next_positions(model: Model, count: int) -> Floats:
    """Of the steps after the rows that it was fitted to."""
    return ((model.clock and model.clock.last) or 0) + 1 + np.arange(count, dtype=np.float64)


def terms_at(model: Model, positions: Floats, times: Floats | None = None) -> Terms:
    """The numbers, or the states, of its seasons and its trend."""
    clock, found = model.clock or Clock(), {}
    for name in timed_terms(model):
        own = clock.after(clock.origin or 0, positions) if times is None else times
        values = _damped(model, positions) if name == TREND else term_values(name, clock, positions, own)
        found[name] = values if name in model.continuous else term_states(model.codings[name], values)
    return found


def _damped(model: Model, positions: Floats) -> Floats:
    """Beyond its rows the trend goes on at their pace, and then levels off: Gardner and McKenzie (1985)."""
    low, high = model.codings[TREND].span or (0.0, 0.0)
    kinds = {getattr(model.nodes[child], "terms", {}).get(TREND) for child in model.dag.children(TREND)}
    reach = max(high - low, 1) * (_REACH_OF_CURVES if "curve" in kinds else _REACH_OF_LINES)
    within = np.clip(positions, low, high)
    damped: Floats = within + reach * np.tanh((positions - within) / reach)
    return damped
