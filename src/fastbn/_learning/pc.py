"""From a table to a result, by tests of independence."""

import math
import time
from functools import partial
from itertools import starmap

from fastbn._data.coded import CodedTable, has_gaps
from fastbn._graph.constraints import Constraints
from fastbn._graph.dag import DAG
from fastbn._independence.pc import PC
from fastbn._independence.stages import ORIENTING, SEPARATING, limit_notes, table_notes
from fastbn._independence.tests import Tests, room_beside_tests
from fastbn._learning.outcome import INTERRUPTED_NOTE, option_notes, stored_options
from fastbn._learning.result import Interrupted, Result
from fastbn._learning.scoring import family_scores
from fastbn._learning.settings import Settings
from fastbn._runtime.errors import LimitError
from fastbn._runtime.progress import status_line
from fastbn._runtime.workers import Workers
from fastbn._scores.source import Source
from fastbn._scores.table import source_bytes, source_of

_GRACE_SECONDS = 0.5  # past the time limit, for EM to give a score


def learn_by_pc(data: CodedTable, settings: Settings, constraints: Constraints, started: float) -> Result:
    held = source_bytes(data, settings.score)
    room_beside_tests(data, settings.score.model, settings.memory, held)  # refuses before any work
    with Workers(settings.threads, started + SEPARATING * settings.seconds) as workers:
        source = None if has_gaps(data) else source_of(data, settings.score, constraints, workers=workers)
        tests = Tests.of(data, settings.score.model, workers, settings.memory - held)
    pc = PC(tests, settings.alpha, constraints)
    try:
        for stage, share in ((pc.separate, SEPARATING), (pc.judge, ORIENTING)):
            with (
                Workers(tests.threads, started + share * settings.seconds) as workers,
                status_line(workers, pc.skeleton.status, settings.progress),
            ):
                workers.run(partial(stage, workers))
    except KeyboardInterrupt:
        raise Interrupted(_result(pc, source, data, settings, constraints, started, True)) from None
    return _result(pc, source, data, settings, constraints, started, False)


def pc_dag(data: CodedTable, settings: Settings, constraints: Constraints, workers: Workers) -> DAG:
    """For the calls that need many networks. If stopped, unfinished."""
    pc = PC(Tests.of(data, settings.score.model, workers, settings.memory), settings.alpha, constraints)
    pc.separate(workers)
    pc.judge(workers)
    return pc.oriented(data.states).dag


def _result(
    pc: PC,
    source: Source | None,
    data: CodedTable,
    settings: Settings,
    constraints: Constraints,
    started: float,
    is_interrupted: bool,
) -> Result:
    """With no `source`, the table has gaps that EM estimates."""
    untested, found, converged = pc.skeleton.left_untested(), pc.oriented(data.states), None
    ending = limit_notes(untested, pc.skeleton.is_out_of_memory, settings.seconds)
    if source is None:
        score, parameters, converged = _observed_score(found.dag, data, settings, started)
    else:
        score = math.fsum(family_scores(source, found.dag).values())
        parameters = sum(starmap(source.parameters, enumerate(source.parents_in(found.dag))))
    notes = [*data.notes, *table_notes(data, set(data.variables))]
    notes += [INTERRUPTED_NOTE] if is_interrupted else ending
    return Result(
        dag=found.dag,
        score=score,
        score_name=settings.score.name,
        parameters=parameters,
        optimal=False,
        proved_max_parents=None,
        upper_bound=None,
        undecided=found.undecided,
        method="pc",
        seconds=time.monotonic() - started,
        notes=(*notes, *found.notes, *option_notes(settings)),
        _data=data,
        _options=stored_options(settings, constraints),
        converged=converged,
    )


def _observed_score(
    dag: DAG, data: CodedTable, settings: Settings, started: float
) -> tuple[float, int, bool]:
    from fastbn._learning.em.observed import ObservedScore
    from fastbn._model.em import StoppedError

    with Workers(settings.threads, started + settings.seconds + _GRACE_SECONDS, settings.memory) as workers:
        try:
            observed = ObservedScore(data, settings.score, workers)
            fitted = observed.fitted(dag)
        except StoppedError:
            raise LimitError(
                f"EM had not scored the network at the time limit of {settings.seconds:g} s. Raise "
                'time_limit, or set missing to "state", under which the tests are the same.'
            ) from None
    parameters = sum(fitted.model.nodes[node].parameters for node in fitted.statistics)
    return observed.total(fitted), parameters, fitted.converged
