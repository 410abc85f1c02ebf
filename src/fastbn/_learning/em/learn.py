"""From a table with unknown cells to a result."""

import time
from collections.abc import Mapping

from fastbn._data.coded import CodedTable
from fastbn._graph.constraints import Constraints
from fastbn._graph.dag import DAG
from fastbn._graph.parameters import dag_parameters
from fastbn._learning.em.gaussian import GaussianSearch
from fastbn._learning.em.observed import check_scorable
from fastbn._learning.em.search import SearchWithGaps
from fastbn._learning.em.structural import StructuralEM
from fastbn._learning.outcome import INTERRUPTED_NOTE, option_notes, oriented, stored_options, time_limit_note
from fastbn._learning.result import Interrupted, Result
from fastbn._learning.settings import Settings
from fastbn._runtime.errors import InputError, LimitError
from fastbn._runtime.progress import status_line
from fastbn._runtime.wording import counted
from fastbn._runtime.workers import Workers

_GRACE_SECONDS = 0.5  # past the time limit, for the first score: without one there is nothing to report


def check_for_em(data: CodedTable, settings: Settings) -> None:
    if settings.method in ("exact", "exhaustive"):
        raise InputError(
            f'The method "{settings.method}" gives a proof, and there is none for gaps that EM estimates. '
            'Use the method "auto" or "search", or set missing to "state" or "drop".'
        )
    check_scorable(data, settings.score)


def learn_with_gaps(data: CodedTable, settings: Settings, constraints: Constraints, started: float) -> Result:
    check_for_em(data, settings)
    with Workers(settings.threads, started + settings.seconds + _GRACE_SECONDS, settings.memory) as workers:
        search = _search(data)(data, settings, constraints, workers, settings.seed)
        if not search.start():
            raise LimitError(
                f"EM had not been through the rows once at the time limit of {settings.seconds:g} s. "
                "Raise time_limit, or use fewer rows."
            )
        workers.deadline -= _GRACE_SECONDS
        try:
            with status_line(workers, search.status, settings.progress):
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
    search = _search(data)(data, settings, constraints, workers, seed, aliases, is_brief=True)
    if not search.start():
        return constraints.required
    search.run()
    return DAG(search.best.dag.edges, data.variables)


def _search(data: CodedTable) -> type[SearchWithGaps]:
    return GaussianSearch if data.continuous else StructuralEM


def _result(search: SearchWithGaps, data: CodedTable, started: float, notes: list[str]) -> Result:
    settings, constraints = search.settings, search.constraints
    dag, undecided = oriented(DAG(search.best.dag.edges, data.variables), settings, constraints)
    ending = "converged" if search.converged else "had not converged"
    summary = [
        f"EM {ending} after {counted(search.steps, 'step')}. "
        "The score is that of the observed cells: do not compare it with one that treats gaps otherwise."
    ]
    if search.cap is not None and search.cap != constraints.max_parents:
        summary.append(f"EM kept to {counted(search.cap, 'parent')} a node, for want of memory.")
    return Result(
        dag=dag,
        score=search.best.score,
        score_name=settings.score.name,
        parameters=dag_parameters(dag, data.states, data.continuous),
        optimal=False,
        proved_max_parents=None,
        upper_bound=None,
        undecided=undecided,
        method="em",
        seconds=time.monotonic() - started,
        notes=(*data.notes, *summary, *notes, *option_notes(settings)),
        _data=data,
        _options=stored_options(settings, constraints),
        converged=search.converged,
    )
