"""How much setting one variable changes another, and how sure that is."""

import math
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from numbers import Real
from typing import Unpack

from fastbn._analysis.bootstrap import REPLICATES, Bootstrap, checked_replicates
from fastbn._analysis.effects.adjustment import Adjustment, Knowledge, Readings
from fastbn._analysis.effects.contrast import Contrast, variable
from fastbn._analysis.effects.estimator import Adjusted, Estimator
from fastbn._analysis.effects.folds import OutOfTime
from fastbn._analysis.effects.identification import Identification, from_dag, from_names, from_replicates
from fastbn._analysis.effects.result import Effect
from fastbn._analysis.effects.summary import summarised
from fastbn._analysis.effects.window import Window
from fastbn._analysis.independence.check import failure_notes
from fastbn._analysis.repeating import LearnOptions, counting, learnable, split_options
from fastbn._data.coded import CodedTable
from fastbn._data.options import Names
from fastbn._data.read import read_nodes, read_uncut
from fastbn._graph.cpdag import Edge
from fastbn._graph.dag import DAG, checked_dag
from fastbn._learning.learn import learn
from fastbn._learning.outcome import option_notes
from fastbn._learning.result import known_of
from fastbn._learning.settings import Settings
from fastbn._runtime.errors import InputError, LimitError
from fastbn._runtime.guard import guarded
from fastbn._runtime.options import options_of
from fastbn._runtime.workers import Workers

MOST_ADJUSTED = 500
_OPTIONS_WITH_NO_SEARCH = ("model", "seed", "threads", "time_limit", "memory_limit", "progress")
_SHARE_FOR_ESTIMATES = 0.3  # of the time limit, where networks are learned first
_BYTES_A_CELL = 600  # of a number, whose columns several models hold at once


@options_of(learn)
@guarded
def effect(
    data: object,
    cause: str,
    outcome: str,
    *,
    values: Sequence[object] | None = None,
    label: object = None,
    adjust_for: Names | None = None,
    dag: DAG | str | None = None,
    by: str | None = None,
    replicates: int = REPLICATES,
    level: float = 0.95,
    score: str | None = None,
    method: str | None = None,
    scheduler: str | None = None,
    **options: Unpack[LearnOptions],
) -> Effect:
    """How much setting `cause` changes `outcome`, with what confounds them held fixed.

    What to hold fixed comes from `adjust_for`, from `dag`, or else from a network that is learned on each of
    many resamples. The interval then includes the doubt about the structure. The estimate is cross-fitted
    and doubly robust or, for a cause that is a number, standardised. It assumes no hidden common cause.

    Args:
        data: anything that `read_data` takes.
        cause: the variable that is set. With `lags`, it may be lagged, such as "adverts[t-2]".
        outcome: the variable that is measured.
        values: the two settings (a, b). The effect is the outcome under b, less that under a.
        label: for a discrete outcome, the state whose probability is measured. Numbers have their mean.
        adjust_for: the variables to hold fixed. Options of the search are then refused.
        dag: a DAG, model string, Network or Result to take as true. Options of the search are then refused.
        by: a variable for each of whose labels or bins the effect is also wanted. It is held fixed too.
        replicates: how many resamples. At the `time_limit`, which is for the whole call, fewer are used.
        level: of the interval.
        score: as in `learn`; "ebic" unless given.
        method: each replicate has a short search, unless this is "exact" or "exhaustive".
        scheduler: the address of a Dask scheduler to run the replicates on, as in `edge_confidence`.

    Examples:
        >>> bn.effect("examples/clinic.csv", "Flu", "Cough", values=("no", "yes"), label="mild",
        ...           columns=["Flu", "Cough"], tiers=["Flu", "Cough"], replicates=10)
        <Effect: Setting Flu to yes in place of no changes P(Cough = mild) by +0... (95% interval ...)>
    """
    started = time.monotonic()
    searching, reading = split_options(data, {**options, "score": score, "method": method})
    if not isinstance(level, Real) or not 0 < level < 1:
        raise InputError(f"level must lie between 0 and 1, such as 0.95, not {level!r}.")
    settings = Settings.checked(**{**searching, "method": "search" if method in (None, "auto") else method})
    replicates, groups = checked_replicates(replicates), [] if by is None else [str(by)]
    if dag is not None and adjust_for is not None:
        raise InputError("adjust_for and dag both say what to hold fixed. Leave out one.")
    given = "dag" if dag is not None else "adjust_for" if adjust_for is not None else None
    if given and (unused := [name for name in searching if name not in _OPTIONS_WITH_NO_SEARCH]):
        raise InputError(f"{unused[0]} belongs to the search for a DAG. Leave out it, or {given}.")

    structure = None if dag is None else checked_dag(dag, "effect")
    if structure is None:
        table = settings.score.readable(read_uncut(data, reading))
    else:
        nodes = [*structure.nodes, *(name for name in groups if name not in structure.nodes)]
        cause, outcome = structure._known(cause), structure._known(outcome)
        table = read_nodes(data, nodes, reading, known_of(dag), keep_uncut=True)
        doubts = failure_notes(structure, table, settings)
    moments = {v: own.values for v, own in table.uncut.items() if table.codings[v].kind in ("date", "time")}
    table = table.replace(uncut={})
    contrast, table = Contrast.checked(table, cause, outcome, values, label)
    if groups and (by := variable(table, "The by name", by)) in (contrast.cause, contrast.outcome):
        raise InputError(f'by must name a third variable, and not "{by}".')
    window = Window(table, (contrast.cause, contrast.outcome), moments)

    if structure is not None:
        found = from_dag(structure, _undecided(dag), window, contrast, groups)
        found = replace(found, notes=[*doubts, *found.notes])
    elif adjust_for is not None:
        found = from_names(table, contrast, adjust_for, groups)
    else:
        early = started - (_SHARE_FOR_ESTIMATES * settings.seconds if settings.seconds < math.inf else 0)
        bootstrap = Bootstrap(settings, early, replicates, scheduler, "threads" in searching)
        found = from_replicates(
            table, Knowledge(contrast, learnable(table, settings), window), bootstrap, groups
        )
        found = replace(found, notes=[*option_notes(settings), *found.notes])

    estimator = Estimator(contrast, by, searching.get("model") == "linear", settings.seed)
    with Workers(settings.threads, started + settings.seconds, settings.memory) as workers:
        found, answers = _estimates(table, window, estimator, found, settings, workers)
    used = len(found.readings) if answers and not given else replicates
    result = summarised(table, contrast, by, found, answers, float(level), used, settings.seed)
    return replace(result, seconds=time.monotonic() - started)


