"""How much each edge of a DAG matters, and which way it pushes."""

import math
from dataclasses import dataclass, fields
from typing import Any, Unpack

import numpy as np

from fastbn._analysis.rows import natural_weights
from fastbn._analysis.tabular import Tabular
from fastbn._data.coded import has_gaps
from fastbn._data.read import ReadOptions, read_data, read_nodes
from fastbn._graph.cpdag import Edge
from fastbn._graph.dag import DAG, checked_dag
from fastbn._learning.em.completion import completed
from fastbn._learning.em.observed import ObservedScore
from fastbn._learning.outcome import option_notes
from fastbn._learning.result import known_of
from fastbn._learning.scoring import family_scores
from fastbn._learning.settings import Settings
from fastbn._model.fitting import fit_model
from fastbn._model.signs import edge_sign
from fastbn._runtime.guard import guarded
from fastbn._runtime.options import options_of
from fastbn._runtime.stored import Stored
from fastbn._runtime.wording import counted, listed
from fastbn._runtime.workers import Workers
from fastbn._scores.definitions import Score
from fastbn._scores.source import Source
from fastbn._scores.table import source_of


@dataclass(frozen=True)
class EdgeStrength(Stored):
    """One edge's row.

    Attributes:
        score_loss: what the DAG's score loses without the edge. Below 0, it is better without.
        information: the mutual information of the two ends, given the child's other parents, in nats.
        sign: "+" if a higher parent always makes for a higher child, "-" if for a lower one, and otherwise
            "mixed". None unless both ends are ordered.
    """

    parent: str
    child: str
    score_loss: float
    information: float
    sign: str | None


@dataclass(frozen=True, repr=False)
class Strength(Tabular):
    """The strength of every edge of a DAG. Get one from `edge_strength`.

    Attributes:
        edges: a row for each edge, with `.parent`, `.child`, `.score_loss`, `.information` and `.sign`. The
            largest loss is first.
        score_name: the score whose loss is given.
        notes: what was done to the table.

    Examples:
        >>> bn.edge_strength("[Flu][Cough|Flu]", "examples/clinic.csv")
        <Strength of 1 edge, by EBIC: Flu -> Cough (...)>
    """

    edges: tuple[EdgeStrength, ...]
    score_name: str
    notes: tuple[str, ...]

    def _columns(self) -> dict[str, list[Any]]:
        return {own.name: [getattr(edge, own.name) for edge in self.edges] for own in fields(EdgeStrength)}

    def _to_json(self) -> dict[str, Any]:
        return {**vars(self), "edges": [vars(edge) for edge in self.edges]}

    def __repr__(self) -> str:
        edges = listed((f"{edge.parent} -> {edge.child} ({edge.score_loss:,.1f})" for edge in self.edges), 4)
        size = counted(len(self.edges), "edge")
        return f"<Strength of {size}, by {Score(self.score_name).title}: {edges or 'none'}>"


@options_of(read_data)
@guarded
def edge_strength(
    dag: DAG | str,
    data: object,
    *,
    score: str = "ebic",
    model: str = "flexible",
    ess: float = 1,
    penalty: float = 1,
    **options: Unpack[ReadOptions],
) -> Strength:
    """What each edge adds to the score, how much it tells of its child, and which way it pushes.

    Args:
        dag: a DAG, model string, Network or Result.
        data: anything that `read_data` takes. Columns that are not nodes are left out.
        score: as in `learn`. It gives `score_loss`.
        model: as in `learn`.
        ess: the equivalent sample size of "bdeu".
        penalty: as in `learn`.

    Examples:
        >>> (edge,) = bn.edge_strength("[Vaccinated][Flu|Vaccinated]", "examples/clinic.csv").edges
        >>> edge.parent, edge.child, edge.score_loss > 0, edge.sign
        ('Vaccinated', 'Flu', True, '-')
    """
    structure = checked_dag(dag, "edge_strength")
    settings = Settings.checked(score=score, model=model, ess=ess, penalty=penalty)
    dataset = settings.score.readable(read_nodes(data, structure.nodes, options, known_of(dag)))
    constraints, plain = settings.constraints(dataset), Score.named("loglik", model=settings.score.model)
    if has_gaps(dataset):
        with Workers() as workers:
            observed = ObservedScore(dataset, settings.score, workers)
            losses = observed.losses(structure)
            fitted = observed.fitted(structure, ess=1).maximised
            completion = completed(observed.em, fitted, plain, np.random.default_rng(0))
            fits = _losses(structure, completion.source(plain, constraints))
        dataset = completion.table
    else:
        losses, fits = (
            _losses(structure, source_of(dataset, s, constraints)) for s in (settings.score, plain)
        )
        fitted = fit_model(structure, dataset, 1, score=settings.score)
    rows = {node: float(natural_weights(dataset, node).sum()) for node in structure.nodes}
    edges = [
        EdgeStrength(a, b, loss, max(fits[a, b], 0) / (rows[b] or math.inf), edge_sign(fitted, a, b))
        for (a, b), loss in losses.items()
    ]
    edges.sort(key=lambda edge: (-edge.score_loss, edge.parent, edge.child))
    return Strength(tuple(edges), settings.score.name, (*dataset.notes, *option_notes(settings)))


def _losses(dag: DAG, source: Source) -> dict[Edge, float]:
    whole, names = family_scores(source, dag), source.names
    return {
        (names[parent], names[child]): whole[names[child]]
        - source.family_score(child, tuple(other for other in parents if other != parent))
        for child, parents in enumerate(source.parents_in(dag))
        for parent in parents
    }
