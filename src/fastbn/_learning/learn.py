"""From a table to its best network."""

import math
import time
from typing import Any, Unpack

from fastbn._data.dataset import Dataset
from fastbn._data.read import ReadOptions, as_dataset
from fastbn._formats.jkl import is_score_file
from fastbn._graph.constraints import Constraints
from fastbn._graph.cpdag import equivalence_class
from fastbn._graph.dag import DAG
from fastbn._graph.orientation import representative
from fastbn._learning.result import Interrupted, Result
from fastbn._learning.scoring import family_scores, has_gaps
from fastbn._learning.settings import Edges, Settings, Tiers
from fastbn._runtime.errors import LimitError
from fastbn._runtime.progress import status_line
from fastbn._runtime.workers import Workers
from fastbn._scores.choices import Choices
from fastbn._scores.counting.counter import Counter
from fastbn._search.driver import Driver
from fastbn._search.exact.proof import CYCLES_PER_SECOND
from fastbn._search.incumbent import Incumbent

MOST_VARIABLES = 20_000
INTERRUPTED_NOTE = "Interrupted: this is the best network so far."


def learn(
    data: object,
    *,
    score: str = "bic",
    ess: float = 1,
    method: str = "auto",
    max_parents: int | None = None,
    required: Edges = (),
    forbidden: Edges = (),
    tiers: Tiers = (),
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
        score: "bic", "aic", "k2" (or "bayes"), "bdeu", "fnml", "qnml" or "loglik".
        ess: the equivalent sample size of "bdeu".
        method: "auto" searches, and then proves where a proof is in reach. "exact" runs until it has a
            proof. "search" gives none. "exhaustive" scores every DAG of up to 6 variables.
        max_parents: the most parents that a node may have. There is no cap unless you set one.
        required, forbidden: (parent, child) pairs.
        tiers: lists of names. No edge goes from a later tier to an earlier one.
        time_limit: seconds, after which the best so far is returned. For "auto" it is 60 unless given.
        memory_limit: bytes, or a size such as "2GB", on top of the table. By default, 60% of what is free.
        seed: the same seed gives the same network at any number of threads, unless the time limit is reached.
        threads: by default, every core.
        progress: show the best score so far on standard error.
    """
    started = time.monotonic()
    settings = Settings.checked(
        score=score,
        ess=ess,
        method=method,
        max_parents=max_parents,
        required=required,
        forbidden=forbidden,
        tiers=tiers,
        time_limit=time_limit,
        memory_limit=memory_limit,
        seed=seed,
        threads=threads,
        progress=progress,
    )
    if is_score_file(data):
        from fastbn._learning.score_file import learn_score_file

        return learn_score_file(data, settings, options, started)
    return learn_dataset(as_dataset(data, **options), settings, started)


def learn_dataset(data: Dataset, settings: Settings, started: float) -> Result:
    """`started` is when the time limit began, on the clock of time.monotonic."""
    check_width(data)
    constraints = settings.constraints(data.variables)
    if has_gaps(data):
        from fastbn._learning.em.learn import learn_with_gaps

        return learn_with_gaps(data, settings, constraints, started)
    counter = Counter(data, settings.score)
    choices = Choices.of(counter, constraints)
    to_finish = len(data.variables) * (4 * counter.records.size + 100_000) / CYCLES_PER_SECOND
    with Workers(
        settings.threads, started + settings.seconds - min(to_finish, settings.seconds / 2)
    ) as workers:
        driver = Driver(counter, choices, settings, workers)
        try:
            with status_line(workers, driver.status, settings.progress):
                driver.run()
        except KeyboardInterrupt:
            incumbent = driver.incumbent()
            incumbent.notes.append(INTERRUPTED_NOTE)
            raise Interrupted(_result(incumbent, counter, data, settings, constraints, started)) from None
        incumbent = driver.incumbent()
        if workers.stopped and not incumbent.optimal:
            incumbent.notes.append(time_limit_note(settings))
    return _result(incumbent, counter, data, settings, constraints, started)


def check_width(data: Dataset) -> None:
    if len(data.variables) > MOST_VARIABLES:
        raise LimitError(f"The table has {len(data.variables):,} columns; the limit is {MOST_VARIABLES:,}.")


def time_limit_note(settings: Settings) -> str:
    return f"Stopped at the time limit of {settings.seconds:g} s, with the best network so far."


def option_notes(settings: Settings) -> list[str]:
    if settings.score.ess != 1 and settings.score.name != "bdeu":
        return [f"ess has no effect on {settings.score.title}: only the score bdeu has it."]
    return []


def oriented(
    dag: DAG, settings: Settings, constraints: Constraints
) -> tuple[DAG, tuple[tuple[str, str], ...]]:
    """The chosen DAG among those that must score the same as `dag`, and its undecided edges."""
    pattern = equivalence_class(dag, constraints.fixes)
    return representative(pattern, dag.nodes) if settings.score.is_equivalent else dag, pattern.undirected


def stored_options(settings: Settings, constraints: Constraints) -> dict[str, Any]:
    """How a network was learned, in JSON values."""
    tiers = sorted(set(constraints.tier.values()))
    given = {
        "max_parents": constraints.max_parents,
        "required": [list(edge) for edge in constraints.required.edges],
        "forbidden": sorted(list(edge) for edge in constraints.forbidden),
        "tiers": [sorted(name for name, own in constraints.tier.items() if own == tier) for tier in tiers],
    }
    kept = {name: value for name, value in given.items() if value not in (None, [])}
    return {"ess": settings.score.ess, "seed": settings.seed, "constraints": kept}


def _result(
    incumbent: Incumbent,
    counter: Counter,
    data: Dataset,
    settings: Settings,
    constraints: Constraints,
    started: float,
) -> Result:
    dag, undecided = oriented(counter.dag_of(incumbent.parents, data.variables), settings, constraints)
    score = math.fsum(family_scores(counter, dag).values())
    return Result(
        dag,
        score,
        settings.score.name,
        sum(counter.parameters(v, parents) for v, parents in enumerate(counter.parents_in(dag))),
        *incumbent.claims(score),
        undecided,
        incumbent.method(settings.method),
        time.monotonic() - started,
        (*data.notes, *incumbent.notes, *option_notes(settings)),
        data,
        stored_options(settings, constraints),
    )