def _estimates(
    data: CodedTable,
    window: Window,
    estimator: Estimator,
    found: Identification,
    settings: Settings,
    workers: Workers,
) -> tuple[Identification, Mapping[Adjustment, Adjusted]]:
    """From all the rows, under each different adjustment, the commonest first. If time runs out, only the
    replicates whose adjustments were reached are kept.
    """
    ends = estimator.contrast.cause, estimator.contrast.outcome
    was_set = {node for node in window.nodes if window.variable(node) in data.interventions}

    readings = [
        three and Readings(*(own._replace(mediators=own.mediators & was_set) for own in three))
        for three in found.readings
    ]
    wanted = dict.fromkeys(own for three, _ in Counter(readings).most_common() for own in three or ())
    answers = {}
    with counting(len(wanted), "estimate", settings.progress) as advance:
        for own in wanted:
            table = window.table(data, [*ends, *sorted(own.fixed)], [ends[1], *own.mediators])
            _check_size(table, settings.memory)
            try:
                answers[own] = workers.run(partial(estimator, table, workers))
            except OutOfTime:
                break
            advance()
    kept = [three for three in readings if all(own in answers for own in three or ())]
    if wanted and not any(kept):
        raise OutOfTime
    notes = [f"The time limit allowed estimates for {len(kept):,} replicates."] * (len(kept) < len(readings))
    return replace(found, readings=kept, notes=[*notes, *found.notes]), answers


def _check_size(table: CodedTable, memory: int) -> None:
    variables, records = table.codes.shape
    if variables - 2 > MOST_ADJUSTED:
        raise LimitError(
            f"An effect can hold {MOST_ADJUSTED} variables fixed, not {variables - 2:,}. Name fewer."
        )
    if len(table.numbers) * records * _BYTES_A_CELL > memory:
        raise LimitError(
            f"An effect from {records:,} rows of {len(table.numbers):,} numbers needs more memory than there "
            "is. Raise memory_limit, or use fewer rows."
        )


def _undecided(given: object) -> Sequence[Edge]:
    """What a Result or a learned Network says of its edges. Those of a bare DAG are the user's word."""
    return getattr(getattr(given, "_model", given), "undecided", None) or ()
