"""Tables with a known effect of `x` on `y`. Each kind gives a table, the question and the true effect."""

import numpy as np
from scipy.special import expit

SWITCH = {"values": (0, 1)}
_MANY = 200_000  # rows, over which a true effect is averaged where it has no formula


def covariates(rng, rows):
    """Two confounders that go together, a skewed one, and a label."""
    a, other = rng.normal(size=(2, rows))
    return {"a": a, "b": 0.5 * a + other, "c": rng.gamma(4, 0.5, rows), "g": rng.integers(2, size=rows)}


def _treated(rng, odds):
    return (rng.random(len(odds)) < expit(odds)).astype(int)


def linear(rng, rows, size=1.0):
    w = covariates(rng, rows)
    x = _treated(rng, 0.7 * w["a"] - 0.4 * w["b"] + 0.6 * w["g"] - 0.3)
    y = size * x + w["a"] - 0.5 * w["b"] + 0.5 * w["c"] + w["g"] + rng.normal(size=rows)
    return {**w, "x": x, "y": y}, SWITCH, size


def no_effect(rng, rows):
    return linear(rng, rows, 0.0)


def curved(rng, rows):
    w = covariates(rng, rows)
    x = _treated(rng, 1 - 2 * np.exp(-(w["a"] ** 2)) + 0.5 * np.sin(1.5 * w["b"]))
    y = x + w["a"] ** 2 + 1.5 * np.sin(1.5 * w["b"]) + np.log(w["c"]) + rng.normal(size=rows)
    return {**w, "x": x, "y": y}, SWITCH, 1.0


def varying(rng, rows):
    w = covariates(rng, rows)
    x = _treated(rng, 0.8 * w["a"] + w["g"] - 1)
    y = x * (1 + w["a"] + 2 * w["g"] + 0.5 * w["b"] ** 2) + w["a"] + w["c"] + rng.normal(size=rows)
    return {**w, "x": x, "y": y}, SWITCH, 1 + 1 + 0.5 * 1.25


def binary(rng, rows):
    def chance(w, x):
        return expit(0.8 * x + 0.8 * w["a"] - 0.3 * w["b"] ** 2 + 0.7 * w["g"] - 1)

    w, many = covariates(rng, rows), covariates(np.random.default_rng(0), _MANY)
    x = _treated(rng, 0.7 * w["a"] + 0.6 * w["g"] - 0.5)
    y = (rng.random(rows) < chance(w, x)).astype(int)
    return {**w, "x": x, "y": y}, {**SWITCH, "label": 1}, np.mean(chance(many, 1) - chance(many, 0))


def continuous_cause(rng, rows):
    """The curve is straight in some tables, and bends a little or a lot in others."""
    w, bend = covariates(rng, rows), rng.choice([0, 0.1, 0.3, 1])
    x = 0.6 * w["a"] + 0.5 * np.cos(w["b"]) + rng.normal(size=rows)
    y = (
        x
        + bend * np.sin(x)
        + bend * x**2 / 3
        + w["a"]
        + np.abs(w["b"])
        + 0.5 * w["c"]
        + rng.normal(size=rows)
    )
    return {**w, "x": x, "y": y}, SWITCH, 1 + bend * (np.sin(1) + 1 / 3)


def skewed(rng, rows):
    """A cost that is a product of its causes."""
    w = covariates(rng, rows)
    x = _treated(rng, 0.7 * w["a"] + 0.6 * w["g"] - 0.3)
    y = np.exp(0.4 * x + 0.5 * w["a"] + 0.5 * w["g"] + 0.6 * rng.normal(size=rows))
    return {**w, "x": x, "y": y}, SWITCH, np.expm1(0.4) * np.exp(0.125 + 0.18) * (1 + np.exp(0.5)) / 2


def skewed_dose(rng, rows):
    """The same with a number for a cause, and a third of the costs at 0."""
    w = covariates(rng, rows)
    x = 0.6 * w["a"] + rng.normal(size=rows)
    y = np.exp(0.4 * x + 0.5 * w["a"] + 0.6 * rng.normal(size=rows)) * (rng.random(rows) < 2 / 3)
    return {**w, "x": x, "y": y}, SWITCH, np.expm1(0.4) * np.exp(0.125 + 0.18) * 2 / 3


def poor_overlap(rng, rows):
    w = covariates(rng, rows)
    x = _treated(rng, 3 * w["a"])
    y = x * (1 + 0.5 * w["a"]) + 2 * w["a"] + 0.5 * w["b"] + rng.normal(size=rows)
    return {**w, "x": x, "y": y}, SWITCH, 1.0


def weak_edges(rng, rows):
    """Neither the effect nor the edge from the confounder to the outcome would pay its way in a score."""
    w, weak = covariates(rng, rows), 1 / np.sqrt(rows)
    x = _treated(rng, 1.5 * w["a"])
    return (
        {**w, "x": x, "y": 3 * weak * x + 2 * weak * w["a"] + w["c"] + rng.normal(size=rows)},
        SWITCH,
        3 * weak,
    )


def wide(rng, rows, width=50):
    """Random curves and products of many covariates drive both ends, and the effect varies."""
    z = rng.normal(size=(rows, width)) + 0.5 * rng.normal(size=(rows, 1))
    z[:, 2::5], z[:, 3::5] = z[:, 2::5] > 0.5, np.exp(z[:, 3::5] / 2)
    u = (z - z.mean(axis=0)) / z.std(axis=0)
    shapes = (np.positive, np.abs, np.tanh, np.square, lambda v: np.sin(2 * v), lambda v: v > 0.5)

    def term():
        first, second = u[:, rng.choice(width, 2, replace=False)].T
        own = shapes[rng.integers(len(shapes))](first) * (second if rng.random() < 0.3 else 1.0)
        return (own - own.mean()) / max(own.std(), 1e-9)

    shared = np.array([term() for _ in range(8)])
    x = _treated(rng, rng.uniform(0.15, 0.5, 8) @ shared + 0.3 * term() - 0.7)
    effects = 2 + 0.7 * shared[0] + 0.7 * term()
    y = rng.uniform(0.3, 1.2, 8) @ shared + sum(0.5 * term() for _ in range(6)) + x * effects
    table = {f"w{k}": column for k, column in enumerate(z.T)}
    return {**table, "x": x, "y": y + rng.normal(size=rows)}, SWITCH, effects.mean()


def least_squares(table):
    """The coefficient of `x`, with a line in every other column."""
    others = [column for name, column in table.items() if name not in ("x", "y")]
    return np.linalg.lstsq(np.column_stack([table["x"], np.ones(len(table["x"])), *others]), table["y"])[0][0]


SIX_KINDS = (linear, curved, varying, binary, continuous_cause, no_effect)
HARD_KINDS = (skewed, skewed_dose, poor_overlap, weak_edges)
COVARIATES = ["a", "b", "c", "g"]
TIERS = [COVARIATES, "x", "y"]
