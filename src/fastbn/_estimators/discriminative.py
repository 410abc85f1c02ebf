"""The network that an estimator predicts with.

A score of the whole table spends nothing on a weak feature, and much on how features depend on each other. So
the target is also tried as a sink, with an additive node on all its features, and the better one is kept.
"""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from fastbn._data.cells import Cells
from fastbn._data.coded import CodedTable, has_gaps
from fastbn._estimators.additive import Additive, Design, for_class, for_number
from fastbn._graph.dag import DAG
from fastbn._learning.settings import Settings
from fastbn._model.batch import Batch
from fastbn._model.fitting import fit_model
from fastbn._model.inference.front import Inference
from fastbn._model.model import Model
from fastbn._model.nodes.choosing import FLEXIBLE
from fastbn._model.nodes.conditional import Conditional
from fastbn._model.nodes.flexible import FlexibleNode
from fastbn._model.nodes.values import Values
from fastbn._model.normal import Floats
from fastbn._model.support import Support
from fastbn._scores.definitions import Score

NEEDS = (
    'model="flexible", a table of 50 rows or more with a number, and no gaps under missing="em"; at most 32 '
    "classes and about 1,000 labels; and constraints that let the target be a sink"
)

_FEWEST_ROWS = 50
_MOST_COLUMNS = 1_000  # for one output
_MOST_CELLS = 30_000_000  # rows × columns: of a larger table, a random part is used


@dataclass(frozen=True, eq=False)
class Sink:
    """The target's additive `node`, the `rows` that it was fitted to, and its held-out `loss` in those."""

    node: FlexibleNode
    rows: CodedTable
    loss: float

    def beats(self, model: Model) -> bool:
        """The model's loss in new rows is by Akaike's correction, for what bears on the target."""
        rows, target = self.rows, self.node.variable
        found = Batch(Inference(model), Cells(tuple(rows.columns()), "the table")).posteriors(target)
        if target not in rows.numbers:
            found = np.log(found[np.arange(len(found)), Values.of(rows).states[target]] + 1e-300)
        parameters = sum(model.nodes[v].parameters for v in (target, *model.dag.children(target)))
        return self.loss <= _loss(rows, target, found) + parameters / rows.rows

    def put_in(self, model: Model, data: CodedTable, score: Score) -> Model:
        """The target's former children are fitted again without it."""
        target, nodes = self.node.variable, list[Conditional]([self.node])
        if children := model.dag.children(target):
            edges = [(p, child) for child in children for p in model.dag.parents(child) if p != target]
            members = sorted({*children, *(parent for parent, _ in edges)})
            orphans = fit_model(DAG(edges, members), data.select(members), self.node.ess, None, score)
            nodes += [orphans.nodes[child] for child in children]
        return replace(model.with_nodes(nodes), undecided=None)


def sink_for(data: CodedTable, target: str, settings: Settings, ess: float) -> Sink | None:
    """None without what it `NEEDS`."""
    constraints, coding = settings.constraints(data), data.codings[target]
    parents = sorted(v for v in data.variables if v != target and constraints.allows(v, target))
    arities = {p: 0 if p in data.numbers else len(data.codings[p].labels) for p in parents}
    outputs = 1 if target in data.numbers else max(len(coding.labels) - 1, 1)
    width, most = sum(arity or 3 for arity in arities.values()), int(_MOST_COLUMNS / outputs ** (1 / 3))
    if (
        settings.score.model != "flexible"
        or not data.numbers
        or has_gaps(data)
        or data.rows < _FEWEST_ROWS
        or not 0 < width <= most
        or constraints.required.children(target)
        or (constraints.max_parents is not None and constraints.max_parents < len(parents))
    ):
        return None
    rows = part_of(data, int(_MOST_CELLS / min(most, 4 * width) / outputs**0.5), settings.seed)
    design = Design(rows, parents, most)
    found: Additive | None
    if target in data.numbers:
        found = for_number(design, rows.numbers[target], partial(Support.of, coding))
    else:
        found = for_class(design, Values.of(rows).states[target], len(coding.labels))
    if found is None:
        return None
    kind = next(kind for kind in FLEXIBLE if isinstance(found.form, kind.form_class))
    node = kind(target, tuple(parents), found.form, arities, ess=ess)
    node = node.counted(node.statistics(Values.of(data), data.weights))
    # A held-out row still helped to choose the shrinkage, which flatters a table with many columns.
    flattery = node.parameters / rows.rows * min(width / rows.rows, 1)
    return Sink(node, rows, _loss(rows, target, found.predictions) + flattery)


def part_of(data: CodedTable, most: int, seed: int) -> CodedTable:
    """At most so many records, chosen at random."""
    if (count := data.codes.shape[1]) <= most:
        return data
    return data.take(np.sort(np.random.default_rng(seed).choice(count, most, replace=False)))


def _loss(rows: CodedTable, target: str, predictions: Floats) -> float:
    """Minus the mean log-likelihood of a row, where a number's errors are taken as normal."""
    if target not in rows.numbers:
        return -float(np.average(predictions, weights=rows.weights))
    return math.log(np.average((predictions - rows.numbers[target]) ** 2, weights=rows.weights) + 1e-300) / 2
