"""The states of one column: its bins, its values in order, or its labels."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from fastbn._data.coding import GAP, GAP_LABEL, Coding
from fastbn._data.columns.bins import bin_labels, cut_texts, given_cuts, quantile_cuts
from fastbn._data.columns.survey import MOST_CATEGORIES, Survey
from fastbn._data.labels import folded, one_word
from fastbn._data.limits import check_states
from fastbn._data.numerals import Number, is_decorated, number_text, parse_either
from fastbn._data.options import DEFAULT_BINS, BinRule, Rules
from fastbn._data.report import Report
from fastbn._runtime.errors import InputError
from fastbn._runtime.wording import amount, counted, listed, named, quoted

_States = tuple[list[str], Sequence[int] | NDArray[np.intp]]  # the labels, and the state of each text


def code_column(survey: Survey, rules: Rules, report: Report) -> tuple[Coding, NDArray[np.uint16]]:
    """The column's coding, and the state of each of its raw texts."""
    name, meaning = survey.column.name, survey.meaning
    kind, cuts = meaning.kind, None
    if (rule := _bin_rule(survey, rules)) is not None:
        cuts, (labels, states) = _binned(survey, rule, report)
    elif survey.column.declared:
        places = {label: place for place, label in enumerate(dict.fromkeys(survey.texts))}
        labels, states = list(places), [places[text] for text in survey.texts]
    elif kind == "text":
        labels, states = _by_label(survey, rules.case, report)
    else:
        labels, states = _by_value(survey, report)
    if meaning.doubt:
        report.say(meaning.doubt)
    elif meaning.decimal == ",":
        report.add("decimal comma", quoted(name))

    gap = GAP
    if survey.gap_total:
        report.add(f"gaps {rules.missing}", f"{quoted(name)} ({amount(survey.gap_total)})")
        if rules.missing == "state":
            gap, labels = len(labels), [*labels, GAP_LABEL]
    check_states(name, len(labels))
    if len(labels) == 1:
        report.add("constant", quoted(name))
    lookup = np.full(len(survey.column.texts), gap, np.uint16)
    lookup[survey.places] = states
    return Coding(
        tuple(labels), kind, cuts, meaning.decimal, meaning.dates, rules.case, rules.na_values
    ), lookup


def _bin_rule(survey: Survey, rules: Rules) -> BinRule:
    name = survey.column.name
    if rules.names_continuous(name) and survey.meaning.kind == "number":
        return rules.default_bins or DEFAULT_BINS
    if name not in rules.bins:
        many = not survey.column.declared and len(set(survey.meaning.values)) > MOST_CATEGORIES
        return rules.default_bins if many else None
    if rules.bins[name] is not None and survey.meaning.kind == "text":
        stray = min((text for text in survey.texts if parse_either(text) is None), default=None)
        example = "" if stray is None else f", such as {quoted(stray)}"
        raise InputError(
            f'bins names "{name}", which does not hold only numbers or dates, but text{example}.'
        )
    return rules.bins[name]


def _binned(survey: Survey, rule: int | tuple[str, ...], report: Report) -> tuple[tuple[float, ...], _States]:
    name, kind = survey.column.name, survey.meaning.kind
    values = np.array(survey.meaning.values, np.float64)
    if isinstance(rule, int):
        seen = survey.totals > 0
        cuts = quantile_cuts(values[seen], survey.totals[seen], rule, kind)
    else:
        cuts = given_cuts(name, rule, kind, survey.meaning.dates)
    where = f", cut at {listed(cut_texts(cuts, kind), 5)}" if cuts else ""
    report.add("binned", f"{quoted(name)} ({counted(len(cuts) + 1, 'bin')}{where})")
    return tuple(cuts), (bin_labels(cuts, kind), np.searchsorted(cuts, values))


def _by_value(survey: Survey, report: Report) -> _States:
    name, meaning = survey.column.name, survey.meaning
    spellings: dict[Number, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for value, text, total in zip(meaning.values, survey.texts, survey.totals.tolist(), strict=True):
        spellings[value][text] += total
    order = sorted(spellings)
    labels = []
    for value in order:
        written = _commonest(spellings[value])
        as_written = meaning.kind != "number" or all(map(is_decorated, spellings[value]))
        labels.append(written if as_written else number_text(value))
    if len(order) > 1:
        report.add("ordered", quoted(name))
    if merged := next((spellings[value] for value in order if len(spellings[value]) > 1), None):
        report.add("same value", f"{quoted(name)} ({named(sorted(merged), 3)})")
    places = {value: place for place, value in enumerate(order)}
    return labels, [places[value] for value in meaning.values]


def _by_label(survey: Survey, case: str, report: Report) -> _States:
    name = survey.column.name
    spellings: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for text, total in zip(survey.texts, survey.totals.tolist(), strict=True):
        spellings[folded(text)][text] += total
    label_of = {text: text for text in survey.texts}
    clashes = [spellings[word] for word in sorted(spellings) if len(spellings[word]) > 1]
    # If case means something in one label, it may in all of them.
    if apart := next((group for group in clashes if not one_word(group, spellings, case)), None):
        if case == "auto":
            report.add("case kept", f"{quoted(name)} ({named(sorted(apart), 4)})")
    elif clashes:
        report.add("case folded", f"{quoted(name)} ({named(sorted(clashes[0]), 4)})")
        for group in clashes:
            label_of.update(dict.fromkeys(group, _commonest(group)))
    labels = sorted(set(label_of.values()))
    if stop := next((label for label in labels if label.endswith(".") and label[:-1] in label_of), None):
        report.add("full stop", f"{quoted(name)} ({named([stop[:-1], stop])})")
    places = {label: place for place, label in enumerate(labels)}
    return labels, [places[label_of[text]] for text in survey.texts]


def _commonest(totals: Mapping[str, float]) -> str:
    return max(sorted(totals), key=totals.__getitem__)
