"""The compiled steps of EM, against the network that they stand for."""

import numpy as np
import pytest

import fastbn as bn
from fastbn._model.classes.climbing import Climb
from fastbn._model.classes.design import Design, Form, Rows
from fastbn._model.classes.mixture import Mixture
from fastbn._model.classes.network import model_of
from fastbn._model.em import EM
from fastbn._model.hidden import with_hidden
from fastbn._model.inference.front import Inference
from fastbn._model.inference.rows import RowInference
from fastbn._runtime.workers import Workers
from fastbn._scores.flexible.noise import shapes
from fastbn._scores.flexible.scales import Scale

EDGES = (("a", "b"), ("a", "c"), ("b", "c"), ("b", "x"), ("x", "y"), ("x", "z"), ("y", "z"))
LOG = Scale("power", 0.0, 0.0, 1.0, 1e-9, 1e9)


def rows_of(seed, blank, count=150):
    rng = np.random.default_rng(seed)
    kind = rng.integers(2, size=count)
    table = {name: (rng.integers(2, size=count) + kind * (name != "b")).astype(float) for name in "abc"}
    table["x"] = np.exp(rng.normal(kind, 0.5))
    table["y"] = table["x"] + rng.gamma(2, size=count) + 1
    table["z"] = rng.normal(table["y"] - 2 * kind)
    table["w"] = np.where(rng.random(count) < 0.4, 0, rng.gamma(3, size=count))
    for cells in table.values():
        cells[rng.random(count) < blank] = np.nan
    table["n"] = rng.uniform(0.5, 3, count)
    return Rows(bn.read_data(table, continuous=list("xyzw"), missing="em", weights="n")._table)


def started(mixture, workers, starts=1):
    given = np.random.default_rng(0).dirichlet([0.5, 0.5], (starts, mixture.rows.records))
    return mixture.started(given, workers, 0.1)


def shaped(degrees):
    return next(s for s in shapes() if s.skew > 0.3 and s.tail == 1 and s.degrees == degrees)


DESIGNS = {
    "plain": (Design(), 0.2),
    "edges": (Design(EDGES), 0.3),
    "pooled": (Design(EDGES, {"y": Form(is_pooled=True), "z": Form(is_pooled=True)}), 0.3),
    "shaped": (
        Design(EDGES, {"x": Form(LOG), "y": Form(LOG, shaped(0), True), "z": Form(noise=shaped(3))}),
        0,
    ),
    "shaped, with gaps": (
        Design(EDGES[:4], {"x": Form(LOG, shaped(0)), "w": Form(LOG, is_pooled=True)}),
        0.3,
    ),
}


@pytest.mark.parametrize("name", DESIGNS)
def test_likelihoods_and_posteriors_are_the_networks(name):
    design, blank = DESIGNS[name]
    mixture = Mixture(rows_of(1, blank), design)
    with Workers(1) as workers:
        parameters = mixture.step(started(mixture, workers), workers).following
        total, posteriors = mixture.sums(parameters, workers)[0], mixture.posteriors(parameters, workers)
    model = model_of(mixture, parameters[0], None, "class")
    rows = RowInference(with_hidden(mixture.rows.table, {"class": 2}).select(model.dag.nodes))
    logs = rows.log_likelihoods(Inference(model)).log_totals
    assert total[0] == pytest.approx(logs @ mixture.rows.weights, abs=1e-7)
    (theirs,) = rows.posteriors(Inference(model), "class").arrays.values()
    np.testing.assert_allclose(posteriors[0], theirs, atol=1e-9)
    assert sum(node.parameters for node in model.nodes.values()) == mixture.free(2)


@pytest.mark.parametrize("name", ["edges", "pooled", "shaped"])
def test_the_one_em_cannot_better_a_maximum(name):
    design, blank = DESIGNS[name]
    mixture = Mixture(rows_of(2, blank / 3, 300), design)
    with Workers(1) as workers:
        climb = Climb(mixture, started(mixture, workers), workers)
        climb.run(climb.ranking, 500, 1e-9)
        sums = mixture.sums(climb.parameters, workers)[1]
        model = model_of(mixture, mixture.maximised(sums)[0], sums[0], "class")
        em = EM(with_hidden(mixture.rows.table, {"class": 2}), workers)
        after = em.expect(em.expect(model).maximised).log_likelihood
    assert -0.02 < after - climb.log_likelihoods[0] < 1e-4  # its logistic fit has a weak ridge


def test_a_start_does_not_depend_on_its_company():
    mixture = Mixture(rows_of(3, 0.2), DESIGNS["edges"][0])
    with Workers(2) as workers:
        parameters = started(mixture, workers, 11)
        together = mixture.step(parameters, workers)
        for start in (0, 5, 10):
            alone = mixture.step(parameters[start : start + 1], workers)
            assert all(np.array_equal(a[0], b[start]) for a, b in zip(alone, together, strict=True))
