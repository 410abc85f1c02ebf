"""The structure in Graphviz's DOT language."""

import re
from collections.abc import Iterator

from fastbn._formats.spelling import Rules, Spelling
from fastbn._model.model import Model


def _spell(text: str) -> str:
    return "".join(c if c.isprintable() or c == "\n" else " " for c in text)


RULES = Rules("DOT", _spell, lambda label: label)


def lines(model: Model, spelling: Spelling) -> Iterator[str]:
    """An edge whose direction is undecided is dashed, with a hollow head, as in our pictures.

    A continuous node is an ellipse, and a value from an earlier step is grey.
    """
    undecided = set(model.dag.cpdag().undirected if model.undecided is None else model.undecided)
    texts = {node: _string(name) for node, name in spelling.names.items()}
    # Graphviz takes an id that starts with % for one of its own.
    ids = {node: re.sub('^"%', r'"\\%', text) for node, text in texts.items()}
    yield 'digraph network {\n  node [shape=box, style=rounded, label="\\N"];'
    for node in model.dag.nodes:
        # Graphviz expands HTML entities in a label.
        styles = [f"label={texts[node].replace('&', '&amp;')}"] if {"&", "\\"} & set(ids[node]) else []
        if node in model.continuous:
            styles.append("shape=ellipse")
        if node in model.lagged:
            styles.append('style="rounded,filled", fillcolor=gray92')
        yield f"  {ids[node]} [{', '.join(styles)}];" if styles else f"  {ids[node]};"
    for edge in model.dag.edges:
        style = " [style=dashed, arrowhead=empty]" if (min(edge), max(edge)) in undecided else ""
        yield f"  {ids[edge[0]]} -> {ids[edge[1]]}{style};"
    yield "}"


def _string(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
