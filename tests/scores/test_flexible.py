"""Flexible family scores, against their plain twin and against the forms that they fit."""

import itertools
import math

import numpy as np
import pytest
from reference.cases import cases, pick
from reference.flexible import Twin, coded, random_table, with_extras
from scipy.integrate import trapezoid

from fastbn._graph.constraints import Constraints
from fastbn._scores.definitions import Score
from fastbn._scores.flexible.fitting import Fitter
from fastbn._scores.flexible.noise import shapes
from fastbn._scores.flexible.profiles import profile_of
from fastbn._scores.flexible.scales import Scale
from fastbn._scores.flexible.scorer import FlexibleScorer, Structs
from fastbn._scores.table import source_of

FLEXIBLE = Score.named("ebic", model="flexible")


def source_for(data, score=FLEXIBLE):
    return source_of(data, score, Constraints.checked(data.variables))


def families(rng, source, count):
    for _ in range(count):
        child, *parents = rng.permutation(len(source.names))[: rng.integers(1, 6)].tolist()
        yield child, tuple(sorted(parents)), source.names[child], [source.names[u] for u in parents]


def are_collinear(twin, child, parents):
    """Which of such parents is left out is a tie, and the twin breaks it in another way."""
    rows = ~(twin.bases[child].is_blank | twin.bases[child].is_mass) if child in twin.bases else slice(None)
    lines = [twin.bases[name].columns[0, : len(twin.weights)][rows] for name in parents if name in twin.bases]
    return len(lines) > 1 and np.linalg.matrix_rank([*lines, np.ones(len(lines[0]))], 1e-7) <= len(lines)


@pytest.mark.parametrize("model", ["flexible", "linear"])
def test_scores_against_the_twin(model):
    for rng in cases(7 if model == "flexible" else 3, model):
        data = random_table(
            rng, 5, pick(rng, [6, 12, 40, 150, 150, 410]), gap_share=0.2 + (model == "linear")
        )
        data, name, penalty = with_extras(rng, data), pick(rng, ["ebic", "bic", "aic"]), pick(rng, [1, 1, 2])
        source, twin = (
            source_for(data, Score.named(name, 1, penalty, model)),
            Twin(data, name, penalty, model),
        )
        for v, members, child, parents in families(rng, source, 4):
            if (model == "flexible" or child in data.numbers) and not are_collinear(twin, child, parents):
                assert source.family_score(v, members) == pytest.approx(
                    twin.family_score(child, parents), abs=1e-4
                )


def test_a_parent_of_many_states_against_the_twin_and_its_form():
    """Its columns are never made. It has rare states, and some numbers are constant within each state."""
    for rng in cases(4, "many states"):
        own = random_table(rng, 4, rows := pick(rng, [150, 300]))
        states = np.r_[100, 101, 101, rng.integers(pick(rng, [14, 18]), size=rows - 3)]
        states[:3] = states[:3] if rng.random() < 0.7 else 0
        cells = {v: own.numbers.get(v, codes) for v, codes in zip(own.variables, own.codes, strict=True)}
        cells["c0"] = cells["c0"] + np.nanstd(cells["c0"]) * rng.normal(size=102)[states] * rng.integers(3)
        data = with_extras(rng, coded(cells | {"d": states, "c": rng.normal(size=102)[states]}))
        source, twin, fitter = source_for(data), Twin(data), Fitter(data, FLEXIBLE)
        values = {v: data.numbers.get(v, codes) for v, codes in zip(data.variables, data.codes, strict=True)}
        weights = np.ones(rows) if data.weights is None else data.weights
        used = (weights > 0) & ~np.isnan(values["c0"]) & ~data.interventions.get("c0", np.False_)
        for size in (0, 1, 3):
            parents = ["d", *rng.permutation(sorted({*cells, "c"} - {"c0"}))[:size]]
            family = source.names.index("c0"), tuple(sorted(map(source.names.index, parents)))
            if are_collinear(twin, "c0", parents) or source.is_floored(*family):
                continue
            assert source.family_score(*family) == pytest.approx(twin.family_score("c0", parents), abs=1e-4)
            form = fitter.fit("c0", parents)
            fit = weights[used] @ form.log_density(values["c0"][used], {v: values[v][used] for v in parents})
            penalty = math.log(weights.sum()) / 2 * form.parameters + math.log(6) * len(parents)
            assert source.family_score(*family) == pytest.approx(fit - penalty, abs=1e-4)


def test_a_score_is_the_likelihood_of_its_form_less_its_penalty():
    kinds = set()
    for rng in cases(20, "forms"):
        data = with_extras(rng, random_table(rng, 5, rows := pick(rng, [150, 450])))
        source, fitter = source_for(data), Fitter(data, FLEXIBLE)
        values = {
            name: data.numbers.get(name, codes)
            for name, codes in zip(data.variables, data.codes, strict=True)
        }
        every = np.ones(rows) if data.weights is None else data.weights
        for v, members, child, parents in families(rng, source, 6):
            if (form := fitter.fit(child, parents)) is None or source.is_floored(v, members):
                continue
            is_blank = data.codes[data.variables.index(child)] == data.codings[child].gap_state
            used = (every > 0) & ~is_blank & ~data.interventions.get(child, np.zeros(rows, bool))
            fit = every[used] @ form.log_density(
                values[child][used], {name: values[name][used] for name in parents}
            )
            penalty = math.log(every.sum()) / 2 * form.parameters + math.log(5) * len(parents)
            assert source.family_score(v, members) == pytest.approx(fit - penalty, abs=1e-4)
            assert source.parameters(v, members) == form.parameters
            kinds.add(type(form).__name__)
    assert len(kinds) == 3


