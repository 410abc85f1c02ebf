"""The linear programme behind branch and cut.

It gives each parent set a weight, and each variable's weights add up to 1. It holds only the sets and rows
that have mattered lately, so it stays small however many there are. The solver only proposes weights and
multipliers: every bound is worked out afresh from the multipliers, over all the sets.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from fastbn._runtime.workers import Flag
from fastbn._scores.parent_sets.sets import Floats, Ints, ParentSets
from fastbn._search import tuning
from fastbn._search.exact.cuts.inequalities import Inequalities, Inequality
from fastbn._search.exact.cuts.simplex import Simplex
from fastbn._search.exact.proof import slack

_MOST_CYCLES = 2e9  # for one solution: the multipliers of an unfinished one give a bound too
_ROUNDING = 1e-14  # of the cutoff: reduced costs are no more exact than this


@dataclass(frozen=True)
class Solution:
    columns: Ints  # the sets with any weight
    weights: Floats
    value: float  # the loss of these weights: an estimate, and no bound
    bound: float  # no DAG of allowed sets that meets the held rows loses less
    extra: Floats  # what each set would add to `bound`
    rows: list[Inequality]  # those with a multiplier
    multipliers: Floats
    is_feasible: bool  # or else the solver stopped early, and the weights mean little


class Losses:
    """Against each variable's best set, which keeps the numbers near zero."""

    def __init__(self, sets: ParentSets) -> None:
        best = np.maximum.reduceat(sets.scores, sets.first[:-1])
        self.sets, self.top = sets, float(best.sum())
        self.of_sets: Floats = best[sets.children] - sets.scores
        # Equivalent DAGs tie, which would stall the solver.
        self.noise = np.random.default_rng(0).random(len(sets))


class Relaxation:
    """Minimises the loss over the sets that are allowed, with the `held` rows at their limits of 1."""

    def __init__(
        self, losses: Losses, is_allowed: NDArray[np.bool_], held: Sequence[Inequality], flag: Flag
    ) -> None:
        self.sets, self.is_allowed, self._losses = losses.sets, is_allowed, losses
        self.inequalities = Inequalities(self.sets)
        self._simplex = Simplex(self.sets, flag)
        self._rows = {row.digest: row for row in held}
        self._held = len(self._rows)
        self._row_idle = np.zeros(self._held)
        self._column_idle = np.full(len(self.sets), tuning.IDLE_COLUMN, np.int32)
        self._basic = np.zeros(0, np.int32)
        self._cutoff = self._noise = self._other_cycles = 0.0

    @property
    def cycles(self) -> float:
        return self._simplex.steps + self.inequalities.steps + self._other_cycles

    @property
    def rows(self) -> list[Inequality]:
        return list(self._rows.values())

    def start_from(self, basic: Ints, tight: Sequence[Inequality], columns: Ints) -> None:
        """Take up another programme's `basis` and sets."""
        self.add_rows(tight)
        self._basic, self._column_idle[columns] = basic, 0
        self._load()
        digests = {row.digest for row in tight}
        self._simplex.start_from(basic, [digest in digests for digest in self._rows])

    def basis(self) -> tuple[Ints, list[Inequality], Ints]:
        """Its sets, its tight rows, and all the sets that are held."""
        basic, is_tight = self._simplex.basis()
        return basic, [self._loaded[i] for i in np.flatnonzero(is_tight).tolist()], self._columns

    def add_rows(self, rows: Iterable[Inequality]) -> int:
        """Returns how many were new."""
        for row in rows:
            self._rows.setdefault(row.digest, row)
        count = len(self._rows) - len(self._row_idle)
        self._row_idle = np.concatenate([self._row_idle, np.zeros(count)])
        return count

    def solve(self, cutoff: float, gap: float) -> Solution:
        """It may stop once the loss passes `cutoff`, which is about `gap` away."""
        self._cutoff, self._noise = cutoff, tuning.NOISE * gap / self.sets.variables
        self._load()
        is_done = self._simplex.run(*self._limits, _MOST_CYCLES)
        weights, multipliers = self._simplex.solution()
        multipliers[~np.isfinite(multipliers)] = 0
        np.maximum(multipliers[self._held :], 0, out=multipliers[self._held :])
        rows = [self._loaded[i] for i in np.flatnonzero(multipliers).tolist()]
        multipliers = multipliers[multipliers != 0]
        extra = np.where(self.is_allowed, self._losses.of_sets, np.inf)
        bound = self.inequalities.price(rows, multipliers, extra)
        self._other_cycles += tuning.CYCLES_PER_SOLVE + 10 * len(extra)
        used, value = weights > 1e-7, self._simplex.value
        is_feasible = is_done and value < self._limits[0]
        return Solution(
            self._columns[used], weights[used], value, bound, extra, rows, multipliers, is_feasible
        )

    def renew(self, solution: Solution, may_drop: bool) -> bool:
        """After `solve`: let idle rows and sets go, and promising sets in. Would any lower the loss?"""
        extra, idle = solution.extra, self._column_idle
        self._basic, is_tight = self._simplex.basis()
        self._row_idle = np.where(is_tight, 0, self._row_idle + 1)
        self._row_idle[: self._held] = 0
        if may_drop:
            stays = self._row_idle <= tuning.IDLE_ROW
            self._rows = dict(compress(self._rows.items(), stays.tolist()))
            self._row_idle = self._row_idle[stays]
            idle[self._columns] += 1
        self.is_allowed &= solution.bound + extra <= self._cutoff + slack(self.sets.tolerance)
        wanted = self.inequalities.cheapest(extra, tuning.COLUMNS)
        new = wanted[(idle[wanted] >= tuning.IDLE_COLUMN) & self.is_allowed[wanted]]
        idle[wanted] = 0
        return bool((extra[new] == 0).any())

    def prepare_trials(self, rows: Sequence[Inequality]) -> list[int]:
        """Their places, for `trial`."""
        self.add_rows(rows)
        self._basic = self._simplex.basis()[0]
        self._load()
        places = {digest: place for place, digest in enumerate(self._rows)}
        return [places[row.digest] for row in rows]

    def trial(self, place: int, value: bool, cycles: float) -> tuple[float, float]:
        """About the loss with one more row held, and the cycles spent. Trials can run side by side."""
        return self._simplex.trial(place, value, *self._limits, cycles)

    @property
    def _limits(self) -> tuple[float, float]:
        """The value that surely passes the cutoff, and the tolerance on reduced costs."""
        tolerance = max(self._noise / 1000, _ROUNDING * self._cutoff)
        return self._cutoff + self.sets.variables * (self._noise + 8 * tolerance), tolerance

    def _load(self) -> None:
        is_held = (self._column_idle < tuning.IDLE_COLUMN) & self.is_allowed
        is_held[self._basic] = True
        columns = self._columns = np.flatnonzero(is_held).astype(np.int32)
        costs = self._losses.of_sets[columns] + self._noise * self._losses.noise[columns]
        self._loaded = self.rows
        self._simplex.load(self._loaded, self._held, columns, costs, self.is_allowed[columns])
