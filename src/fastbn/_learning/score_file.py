"""From a file of scored parent sets to its best network."""

import math
import time
from collections.abc import Mapping

import numpy as np

from fastbn._formats.jkl import ScoreFile, read_scores
from fastbn._graph.constraints import Constraints
from fastbn._graph.dag import DAG
from fastbn._learning.learn import INTERRUPTED_NOTE, stored_options, time_limit_note
from fastbn._learning.result import Interrupted, Result
from fastbn._learning.settings import Settings
from fastbn._runtime.errors import InputError, LimitError
from fastbn._runtime.files import PathLike
from fastbn._runtime.memory import size_text
from fastbn._runtime.progress import status_line
from fastbn._runtime.wording import counted, named
from fastbn._runtime.workers import Workers
from fastbn._scores.counting.counter import Parents
from fastbn._scores.parent_sets.projection import undominated
from fastbn._scores.parent_sets.sets import ParentSets
from fastbn._search.exact.engines import SURE_VARIABLES
from fastbn._search.exact.proof import CYCLES_PER_SECOND, Budget
from fastbn._search.exact.prover import Prover
from fastbn._search.incumbent import Incumbent
from fastbn._search.orders.pool import Pool
from fastbn._search.orders.search import BRIEF, FULL, OrderSearch, order_of

_BYTES_A_SET, _BYTES_A_MEMBER = 150, 40
_LEAST_REACH = 1e4


def learn_score_file(
    path: PathLike, settings: Settings, reading: Mapping[str, object], started: float
) -> Result:
    given = [name for name, value in reading.items() if value is not None]
    given += ["score"] * (settings.score.name != "bic") + ["ess"] * (settings.score.ess != 1)
    if given:
        raise InputError(f"{path} holds finished scores, so {named(given)} cannot apply to it.")
    file = read_scores(path)
    constraints = settings.constraints(file.nodes)
    needed = _BYTES_A_SET * len(file.scores) + _BYTES_A_MEMBER * len(file.members)
    if needed > settings.memory:
        raise LimitError(
            f"The {len(file.scores):,} parent sets of {path} need {size_text(needed)} of memory, "
            f"but the limit is {size_text(settings.memory)}. Raise memory_limit."
        )
    sets = _allowed_sets(file, constraints, path)
    notes = _file_notes(file)
    with Workers(settings.threads, started + settings.seconds) as workers:
        search = _Search(sets, _feasible_order(sets, file, constraints, path), settings, workers)

        def result(*more: str) -> Result:
            found = search.incumbent()
            edges = [(file.names[u], file.names[v]) for v, own in enumerate(found.parents) for u in own]
            score = _total(sets, found.parents)
            return Result(
                DAG(edges, file.nodes),
                score,
                None,
                None,
                *found.claims(score),
                (),
                found.method(settings.method),
                time.monotonic() - started,
                (*notes, *found.notes, *more),
                None,
                stored_options(settings, constraints),
            )

        try:
            with status_line(workers, search.status, settings.progress):
                search.run(settings.memory - needed)
        except KeyboardInterrupt:
            raise Interrupted(result(INTERRUPTED_NOTE)) from None
        return (
            result(time_limit_note(settings))
            if workers.stopped and not search.incumbent().optimal
            else result()
        )