def test_a_score_is_the_same_to_the_bit_whatever_came_before_and_whatever_is_kept():
    for rng in cases(4, "history"):
        data = random_table(rng, 6, 200)
        source, shuffled = (
            source_for(data),
            source_for(data.take(rng.permutation(200)).select(data.variables[::-1])),
        )
        forgetful = FlexibleScorer(Structs(source.sample), 0)
        listed = [family[:2] for family in families(rng, source, 40)]
        scores = list(itertools.starmap(source.family_score, listed))
        assert list(itertools.starmap(shuffled.family_score, listed[::-1]))[::-1] == scores
        assert list(itertools.starmap(forgetful.family_score, listed)) == scores


def test_a_change_of_units_moves_a_score_by_its_jacobian():
    for rng in cases(8, "units"):
        data = random_table(rng, 5, pick(rng, [40, 450]), hard_share=0)
        factors = {name: math.exp(rng.normal(0, 5)) for name in data.numbers}
        source = source_for(data)
        other = source_for(
            data.replace(numbers={name: x * factors[name] for name, x in data.numbers.items()})
        )
        for v, members, child, _ in families(rng, source, 10):
            moved = (
                math.log(factors[child]) * np.isfinite(data.numbers[child]).sum() if child in factors else 0
            )
            assert other.family_score(v, members) == pytest.approx(
                source.family_score(v, members) - moved, abs=1e-5
            )


def test_every_shape_is_a_density_with_a_mean_of_zero():
    angles = np.linspace(-45, 45, 6001)
    for shape in shapes():
        noise = shape.from_base(np.sinh(angles) if shape.degrees else angles / 5)
        mass = np.exp(shape.log_density(noise)) * np.gradient(noise)
        assert (trapezoid(mass), trapezoid(mass * noise)) == pytest.approx((1, 0), abs=1e-3)
        assert shape.log_density(noise).max() <= shape.log_peak + 0.01


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        (None, lambda z: 5 + z),
        ("log", np.exp),
        ("square root", lambda z: (z + 4) ** 2),
        ("asinh", lambda z: np.sinh(2 * z)),
        ("root", lambda z: z**3),
        ("sinh", np.tanh),
    ],
)
def test_a_column_gets_the_scale_that_undoes_its_own(name, shown):
    values = shown(np.random.default_rng(1).normal(size=2000))
    scale = profile_of(values, np.ones(2000)).scale
    assert (scale and scale.name) == name
    if scale:
        x, step = np.r_[values[:50], scale.low - 1, scale.high + 1], 1e-7
        assert scale.inverse(scale(x)) == pytest.approx(x)
        assert (scale(x + step) - scale(x - step)) / (2 * step) == pytest.approx(
            np.exp(scale.log_slope(x)), 1e-3
        )


def test_nothing_that_is_stored_is_a_rows_own_value():
    for rng in cases(10, "private"):
        values = rng.lognormal(size=pick(rng, [31, 101, 1001])) - pick(rng, [0, 1])
        own = profile_of(values, np.ones(len(values)))
        scale = own.scale or Scale()
        knots = scale.inverse(own.knots + own.fine_knots)
        stored = [*knots, *own.tame, np.mean(own.tame), scale.low, scale.high, scale.centre]
        assert abs(np.subtract.outer(stored, values)).min() > 1e-11


def test_no_spike_wins():
    """No value recorded in steps of 1 is more than certain, and ties or tiny groups earn no edge."""
    for rng in cases(10, "spikes"):
        rows = pick(rng, [12, 30, 300])
        cells = {f"c{v}": rng.poisson(pick(rng, [0.4, 1, 4]), rows) + np.eye(rows)[v] for v in range(3)}
        source = source_for(coded(cells | {"d": rng.integers(rows // 3, size=rows).astype(float)}))
        for v, members, *_ in families(rng, source, 10):
            assert -math.inf < source.family_score(v, members) < 0
            assert source.family_score(v, members) < source.family_score(v, ()) + 6


def test_a_profile_from_other_rows_suits_rows_that_are_all_alike():
    profile = profile_of(np.exp(np.random.default_rng(0).normal(size=200)), np.ones(200))
    data = coded({"c0": np.ones(8), "c1": np.arange(8.0)})
    form = Fitter(data, FLEXIBLE, {"c0": profile, "c1": profile}).fit("c0", ["c1"])
    centres = form.centres_and_spreads({"c1": np.arange(8.0)}, 8)[0]
    assert form.scale.inverse(centres) == pytest.approx(np.ones(8))
