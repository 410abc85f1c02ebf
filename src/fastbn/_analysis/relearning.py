"""One of the many networks that an analysis learns: from a resample, a fold or a subsample."""

import math

import numpy as np

from fastbn._data.coded import CodedTable, has_gaps
from fastbn._graph.constraints import Constraints
from fastbn._graph.dag import DAG
from fastbn._learning.em.learn import quick_dag_with_gaps
from fastbn._learning.pc import pc_dag
from fastbn._learning.settings import Settings
from fastbn._model.regression import SPARE_ROWS
from fastbn._runtime.workers import Workers
from fastbn._scores.table import source_of
from fastbn._search.driver import Driver


def relearn(
    data: CodedTable,
    settings: Settings,
    constraints: Constraints,
    workers: Workers,
    random: np.random.Generator | None = None,
) -> DAG:
    """By a short search from the required edges, unless the method demands a proof. If stopped, unfinished.

    `random` shuffles the names, so that none wins the ties, or leads the search, every time.
    """
    if data.rows < (SPARE_ROWS if data.continuous else 1) or workers.stopped:  # too few for any score
        return constraints.required
    if settings.method == "pc":
        return pc_dag(data, settings, constraints, workers)
    seed, aliases = settings.seed, None
    if random is not None:
        names = sorted(data.variables)
        aliases = dict(zip(names, map(str, random.permutation(len(names))), strict=True))
        seed = int(random.integers(2**63))
    if has_gaps(data):
        return quick_dag_with_gaps(data, settings, constraints, workers, seed, aliases)
    source = source_of(data, settings.score, constraints, aliases=aliases, workers=workers)
    driver = Driver(source, workers, settings.memory, seed)
    if settings.method in ("exact", "exhaustive"):
        driver.run(settings.method, math.inf)
        return source.dag_of(driver.incumbent().parents, data.variables)
    return source.dag_of(driver.quick(), data.variables)
