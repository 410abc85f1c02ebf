"""Exact inference on coded rows: the driver of the compiled bucket elimination.

`codes` is always variables (in the order of `dag.nodes`) × rows, with `GAP` for an unknown state. Each row
is solved on its own, and only within the components that its observed states leave connected.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from fastbn._data.coding import GAP
from fastbn._model.inference.discrete.buckets import BucketPlan, Factors
from fastbn._model.inference.discrete.passes import Passes, Query, TooLarge
from fastbn._model.model import Model
from fastbn._model.nodes.kinds import count_text
from fastbn._model.normal import Floats
from fastbn._runtime.errors import LimitError
from fastbn._runtime.memory import memory_budget, size_text
from fastbn._runtime.workers import Workers

Codes = NDArray[np.uint16]
_Answer = TypeVar("_Answer")

_QUICK_CELLS = 1e7  # so little work needs no thread to keep Ctrl-C alive, and no look at the free memory
_CELLS_WORTH_SPLITTING = 2e6  # a pass over fewer takes about as long as planning its halves
_HOPELESS_CELLS = 1e30  # past this, measuring a plan is itself slow
_LEAST_ROWS_A_TASK = 256
_MOST_TASKS = 32
_MOST_PARTIAL_COUNTS = 1 << 24
_BYTES_A_MESSAGE_CELL = 16  # one number on the way up, and one on the way down


class TooCostlyError(LimitError):
    """The front door then turns to another engine."""


@dataclass(frozen=True)
class _Question:
    """The arguments of `BucketPlan.ask`, with names for numbers."""

    targets: Sequence[str] = ()
    wanted: Sequence[str] = ()
    forced: Sequence[str] = ()
    needs_likelihood: bool = True
    is_long: bool = False  # whether the work is too long for the calling thread, however small the tables


class Engine:
    """A model packed for the kernels.

    A method that takes `codes` also returns one log total for each row. It is -inf just for a row of
    probability 0, whose other results are zeros or its codes unchanged. No result depends on the number of
    threads. With `workers`, the methods run on its threads, and results mean nothing once `workers.stopped`.
    """

    def __init__(self, model: Model, workers: Workers | None = None, most_cells: float = math.inf) -> None:
        self.model, self._most_cells = model, min(most_cells, _HOPELESS_CELLS)
        self.position = {node: number for number, node in enumerate(model.dag.nodes)}
        self._workers = workers
        self._idle: list[Query] = []  # one is taken for each query, so that threads never share it
        tables = [model.tables[node] for node in model.dag.nodes]
        self._starts = np.cumsum([0, *(table.size for table in tables)])
        arities = np.array([table.shape[-1] for table in tables], dtype=np.intp)
        self._first_states = np.cumsum(arities) - arities  # where each variable starts among all states
        self._only_states = np.repeat(arities == 1, arities).astype(np.float64)
        self._families = Factors(
            [table.shape[-1] for table in tables],
            [self._numbers([*model.dag.parents(node), node]) for node in model.dag.nodes],
            np.concatenate([np.empty(0), *(table.ravel() for table in tables)]),
        )

    def row(self, states: Mapping[str, int]) -> Codes:
        """The codes of one row."""
        codes = np.full((len(self.position), 1), GAP, dtype=np.uint16)
        codes[self._numbers(states), 0] = list(states.values())
        return codes

    def quick_posterior(
        self, targets: Sequence[str], known: Mapping[str, int], forced: Iterable[str]
    ) -> list[float] | None:
        """`posteriors` for one row, flat, with no target `known`. Empty if impossible; None if slow."""
        try:
            query = self._idle.pop()
        except IndexError:
            query = Query(self._families)
        place = self.position.__getitem__  # comprehensions would be a large part of a small query
        states = dict(zip(map(place, known), known.values(), strict=False)) if known else {}
        joint = query.posterior([*map(place, targets)], states, [*map(place, forced)], _QUICK_CELLS)
        self._idle.append(query)
        return joint

    def log_likelihoods(self, codes: Codes, forced: Sequence[str] = ()) -> Floats:
        """The log-probability of each row's observed states, other than those `forced` by intervention."""
        return self._run(codes, _Question(forced=forced), Passes.likelihoods)[1]

    def marginals(self, codes: Codes, forced: Sequence[str], wanted: Sequence[str]) -> tuple[Floats, Floats]:
        """For one row, the posteriors of at least the `wanted` variables, in place among all states."""
        marginals, known = self._only_states[np.newaxis].copy(), (codes[:, 0] != GAP).nonzero()[0]
        marginals[0, self._first_states[known] + codes[known, 0]] = 1

        def if_small(rows: Passes) -> bool:
            if is_small := rows.cells() <= _CELLS_WORTH_SPLITTING:
                rows.marginals(marginals)
            return is_small

        with suppress(LimitError):
            done, log_totals = self._run(codes, _Question(wanted=wanted, forced=forced), if_small)
            if all(done):
                return marginals, log_totals
        dag = self.model.dag
        asked = set(wanted).difference(forced)
        leaves = [node for node in dag.nodes if node in asked and asked.isdisjoint(dag.children(node))]
        for group in self._groups(codes, leaves, forced, self.cells(codes, leaves, forced)):
            question = _Question(wanted=group, forced=forced)
            _, log_totals = self._run(codes, question, lambda rows: rows.marginals(marginals))
        return marginals, log_totals

    def cells(self, codes: Codes, wanted: Sequence[str], forced: Sequence[str]) -> float:
        """The cost of one pass for the first row, in table entries. Infinite if it would not fit."""
        try:
            return self._run(codes[:, :1], _Question(wanted=wanted, forced=forced), Passes.cells)[0][0]
        except LimitError:
            return math.inf

    def sensitivities(
        self, codes: Codes, target: str, state: int, forced: Sequence[str]
    ) -> tuple[Floats, Floats]:
        """The derivatives of P(target = state), as rows × the entries of all the tables, end to end.

        The rest of an entry's row varies in proportion. The target's own codes are ignored.
        """
        slopes = np.zeros((codes.shape[1], self._starts[-1]))
        question = _Question([target], forced=forced, needs_likelihood=False)
        return slopes, self._run(codes, question, lambda rows: rows.sensitivities(state, slopes))[1]

    def posteriors(
        self, codes: Codes, targets: Sequence[str], forced: Sequence[str] = ()
    ) -> tuple[Floats, Floats]:
        """The targets' joint posterior, as rows × one axis a target. Their own codes are ignored.

        The `forced` variables are set to their codes by intervention.
        """
        shape = [self.model.tables[target].shape[-1] for target in targets]
        check_memory("The answer", codes.shape[1] * math.prod(shape), 8)
        joints = np.zeros((codes.shape[1], math.prod(shape)))
        question = _Question(targets, forced=forced, needs_likelihood=False)
        _, log_totals = self._run(codes, question, lambda rows: rows.posteriors(joints))
        return joints.reshape(codes.shape[1], *shape), log_totals

    def expected_counts(
        self, codes: Codes, weights: Floats | None = None
    ) -> tuple[dict[str, Floats], Floats]:
        """Each family's expected counts, in the shape of its table, and each row's log-likelihood."""
        row_weights = (
            np.ones(codes.shape[1]) if weights is None else np.ascontiguousarray(weights, np.float64)
        )
        if row_weights.shape != codes.shape[1:]:
            raise ValueError("There must be one weight for each row.")
        entries = int(self._starts[-1])

        def count(rows: Passes) -> Floats:
            counts = np.zeros(entries)
            rows.expected_counts(row_weights, counts)
            return counts

        most_tasks = min(_MOST_TASKS, _MOST_PARTIAL_COUNTS // (entries + 1))
        parts, log_totals = self._run(codes, _Question(wanted=self.model.dag.nodes), count, most_tasks)
        families = zip(
            self.model.dag.nodes, np.split(sum(parts[1:], parts[0]), self._starts[1:]), strict=False
        )
        return {node: part.reshape(self.model.tables[node].shape) for node, part in families}, log_totals

    def draws(self, codes: Codes, seed: int, each: int = 1) -> tuple[Codes, Floats]:
        """Each row `each` times in succession, with its unknown states drawn from their joint posterior.

        `seed` is below 2**64. The log totals are the rows' log-likelihoods.
        """
        filled = np.repeat(codes, each, axis=1)
        question = _Question(wanted=self.model.dag.nodes)
        return filled, self._run(codes, question, lambda rows: rows.draws(seed, each, filled))[1]

    def modes(self, codes: Codes, wanted: Sequence[str]) -> tuple[Codes, Floats]:
        """The rows with each `wanted` unknown at its own most probable state, other than `(missing)`."""
        codings = (self.model.codings[node] for node in self.model.dag.nodes)
        banned = np.array([-1 if c.gap_state is None else c.gap_state for c in codings], dtype=np.intc)
        filled = codes.copy()
        return filled, self._run(codes, _Question(wanted=wanted), lambda rows: rows.modes(banned, filled))[1]

    def posterior_draws(
        self, row: Codes, forced: Sequence[str], seed: int, count: int
    ) -> tuple[Codes, Floats]:
        """`draws` for one row, of just the ancestors of what is observed. The rest are left unknown."""
        filled = np.repeat(row, count, axis=1)
        question = _Question(forced=forced, is_long=filled.size > _QUICK_CELLS / 10)
        return filled, self._run(row, question, lambda rows: rows.draws(seed, count, filled))[1]

    def explanations(self, codes: Codes, forced: Sequence[str] = ()) -> tuple[Codes, Floats]:
        """The most probable completion of each row, and that completion's log-probability."""
        filled = codes.copy()
        question = _Question(wanted=self.model.dag.nodes, forced=forced)
        return filled, self._run(codes, question, lambda rows: rows.explanations(filled))[1]

    def _groups(
        self, codes: Codes, wanted: Sequence[str], forced: Sequence[str], cells: float
    ) -> Iterator[Sequence[str]]:
        """Halve `wanted` while that pays: each half leaves out the variables that only the other needs."""
        if len(wanted) > 1 and cells > _CELLS_WORTH_SPLITTING:
            halves = wanted[: len(wanted) // 2], wanted[len(wanted) // 2 :]
            costs = [self.cells(codes, half, forced) for half in halves]
            if sum(costs) <= cells:
                for half, cost in zip(halves, costs, strict=True):
                    yield from self._groups(codes, half, forced, cost)
                return
        yield wanted

    def _numbers(self, nodes: Iterable[str]) -> list[int]:
        return [self.position[node] for node in nodes]

    def _run(
        self,
        codes: Codes,
        question: _Question,
        step: Callable[[Passes], _Answer],
        most_tasks: int = _MOST_TASKS,
    ) -> tuple[list[_Answer], Floats]:
        """`step` on each span of rows. The spans depend on the number of rows alone."""
        count = codes.shape[1]
        log_totals = np.zeros(count)
        tasks = max(1, min(most_tasks, count // _LEAST_ROWS_A_TASK))
        spans = list(pairwise(count * task // tasks for task in range(tasks + 1)))
        targets, wanted, forced = map(self._numbers, (question.targets, question.wanted, question.forced))

        def solve(span: tuple[int, int], cells: float, memory: float, flag: NDArray[np.int32]) -> _Answer:
            plan = BucketPlan(self._families)
            plan.ask(targets, wanted, forced, question.needs_likelihood)
            return step(Passes(plan, codes, log_totals, *span, cells, memory / _BYTES_A_MESSAGE_CELL, flag))

        limit = None if self._workers is None else self._workers.memory
        if count < _LEAST_ROWS_A_TASK and not question.is_long:
            with suppress(TooLarge):
                cells = min(_QUICK_CELLS / max(count, 1), self._most_cells)
                return [solve(spans[0], cells, limit or math.inf, np.zeros(1, dtype=np.int32))], log_totals

        budget = memory_budget(limit)
        with Workers() if self._workers is None else nullcontext(self._workers) as workers:

            def attempt(span: tuple[int, int], memory: float) -> list[_Answer]:
                """No answer if a row needs more than `memory`, but would fit in the whole budget."""
                try:
                    return [solve(span, self._most_cells, memory, workers.flag)]
                except TooLarge as refusal:
                    if refusal.args[0] > self._most_cells or refusal.args[1] * _BYTES_A_MESSAGE_CELL > budget:
                        raise TooCostlyError(
                            f"Exact inference needs tables of {count_text(refusal.args[0])} entries, but "
                            f"only {size_text(budget)} of memory is to spare. Use a sparser network."
                        ) from None
                    return []

            together = workers.map(partial(attempt, memory=budget / min(workers.threads, tasks)), spans)
            answers = []
            for span, answer in zip(spans, together, strict=True):
                answers += answer or workers.run(partial(attempt, span, budget))
        return answers, log_totals


def check_memory(what: str, cells: int, bytes_each: int) -> None:
    """Refuse a result that would not fit."""
    if cells > _QUICK_CELLS / bytes_each and cells * bytes_each > (budget := memory_budget()):
        size = size_text(min(cells * bytes_each, 10**300))
        raise LimitError(
            f"{what} would have {count_text(cells)} entries and take {size}, "
            f"but only {size_text(budget)} of memory is to spare. Ask for less at a time."
        )
