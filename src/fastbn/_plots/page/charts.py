"""The curves that a page shows for each variable, as view/curves.js reads them."""

from itertools import accumulate
from typing import Any

import numpy as np

from fastbn._model.inference.evidence import Evidence
from fastbn._model.normal import Floats
from fastbn._model.questions.case import Subject
from fastbn._plots.dependence import ROWS, dependence

_MOST_PANELS, _POINTS = 1_500, 25  # of all the curves, and along each


def charts(network: Subject) -> dict[str, Any]:
    """Of each variable that has parents and is no table. Past a limit, those with the fewest parents."""
    model, found = network._model, {}
    nodes = sorted(
        (v for v in model.nodes.values() if v.parents and not v.factors()), key=lambda v: len(v.parents)
    )
    panels = accumulate(len(node.parents) for node in nodes)
    if names := [node.variable for node, count in zip(nodes, panels, strict=True) if count <= _MOST_PANELS]:
        rows = network._inference.draws(ROWS, Evidence(), np.random.default_rng(0))
        for name in names:
            own = dependence(model, name, rows, rows, _POINTS, ROWS)
            shown = [
                {"labels": p.labels} | {key: _short(getattr(p, key)) for key in ("places", "lines", "band")}
                for p in own.panels.values()
            ]
            found[name] = {"caption": own.caption, "lines": own.lines, "panels": shown}
    return found


def _short(values: Floats) -> Floats:
    """With the digits that a chart can show."""
    reach = values.size and (np.ptp(values) or abs(values).max())
    return values.round(4 - int(np.log10(reach or 1) // 1))
