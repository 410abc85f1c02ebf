"""Every count vector with a given sum, for expectations that have no sampling error."""

import math
from bisect import bisect_left
from collections.abc import Sequence

import numpy as np

from fastbn._runtime.errors import LimitError
from fastbn.experiment._trials.count_vectors import following_vectors
from fastbn.experiment._trials.plan import Floats, Integers, marginal_cells

MOST_WORK = 10**11  # count vectors times their marginal cells, over the whole study


def vector_count(states: int, samples: int) -> int:
    return math.comb(samples + states - 1, states - 1)


def check_feasible(shapes: Sequence[tuple[int, ...]], samples: Sequence[int]) -> None:
    """Refuse a study that is too large, naming its largest cell. Both arguments are in ascending order."""
    states, size = math.prod(shapes[-1]), samples[-1]
    digits = (math.lgamma(size + states) - math.lgamma(size + 1) - math.lgamma(states)) / math.log(10)
    room = MOST_WORK // marginal_cells(shapes[-1])
    if digits > 15:
        largest, total = f"about {10 ** (digits % 1):.1f}e{int(digits)}", ""
    else:
        counts = {shape: sum(vector_count(math.prod(shape), n) for n in samples) for shape in shapes}
        if sum(count * marginal_cells(shape) for shape, count in counts.items()) <= MOST_WORK:
            return
        largest = f"{vector_count(states, size):,}"
        total = f", and {sum(counts.values()):,} in all" if len(shapes) * len(samples) > 1 else ""
    raise LimitError(
        f"exact would enumerate {largest} count vectors for {len(shapes[-1])} nodes and {size:,} samples"
        f"{total}. The limit at this many nodes is {room:,} in all. Ask for fewer nodes or samples, or "
        "simulate."
    )


def vectors(states: int, samples: int, first: int, count: int) -> Integers:
    """`count` vectors from position `first` on, in lexicographic order."""
    vector = np.zeros(states, dtype=np.int64)
    # Counted from the end, the vectors that leave at most `left` samples to the later states come first.
    from_end = vector_count(states, samples) - first
    for state in range(states - 1):
        later = states - state - 1
        left = bisect_left(range(samples), from_end, key=lambda most: vector_count(later + 1, most))
        from_end -= vector_count(later + 1, left - 1) if left else 0
        vector[state], samples = samples - left, left
    vector[-1] = samples
    return following_vectors(vector, count)


def multinomial_probabilities(counts: Integers, samples: int, joint: Floats) -> Floats:
    from scipy.special import gammaln, xlogy

    logs = (xlogy(counts, joint) - gammaln(counts + 1)).sum(axis=1)
    probabilities: Floats = np.exp(logs + math.lgamma(samples + 1))
    return probabilities