class _Search:
    """`incumbent()` is valid at every moment, so `run` can be cut off."""

    def __init__(self, sets: ParentSets, order: list[int], settings: Settings, workers: Workers) -> None:
        self.sets, self.order, self.settings, self.workers = sets, order, settings, workers
        chosen = sets.best_under(order)
        self._incumbent = Incumbent([sets.parents(i) for i in chosen], math.fsum(sets.scores[chosen]))
        self._margin = sets.tolerance * sets.variables
        if settings.method != "search":
            self._incumbent.bound_by(
                math.fsum(np.maximum.reduceat(sets.scores, sets.first[:-1])) + self._margin
            )
        self._search: OrderSearch | None = None
        self._prover: Prover | None = None

    def incumbent(self) -> Incumbent:
        found = self._incumbent
        if self._search is not None and not found.optimal:
            found.offer(self._search.parents, _total(self.sets, self._search.parents), self._margin)
        if self._prover is not None:
            found.optimal = self._prover.is_closed
            found.offer(
                self._prover.parents, self._prover.score, -math.inf if found.optimal else self._margin
            )
            found.bound_by(self._prover.bound)
        return found

    def status(self) -> str:
        best = max(part.score for part in (self._incumbent, self._search, self._prover) if part is not None)
        if self._prover is None:
            return f"searching; best score {best:,.2f}"
        return f"proving; best score {best:,.2f}; gap {max(self._prover.bound - best, 0):,.2f}"

    def run(self, memory: int) -> None:
        sets, settings, workers = self.sets, self.settings, self.workers
        if settings.method == "exhaustive":
            self._incumbent = _exhaustive(sets)
            return
        self._search = OrderSearch(_pool(sets), self.order, settings.seed, workers)
        self._search.run(FULL if settings.method == "search" or sets.variables > SURE_VARIABLES else BRIEF)
        if settings.method == "search" or workers.stopped:
            return
        is_auto = settings.method == "auto"
        budget = Budget(
            workers, memory, settings.seconds * CYCLES_PER_SECOND if is_auto else math.inf, is_auto
        )
        self._prover = Prover(sets, order_of(self.incumbent().parents))
        self._prover.run(budget)
        if self.incumbent().optimal or workers.stopped:
            return
        if budget.bytes_needed:
            advice = f"A proof would need more memory than the limit of {size_text(settings.memory)}."
            if not is_auto and settings.seconds == math.inf:
                raise LimitError(
                    f'{advice} Raise memory_limit, or use the method "search", which gives none.'
                )
            self._incumbent.notes.append(advice)
        if sets.variables <= SURE_VARIABLES:
            self._search.run(FULL)


def _pool(sets: ParentSets) -> Pool:
    """Some files bar a set with a huge loss. The search keeps running totals, so those losses are shrunk."""
    best = np.maximum.reduceat(sets.scores, sets.first[:-1])
    reach = _LEAST_REACH + np.abs(best).sum()
    losses = best[sets.children] - sets.scores
    shrunk = best[sets.children] - reach * (1 + np.log(np.maximum(losses / reach, 1)))
    pool = Pool(sets.variables, sets.tolerance)
    pool.load(sets.children, np.where(losses > reach, shrunk, sets.scores), sets.starts, sets.members)
    pool.publish()
    return pool


def _allowed_sets(file: ScoreFile, constraints: Constraints, path: PathLike) -> ParentSets:
    """The sets that obey the constraints, less those that a subset among them beats."""
    n, count = len(file.names), len(file.scores)
    number = {name: v for v, name in enumerate(file.names)}
    owners = np.repeat(np.arange(count), file.sizes)
    heads = file.children[owners].astype(np.int64)
    tier = np.array([constraints.tier.get(name, np.nan) for name in file.names])
    forbidden, required = (
        np.isin(heads * n + file.members, [number[child] * n + number[parent] for parent, child in edges])
        for edges in (constraints.forbidden, constraints.required.edges)
    )
    wanted = np.array([len(constraints.required.parents(name)) for name in file.names])
    is_kept = (file.scores > -np.inf) & (
        np.bincount(owners[required], minlength=count) == wanted[file.children]
    )
    is_kept[owners[forbidden | (tier[file.members] > tier[heads])]] = False
    if constraints.max_parents is not None:
        is_kept &= file.sizes <= min(constraints.max_parents, n)
    if len(bare := np.setdiff1d(np.arange(n), file.children[is_kept])):
        raise _no_dag(path, constraints, f"no parent set is left for {named(file.names[v] for v in bare)}")

    kept = np.flatnonzero(is_kept)
    kept = kept[np.argsort(file.children[kept], kind="stable")]
    entries = np.flatnonzero(is_kept[owners])
    entries = entries[np.argsort(heads[entries], kind="stable")]
    set_cuts = np.searchsorted(file.children[kept], np.arange(1, n))
    scores, sizes = np.split(file.scores[kept], set_cuts), np.split(file.sizes[kept], set_cuts)
    members = np.split(file.members[entries], np.searchsorted(heads[entries], np.arange(1, n)))
    tolerance = max(1e-9, 1e-14 * n * math.fsum(abs(own.max()) for own in scores))
    sets = ParentSets.of_families(list(zip(scores, sizes, members, strict=True)), [2] * n, tolerance)
    return sets.take(np.flatnonzero(undominated(sets)))


