"""Inference by writing out the whole joint table, and random networks to try it on."""

import numpy as np

from fastbn._data.coding import GAP, Coding
from fastbn._model.model import Model
from fastbn._model.nodes.table import TableNode


def from_families(codings, families):
    """From each child's parents in any order, and its table with the axes in that order."""
    return Model.of(codings, (TableNode.of(child, *family) for child, family in families.items()))


def make_model(families, labels=None):
    """From {child: (parents, table)}. States are s0, s1, ... unless `labels` names them."""
    families = {
        child: (parents, np.array(table, dtype=float)) for child, (parents, table) in families.items()
    }
    codings = {
        child: Coding.of_labels((labels or {}).get(child) or [f"s{k}" for k in range(table.shape[-1])])
        for child, (_, table) in families.items()
    }
    return from_families(codings, families)


def random_model(rng, most_nodes=7, zeros=0.0):
    """Arities of 1 to 4, with the nodes listed in no topological order. A share `zeros` of entries is 0."""
    names = [f"v{k}" for k in rng.permutation(rng.integers(1, most_nodes + 1))]
    arity = {name: rng.choice([1, 2, 3, 4], p=[0.08, 0.45, 0.35, 0.12]) for name in names}
    density = rng.random()
    families = {}
    for position, child in enumerate(names):
        parents = [name for name in names[:position] if rng.random() < density]
        table = rng.random([arity[name] for name in (*parents, child)])
        table[(rng.random(table.shape) < zeros) & (table < table.max(axis=-1, keepdims=True))] = 0
        families[child] = (parents, table / table.sum(axis=-1, keepdims=True))
    return make_model({str(name): families[name] for name in rng.permutation(names)})


def random_codes(rng, model, rows):
    """Uniform states, so that some rows are impossible, with a share of gaps that varies by row."""
    codes = np.array([rng.integers(model.tables[v].shape[-1], size=rows) for v in model.dag.nodes], np.uint16)
    codes[rng.random(codes.shape) < rng.random(rows)] = GAP
    return codes


def observed(model, column):
    return {node: int(state) for node, state in zip(model.dag.nodes, column, strict=True) if state != GAP}


def joint(model, evidence=(), forced=()):
    """P(every variable, evidence | do(forced)), with one axis for each of dag.nodes."""
    nodes = model.dag.nodes
    factors = []
    for node in nodes:
        if node not in forced:
            factors += [model.tables[node], [nodes.index(v) for v in (*model.dag.parents(node), node)]]
    for node, state in (*dict(evidence).items(), *dict(forced).items()):
        factors += [np.eye(model.tables[node].shape[-1])[state], [nodes.index(node)]]
    return np.einsum(*factors, range(len(nodes)))


def margin(model, table, variables):
    nodes = model.dag.nodes
    return np.einsum(table, range(len(nodes)), [nodes.index(v) for v in variables])
