"""From a column to a variable: its coding, each record's state, and its numbers if it is continuous."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from fastbn._data.cells import Cells, Column
from fastbn._data.coded import CutRule, Uncut
from fastbn._data.coding import GAP, GAP_LABEL, Coding, Gaps
from fastbn._data.columns.bins import binned, cut_texts, given_cuts
from fastbn._data.columns.identifiers import holds_codes
from fastbn._data.columns.matching import LARGEST, Matched, check_finite
from fastbn._data.columns.states import states_of
from fastbn._data.columns.survey import Survey
from fastbn._data.limits import check_states
from fastbn._data.moments import parse_moments
from fastbn._data.numerals import parse_either
from fastbn._data.options import DEFAULT_BINS, ReadRules
from fastbn._data.report import Report, with_example
from fastbn._runtime.errors import InputError
from fastbn._runtime.wording import amount, counted, listed, named, quoted

_HOW_TO_BIN = "To bin them, set continuous=False (--no-continuous)."
_HOW_TO_KEEP_NUMBERS = "To learn from the numbers themselves, set continuous=True (--continuous)."


@dataclass(frozen=True, eq=False)
class Variable:
    coding: Coding
    codes: NDArray[np.uint16]
    numbers: NDArray[np.float64] | None = None
    uncut: Uncut | None = None


@dataclass(frozen=True, eq=False)
class Coder:
    """Codes the columns of one table, whose records have these `weights`."""

    cells: Cells
    weights: NDArray[np.float64] | None
    rules: ReadRules
    report: Report

    def new(self, survey: Survey, classes: NDArray[np.uint16] | None = None) -> Variable:
        """A variable whose coding comes from its cells. `classes` are the states that cuts should predict."""
        name, meaning, rules = survey.column.name, survey.meaning, self.rules
        spelling = meaning.kind, None, meaning.decimal, meaning.dates, rules.case, rules.na_values
        coding = Coding((), *spelling, gap_codes=survey.gap_codes)
        are_codes = self._are_codes(survey)
        continuous = not are_codes and self._is_continuous(survey)
        if are_codes and survey.distinct < survey.column.most_states:
            self.report.add("codes", quoted(name))
            rule = None
        else:
            rule = self._cut_rule(survey, continuous, classes is not None)
        if rule is None:
            labels, codes = states_of(survey.spelt(), rules.case, self.report)
            variable = Variable(replace(coding, labels=tuple(labels), ordered=survey.column.ordered), codes)
        else:
            values = survey.values()
            if continuous and max(map(abs, survey.ends)) > LARGEST:
                check_finite(values, survey.column, self.cells)
            coding, codes = binned(coding, values, self.weights, rule, classes)
            check_states(name, len(coding.labels), survey.column.most_states)
            uncut = Uncut(values, rule) if isinstance(rule, CutRule) else None
            variable = Variable(coding, codes, values if continuous else None, uncut)
            self._describe_bins(survey, variable)
        if meaning.doubt:
            if meaning.kind == "date" and rule is not None:
                _check_order(survey)
            self.report.add(*meaning.doubt)
        elif meaning.decimal == ",":
            self.report.add("decimal comma", quoted(name))
        variable = self._with_gaps(survey.column, variable) if survey.has_gaps else variable
        if len(variable.coding.labels) == 1 and not continuous:
            self.report.add("constant", quoted(name))
        return variable

    def known(self, matched: Matched, continuous: bool) -> Variable:
        """A variable that keeps its bins and states. New labels come after the old."""
        column, coding, codes = matched.column, matched.coding, matched.codes
        if matched.values is not None:
            if matched.unseen:
                record = int(matched.unknown.argmax())
                fault = "is not a number" if continuous else "is in none of the network's bins"
                raise InputError(
                    f"Column {quoted(column.name)} holds {quoted(column.text(record))} at "
                    f"{self.cells.at(record)}, which {fault}. "
                    "If that means a gap, list it in na_values."
                )
            if continuous:
                check_finite(matched.values, column, self.cells)
            if coding.cuts is not None and not np.isnan(matched.values[~matched.blank]).any():
                coding = replace(
                    binned(coding, matched.values, self.weights, coding.cuts)[0], labels=coding.labels
                )
        elif matched.unseen:
            records = np.flatnonzero(matched.unknown)
            survey = Survey(replace(column.take(records), declared=False), self.cells, None, Gaps(()), None)
            labels, new = states_of(survey, coding.case, Report())
            places = {label: place for place, label in enumerate(dict.fromkeys([*coding.labels, *labels]))}
            coding, codes = replace(coding, labels=tuple(places), ordered=False), codes.copy()
            codes[records] = np.array([places[label] for label in labels])[new]
        variable = self._with_gaps(column, Variable(coding, codes, matched.values if continuous else None))
        if not continuous and (added := variable.coding.labels[len(matched.coding.labels) :]):
            self.report.add("new states", f"{len(added):,} in {with_example(column.name, named(added, 5))}")
        return variable

    def _are_codes(self, survey: Survey) -> bool:
        return self.rules.finds_numbers and self._could_be_continuous(survey) and holds_codes(survey)

    def _is_continuous(self, survey: Survey) -> bool:
        name, rules = survey.column.name, self.rules
        if not rules.names_continuous(name):
            wanted = (rules.continuous is True or rules.finds_numbers) and self._could_be_continuous(survey)
            if wanted and rules.finds_numbers and max(map(abs, survey.ends)) > LARGEST:
                self.report.add("infinite", quoted(name))
                return False
            return wanted
        if survey.empty:
            raise InputError(f"continuous names {quoted(name)}, which has no values.")
        if survey.meaning.kind != "number":
            raise InputError(
                f"continuous names {quoted(name)}, which does not hold only numbers{_example(survey)}. "
                "If that means a gap, list it in na_values; or else leave the column out of continuous."
            )
        return survey.many or survey.distinct > 1  # a constant has no density

    def _could_be_continuous(self, survey: Survey) -> bool:
        by_default = survey.column.name not in self.rules.bins and self.rules.default_bins is not None
        return by_default and survey.meaning.kind == "number" and survey.many and not survey.column.declared

    def _cut_rule(self, survey: Survey, continuous: bool, supervised: bool) -> CutRule | list[float] | None:
        name, rules, kind = survey.column.name, self.rules, survey.meaning.kind
        if name not in rules.bins:
            if not continuous and (rules.default_bins is None or not survey.many or survey.column.declared):
                return None
            count, most = (
                rules.default_bins or DEFAULT_BINS,
                rules.default_bins if rules.bins_for_all else None,
            )
            return CutRule(
                count, count != DEFAULT_BINS, most, rules.bins_for if supervised else None, continuous
            )
        if (rule := rules.bins[name]) is not None and kind == "text":
            raise InputError(
                f'bins names "{name}", which does not hold only numbers or dates, but text{_example(survey)}.'
            )
        if isinstance(rule, tuple):
            return given_cuts(name, rule, kind, survey.meaning.dates)
        return None if rule is None else CutRule(rule, every_bin=True)

    def _describe_bins(self, survey: Survey, variable: Variable) -> None:
        name, coding = quoted(survey.column.name), variable.coding
        if variable.numbers is not None:
            self.report.add("continuous", name, _HOW_TO_BIN if self.rules.finds_numbers else "")
            return
        where = f", cut at {listed(cut_texts(coding.cuts, coding.kind), 5)}" if coding.cuts else ""
        shown = f"{name} ({counted(len(coding.labels), 'bin')}{where})"
        if variable.uncut is not None and variable.uncut.rule.target is not None:
            self.report.add("supervised", shown)
            return
        offer = not (self.rules.continuous or self.rules.finds_numbers) and self._could_be_continuous(survey)
        self.report.add("binned", shown, _HOW_TO_KEEP_NUMBERS if offer else "")

    def _with_gaps(self, column: Column, variable: Variable) -> Variable:
        name, coding, codes = column.name, variable.coding, variable.codes
        check_states(name, len(coding.labels), column.most_states)
        if not (blank := codes == GAP).any():
            return variable
        total = blank.sum() if self.weights is None else self.weights[blank].sum()
        way = (
            "numbers"
            if variable.numbers is not None and self.rules.missing == "state"
            else self.rules.missing
        )
        self.report.add(f"gaps {way}", f"{quoted(name)} ({amount(float(total))})")
        if self.rules.missing != "state":
            return variable
        if coding.gap_state is None:
            coding = replace(coding, labels=(*coding.labels, GAP_LABEL))
            check_states(name, len(coding.labels), column.most_states)
        return replace(
            variable, coding=coding, codes=np.where(blank, np.uint16(coding.gap_state or 0), codes)
        )


def _check_order(survey: Survey) -> None:
    """Bins of dates may rest on a guess at day and month only if both readings have the same order."""
    other = parse_moments(survey.texts, "date", "mdy") or []
    for (_, before, first), (_, after, second) in pairwise(
        sorted(zip(survey.meaning.values, other, survey.texts, strict=True))
    ):
        if after < before:
            raise InputError(
                f"The dates in {quoted(survey.column.name)} are ambiguous: {quoted(first)} comes before "
                f'{quoted(second)} only if the day is first. Set dates to "dmy" or "mdy".'
            )


def _example(survey: Survey) -> str:
    stray = min((text for text in survey.texts if parse_either(text) is None), default=None)
    return "" if stray is None else f", such as {quoted(stray)}"
