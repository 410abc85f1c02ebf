"""The best classes of a given count: many short starts, of which the best go on (Biernacki et al. 2003)."""

import math
from copy import copy
from dataclasses import dataclass, replace
from functools import cache, lru_cache, partial

import numpy as np

from fastbn._model.classes.climbing import Climb
from fastbn._model.classes.design import Design, Rows
from fastbn._model.classes.designing import Designer, scales_of
from fastbn._model.classes.mixture import Mixture
from fastbn._model.classes.starts import random_starts, split
from fastbn._model.classes.steps import LANES
from fastbn._model.normal import Floats
from fastbn._runtime.workers import Workers

MOST_CLASSES = 100
MOST_RECORDS = 20_000  # that the starts see

_SHORT_ROUNDS, _MOST_ROUNDS, _MOST_DESIGNS = 4, 400, 4
_FEW_CELLS = 2_000  # in a table so small that every start may go on
_TOLERANCE, _SAME = 1e-8, 2e-6  # for each row: a gain that ends a start, and a gap within one maximum
_LEAST_ROWS = 5_000  # that those are multiplied by
_LEAST_GAIN = 0.1  # of the score, for another design
_START_PRIOR = 0.1  # rows in each cell: EM is slow to leave a probability near 0
_HELD = 0.25  # of the usual variance: the floor of a column on which a class collapsed
_STARTS_AT_ONCE = 64


@dataclass(frozen=True, eq=False)
class Solution:
    """`parameters` have a row for each class. So many starts `replicated` its log-likelihood."""

    rows: Rows
    design: Design
    parameters: Floats
    log_likelihood: float
    free: int
    replicated: int = 1

    @property
    def classes(self) -> int:
        return len(self.parameters)

    @property
    def shares(self) -> Floats:
        return np.asarray(self.parameters[:, 0] ** 2 / np.sum(self.parameters[:, 0] ** 2))

    @property
    def bic(self) -> float:
        return self.log_likelihood - self.rows.price * self.free

    @property
    def score(self) -> float:
        """The extended BIC, by which designs are chosen."""
        return self.bic - math.log(len(self.rows.codes) + 1) * len(self.design.edges)


