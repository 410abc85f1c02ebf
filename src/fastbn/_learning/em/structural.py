"""Structural EM.

Friedman, "Learning belief networks in the presence of missing values and hidden variables" (ICML 1997) and
"The Bayesian structural EM algorithm" (UAI 1998). Each step completes the rows under the present network and
searches the completed table. That only proposes a DAG: it is then fitted by EM, and kept only if its
observed-data score is higher.
"""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fastbn._data.coded import CodedTable
from fastbn._data.coding import GAP
from fastbn._graph.constraints import Constraints
from fastbn._graph.dag import DAG
from fastbn._learning.em.completion import DRAWS, completed
from fastbn._learning.em.observed import SCORE_TOLERANCE, ObservedScore
from fastbn._learning.outcome import oriented
from fastbn._learning.settings import Settings
from fastbn._model.em import Estimate
from fastbn._model.fitting import fit_model, statistics
from fastbn._model.model import Model
from fastbn._model.nodes.conditional import Conditional
from fastbn._model.nodes.values import Values
from fastbn._runtime.errors import LimitError
from fastbn._runtime.workers import Workers
from fastbn._scores.definitions import Score
from fastbn._scores.table import given_variables
from fastbn._search.driver import Driver
from fastbn._search.tuning import BRIEF, FULL

MOST_STEPS = 100

_OPENING_STEPS, _OPENING_DRAWS = 8, 10_000
_ROUGH_STEPS = 2  # whose completed rows are too poor to repay a long search
_OPENING_PRICE = 1.7  # of a parameter, where BIC's is higher
_LEAST_GAIN = 0.1  # in the score: a smaller one neither continues a fit nor wins a comparison
_GAINS_TO_COME = 2  # a fit is given up when this many times its last gain would not be enough
_EFFORT = FULL / 4  # a poor network is costly: the rows that it completes vouch for it
_TRACE = 0.01  # rows: only enough to keep probabilities off 0
_BYTES_A_PARAMETER = 400  # EM holds several copies of a table, and each task has its own counts


class Scored(NamedTuple):
    dag: DAG
    fitted: Estimate
    score: float


