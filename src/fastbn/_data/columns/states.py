"""The states of a column that is not binned: its values in order, or its labels."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from fastbn._data.coding import GAP
from fastbn._data.columns.survey import Survey
from fastbn._data.labels import ends_in_stop, folded, one_word
from fastbn._data.limits import check_states
from fastbn._data.numerals import Number, is_decorated, number_text
from fastbn._data.report import Report
from fastbn._runtime.wording import named, quoted

_States = tuple[list[str], list[int]]  # the labels, and the state of each text


def states_of(survey: Survey, case: str, report: Report) -> tuple[list[str], NDArray[np.uint16]]:
    """The labels, and each record's state: `GAP` for a gap."""
    if survey.column.declared:
        places = {label: place for place, label in enumerate(dict.fromkeys(survey.texts))}
        labels, states = list(places), [places[text] for text in survey.texts]
    elif survey.meaning.kind == "text":
        labels, states = by_label(survey.column.name, survey.texts, survey.totals.tolist(), case, report)
    else:
        labels, states = _by_value(survey, report)
    check_states(survey.column.name, len(labels), survey.column.most_states)
    lookup = np.full(len(survey.column.texts), GAP, np.uint16)
    lookup[survey.places] = states
    return labels, lookup.take(survey.column.index, mode="clip")


def _by_value(survey: Survey, report: Report) -> _States:
    meaning, order = survey.meaning, sorted(set(survey.meaning.values))
    if len(order) > 1:
        report.add("ordered", quoted(survey.column.name))
    written = dict(zip(meaning.values, survey.texts, strict=True))
    if len(order) < len(survey.texts):
        written = _merged_spellings(survey, report)
    is_number = meaning.kind == "number"
    labels = [number_text(v) if is_number and not is_decorated(written[v]) else written[v] for v in order]
    places = {value: place for place, value in enumerate(order)}
    return labels, [places[value] for value in meaning.values]


def _merged_spellings(survey: Survey, report: Report) -> dict[Number, str]:
    """Each value's commonest spelling; but a plain one, if a number has any."""
    name, meaning = survey.column.name, survey.meaning
    spellings: dict[Number, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for value, text, total in zip(meaning.values, survey.texts, survey.totals.tolist(), strict=True):
        spellings[value][text] += total
    if merged := next((spellings[v] for v in sorted(spellings) if len(spellings[v]) > 1), None):
        report.add_example("same value", name, named(sorted(merged), 3))
    return {
        value: _commonest(own)
        if meaning.kind != "number" or all(map(is_decorated, own))
        else number_text(value)
        for value, own in spellings.items()
    }


def by_label(name: str, texts: Sequence[str], totals: Sequence[float], case: str, report: Report) -> _States:
    """The labels of a column's `texts`, which so many rows hold, and the place of each text among them."""
    spellings: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for text, total in zip(texts, totals, strict=True):
        spellings[folded(text)][text] += total
    label_of = {text: text for text in texts}
    clashes = [spellings[word] for word in sorted(spellings) if len(spellings[word]) > 1]
    # If case means something in one label, it may in all of them.
    if apart := next((group for group in clashes if not one_word(group, spellings, case)), None):
        if case == "auto":
            report.add_example("case kept", name, named(sorted(apart), 4))
    elif clashes:
        report.add_example("case folded", name, named(sorted(clashes[0]), 4))
        for group in clashes:
            label_of.update(dict.fromkeys(group, _commonest(group)))
    if case != "keep":
        label_of = _without_stops(label_of, name, report)
    labels = sorted(set(label_of.values()))
    places = {label: place for place, label in enumerate(labels)}
    return labels, [places[label_of[text]] for text in texts]


def _without_stops(label_of: dict[str, str], name: str, report: Report) -> dict[str, str]:
    """`No.` joins `No`, where the column has both."""
    stopped = sorted({label for label in label_of.values() if ends_in_stop(label) and label[:-1] in label_of})
    if stopped:
        report.add_example("full stop", name, named([stopped[0][:-1], stopped[0]]))
    bare = {label: label_of[label[:-1]] for label in stopped}
    return {text: bare.get(label, label) for text, label in label_of.items()}


def _commonest(totals: Mapping[str, float]) -> str:
    return max(sorted(totals), key=totals.__getitem__)
