"""GeNIe's XDSL, for networks of `cpt`, `deterministic` and `noisymax` nodes.

In a table the last parent varies fastest. aGrUM (up to 3.3 at least) reads and writes the first fastest.

A `noisymax` node lists its states from the highest down. Its `strengths` put each parent's states in an order
whose last has no effect. Its `parameters` have a row for each state in that order, and then one for the leak.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice, pairwise

import numpy as np

from fastbn._data.coding import Coding
from fastbn._formats.draft import Draft, check_count
from fastbn._formats.intervals import left_closed
from fastbn._formats.markup import Element, leaf, parse, xml_text
from fastbn._formats.scanner import Damage, line_of_word, numbers, quoted, row_texts
from fastbn._formats.spelling import NODE_SIZE, Rules, Spelling, identifier, is_ours, restored
from fastbn._graph.dag import topological_order
from fastbn._model.model import Model
from fastbn._model.nodes.conditional import Conditional
from fastbn._model.nodes.noisy_max import MOST_STATES, NoisyMaxNode
from fastbn._model.nodes.table import TableNode
from fastbn._runtime.errors import suggestion

_ORDER = "fastbn_order"  # a property with the states as they were, where they had to be turned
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
            (_add_noisy if node.tag == "NOISYMAX" else _add_function)(draft, node, parents)
    orders = {
        _id(node): [*map(draft.labels[_id(node)].index, own.text.split())]
        for node in nodes
        for own in node.all("PROPERTY")
        if own.attributes.get("ID") == _ORDER and sorted(own.text.split()) == sorted(draft.labels[_id(node)])
    }
    return restored(_reordered(draft.finish(), orders), text)


def _id(node: Element) -> str:
    if not (name := node.attributes.get("ID")):
        raise Damage(node.line, f"this <{node.tag.lower()}> has no id.")
    return name


def _check_kind(node: Element) -> None:
    if node.tag not in ("CPT", "DETERMINISTIC", "NOISYMAX"):
        advice = "change it to a general chance node" if "NOISY" in node.tag else "change or delete it"
        raise Damage(
            node.line,
            f"{quoted(_id(node))} is a {quoted(node.tag.lower())} node, but only cpt, deterministic and "
            f"noisymax nodes can be read. In GeNIe, {advice}.",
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


def _add_noisy(draft: Draft, node: Element, parents: list[str]) -> None:
    name, given = _id(node), node.one("PARAMETERS")
    draft.open_family(name, parents, node.line)
    if not 2 <= (width := len(draft.labels[name])) <= MOST_STATES:
        raise Damage(node.line, f"the noisy node {quoted(name)} must have from 2 to {MOST_STATES} states.")
    causes, entries = _causes(draft, node, parents), numbers(given.text, given.line)
    check_count(name, entries.size, width * (len(causes) + 1), given.line)

    def describe(row: int) -> str:
        cause = " = ".join(map(quoted, causes[row])) if row < len(causes) else "the leak"
        return f"probabilities of {quoted(name)} for {cause}"

    def line_of(row: int) -> int:
        return line_of_word(given.text, given.line, row * width)

    chances = draft.checked_rows(name, entries.reshape(-1, width), describe, line_of)[:, ::-1]
    acts = chances[:-1, 1:].sum(axis=1) > 0
    for row in {parent: row for row, (parent, _) in enumerate(causes)}.values():
        if acts[row]:
            problem = "must all be on its last state, since <strengths> puts that one last"
            raise Damage(line_of(row), f"the {describe(row)} {problem}.")
    acting = tuple(cause for cause, does in zip(causes, acts, strict=True) if does)
    labels, states = {v: draft.labels[v] for v in (*parents, name)}, draft.labels[name][::-1]
    draft.add_node(NoisyMaxNode(name, tuple(sorted(parents)), states, acting, chances[[*acts, True]], labels))


def _causes(draft: Draft, node: Element, parents: list[str]) -> list[tuple[str, str]]:
    """Each parent's labels in the order of their strengths, which by default is their own."""
    usual = [str(state) for parent in parents for state in range(len(draft.labels[parent]))]
    strengths = iter(node.one("STRENGTHS").text.split() if node.all("STRENGTHS") else usual)
    causes: list[tuple[str, str]] = []
    for parent in parents:
        labels = {str(state): label for state, label in enumerate(draft.labels[parent])}
        order = [*islice(strengths, None if parent == parents[-1] else len(labels))]
        if sorted(order) != sorted(labels):
            problem = f"must number each state of {quoted(parent)} once, from 0"
            raise Damage(node.one("STRENGTHS").line, f"the strengths of {quoted(_id(node))} {problem}.")
        causes += [(parent, labels[state]) for state in order]
    return causes


