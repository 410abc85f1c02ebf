"""The study against its baselines: `pytest bench/test_study.py`.

Each test times fastbn with pytest-benchmark and its baseline in the same process, and prints the ratio of
the median times beside the target. Only wrong answers fail a test.
"""

import runpy
import statistics
import subprocess
import sys
import timeit
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from fastbn.experiment import complexities, run

baseline = SimpleNamespace(**runpy.run_path(str(Path(__file__).with_name("study_baseline.py"))))


@pytest.fixture(autouse=True)
def one_blas_thread():
    with threadpool_limits(1):
        yield


@pytest.fixture
def compare(benchmark, capsys):
    def measure(label, ours, baseline_seconds, target, rounds=15):
        answer = benchmark.pedantic(ours, rounds=rounds, warmup_rounds=1)
        seconds = benchmark.stats.stats.median
        benchmark.extra_info.update(baseline_seconds=baseline_seconds, target=target)
        with capsys.disabled():
            print(
                f"\n{label}: {seconds:.4f} s against {baseline_seconds:.4f} s, "
                f"{baseline_seconds / seconds:,.2f}x (target {target:,}x)"
            )
        return answer

    return measure


def median_seconds(function, repeat=3):
    function()  # each side gets one run to warm up
    return statistics.median(timeit.repeat(function, number=1, repeat=repeat))


def test_complexities_against_numpy(compare):
    rng = np.random.default_rng(0)
    matrices = [
        baseline.draw(rng, nodes, samples) for nodes in baseline.NODES for samples in baseline.SAMPLES
    ]

    def theirs():
        return [baseline.complexities(counts, score) for counts in matrices for score in baseline.SCORES]

    def ours():
        return [complexities(counts, score=s, threads=1) for counts in matrices for s in baseline.SCORES]

    assert np.array_equal(compare("complexities against NumPy", ours, median_seconds(theirs), 20), theirs())


def test_whole_study_against_numpy(compare):
    study = compare("whole study against NumPy", lambda: run(threads=1), median_seconds(baseline.study), 10)
    for row, (mean, _) in zip(study.rows, baseline.study(), strict=True):
        assert abs(row.mean - mean) < 7 * row.stderr


def test_four_nodes_against_pgmpy(compare):
    pandas = pytest.importorskip("pandas")
    estimators = pytest.importorskip("pgmpy.estimators")
    counts = baseline.draw(np.random.default_rng(0), 4, 50)

    def theirs(row):
        states = np.repeat(np.arange(16), row)
        table = pandas.DataFrame({name: states >> v & 1 for v, name in enumerate("ABCD")}).astype("category")
        return estimators.ExhaustiveSearch(table, scoring_method=estimators.BIC(table)).estimate()

    each = np.mean([median_seconds(lambda row=row: theirs(row)) for row in counts[:5]])
    label = "1,000 data sets against pgmpy's time for 5, scaled"
    sizes = compare(label, lambda: complexities(counts, score="bic", threads=1), each * len(counts), 50_000)
    dag = theirs(counts[0])
    assert sizes[0] == sum(2 ** dag.in_degree(node) for node in dag.nodes)


@pytest.mark.parametrize(("method", "trials"), [("subsets", 200_000), ("exhaustive", 2000)])
def test_two_threads_at_five_nodes(compare, method, trials):
    counts = baseline.draw(np.random.default_rng(0), 5, 50, trials)

    def search(threads):
        return complexities(counts, score="bayes", method=method, threads=threads)

    alone = median_seconds(lambda: search(1), 10)
    assert np.array_equal(
        compare(f"two threads against one, {method}", lambda: search(2), alone, 1.6), search(1)
    )


def test_eight_nodes_against_three_numpy_studies(compare):
    label = "8 nodes on two threads against three NumPy studies"
    study = compare(label, lambda: run(nodes=8, threads=2), 3 * median_seconds(baseline.study), 1, rounds=3)
    assert len(study.rows) == 92


def test_memory_of_a_million_trials(capsys):
    pytest.importorskip("resource")
    study = (
        "from fastbn.experiment import run; print(run(samples=50, trials=10**6, threads=1).rows[-1].trials)"
    )
    # A child inherits its parent's peak, so a small process stands between this one and the study.
    watcher = (
        "import resource, subprocess, sys; subprocess.run([sys.executable, '-c', sys.argv[1]], check=True); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    trials, peak = map(int, subprocess.check_output([sys.executable, "-c", watcher, study]).split())
    megabytes = peak / 1e6 * (1 if sys.platform == "darwin" else 1024)
    with capsys.disabled():
        print(f"\na million trials a cell: peak {megabytes:.0f} MB (target 300 MB)")
    assert trials == 10**6
