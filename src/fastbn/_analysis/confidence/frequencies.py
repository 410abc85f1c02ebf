"""Edge frequencies over networks learned from resampled rows.

The method is that of Friedman, Goldszmidt and Wyner, "Data analysis with Bayesian networks: a bootstrap
approach" (UAI 1999). Each replicate starts from nothing but the required edges: a start from the whole
table's network would pull every replicate towards it, and overstate the confidence.
"""

from collections import Counter
from functools import partial

import numpy as np

from fastbn._analysis.bootstrap import Bootstrap
from fastbn._analysis.relearning import relearn
from fastbn._data.coded import CodedTable
from fastbn._graph.constraints import Constraints
from fastbn._graph.cpdag import CPDAG, Edge, equivalence_class
from fastbn._learning.settings import Settings
from fastbn._runtime.workers import Workers


def edge_frequencies(
    data: CodedTable, constraints: Constraints, bootstrap: Bootstrap
) -> tuple[dict[Edge, float], int, list[str]]:
    """Each edge's share of the replicates, how many those are, and notes."""
    halves: Counter[Edge] = Counter()

    def tally(pattern: CPDAG) -> None:
        halves.update([*pattern.directed * 2, *pattern.undirected, *((b, a) for a, b in pattern.undirected)])

    done, notes = bootstrap.run(data, partial(_pattern, constraints), tally)
    return {edge: count / (2 * done) for edge, count in halves.items()}, done, notes


def _pattern(
    constraints: Constraints,
    rows: CodedTable,
    settings: Settings,
    workers: Workers,
    random: np.random.Generator,
) -> CPDAG:
    return equivalence_class(relearn(rows, settings, constraints, workers, random), constraints.fixes)
