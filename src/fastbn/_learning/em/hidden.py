"""Structural EM with variables that no row shows."""

from collections import deque
from contextlib import suppress
from functools import cached_property

from fastbn._graph.cpdag import equivalence_class
from fastbn._graph.dag import DAG
from fastbn._graph.orientation import representative
from fastbn._learning.em.observed import SCORE_TOLERANCE
from fastbn._learning.em.structural import StructuralEM
from fastbn._model.fitting import fit_model
from fastbn._model.hidden import HiddenFit, hidden_in
from fastbn._model.model import Model
from fastbn._runtime.errors import InputError

_LEAST_GAIN = 1.0  # for which new starts reopen the search
_MOST_REOPENINGS = 3
_MOST_HIDDEN_PARENTS = 3  # of a column, at the start


class HiddenStructuralEM(StructuralEM):
    """A hidden node with no edge could never earn one, so each begins as a parent of all that it may be."""

    @cached_property
    def hidden(self) -> dict[str, int]:
        return hidden_in(self._rows)

    def start(self) -> None:
        self._opening = self._fit(self._widest()).estimates()
        self.best = self._current = self._scored(next(self._opening))

    def run(self) -> None:
        for fitted in self._opening:
            self.best = self._current = self._scored(fitted)
        self._ascend()
        for _ in range(_MOST_REOPENINGS):
            again = self._scored(deque(self._fit(self.best.dag).estimates(), maxlen=1)[0])
            if again.score < self.best.score + _LEAST_GAIN:
                break
            self.best, self._current, self._is_settled = again, again, False
            self._ascend()

    def finish(self) -> None:
        """From the best so far: a fresh start could find a lower maximum."""
        model = self.best.fitted.maximised
        if (dag := self._turned(self.best.dag)) != self.best.dag or self._rows.numbers:
            found = self._scored(deque(self._fit(dag).estimates(model), maxlen=1)[0])
            model = found.fitted.model if found.score > self.best.score - _LEAST_GAIN else model
        final = deque(self._em.rounds(model, SCORE_TOLERANCE), maxlen=1)[0]
        self.best, self.converged = self._scored(final), self._is_settled and final.converged

    def chosen(self, dag: DAG) -> DAG:
        """A DAG stays with the fit that was found for it."""
        return dag

    def _turned(self, dag: DAG) -> DAG:
        """Among labels, the one of its class in which hidden nodes come first."""
        if self._rows.numbers or not self.settings.score.definition.is_equivalent:
            return dag
        pattern = equivalence_class(dag, self.constraints.fixes)
        return representative(pattern, dag.nodes, first=self.hidden)

    def _fit(self, dag: DAG) -> HiddenFit:
        return HiddenFit(self._em, dag, 0, self._observed.score, int(self._random.integers(2**63)))

    def _widest(self) -> DAG:
        dag, limits = DAG(self.constraints.required.edges, self._rows.variables), self.constraints
        names = list(self.hidden)
        for place, child in enumerate(v for v in self._rows.variables if v not in self.hidden):
            for name in (names[place % len(names) :] + names)[: min(len(names), _MOST_HIDDEN_PARENTS)]:
                has_room = self.cap is None or len(dag.parents(child)) < self.cap
                if has_room and limits.allows(name, child):
                    with suppress(InputError):  # a cycle with the required edges
                        dag = DAG({*dag.edges, (name, child)}, dag.nodes)
        return dag

    def _forms(self, families: DAG) -> Model:
        """A family with a hidden member has no complete case, so its form is chosen on the completed rows."""
        assert self._table is not None
        return fit_model(families, self._table, 0, score=self._observed.score)
