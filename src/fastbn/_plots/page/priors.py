"""The priors of a network that may prove too large for inference in the page."""

from collections.abc import Mapping

from fastbn._model.distribution import Answer
from fastbn._model.inference.discrete.costs import query_cost
from fastbn._model.inference.front import Inference
from fastbn._model.questions import posteriors
from fastbn._model.questions.case import Case, Subject

# In table entries. The page's own limit is 16 million, under an order that it finds for itself.
_SURELY_SMALL = 200_000
_AFFORDABLE = 30_000_000


def priors(network: Subject, starts: Mapping[str, object], has_tables: bool) -> Mapping[str, Answer] | None:
    """With the lagged variables at their `starts`. None if the page is sure to find them by itself."""
    model, case = network._model, Case(network, starts)
    if has_tables and model.continuous:  # the page samples what it cannot solve
        return None
    arities = {node: len(coding.labels) for node, coding in model.codings.items()}
    if has_tables and query_cost(model.dag, arities) <= _SURELY_SMALL:
        return None
    case.inference = Inference(model, most_cells=_AFFORDABLE)
    return posteriors.marginals(case)