def _feasible_order(sets: ParentSets, file: ScoreFile, constraints: Constraints, path: PathLike) -> list[int]:
    """Place every variable that has a set among those already placed. That can never be a mistake."""
    order: list[int] = []
    is_placed = np.zeros(sets.variables, dtype=bool)
    while len(order) < sets.variables:
        is_ready = ~is_placed[sets.children]
        is_ready[sets.owners[~is_placed[sets.members]]] = False
        if not is_ready.any():
            stuck = named(file.names[v] for v in np.flatnonzero(~is_placed))
            raise _no_dag(path, constraints, f"each of {stuck} needs another of them as a parent")
        ready = np.unique(sets.children[is_ready])
        is_placed[ready] = True
        order += ready.tolist()
    return order


def _no_dag(path: PathLike, constraints: Constraints, reason: str) -> InputError:
    is_bound = constraints.required.edges or constraints.forbidden or constraints.tier
    under = " under the constraints" if is_bound or constraints.max_parents is not None else ""
    return InputError(f"No DAG can be made from the parent sets of {path}{under}: {reason}.")


def _file_notes(file: ScoreFile) -> list[str]:
    notes = [
        f"Only the file's {counted(len(file.scores), 'parent set')} can be chosen: "
        "a proof or a bound says nothing of any other."
    ]
    if barred := int(np.sum(file.scores == -np.inf)):
        notes.append(f"Left out {counted(barred, 'parent set')} with a score of -inf.")
    marks = np.random.default_rng(0).integers(2**64, size=(2, len(file.names)), dtype=np.uint64)
    hashes = marks[0, file.children]
    np.add.at(hashes, np.repeat(np.arange(len(hashes)), file.sizes), marks[1, file.members])
    if repeats := int(np.sum(np.diff(np.sort(hashes)) == 0)):
        notes.append(
            f"Found {counted(repeats, 'repeated parent set')}. Each set has the highest of its scores."
        )
    return notes


def _total(sets: ParentSets, parents: list[Parents]) -> float:
    """The file's own scores, summed exactly."""
    is_edge = np.isin(
        sets.children[sets.owners].astype(np.int64) * sets.variables + sets.members,
        [v * sets.variables + u for v, own in enumerate(parents) for u in own],
    )
    is_chosen = sets.sizes == np.array([len(own) for own in parents])[sets.children]
    is_chosen[sets.owners[~is_edge]] = False
    return math.fsum(np.maximum.reduceat(np.where(is_chosen, sets.scores, -np.inf), sets.first[:-1]))


def _exhaustive(sets: ParentSets) -> Incumbent:
    from fastbn._search.exact.exhaustive import MOST_VARIABLES, best_dag

    n = sets.variables
    if n > MOST_VARIABLES:
        raise LimitError(
            f'The file has {n:,} variables, but "exhaustive" takes up to {MOST_VARIABLES}. Use "exact".'
        )
    masks = np.bincount(sets.owners, 2.0**sets.members, len(sets)).astype(np.intp)
    scores, parameters = np.full((n, 2**n), -np.inf), np.zeros((n, 2**n))
    scores[sets.children, masks], parameters[sets.children, masks] = sets.scores, sets.parameters
    best = best_dag(scores, parameters, sets.tolerance)
    parents = [tuple(u for u in range(n) if mask >> u & 1) for mask in best]
    return Incumbent(parents, math.fsum(scores[range(n), best]), optimal=True)
