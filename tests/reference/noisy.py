"""A noisy-MAX node's table, by listing all that its causes can bring about."""

import itertools
import math

import fastbn as bn


def noisy_and_whole(rng, labels=("lo", "mid one", "2", "top")):
    """One network twice, with its node "n" in each form. That node's coding is not in its rising order."""

    def row(states, zeros=0.0):
        chances = rng.random(len(states))
        chances[(rng.random(len(states)) < zeros) & (chances < chances.max())] = 0
        return dict(zip(states, chances / chances.sum(), strict=True))

    states = labels[: rng.integers(2, 5)]
    own = {name: ("x", "y z", "1")[: rng.integers(2, 4)] for name in "cab"}
    parents = list(own)[: rng.integers(0, 3) + 1]
    causes = {
        (parent, str(label)): list(row(states, 0.2).values())
        for parent in parents
        for label in rng.permutation(own[parent])[: rng.integers(1, len(own[parent]))]
    }
    leak, rows = list(row(states).values()), {}
    order = [str(state) for state in rng.permutation(states)]
    for key in itertools.product(*map(own.get, parents)):
        acting = [leak, *(causes[cause] for cause in zip(parents, key, strict=True) if cause in causes)]
        rows[key] = dict.fromkeys(order, 0.0)
        for levels in itertools.product(range(len(states)), repeat=len(acting)):
            rows[key][states[max(levels)]] += math.prod(p[k] for p, k in zip(acting, levels, strict=True))
    whole = bn.Network.from_tables(
        {
            "below": bn.Table(["n", "a"], {key: row("uv") for key in itertools.product(states, own["a"])}),
            "n": bn.Table(parents, rows),
            "a": bn.Table(["c"], {label: row(own["a"]) for label in own["c"]}),
            "b": row(own["b"]),
            "c": row(own["c"]),
        }
    )
    return whole.replace({"n": bn.NoisyMax(causes, leak=leak, states=states)}), whole
