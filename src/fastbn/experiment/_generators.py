"""Random joint count tables. Bit v of a Boolean joint state is the value of variable v."""

import numpy as np

from fastbn.experiment._trials.count_vectors import stars_and_bars
from fastbn.experiment._trials.plan import Floats, Integers
from fastbn.experiment._trials.search import Masks

_MOST_STARS_PER_STATE = 1024  # beyond it, stepping over the stars costs more than drawing binomials


def dirichlet(rng: np.random.Generator, trials: int, states: int, samples: int) -> Integers:
    """Samples from a uniformly drawn distribution, which makes every count vector equally likely."""
    if samples <= _MOST_STARS_PER_STATE * states:
        return stars_and_bars(rng.random((trials, states - 1)), samples)
    return rng.multinomial(samples, rng.dirichlet(np.ones(states), trials))


def scaled(rng: np.random.Generator, trials: int, states: int, samples: int) -> Integers:
    """Uniform numbers, scaled to sum to `samples` and rounded by largest remainder."""
    shares = 1 - rng.random((trials, states))
    shares *= samples / shares.sum(axis=1, keepdims=True)
    counts = shares.astype(np.int64)
    rounded_up = np.empty_like(counts)
    spare = samples - counts.sum(axis=1, keepdims=True)
    np.put_along_axis(rounded_up, np.argsort(counts - shares, axis=1), np.arange(states) < spare, axis=1)
    return counts + rounded_up


def independent(rng: np.random.Generator, trials: int, states: int, samples: int) -> Integers:
    """Samples of fair coins."""
    return rng.multinomial(samples, np.full(states, 1 / states), trials)


STRUCTURELESS = {"dirichlet": dirichlet, "scaled": scaled, "independent": independent}


def random_networks(
    rng: np.random.Generator, trials: int, nodes: int, max_parents: int
) -> tuple[Masks, Floats]:
    """Each trial's parent masks and joint distribution.

    The nodes are put in a random order. Each takes a uniform number of parents, from 0 to as many as the
    limit and the order allow, chosen uniformly from those before it. Each row of its table is uniform.
    """
    order = rng.permuted(np.tile(np.arange(nodes), (trials, 1)), axis=1)
    states = np.arange(1 << nodes, dtype=np.int32)
    dags = np.zeros((trials, nodes), dtype=np.uint32)
    joints = np.ones((trials, 1 << nodes))
    for position in range(nodes):
        child = order[:, position, None]
        most = min(position, max_parents)
        candidates = rng.permuted(order[:, :position], axis=1)[:, :most]
        is_parent = np.arange(most) < rng.integers(0, most + 1, (trials, 1))
        np.put_along_axis(dags, child, (is_parent << candidates).sum(axis=1, keepdims=True), axis=1)
        entries = (states >> child.astype(np.int32)) & 1
        for slot, parent in enumerate(candidates.T.astype(np.int32)):
            entries |= ((states >> parent[:, None]) & is_parent[:, slot, None]) << (slot + 1)
        chances = rng.random((trials, 1 << most))
        table = np.stack([1 - chances, chances], axis=-1).reshape(trials, -1)
        joints *= np.take_along_axis(table, entries, axis=1)
    return dags, joints
