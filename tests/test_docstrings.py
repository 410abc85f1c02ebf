"""Every public name explains itself: `help()` shows each option, and each example runs."""

import dataclasses
import doctest
import inspect
import re
import shutil
from functools import cached_property
from pathlib import Path

import pytest
from reference.surface import is_call, public

import fastbn

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
NAMES = {name: thing for name, thing in public() if is_call(thing) or inspect.isclass(thing)}
CALLS = [name for name, thing in NAMES.items() if is_call(thing)]
PROPERTIES = {
    name: thing
    for name, thing in public()
    if isinstance(thing, property | cached_property) and ">>>" in (thing.__doc__ or "")
}


@pytest.mark.filterwarnings("ignore::fastbn.Note")
@pytest.mark.parametrize("name", NAMES | PROPERTIES)
def test_there_is_an_example_and_it_runs(name, tmp_path, monkeypatch):
    from matplotlib import pyplot

    text = inspect.getdoc((NAMES | PROPERTIES)[name]) or ""
    example = doctest.DocTestParser().get_doctest(text, {"bn": fastbn}, name, None, 0)
    assert "\nExamples:\n" in text and example.examples
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    pyplot.switch_backend("agg")
    report = []
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    failed = runner.run(example, out=report.append).failed
    pyplot.close("all")
    assert not failed, "".join(report)


@pytest.mark.parametrize("name", CALLS)
def test_help_shows_and_explains_every_argument(name):
    arguments = inspect.signature(NAMES[name]).parameters
    assert not [argument for argument in arguments.values() if argument.kind == argument.VAR_KEYWORD]
    explained = re.findall(r"(?m)^    (\w+): ", inspect.getdoc(NAMES[name]))
    assert not arguments.keys() - {"self", *explained}


@pytest.mark.parametrize("name", [name for name, thing in NAMES.items() if dataclasses.is_dataclass(thing)])
def test_every_field_of_a_result_is_explained(name):
    entries = re.findall(r"(?m)^    ([\w, ]+): ", inspect.getdoc(NAMES[name]))
    fields = {field.name for field in dataclasses.fields(NAMES[name]) if not field.name.startswith("_")}
    assert not fields - set(", ".join(entries).split(", "))


def test_an_unknown_option_is_refused_by_name():
    with pytest.raises(fastbn.InputError, match=r"max_parent\b.*max_parents"):
        fastbn.learn(EXAMPLES / "clinic.csv", max_parent=2)


def test_the_refusal_offers_only_options():
    network = fastbn.Network.from_tables({"Rain": {"yes": 0.2, "no": 0.8}})
    with pytest.raises(fastbn.InputError, match="The choices are") as refusal:
        network.impute(data={"Rain": ["yes"]}, xyz=1)
    assert '"self"' not in str(refusal.value) and '"data"' not in str(refusal.value)
