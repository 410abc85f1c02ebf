"""Pickles that every later release can open. Each is a call of `fastbn._restore(kind, version, state)`."""

from importlib import import_module
from typing import Any

from fastbn._runtime.errors import InputError

# A change to a released state raises it, and adds a step to migrations.py.
VERSION = 1

# The modules of the kinds that `fastbn` does not export. A kind never changes its name.
_HOMES = {
    "ClassCount": "_analysis.classes.clustering",
    "ClassCounts": "_analysis.classes.clustering",
    "Difference": "_graph.difference",
    "EdgeStrength": "_analysis.effects.strength",
    "Entry": "_model.questions.sensitivity",
    "Explanation": "_model.questions.answers",
    "Forecast": "_model.time.forecasting",
    "ImpliedIndependence": "_analysis.independence.check",
    "Information": "_model.questions.answers",
    "Marginals": "_model.questions.answers",
    "MarkedEdge": "_analysis.independence.pag",
    "Model": "_model.model",
    "Sampled": "_model.distribution",
    "Sensitivity": "_model.questions.sensitivity",
    "Surprise": "_model.surprises",
    "Surprises": "_model.surprises",
    "experiment.Difference": "experiment._tables",
    "experiment.Finding": "experiment._findings",
    "experiment.Row": "experiment._tables",
    "experiment.Study": "experiment",
}


def kind_of(thing: object) -> str:
    """The name of its class or, for a user's subclass, of ours."""
    ours = next(own for own in type(thing).__mro__ if own.__module__.startswith("fastbn."))
    return "experiment." * ours.__module__.startswith("fastbn.experiment") + ours.__name__


def class_of(kind: str) -> Any:
    """None if there is no such kind."""
    home = import_module(f"fastbn.{_HOMES[kind]}" if kind in _HOMES else "fastbn")
    return getattr(home, kind.rpartition(".")[2], None)


def reduced(thing: Any) -> tuple[Any, tuple[str, int, dict[str, Any]]]:
    """A model's state is the content of its JSON file, which has a version of its own."""
    if (kind := kind_of(thing)) == "Model":
        from fastbn._formats.native import to_stored

        state = to_stored(thing)
    else:
        state = thing._state()
    return import_module("fastbn")._restore, (kind, VERSION, state)


def restored(kind: str, version: int, state: dict[str, Any]) -> Any:
    check_version(version)
    if kind == "Model":
        from fastbn._formats.native import from_stored
        from fastbn._formats.scanner import Damage

        try:
            return from_stored(state)
        except Damage as damage:
            raise InputError(f"This pickled network cannot be opened: {damage.problem}") from None
    return class_of(kind)._from_state(state)


def check_version(version: int) -> None:
    if version > VERSION:
        raise InputError(
            f"The pickle has format version {version}, but this fastbn reads up to {VERSION}. Upgrade fastbn."
        )
