"""Two walkers explore from the best network in rounds, and the one that is behind then follows the other."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from fastbn._runtime.workers import Workers
from fastbn._scores.choices import Parents
from fastbn._scores.source import TableSource
from fastbn._search.stepwise import tuning
from fastbn._search.stepwise.families import Stepper
from fastbn._search.stepwise.walker import Walker
from fastbn._search.tuning import BRIEF, CYCLES_PER_SECOND


class StepwiseSearch:
    """`parents` and `score` are the best so far, whenever the search is cut off.

    Work is counted in modelled cycles, so the result depends on neither the threads nor the clock.
    """

    def __init__(
        self,
        source: TableSource,
        start: Sequence[Parents],
        order: Sequence[int],
        seed: int,
        workers: Workers,
        memory: int,
    ) -> None:
        """`order` is one of `start`."""
        self._source, self._workers, self._random = source, workers, np.random.default_rng(seed)
        choices, pairs = source.choices, len(source.names) ** 2
        room = min(memory // 4, tuning.GRAPH_BYTES + tuning.GRAPH_BYTES_A_PAIR * pairs)
        room = max(room, tuning.LEAST_BYTES_A_PAIR * pairs + 100_000)
        self._walkers = [
            Walker(Stepper(choices.optional, choices.max_parents, workers.flag), int(own), room)
            for own in self._random.integers(2**63, size=2)
        ]
        self._sketch: StepwiseSearch | None = None
        self._begin_sketch = partial(self._sketch_of, start, order, seed, memory)
        self._unit = source.edge_cost
        self._rounds, self._gain_cycles, self._gain_score = 0, 0.0, -math.inf
        workers.run(lambda: self._begin(start, order))
        self._note_best()

    @property
    def cycles(self) -> float:
        return sum(walker.cycles for walker in self._walkers)

    def run(self, effort: float) -> None:
        reach = tuning.REACH * self._unit
        if self._rounds == 0 and self._is_dense:
            self._sketch = self._begin_sketch()
            self._follow_sketch(min(effort, BRIEF), 0)
        self._follow_sketch(effort, reach if self._rounds else 0)
        while not self._workers.stopped and not self._is_done(effort):
            if self._rounds == 0:
                self._workers.run(lambda: self._walkers[0].descend(self._source.scorer, reach))
            else:
                heats = tuning.HEAT * self._unit * tuning.HEAT_SPAN ** self._random.uniform(-1, 1, size=2)
                cycles = tuning.ROUND_CYCLES_A_VARIABLE * len(self.parents) + tuning.ROUND_SHARE * self.cycles
                may_restart = effort > BRIEF and len(self.parents) <= tuning.RESTARTED_VARIABLES
                explore = partial(self._explore, cycles, reach, may_restart and self._rounds % 2 == 0)
                self._workers.map(explore, zip(self._walkers, heats, strict=True))
            self._rounds += 1
            self._note_best()

    def _begin(self, start: Sequence[Parents], order: Sequence[int]) -> None:
        """Greedy edges go wrong in dense networks, but suit a mixed table, whose families are dear."""
        source, walker = self._source, self._walkers[0]
        if list(start) == source.choices.required and not source.records:
            if guess := source.guess(self._workers):
                walker.follow(source.scorer, *guess)
                walker.refit(source.scorer)
            else:
                walker.build_by_variables(source.scorer, start)
        else:
            walker.follow(source.scorer, order, start)
            # Scores favour discrete variables as the parents of continuous ones, so the others wait.
            walker.build_by_edges(source.scorer, [int(v in source.continuous) for v in range(len(start))])

    @property
    def _is_dense(self) -> bool:
        return sum(map(len, self.parents)) > tuning.DENSE * len(self.parents)

    def _sketch_of(
        self, start: Sequence[Parents], order: Sequence[int], seed: int, memory: int
    ) -> "StepwiseSearch | None":
        if self._source.sketch is None or self._workers.stopped:
            return None
        sketch = self._source.sketch(self._workers)
        memory -= sketch.prepare(self._workers, memory // 2)
        return (
            None
            if self._workers.stopped
            else StepwiseSearch(sketch, start, order, seed, self._workers, memory)
        )

    def _follow_sketch(self, effort: float, reach: float) -> None:
        """Search the cheap source, and try its network. It is given up once that is behind, or is sparse."""
        if (sketch := self._sketch) is None or self._workers.stopped:
            return
        sketch.run(effort)
        walker = self._walkers[1]

        def follow() -> None:
            walker.follow(self._source.scorer, sketch._order, sketch.parents)
            if reach:
                walker.descend(self._source.scorer, reach)

        self._workers.run(follow)
        if walker.total < self.score - tuning.REACH * self._unit or not sketch._is_dense:
            self._sketch = None
        if walker.total > self.score:
            self._walkers.reverse()
            self._note_best()

    def _explore(self, cycles: float, reach: float, restarts: bool, job: tuple[Walker, float]) -> None:
        (walker, heat), scorer = job, self._source.scorer
        if walker is not self._walkers[0]:
            walker.follow(scorer, self._order, self.parents)
            if restarts:
                walker.scramble(scorer)
                walker.descend(scorer, reach)
        walker.explore(scorer, cycles, tuning.KICKS, heat, reach)

    def _note_best(self) -> None:
        if self._rounds > 1 and self._walkers[1].total > self._walkers[0].total:
            self._walkers.reverse()
        leader = self._walkers[0]
        order, parents, scores = leader.order(), leader.parents(), leader.family_scores()
        # The longer the search has run, the larger a gain must be to buy it more time.
        least = tuning.LEAST_GAIN + tuning.LEAST_GAIN_A_SECOND * len(order) * max(
            self.cycles / CYCLES_PER_SECOND - 2, 0
        )
        if (score := math.fsum(scores)) > self._gain_score + least * self._unit:
            self._gain_cycles, self._gain_score = self.cycles, score
        self._order, self.parents, self.family_scores, self.score = order, parents, scores, score

    def _is_done(self, effort: float) -> bool:
        # On a table of noise, with about as many columns as rows, the gains never end.
        ample = (
            tuning.PATIENCE_A_PAIR
            * len(self.parents) ** 2
            * (1 + self._source.records / tuning.CHEAP_RECORDS)
        )
        patience = min(
            2 * self._gain_cycles + self._source.patience * ample,
            tuning.MOST_PATIENCE * CYCLES_PER_SECOND + 0.3 * self._gain_cycles,
        )
        longest = tuning.MOST_PATIENCES * ample
        longest = min(longest, self._source.patience * longest + tuning.SPARE_SECONDS * CYCLES_PER_SECOND)
        is_idle = self.cycles - self._gain_cycles > effort * patience
        return self._rounds > 1 and (is_idle or self.cycles > effort * longest)
