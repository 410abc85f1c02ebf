"""Rows drawn from a network, given a case."""

import numpy as np

from fastbn._data.coded import CodedTable
from fastbn._data.coding import GAP
from fastbn._graph.dag import topological_order
from fastbn._model.gaussian import queries as gaussian
from fastbn._model.inference.discrete.engine import Codes, check_memory
from fastbn._model.inference.sampling.forward import sample_codes
from fastbn._model.nodes.values import Values
from fastbn._model.questions.case import Case


def sample(case: Case, rows: int, rng: np.random.Generator) -> CodedTable:
    model = case.model
    case.check_targets(nodes := case.answerable)
    if model.regressions:
        drawn = gaussian.draws(model, rows, case.seen, case.forced, rng)
        case.notes += drawn.notes
    else:
        check_memory("The sample", rows * max(len(model.dag.nodes), 1), 2)
        codes = _posterior_codes(case, rows, rng) if case.known else sample_codes(model, rows, rng)
        drawn = CodedTable({node: model.codings[node] for node in model.dag.nodes}, codes)
    return drawn if len(nodes) == len(model.dag.nodes) else drawn.select(nodes)


def _posterior_codes(case: Case, rows: int, rng: np.random.Generator) -> Codes:
    """The ancestors of the evidence come from their joint posterior, and the rest from their tables."""
    seed = int(rng.integers(1 << 63))
    codes, log_totals = case.engine.posterior_draws(case.row(), list(case.forced), seed, rows)
    case.check_possible(log_totals)
    values = Values(case.model.codings)
    for node in topological_order(case.model.dag):
        states = codes[case.engine.position[node]]
        if rows and states[0] == GAP:
            states[:] = case.model.nodes[node].draw(values, (rows,), rng)
        values.put(node, states)
    return codes
