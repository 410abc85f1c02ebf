"""The observed-data score of a DAG on a table with unknown cells.

It is the score of the expected statistics, plus the log-likelihood of the observed cells, less that of the
expected statistics, all under the model that EM fits: Cheeseman and Stutz 1996. For BIC and its like this is
the log-likelihood of the observed cells less the usual penalty. Without gaps it is the plain score.
"""

import math
from dataclasses import replace

import numpy as np

from fastbn._data.coded import SERIES, CodedTable
from fastbn._data.coding import GAP
from fastbn._graph.constraints import Constraints
from fastbn._graph.cpdag import Edge
from fastbn._graph.dag import DAG
from fastbn._learning.em.completion import completed
from fastbn._model.em import EM, UNSETTLED_NOTE, Estimate, StoppedError
from fastbn._model.fitting import fit_model
from fastbn._model.hidden import HiddenFit, hidden_in
from fastbn._model.model import Model
from fastbn._runtime.errors import InputError, note
from fastbn._runtime.workers import Workers
from fastbn._scores.definitions import Score
from fastbn._scores.table import check_weights

SCORE_TOLERANCE = 5e-8  # looser than for parameters: near its peak the likelihood is flat


class ObservedScore:
    """Its methods raise `StoppedError` once the workers are stopped."""

    def __init__(self, data: CodedTable, score: Score, workers: Workers) -> None:
        score.check_takes("discrete" if not data.numbers else "mixed" if data.states else "continuous")
        check_weights(data)
        self.em, self.score = EM(data, workers), score.among(data.node_count)
        if (rows := self.em.rows.rows) < 1 - 1e-9:
            raise InputError(f"The weights add up to {rows:g}. They count rows, so need 1 or more.")

    def forms(self, dag: DAG, ess: float = 0) -> Model:
        """The nodes that the score chooses, fitted to their complete cases."""
        return fit_model(dag, self.em.rows, ess, score=self.score)

    def fitted(self, dag: DAG, ess: float = 0) -> Estimate:
        """From a start that depends on nothing else."""
        return self.em.fit(self.forms(DAG(dag.edges, self.em.rows.variables), ess), SCORE_TOLERANCE)

    def total(self, fitted: Estimate) -> float:
        return fitted.log_likelihood - math.fsum(self._charges(fitted).values())

    def losses(self, dag: DAG) -> dict[Edge, float]:
        """What the score loses without each edge. The other families are fitted anew, too."""
        whole = self.total(self.fitted(dag))
        return {edge: whole - self.total(self.fitted(DAG(set(dag.edges) - {edge}))) for edge in dag.edges}

    def shares(self, fitted: Estimate) -> dict[str, float]:
        """By the chain rule: a node's cells are given the observed ones before them in topological order."""
        rows, charges, before = self.em.rows, self._charges(fitted), 0.0
        shares = dict.fromkeys(rows.variables, 0.0)
        hidden = [node for node in fitted.model.dag._order if node not in rows.lagged]
        while hidden:
            node = hidden.pop(0)
            codes = np.where(np.isin(rows.variables, hidden)[:, np.newaxis], GAP, rows.codes)
            numbers = {name: own * math.nan if name in hidden else own for name, own in rows.numbers.items()}
            total = self.em.expect(fitted.model, rows.replace(codes=codes, numbers=numbers)).log_likelihood
            shares[node], before = total - before - charges.get(node, 0), total
        return shares

    def _charges(self, fitted: Estimate) -> dict[str, float]:
        """What each family's score takes off its log-likelihood."""
        score, rows, nodes = self.score, self.em.rows, [fitted.model.nodes[v] for v in fitted.statistics]
        if score.is_penalised_likelihood:
            price = score.penalty(rows.rows, 1, 2)
            charges = {n.variable: price * n.parameters + score.edge_price * len(n.parents) for n in nodes}
            for parent, child in fitted.model.dag.edges:
                if len({rows.walks.get(parent), rows.walks.get(child)} - {None}) == 2:
                    charges[child] += score.walk_price(rows.rows)
                if parent == SERIES and parent in rows.lagged and child in rows.numbers:
                    further = min(len(rows.states[parent]) - 2, fitted.model.nodes[child].parameters - 3)
                    charges[child] -= score.level_discount(rows.rows) * max(further, 0)
            return charges
        charges, plain = {}, replace(score, name="loglik")
        if rows.numbers:
            completion = completed(self.em, fitted.model, score, np.random.default_rng(0))
            fit, own = (completion.source(s, Constraints.checked(rows.variables)) for s in (plain, score))
            families = enumerate(own.parents_in(fitted.model.dag))
            charges = {own.names[v]: fit.family_score(v, ps) - own.family_score(v, ps) for v, ps in families}
            return {node: charges[node] for node in fitted.statistics}
        for node, expected in fitted.statistics.items():  # the other scores are formulas of counts
            cells = expected.cells
            q, r = cells.size // cells.shape[-1], cells.shape[-1]
            terms = score.cell_terms(cells, q, r).sum() - score.configuration_terms(cells.sum(-1), q, r).sum()
            logs = np.log(fitted.model.tables[node][cells > 0])
            charges[node] = float(cells[cells > 0] @ logs - terms) + score.penalty(rows.rows, q, r)
        return charges


def fitted_with_gaps(
    dag: DAG, data: CodedTable, workers: Workers, score: Score | None = None
) -> Model | None:
    """What `fit` gives, to the precision of a score. None if the workers were stopped."""
    em = EM(data.select(dag.nodes), workers)
    try:
        return em.fit(fit_model(dag, em.rows, 1, score=score), SCORE_TOLERANCE).maximised
    except StoppedError:
        return None


def score_with_gaps(
    dag: DAG, data: CodedTable, score: Score, by_node: bool, guide: Model | None = None
) -> float | dict[str, float]:
    """The score, or each node's share of it. With hidden nodes, EM starts from any `guide`."""
    with Workers() as workers:
        observed = ObservedScore(data, score, workers)
        if hidden_in(data):
            fitted = HiddenFit(observed.em, dag, 0, observed.score, 0).best(guide, SCORE_TOLERANCE)
        else:
            fitted = observed.fitted(dag)
        if not fitted.converged:
            note(UNSETTLED_NOTE)
        if not by_node:
            return observed.total(fitted)
        shares = observed.shares(fitted)
    return {node: shares[node] for node in dag.nodes}
