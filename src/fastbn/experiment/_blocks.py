"""The unit of work: some trials of one cell.

Where a block starts and which random stream it draws from follow from the seed and the cell alone. So
neither the other cells, nor the threads, nor the machine that takes it can change a result.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from fastbn._runtime.jobs import Flag
from fastbn.experiment import _enumeration, _generators
from fastbn.experiment._measures import measure_batch, measure_from_rows
from fastbn.experiment._moments import Moments
from fastbn.experiment._settings import Settings
from fastbn.experiment._trials.plan import Floats, Plan, marginal_cells, plan_for
from fastbn.experiment._trials.search import best_parameters

_MOST_TRIALS = 1 << 14
_MOST_COUNTS = 1 << 19
_MOST_WORK = 1 << 24  # marginal cells: some tens of milliseconds


@dataclass(frozen=True, eq=False)
class Block:
    settings: Settings
    nodes: int
    samples: int
    first: int
    trials: int


def cell_trials(settings: Settings, nodes: int, samples: int) -> int:
    if settings.exact:
        return _enumeration.vector_count(math.prod(settings.arities(nodes)), samples)
    return settings.trials


def cell_blocks(settings: Settings, nodes: int, samples: int) -> Iterator[Block]:
    size = 1
    if not is_learned_from_rows(settings):
        arities = settings.arities(nodes)
        room = min(_MOST_TRIALS, _MOST_COUNTS // math.prod(arities), _MOST_WORK // marginal_cells(arities))
        size = 1 << max(room.bit_length() - 1, 2)
    trials = cell_trials(settings, nodes, samples)
    for first in range(0, trials, size):
        yield Block(settings, nodes, samples, first, min(size, trials - first))


def is_learned_from_rows(settings: Settings) -> bool:
    return settings.truth is not None and not settings.truth.is_small


def plans(settings: Settings, nodes: int) -> list[Plan]:
    """One for each score. They are cached, and the first call may take a second."""
    return [plan_for(settings.arities(nodes), s, settings.samples[-1]) for s in settings.scores.values()]


def run_block(block: Block, flag: Flag, threads: int | None = 1) -> Moments:
    """`threads` serves only a trial that is learned from rows."""
    settings = block.settings
    seeds = np.random.SeedSequence(settings.seed, spawn_key=(block.nodes, block.samples, block.first))
    rng = np.random.default_rng(seeds)
    if settings.truth is not None and not settings.truth.is_small:
        values = measure_from_rows(settings.truth, settings.scores.values(), block.samples, rng, threads)
        weights = None
    else:
        values, weights = _batch(block, rng, flag)
    series = [*values, *(first - second for first, second in combinations(values, 2))]
    return Moments.of(np.stack(series, axis=1), weights)


def _batch(block: Block, rng: np.random.Generator, flag: Flag) -> tuple[list[Floats], Floats | None]:
    """For each score a measures x trials array; and the trials' weights, unless they are equal."""
    settings, truth, samples = block.settings, block.settings.truth, block.samples
    states = math.prod(settings.arities(block.nodes))
    true_dags = joints = weights = None
    if truth is not None:
        true_dags, joints = truth.masks(truth.model.dag), truth.joint
    elif settings.max_parents is not None:
        true_dags, joints = _generators.random_networks(rng, block.trials, block.nodes, settings.max_parents)

    if settings.exact:
        counts = _enumeration.vectors(states, samples, block.first, block.trials)
        if settings.generator != "dirichlet":
            chances = np.full(states, 1 / states) if joints is None else joints
            weights = _enumeration.multinomial_probabilities(counts, samples, chances)
    elif joints is None:
        counts = _generators.STRUCTURELESS[settings.generator](rng, block.trials, states, samples)
    else:
        counts = rng.multinomial(samples, joints, block.trials)

    values = []
    for plan in plans(settings, block.nodes):
        dags = None if joints is None else np.zeros((block.trials, block.nodes), dtype=np.uint32)
        measures = [best_parameters(plan, counts, settings.ties, settings.method, flag, dags)]
        if dags is not None and true_dags is not None and joints is not None:
            measures += measure_batch(plan.arities, true_dags, joints, counts, dags)
        values.append(np.array(measures, dtype=np.float64))
    return values, weights
