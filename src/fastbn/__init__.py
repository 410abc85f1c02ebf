"""Learn the best Bayesian network for a table, and prove that it is the best."""

import sys as _sys

import lazy_loader as _lazy_loader

from fastbn import _pickles
from fastbn._pickles.former_names import Finder as _Finder

__version__ = "0.1.0"

__getattr__, __dir__, __all__ = _lazy_loader.attach_stub(__name__, __file__)

_sys.meta_path.insert(0, _Finder)


def _restore(kind: str, version: int, state: dict[str, object]) -> object:
    """Every pickle calls this, so its name and its place never change."""
    return _pickles.restored(kind, version, state)
