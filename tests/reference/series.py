"""Simulated series that share something, and the edges that a network has between them."""

from datetime import date, timedelta

import numpy as np

KINDS = ("trend", "week", "year", "sites", "walks")
LINKS = [(0, 1), (2, 3), (4, 5)]


def days(count, start=date(2019, 1, 1)):
    return [start + timedelta(day) for day in range(count)]


def shared_series(kind, rng, variables=6, links=(), labels=False):
    """A table and its options. Each link's child also follows its parent's last value."""
    steps, sites = {"year": (1100, 1), "sites": (60, 10)}.get(kind, (500, 1))
    time, shape = np.arange(steps)[:, None, None], (steps, sites, variables)
    sizes = rng.uniform(1, 3, variables) * rng.choice([-1, 1], variables)
    common = {
        "trend": sizes * 3 * time / steps,
        "week": sizes * rng.normal(size=7)[time % 7],
        "year": sizes * np.sin(2 * np.pi * time / 365.25 + rng.uniform(0, 1, variables)),
        "sites": sizes * rng.normal(size=(sites, 1)),
        "walks": 0,
    }[kind]
    weights = np.diag(np.ones(variables) if kind == "walks" else rng.uniform(0.2, 0.6, variables))
    for parent, child in links:
        weights[parent, child], weights[child, child] = 0.4, min(weights[child, child], 0.6)
    values = rng.normal(size=shape)
    for step in range(1, steps):
        values[step] += values[step - 1] @ weights
    values = (values + common).reshape(-1, variables)
    values = np.where(values > np.median(values, axis=0), "high", "low") if labels else values
    table = {f"x{k}": column for k, column in enumerate(values.T)} | {"day": np.repeat(days(steps), sites)}
    if sites == 1:
        return table, {"time": "day"}
    return table | {"site": np.tile(list("abcdefghij"), steps)}, {"time": "day", "series": "site"}


def between(dag):
    """The edges from one variable, at any lag, to another."""
    return {(a, b) for a, b in dag.edges if not a.endswith(")") and a.partition("[")[0] != b}