class StructuralEM:
    """Once it has started, `best` is valid at every moment, so any later call may raise `StoppedError`."""

    def __init__(
        self,
        data: CodedTable,
        settings: Settings,
        constraints: Constraints,
        workers: Workers,
        seed: int,
        aliases: Mapping[str, str] | None = None,
        is_brief: bool = False,
    ) -> None:
        self.settings, self.constraints, self._workers = settings, constraints, workers
        # Numbers alone are first taken as linear, which needs no sampling and soon gives a fair network.
        score = settings.score if data.states else replace(settings.score, model="linear")
        self._observed = ObservedScore(data, score, workers)
        self._em, self._rows = self._observed.em, self._observed.em.rows
        self._random, self._aliases, self._is_brief = np.random.default_rng(seed), aliases, is_brief
        self._doubted: set[tuple[str, str, tuple[str, ...]]] = set()
        self._table: CodedTable | None = None  # the latest completion, to which new families are first fitted
        self.steps, self.converged, self._is_settled = 0, False, False
        self.cap = constraints.max_parents  # lowered if a network does not fit in memory

    def start(self) -> None:
        """Score the required edges alone. With none, that needs no inference."""
        model = self._observed.forms(DAG(self.constraints.required.edges, self._rows.variables))
        if model.dag.edges:
            fitted = self._em.expect(model.with_nodes(self._em.started(model.nodes.values())))
        else:
            nodes = {v: model.nodes[v] for v in sorted(model.nodes.keys() - given_variables(self._rows))}
            total = math.fsum(_log_likelihood(node, self._rows) for node in nodes.values())
            fitted = Estimate(model, statistics(nodes.values(), self._rows), total, total)
        self.best = self._current = self._scored(fitted)

    def run(self) -> None:
        self._open()
        if self._rows.numbers and (score := self._observed.score).has_price:
            # A line costs little, so the opening leaves many. At first only known pairs of cells pay.
            known = float(np.average(np.mean(self._rows.codes != GAP, axis=0), weights=self._rows.weights))
            self._step(replace(score, multiplier=score.multiplier / known**2))
        self._ascend()
        if self._observed.score.model != self.settings.score.model:
            self._observed.score = replace(self._observed.score, model=self.settings.score.model)
            self._is_settled, self._doubted = False, set()
            self.best = self._current = self._scored(self._observed.fitted(self.best.dag))
            self._ascend()

    def finish(self) -> None:
        """Fit the best DAG from a fresh start, so that its score is the one that `score` gives."""
        final = self._observed.fitted(self.chosen(self.best.dag))
        self.best, self.converged = self._scored(final), self._is_settled and final.converged

    def chosen(self, dag: DAG) -> DAG:
        """The one of its class, where equivalent DAGs must tie: among labels alone, or lines alone."""
        rows, is_linear = self._rows, self._observed.score.model == "linear"
        is_tied = not rows.numbers or (is_linear and not rows.states)
        return oriented(dag, self.settings, self.constraints)[0] if is_tied else dag

    def status(self) -> str:
        return f"EM step {self.steps}; best {self.settings.score.title} {self.best.score:,.2f}"

    def _open(self) -> None:
        """Reach a network with too many edges, at a low price for each parameter.

        Rows that a network completes hide the dependences that it lacks, but not those that it has. So the
        steps that follow are good at dropping an edge, and poor at finding one.
        """
        share = _OPENING_PRICE / max(Score("bic").penalty(self._rows.rows, 1, 2), _OPENING_PRICE)
        score, met = Score("bic", multiplier=share, model=self._observed.score.model), []
        for _ in range(_OPENING_STEPS):
            with self._within_memory(dag := self._proposal(score, _OPENING_DRAWS)):
                self._move_to(self._scored(self._em.expect(self._model(dag))))
                met.append(self.chosen(dag))
                if met[-3:].count(met[-1]) == 3:
                    break
        self._try(self._current.dag)

    def _ascend(self) -> None:
        while not self._is_settled and self.steps < MOST_STEPS:
            self._is_settled = not (
                self._step(self._observed.score) or self._prune() or self._return_to_best()
            )

    def _step(self, score: Score) -> bool:
        """Whether there is more to do: a step found a better network, or met the limit on memory."""
        cap, dag = self.cap, self._proposal(score, DRAWS)
        return (self.chosen(dag) != self.chosen(self._current.dag) and self._try(dag)) or self.cap != cap

    def _prune(self) -> bool:
        """Drop edges that rest on the completed cells alone, which no step would do.

        An edge goes if the score gains more than the log-likelihood loses. Only those that the family's
        complete cases leave in doubt are tried.
        """
        has_dropped = False
        for parent, child in sorted(set(self._current.dag.edges) - set(self.constraints.required.edges)):
            self._em.check_running()
            dag = self._current.dag
            if (doubt := (parent, child, dag.parents(child))) not in self._doubted:
                self._doubted.add(doubt)
                if not self._is_evident(*doubt):
                    has_dropped |= self._try(
                        DAG(set(dag.edges) - {(parent, child)}, dag.nodes), is_cautious=True
                    )
        return has_dropped

    def _is_evident(self, parent: str, child: str, parents: tuple[str, ...]) -> bool:
        """Whether the complete cases alone pay half of the edge's price, which is at least BIC's."""
        cases = self._rows.select((*parents, child))
        if not (cases := cases.take(cases.codes.max(axis=0) != GAP)).rows:
            return False
        score, families = self._observed.score, (parents, set(parents) - {parent})
        whole, less = (
            fit_model(DAG([(p, child) for p in own], [child]), cases, 0).nodes[child] for own in families
        )
        each = Score("bic", multiplier=max(score.multiplier, 1)).penalty(self._rows.rows, 1, 2)
        price = each * (whole.parameters - less.parameters)
        return _log_likelihood(whole, cases) - _log_likelihood(less, cases) > (price + score.edge_price) / 2

    def _return_to_best(self) -> bool:
        is_behind = self._current is not self.best
        self._current = self.best
        return is_behind

    def _proposal(self, score: Score, draws: int) -> DAG:
        """The best network of the completed table that a search from the present one finds."""
        self.steps += 1
        known, memory = self._current.fitted.maximised, self.settings.memory // 2
        smoothed = known.with_nodes(node.smoothed(1) for node in known.nodes.values())
        completion = completed(self._em, smoothed, score, self._random, draws)
        source = completion.source(score, replace(self.constraints, max_parents=self.cap), self._aliases)
        driver = Driver(source, self._workers, memory, int(self._random.integers(2**63)))
        effort = BRIEF if self._is_brief or self.steps <= _ROUGH_STEPS else _EFFORT
        self._workers.run(lambda: driver.search(effort, known.dag))
        self._em.check_running()
        self._table, parents = completion.table, driver.incumbent().parents
        dag = source.dag_of(parents, known.dag.nodes)
        if sum(map(source.parameters, range(len(parents)), parents)) * _BYTES_A_PARAMETER <= memory:
            return dag
        self._lower_cap(dag)
        return known.dag

    def _model(self, dag: DAG) -> Model:
        """Where EM starts. A family that stays keeps its fit."""
        known = self._current.fitted.maximised
        new = [node for node in dag.nodes if dag.parents(node) != known.dag.parents(node)]
        forms = self._forms(DAG([(p, node) for node in new for p in dag.parents(node)], new))
        started = self._em.started((forms.nodes[node] for node in new), self._table)
        return known.with_nodes([*(node.smoothed(_TRACE) for node in known.nodes.values()), *started])

    def _forms(self, families: DAG) -> Model:
        return self._observed.forms(families)

    def _try(self, dag: DAG, *, is_cautious: bool = False) -> bool:
        """Fit the DAG, and move to it if it is better."""
        rival, last = self._current, -math.inf
        with self._within_memory(dag):
            for fitted in self._em.rounds(self._model(dag), SCORE_TOLERANCE):
                trial = self._scored(fitted)
                lost = max(rival.fitted.log_likelihood - fitted.log_likelihood, 0) if is_cautious else 0
                lead = trial.score - rival.score - lost - _LEAST_GAIN
                if lead > 0 and trial.score > self._current.score:
                    self._move_to(trial)
                gain, last = lead - last, lead
                if gain < _LEAST_GAIN or lead + _GAINS_TO_COME * gain < 0:
                    break
        return self._current is not rival

    @contextmanager
    def _within_memory(self, dag: DAG) -> Iterator[None]:
        try:
            yield
        except LimitError:
            self._lower_cap(dag)

    def _lower_cap(self, refused: DAG) -> None:
        """One parent fewer than the refused DAG has, but never fewer than the present one."""
        widest, present = (max(map(len, map(dag.parents, dag.nodes))) for dag in (refused, self._current.dag))
        self.cap = max(widest - 1, present)

    def _move_to(self, scored: Scored) -> None:
        self._current, self.best = scored, max(self.best, scored, key=lambda own: own.score)

    def _scored(self, fitted: Estimate) -> Scored:
        return Scored(fitted.model.dag, fitted, self._observed.total(fitted))


def _log_likelihood(node: Conditional, table: CodedTable) -> float:
    """Of the rows in which its family is known, and it was not set."""
    values, weights = Values.of(table), np.asarray(table.weights)
    kept = values.are_known(node.family) & (weights > 0) & ~table.interventions.get(node.variable, np.False_)
    return float(weights[kept] @ node.log_density(values.take(node.family, kept)))
