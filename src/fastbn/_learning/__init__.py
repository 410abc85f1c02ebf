"""The calls that go from a table to a result."""

import sys
from functools import partial
from importlib import import_module
from types import ModuleType

# Pickles of an earlier release name these modules.
_MOVED = {
    "compare": "_analysis.compare.compare",
    "comparison": "_analysis.compare.comparison",
    "confidence": "_analysis.confidence.confidence",
    "folds": "_analysis.compare.folds",
}


def _moved(home: str, name: str) -> object:
    if name.startswith("__"):
        raise AttributeError(name)
    return getattr(import_module(f"fastbn.{home}"), name)


for _old, _new in _MOVED.items():
    _alias = sys.modules[f"{__name__}.{_old}"] = ModuleType(f"{__name__}.{_old}")
    vars(_alias)["__getattr__"] = partial(_moved, _new)
