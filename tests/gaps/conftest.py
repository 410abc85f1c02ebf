import numpy as np
import pytest
from reference.enumeration import make_model

import fastbn as bn
from fastbn._data.coded import CodedTable
from fastbn._data.coding import GAP


@pytest.fixture(scope="session")
def truth():
    """A -> C <- B, C -> D, and E on its own."""
    families = {
        "A": ([], [0.6, 0.4]),
        "B": ([], [0.5, 0.5]),
        "C": (["A", "B"], [[[0.8, 0.1, 0.1], [0.2, 0.7, 0.1]], [[0.1, 0.7, 0.2], [0.1, 0.1, 0.8]]]),
        "D": (["C"], [[0.9, 0.1], [0.5, 0.5], [0.1, 0.9]]),
        "E": ([], [0.3, 0.7]),
    }
    return bn.Network(make_model(families))


@pytest.fixture(scope="session")
def blanked():
    def blank(network, rows=1500, share=0.25, seed=0):
        data = network.sample(rows, seed=seed)._table
        is_gap = np.random.default_rng([seed, 1]).random(data.codes.shape) < share
        return CodedTable(data.codings, np.where(is_gap, GAP, data.codes))

    return blank
