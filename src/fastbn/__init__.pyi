# The public names. Each is imported on first use, so that `import fastbn` and `fastbn --help` are instant.

from ._analysis.classes.cluster import cluster as cluster
from ._analysis.classes.clustering import Clustering as Clustering
from ._analysis.compare.compare import compare_scores as compare_scores
from ._analysis.compare.comparison import ComparedScore as ComparedScore
from ._analysis.compare.comparison import Comparison as Comparison
from ._analysis.confidence.confidence import Confidence as Confidence
from ._analysis.confidence.confidence import edge_confidence as edge_confidence
from ._analysis.effects.effect import effect as effect
from ._analysis.effects.result import Effect as Effect
from ._analysis.effects.strength import Strength as Strength
from ._analysis.effects.strength import edge_strength as edge_strength
from ._analysis.independence.check import Check as Check
from ._analysis.independence.check import check as check
from ._analysis.independence.pag import PAG as PAG
from ._analysis.independence.pag import fci as fci
from ._analysis.independence.single import Independence as Independence
from ._analysis.independence.single import independence as independence
from ._data.dataset import Dataset as Dataset
from ._data.read import read_data as read_data
from ._graph.cpdag import CPDAG as CPDAG
from ._graph.dag import DAG as DAG
from ._graph.distance import shd as shd
from ._learning.learn import learn as learn
from ._learning.result import Interrupted as Interrupted
from ._learning.result import Result as Result
from ._learning.scoring import score as score
from ._model.distribution import Distribution as Distribution
from ._model.nodes.noisy_max import NoisyMax as NoisyMax
from ._model.nodes.noisy_max import NoisyOr as NoisyOr
from ._model.regression import Regression as Regression
from ._model.tables import Table as Table
from ._network import Network as Network
from ._network import fit as fit
from ._network import load as load
from ._network.output import plot as plot
from ._runtime.errors import FastBNError as FastBNError
from ._runtime.errors import FileError as FileError
from ._runtime.errors import InputError as InputError
from ._runtime.errors import LimitError as LimitError
from ._runtime.errors import Note as Note

__version__: str
