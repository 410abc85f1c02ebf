"""A table of new rows under a network: predictions, imputations and likelihood."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from fastbn._data.coding import GAP, GAP_LABEL, Coding
from fastbn._data.dataset import Dataset
from fastbn._data.recode import recode
from fastbn._model.inference.engine import Codes, Engine, Floats
from fastbn._model.model import Model
from fastbn._runtime.errors import InputError
from fastbn._runtime.wording import counted, named

_Answers = TypeVar("_Answers", Codes, Floats)

_NEARLY_NEVER = 1e-30  # stands for 0 in the tables, for the rows that are impossible otherwise


class Batch:
    """Rows coded by column name. `notes` collects all that is done to them. The options are `recode`'s."""

    def __init__(self, engine: Engine, data: object, **options: Any) -> None:
        self._engine = engine
        self._model = model = engine.model
        self.recoded = recode(data, {node: model.codings[node] for node in model.dag.nodes}, **options)
        self.notes = list(self.recoded.notes)

    def probabilities(self, target: str) -> Floats:
        """The target's posterior for each row, given the row's other cells: rows × states."""

        def ask(engine: Engine, codes: Codes) -> tuple[Floats, Floats]:
            posteriors, log_totals = engine.posteriors(codes, [target])
            return posteriors.T, log_totals

        return self._for_every_row(ask, self._evidence())[0].T

    def log_likelihood(self) -> float:
        """The total over the rows, with their weights."""
        terms, weights = self._engine.log_likelihoods(self._evidence()), self.recoded.weights
        if weights is not None:
            terms = np.multiply(terms, weights, out=np.zeros_like(terms), where=weights > 0)
        if (terms == -math.inf).any():
            self.notes.append(f"{self._impossible(terms == -math.inf)}, so the log-likelihood is -inf.")
        return float(terms.sum())

    def filled(self, wanted: Sequence[str]) -> Codes:
        """The codes with each unknown cell of a `wanted` variable at its most probable real state.

        Where those states together would be impossible, the row gets its most probable completion instead.
        """
        model, codes = self._model, self.recoded.codes
        unwanted = ~np.isin(np.arange(len(codes)), [self._engine.position[node] for node in wanted])
        filled, impossible = self._for_every_row(lambda engine, rows: engine.modes(rows, wanted), codes)
        filled[unwanted] = codes[unwanted]
        if not all(table.all() for table in model.tables.values()):
            clashing = np.flatnonzero((self._engine.log_likelihoods(filled) == -math.inf) & ~impossible)
            whole, log_totals = Engine(_without_gaps(model, wanted)).explanations(codes[:, clashing])
            filled[:, clashing[log_totals > -math.inf]] = whole[:, log_totals > -math.inf]
            filled[unwanted] = codes[unwanted]
        for node, states in zip(model.dag.nodes, filled, strict=True):
            if model.codings[node].labels == (GAP_LABEL,):
                states[:] = GAP
        return filled

    def imputed(self) -> Dataset:
        """Every variable, filled: those with a column in the table's order, then the others."""
        recoded, nodes = self.recoded, self._model.dag.nodes
        filled = self.filled(nodes)
        order = [*sorted(recoded.places, key=recoded.places.__getitem__), *recoded.absent]
        columns = {
            node: _real_states(recoded.codings[node], filled[self._engine.position[node]]) for node in order
        }
        summary = self.summary((recoded.codes == GAP) & (filled != GAP))
        codings = {node: coding for node, (coding, _) in columns.items()}
        codes = np.array([states for _, states in columns.values()])
        return Dataset(codings, codes, recoded.weights, [*self.notes, summary])

    def summary(self, changed: NDArray[np.bool_]) -> str:
        """A note on the cells that were filled. `changed` is shaped like the codes."""
        where = [node for node, cells in zip(self._model.dag.nodes, changed, strict=True) if cells.any()]
        if not where:
            return "There were no gaps to fill."
        return f"Filled {counted(int(changed.sum()), 'cell')} in {named(where)}."

    def _evidence(self) -> Codes:
        """The codes, with a blank as evidence of `(missing)` where the variable has that state."""
        codes = self.recoded.codes.copy()
        for coding, states, blank in zip(
            self.recoded.codings.values(), codes, self.recoded.blank, strict=True
        ):
            if coding.gap_state is not None:
                states[blank] = coding.gap_state
        return codes

    def _for_every_row(
        self, ask: Callable[[Engine, Codes], tuple[_Answers, Floats]], codes: Codes
    ) -> tuple[_Answers, NDArray[np.bool_]]:
        """Answers with a column for each row, impossible ones included; and which rows those are."""
        answers, log_totals = ask(self._engine, codes)
        impossible = log_totals == -math.inf
        if impossible.any():
            tables = {node: np.maximum(table, _NEARLY_NEVER) for node, table in self._model.tables.items()}
            answers[:, impossible] = ask(Engine(replace(self._model, tables=tables)), codes[:, impossible])[0]
            self.notes.append(
                f"{self._impossible(impossible)}: answered as if every 0 in the tables were tiny."
            )
        return answers, impossible

    def _impossible(self, rows: NDArray[np.bool_]) -> str:
        first, count = self.recoded.cells.place(int(rows.argmax())), int(rows.sum())
        others = f" and {counted(count - 1, 'more row')}" if count > 1 else ""
        return f"The network gives probability 0 to {first}{others}"


def likeliest(model: Model, target: str, probabilities: Floats) -> NDArray[np.object_]:
    """Each row's most probable label other than `(missing)`; the first of them in a tie."""
    labels = np.array(model.codings[target].labels, dtype=object)
    real = labels != GAP_LABEL
    if not real.any():
        raise InputError(f'"{target}" cannot be predicted: its only state is {GAP_LABEL}.')
    chosen: NDArray[np.object_] = labels[real][probabilities[:, real].argmax(axis=1)]
    return chosen


def _without_gaps(model: Model, nodes: Sequence[str]) -> Model:
    """The model with `(missing)` ruled out for these nodes. Its tables no longer sum to 1."""
    tables = dict(model.tables)
    for node in nodes:
        if (gap := model.codings[node].gap_state) is not None and tables[node].shape[-1] > 1:
            tables[node] = tables[node] * (np.arange(tables[node].shape[-1]) != gap)
    return replace(model, tables=tables)


def _real_states(coding: Coding, states: Codes) -> tuple[Coding, Codes]:
    """A filled column without its unused `(missing)` state, which would count if it were learned from."""
    gap = coding.gap_state
    if gap is None or len(coding.labels) == 1:
        return coding, states
    labels = tuple(label for label in coding.labels if label != GAP_LABEL)
    return replace(coding, labels=labels), states - (states > gap)