class Fitter:
    """Once the workers are stopped, a method gives the best so far, or else raises `StoppedError`."""

    def __init__(self, rows: Rows, workers: Workers, seed: int) -> None:
        self.rows, self.workers, self.random = rows, workers, np.random.default_rng(seed)
        self.sample = rows.sample(MOST_RECORDS, self.random)
        self.mixture = lru_cache(maxsize=3)(Mixture)
        self.plain = Mixture(self.sample, Design())
        self._scales = cache(partial(scales_of, rows))

    def with_workers(self, workers: Workers) -> "Fitter":
        other = copy(self)
        other.workers = workers
        return other

    def guess(self, classes: int) -> Solution:
        """For a search that was stopped before its first step."""
        return _solution(
            Climb(self.plain, random_starts(self.plain, 1, classes, self.random), self.workers), 0
        )

    def settled(self, solution: Solution) -> tuple[Solution, Floats | None]:
        """On all the rows, largest class first, and one step on with that step's sums, unless it loses."""
        mixture = self._bearable(self.rows, solution.design)
        parameters = solution.parameters[np.newaxis]
        if mixture.design != solution.design:
            given = self.posteriors(solution)[np.newaxis]
            parameters = self.mixture(solution.rows, mixture.design).started(
                given, self.workers, _START_PRIOR
            )
        before, sums = mixture.sums(parameters, self.workers)
        after = mixture.sums(following := mixture.maximised(sums), self.workers)[0]
        has_lost = not after[0] > before[0] - _same(self.rows) / 100
        own, total = (parameters[0], before[0]) if has_lost else (following[0], after[0])
        order = np.argsort(-np.abs(own[:, 0]), kind="stable")
        found = Solution(self.rows, mixture.design, own[order], float(total), mixture.free(len(own)))
        return replace(found, replicated=solution.replicated), None if has_lost else sums[0, order]

    def posteriors(self, solution: Solution) -> Floats:
        mixture = self.mixture(solution.rows, solution.design)
        return np.asarray(mixture.posteriors(solution.parameters[np.newaxis], self.workers)[0])

    def from_starts(
        self, design: Design, classes: int, starts: int, fewer: Solution | None = None
    ) -> Solution:
        """On the sample. A quarter of them part one class of a solution with one class `fewer`."""
        mixture, best = self._bearable(self.sample, design), None
        for first in range(0, starts if classes > 1 else 1, _STARTS_AT_ONCE):
            count = min(starts - first, _STARTS_AT_ONCE) if classes > 1 else 1
            parted = count // 4 if fewer and classes > 2 else 0
            parameters = random_starts(self.plain, count - parted, classes, self.random)
            if mixture.design != Design():
                groups = np.array_split(parameters, -(-len(parameters) // LANES))
                given = (self.plain.posteriors(group, self.workers) for group in groups)
                parameters = np.concatenate([mixture.started(p, self.workers, _START_PRIOR) for p in given])
            if fewer and parted:
                halves = self.plain.posteriors(
                    random_starts(self.plain, parted, 2, self.random), self.workers
                )
                more = mixture.started(split(self.posteriors(fewer), halves), self.workers, _START_PRIOR)
                parameters = np.concatenate([parameters, more])
            best = better(best, self._climbed(mixture, parameters))
            if self.workers.stopped:
                break
        assert best is not None
        return best if classes > 1 else replace(best, replicated=starts)

    def from_more(self, more: Solution) -> Solution:
        """Each start lacks one class of a solution with one class more."""
        parameters = np.array([np.delete(more.parameters, k, axis=0) for k in range(more.classes)])
        return replace(self._climbed(self.mixture(more.rows, more.design), parameters), replicated=1)

    def redesigned(self, best: Solution, goal: float = -math.inf) -> Solution:
        """Structural EM. A proposal is given up early if its BIC cannot reach the `goal`."""
        met = {best.design}
        for _ in range(_MOST_DESIGNS):
            before, posteriors = best, self.posteriors(best)
            for design in Designer(best.rows, posteriors, self.workers, self.random).designs(self._scales):
                if design not in met and not self.workers.stopped:
                    met.add(design)
                    found = self._moved(self._bearable(best.rows, design), posteriors, max(goal, best.score))
                    best = found if found.score > best.score + _LEAST_GAIN else best
            if best is before or best.classes == 1 or self.workers.stopped:
                break
        return best

    def on_all_rows(self, solution: Solution, goal: float = -math.inf) -> Solution:
        mixture, replicated = self._bearable(self.rows, solution.design), solution.replicated
        if mixture.design != solution.design:
            solution = self._moved(self.mixture(self.sample, mixture.design), self.posteriors(solution), goal)
            mixture = self.mixture(self.rows, solution.design)
        return replace(self._climbed(mixture, solution.parameters[np.newaxis], goal), replicated=replicated)

    def polished(self, solution: Solution) -> Solution:
        climb = Climb(
            self.mixture(solution.rows, solution.design), solution.parameters[np.newaxis], self.workers
        )
        climb.run(climb.ranking, _MOST_ROUNDS, _TOLERANCE * _LEAST_ROWS / 100 * _size(solution.rows) ** 1.5)
        return (
            solution
            if climb.collapsed[0] >= 0
            else replace(_solution(climb, 0), replicated=solution.replicated)
        )

    def _bearable(self, rows: Rows, design: Design) -> Mixture:
        """Without the weakest edges from labels with gaps, as far as need be."""
        while not (mixture := self.mixture(rows, design)).is_bearable:
            dear = [edge for edge in design.edges if edge[0] in rows.gappy and edge[0] in rows.table.states]
            weak = dear[len(dear) * 3 // 4 :]
            design = replace(design, edges=tuple(edge for edge in design.edges if edge not in weak))
        return mixture

    def _moved(self, mixture: Mixture, posteriors: Floats, goal: float) -> Solution:
        parameters = mixture.started(posteriors[np.newaxis], self.workers, _START_PRIOR)
        return self._climbed(mixture, parameters, goal)

    def _climbed(self, mixture: Mixture, parameters: Floats, goal: float = -math.inf) -> Solution:
        """If the highest start has collapsed, it goes on with a floor, as a rival to the best other one."""
        rows, climb = mixture.rows, Climb(mixture, parameters, self.workers)
        tolerance, starts = _TOLERANCE * _LEAST_ROWS * _size(rows), climb.ranking
        if len(starts) > LANES and rows.records * len(mixture.families) > _FEW_CELLS:
            climb.run(starts, _SHORT_ROUNDS, tolerance)
            starts = climb.ranking[: max(LANES, len(starts) // 4)]
        climb.run(starts, _MOST_ROUNDS, tolerance, goal + rows.price * mixture.free(parameters.shape[1]))
        best, highest = _solution(climb, climb.ranking[0]), int(climb.log_likelihoods.argmax())
        if climb.collapsed[highest] < 0:
            return best
        family, fallen = mixture.families[climb.collapsed[highest]], _solution(climb, highest)
        usual = float(np.sum(fallen.shares * np.exp(2 * family.of(fallen.parameters)[..., -1]).mean(axis=1)))
        held = self.mixture(rows, mixture.design.held(family.name, _HELD * usual))
        rival = self._climbed(held, fallen.parameters[np.newaxis], goal)
        return rival if climb.collapsed[climb.ranking[0]] >= 0 else better(best, rival)


def better(first: Solution | None, second: Solution) -> Solution:
    """Of two on the same rows. If they are one maximum, the starts that reached it add up."""
    if first is None:
        return second
    best = second if second.score > first.score else first
    is_same = first.design == second.design and abs(first.score - second.score) < _same(first.rows)
    return replace(best, replicated=first.replicated + second.replicated) if is_same else best


def _size(rows: Rows) -> float:
    return max(rows.table.rows / _LEAST_ROWS, 1)


def _same(rows: Rows) -> float:
    return _SAME * _LEAST_ROWS * _size(rows)


def _solution(climb: Climb, start: int) -> Solution:
    mixture, total, parameters = climb.mixture, float(climb.log_likelihoods[start]), climb.parameters[start]
    replicated = max(int(np.sum(np.abs(climb.log_likelihoods - total) < _same(mixture.rows))), 1)
    return Solution(
        mixture.rows, mixture.design, parameters, total, mixture.free(len(parameters)), replicated
    )
