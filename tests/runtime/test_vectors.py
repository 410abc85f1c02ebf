"""Every width of vector that the processor has gives the same bits. The other tests run the widest."""

import os
import subprocess
import sys

import pytest

from fastbn._scores.counting.records import vectors

WIDTHS = ("portable", "avx2", "avx512")
PROGRAM = """
import warnings
import numpy as np
import fastbn as bn
from fastbn._scores.counting.records import vectors

warnings.simplefilter("ignore")
print(vectors())
random = np.random.default_rng(0)

def show(table, **options):
    result = bn.learn(table, threads=1, **options)
    print(result.score.hex(), result.upper_bound, result.dag.edges)

def labels(rows, arities):
    columns = []
    for arity in arities:
        noise = random.integers(arity, size=rows) * (random.random(rows) < 0.4)
        columns.append((sum(columns[i] for i in random.permutation(len(columns))[:2]) + noise) % arity)
    return {f"v{v}": own.astype(str) for v, own in enumerate(columns)}

def numbers(rows, count):
    values = random.normal(size=(rows, count)) @ np.triu(random.random((count, count)) < 0.3, 1)
    return {f"x{v}": own + random.normal(size=rows) for v, own in enumerate(values.T)}

for lanes in range(1, 9):  # every count of byte vectors
    show(labels(150, [2, 3, *[16] * 2 * lanes]), score="loglik", method="search", max_parents=1)
for weight in (1, 300, 0.3):  # every type of count
    show(labels(700, [2, 3] * 7) | {"n": random.integers(1, 4, 700) * weight}, weights="n", max_parents=3)
wide = labels(3000, [2, 3, 4] * 4) | {"n": 1 + (random.random(3000) < 0.1)}
for unit in (1, 30):  # every table of a prefix, by slices
    show(wide | {"n": wide["n"] * unit}, weights="n", score="loglik", max_parents=3, method="exact")
show(labels(5000, [2] * 12), score="bdeu", method="search")
show(labels(300, [2] * 50), method="exact", max_parents=2)  # branch and cut
show(numbers(200, 9), model="linear")
show(numbers(200, 30), model="linear", method="search", max_parents=3)
show(numbers(200, 3) | labels(200, [2, 3]), model="linear")
near = numbers(200, 3)
near |= {"copy": near["x0"] + 1e-9 * random.normal(size=200)}
near |= {"skewed": np.exp(near["x1"] + near["x2"] ** 2 / 9)}
show(near, model="linear")
show(near | {"label": np.where(near["x1"] > random.logistic(size=200), "a", "b")})
print(bn.independence(near, "x1", "x2", given=["skewed"]).p_value.hex())
print(bn.cluster(numbers(200, 2) | labels(200, [2, 3]), classes=2, within=False).log_likelihood.hex())
"""


def test_every_width_gives_the_same_bits():
    widths = WIDTHS[: WIDTHS.index(vectors()) + 1]
    if len(widths) == 1:
        pytest.skip("the processor has only the portable loops")
    outputs = [
        subprocess.check_output(
            [sys.executable, "-c", PROGRAM], text=True, env=os.environ | {"FASTBN_VECTORS": width}
        ).splitlines()
        for width in widths
    ]
    assert tuple(lines[0] for lines in outputs) == widths
    assert len(outputs[0]) > 20 and all(lines[1:] == outputs[0][1:] for lines in outputs)
