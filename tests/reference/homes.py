"""A table with a flexible family of each kind."""

import numpy as np

HOMES = "[Area][Zone][Price|Area:Zone][Sold|Price][Debt|Area][Rooms|Area:Zone]"


def homes(rows=1500, seed=0):
    """A node of each kind: Price is curved, Sold logistic, Debt often 0, and Rooms has shared slopes."""
    rng = np.random.default_rng(seed)
    area, zone = rng.normal(0, 1, rows), rng.integers(3, size=rows)
    price = np.exp(3 + np.sin(1.5 * area) + 0.4 * zone + 0.1 * rng.standard_t(4, rows))
    in_debt = rng.random(rows) < 1 / (1 + np.exp(-area))
    return {
        "Area": area,
        "Zone": np.array(["east", "north", "west"])[zone],
        "Price": price,
        "Sold": np.where(rng.random(rows) < 1 / (1 + (price / 30) ** 2), "yes", "no"),
        "Debt": in_debt * np.exp(0.5 * area + rng.normal(0, 0.5, rows)),
        "Rooms": 2 * area + zone + rng.normal(0, 0.5, rows),
    }
