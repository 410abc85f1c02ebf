"""Rows that are no records: totals, the header again, and the rows of a covariance matrix."""

import io

import numpy as np
import pytest
from reference.tables import content, noted

import fastbn as bn
from fastbn._data.recode import recode

COUNTS = np.random.default_rng(0).integers(1, 60, (30, 2))
HEADER = "shop,sold,lost\n"
LINES = [f"{'abc'[row // 10]},{sold},{lost}\n" for row, (sold, lost) in enumerate(COUNTS)]
SHOPS = HEADER + "".join(LINES)
SOLD, LOST = COUNTS.sum(axis=0)


def read(text, **options):
    return bn.read_data(io.StringIO(text), **options)


def ending(text):
    return text[-30:]


def with_subtotals(label):
    text = HEADER
    for start in (0, 10, 20):
        sold, lost = COUNTS[start : start + 10].sum(axis=0)
        text += "".join(LINES[start : start + 10]) + f"{label.format(start)},{sold},{lost}\n"
    return text + f"Grand Total,{SOLD},{LOST}\n"


@pytest.mark.parametrize(
    "text",
    [
        *(
            f"{SHOPS}{label},{SOLD},{LOST}\n"
            for label in ("Total", "Grand Total", "TOTAL:", "All", "合計", "")
        ),
        f"{SHOPS}Total,{SOLD},{LOST / 30}\n",
        f"{SHOPS}Total,{SOLD},\n",
        f"{SHOPS},,\nTotal,{SOLD},{LOST}\n,,\nSource: our tills,,\n",
        f"{SHOPS}Total,{SOLD},{LOST}\n,,\n",
        f"{SHOPS},{SOLD},{LOST}\n,,\n",
        f"{HEADER}Total,{SOLD},{LOST}\n" + "".join(LINES),
        with_subtotals("Subtotal"),
        with_subtotals("Shop {} Total"),
    ],
    ids=ending,
)
def test_totals_are_skipped(text, parser):
    data = read(text)
    assert content(data) == content(read(SHOPS)) and noted(data, "Skipped", "footer_rows to 0")


@pytest.mark.parametrize(
    "text",
    [
        "a,b,c\nx,400,100\ny,12,20\nTotal,412,120\n",
        'year,pay\n2020,"$1,200.50"\n2021,$800.25\nTotal,"$2,000.75"\n',
        "a;b\nx;33,3\ny;66,6\nSumme;100\n",
    ],
)
def test_the_total_of_a_short_table(text):
    assert read(text).rows == 2 and read(text, footer_rows=0).rows == 3


@pytest.mark.parametrize(
    "text",
    [
        f"{SHOPS}Total,41,12\n",
        f"{SHOPS}d,{SOLD},12\n",
        "a,b\n1,1\n2,2\n3,3\n",
        "kind,n\nPartial,1\nTotal,2\nPartial,3\nTotal,6\n",
        "a,b\n" + "1,1\n-1,-1\n" * 5 + "1,1\n1,1\n2,2\n",
    ],
    ids=ending,
)
def test_a_last_record_that_is_no_total(text):
    assert read(text).rows == text.count("\n") - 1


def test_a_frame_loses_its_total_only_to_learning():
    pd = pytest.importorskip("pandas")
    frame = pd.read_csv(io.StringIO(f"{SHOPS}Total,{SOLD},{LOST}\n"))
    data = bn.read_data(frame)
    assert content(data) == content(read(SHOPS)) and bn.read_data(frame, footer_rows=0).rows == 31
    assert recode(frame, data._table.codings).cells.records == 31


@pytest.mark.parametrize("every", [1, 4, 15])
@pytest.mark.parametrize("header", [HEADER, '\ufeff"shop","sold","lost"\n', f"{HEADER}name,kg,cm\n"])
def test_the_header_again_is_skipped(header, every, parser):
    text = "".join(header + "".join(LINES[start : start + every]) for start in range(0, 30, every))
    data = read(text)
    assert content(data) == content(read(SHOPS)) and noted(data, "header is repeated")


def test_the_header_again_above_labels_or_years_or_in_one_column():
    assert read(("a,b\n" + "x,y\nz,w\n" * 2) * 2).states == {"a": ("x", "z"), "b": ("w", "y")}
    assert read("n\n1\n2\nn\n3\n").states == {"n": ("1", "2", "3")}
    assert read(SHOPS.replace("sold,lost", "2019,2020") * 2).rows == 60


@pytest.mark.parametrize(
    "text",
    [
        "Apple,Pear\n" + "Apple,Pear\n" + "NA,NA\n" * 20,
        "smoker,drinker\n" + "smoker,drinker\nnon-smoker,non-drinker\n" * 9,
        "a,b,c\n" + "a,b,c\nb,c,a\na,b,a\nc,c,c\n" * 5,
        "x,y\nz,w\nx,y\n",
        "0,1\n" + "0,1\n" + "1,0\n" * 20,
    ],
    ids=ending,
)
def test_a_record_that_is_spelt_like_the_header(text):
    assert read(text, header_rows=1).rows == text.count("\n") - 1


def test_the_header_again_in_another_order():
    with pytest.raises(bn.FastBNError, match=r"line 32 .* another order"):
        read(SHOPS + "shop,lost,sold\n" + "".join(LINES))


@pytest.mark.parametrize(
    "text",
    [
        "1000\na b\n1.0\n0.5 1.0\n",
        "1000\na b\n1.0 0.5\n0.5 1.0\n",
        "/covariance\n50\na\tb\tc\n2\n0.5\t1\n-0.1\t0.2\t3\n",
        "1000,,\na,b,c\n1,,\n0.5,1,\n0.1,0.2,1\n",
        ",a,b\na,1,0.5\nb,0.5,1\n",
        '"","a","b","c"\n"a",4,,\n"b",1,9,\n"c",0,2,1\n',
        "a,b,c\n1,0.5,0.1\n0.5,1,0.2\n0.1,0.2,1\n",
    ],
)
def test_a_covariance_matrix_is_named(text):
    with pytest.raises(bn.FastBNError, match="matrix of covariances"):
        read(text)


def test_a_square_table_is_data():
    for rows in (np.eye(3), np.random.default_rng(0).random((4, 4)), [[0.5, 2, 3], [2, 0.5, 4], [3, 4, 0.5]]):
        assert bn.read_data(rows).rows == len(rows)
