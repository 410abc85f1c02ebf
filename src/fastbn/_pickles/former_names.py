"""Finds the private modules and classes that unversioned pickles name, wherever they have gone since.

`pickle` imports a module and asks it for a name, and has no other hook. So a module in the list is given a
`__getattr__` as it is imported, and one that is gone is made empty.
"""

from collections.abc import Sequence
from functools import partial
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType

from fastbn._pickles import class_of

# As they were released, so the list never changes.
_NAMES = {
    "_analysis.compare.compare": "_curve",
    "_analysis.compare.comparison": "ComparedScore Comparison",
    "_analysis.compare.folds": "Rows",
    "_analysis.confidence.confidence": "Confidence",
    "_analysis.effects.effect": "Effect",
    "_analysis.effects.strength": "EdgeStrength Strength",
    "_data.clock": "Clock",
    "_data.coding": "Coding Gaps",
    "_data.dataset": "CutRule Dataset Uncut",
    "_graph.constraints": "Constraints",
    "_graph.cpdag": "CPDAG",
    "_graph.dag": "DAG",
    "_graph.difference": "Difference",
    "_learning.compare": "_curve",
    "_learning.comparison": "ComparedScore Comparison",
    "_learning.confidence": "Confidence",
    "_learning.folds": "Rows _Numbers",
    "_learning.result": "Result",
    "_learning.settings": "Settings",
    "_model.distribution": "Distribution _Mixture _Points",
    "_model.model": "Counts Model",
    "_model.questions.answers": "Explanation Information Marginals Sampled",
    "_model.questions.sensitivity": "Entry Sensitivity",
    "_model.regression": "Moments Regression",
    "_model.tables": "Table",
    "_model.time.forecasting": "Forecast",
    "_network": "Network",
    "_scores.definitions": "Score",
    "experiment._findings": "Finding",
    "experiment._settings": "Settings",
    "experiment._study": "Study",
    "experiment._tables": "Difference Row",
    "experiment._truth": "Truth",
}
_MODULES = {f"fastbn.{name.rsplit('.', above)[0]}" for name in _NAMES for above in range(name.count(".") + 1)}


class _Attributes:
    """In place of a private class. A migration reads what the pickle put in it."""


class Finder:
    """For `sys.meta_path`."""

    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if name not in _MODULES:
            return None
        spec = PathFinder.find_spec(name, path)
        if spec is None or spec.loader is None:
            return ModuleSpec(name, Finder, is_package=True)  # type: ignore[arg-type]
        spec.loader.create_module = Finder.create_module  # type: ignore[method-assign]
        return spec

    @staticmethod
    def create_module(spec: ModuleSpec) -> ModuleType:
        module = ModuleType(spec.name)
        vars(module)["__getattr__"] = partial(_former, spec.name.removeprefix("fastbn."))
        return module

    @staticmethod
    def exec_module(module: ModuleType) -> None:
        """A module that is gone has no code."""


def _former(module: str, name: str) -> object:
    if name not in _NAMES.get(module, "").split():
        raise AttributeError(f"module 'fastbn.{module}' has no attribute {name!r}")
    kind = f"experiment.{name}" if module.startswith("experiment") else name
    return class_of(kind) or _Attributes
