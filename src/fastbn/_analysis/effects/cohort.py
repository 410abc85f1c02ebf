"""The rows that an effect is estimated from: their folds, and their weights where others have gaps."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastbn._analysis.effects.contrast import Contrast
from fastbn._analysis.effects.folds import FOLDS, CrossFit
from fastbn._analysis.effects.groups import ROWS_FOR_A_LEVEL, with_group_means
from fastbn._analysis.effects.terms import STATES_WITH_COLUMNS, Terms
from fastbn._analysis.rows import distinct_rows, weights_of
from fastbn._data.coded import CodedTable
from fastbn._data.coding import GAP
from fastbn._runtime.errors import InputError
from fastbn._runtime.wording import amount, counted, named, quoted
from fastbn._runtime.workers import Workers
from fastbn._scores.flexible.basis import FEW_PHASES
from fastbn._scores.flexible.forms import Floats, Values, harmonics

FEWEST_ROWS = 8
_LEAST_SHARE_COMPLETE = 0.25  # a confounder whose gaps would leave fewer of the rows keeps its gaps
_LEAST_CHANCE = 0.1  # of being complete, as a share of the mean chance
_FEWEST_FOR_LINE = 4  # labels that are numbers
_WAVES = 12

Mask = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Cohort:
    """A record stands for `counts` rows, and for `weights` once those with gaps are allowed for.

    `values` has the cause and the `covariates`. `outcome` is Booleans or numbers. `places` are in the table.
    """

    values: Values
    covariates: Sequence[str]
    outcome: NDArray[Any]
    counts: Floats
    weights: Floats
    folds: NDArray[np.intp]
    places: NDArray[np.intp]
    notes: Sequence[str] = ()

    @classmethod
    def of(
        cls, data: CodedTable, contrast: Contrast, is_linear: bool, seed: int, workers: Workers
    ) -> "Cohort":
        """All the table's variables but the cause and the outcome are covariates."""
        places, counts, folds = _dealt(data, contrast, np.random.default_rng(seed))
        table = data.take(places)
        values = {name: _cells(table, name) for name in sorted(table.variables) if name != contrast.outcome}
        for name in sorted(table.states.keys() & values.keys() - {contrast.cause}):
            if (numbers := label_numbers(table, name)) is not None and len(
                table.states[name]
            ) >= _FEWEST_FOR_LINE:
                values[f"{name}\0"] = numbers  # ratings and counts may act as a line, and codes do not
        for name in sorted(table.numbers.keys() & values.keys() - {contrast.cause, *table.seasons}):
            distinct, states = np.unique(values[name], return_inverse=True)
            if 2 < len(distinct) <= min(STATES_WITH_COLUMNS, counts.sum() / ROWS_FOR_A_LEVEL):
                values[f"{name}\0"] = states.astype(np.uint16)  # hours and months may follow no curve
        for name in (name for name in table.seasons if name in values and name != contrast.cause):
            values |= _season(name, values.pop(name), table.codings[name].period or 0)
        covariates = [name for name in values if name != contrast.cause]
        outcome = table.numbers.get(contrast.outcome, label_numbers(table, contrast.outcome))
        if contrast.state is not None or outcome is None:
            outcome = _cells(table, contrast.outcome) == contrast.state
        whole = cls(values, covariates, outcome, counts, counts, folds, places)
        kept = whole._complete(table, contrast, is_linear, workers)
        held = with_group_means(kept.values, kept.weights, contrast)
        return replace(kept, values=held, covariates=[name for name in held if name != contrast.cause])

    def _complete(self, table: CodedTable, contrast: Contrast, is_linear: bool, workers: Workers) -> "Cohort":
        """The rows with no gap that matters, each weighted by one over its chance of having none.

        That holds if cells are missing at random: Seaman and White, "Review of inverse probability weighting
        for dealing with missing data" (2013). A gap as a state would hold a confounder only partly fixed.
        """
        cause, outcome = contrast.cause, contrast.outcome
        meant = {cause: contrast.settings if cause in table.states else (), outcome: (contrast.state,)}
        gaps = {name: _gaps(table, name, meant.get(name, ())) for name in table.variables}
        gaps = {name: own for name, own in gaps.items() if own.any()}
        needed, kept = [name for name in (cause, outcome) if name in gaps], []
        is_complete = ~np.any([np.zeros(len(self.counts), bool), *(gaps[name] for name in needed)], axis=0)
        if (rows := self.counts[is_complete].sum()) < FEWEST_ROWS:
            raise InputError(
                f"An effect needs {FEWEST_ROWS} rows or more in which {quoted(cause)} and {quoted(outcome)} "
                f"are both seen, and no experiment cut the way between them. The table has {amount(rows)}."
            )
        if not gaps:
            return self
        known = {**self.values, outcome: self.outcome}
        terms = Terms(known, self.counts, is_linear)
        if gaps.keys() - needed:
            target = known[cause] if cause in table.numbers else known[cause] == contrast.settings[1]
            choice = terms.chosen(target.astype(np.float64), self.counts * is_complete, self.covariates)
            for name in dict.fromkeys(name.removesuffix("\0") for name in choice.widths):
                if name in gaps:
                    left = self.counts[is_complete & ~gaps[name]].sum()
                    if left < max(_LEAST_SHARE_COMPLETE * rows, FEWEST_ROWS):
                        kept.append(name)
                    else:
                        needed.append(name)
                        is_complete &= ~gaps[name]
        notes = []
        if kept:
            notes.append(
                f"Too many rows have a gap in {named(kept)} to leave them out. There a gap counts as "
                "a value, so some confounding may remain."
            )
        if not needed:
            return replace(self, notes=notes)
        names = [name for name in known if name.removesuffix("\0") not in needed]
        chances = CrossFit(terms, self.folds, is_complete, names, workers).means(known)[is_complete]
        counts = self.counts[is_complete]
        weights = counts / np.maximum(chances, _LEAST_CHANCE * counts.sum() / self.counts.sum())
        notes.append(
            f"Left out {counted(self.counts[~is_complete].sum(), 'row')} with a gap in {named(needed)}, and "
            "weighted the others to stand for them. This assumes that cells are missing at random."
        )
        return Cohort(
            {name: own[is_complete] for name, own in self.values.items()},
            self.covariates,
            self.outcome[is_complete],
            counts,
            weights * (counts.sum() / weights.sum()),
            self.folds[is_complete],
            self.places[is_complete],
            notes,
        )


