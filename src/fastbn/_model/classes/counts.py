"""The search over counts of classes."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from fastbn._model.classes.design import Design, Rows
from fastbn._model.classes.fitting import Fitter, Solution, better
from fastbn._model.em import StoppedError
from fastbn._runtime.workers import Workers

MOST_FOUND = 20  # classes, where no count is given

_STARTS = 32
_PATIENCE = 2  # counts past the best
_CONFIRMED, _MOST_BATCHES = 3, 4  # starts that reach one maximum; and further batches to get them


class CountSearch:
    """`found` has a solution for each count tried, and is valid at every moment."""

    def __init__(self, rows: Rows, workers: Workers, is_within: bool, starts: int | None, seed: int) -> None:
        self.fitter, self._workers, self._is_within = Fitter(rows, workers, seed), workers, is_within
        self._starts, self._batches = (_STARTS, _MOST_BATCHES) if starts is None else (starts, 0)
        self.found: dict[int, Solution] = {}
        self._sampled: dict[int, Solution] = {}  # on the rows that the starts see
        self._plain: dict[int, Solution] = {}  # there, with no edges or forms
        self._redesigned: set[int] = set()  # the counts whose design has seen all the rows
        self._stage = "starting"
        self._planned, self._is_open = 1, False  # how many counts are to be tried, and whether more may be
        self.is_finished = False

    @property
    def best(self) -> Solution:
        """By BIC. One that has seen only the sample counts if there is no other."""
        return max(
            [*self.found.values()], key=lambda own: (own.rows is self.fitter.rows, own.bic, -own.classes)
        )

    def status(self) -> str:
        return self._stage + (f"; best so far {_classes(self.best.classes)}" if self.found else "")

    def share_done(self) -> float:
        """A guess, which falls back as more classes prove to pay."""
        planned = max(self._planned, self.best.classes + _PATIENCE if self.found and self._is_open else 0)
        return min(len(self._sampled) / (planned + 1), 1)

    def run(self, counts: Sequence[int] | None) -> None:
        """With no `counts`, from 1 until two more classes have not paid."""
        self._planned, self._is_open = len(counts or ()), not counts
        with suppress(StoppedError):
            for count in counts or range(1, min(MOST_FOUND, self.fitter.rows.records) + 1):
                self._fit(count)
                if counts:
                    self._confirm(count)
                elif count >= _PATIENCE + max(self.best.classes, _best_of(self._plain, self.best)):
                    break
            done: set[int] = set()
            while (count := self.best.classes) not in done:
                done.add(count)
                for neighbour in (count + 1, count, count - 1):
                    if neighbour in self.found:
                        self._descend(neighbour)
                        self._confirm(neighbour, is_brief=neighbour != count or bool(counts))
                        self._redesign(neighbour)
            self._stage = "finishing"
            self.found[count] = self.fitter.polished(self.best)
            self.is_finished = not self._workers.stopped

    def _fit(self, count: int) -> None:
        fitter, self._stage = self.fitter, _classes(count)
        best = self._plain[count] = fitter.from_starts(
            Design(), count, self._starts, self._plain.get(count - 1)
        )
        self.found[count] = best
        if self._is_within:
            self._check_running()
            self.found[count] = best = fitter.redesigned(best)
            # Without the edges and scales of fewer classes, those found so far may only stand in for them.
            if count > 1 and (earlier := self._earlier(count)).design not in (Design(), best.design):
                fewer = earlier if earlier.classes == count - 1 else None
                found = fitter.from_starts(earlier.design, count, -(-self._starts // 2), fewer)
                best = better(best, fitter.redesigned(found))
        self._offer(best)

    def _earlier(self, count: int) -> Solution:
        if fewer := [own for own in self._sampled if own < count]:
            return self._sampled[max(fewer)]
        return self.fitter.redesigned(self.fitter.from_starts(Design(), 1, 1))

    def _descend(self, count: int) -> None:
        """From the solution with one class more."""
        if count + 1 in self._sampled and count > 1:
            self._stage, known = f"{_classes(count)} again", self._sampled[count]
            found = self.fitter.from_more(self._sampled[count + 1])
            if self._is_within and (found.design != known.design or found.score > known.score + 1):
                found = self.fitter.redesigned(found)
            if found.score > known.score + 1:
                self._offer(found)

    def _confirm(self, count: int, is_brief: bool = False) -> None:
        """More starts, in the design that was chosen, until several have reached the best."""
        for batch in range(max(min(self._batches, 1 if is_brief else _MOST_BATCHES), 1)):
            known, self._stage = self._sampled[count], f"{_classes(count)}: more starts"
            is_new = known.design != Design() and known.replicated == 1 and not batch
            if not is_new and (not self._batches or known.replicated >= _CONFIRMED):
                break
            fewer = self.fitter.from_more(known) if count > 2 else None
            best = better(known, self.fitter.from_starts(known.design, count, self._starts, fewer))
            if self._is_within and best.score > known.score + 1:
                best = self.fitter.redesigned(best)
            self._offer(
                best if self._batches else replace(best, replicated=min(best.replicated, self._starts))
            )

    def _offer(self, solution: Solution) -> None:
        """The best of its count on the sample, which then goes on to all the rows."""
        fitter, count = self.fitter, solution.classes
        known, self._sampled[count] = self._sampled.get(count), solution
        if fitter.sample is fitter.rows:
            self.found[count] = solution
        elif known and solution.score < known.score + 1:
            self.found[count] = replace(self.found[count], replicated=solution.replicated)
        else:
            self._check_running()
            self._stage = f"{_classes(count)}, on all the rows"
            found = fitter.on_all_rows(solution, self._goal)
            self.found[count] = max(found, self.found[count], key=lambda own: own.score) if known else found
            self._redesigned.discard(count)
            if solution.bic < max(own.bic for own in self._sampled.values()):
                self._redesign(count)
        self._check_running()

    def _redesign(self, count: int) -> None:
        """All the rows may show edges that the sample does not. Fewer classes than it shows need none."""
        fewest = max(self._sampled.values(), key=lambda own: own.bic).classes
        is_due = self._is_within and self.fitter.sample is not self.fitter.rows and count >= fewest
        if is_due and count not in self._redesigned:
            self._redesigned.add(count)
            self._stage, known = f"{_classes(count)}: edges on all the rows", self.found[count]
            self.found[count] = replace(
                self.fitter.redesigned(known, self._goal), replicated=known.replicated
            )

    @property
    def _goal(self) -> float:
        """The BIC to beat on all the rows."""
        return self.best.bic if self.best.rows is self.fitter.rows else -math.inf

    def _check_running(self) -> None:
        if self._workers.stopped:
            raise StoppedError


def _best_of(plain: dict[int, Solution], best: Solution) -> int:
    """Edges can stand in for a few classes, and hide that more would pay. The plain design shows that."""
    return min(max(plain.values(), key=lambda own: own.bic).classes, best.classes + _PATIENCE)


def _classes(count: int) -> str:
    return f"{count} class{'es' * (count != 1)}"
