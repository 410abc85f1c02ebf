"""The structure in Graphviz's DOT language."""

from collections.abc import Iterator

from fastbn._formats.spelling import Rules, Spelling
from fastbn._model.model import Model


def _spell(text: str) -> str:
    return "".join(c if c.isprintable() or c == "\n" else " " for c in text)


RULES = Rules("DOT", _spell, lambda label: label)


def lines(model: Model, spelling: Spelling) -> Iterator[str]:
    """An edge whose direction is undecided is dashed, with a hollow head, as in our pictures."""
    undecided = set(model.dag.cpdag().undirected if model.undecided is None else model.undecided)
    ids = {node: _string(name) for node, name in spelling.names.items()}
    yield 'digraph network {\n  node [shape=box, style=rounded, label="\\N"];'
    for node in model.dag.nodes:
        # Graphviz expands HTML entities in a label.
        label = f" [label={ids[node].replace('&', '&amp;')}]" if {"&", "\\"} & set(ids[node]) else ""
        yield f"  {ids[node]}{label};"
    for edge in model.dag.edges:
        style = " [style=dashed, arrowhead=empty]" if (min(edge), max(edge)) in undecided else ""
        yield f"  {ids[edge[0]]} -> {ids[edge[1]]}{style};"
    yield "}"


def _string(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
