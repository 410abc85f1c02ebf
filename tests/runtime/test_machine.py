"""The defaults for memory and threads keep within the limits of the process."""

import subprocess
import sys

import pytest

from fastbn._runtime import machine
from fastbn._runtime.memory import memory_budget
from fastbn._runtime.workers import thread_count

VERSION_2 = {
    "cgroup": "0::/slurm/job/step\n",
    "slurm/job/step/memory.max": "max\n",
    "slurm/job/step/cpu.max": "max 100000\n",
    "slurm/job/memory.max": "30000000\n",
    "slurm/job/memory.stat": "anon 10000000\nfile 19000000\n",
    "slurm/cpu.max": "50000 100000\n",
}
VERSION_1 = {  # a container, which sees its own group as the root
    "cgroup": "4:memory:/docker/a:b\n2:cpu,cpuacct:/docker/a:b\n1:name=systemd:/\n",
    "memory/memory.limit_in_bytes": "30000000\n",
    "memory/memory.stat": "rss 5\ntotal_rss 10000000\n",
    "cpu/cpu.cfs_quota_us": "100000\n",
    "cpu/cpu.cfs_period_us": "100000\n",
}


@pytest.mark.parametrize("files", [VERSION_1, VERSION_2])
def test_the_tightest_control_group_sets_the_defaults(files, tmp_path, monkeypatch):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(machine, "_MEMBERSHIPS", tmp_path / "cgroup")
    monkeypatch.setattr(machine, "_GROUPS", tmp_path)
    for cached in ("_core_quota", "_memory_limits"):
        monkeypatch.setattr(machine, cached, getattr(machine, cached).__wrapped__)
    assert (memory_budget(), thread_count(None), thread_count(3)) == (12_000_000, 1, 3)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces ulimit -v")
def test_ulimit_sets_the_defaults():
    program = """if True:
        import psutil, resource
        from fastbn._runtime.memory import memory_budget
        from fastbn._runtime.workers import thread_count
        resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 10**8, -1))
        assert 5e7 < memory_budget() <= 6e7 and thread_count(None) == 1
    """
    subprocess.run([sys.executable, "-c", program], check=True)
