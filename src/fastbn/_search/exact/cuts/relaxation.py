"""The linear programme behind branch and cut, on HiGHS.

It gives each parent set a weight, and each variable's weights add up to 1. It holds only the sets and rows
that have mattered lately, so it stays small however many there are. The solver only proposes weights and
multipliers: every bound is worked out afresh from the multipliers, over all the sets.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import highspy
import numpy as np

from fastbn._scores.parent_sets.sets import Floats, Ints, ParentSets
from fastbn._search.exact.cuts.inequalities import Inequalities
from fastbn._search.tuning import ENTERING, IDLE_COLUMN, IDLE_ROW

_OPTIONS = {
    "output_flag": False,
    "presolve": "off",
    "solver": "simplex",
    "threads": 1,
    "dual_feasibility_tolerance": 1e-9,
    "simplex_scale_strategy": 0,
    "simplex_dual_edge_weight_strategy": 2,  # steepest edge
}
_ITERATIONS = 300  # in one call, so that Ctrl-C is seen soon
_MOST_CALLS = 20  # for one solution: the multipliers of an unfinished one give a bound too


@dataclass(frozen=True)
class Solution:
    columns: Ints  # the sets with any weight
    weights: Floats
    value: float  # the loss of these weights: an estimate, and no bound
    bound: float  # no DAG that obeys the decisions loses less
    extra: Floats  # what each set would add to `bound`
    rows: list[int]  # those with a multiplier


class Relaxation:
    """Minimises the loss against each variable's best set, which keeps the numbers near zero.

    Column 0 stands in for a whole DAG at a great loss, so that there is always a solution.
    """

    def __init__(self, sets: ParentSets, store: Inequalities) -> None:
        self.sets, self.store = sets, store
        best = np.maximum.reduceat(sets.scores, sets.first[:-1])
        self.top = float(best.sum())
        self.losses = best[sets.children] - sets.scores  # infinite for a set that is ruled out for good
        self.cycles = 0.0
        self._calls = 0
        self.rows: list[int] = []
        self._columns = np.zeros(0, dtype=np.int32)
        self._row_idle, self._column_idle = np.zeros(0), np.zeros(0)
        self._decided: dict[int, bool] = {}
        self._allowed = self.losses.copy()
        self._highs = highspy.Highs()
        for option, value in _OPTIONS.items():
            self._highs.setOptionValue(option, value)
        n = sets.variables
        spread = float(np.maximum.reduceat(self.losses, sets.first[:-1]).sum())
        self._scale = max(spread / n / 1e4, 1e-3) if spread > 1e6 * n or spread < n else 1.0
        self._highs.addCol(20 * (spread + 1) / self._scale, 0, 1, 0, [], [])
        self._highs.addRows(
            n, np.ones(n), np.ones(n), n, np.arange(n), np.zeros(n, dtype=np.int32), np.ones(n)
        )

    def decide(self, decisions: Mapping[int, bool]) -> None:
        """Hold these rows, whose limits are 1, at 0 or at 1, and release those held before."""
        self.add_rows(row for row, value in decisions.items() if value)
        for row in self._decided.keys() | decisions.keys():
            if bool(self._decided.get(row)) != bool(decisions.get(row)):
                self._hold(row, bool(decisions.get(row)))
        self._decided = dict(decisions)
        self._allowed = self.losses.copy()
        for row, value in decisions.items():
            self.store.impose(row, value, self._allowed)
        count = len(self._columns)
        upper = np.isfinite(self._allowed[self._columns]).astype(np.float64)
        self._highs.changeColsBounds(count, np.arange(1, count + 1, dtype=np.int32), np.zeros(count), upper)

    def allowed(self) -> Ints:
        return np.flatnonzero(np.isfinite(self._allowed)).astype(np.int32)

    def add_rows(self, numbers: Iterable[int]) -> int:
        """Returns how many were new."""
        held = set(self.rows)
        new = [number for number in dict.fromkeys(numbers) if number not in held]
        if new:
            starts, positions, values = self.store.entries(new, self._columns)
            limits = np.array([self.store.limit(number) for number in new], dtype=np.float64)
            lower = np.full(len(new), -np.inf)
            # The stand-in meets a limit of 1 exactly, so that the row can be held there.
            at = starts[:-1][limits == 1]
            positions, values = np.insert(positions + 1, at, 0), np.insert(values, at, 1)
            starts[1:] += np.cumsum(limits == 1, dtype=np.int32)
            self._highs.addRows(len(new), lower, limits, len(values), starts[:-1], positions, values)
            self.rows += new
            self._row_idle = np.concatenate([self._row_idle, np.zeros(len(new))])
        return len(new)

    def add_columns(self, columns: Ints) -> int:
        """Returns how many were new."""
        new = np.setdiff1d(columns[np.isfinite(self._allowed[columns])], self._columns).astype(np.int32)
        if count := len(new):
            starts, positions, values = self.store.entries(self.rows, new)
            rows = np.repeat(np.arange(len(self.rows)) + self.sets.variables, np.diff(starts))
            positions = np.concatenate([np.arange(count), positions])
            by_column = np.argsort(positions, kind="stable")
            self._highs.addCols(
                count,
                self.losses[new] / self._scale,
                np.zeros(count),
                np.ones(count),
                len(positions),
                np.searchsorted(positions[by_column], np.arange(count)).astype(np.int32),
                np.concatenate([self.sets.children[new], rows])[by_column].astype(np.int32),
                np.concatenate([np.ones(count), values])[by_column],
            )
            self._columns = np.concatenate([self._columns, new])
            self._column_idle = np.concatenate([self._column_idle, np.zeros(count)])
        return count

    def add_promising(self, solution: Solution) -> int:
        """Bring in the sets that would lower the loss: each variable's that add least to the bound."""
        extra, children = solution.extra, self.sets.children
        held = np.full(self.sets.variables, np.inf)
        np.minimum.at(held, children[solution.columns], extra[solution.columns])
        better = np.flatnonzero(extra < held[children] - 1e-8 * self._scale)
        better = better[np.lexsort((extra[better], children[better]))]
        rank = np.arange(len(better)) - np.searchsorted(children[better], children[better])
        return self.add_columns(better[rank < ENTERING].astype(np.int32))

    def solve(self) -> Solution | None:
        """None if it needs another call."""
        self._calls += 1
        if self._run(_ITERATIONS) == highspy.HighsModelStatus.kIterationLimit and self._calls < _MOST_CALLS:
            return None
        self._calls = 0
        n, found = self.sets.variables, self._highs.getSolution()
        weights, multipliers = np.zeros(len(self._columns)), np.zeros(len(self.rows))
        if found.value_valid and found.dual_valid:
            weights = np.nan_to_num(np.array(found.col_value[1:]))
            multipliers = np.nan_to_num(-self._scale * np.array(found.row_dual[n:]), posinf=0, neginf=0)
        else:
            self._highs.clearSolver()
        for position in np.flatnonzero(multipliers < 0):
            multipliers[position] *= self._decided.get(self.rows[position], False)
        active = np.flatnonzero(multipliers)
        rows = [self.rows[position] for position in active.tolist()]
        extra = self._allowed.copy()
        bound = self.store.price(rows, multipliers[active], extra)
        used = weights > 1e-7
        self._row_idle = np.where(multipliers != 0, 0, self._row_idle + 1)
        self._column_idle = np.where(used, 0, self._column_idle + 1)
        value = self._scale * self._highs.getObjectiveValue()
        return Solution(self._columns[used], weights[used], value, bound, extra, rows)

    def estimate(self, decisions: Mapping[int, bool], iterations: int) -> float:
        """About the loss under other decisions."""
        self.decide(decisions)
        self._run(iterations)
        return float(self._scale * self._highs.getObjectiveValue())

    def tidy(self, solution: Solution) -> None:
        """Drop long-idle rows and columns. Call it straight after `solve`: it leaves the basis whole."""
        n, (status, basic) = self.sets.variables, self._highs.getBasicVariables()
        if status != highspy.HighsStatus.kOk:
            return
        is_slack, is_basic = (
            np.zeros(n + len(self.rows), dtype=bool),
            np.zeros(1 + len(self._columns), dtype=bool),
        )
        is_slack[-1 - basic[basic < 0]] = is_basic[basic[basic >= 0]] = True
        leaves = is_slack[n:] & (self._row_idle > IDLE_ROW) & ~np.isin(self.rows, list(self._decided))
        if leaves.sum() > len(leaves) / 8:
            self._highs.deleteRows(int(leaves.sum()), (np.flatnonzero(leaves) + n).astype(np.int32))
            self.rows, self._row_idle = np.array(self.rows)[~leaves].tolist(), self._row_idle[~leaves]
        extra = solution.extra[self._columns]
        leaves = ~is_basic[1:] & (self._column_idle > IDLE_COLUMN)
        if leaves.sum() > 8 * n:
            leaves &= extra > np.sort(extra[leaves])[4 * n]
            self._highs.deleteCols(int(leaves.sum()), (np.flatnonzero(leaves) + 1).astype(np.int32))
            self._columns, self._column_idle = self._columns[~leaves], self._column_idle[~leaves]

    def _hold(self, row: int, is_held: bool) -> None:
        position = self.sets.variables + self.rows.index(row)
        self._highs.changeRowBounds(position, 1 if is_held else -np.inf, 1)

    def _run(self, iterations: int) -> highspy.HighsModelStatus:
        self._highs.setOptionValue("simplex_iteration_limit", iterations)
        self._highs.run()
        done = max(self._highs.getInfoValue("simplex_iteration_count")[1], 0)
        entries = self._highs.getNumNz()
        self.cycles += 2e6 + 100 * entries + done * (30_000 + 6 * entries)
        return self._highs.getModelStatus()
