"""The options of `plot`, checked and put into a Picture."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, TypedDict

from fastbn._graph.cpdag import Edge
from fastbn._graph.dag import DAG, edge_list
from fastbn._graph.steps import time_steps
from fastbn._model.questions import posteriors
from fastbn._model.questions.case import Case, Subject
from fastbn._model.signs import edge_sign
from fastbn._plots.curves import curves_of
from fastbn._plots.picture import Finding, Picture
from fastbn._runtime.checks import one_of, whole_number
from fastbn._runtime.errors import InputError, note

SIGN_MARKS = {"+": "+", "-": "−", "mixed": "±"}
_OF_THE_GRAPH = ("marginals", "around", "highlight", "edge_labels")

EdgeLabels = str | Mapping[Edge, object] | None


class PageOptions(TypedDict, total=False):
    evidence: Mapping[str, object] | None
    do: Mapping[str, object] | None
    around: str | Iterable[str] | None
    depth: int
    highlight: str | Iterable[str | Edge]
    edge_labels: EdgeLabels
    curves: str | None


class PlotOptions(PageOptions, total=False):
    marginals: bool
    likelihood: Mapping[str, Mapping[Any, float]] | None
    summary: bool


def needs_tables(options: PlotOptions) -> list[str]:
    """The options in use that a structure alone cannot serve."""
    given: Mapping[str, object] = options
    names = ["marginals"] if options.get("marginals") else []
    names += [name for name in ("evidence", "likelihood", "do", "curves") if given.get(name) is not None]
    return [*names, "edge_labels"] if isinstance(options.get("edge_labels"), str) else names


def with_options(picture: Picture, network: Subject | None, options: PlotOptions, *, bars: bool) -> Picture:
    """`bars` says whether the marginals are worked out here, where the options ask for them."""
    if network is None and (names := needs_tables(options)):
        raise InputError(f"{names[0]} needs a network's tables. Plot fastbn.fit(dag, data) instead.")
    for name, value in options.items():
        if name in ("marginals", "summary") and value not in (True, False):
            raise InputError(f"{name} must be True or False, not {value!r}.")
    dag, summary = picture.dag, options.get("summary", False)
    if summary and not time_steps(dag.nodes):
        raise InputError("summary is for a network with lags, and this has none. Learn one with lags.")
    around = [dag._known(name) for name in _listed(options.get("around"))]
    depth = whole_number("depth", options.get("depth", 1))
    if depth != 1 and not around:
        raise InputError("depth is the reach of a neighbourhood. Name its centre with around.")
    highlight = {
        _known_edge(dag, "highlight", item) if isinstance(item, tuple | list) else dag._known(item)
        for item in _listed(options.get("highlight"))
    }
    labels = _labels(dag, network, options.get("edge_labels"))
    picture = replace(
        picture, around=around, depth=depth, highlight=highlight, labels=labels, summary=summary
    )
    asked = [name for name in needs_tables(options) if name != "edge_labels"]
    if network is None or not asked:
        return picture
    if summary:
        raise InputError(f"A summary has no node for each step, so it cannot show {asked[0]}. Leave one out.")
    case = Case(network, options.get("evidence"), options.get("likelihood"), options.get("do"))
    if (variable := options.get("curves")) is not None:
        graphical = [key for key in _OF_THE_GRAPH if options.get(key)]
        if bars and graphical:
            raise InputError(
                f"A figure of curves has no graph, so it cannot show {graphical[0]}. Leave one out."
            )
        picture, bars = replace(picture, curves=curves_of(case, variable)), False
    answers = posteriors.marginals(case) if bars else {}
    for message in dict.fromkeys(case.notes):
        note(message)
    return replace(picture, answers=answers, findings=_findings(case))


def _listed(items: Any) -> list[Any]:
    if items is None:
        return []
    return list(items) if isinstance(items, Iterable) and not isinstance(items, str) else [items]


def _known_edge(dag: DAG, option: str, pair: object) -> Edge:
    parent, child = map(dag._known, edge_list(option, [pair])[0])
    if parent not in dag.parents(child):
        hint = f" It has {child} -> {parent}." if child in dag.parents(parent) else ""
        raise InputError(f"{option} names {parent} -> {child}, which is not an edge of the network.{hint}")
    return parent, child


def _labels(dag: DAG, network: Subject | None, given: object) -> dict[Edge, str]:
    if given is None:
        return {}
    if isinstance(given, str) and network is not None:
        one_of("kind of edge_labels", given, ["sign"])
        signs = {edge: edge_sign(network._model, *edge) for edge in dag.edges}
        return {edge: SIGN_MARKS[sign] for edge, sign in signs.items() if sign}
    if not hasattr(given, "items"):
        raise InputError(f'edge_labels must be "sign", or map (parent, child) to a label, not {given!r}.')
    labels = {_known_edge(dag, "edge_labels", edge): label for edge, label in given.items()}
    return {
        edge: f"{label:.4g}" if isinstance(label, float) else str(label)
        for edge, label in labels.items()
        if label is not None
    }


def _findings(case: Case) -> dict[str, Finding]:
    model = case.model
    findings = dict.fromkeys(case.witnesses.values(), Finding("uncertain", None))
    for node, value in case.known.items():
        if node not in case.witnesses:
            kind = "set" if node in case.forced and node not in model.lagged else "observed"
            findings[node] = Finding(
                kind, value if node in model.continuous else model.codings[node].labels[value]
            )
    return findings
