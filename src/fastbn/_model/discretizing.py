"""Tables in place of other nodes, for the tools that know only tables.

A row is the distribution of the child's bin given its parents' bins, under the network itself. Of all tables
over these bins and this DAG, those are the nearest to it in Kullback-Leibler divergence.
"""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from fastbn._data.coded import CutRule, clock_terms
from fastbn._data.coding import Coding
from fastbn._data.columns.bins import binned
from fastbn._model.inference.evidence import Evidence
from fastbn._model.inference.front import Inference
from fastbn._model.model import Model
from fastbn._model.nodes.conditional import Conditional
from fastbn._model.nodes.kinds import count_text, table_shapes
from fastbn._model.nodes.table import TableNode
from fastbn._model.nodes.values import Values
from fastbn._model.normal import Floats
from fastbn._runtime.errors import LimitError

BINS = 4
MOST_BINS = 1000
MOST_ENTRIES = 1 << 21  # of one table

_SAMPLES = 1 << 18
_FEWEST_SAMPLES = 1 << 15
_CELLS = 1 << 25  # of all the samples, above which there are fewer
_FEWEST_DRAWS = 32  # for each row of a table
_POINTS_A_BIN = 50  # a cut is the roundest number between two of these quantiles
_UNSEEN = 0.01  # draws: a bin that none fell in is unlikely, and not impossible


def whole_table(node: Conditional, codings: Mapping[str, Coding]) -> Floats:
    """Of a node that offers factors."""
    if (table := node.table()) is None:
        grid = np.indices(_shape(node, codings, f'See conditional("{node.variable}"), or'), sparse=True)
        table = np.exp(node.log_density(Values(codings, dict(zip(node.family, grid, strict=True)))))
    return table


def discretized(model: Model, bins: int = BINS) -> Model:
    """The families that hold no number stay as they are. A variable has the same bins at every lag."""
    if not model.continuous:
        return model
    rng, samples = np.random.default_rng(0), min(max(_CELLS // len(model.nodes), _FEWEST_SAMPLES), _SAMPLES)
    drawn = Values.of(Inference(model).draws(samples, Evidence(), rng))
    # A lagged node has the spread of the data, which its variable lacks while the lags are independent.
    lags = {variable: node for node, (variable, _) in model.lagged.items()}
    codings = dict(model.codings)
    for name in model.continuous.keys() - clock_terms(model.lagged):  # those keep their months or days
        source = lags.get(model.lagged.get(name, (name,))[0], name)
        codings[name] = _binned(model.codings[source], drawn.numbers[source], bins)
    nodes = [node for node in model.nodes.values() if not model.continuous.keys().isdisjoint(node.family)]
    shapes = [_shape(node, codings, "Use discretize with fewer bins, or") for node in nodes]
    table_shapes(model.dag, codings, without=model.nodes.keys() - {node.variable for node in nodes})
    joint = Values(codings, dict(drawn.states))
    for name, numbers in drawn.numbers.items():
        joint.put(name, numbers)
    tables = (_table(node, shape, joint, model, rng) for node, shape in zip(nodes, shapes, strict=True))
    return replace(
        model.with_nodes(tables), codings=codings, learned={}, is_flexible=False, start=None, sway={}
    )


def _binned(coding: Coding, numbers: Floats, bins: int) -> Coding:
    """Its own bins if it has that many, and otherwise equally likely ones. No number is drawn blank."""
    plain, cuts = replace(coding, labels=coding.labels[:1]), coding.cuts or ()
    if len(cuts) != bins - 1:
        shares = (np.arange(_POINTS_A_BIN * bins) + 0.5) / (_POINTS_A_BIN * bins)
        points = np.sort(numbers)[(shares * len(numbers)).astype(np.intp)]
        cuts = binned(plain, points, None, CutRule(bins, every_bin=True))[0].cuts or ()
    return binned(plain, numbers, None, cuts)[0]


def _shape(node: Conditional, codings: Mapping[str, Coding], way_out: str) -> tuple[int, ...]:
    shape = Values(codings).shape(node.family)
    if math.prod(max(arity, 2) for arity in shape) > MOST_ENTRIES:
        raise LimitError(
            f'As a table, "{node.variable}" would have {len(node.parents)} parents and '
            f"{count_text(math.prod(shape))} entries; the limit is {MOST_ENTRIES:,}. {way_out} save as .json."
        )
    return shape


def _table(
    node: Conditional, shape: tuple[int, ...], joint: Values, model: Model, rng: np.random.Generator
) -> TableNode:
    """Each row averages over the samples in its parents' bins, so that it sees how they lie within those.

    One sample's worth takes each parent from its bin independently, which serves the rows that have none.
    """
    name, rows, samples = node.variable, math.prod(shape[:-1]), len(joint.states[node.variable])
    cells = joint.cells(node.parents, (samples,))
    order, sizes = np.argsort(cells, kind="stable"), np.bincount(cells, minlength=rows)
    starts, turns = np.cumsum(sizes) - sizes, np.arange(max(samples // rows, _FEWEST_DRAWS))
    rising = {parent: np.sort(joint.numbers[parent]) for parent in node.parents if parent in joint.numbers}
    table = np.zeros((rows, shape[-1]))
    for some in np.array_split(np.arange(rows), max(rows * len(turns) // _SAMPLES, 1)):
        row, size, values = some[:, np.newaxis], (len(some), len(turns)), Values(model.codings)
        chosen = order.take(starts[row] + turns % np.maximum(sizes[row], 1), mode="clip")
        is_joint = turns * (sizes[row] + 1) < len(turns) * sizes[row]
        for parent, states in zip(node.parents, np.unravel_index(row, (*shape[:-1], 1)), strict=False):
            if parent not in rising:
                values.put(parent, states)
                continue
            edges = np.array([-math.inf, *(joint.codings[parent].cuts or ()), math.inf])
            ends = np.searchsorted(rising[parent], edges, side="right")
            places = ends[states] + (rng.random(size) * np.diff(ends)[states]).astype(np.intp)
            alone = rising[parent].take(places, mode="clip")  # of an empty bin, this is moved to its edge
            alone = np.clip(alone, np.nextafter(edges[states], math.inf), edges[states + 1])
            values.put(parent, np.where(is_joint, joint.numbers[parent][chosen], alone))
        if node.is_continuous:
            bins = np.searchsorted(joint.codings[name].cuts or (), node.draw(values, size, rng))
            found = np.bincount(((row - some[0]) * shape[-1] + bins).ravel(), minlength=table[some].size)
            table[some] = found.reshape(len(some), -1) + _UNSEEN
        for state in () if node.is_continuous else range(shape[-1]):
            values.put(name, np.array([[state]]))
            table[some, state] = np.exp(node.log_density(values)).mean(axis=1)
    if node.is_continuous:
        table += np.bincount(cells * shape[-1] + joint.states[name], minlength=table.size).reshape(rows, -1)
    return TableNode(name, node.parents, (table / table.sum(axis=1, keepdims=True)).reshape(shape))
