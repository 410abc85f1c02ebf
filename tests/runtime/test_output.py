"""Files of every kind, and a standard output that fails."""

import os
import shlex
import stat
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import fastbn as bn
from fastbn._runtime.errors import FileError
from fastbn._runtime.files import check_writable, replacing, write_text

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="modes, pipes and devices are POSIX's")


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("u.csv").write_text("dose ≥5,cured\n" + "y,y\nn,n\n" * 20, "utf-8")


def shell(line):
    line = line.replace("fastbn", f"{shlex.quote(sys.executable)} -m fastbn")
    return subprocess.run(line, shell=True, capture_output=True, text=True)


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_file_keeps_its_mode_throughout_and_its_content_until_the_end(mode):
    path = Path("u.csv")
    path.chmod(mode)
    before = path.read_bytes()
    with pytest.raises(ZeroDivisionError), replacing(path) as temporary:
        temporary.write_text("half")
        assert stat.S_IMODE(temporary.stat().st_mode) == mode
        raise ZeroDivisionError
    assert (path.read_bytes(), list(Path().iterdir())) == (before, [path])
    write_text(path, "new")
    assert (path.read_text(), stat.S_IMODE(path.stat().st_mode)) == ("new", mode)


@pytest.mark.parametrize("name", ["~best.json", "x" * 250 + ".csv", "a." + "x" * 250])
def test_odd_names_are_names(name):
    write_text(name, "saved")
    assert Path(name).read_text() == "saved"


@pytest.mark.parametrize(
    "name", ["x" * 300, "x" * 300 + "/a", "loop", "loop/a", "a\0b", "", "new/", "u.csv/a"]
)
def test_impossible_names_are_one_error_before_the_work(name):
    Path("loop").symlink_to("loop")
    with pytest.raises(FileError, match="Cannot write"):
        check_writable(name)


def test_a_link_is_written_through():
    Path("link").symlink_to("real")
    write_text("link", "saved")
    assert Path("link").is_symlink()
    assert Path("real").read_text() == "saved"


def test_pipes_and_devices_are_written_to():
    os.mkfifo("pipe")
    got = []
    reader = threading.Thread(target=lambda: got.append(Path("pipe").read_text()))
    reader.start()
    write_text("pipe", "through")
    reader.join()
    assert got == ["through"]
    assert Path("pipe").is_fifo()


def test_a_descriptor_is_written_at_its_place():
    Path("log").write_text("old ")
    with Path("log").open("a") as log:
        Path("out.csv").symlink_to(f"/dev/fd/{log.fileno()}")
        write_text("out.csv", "new")
    assert Path("log").read_text() == "old new"


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("PYTHONIOENCODING=cp1252 fastbn learn u.csv -o u.json", 0, r"dose \u22655"),
        ("fastbn learn u.csv -o u.json | true", 0, ""),
        ("fastbn learn u.csv -o u.json >&-", 2, "Error: Cannot write"),
    ],
)
def test_the_network_is_saved_whatever_becomes_of_the_text(line, status, words):
    run = shell(line)
    assert run.returncode == status
    assert words in run.stdout + run.stderr
    assert "Traceback" not in run.stderr and "Exception" not in run.stderr
    assert bn.load("u.json").dag.edges


def test_an_output_that_fills_is_one_error():
    bn.learn("u.csv").network.save("u.json")
    run = shell("ulimit -f 1; PYTHONUNBUFFERED=1 fastbn sample u.json --rows 5000 > rows.csv")
    assert (run.returncode, run.stderr.count("\n")) == (2, 1)
    assert "standard output" in run.stderr
