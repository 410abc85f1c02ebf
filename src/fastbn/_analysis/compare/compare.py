"""Which score suits a table, and at what price."""

import math
import time
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Unpack

import numpy as np

from fastbn._analysis.compare.comparison import ComparedScore, Comparison, Curve
from fastbn._analysis.compare.folds import Rows, check_folds
from fastbn._analysis.compare.held_out import held_out_log_likelihood
from fastbn._analysis.compare.refits import Refits
from fastbn._analysis.repeating import LearnOptions, counting, learnable, split_options
from fastbn._analysis.rows import stream
from fastbn._data.coded import CodedTable
from fastbn._data.dataset import coded_in
from fastbn._data.read import read_uncut
from fastbn._graph.dag import DAG
from fastbn._graph.parameters import dag_parameters
from fastbn._learning.learn import learn
from fastbn._learning.result import Result
from fastbn._learning.settings import Settings
from fastbn._model.fitting import fit_model
from fastbn._model.inference.discrete.costs import query_cost
from fastbn._runtime.checks import whole_number
from fastbn._runtime.errors import InputError, note
from fastbn._runtime.guard import guarded
from fastbn._runtime.options import options_of
from fastbn._runtime.wording import named
from fastbn._runtime.workers import Workers
from fastbn._scores.definitions import Score

_SCORES, _SCORES_FOR_NUMBERS = ("k2", "bic"), ("aic", "bic")
_MOST_FOLDS = 10_000
_WILD = 5  # a gap between two folds, for each cell, that no normal errors would give
_CURVE_SIZES = 7  # below the whole table
_FEWEST_CURVE_ROWS = 10
_MOST_SUBSAMPLES = 5  # of one size; large ones vary less and cost more, so they are fewer


@options_of(learn)
@guarded
def compare_scores(
    data: object,
    *,
    scores: Iterable[str] | str = _SCORES,
    folds: int = 5,
    method: str = "auto",
    **options: Unpack[LearnOptions],
) -> Comparison:
    """Learn a network with each score, and measure its size, its query cost and how well it predicts.

    A `time_limit` is for the whole call. Only the folds that every score finished within it are compared.

    Args:
        data: anything that `read_data` takes. A Dataset keeps its bins; otherwise each fold cuts its own.
        scores: any of the scores of `learn`. If one takes only labels, as K2 does, all of them see bins. With
            `continuous`, AIC takes the place of K2 by default.
        folds: of the cross-validation. Each learns its own structure, and fits it with `ess=1`. With `lags`,
            each is tested on later rows than it was trained on.
        method: as in `learn`, for the whole table. With "auto" and "search", folds use a short search.

    Examples:
        >>> comparison = bn.compare_scores("examples/clinic.csv", scores=["aic", "bic"], folds=2)
        >>> comparison["aic"].parameters >= comparison["bic"].parameters
        True
    """
    started = time.monotonic()
    searching, reading = split_options(data, options)
    settings = Settings.checked(method=method, **searching)
    definitions = _checked_scores(scores, settings.score)
    folds = whole_number("folds", folds, 2, _MOST_FOLDS)
    limit = settings.seconds if "time_limit" in searching else math.inf
    table = read_uncut(data, reading)
    if scores is _SCORES and table.continuous and not table.numbers_unasked:
        definitions = _checked_scores(_SCORES_FOR_NUMBERS, settings.score)
    for definition in definitions:
        table = definition.readable(table)
    check_folds(table, folds)

    with counting(len(definitions) * (folds + 1), "fit", settings.progress) as advance:
        refits = Refits(definitions, settings, learnable(table, settings), started + limit, advance)
        results, is_cut_short = refits.whole(table.replace(uncut={}), 0.5)
        totals, sizes = _cross_validate(table, folds, refits)

    notes = _notes(table, results, coded_in(data) is not None)
    if lost := folds - len(sizes):
        notes.append(
            f"The time limit cut short {lost * len(results):,} of the {folds * len(results):,} fits to "
            "folds, which are left out. Raise time_limit, or use fewer folds."
        )
    arities = {name: len(labels) for name, labels in table.states.items()} | dict.fromkeys(
        table.continuous, 1
    )
    entries = tuple(
        ComparedScore(
            score.name,
            result.parameters or 0,
            math.fsum(own) / math.fsum(sizes) if sizes else math.nan,
            query_cost(result.dag, arities),
            tuple(total / size for total, size in zip(own, sizes, strict=True)),
            result,
        )
        for score, result, own in zip(definitions, results, totals, strict=True)
    )
    if table.continuous and max(np.ptp(entry.by_fold or 0) for entry in entries) > _WILD * len(arities):
        notes.append(
            "A few held-out values lie so far from their fitted lines that they decide the comparison. They "
            'may be mistakes, which surprises finds; or long tails, which need model="flexible".'
        )
    whole = {score: entry.parameters for score, entry in zip(definitions, entries, strict=True)}
    trace = partial(traced_curve, Rows(table), whole, settings, limit / 2)
    return Comparison(
        entries, folds, time.monotonic() - started, tuple(notes), table.rows, trace, is_cut_short
    )


