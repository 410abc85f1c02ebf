import gc
import os
from functools import partial
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # tests run side by side, and its idle threads spin
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_collection_finish():
    """The imported libraries are most of the heap, and looking through them for garbage slows every test."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(autouse=True)
def forced_threads(monkeypatch):
    """FASTBN_THREADS=2 gives every pool two threads, whatever its test asks for."""
    if threads := int(os.environ.get("FASTBN_THREADS", 0)):
        from fastbn._runtime.workers import Workers

        start = Workers.__init__
        monkeypatch.setattr(
            Workers, "__init__", lambda self, _=None, *rest, **named: start(self, threads, *rest, **named)
        )


@pytest.fixture(scope="session")
def shared():
    """The folder of outside data and reference values, beside the project."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "reference").is_dir():
        pytest.skip("the outside data in ../shared is absent")
    return folder


@pytest.fixture
def cli(capsys):
    """Run the command in this process: cli("learn", path) gives (status, stdout, stderr)."""
    from fastbn._cli import main

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return (stop.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def linear_model(monkeypatch):
    """For the tests of the linear model: these calls take it unless they name another."""
    import fastbn as bn

    for name in ("learn", "score", "fit", "edge_strength"):
        monkeypatch.setattr(bn, name, partial(getattr(bn, name), model="linear"))