def label_numbers(table: CodedTable, name: str) -> Floats | None:
    """The cells of a variable whose labels are all numbers, with NaN for a gap. None for any other."""
    coding = table.codings[name]
    if coding.cuts is not None or (numbers := coding.values()) is None:
        return None
    return np.array([*numbers, None], np.float64).take(_cells(table, name))


def _season(name: str, phases: Floats, period: float) -> Values:
    """No line or spline suits a phase. A few are labels, and many give their harmonics."""
    distinct, states = np.unique(phases.round(6), return_inverse=True)
    if len(distinct) <= FEW_PHASES:
        return {name: states.astype(np.uint16)}
    return {f"{name}\0wave {k}": own for k, own in enumerate(harmonics(phases, period, _WAVES))}


def _cells(table: CodedTable, name: str) -> NDArray[Any]:
    """Its numbers, or its states with one more for a cell that is unknown."""
    if name in table.numbers:
        return table.numbers[name]
    found: NDArray[Any] = np.minimum(
        table.codes[table.variables.index(name)], len(table.codings[name].labels)
    )
    return found


def _gaps(table: CodedTable, name: str, meant: Sequence[object]) -> Mask:
    """A state that the question names is `meant`, even if it is `(missing)`."""
    if name in table.numbers:
        return np.isnan(table.numbers[name])
    blank = table.codings[name].gap_state
    blanks = [GAP] if blank is None or blank in meant else [GAP, blank]
    return np.isin(table.codes[table.variables.index(name)], blanks)


def _dealt(
    data: CodedTable, contrast: Contrast, random: np.random.Generator
) -> tuple[NDArray[np.intp], Floats, NDArray[np.intp]]:
    """Records, their counts and their folds, whatever the order of the rows.

    Rows are dealt out like cards, so that every fold has its share of each label of the cause and the
    outcome, and a row with a count goes to several. Rows of a time series go in runs.
    """
    if data.series is not None:
        places = np.flatnonzero(weights_of(data))
        run = max(int(math.cbrt(len(places) / FOLDS)), 1)
        return places, weights_of(data)[places], np.arange(len(places)) // run % FOLDS
    places, counts = distinct_rows(data.replace(interventions={}))
    strata = [
        _cells(data, name)[places] for name in (contrast.outcome, contrast.cause) if name in data.states
    ]
    order = np.lexsort([random.random(len(places)), *strata])
    places, counts = places[order], counts[order]
    cards = np.maximum(np.floor(counts), 1).astype(np.int64)
    turns = (np.arange(FOLDS) - (np.cumsum(cards) - cards)[:, None]) % FOLDS
    hands = cards[:, None] // FOLDS + (turns < cards[:, None] % FOLDS)
    rows, folds = np.nonzero(hands)
    return places[rows], hands[rows, folds] * (counts / cards)[rows], folds
