"""A table of new rows under a network: predictions, imputations and likelihood."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastbn._data.coded import CodedTable
from fastbn._data.coding import GAP, GAP_LABEL, Coding
from fastbn._data.recode import recode
from fastbn._model.inference.discrete.engine import Codes
from fastbn._model.inference.evidence import RowAnswers
from fastbn._model.inference.front import Inference
from fastbn._model.inference.piecewise_rows import filled
from fastbn._model.inference.rows import RowInference
from fastbn._model.inference.sampling.weighting import FEW_SAMPLES
from fastbn._model.normal import Floats
from fastbn._model.support import STRAIGHT_ON
from fastbn._model.surprises import Judged, Surprises, label_chances
from fastbn._runtime.checks import one_of, whole_number
from fastbn._runtime.errors import InputError
from fastbn._runtime.wording import counted, named

ANSWERS = ("label", "value", "mean")

_Ask = Callable[[RowInference, Inference], RowAnswers]


class Batch:
    """Rows coded by column name. `notes` collects all that is done to them. The options are `recode`'s."""

    def __init__(
        self, inference: Inference, data: object, *, samples: int | None = None, seed: int = 0, **options: Any
    ) -> None:
        samples = None if samples is None else whole_number("samples", samples, 2)
        self._inference, self._sampling = inference, (samples, whole_number("seed", seed))
        self._model = model = inference.model
        codings = {node: model.codings[node] for node in model.dag.nodes}
        self.recoded = rows = recode(
            data, codings, continuous=model.continuous, lagged=model.lagged, clock=model.clock, **options
        )
        self._table = CodedTable(codings, rows.codes, numbers=rows.numbers, interventions=rows.interventions)
        self.notes = list(self.recoded.notes)
        self._effective: Floats = np.array(math.inf)  # the fewest samples that each row has had

    def posteriors(self, target: str) -> Floats:
        """Given each row's other cells: rows × states of probabilities, or a continuous target's means."""
        self._note_short_histories("their unknown lags count as independent")
        self._note_beyond(target)
        return self._posteriors(target)

    def surprises(self) -> Surprises:
        """Of each cell that is not blank, and was not set."""
        self._note_short_histories("their unknown lags count as independent")
        places, notes = self.recoded.places, list(self.notes)
        names = sorted(places.keys() - self._model.lagged.keys(), key=places.__getitem__)
        found = Surprises.ranked({name: self._judged(name) for name in names})
        self.notes = notes  # one note serves all the variables
        if count := np.isfinite(self._effective).sum():
            notes.append(
                f"The unknown cells of {counted(count, 'row')} were sampled, so the p-values there are rough."
            )
        return found

    def row_log_likelihoods(self) -> Floats:
        """Conditional on the lagged variables: a row with no whole history is left out, as NaN."""
        terms = self._ask(RowInference.log_likelihoods, self._evidence).log_totals
        if self._note_short_histories("they are left out of the log-likelihood"):
            terms[~self.recoded.windowed] = math.nan
        return terms

    def log_likelihood(self) -> float:
        """The total over the rows, with their weights."""
        terms, weights = self.row_log_likelihoods(), self.recoded.weights
        if weights is not None:
            terms = np.multiply(terms, weights, out=np.zeros_like(terms), where=weights > 0)
        if (terms == -math.inf).any():
            self.notes.append(f"{self._impossible(terms == -math.inf)}, so the log-likelihood is -inf.")
        return float(np.nansum(terms))

    def filled(self, wanted: Sequence[str]) -> CodedTable:
        """Each unknown cell of a `wanted` variable at its mean, or its most probable real state.

        A flexible network fills a row whose other cells lie within the data with numbers that do too.
        """
        model = self._model
        self._note_short_histories("their unknown lags count as independent")
        self._note_beyond()
        wanted = [node for node in wanted if model.codings[node].labels != (GAP_LABEL,)]
        found = self._possible(lambda rows, inference: rows.fills(inference, wanted), self._table)
        is_inside = ~np.any([*self._beyond().values()], axis=0) & (not model.lagged)
        for node in model.supports.keys() & wanted:
            held = np.clip(found.arrays[node], *model.codings[node].span or (-math.inf, math.inf))
            found.arrays[node] = np.where(is_inside, held, found.arrays[node])
        table = filled(self._table, found.arrays)
        table.codes[[model.codings[node].labels == (GAP_LABEL,) for node in model.dag.nodes]] = GAP
        return table

    def imputed(self) -> CodedTable:
        """Every variable but the lags, filled: those with a column in the table's order, then the others."""
        recoded = self.recoded
        order = [*sorted(recoded.places, key=recoded.places.__getitem__), *recoded.absent]
        order = [node for node in order if node not in self._model.lagged]
        filled = self.filled(order)
        states = dict(zip(self._model.dag.nodes, filled.codes, strict=True))
        columns = {node: _real_states(recoded.codings[node], states[node]) for node in order}
        notes = [*self.notes, self.summary((recoded.codes == GAP) & (filled.codes != GAP))]
        codings = {node: coding for node, (coding, _) in columns.items()}
        codes = np.array([states for _, states in columns.values()])
        return CodedTable(codings, codes, recoded.weights, notes, numbers=filled.numbers)

    def summary(self, changed: NDArray[np.bool_]) -> str:
        """A note on the cells that were filled. `changed` is shaped like the codes."""
        where = [node for node, cells in zip(self._model.dag.nodes, changed, strict=True) if cells.any()]
        if not where:
            return "There were no gaps to fill."
        return f"Filled {counted(int(changed.sum()), 'cell')} in {named(where)}."

    def _posteriors(self, target: str) -> Floats:
        found = self._possible(lambda rows, inference: rows.posteriors(inference, target), self._evidence)
        return found.arrays[target]

    def _judged(self, name: str) -> Judged:
        """A label that the network lacks, or a text among numbers, has the chance 0."""
        recoded, place = self.recoded, self._model.dag.nodes.index(name)
        coding, is_number = recoded.codings[name], name in self._model.continuous
        rows = np.flatnonzero(~(recoded.blank[place] | recoded.interventions.get(name, False)))
        states = recoded.codes[place, rows].astype(np.intp)
        is_stray, texts = states == GAP, [] if is_number else list(coding.labels)
        if is_number:
            found = self._ask(lambda own, inference: own.tails(inference, name), self._evidence).arrays
            values, expected = recoded.numbers[name][rows], found["means"][rows]
            logs = np.minimum(np.minimum(found["below"], found["above"])[rows] + math.log(2), 0)
            if is_stray.any():
                expected[is_stray] = self._posteriors(name)[rows[is_stray]]
        else:
            chances = self._posteriors(name)[rows] * (np.arange(len(texts)) != coding.gap_state)
            values, expected = states.astype(np.float64), chances.argmax(axis=1)
            logs = label_chances(chances, states * ~is_stray)
        values[is_stray], logs[is_stray] = len(texts) + np.arange(is_stray.sum()), -math.inf
        texts += map(recoded.cells.columns[recoded.places[name]].text, rows[is_stray].tolist())
        return Judged(rows, values, expected, logs, is_number, texts, is_stray | (not is_number))

    def _beyond(self) -> dict[str, NDArray[np.bool_]]:
        return {v: self._model.is_beyond(v, self.recoded.numbers[v]) for v in self._model.supports}

    def _note_beyond(self, target: str | None = None) -> None:
        if len(self._model.regressions) == len(self._model.nodes):  # it has no curve
            return
        beyond = {name: rows for name, rows in self._beyond().items() if name != target}
        if names := [name for name, rows in beyond.items() if rows.any()]:
            rows = self._rows(np.logical_or.reduce([*beyond.values()]))
            self.notes.append(f"In {rows}, a value of {named(names)} lies outside the data. {STRAIGHT_ON}")

    @cached_property
    def _evidence(self) -> CodedTable:
        """With a blank as evidence of `(missing)` where the variable has that state."""
        recoded = self.recoded
        codes = recoded.codes.copy()
        for coding, states, blank in zip(recoded.codings.values(), codes, recoded.blank, strict=True):
            if coding.gap_state is not None:
                states[blank] = coding.gap_state
        return self._table.replace(codes=codes)

    def _possible(self, ask: _Ask, table: CodedTable) -> RowAnswers:
        """Answers for every row, impossible ones included."""
        found = self._ask(ask, table)
        if (impossible := found.log_totals == -math.inf).any():
            softened = Inference(self._model.with_nodes(own.softened() for own in self._model.nodes.values()))
            for node, answers in ask(
                RowInference(table.take(impossible), *self._sampling), softened
            ).arrays.items():
                found.arrays[node][impossible] = answers
            self.notes.append(
                f"{self._impossible(impossible)}: answered as if every 0 in the tables were tiny."
            )
        return found

    def _ask(self, ask: _Ask, table: CodedTable) -> RowAnswers:
        found = ask(RowInference(table, *self._sampling), self._inference)
        self._effective = np.minimum(self._effective, found.effective)
        if (sampled := found.effective < math.inf).any():
            self.notes.append(
                f"{counted(int(sampled.sum()), 'row')} had no exact answer and needed sampling. The "
                f"standard error is up to about {found.effective.min() ** -0.5:.2g} of an answer's own sd."
            )
        if (scarce := found.effective < FEW_SAMPLES).any():
            self.notes.append(f"Few samples carry the weight for {self._rows(scarce)}. Ask for more samples.")
        return found

    def _note_short_histories(self, outcome: str) -> bool:
        if not self._model.lagged or self.recoded.windowed.all():
            return False
        self.notes.append(
            f"The earlier steps of {self._rows(~self.recoded.windowed)} are absent, so {outcome}."
        )
        return True

    def _impossible(self, rows: NDArray[np.bool_]) -> str:
        return f"The network gives probability 0 to {self._rows(rows)}"

    def _rows(self, rows: NDArray[np.bool_]) -> str:
        first, count = self.recoded.cells.place(int(rows.argmax())), int(rows.sum())
        return first + (f" and {counted(count - 1, 'more row')}" if count > 1 else "")


