"""Reading tables: against pandas on one thread, and how time and memory grow with the rows.

Usage: python bench/reading.py [decimals | growth | wide] [ROWS]

With no words, all parts run: 1,000,000 rows of 30 decimals, tables of up to 2,000,000 rows, and a frame of
500 rows of 10,000 columns.
"""

import importlib.util
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa

from fastbn import read_data
from fastbn._data.recode import recode

HAILFINDER = Path(__file__).resolve().parents[2] / "shared/data/sampled/hailfinder.csv"
DECIMAL_ROWS = 1_000_000
MOST_ROWS = 2_000_000
GROWTH = 8  # the larger table has this many times the rows of the smaller


def against_pandas() -> None:
    if not HAILFINDER.exists() or importlib.util.find_spec("pandas") is None:
        print("hailfinder: skipped, for want of pandas or the data")
        return
    import pandas as pd

    codings = read_data(HAILFINDER)._table.codings
    with pd.option_context("mode.max_threads", 1):
        peer, ours, again = (
            statistics.median(timeit.repeat(call, number=1, repeat=7))
            for call in (
                lambda: pd.read_csv(HAILFINDER, dtype="category"),
                lambda: read_data(HAILFINDER),
                lambda: recode(HAILFINDER, codings),
            )
        )
    print(f"hailfinder: pandas {peer:.3f} s, read_data {ours:.3f} s: {peer / ours:.2f}x (target: over 1x)")
    print(f"hailfinder as new rows: {again:.3f} s: {peer / again:.2f}x")


def decimals(rows: int) -> None:
    """Thirty columns with six decimals, against pandas on one thread and on all. Ours includes the bins."""
    import pandas as pd
    import pyarrow.csv

    def with_threads(threads: int | None, path: Path) -> None:
        with pd.option_context("mode.max_threads", threads):
            pd.read_csv(path)

    random = np.random.default_rng(0)
    table = pa.table({f"x{column}": random.normal(size=rows).round(6) for column in range(30)})
    with tempfile.TemporaryDirectory() as folder:
        pyarrow.csv.write_csv(table, path := Path(folder) / "decimals.csv")
        assert np.array_equal(read_data(path, continuous=True)._table.numbers["x29"], table["x29"].to_numpy())
        del table
        calls = (
            lambda: with_threads(1, path),
            lambda: with_threads(None, path),
            lambda: read_data(path, continuous=True),
            lambda: read_data(path, continuous=False),
        )
        rounds = [[timeit.timeit(call, "gc.enable()", number=1) for call in calls] for _ in range(5)]
    one, every, *ours = map(statistics.median, zip(*rounds, strict=True))
    print(f"{rows:,} x 30 decimals: pandas.read_csv {one:.2f} s on one thread, {every:.2f} s on all")
    for name, seconds in zip(("continuous", "binned"), ours, strict=True):
        ratios = f"{seconds / one:.2f} and {seconds / every:.2f} times those"
        print(f"  {name}, on one thread: {seconds:.2f} s, {ratios} (target: at most 2)")


def wide(rows: int) -> None:
    """Against the conversion of the same frame to Arrow, which also handles each column once."""
    import pandas as pd

    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(rows, 10_000)))
    calls = (lambda: pa.Table.from_pandas(frame, nthreads=1), lambda: read_data(frame, continuous=True))
    peer, ours = (statistics.median(timeit.repeat(call, "gc.enable()", number=1, repeat=5)) for call in calls)
    print(f"{rows:,} x 10,000 numbers: Arrow {peer:.2f} s, read_data {ours:.2f} s (target: under 1 s)")


def write_table(path: Path, rows: int, mixed: bool) -> None:
    """Twenty columns of labels; if `mixed`, also an identifier and a measurement that never repeat."""
    random = np.random.default_rng(0)
    labels = np.array(["low", "middle", "high", "NA"])
    block = [",".join(row) for row in labels[random.integers(4, size=(10_000, 20))].tolist()]
    with path.open("w") as file:
        file.write(",".join(f"v{column}" for column in range(20)) + (",id,size\n" if mixed else "\n"))
        for row, size in enumerate(random.normal(size=rows).tolist()):
            file.write(block[row % len(block)] + (f",case{row},{size:.9f}\n" if mixed else "\n"))


def measure(path: Path) -> tuple[float, int]:
    """Seconds and peak bytes above the baseline, in a process of its own."""
    with subprocess.Popen([sys.executable, __file__, "--read", path], stdout=subprocess.PIPE) as child:
        baseline = peak = int(child.stdout.readline())
        process = psutil.Process(child.pid)
        while child.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.002)
        return float(child.stdout.readline()), max(peak - baseline, 1)


def read_once(path: str) -> None:
    importlib.import_module("pyarrow.csv")
    print(psutil.Process().memory_info().rss, flush=True)
    print(timeit.timeit(lambda: read_data(path), "gc.enable()", number=1))


def growth(most_rows: int) -> None:
    for name, mixed in (("labels", False), ("labels, an identifier and a measurement", True)):
        figures = []
        with tempfile.TemporaryDirectory() as folder:
            for rows in (most_rows // GROWTH, most_rows):
                write_table(path := Path(folder) / "table.csv", rows, mixed)
                figures.append(measure(path))
                print(f"{name}, {rows:,} rows: {figures[-1][0]:.2f} s, {figures[-1][1] / 1e6:,.0f} MB")
        seconds, memory = (large / small / GROWTH for small, large in zip(*figures, strict=True))
        print(f"  cost of a row, large over small: time {seconds:.2f}, memory {memory:.2f} (linear is 1)")


if __name__ == "__main__":
    pa.set_cpu_count(1)
    if sys.argv[1:2] == ["--read"]:
        read_once(sys.argv[2])
    else:
        part, size = [*sys.argv[1:], "", ""][:2]
        if part in ("", "decimals"):
            decimals(int(size or DECIMAL_ROWS))
        if part in ("", "wide"):
            wide(int(size or 500))
        if part in ("", "growth"):
            against_pandas()
            growth(int(size or MOST_ROWS))
