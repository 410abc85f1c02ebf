import time

import joblib
import pytest

from fastbn._runtime.jobs import has_joblib_backend, run_jobs
from fastbn.experiment import run


def square(task, flag):
    time.sleep(0.02 * (task == 0))
    return task**2


@pytest.mark.parametrize("backend", ["threading", "sequential"])
def test_answers_come_in_the_order_of_the_tasks(backend):
    answers = []
    with joblib.parallel_config(backend=backend):
        assert has_joblib_backend() == (backend == "sequential")
        run_jobs(square, range(1100), lambda *pair: answers.append(pair), threads=2)
    assert answers == [(task, task**2) for task in range(1100)]


def test_a_tasks_error_reaches_the_caller():
    assert not has_joblib_backend()
    with pytest.raises(ZeroDivisionError):
        run_jobs(lambda task, flag: 1 / task, [1, 0, 2], lambda *_: None)


def test_a_dask_cluster_writes_the_same_results(cli, tmp_path, network_file):
    distributed = pytest.importorskip("distributed")
    path = network_file({"A": ([], [0.3, 0.7]), "B": (["A"], [[0.8, 0.1, 0.1], [0.2, 0.3, 0.5]])})
    studies = [("--samples", "5-12", "--trials", "17000"), ("--network", path, "--samples", "10,100")]
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as cluster:
        for number, options in enumerate(studies):
            folders = tmp_path / f"plain{number}", tmp_path / f"dask{number}"
            command = "experiment", *options, "--no-plots", "--out"
            assert cli(*command, folders[0])[0] == 0
            assert cli(*command, folders[1], "--scheduler", cluster.scheduler_address)[0] == 0
            assert len({(folder / "results.csv").read_bytes() for folder in folders}) == 1
        with cluster.get_client() as client:
            executed = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert len(executed) == 2
    assert min(executed.values()) > 0


def test_a_joblib_backend_that_the_user_chose_gives_the_same_rows():
    with joblib.parallel_config(backend="sequential"):
        rows = run(trials=20).rows
    assert rows == run(trials=20).rows
