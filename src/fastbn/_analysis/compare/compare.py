"""Which score suits a table, and at what price."""

import math
import time
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Unpack

import numpy as np

from fastbn._analysis.compare.comparison import ComparedScore, Comparison, Curve
from fastbn._analysis.compare.folds import Rows
from fastbn._analysis.compare.held_out import held_out_log_likelihood
from fastbn._analysis.compare.refits import Refits
from fastbn._analysis.repeating import LearnOptions, counting, split_options
from fastbn._analysis.rows import stream
from fastbn._data.dataset import Dataset
from fastbn._graph.parameters import dag_parameters
from fastbn._learning.result import Result
from fastbn._learning.settings import Settings
from fastbn._model.inference.queries import query_cost
from fastbn._runtime.checks import whole_number
from fastbn._runtime.errors import InputError, note
from fastbn._runtime.wording import counted, named
from fastbn._scores.definitions import Score

__all__ = ["Comparison", "compare_scores"]

_MOST_FOLDS = 10_000
_CURVE_SIZES = 7  # below the whole table
_FEWEST_CURVE_ROWS = 10
_MOST_SUBSAMPLES = 5  # of one size; large ones vary less and cost more, so they are fewer


def compare_scores(
    data: object,
    *,
    scores: Iterable[str] | str = ("k2", "bic"),
    folds: int = 5,
    method: str = "auto",
    **options: Unpack[LearnOptions],
) -> Comparison:
    """Learn a network with each score, and measure its size, its query cost and how well it predicts.

    Args:
        data: anything that `read_data` takes. A Dataset keeps its bins; otherwise each fold cuts its own.
        scores: any of the scores of `learn`.
        folds: of the cross-validation. Each learns its own structure, and fits it with `ess=1`.
        method: as in `learn`, for the whole table. With "auto" and "search", folds use a short search.
        options: those of `learn`. A `time_limit` is for the whole call.
    """
    started = time.monotonic()
    searching, reading = split_options(data, options, "scores", "folds", "method")
    settings = Settings.checked(method=method, **searching)
    definitions = _checked_scores(scores, settings.score.ess)
    folds = whole_number("folds", folds, 2, _MOST_FOLDS)
    limit = math.inf if searching.get("time_limit") is None else settings.seconds
    rows = Rows(data, reading)
    table = rows.data
    if table.rows < folds:
        raise InputError(
            f"{folds:,} folds need as many rows, but the table has {counted(table.rows, 'row')}."
        )

    totals = np.zeros((len(definitions), folds))
    sizes = np.zeros(folds)
    with counting(len(definitions) * (folds + 1), "fit", settings.progress) as advance:
        refits = Refits(settings, started + limit, 2 * folds * len(definitions), advance)
        results = [refits.whole(table, score, folds) for score in definitions]
        refits.cut_short = 0  # those fits say so themselves
        for fold, (training, held) in enumerate(rows.folds(folds, stream(settings.seed, 0))):
            sizes[fold] = held.rows
            for total, score in zip(totals, definitions, strict=True):
                total[fold] = held_out_log_likelihood(refits.part(training, score, 1), training, held)

    notes = _notes(table, results, isinstance(data, Dataset))
    if refits.cut_short:
        notes.append(f"The time limit cut short {refits.cut_short:,} of the {totals.size:,} fits to folds.")
    arities = {name: len(labels) for name, labels in table.states.items()}
    entries = tuple(
        ComparedScore(
            score.name,
            dag_parameters(result.dag, table.states),
            float(total.sum() / sizes.sum()),
            query_cost(result.dag, arities),
            tuple((total / sizes).tolist()),
            result,
        )
        for score, result, total in zip(definitions, results, totals, strict=True)
    )
    whole = {score: entry.parameters for score, entry in zip(definitions, entries, strict=True)}
    trace = partial(_curve, rows, whole, settings, limit / 2)
    return Comparison(entries, folds, time.monotonic() - started, tuple(notes), table.rows, trace)


def _checked_scores(given: object, ess: float) -> list[Score]:
    if isinstance(given, str):
        given = [name.strip() for name in given.split(",") if name.strip()]
    if not isinstance(given, Iterable):
        raise InputError(f'scores must be a list of names such as ["k2", "bic"], not {given!r}.')
    scores = [
        Score.named(name, ess) for name in (sorted(given, key=str) if isinstance(given, set) else given)
    ]
    if not scores:
        raise InputError('scores is empty. Give names such as "k2" and "bic".')
    for score in scores:
        if scores.count(score) > 1:
            raise InputError(f"scores names {score.title} twice.")
    has_bdeu = any(score.has_ess for score in scores)  # or else each result notes that ess is unused
    return [Score(score.name) if has_bdeu and not score.has_ess else score for score in scores]


def _notes(data: Dataset, results: Sequence[Result], came_coded: bool) -> list[str]:
    notes = list(data.notes)
    for result in results:
        title = Score(str(result.score_name)).title
        notes += [f"{title}: {message}" for message in result.notes if message not in data.notes]
    if came_coded and (binned := [name for name, coding in data._codings.items() if coding.cuts is not None]):
        notes.append(
            f"Every fold has the Dataset's bins of {named(binned)}. Give the raw table to cut them anew."
        )
    return notes


def _curve(rows: Rows, whole: Mapping[Score, int], settings: Settings, seconds: float) -> Curve:
    """Every score sees the same subsamples, and ends at its fit to the whole table."""
    total = rows.data.rows
    steps = np.geomspace(min(_FEWEST_CURVE_ROWS, total / 2), total, _CURVE_SIZES + 1)[:-1]
    sizes = sorted({size for step in steps if 2 <= (size := round(float(f"{step:.2g}"))) < total})
    draws = [(size, repeat) for size in sizes for repeat in range(min(int(total // size), _MOST_SUBSAMPLES))]
    curve: Curve = {score.name: dict.fromkeys(sizes, ()) for score in whole}
    with counting(len(draws) * len(whole), "fit", settings.progress) as advance:
        shares = len(whole) * sum(math.sqrt(size) for size, _ in draws)
        refits = Refits(settings, time.monotonic() + seconds, shares, advance)
        for size, repeat in draws:
            sample = rows.subsample(size, stream(settings.seed, 1, size, repeat))
            for score in whole:
                curve[score.name][size] += (
                    dag_parameters(refits.part(sample, score, math.sqrt(size)), sample.states),
                )
    if refits.cut_short:
        note(
            f"The time limit cut short {counted(refits.cut_short, 'fit')} of the curve, which may be too low."
        )
    for score, count in whole.items():
        curve[score.name][total] = (count,)
    return curve
