"""Structural EM for discrete variables."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from fastbn._data.coded import CodedTable
from fastbn._graph.dag import DAG
from fastbn._learning.em.completion import completed
from fastbn._learning.em.observed import SCORE_TOLERANCE, observed_score, scored_rows
from fastbn._learning.em.search import HOPE, MOST_STEPS, SETTLED, Scored, SearchWithGaps
from fastbn._model.em import Estimate, estimate, fit_with_gaps, retabled, rounds, tables_from_counts
from fastbn._model.fitting import fit_model
from fastbn._model.model import Model
from fastbn._model.nodes.kinds import table_shapes
from fastbn._model.normal import Floats
from fastbn._runtime.errors import LimitError
from fastbn._scores.definitions import Score
from fastbn._scores.table import source_of

_OPENING_STEPS = 8
_OPENING_DRAWS, _DRAWS = 10_000, 30_000
_TRACE = 0.01  # an ess that only keeps the entries off 0, which EM could never leave
_BYTES_AN_ENTRY = 200  # of the tables: EM holds several copies, and each task has its own counts


class StructuralEM(SearchWithGaps):
    best: Scored[Estimate]

    def start(self) -> bool:
        self.rows = rows = scored_rows(self.data)
        self._doubted: set[tuple[str, str, tuple[str, ...]]] = set()
        model = fit_model(DAG(self.constraints.required.edges, rows.variables), rows, _TRACE)
        fitted = estimate(model, rows, 0, self.workers) if model.dag.edges else _independent(model, rows)
        if model.dag.edges and self.workers.stopped:
            return False
        self.best = self._current = self._scored(fitted)
        return True

    def run(self) -> None:
        self._open()
        while not self._is_settled and self.steps < MOST_STEPS and not self.workers.stopped:
            self._is_settled = not (self._step() or self._prune() or self._return_to_best())

    def finish(self) -> None:
        if not self.workers.stopped:
            final = fit_with_gaps(self._chosen(self.best.dag), self.rows, 0, self.workers, SCORE_TOLERANCE)
            if not self.workers.stopped:
                self.best, self.converged = self._scored(final), self._is_settled and final.converged

    def _open(self) -> None:
        """Reach a network with too many edges, by BIC with each row counted up to three times.

        Rows that a network completes hide the dependences that it lacks, but not those that it has. So the
        steps that follow are good at dropping an edge, and poor at finding one.
        """
        scale = min(max(math.log(self.rows.rows) / 3, 1), 3)
        met = []
        for _ in range(_OPENING_STEPS):
            model = self._proposal(Score("bic"), scale, _OPENING_DRAWS)
            if model is None or (fitted := next(self._rounds(model), None)) is None:
                continue
            self._move_to(self._scored(fitted))
            met.append(self._chosen(model.dag))
            if met[-3:].count(met[-1]) == 3:
                break
        self._try(self._current.fitted.model)

    def _step(self) -> bool:
        """Whether there is more to do: a step found a better network, or met the limit on memory."""
        cap = self.cap
        model = self._proposal(self.settings.score, 1, _DRAWS)
        is_new = model is not None and self._chosen(model.dag) != self._chosen(self._current.dag)
        return (model is not None and is_new and self._try(model)) or self.cap != cap

    def _prune(self) -> bool:
        """Drop edges that rest on the completed cells alone, which no step would do.

        An edge goes if the score gains more than the log-likelihood loses. Only those that the family's
        complete cases leave in doubt are tried.
        """
        has_dropped = False
        for parent, child in sorted(set(self._current.dag.edges) - set(self.constraints.required.edges)):
            dag, counts = self._current.dag, self._current.fitted.counts
            doubt = (parent, child, dag.parents(child))
            if doubt in self._doubted or self.workers.stopped:
                continue
            self._doubted.add(doubt)
            axis = dag.parents(child).index(parent)
            if not self._is_evident(child, axis):
                tables = tables_from_counts({**counts, child: counts[child].sum(axis=axis)}, _TRACE)
                smaller = DAG(set(dag.edges) - {(parent, child)}, dag.nodes)
                has_dropped |= self._try(
                    retabled(Model(smaller, self.rows.codings, {}), tables), is_cautious=True
                )
        return has_dropped

    def _is_evident(self, child: str, axis: int) -> bool:
        """Whether the complete cases alone pay half of BIC's penalty for one of the child's parents."""
        family = DAG([(parent, child) for parent in self._current.dag.parents(child)])
        cases = fit_model(family, self.rows.select(family.nodes), 0).nodes[child].counts.cells
        fewer, arity = cases.sum(axis=axis), cases.shape[-1]
        penalty = Score("bic").penalty(self.rows.rows, (cases.size - fewer.size) / arity, arity)
        return _fit(cases) - _fit(fewer) > penalty / 2

    def _return_to_best(self) -> bool:
        is_behind = self._current is not self.best
        self._current = self.best
        return is_behind

    def _proposal(self, score: Score, scale: float, draws: int) -> Model | None:
        """The best network of the completed table, with each row counted `scale` times."""
        if self.workers.stopped:
            return None
        self.steps += 1
        known, memory = self._current.fitted, self.settings.memory // 2
        smoothed = retabled(known.model, tables_from_counts(known.counts, 1))
        completion = completed(self.rows, smoothed, draws, self._random, self.workers, memory)
        if completion is None:
            return None
        constraints, unit = replace(self.constraints, max_parents=self.cap), completion.unit * scale
        source = source_of(completion.table, score, constraints, completion.counts, unit, self._aliases)
        dag = self._searched(source, known.model.dag)
        if self.workers.stopped:
            return None
        try:
            entries = sum(map(math.prod, table_shapes(dag, self.rows.codings).values()))
        except LimitError:
            entries = memory
        if entries * _BYTES_AN_ENTRY > memory and dag != known.model.dag:
            self._lower_cap(dag)
            return None
        weights = completion.counts.astype(np.float64) * completion.unit
        kept = {
            v: counts for v, counts in known.counts.items() if dag.parents(v) == known.model.dag.parents(v)
        }
        model = fit_model(dag, CodedTable(self.rows.codings, completion.table.codes, weights), 1)
        return retabled(model, tables_from_counts(kept, _TRACE))

    def _try(self, model: Model, *, is_cautious: bool = False) -> bool:
        """Fit the model, and move to it if it is better."""
        rival, last = self._current, -math.inf
        for fitted in self._rounds(model):
            trial = self._scored(fitted)
            lost = max(rival.fitted.log_likelihood - fitted.log_likelihood, 0) if is_cautious else 0
            lead = trial.score - rival.score - lost - SETTLED
            if lead > 0 and trial.score > self._current.score:
                self._move_to(trial)
            gain, last = lead - last, lead
            if gain < SETTLED or lead + HOPE * gain < 0:
                break
        return self._current is not rival

    def _rounds(self, model: Model) -> Iterator[Estimate]:
        try:
            yield from rounds(model, self.rows, 0, self.workers, SCORE_TOLERANCE)
        except LimitError:
            self._lower_cap(model.dag)

    def _lower_cap(self, refused: DAG) -> None:
        """One parent fewer than the refused DAG has, but never fewer than the present one."""
        widest, present = (
            max(len(dag.parents(v)) for v in dag.nodes) for dag in (refused, self._current.dag)
        )
        self.cap = max(widest - 1, present)

    def _move_to(self, scored: Scored[Estimate]) -> None:
        self._current = scored
        if scored.score > self.best.score:
            self.best = scored

    def _scored(self, fitted: Estimate) -> Scored[Estimate]:
        return Scored(fitted, observed_score(fitted, self.rows, self.settings.score))


def _independent(model: Model, rows: CodedTable) -> Estimate:
    """The E-step of a model with no edges, which needs no inference: each gap is shared out by its table."""
    counts, log_likelihood = {}, 0.0
    for node, table in model.tables.items():
        seen = model.nodes[node].counts
        counts[node] = seen.cells + max(rows.rows - seen.cells.sum(), 0) * table
        log_likelihood += float(seen.cells @ np.log(table))
    return Estimate(model, counts, log_likelihood, log_likelihood)


def _fit(counts: Floats) -> float:
    """A family's greatest log-likelihood."""
    terms = Score("loglik").cell_terms
    return float(terms(counts, 1, 1).sum() - terms(counts.sum(axis=-1), 1, 1).sum())
