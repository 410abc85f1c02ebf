"""Runs each page's ```python blocks, and the `fastbn` lines of its ```sh blocks, in order."""

import re
import shlex
import shutil
from importlib import import_module
from pathlib import Path

import pytest
from reference.surface import MODULES

PROJECT = Path(__file__).resolve().parents[1]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def examples(page):
    """Each example's language and text. Python is padded, so that a traceback gives the page's own line."""
    text = page.read_text(encoding="utf-8")
    for block in BLOCK.finditer(text):
        if block[1] == "python":
            yield "python", "\n" * text.count("\n", 0, block.start(2)) + block[2]
        elif block[1] == "sh":
            lines = block[2].replace("\\\n", " ").splitlines()
            yield from (("sh", line) for line in lines if line.startswith("fastbn "))


PAGES = [page for page in (PROJECT / "README.md", *sorted(PROJECT.glob("docs/*.md"))) if any(examples(page))]


@pytest.mark.filterwarnings("ignore::fastbn._runtime.errors.Note")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, cli, tmp_path, monkeypatch):
    import matplotlib.pyplot as plt

    shutil.copytree(PROJECT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    namespace = {"__name__": "__main__"}
    for language, text in examples(page):
        if language == "python":
            exec(compile(text, page, "exec"), namespace)
        else:
            status, _, errors = cli(*shlex.split(text, comments=True)[1:])
            assert status == 0, f"{text}\n{errors}"
    plt.close("all")


def test_the_reference_has_every_public_name():
    listed = re.findall(r"(?m)^::: (.+)$", (PROJECT / "docs/reference.md").read_text(encoding="utf-8"))
    assert sorted(listed) == sorted(
        f"{module}.{name}" for module in MODULES for name in import_module(module).__all__
    )
