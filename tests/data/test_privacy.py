"""What is stored with a network, in its codings and its notes, gives no row away."""

import pickle
import re
from collections import Counter
from datetime import date, timedelta

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fastbn as bn

SALARIES = np.random.default_rng(0).lognormal(10, 1, 100).round()


def coding(values, **options):
    return bn.read_data({"x": values, "y": np.argsort(np.argsort(values)) > 60}, **options)._table.codings[
        "x"
    ]


@pytest.mark.parametrize(
    "options",
    [{}, {"continuous": True}, {"bins": 50}, {"bins": 100}, {"bins_for": "y"}, {"bins": {"x": [2e5, 1e7]}}],
)
@pytest.mark.parametrize("values", [SALARIES, SALARIES / 7, -SALARIES / 100, SALARIES * 1e-12])
def test_no_stored_number_is_a_rows_value(values, options):
    found = coding(values, **options)
    assert not {*found.cuts, *found.means, *found.span} & set(values.tolist())


def test_no_cut_is_a_date_of_birth():
    born = [date(1950, 1, 1) + timedelta(int(days) // 10) for days in SALARIES]
    assert not any(f"{day}]" in label for day in born for label in coding(born).labels)


def test_a_value_that_many_rows_share_is_a_cut():
    found = coding(np.repeat(np.arange(20, 60), 3))
    assert found.cuts == (29, 39, 49) and found.means == (24.5, 34.5, 44.5, 54.5) and found.span == (20, 60)


@settings(max_examples=60)
@given(st.lists(st.floats(-1e9, 1e9) | st.integers(0, 50).map(float), min_size=2, max_size=30), st.booleans())
def test_the_span_and_the_support_hold_every_value(values, positive):
    values = [abs(value) if positive else value for value in values]
    found = coding(values, bins={"x": 2}, na_values=[])
    low, high = found.span
    assert low <= min(values) and max(values) <= high
    assert found.nonnegative == (min(values) >= 0) and found.whole == all(value % 1 == 0 for value in values)
    if (width := max(values) - min(values)) > 1e-3:
        assert all(end == 0 or Counter(values)[end] not in (1, 2) for end in found.span)
        assert high - low <= 1.2001 * width + 2 * found.whole


def test_the_support_of_two_batches():
    counts, losses = coding(SALARIES), coding(-SALARIES / 7)
    assert counts.whole and counts.nonnegative and counts.span[0] == 0
    both = counts.merged(losses, [1] * 4, [1] * 4)
    assert (both.span, both.whole, both.nonnegative) == ((losses.span[0], counts.span[1]), False, False)


ROWS = "".join(f"{number * 1.5},{'ab'[number % 2]}\n" for number in range(30))


@pytest.mark.parametrize(
    ("text", "cell"),
    [
        (f"Pay of Ann Secret\n\nx,y\n{ROWS}", "Secret"),
        (f"# Pay of Ann Secret\nx,y\n{ROWS}", "Secret"),
        (f"x,y\n{ROWS}\nSource: Ann Secret\n", "Secret"),
        (f"x,y\nSecret,Other\n,Response\n{ROWS}", "Secret"),
        (f"x,y\nSecret,a\n{ROWS}", "Secret"),
        (f"x,y\n{ROWS}Secret,a\n", "Secret"),
        (f"12.3457,a\n{ROWS}", "12.3457"),
        ("x,y\n" + "1,secret\n2,b\n" * 9 + "1,SECRET\n", "SECRET"),
        ("x,y\n" + "1,a\n2,b\n" * 9 + "1.0000,a\n", "1.0000"),
        ("x;y\n" + "".join(f"{10 + n},{137 + n};a\n" for n in range(30)), "137"),
        ("x,y\n" + "".join(f"0{1 + n % 9}/03/{1951 + n},a\n" for n in range(30)), "01/03/1951"),
    ],
)
def test_a_note_shows_a_cell_but_is_stored_without_it(text, cell, file, tmp_path, cli):
    path = file(text)
    assert cell in " ".join(bn.read_data(path).notes)
    result = bn.learn(path, threads=1)
    result.network.save(tmp_path / "n.json")
    assert cell in cli("learn", path, "--threads", "1", "--report", tmp_path / "page.html")[2]
    assert result.notes and cell.encode() not in pickle.dumps((result.notes, result.network))
    assert cell not in (tmp_path / "n.json").read_text()
    quoted = re.compile(rf'(?:"|&quot;|&#34;)[^"<>\n]{{0,20}}{re.escape(cell)}\\?(?:"|&quot;|&#34;)')
    assert not quoted.search((tmp_path / "page.html").read_text())
