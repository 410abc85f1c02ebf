"""Accuracy and query cost, for data that have a true network behind them."""

from collections.abc import Iterable
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fastbn._model.inference.discrete.elimination import elimination_cost
from fastbn._runtime.errors import LimitError
from fastbn._scores.definitions import Score
from fastbn.experiment._trials.distances import divergences, hamming_distances
from fastbn.experiment._trials.plan import Floats, Integers
from fastbn.experiment._trials.search import Masks
from fastbn.experiment._truth import Truth

if TYPE_CHECKING:
    from fastbn._model.model import Model

_FITTING_ESS = 1.0


def measure_batch(
    arities: Integers, true_dags: Masks, joints: Floats, counts: Integers, dags: Masks
) -> list[NDArray[Any]]:
    """Each trial's KL divergence, Hamming distance and query cost."""
    shape = tuple(arities.tolist())
    return [
        divergences(arities, joints, counts, dags, _FITTING_ESS),
        hamming_distances(true_dags, dags),
        np.array([_query_cost(shape, tuple(dag)) for dag in dags.tolist()]),
    ]


def measure_from_rows(
    truth: Truth, scores: Iterable[Score], samples: int, rng: np.random.Generator, threads: int | None
) -> list[Floats]:
    """One trial with no joint table: for each score, a column of d and the three measures."""
    from fastbn._learning.learn import learn
    from fastbn._model.fitting import fit_model
    from fastbn._model.inference.evidence import Evidence
    from fastbn._model.inference.front import Inference

    model = truth.model
    data = Inference(model).draws(samples, Evidence(), rng)
    negentropy = _expected_log(model, model)
    columns = []
    for score in scores:
        result = learn(data, score=score.name, ess=score.ess, method="exact", threads=threads)
        if not result.optimal:
            raise LimitError(
                f"The best {score.title} network for {samples:,} samples from {truth.name} could not be "
                "proved, and the study uses no other. Try fewer samples or another score."
            )
        fitted, masks = fit_model(result.dag, data, _FITTING_ESS), truth.masks(result.dag)
        measures = [
            sum(table.size - table.size // table.shape[-1] for table in fitted.tables.values()),
            max(negentropy - _expected_log(model, fitted), 0),
            hamming_distances(truth.masks(model.dag), masks)[0],
            _query_cost(truth.arities, tuple(masks[0].tolist())),
        ]
        columns.append(np.array(measures, dtype=np.float64)[:, None])
    return columns


def _expected_log(truth: "Model", model: "Model") -> float:
    """The mean of the model's log probability under the truth, a family at a time."""
    from fastbn._model.inference.evidence import Evidence
    from fastbn._model.inference.front import Inference

    total, inference = 0.0, Inference(truth)
    for node in sorted(model.dag.nodes):
        mass = inference.joint([*model.dag.parents(node), node], Evidence()).probabilities
        total += float((mass[mass > 0] * np.log(model.tables[node][mass > 0])).sum())
    return total


@lru_cache(maxsize=1 << 15)
def _query_cost(arities: tuple[int, ...], dag: tuple[int, ...]) -> float:
    """`query_cost`, without the price of a DAG object for each trial."""
    nodes = range(len(dag))
    return elimination_cost(arities, [[*(p for p in nodes if dag[v] >> p & 1), v] for v in nodes])
