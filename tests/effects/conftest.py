from functools import partial

import pytest

import fastbn as bn


@pytest.fixture
def effect():
    """Of x on y, from 0 to 1."""
    own = partial(bn.effect, values=(0, 1), threads=1)
    return lambda table, cause="x", outcome="y", **options: own(table, cause, outcome, **options)
