"""From a table with unknown cells to a result."""

import time
from collections.abc import Mapping
from contextlib import suppress

from fastbn._data.coded import CodedTable
from fastbn._graph.constraints import Constraints
from fastbn._graph.dag import DAG
from fastbn._learning.em.hidden import HiddenStructuralEM
from fastbn._learning.em.structural import StructuralEM
from fastbn._learning.outcome import INTERRUPTED_NOTE, option_notes, oriented, stored_options, time_limit_note
from fastbn._learning.result import Interrupted, Result
from fastbn._learning.settings import Settings
from fastbn._model.em import StoppedError
from fastbn._model.hidden import hidden_in, hidden_notes
from fastbn._runtime.errors import InputError, LimitError
from fastbn._runtime.progress import status_line
from fastbn._runtime.wording import counted
from fastbn._runtime.workers import Workers

_GRACE_SECONDS = 0.5  # past the time limit, for the first score: without one there is nothing to report


def check_for_em(settings: Settings, has_hidden: bool = False) -> None:
    if settings.method in ("exact", "exhaustive"):
        cause = "hidden variables" if has_hidden else "gaps that EM estimates"
        way = "" if has_hidden else ', or set missing to "state" or "drop"'
        raise InputError(
            f'The method "{settings.method}" gives a proof, and there is none for {cause}. '
            f'Use the method "auto" or "search"{way}.'
        )


def learn_with_gaps(data: CodedTable, settings: Settings, constraints: Constraints, started: float) -> Result:
    check_for_em(settings, has_hidden := bool(hidden_in(data)))
    with Workers(settings.threads, started + settings.seconds + _GRACE_SECONDS, settings.memory) as workers:
        kind = HiddenStructuralEM if has_hidden else StructuralEM
        search = kind(data, settings, constraints, workers, settings.seed)
        try:
            search.start()
        except StoppedError:
            raise LimitError(
                f"EM had not been through the rows once at the time limit of {settings.seconds:g} s. "
                "Raise time_limit, or use fewer rows."
            ) from None
        workers.deadline -= _GRACE_SECONDS
        try:
            with suppress(StoppedError), status_line(workers, search.status, settings.progress):
                search.run()
                search.finish()
        except KeyboardInterrupt:
            raise Interrupted(_result(search, data, started, [INTERRUPTED_NOTE])) from None
        is_late = workers.stopped and not search.converged
    return _result(search, data, started, [time_limit_note(settings)] if is_late else [])


def quick_dag_with_gaps(
    data: CodedTable,
    settings: Settings,
    constraints: Constraints,
    workers: Workers,
    seed: int,
    aliases: Mapping[str, str] | None,
) -> DAG:
    """A good network in less time, for the calls that need many. If stopped, the best so far."""
    search = StructuralEM(data, settings, constraints, workers, seed, aliases, is_brief=True)
    with suppress(StoppedError):
        search.start()
        search.run()
    return DAG(search.best.dag.edges, data.variables) if search.steps else constraints.required


def _result(search: StructuralEM, data: CodedTable, started: float, notes: list[str]) -> Result:
    settings, constraints = search.settings, search.constraints
    dag = DAG(search.chosen(search.best.dag).edges, data.variables)
    best = search.best.fitted
    ending = "converged" if search.converged else "had not converged"
    summary = [
        f"EM {ending} after {counted(search.steps, 'step')}. "
        "The score is that of the observed cells: do not compare it with one that treats gaps otherwise."
    ]
    if search.cap is not None and search.cap != constraints.max_parents:
        summary.append(f"EM kept to {counted(search.cap, 'parent')} a node, for want of memory.")
    hidden = hidden_in(data)
    summary += hidden_notes(best.model, hidden)
    return Result(
        dag=dag,
        score=search.best.score,
        score_name=settings.score.name,
        parameters=sum(best.model.nodes[node].parameters for node in best.statistics),
        optimal=False,
        proved_max_parents=None,
        upper_bound=None,
        undecided=oriented(dag, settings, constraints)[1],
        method="em",
        seconds=time.monotonic() - started,
        notes=(*data.notes, *summary, *notes, *option_notes(settings)),
        _data=data,
        _options=stored_options(settings, constraints) | ({"hidden": hidden} if hidden else {}),
        converged=search.converged,
        _guide=best.model if hidden else None,
    )
