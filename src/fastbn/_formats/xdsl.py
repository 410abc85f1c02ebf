"""GeNIe's XDSL, for networks of `cpt` and `deterministic` nodes.

In a table the last parent varies fastest. aGrUM (up to 3.3 at least) reads and writes the first fastest.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from fastbn._formats.draft import Draft
from fastbn._formats.intervals import left_closed
from fastbn._formats.markup import Element, leaf, parse, xml_text
from fastbn._formats.scanner import Damage, numbers, quoted, row_texts
from fastbn._formats.spelling import NODE_SIZE, Rules, Spelling, identifier, is_ours, restored
from fastbn._graph.dag import topological_order
from fastbn._model.model import Model
from fastbn._runtime.errors import suggestion

_STYLE = '<interior color="e5f6f7" /><outline color="000080" /><font color="000000" name="Arial" size="8" />'


def read(text: str) -> Model:
    root = parse(text)
    if root.tag != "SMILE":
        raise Damage(root.line, f"this XML is not XDSL: its outer element is <{root.tag}>, not <smile>.")
    nodes = root.one("NODES").children
    for node in nodes:
        _check_kind(node)
    drawings = [genie for extensions in root.all("EXTENSIONS") for genie in extensions.all("GENIE")]
    by_agrum = any(genie.attributes.get("APP", "").startswith("aGrUM") for genie in drawings)
    if is_ours(text):  # parents must come first in <nodes>, so our own order is that of the drawing
        drawn = (node for genie in drawings for node in genie.all("NODE"))
        places = {node.attributes.get("ID"): place for place, node in enumerate(drawn)}
        nodes = sorted(nodes, key=lambda node: places.get(_id(node), len(places)))
    draft = Draft()
    for node in nodes:
        _add_variable(draft, node)
    for node in nodes:
        parents = node.one("PARENTS").text.split() if node.all("PARENTS") else []
        if by_agrum:
            parents.reverse()
        if node.tag == "CPT":
            table = node.one("PROBABILITIES")
            draft.add_listed_table(_id(node), parents, node.line, table.text, table.line)
        else:
            _add_function(draft, node, parents)
    return restored(draft.finish(), text)


def _id(node: Element) -> str:
    if not (name := node.attributes.get("ID")):
        raise Damage(node.line, f"this <{node.tag.lower()}> has no id.")
    return name


def _check_kind(node: Element) -> None:
    if node.tag not in ("CPT", "DETERMINISTIC"):
        advice = "change it to a general chance node" if "NOISY" in node.tag else "change or delete it"
        raise Damage(
            node.line,
            f"{quoted(_id(node))} is a {quoted(node.tag.lower())} node, but only cpt and deterministic nodes "
            f"can be read. In GeNIe, {advice}.",
        )
    if "DYNAMIC" in node.attributes:
        raise Damage(
            node.line, f"{quoted(_id(node))} is a dynamic node. Unroll the network in GeNIe, and save that."
        )


def _add_variable(draft: Draft, node: Element) -> None:
    """States may have no ids if they are intervals."""
    states = node.all("STATE")
    ends = [end for own in node.all("INTERVALS") for end in numbers(own.text, own.line).tolist()]
    if len(ends) == len(states) + 1 and not any(state.attributes.get("ID") for state in states):
        labels = [f"[{low:.15g}, {high:.15g})" for low, high in pairwise(ends)]
    else:
        labels = list(map(_id, states))
    draft.add_variable(_id(node), labels, node.line, left_closed(labels, ends))


def _add_function(draft: Draft, node: Element, parents: list[str]) -> None:
    """One state for each configuration of the parents, the last of which varies fastest."""
    name, results = _id(node), node.one("RESULTINGSTATES")
    rows, columns = draft.open_table(name, parents, node.line)
    states = {label: state for state, label in enumerate(draft.labels[name])}
    if len(labels := results.text.split()) != rows:
        raise Damage(
            results.line, f"{quoted(name)} needs {rows:,} resulting states, but has {len(labels):,}."
        )
    if unknown := next((label for label in labels if label not in states), None):
        raise Damage(
            results.line, f"{quoted(name)} has no state {quoted(unknown)}.{suggestion(unknown, states)}"
        )
    table = np.zeros((rows, columns))
    table[range(rows), [states[label] for label in labels]] = 1
    draft.fill_table(name, parents, table, lambda _: results.line)


def _spell(text: str) -> str:
    """GeNIe's ids start with a letter."""
    text = identifier(text)
    return f"x{text.lstrip('_')}" if text.startswith("_") else text


RULES = Rules("XDSL", _spell, _spell, names_ignore_case=True, positions=True)


def lines(model: Model, spelling: Spelling) -> Iterator[str]:
    """pgmpy reads only `cpt` nodes, and splits their lists at single spaces."""
    names = spelling.names
    yield '<?xml version="1.0" encoding="UTF-8"?>'
    yield from (f"<!-- {record} -->" for record in spelling.records())
    yield '<smile version="1.0" id="Network" numsamples="10000" discsamples="10000">\n  <nodes>'
    for node in topological_order(model.dag):
        yield f'    <cpt id="{names[node]}">'
        yield from (f'      <state id="{label}" />' for label in spelling.labels[node])
        parents = [names[parent] for parent in model.dag.parents(node)]
        if len(parents) > 1:
            # To XML this is one processing instruction, and is ignored. aGrUM's parser ends it at the first
            # ">", and so meets the parents first in the order that it needs.
            yield f"      <?aGrUM ><parents>{' '.join(reversed(parents))}</parents><?end ?>"
        if parents:
            yield f"      <parents>{' '.join(parents)}</parents>"
        entries = " ".join(row_texts(model.tables[node], " "))
        yield f"      <probabilities>{entries}</probabilities>\n    </cpt>"
    yield '  </nodes>\n  <extensions>\n    <genie version="1.0" app="fastbn" name="Network">'
    width, height = NODE_SIZE
    top = max((y for _, y in spelling.positions.values()), default=0) + height
    for node in model.dag.nodes:
        x, y = spelling.positions[node]
        left, upper = x - width // 2, top - y - height // 2  # GeNIe's y runs downward
        yield f'      <node id="{names[node]}">'
        title = node if node and xml_text(node) == node else names[node]
        yield f"        {leaf('name', title)}\n        {_STYLE}"
        yield f"        <position>{left} {upper} {left + width} {upper + height}</position>\n      </node>"
    yield "    </genie>\n  </extensions>\n</smile>"
