"""Short, seeded runs of the scripts that send real signals and set real limits."""

import subprocess
import sys
from pathlib import Path

import pytest

BENCH = Path(__file__).resolve().parents[2] / "bench"

pytestmark = pytest.mark.skipif(not BENCH.is_dir(), reason="the bench folder is absent")


def passes(script, *arguments):
    run = subprocess.run([sys.executable, BENCH / script, *arguments], capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send SIGINT to one process")
def test_ctrl_c_at_random_moments_is_always_answered():
    passes("interrupts.py", "--signals", "24")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces ulimit -v")
def test_a_call_that_runs_out_of_addresses_raises_a_limit_error():
    passes("address_limits.py", "--limits", "3", "--most", "40", "--calls", "posterior")
