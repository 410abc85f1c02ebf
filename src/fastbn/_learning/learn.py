"""From a table to its best network."""

import math
import time
from collections.abc import Mapping, Sequence
from itertools import starmap
from typing import Unpack

from fastbn._data.coded import CodedTable, has_gaps
from fastbn._data.options import Names
from fastbn._data.read import ReadOptions, as_dataset, read_data
from fastbn._formats.jkl import is_score_file
from fastbn._learning.outcome import (
    INTERRUPTED_NOTE,
    network_notes,
    option_notes,
    oriented,
    stored_options,
    time_limit_note,
)
from fastbn._learning.result import Interrupted, Result
from fastbn._learning.score_file import read_source
from fastbn._learning.scoring import family_scores
from fastbn._learning.settings import Edges, Settings, Tiers
from fastbn._runtime.errors import InputError, LimitError
from fastbn._runtime.guard import guarded
from fastbn._runtime.memory import size_text
from fastbn._runtime.options import options_of
from fastbn._runtime.progress import status_line
from fastbn._runtime.workers import Workers
from fastbn._scores.source import Source
from fastbn._scores.table import source_bytes, source_of
from fastbn._search.driver import Driver
from fastbn._search.exact.proof import slack
from fastbn._search.incumbent import Incumbent
from fastbn._search.tuning import CYCLES_PER_SECOND

MOST_VARIABLES = 20_000
_NEVER_REFUSED = 1_000_000  # bytes


@options_of(read_data)
@guarded
def learn(
    data: object,
    *,
    score: str = "ebic",
    model: str = "flexible",
    ess: float = 1,
    penalty: float = 1,
    method: str = "auto",
    alpha: float = 0.01,
    max_parents: int | None = None,
    required: Edges = (),
    forbidden: Edges = (),
    tiers: Tiers = (),
    roots: Names = (),
    sinks: Names = (),
    instantaneous: bool = True,
    hidden: Mapping[str, int] | None = None,
    time_limit: float | None = None,
    memory_limit: int | str | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: bool = False,
    **options: Unpack[ReadOptions],
) -> Result:
    """Find the network with the best score, and say whether it is proved to be the best.

    Args:
        data: anything that `read_data` takes, with its `options`; or the path of a `.jkl` file of scores.
            With `missing="em"`, gaps are estimated by structural EM, which gives no proof.
        score: "ebic", which is BIC less the log of the number of nodes for each edge; "bic", "aic", "hqc" or
            "loglik"; for discrete tables also "k2" (or "bayes"), "bdeu", "fnml" or "qnml"; and for those that
            are all continuous, "bge".
        model: how a continuous variable depends on its parents. "flexible" chooses each family's scale,
            curves and noise. "linear" fits lines with normal noise.
        ess: the equivalent sample size of "bdeu".
        penalty: multiplies the price of a parameter in "ebic", "bic", "aic" or "hqc". More is sparser.
        method: "auto" searches, and then proves where a proof is in reach. "exact" runs until it has a
            proof. "search" gives none. "exhaustive" scores every DAG of up to 6 variables. "pc" learns
            from tests of independence instead, and only reports the score.
        alpha: the level of each test of "pc". Less is sparser.
        max_parents: the most parents that a node may have. There is no cap unless you set one.
        required: (parent, child) pairs that must be edges.
        forbidden: pairs that must not be.
        tiers: lists of names. No edge goes from a later tier to an earlier one.
        roots: variables that may have no parents.
        sinks: variables that may have no children.
        instantaneous: with `lags`, whether edges within one step are allowed.
        hidden: variables that no row shows, each with its count of states, as in `{"H": 2}`. Constraints may
            name them. They are found by structural EM, which gives no proof.
        time_limit: seconds, after which the best so far is returned. For "auto" and "pc", 60 unless given.
        memory_limit: bytes, or a size such as "2GB", on top of the table. By default, 60% of what is free.
        seed: the same seed gives the same network at any number of threads, unless the time limit is reached.
        threads: by default, every core.
        progress: show the best score so far on standard error.

    Examples:
        >>> result = bn.learn("examples/clinic.csv", roots=["Age"])
        >>> result.optimal, result.dag.parents("Fever")
        (True, ('Flu',))
    """
    started = time.monotonic()
    settings = Settings.checked(
        score=score,
        model=model,
        ess=ess,
        penalty=penalty,
        method=method,
        alpha=alpha,
        max_parents=max_parents,
        required=required,
        forbidden=forbidden,
        tiers=tiers,
        roots=roots,
        sinks=sinks,
        instantaneous=instantaneous,
        time_limit=time_limit,
        memory_limit=memory_limit,
        seed=seed,
        threads=threads,
        progress=progress,
    )
    if is_score_file(data):
        if hidden:
            raise InputError("A file of scores has no rows, from which to find hidden variables.")
        if method == "pc":
            raise InputError('A file of scores has no rows for the method "pc" to test. Use another method.')
        source, notes = read_source(data, settings, options)
        return _learn_from(source, None, notes, settings, started)
    if hidden is None:
        return learn_dataset(as_dataset(data, **options), settings, started)
    from fastbn._model.hidden import checked_hidden, with_hidden

    if (unseen := checked_hidden(hidden)) and method == "pc":
        raise InputError('The method "pc" tests columns, so it takes no hidden. Use "auto", or else fci.')
    return learn_dataset(with_hidden(as_dataset(data, **options), unseen), settings, started)


