"""The nodes whose form the rows choose, by the kernels that score families."""

from collections.abc import Iterable

import numpy as np

from fastbn._data.coded import CodedTable, has_gaps
from fastbn._graph.dag import DAG
from fastbn._model.nodes.curved import CurvedNode
from fastbn._model.nodes.flexible import FlexibleNode
from fastbn._model.nodes.logistic import LogisticNode
from fastbn._model.nodes.point_mass import PointMassNode
from fastbn._model.nodes.values import Values
from fastbn._runtime.errors import InputError
from fastbn._scores.definitions import Score
from fastbn._scores.flexible.fitting import Fitter

FLEXIBLE: tuple[type[FlexibleNode], ...] = (CurvedNode, LogisticNode, PointMassNode)


def chosen(
    dag: DAG, children: Iterable[str], data: CodedTable, ess: float, score: Score
) -> dict[str, FlexibleNode]:
    """Those that are not best as a table or as plain lines, fitted to the rows where their family is known.

    Under the linear model, those are just the numbers with a season, levels or a parent that may be blank.
    """
    unlike_lines = {name for name in data.numbers if data.codings[name].gap_state is not None}
    unlike_lines.update(data.unlike_lines)
    needed = {v for v in dag.nodes if v in data.numbers and not unlike_lines.isdisjoint(dag.parents(v))}
    children = [v for v in children if data.numbers and (v in needed or score.model == "flexible")]
    if not (children := [v for v in children if v not in data.clock_terms]):
        return {}
    # One that was set in every row is fitted to its assigned values.
    data = data.replace(interventions={v: own for v, own in data.interventions.items() if not own.all()})
    shared, nodes = None if has_gaps(data) else Fitter(data, score), {}
    for child in children:
        parents = dag.parents(child)
        rows = data.select([*parents, child])
        if shared is None and not (rows := rows.take(Values.of(rows).are_known(rows.variables))).rows:
            continue
        try:
            form = (shared or Fitter(rows, score)).fit(child, parents)
        except InputError:  # too few rows, which plain lines can bear
            if child in needed:
                raise
            continue
        if kind := next((kind for kind in FLEXIBLE if isinstance(form, kind.form_class)), None):
            arities = {p: 0 if p in data.numbers else len(data.codings[p].labels) for p in parents}
            node = kind(child, parents, form, arities, ess=ess)
            line = node.linear()
            if line is None or child in needed or node.parameters != line.weights.size + 2 * line.sd.size:
                is_given = np.isnan(rows.numbers.get(child, 0)) | rows.interventions.get(child, False)
                weights = np.ones(rows.codes.shape[1]) if rows.weights is None else rows.weights
                nodes[child] = node.counted(node.statistics(Values.of(rows), weights * ~is_given))
    return nodes
