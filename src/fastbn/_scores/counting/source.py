"""Counts as a source of family scores."""

import math

from fastbn._graph.constraints import Constraints
from fastbn._graph.parameters import family_parameters
from fastbn._runtime.workers import Workers
from fastbn._scores.choices import Parents
from fastbn._scores.counting import forecast
from fastbn._scores.counting.counter import Counter
from fastbn._scores.counting.gappy_levels import GappyLevels
from fastbn._scores.counting.lattice import lattice_parent_sets
from fastbn._scores.counting.reordering import open_levels
from fastbn._scores.counting.scorer import Scorer
from fastbn._scores.joined import JoinedLevels
from fastbn._scores.parent_sets.sets import ParentSets
from fastbn._scores.source import Cost, Levels, TableSource


class CountSource(TableSource):
    def __init__(self, counter: Counter, constraints: Constraints) -> None:
        self.counter, self.constraints = counter, constraints
        self.names, self.title = counter.names, counter.score.title
        self.tolerance, self.records = counter.scorer.tolerance, counter.records.size

    @property
    def varies(self) -> list[bool]:
        return [arity > 1 for arity in self.counter.arities]

    @property
    def scorer(self) -> Scorer:
        return self.counter.scorer

    def parameters(self, child: int, parents: Parents) -> int:
        configurations = math.prod(self.counter.arities[parent] for parent in parents)
        return family_parameters(self.counter.states[child], configurations)

    def levels(self, workers: Workers, has_bounds: bool = True) -> Levels:
        counter, gappy = self.counter, self.counter.gappy
        if not gappy:
            return open_levels(counter, self.choices, workers, has_bounds)
        whole = sorted(set(range(len(self.names))).difference(gappy))
        together = open_levels(counter, self.choices.only(whole), workers, has_bounds)
        singly = GappyLevels(counter, self.choices.only(gappy), workers, has_bounds)
        return JoinedLevels(self, [whole, gappy], [together, singly])

    def level_cycles(self, families: float, size: int) -> float:
        return forecast.level_cycles(self.counter, families, size)

    def lattice_cost(self) -> Cost:
        return Cost(forecast.lattice_cycles(self.counter), forecast.lattice_bytes(self.counter, 2))

    def lattice(self, workers: Workers, memory: int) -> ParentSets | None:
        return lattice_parent_sets(self.counter, self.choices, workers, memory)

    def prepare(self, workers: Workers, memory: int, is_brief: bool = False) -> int:
        """Equal rows are merged. Unless `is_brief`, the table is also laid out as bits, if that fits."""
        needed = 0 if is_brief else self.counter.bytes_to_prepare
        if needed > memory:
            return 0
        workers.run(lambda: self.counter.records.prepare(workers.flag, not is_brief, not is_brief))
        self.records = self.counter.records.size
        return needed
