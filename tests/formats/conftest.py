import pytest

from fastbn._formats.files import read_model


@pytest.fixture
def load(tmp_path):
    """load(".bif", text or bytes) reads that as a file named "network.bif"."""

    def run(suffix, content):
        path = tmp_path / f"network{suffix}"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_model(path)

    return run
