import csv
import json
import signal
import subprocess
import sys
import time

import pytest

from fastbn import FastBNError
from fastbn._runtime.errors import Note
from fastbn.experiment import _runner, run

SMALL = ("experiment", "--nodes", "2,3", "--samples", "5,20,30", "--trials", "50")
LONG = ("--nodes", "8", "--samples", "5-34", "--threads", "1", "--no-plots")


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def started(folder, *arguments):
    """The study in a process of its own, once it has saved a cell."""
    module = (  # as `python -m`, but a test run in the background would pass on an ignored SIGINT
        "import runpy, signal; signal.signal(signal.SIGINT, signal.default_int_handler); "
        "runpy.run_module('fastbn.experiment', run_name='__main__')"
    )
    command = [sys.executable, "-c", module, *arguments, "--out", folder]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    journal = folder / "cells.jsonl"
    while process.poll() is None and not (journal.exists() and journal.stat().st_size):
        time.sleep(0.005)
    return process


def test_the_command_prints_verdicts_and_writes_its_files(cli, tmp_path):
    status, out, _ = cli(*SMALL, "--scores", "K2,bic", "--out", tmp_path / "a/b")
    assert status == 0
    assert out.isascii()
    assert all(f"Finding {number}:" in out for number in (1, 2, 3))
    files = contents(tmp_path / "a/b")
    assert files["complexity-n2.png"][:4] == files["complexity-n3.png"][:4] == b"\x89PNG"
    assert json.loads(files["settings.json"])["samples"] == [5, 20, 30]
    header, *lines = csv.reader(files["results.csv"].decode().splitlines())
    assert ",".join(header) == "nodes,samples,generator,score,ties,trials,mean,sd,stderr"
    rows = run(nodes="2,3", samples="5,20,30", trials=50, scores=["K2", "bic"]).rows
    assert [(line[3], float(line[6])) for line in lines] == [(row.score, row.mean) for row in rows]
    assert lines[0][3] == "K2"


def test_a_true_network_adds_columns_and_a_figure(cli, tmp_path, network_file):
    path = network_file({"A": ([], [0.3, 0.7]), "B": (["A"], [[0.9, 0.1], [0.2, 0.8]])}, name="$a^$.bif")
    status, out, _ = cli("experiment", "--network", path, "--samples", "10,1000", "--out", tmp_path / "out")
    assert (status, "KL divergence" in out) == (0, True)
    files = contents(tmp_path / "out")
    assert b"stderr,kl_mean,kl_sd,kl_stderr,shd_mean" in files["results.csv"]
    assert b"query_cost,bayes,bic" in files["differences.csv"]
    assert "accuracy-n2.png" in files


def test_plot_draws_the_means_with_bands():
    from matplotlib import pyplot

    pyplot.switch_backend("agg")
    study = run(nodes="2,3", samples="10-1000:log", trials=20)
    assert len(study.plot().axes) == 2
    (axes,) = study.plot(3).axes
    assert list(axes.lines[1].get_ydata()) == [r.mean for r in study.rows if (r.nodes, r.score) == (3, "bic")]
    assert (len(axes.collections), axes.get_xscale()) == (2, "log")
    pyplot.close("all")
    with pytest.raises(FastBNError, match="needs a truth"):
        study.plot(kind="accuracy")
    with pytest.raises(FastBNError, match="one of the study's"):
        study.plot(4)


def test_other_settings_are_never_mixed_in(cli, tmp_path):
    cli(*SMALL, "--no-plots", "--out", tmp_path)
    (tmp_path / "complexity-n3.png").write_text("old")
    (tmp_path / "notes.txt").write_text("mine")
    before = contents(tmp_path)
    status, _, error = cli(*SMALL, "--seed", "1", "--out", tmp_path)
    assert (status, "seed was 0, not 1" in error) == (2, True)
    with pytest.raises(FastBNError, match="other settings"):
        run(trials=2).save(tmp_path)
    assert contents(tmp_path) == before

    assert cli(*SMALL, "--seed", "1", "--no-plots", "--overwrite", "--out", tmp_path)[0] == 0
    after = contents(tmp_path)
    assert after["results.csv"] != before["results.csv"]
    assert before.keys() - after.keys() == {"complexity-n3.png"}


def test_an_edited_network_counts_as_other_settings(tmp_path, network_file):
    options = {"samples": 5, "trials": 4, "plots": False, "out": tmp_path / "out"}
    run(network=network_file({"A": ([], [0.3, 0.7])}), **options)
    with pytest.raises(FastBNError, match="network_sha256 was"):
        run(network=network_file({"A": ([], [0.4, 0.6])}), **options)


@pytest.mark.parametrize("name", ["results.csv", "settings.json"])
def test_someone_elses_files_are_left_alone(cli, tmp_path, name):
    (tmp_path / name).write_text("mine")
    assert cli(*SMALL, "--out", tmp_path)[0] == 2
    assert contents(tmp_path) == {name: b"mine"}


@pytest.mark.parametrize("folder", ["file", "file/below"])
def test_an_unwritable_folder_is_refused_before_the_work(cli, tmp_path, monkeypatch, folder):
    (tmp_path / "file").touch()
    monkeypatch.delattr(_runner, "run_block")
    status, _, error = cli(*SMALL, "--out", tmp_path / folder)
    assert (status, error.count("\n"), "Cannot write" in error) == (2, 1, True)


def test_only_missing_cells_are_run_again(tmp_path, monkeypatch):
    options = {"nodes": 3, "samples": "5-9", "generator": "network", "trials": 30, "plots": False}
    run(**options, out=tmp_path)
    before = contents(tmp_path)
    lines = before["cells.jsonl"].splitlines(keepends=True)
    (tmp_path / "cells.jsonl").write_bytes(b"".join(lines[:3]) + lines[3][:80])
    worked, run_block = [], _runner.run_block
    monkeypatch.setattr(_runner, "run_block", lambda b, flag: worked.append(b.samples) or run_block(b, flag))
    with pytest.warns(Note, match="3 of 5 cells"):
        run(**options, out=tmp_path)
    run(**options, out=tmp_path)
    assert sorted(worked) == [8, 9]
    assert contents(tmp_path) | {"cells.jsonl": b""} == before | {"cells.jsonl": b""}


def test_a_killed_run_resumes_with_identical_results(cli, tmp_path):
    with started(tmp_path / "killed", *LONG) as process:
        process.kill()
    assert not (tmp_path / "killed/results.csv").exists()
    assert "Resuming" in cli("experiment", *LONG, "--out", tmp_path / "killed")[2]
    cli("experiment", *LONG, "--out", tmp_path / "plain")
    assert contents(tmp_path / "killed")["results.csv"] == contents(tmp_path / "plain")["results.csv"]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send SIGINT to one process")
def test_ctrl_c_stops_the_kernels_and_saves_no_half_done_cell(tmp_path):
    arguments = "--nodes", "2,6", "--samples", "9", "--trials", "16000", "--method", "exhaustive"
    with started(tmp_path, *arguments) as process:
        process.send_signal(signal.SIGINT)
        try:
            _, error = process.communicate(timeout=30)
        finally:
            process.kill()
    assert (process.returncode, "Traceback" in error) == (130, False)
    assert [json.loads(line)["nodes"] for line in contents(tmp_path)["cells.jsonl"].splitlines()] == [2]


def test_the_default_run_imports_nothing_heavy():
    code = "import sys, fastbn.experiment as e; e.run(trials=2); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"joblib", "matplotlib", "pyarrow", "scipy", "tqdm"} & set(loaded.split())
