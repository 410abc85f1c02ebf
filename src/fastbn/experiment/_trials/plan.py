"""What the scoring kernel needs to know of a score and a list of arities, worked out once."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastbn._scores.definitions import Score

Integers = NDArray[np.int64]
Floats = NDArray[np.float64]

_LONGEST_TABLE = 1 << 17  # the kernel works out the terms of larger counts as it meets them
_MOST_ENTRIES = 1 << 22  # in all the tables of a plan
_ENTRIES_AT_ONCE = 1 << 12  # leaves room for Ctrl-C
_PROBE = np.arange(1.0, 6.0)


@dataclass(frozen=True, eq=False)
class Plan:
    """Sets of variables are bit masks. Roles are explained in `experiment/_trials/family_scores.pyx`."""

    formula: dict[str, Any]
    arities: Integers
    cells: Integers  # of each set's count table
    sizes: Integers  # the distinct values of `cells`
    size_of: Integers  # each set's position in `sizes`
    role_of: Integers  # for each child, the role of its parent sets
    role_members: Integers  # for each role, the mask of its children
    role_arities: Integers
    tables: Floats  # terms by count
    table_of: Integers  # the row of `tables` for each size and role
    stack_cells: int  # the most cells in a chain of ever smaller sets


def marginal_cells(arities: tuple[int, ...]) -> int:
    """The cells of all the subsets' count tables, which measures the work of one trial."""
    return math.prod(arity + 1 for arity in arities)


def plan_for(arities: tuple[int, ...], score: Score, largest_count: int) -> Plan:
    """`largest_count` sizes the look-up tables. It changes the speed, never a result."""
    score.check_takes("discrete")
    return _plan(
        arities, score.among(len(arities)), min(1 << max(largest_count.bit_length(), 6), _LONGEST_TABLE)
    )


@lru_cache(maxsize=128)
def _plan(arities: tuple[int, ...], score: Score, length: int) -> Plan:
    cells = np.ones(1, dtype=np.int64)
    for arity in arities:
        cells = np.concatenate([cells, cells * arity])
    sizes = np.array(sorted(set(cells.tolist())), dtype=np.int64)
    role_arities = [1, *sorted(set(arities))]
    role_of = [role_arities.index(arity, 1) for arity in arities]

    # Most terms ignore q or r. Those that agree on a few counts are one function, and share a table.
    distinct: dict[bytes, tuple[int, Callable[..., Floats], int, int]] = {}
    table_of = np.empty((len(sizes), len(role_arities)), dtype=np.int64)
    for position, q in enumerate(sizes.tolist()):
        for role, r in enumerate(role_arities):
            terms = score.configuration_terms if role else score.cell_terms
            entry = distinct.setdefault(terms(_PROBE, q, r).tobytes(), (len(distinct), terms, q, r))
            table_of[position, role] = entry[0]
    tables = np.empty((len(distinct), min(length, _MOST_ENTRIES // len(distinct))))
    counts = np.arange(tables.shape[1], dtype=np.float64)
    for row, function, q, r in distinct.values():
        for start in range(0, len(counts), _ENTRIES_AT_ONCE):
            part = slice(start, start + _ENTRIES_AT_ONCE)
            tables[row, part] = function(counts[part], q, r)

    members = [
        sum(1 << v for v, own in enumerate(role_of) if own == role) for role in range(len(role_arities))
    ]
    return Plan(
        formula=score.formula,
        arities=np.array(arities, dtype=np.int64),
        cells=cells,
        sizes=sizes,
        size_of=np.searchsorted(sizes, cells).astype(np.int64),
        role_of=np.array(role_of, dtype=np.int64),
        role_members=np.array(members, dtype=np.int64),
        role_arities=np.array(role_arities, dtype=np.int64),
        tables=tables,
        table_of=table_of,
        stack_cells=sum(math.prod(sorted(arities)[gone:]) for gone in range(len(arities) + 1)),
    )
