"""Learn the best Bayesian network for a table, and prove that it is the best."""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING

if _TYPE_CHECKING:
    from fastbn._analysis.compare.compare import compare_scores
    from fastbn._analysis.compare.comparison import ComparedScore, Comparison
    from fastbn._analysis.confidence.confidence import Confidence, edge_confidence
    from fastbn._analysis.effects.effect import Effect, effect
    from fastbn._analysis.effects.strength import Strength, edge_strength
    from fastbn._data.dataset import Dataset
    from fastbn._data.read import read_data
    from fastbn._graph.cpdag import CPDAG
    from fastbn._graph.dag import DAG
    from fastbn._graph.distance import shd
    from fastbn._learning.learn import learn
    from fastbn._learning.result import Interrupted, Result
    from fastbn._learning.scoring import score
    from fastbn._model.distribution import Distribution
    from fastbn._model.regression import Regression
    from fastbn._model.tables import Table
    from fastbn._network import Network, fit, load
    from fastbn._network.output import plot
    from fastbn._runtime.errors import FastBNError, FileError, InputError, LimitError, Note

__version__ = "0.1.0"

__all__ = [
    "CPDAG",
    "DAG",
    "ComparedScore",
    "Comparison",
    "Confidence",
    "Dataset",
    "Distribution",
    "Effect",
    "FastBNError",
    "FileError",
    "InputError",
    "Interrupted",
    "LimitError",
    "Network",
    "Note",
    "Regression",
    "Result",
    "Strength",
    "Table",
    "compare_scores",
    "edge_confidence",
    "edge_strength",
    "effect",
    "fit",
    "learn",
    "load",
    "plot",
    "read_data",
    "score",
    "shd",
]

# Each name is imported on first use, so that `import fastbn` and `fastbn --help` are instant.
_HOMES = {
    "CPDAG": "_graph.cpdag",
    "ComparedScore": "_analysis.compare.comparison",
    "Comparison": "_analysis.compare.comparison",
    "Confidence": "_analysis.confidence.confidence",
    "DAG": "_graph.dag",
    "Dataset": "_data.dataset",
    "Distribution": "_model.distribution",
    "Effect": "_analysis.effects.effect",
    "FastBNError": "_runtime.errors",
    "FileError": "_runtime.errors",
    "InputError": "_runtime.errors",
    "Interrupted": "_learning.result",
    "LimitError": "_runtime.errors",
    "Network": "_network",
    "Note": "_runtime.errors",
    "Regression": "_model.regression",
    "Result": "_learning.result",
    "Strength": "_analysis.effects.strength",
    "Table": "_model.tables",
    "compare_scores": "_analysis.compare.compare",
    "edge_confidence": "_analysis.confidence.confidence",
    "edge_strength": "_analysis.effects.strength",
    "effect": "_analysis.effects.effect",
    "fit": "_network",
    "learn": "_learning.learn",
    "load": "_network",
    "plot": "_network.output",
    "read_data": "_data.read",
    "score": "_learning.scoring",
    "shd": "_graph.distance",
}

if not _TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'fastbn' has no attribute {name!r}")
        value = globals()[name] = getattr(_import_module(f"fastbn.{_HOMES[name]}"), name)
        return value

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