def _checked_scores(given: object, options: Score) -> list[Score]:
    """`ess` and `penalty` go to the scores that have them. If none has, each says so."""
    if isinstance(given, str):
        given = [name.strip() for name in given.split(",") if name.strip()]
    if not isinstance(given, Iterable):
        raise InputError(f'scores must be a list of names such as ["k2", "bic"], not {given!r}.')
    scores = [Score.named(name) for name in (sorted(given, key=str) if isinstance(given, set) else given)]
    if not scores:
        raise InputError('scores is empty. Give names such as "k2" and "bic".')
    for score in scores:
        if scores.count(score) > 1:
            raise InputError(f"scores names {score.title} twice.")
    has_ess, has_price = any(score.has_ess for score in scores), any(score.has_price for score in scores)
    return [
        Score.named(
            score.name,
            options.ess if score.has_ess == has_ess else 1,
            options.multiplier if score.has_price == has_price else 1,
            options.model,
        )
        for score in scores
    ]


def _cross_validate(data: CodedTable, folds: int, refits: Refits) -> tuple[list[list[float]], list[float]]:
    """Each score's log-likelihood on each fold that was finished, and the rows of those folds."""
    totals: list[list[float]] = [[] for _ in refits.scores]
    sizes: list[float] = []
    for training, held in Rows(data).folds(folds, stream(refits.settings.seed, 0), refits.is_late):
        if (logs := refits.part(training, partial(held_out_log_likelihood, training, held))) is None:
            break
        sizes.append(held.rows)
        for own, log in zip(totals, logs, strict=True):
            own.append(log)
    return totals, sizes


def _notes(data: CodedTable, results: Sequence[Result], came_coded: bool) -> list[str]:
    titles: dict[str, list[str]] = {}
    for result in results:
        for message in result.notes:
            titles.setdefault(message, []).append(Score(str(result.score_name)).title)
    notes = [text if text in data.notes else f"{', '.join(own)}: {text}" for text, own in titles.items()]
    if came_coded and (binned := [name for name in data.states if data.codings[name].cuts is not None]):
        notes.append(
            f"Every fold has the Dataset's bins of {named(binned)}. Give the raw table to cut them anew."
        )
    if data.times is not None:
        notes.append("Each fold is tested on later rows than it was trained on.")
    return notes


@guarded
def traced_curve(rows: Rows, whole: Mapping[Score, int], settings: Settings, seconds: float) -> Curve:
    """Every score sees the same subsamples, and ends at its fit to the whole table."""
    deadline, total = time.monotonic() + seconds, rows.data.rows
    steps = np.geomspace(min(_FEWEST_CURVE_ROWS, total / 2), total, _CURVE_SIZES + 1)[:-1]
    sizes = sorted({size for step in steps if 2 <= (size := round(float(f"{step:.2g}"))) < total})
    draws = [(size, repeat) for size in sizes for repeat in range(min(int(total // size), _MOST_SUBSAMPLES))]
    curve: Curve = {score.name: {} for score in whole}
    with counting(len(draws) * len(whole), "fit", settings.progress) as advance:
        refits = Refits(list(whole), settings, settings.constraints(rows.data), deadline, advance)
        for size, repeat in draws:
            sample = rows.subsample(size, stream(settings.seed, 1, size, repeat))
            if (counts := refits.part(sample, partial(_parameters, sample))) is None:
                note(f"The time limit cut short the curve, at its subsamples of {size:,} rows.")
                break
            for own, count in zip(curve.values(), counts, strict=True):
                own[size] = (*own.get(size, ()), count)
    for score, count in whole.items():
        curve[score.name][total] = (count,)
    return curve


def _parameters(data: CodedTable, dag: DAG, _: Workers, score: Score) -> int:
    if data.numbers and score.model == "flexible":
        model = fit_model(dag, data, 1, score=score)
        return sum(node.parameters for name, node in model.nodes.items() if name not in data.lagged)
    return dag_parameters(
        dag, {name: coding.labels for name, coding in data.codings.items()}, data.continuous
    )