def learn_dataset(data: CodedTable, settings: Settings, started: float) -> Result:
    """`started` is when the time limit began, on the clock of time.monotonic."""
    data = settings.score.readable(data)
    check_width(data)
    check_room(data, settings)
    constraints = settings.constraints(data)
    if settings.method == "pc":
        from fastbn._learning.pc import learn_by_pc

        return learn_by_pc(data, settings, constraints, started)
    if has_gaps(data):
        from fastbn._learning.em.learn import learn_with_gaps

        return learn_with_gaps(data, settings, constraints, started)
    with Workers(settings.threads, _deadline(settings, started, len(data.variables), 0)) as workers:
        source = source_of(data, settings.score, constraints, workers=workers)
    return _learn_from(source, data, data.notes, settings, started)


def check_width(data: CodedTable) -> None:
    if len(data.variables) > MOST_VARIABLES:
        raise LimitError(f"The table has {len(data.variables):,} columns; the limit is {MOST_VARIABLES:,}.")


def check_room(data: CodedTable, settings: Settings) -> None:
    memory, needed = settings.memory, source_bytes(data, settings.score)
    way = 'set model="linear", ' if settings.score.model == "flexible" and data.continuous else ""
    if needed > max(memory, _NEVER_REFUSED):
        raise LimitError(
            f"{len(data.variables):,} columns need at least {size_text(needed)} of memory, but the limit is "
            f"{size_text(memory)}. Raise memory_limit, {way}or use fewer columns."
        )


def _deadline(settings: Settings, started: float, variables: int, records: int) -> float:
    """It leaves the time to score the network that was found."""
    to_finish = variables * (4 * records + 100_000) / CYCLES_PER_SECOND
    return started + settings.seconds - min(to_finish, settings.seconds / 2)


def _learn_from(
    source: Source, data: CodedTable | None, notes: Sequence[str], settings: Settings, started: float
) -> Result:
    deadline = _deadline(settings, started, len(source.names), source.records)
    with Workers(settings.threads, deadline, settings.memory) as workers:
        driver = Driver(source, workers, settings.memory, settings.seed)
        try:
            with status_line(workers, driver.status, settings.progress):
                driver.run(settings.method, settings.seconds)
        except KeyboardInterrupt:
            found = driver.incumbent()
            found.notes.append(INTERRUPTED_NOTE)
            raise Interrupted(_result(found, source, data, notes, settings, started)) from None
        found = driver.incumbent()
        if workers.stopped and not found.optimal:
            if settings.method != "search":
                found.notes.append("More time would buy a stronger proof, and so would a low max_parents.")
            found.notes.append(time_limit_note(settings))
    return _result(found, source, data, notes, settings, started)


def _result(
    found: Incumbent,
    source: Source,
    data: CodedTable | None,
    notes: Sequence[str],
    settings: Settings,
    started: float,
) -> Result:
    """With no `data`, the source is a file of scores, which knows no equivalent DAGs and no parameters."""
    constraints = source.constraints
    dag = source.dag_of(found.parents, constraints.required.nodes)
    turned, undecided = (dag, ()) if data is None else oriented(dag, settings, constraints)
    score = math.fsum(family_scores(source, turned).values())
    # What was proved is about the score, so an equivalent DAG that loses some of it cannot stand in.
    if score >= found.score - slack(source.tolerance):
        dag = turned
    else:
        score = math.fsum(family_scores(source, dag).values())
    if data is not None:
        notes = [*notes, *network_notes(source, data, dag, undecided, settings.score.model)]
    return Result(
        dag,
        score,
        None if data is None else settings.score.name,
        None if data is None else sum(starmap(source.parameters, enumerate(source.parents_in(dag)))),
        *found.claims(score),
        undecided,
        found.method(settings.method),
        time.monotonic() - started,
        (*notes, *found.notes, *option_notes(settings)),
        data,
        stored_options(settings, constraints),
        _is_bound_loose=found.is_bound_loose,
    )
