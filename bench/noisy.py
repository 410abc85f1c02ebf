"""A noisy-OR of 40 parents, from its numbers to every posterior, against the closed form.

python bench/noisy.py [--parents 40]
"""

import argparse
import statistics
import time

import numpy as np

import fastbn as bn

LEAK = 0.01


def posteriors(priors, strengths):
    """Nothing is kept between calls, so the time includes building the network and its plan."""
    names = [f"cause {number}" for number in range(len(priors))]
    roots = {name: {"no": 1 - p, "yes": p} for name, p in zip(names, priors, strict=True)}
    sign = bn.NoisyOr({(name, "yes"): p for name, p in zip(names, strengths, strict=True)}, leak=LEAK)
    answers = bn.Network.from_tables(roots | {"sign": sign}).marginals(evidence={"sign": "yes"})
    return np.array([answers[name]["yes"] for name in names])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--parents", type=int, default=40)
    count, rng = parser.parse_args().parents, np.random.default_rng(0)
    priors, strengths = rng.uniform(0, 0.1, count), rng.random(count)
    spared = 1 - priors * strengths
    absent = (1 - LEAK) * spared.prod()
    expected = priors * (1 - absent / spared * (1 - strengths)) / (1 - absent)
    error, seconds = abs(posteriors(priors, strengths) - expected).max(), []  # this also loads the modules
    for _ in range(5):
        start = time.perf_counter()
        posteriors(priors, strengths)
        seconds.append(time.perf_counter() - start)
    median = statistics.median(seconds)
    print(f"{count} parents: {median * 1e3:.1f} ms (target for 40: 100 ms); largest error {error:.0e}")
