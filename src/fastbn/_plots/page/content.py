"""A network as the page's script reads it: types.d.ts gives the layout. It holds no rows and no counts."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fastbn._data.coded import clock_terms
from fastbn._data.coding import Coding
from fastbn._data.series.terms import meaning
from fastbn._graph.dag import topological_order
from fastbn._model.distribution import Distribution, mixture
from fastbn._model.model import Model
from fastbn._model.nodes.values import Values
from fastbn._model.questions.answers import Answer, Sampled
from fastbn._model.questions.case import Subject
from fastbn._model.support import Support
from fastbn._model.time.terms import next_positions, terms_at, timed_terms
from fastbn._plots.diagram import Diagram
from fastbn._plots.figures import INTERVAL
from fastbn._plots.geometry import Point
from fastbn._plots.page.cards import card_size
from fastbn._plots.page.charts import charts
from fastbn._plots.page.kinds import stored
from fastbn._plots.page.priors import priors
from fastbn._plots.picture import Picture
from fastbn._runtime.errors import LimitError

MOST_NUMBERS = 2_000_000  # in all the tables: about 40 MB of text
_DRAWS, _SHAPE = 20_000, 400  # of a lagged number, and the quantiles of those that show its density
_SPREAD = 1.2  # pixels to a point of the layout, whose gaps are meant for smaller boxes

Json = dict[str, Any]


def content(network: Subject, picture: Picture) -> Json:
    """JSON values, and arrays that stand for lists."""
    model = network._model
    order = topological_order(model.dag)
    number = {node: position for position, node in enumerate(order)}
    conditionals = {node: stored(model.nodes[node]) for node in order}
    size = sum(
        part.size for own in conditionals.values() for part in own.values() if isinstance(part, np.ndarray)
    )
    complete = size <= MOST_NUMBERS
    diagram = Diagram.of(replace(picture, around=()))  # the page finds neighbourhoods by itself
    curves = charts(network) if complete else {}
    variables = {
        node: {
            "name": node,
            "parents": [number[parent] for parent in model.dag.parents(node)],
            "highlight": node in diagram.highlight,
            "conditional": conditionals[node] if complete else None,
            "words": "" if own.factors() or own.linear() else own.words(),
            "dependence": curves.get(node),
            **_variable(model, node),
        }
        for node, own in ((node, model.nodes[node]) for node in order)
    }
    starts = {node: _value(variables[node]) for node in model.lagged}
    answers = priors(network, starts, complete)
    return {
        "variables": list(variables.values()),
        "edges": [
            {"parent": number[arrow.parent], "child": number[arrow.child]}
            | {key: getattr(arrow, key) for key in ("undecided", "highlight", "label")}
            | {"ofClock": arrow.is_of_clock}
            for arrow in diagram.arrows
        ],
        "layout": _layout(diagram, {node: variables[node]["box"][:2] for node in order}),
        "complete": complete,
        "priors": answers and [_answer(answers[node]) for node in order],
        "opening": _opening(picture),
    }


def _variable(model: Model, node: str) -> Json:
    coding, is_continuous = model.codings[node], node in model.continuous
    states, entry = () if is_continuous else coding.labels, _entry(coding, is_continuous)
    support = model.supports.get(node, Support())
    is_seen_in_bins = is_continuous and any(model.nodes[c].factors() for c in model.dag.children(node))
    return {
        "states": states,
        "size": len(coding.labels),
        "meaning": meaning(node, coding) if node in clock_terms(model.lagged) else "",
        "cuts": (is_seen_in_bins and coding.cuts) or (),
        "entry": entry,
        "support": {
            "least": support.least if support.least > -np.inf else None,
            "whole": support.is_whole,
            "atom": support.atom,
        },
        "box": card_size(node, states, entry is not None),
        **(_typical(model, node) if node in model.lagged else {"start": None, "usual": None}),
        **(
            {"start": terms_at(model, next_positions(model, 1))[node].item()}
            if node in timed_terms(model)
            else {}
        ),
    }


def _typical(model: Model, lag: str) -> Json:
    """The value that a lagged variable starts at, and how a continuous one was spread."""
    if lag not in model.continuous:
        return {"start": int(model.tables[lag].argmax()), "usual": None}
    node, support = model.nodes[lag], model.supports.get(lag, Support())
    draws = support.floored(node.draw(Values(model.codings), (_DRAWS,), np.random.default_rng(0)))
    start, sd = float(np.quantile(draws, 0.5, method="nearest")), float(draws.std())
    ends = np.quantile(draws, INTERVAL)
    if line := node.linear():
        normal = mixture([1], line.intercept, line.sd)
        start, sd, ends = normal.mean, normal.sd, np.array([normal.quantile(level) for level in INTERVAL])
    if start != node.atom:
        start = round(start, 2 - int(np.log10(min(sd, np.ptp(ends)) or 1) // 1))
    low, high = support.nearest(ends)
    shape = np.quantile(draws, (np.arange(_SHAPE) + 0.5) / _SHAPE, method="nearest")
    usual = {"mean": draws.mean(), "sd": sd, "low": low, "high": high, "draws": shape}
    return {"start": float(support.nearest(np.array(start))), "usual": usual}


def _entry(coding: Coding, is_continuous: bool) -> Json | None:
    """How to read a value that is typed. None for a variable that has only labels."""
    if not is_continuous and coding.cuts is None:
        return None
    kind, cuts = ("number", ()) if is_continuous else (coding.kind, coding.cuts)
    ends = [coding.low, coding.high]
    return {"kind": kind, "decimal": coding.decimal, "cuts": cuts, "ends": ends, "span": coding.span}


def _value(variable: Json) -> object:
    return variable["states"][variable["start"]] if variable["states"] else variable["start"]


def _answer(answer: Answer) -> Json:
    if isinstance(answer, Distribution):
        low, high = map(answer.quantile, INTERVAL)
        fields = {"mean": answer.mean, "sd": answer.sd, "low": low, "high": high}
        return {"probabilities": [], "stderr": answer.stderr or None, **fields}
    stderr = max(answer.stderr.values()) if isinstance(answer, Sampled) else None
    return {"probabilities": list(answer.values()), "stderr": stderr, "mean": 0, "sd": 0, "low": 0, "high": 0}


def _layout(diagram: Diagram, sizes: Mapping[str, Point]) -> Json | None:
    """With y downwards from the upper left corner. None leaves a tangle to the page's rougher layout."""
    try:
        layout = diagram.layout([(sizes[n][0] / _SPREAD, sizes[n][1] / _SPREAD) for n in diagram.nodes])
    except LimitError:
        return None

    def scaled(point: Sequence[float]) -> Point:
        return round(_SPREAD * point[0], 1), round(_SPREAD * point[1], 1)

    def moved(point: Sequence[float]) -> Point:
        return scaled((point[0] - layout.corner[0], layout.corner[1] + layout.height - point[1]))

    centres = dict(zip(diagram.nodes, layout.centres, strict=True))
    return {
        "size": scaled((layout.width, layout.height)),
        "centres": [moved(centres[node]) for node in sizes],
        "routes": [list(map(moved, [*route.curve, route.tip])) for route in layout.routes],
        "bands": [
            (b.title, *moved((b.corner[0], b.corner[1] + b.size[1])), *scaled(b.size)) for b in layout.bands
        ],
    }


def _opening(picture: Picture) -> Json:
    saved: Json = {}
    for node, finding in picture.findings.items():
        saved.setdefault("set" if finding.kind == "set" else "observe", []).append((node, finding.value))
    if picture.curves:
        saved["selected"] = picture.curves.variable
    return saved | ({"around": picture.around, "depth": picture.depth} if picture.around else {})
