"""Bins for a target, bins cut anew, and tables read with a network's own codings."""

import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference.tables import column, noted

import fastbn as bn
from fastbn._data.options import Known
from fastbn._data.read import read_nodes, read_uncut
from fastbn._data.recut import recut


def slow_cuts(rows):
    """Fayyad and Irani's recursion, as they state it: the greatest value below each cut."""

    def entropy(part):
        return -sum(n / len(part) * math.log2(n / len(part)) for n in Counter(c for _, c in part).values())

    def kinds(part):
        return len({label for _, label in part})

    splits = [(rows[:n], rows[n:]) for n in range(1, len(rows)) if rows[n - 1][0] != rows[n][0]]
    if not splits:
        return []
    low, high = min(splits, key=lambda parts: sum(len(part) * entropy(part) for part in parts))
    gain = len(rows) * entropy(rows) - len(low) * entropy(low) - len(high) * entropy(high)
    spread = kinds(rows) * entropy(rows) - kinds(low) * entropy(low) - kinds(high) * entropy(high)
    if gain <= math.log2(len(rows) - 1) + math.log2(3 ** kinds(rows) - 2) - spread:
        return []
    return [*slow_cuts(low), low[-1][0], *slow_cuts(high)]


def stepped(seed, rows=300):
    random = np.random.default_rng(seed)
    x = random.integers(60, size=rows)
    return {"x": x, "y": np.where(random.random(rows) < 0.8, x // 13 % 3, random.integers(3, size=rows))}


@pytest.mark.parametrize("seed", range(10))
def test_cuts_for_a_target_equal_the_slow_recursion(seed):
    table = stepped(seed)
    cuts = slow_cuts(sorted(zip(table["x"], table["y"], strict=True)))
    data = bn.read_data(table, bins_for="y")
    assert data._table.codes[0].tolist() == np.searchsorted(cuts, table["x"]).tolist()
    counts = Counter(zip(table["x"], table["y"], strict=True))
    rows = [{"x": x, "y": y, "n": n} for (x, y), n in counts.items()]
    assert bn.read_data(rows, bins_for="y", weights="n").states == data.states
    assert len(bn.read_data(table, bins_for="y", bins=2).states["x"]) == 2


def test_a_rare_decisive_tail_gets_a_bin_and_noise_gets_none():
    random = np.random.default_rng(0)
    amount = np.where(random.random(20_000) < 0.05, random.integers(1, 10_000, 20_000), 0)
    table = {
        "amount": amount,
        "noise": random.random(20_000),
        "y": (amount > 9_500) | (random.random(20_000) < 0.2),
    }
    data = bn.read_data(table, bins_for="y")
    assert (
        data._table.codings["amount"].cuts == pytest.approx([9_500], abs=50)
        and len(data.states["noise"]) == 1
    )
    assert len(bn.read_data(table, bins_for="y", continuous=["noise"])._table.codings["noise"].labels) == 4
    with pytest.raises(bn.FastBNError, match="left out"):
        bn.read_data(table, bins_for="y", drop="y")


def test_cuts_that_are_barely_better_than_the_quantiles_are_not_taken():
    random = np.random.default_rng(0)
    x = random.normal(size=400)
    table = {"x": x, "y": x + 1.5 * random.normal(size=400) > 0}
    assert slow_cuts(sorted(zip(x, table["y"], strict=True)))
    assert bn.read_data(table, bins_for="y").states == bn.read_data(table, continuous=False).states


def test_a_count_that_is_asked_for_is_reached():
    table = {"x": [0] * 920 + list(range(1, 81))}
    sizes = np.bincount(bn.read_data(table, bins={"x": 10})._table.codes[0])
    assert sizes[0] == 920 and sorted(sizes[1:]) == [8] + [9] * 8
    assert len(bn.read_data(table, continuous=False).states["x"]) == 2


@settings(max_examples=60)
@given(st.lists(st.sampled_from([1, 1, 2, 50, 900]), min_size=1, max_size=25), st.integers(2, 12))
def test_no_bin_that_was_asked_for_is_lost_or_empty(counts, bins):
    data = bn.read_data({"x": range(len(counts)), "n": counts}, weights="n", bins={"x": bins})
    assert len(data.states["x"]) == len(set(column(data, "x"))) == min(bins, len(counts))


@pytest.mark.parametrize(
    ("values", "options", "expected"),
    [
        ([1, 3, 10, np.inf, None] * 3, {"bins": {"x": [5, 20, 30]}}, (2, 10, 25, 30, None)),
        (["2", "1.0", "?"], {}, (1, 2, None)),
        (["TRUE", "FALSE"], {}, (False, True)),
        (["5%", "7.5%"], {}, (5, 7.5)),
        (["yes", "1"], {}, None),
        (["2024-01-01", "2024-02-01"], {"bins": {"x": 2}}, None),
    ],
)
def test_labels_as_values(values, options, expected):
    assert bn.read_data({"x": values}, **options)._table.codings["x"].values() == expected


@pytest.mark.parametrize(
    "options", [{}, {"bins": 3}, {"bins_for": "y"}, {"bins_for": "z"}, {"continuous": True}]
)
def test_cutting_anew_equals_reading_the_training_rows(options):
    table = stepped(0)
    table["z"] = np.where(np.arange(300) % 7, table["x"] + np.random.default_rng(1).random(300), np.nan)
    training = np.arange(300) < 200
    again = recut(read_uncut(table, options), training * 1.0).take(training)
    alone = bn.read_data({name: values[training] for name, values in table.items()}, **options)
    assert again.codings == alone._table.codings and np.array_equal(again.codes, alone._table.codes)
    assert again.codings["x"].means == alone._table.codings["x"].means


def test_lagged_copies_share_the_new_cuts():
    data = recut(read_uncut(stepped(0), {"lags": 1, "continuous": False}), np.arange(299.0) // 250)
    assert data.codings["x[t-1]"] == data.codings["x"]
    assert column(data, "x[t-1]")[1:] == column(data, "x")[:-1]


def test_a_networks_bins_and_states_are_kept():
    old = bn.read_data(
        {"x": [1, 9] * 3, "c": [1, 9] * 3, "w": ["Yes", "no"] * 3}, bins={"x": [5]}, continuous=["c"]
    )
    known = Known(old._table.codings, old.continuous)
    table = {
        "x": [2, 4, None, 7],
        "c": [3, 3, 3, 3],
        "w": ["maybe", "YES", "Maybe", "maybe"],
        "other": range(4),
    }
    for source in (table, bn.read_data(table)):
        new = read_nodes(source, ["w", "x", "c"], {}, known)
        assert new.states == {"w": ("Yes", "no", "maybe"), "x": ("(-inf, 5]", "(5, inf)", "(missing)")}
        assert new.codes[:2].tolist() == [[2, 0, 2, 2], [0, 0, 2, 1]] and new.continuous == ("c",)
        assert noted(new, "Added", '1 in "w"', '1 in "x"')
        assert new.codings["x"].merged(old._table.codings["x"], [1, 1], [2, 1, 1]).means == pytest.approx(
            (7 / 3, 7.75)
        )
    assert read_nodes(table, ["x"], {"bins": {"x": [3]}}, known).codings["x"].cuts == (3,)
    assert noted(read_nodes(bn.read_data(table, bins={"x": [3]}), ["x"], {}, known), "own bins")
    with pytest.raises(bn.FastBNError, match='"old" at row 2'):
        read_nodes({"x": [1, "old"]}, ["x"], {}, known)


@pytest.mark.parametrize("missing", ["drop", "em"])
def test_a_node_whose_column_is_all_gaps_has_no_values(missing):
    table = {"a": [1, 2], "b": [None, "NA"]}
    for source, options in ((table, {"missing": missing}), (bn.read_data(table), {})):
        with pytest.raises(bn.FastBNError, match='"b", which has no values'):
            read_nodes(source, ["a", "b"], options)
