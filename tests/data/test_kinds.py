"""`continuous=None`: which columns of numbers are measurements, and when they get bins all the same."""

import numpy as np
import pytest
from reference.tables import content, noted

import fastbn as bn

RANDOM = np.random.default_rng(0)
ROWS = 600
X = RANDOM.normal(size=ROWS)
POSTCODES = RANDOM.choice(RANDOM.integers(10_000, 99_999, 30), ROWS)
SMALL = RANDOM.integers(1, 50, ROWS)
TABLE = {"x": X, "y": X + RANDOM.normal(size=ROWS), "stars": SMALL % 5}


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("a", X, "numbers"),
        ("age", SMALL + 17, "numbers"),
        ("year", SMALL + 1970, "numbers"),
        ("salary", RANDOM.integers(20_000, 99_000, ROWS), "numbers"),
        ("salary", 20_000 + 500 * SMALL, "numbers"),
        ("lines_of_code", SMALL, "numbers"),
        ("zip_area", SMALL, "numbers"),
        ("code", X, "numbers"),
        ("stars", SMALL % 10, "labels"),
        ("dose", SMALL % 4 / 4, "labels"),
        *(
            (name, SMALL, "labels")
            for name in ("zip", "PostCode", "postal code", "occupation_code", "StoreID")
        ),
        ("a", POSTCODES, "labels"),
        ("a", [f"{value * 99:04}" for value in SMALL], "labels"),
        ("zip", RANDOM.integers(10_000, 99_999, ROWS), "left out"),
        ("a", np.arange(ROWS), "left out"),
        ("a", [*X[1:], np.inf], "bins"),
        ("a", np.datetime64("2024-01-01") + SMALL, "bins"),
    ],
)
def test_the_kind_of_a_column(name, values, kind):
    data = bn.read_data({name: values, "other": SMALL % 2}, continuous=None)
    states = {"labels": len(set(values)), "bins": 4}.get(kind, 0)
    assert (name in data.continuous, len(data.states.get(name, ()))) == (kind == "numbers", states)
    assert noted(data, "as codes") == (states > 20) and noted(data, "--no-continuous") == (kind == "numbers")


def test_the_other_choices_make_no_exceptions():
    assert bn.read_data({"zip": POSTCODES}, continuous=True).continuous == ("zip",)
    assert len(bn.read_data({"zip": POSTCODES}, continuous=False).states["zip"]) == 4


@pytest.mark.parametrize(
    "options", [{"bins": 5}, {"bins": {"*": 3}}, {"bins_for": "stars"}, {"bins": "none"}]
)
def test_bins_for_all_columns_are_as_without_numbers(options):
    data, binned = (bn.read_data(TABLE, continuous=choice, **options) for choice in (None, False))
    assert content(data) == content(binned) and data.notes == binned.notes


def test_bins_for_one_column_leave_the_others():
    assert bn.read_data(TABLE, continuous=None, bins={"x": 3}).continuous == ("y",)


@pytest.mark.parametrize("options", [{}, {"lags": 1}])
def test_bins_stand_in_for_numbers_that_nobody_asked_for(options):
    data = bn.read_data(TABLE, continuous=None, **options)._table.labelled_for("K2")
    assert content(data) == content(bn.read_data(TABLE, continuous=False, **options))
    assert noted(data, 'Binned "x" and "y", because K2') and not noted(data, "as numbers")
    assert bn.read_data(TABLE, continuous=True)._table.labelled_for("K2").continuous == ("x", "y")


@pytest.mark.filterwarnings("ignore::fastbn.Note")
@pytest.mark.parametrize(
    "call",
    [
        lambda **options: bn.learn(TABLE, score="k2", threads=1, **options).score,
        lambda **options: bn.score("[x][y|x]", TABLE, score="bdeu", **options),
        lambda **options: bn.edge_strength("[x][y|x]", TABLE, score="k2", **options).edges,
        lambda **options: (
            bn.edge_confidence(TABLE, score="bdeu", method="posterior", threads=1, **options).edges
        ),
        lambda **options: (
            bn.compare_scores(TABLE, scores=["bic", "k2"], folds=2, threads=1, **options)["bic"].parameters
        ),
        lambda **options: (
            bn.fit(bn.learn(TABLE, continuous=False), bn.read_data(TABLE, **options)).cpt("y").tolist()
        ),
    ],
)
def test_whatever_needs_labels_gets_bins(call):
    assert call(continuous=None) == call(continuous=False)