def predictor(target: str, coding: Coding | None, answer: str | None) -> Callable[[Floats], NDArray[Any]]:
    """What takes `Batch.posteriors` to predictions. A continuous target has no `coding` here.

    `(missing)` is never the answer, and a tie goes to the first label.
    """
    answer = _own_type(coding) if answer is None else one_of("answer", answer, ANSWERS)
    if coding is None:
        return lambda means: means
    real = [state for state, label in enumerate(coding.labels) if label != GAP_LABEL]
    if not real:
        raise InputError(f'"{target}" cannot be predicted: its only state is {GAP_LABEL}.')
    choices: NDArray[Any] = np.array(coding.labels, dtype=object)[real]
    if answer != "label" and (values := coding.values()) is not None:
        choices = np.array([values[state] for state in real])
    elif answer != "label" and coding.kind == "number" and coding.cuts is not None:
        raise InputError(
            f'answer="{answer}" needs the mean of each bin of "{target}", which this network does not hold. '
            'Fit it to a table again, or use answer="label".'
        )
    elif answer == "mean":
        raise InputError(f'"{target}" has no mean, as its labels are not numbers. Use answer="label".')
    if answer != "mean":
        return lambda posteriors: choices[posteriors[:, real].argmax(axis=1)]

    def expectation(posteriors: Floats) -> Floats:
        shares = posteriors[:, real]
        shares[~shares.any(axis=1)] = 1
        means: Floats = np.sum(shares * choices.astype(np.float64), axis=1) / shares.sum(axis=1)
        return means

    return expectation


def _own_type(coding: Coding | None) -> str:
    """Text stays text, though it may look like numbers. So does a bin whose mean is not known."""
    if coding is None or coding.values() is None:
        return "label"
    return "value" if coding.kind == "number" or {*coding.labels} <= {"True", "False", GAP_LABEL} else "label"


def _real_states(coding: Coding, states: Codes) -> tuple[Coding, Codes]:
    """A filled column without its unused `(missing)` state, which would count if it were learned from."""
    gap = coding.gap_state
    if gap is None or len(coding.labels) == 1:
        return coding, states
    labels = tuple(label for label in coding.labels if label != GAP_LABEL)
    return replace(coding, labels=labels), states - (states > gap)