def _reordered(model: Model, orders: Mapping[str, Sequence[int]]) -> Model:
    """The same network, with these variables' states in these orders."""
    labels = {v: [model.codings[v].labels[state] for state in order] for v, order in orders.items()}
    codings = {**model.codings, **{v: Coding.of_labels(own) for v, own in labels.items()}}

    def moved(node: Conditional) -> Conditional:
        if isinstance(node, NoisyMaxNode):
            return replace(node, labels={member: codings[member].labels for member in node.family})
        table = model.tables[node.variable]
        axes = (
            orders.get(member, range(arity)) for member, arity in zip(node.family, table.shape, strict=True)
        )
        return TableNode(node.variable, node.parents, table[np.ix_(*axes)])

    touched = (node for node in model.nodes.values() if not orders.keys().isdisjoint(node.family))
    return replace(model.with_nodes(map(moved, touched)), codings=codings)


def _holds(node: Conditional) -> bool:
    """GeNIe needs a state of each parent that has no effect."""
    return isinstance(node, NoisyMaxNode) and all(
        not node.padded[rows, 1:].any(axis=1).all() for rows in node.places.values()
    )


def _spell(text: str) -> str:
    """GeNIe's ids start with a letter."""
    text = identifier(text)
    return f"x{text.lstrip('_')}" if text.startswith("_") else text


RULES = Rules("XDSL", _spell, _spell, names_ignore_case=True, positions=True, holds=_holds)


def lines(model: Model, spelling: Spelling) -> Iterator[str]:
    """pgmpy reads only `cpt` nodes, and splits their lists at single spaces."""
    names, noisy = spelling.names, (node for node in model.nodes.values() if isinstance(node, NoisyMaxNode))
    orders = {node.variable: np.argsort(-node.ranks).tolist() for node in noisy}
    model = _reordered(model, orders)
    yield '<?xml version="1.0" encoding="UTF-8"?>'
    yield from (f"<!-- {record} -->" for record in spelling.records())
    yield '<smile version="1.0" id="Network" numsamples="10000" discsamples="10000">\n  <nodes>'
    for node in topological_order(model.dag):
        if isinstance(own := model.nodes[node], NoisyMaxNode):
            yield from _noisy_lines(own, orders[node], spelling)
            continue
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


def _noisy_lines(node: NoisyMaxNode, order: Sequence[int], spelling: Spelling) -> Iterator[str]:
    labels = spelling.labels[node.variable]
    yield f'    <noisymax id="{spelling.names[node.variable]}">'
    yield from (f'      <state id="{labels[state]}" />' for state in order)
    idle = node.padded[:, 1:].sum(axis=1) == 0
    strengths = [np.argsort(idle[rows], kind="stable") for rows in node.places.values()]
    if node.parents:
        yield f"      <parents>{' '.join(spelling.names[parent] for parent in node.parents)}</parents>"
        yield f"      <strengths>{' '.join(str(state) for own in strengths for state in own)}</strengths>"
    rows = [row for own, states in zip(node.places.values(), strengths, strict=True) for row in own[states]]
    entries = " ".join(row_texts(node.padded[[*rows, len(node.causes)], ::-1], " "))
    yield f"      <parameters>{entries}</parameters>"
    yield f'      <property id="{_ORDER}">{" ".join(labels)}</property>\n    </noisymax>'
