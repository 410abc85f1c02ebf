"""With what to hold fixed given: are the estimates right, and do the intervals hold the truth?"""

import numpy as np
import pandas as pd
import pytest
from reference import effects as known
from reference.cases import cases
from scipy.special import expit
from scipy.stats import binom

import fastbn as bn


def holds(found, truth):
    assert found.interval[0] <= found.estimate <= found.interval[1]
    return found.interval[0] <= truth <= found.interval[1]


def check_coverage(hits, level):
    """Too few or too many fail it."""
    assert binom.ppf(0.002, len(hits), level - 0.02) <= sum(hits) <= binom.ppf(0.998, len(hits), level + 0.02)


def test_intervals_hold_the_truth_as_often_as_they_say(effect):
    hits = []
    for kind in (*known.SIX_KINDS, *known.HARD_KINDS):
        for rng in cases(3, kind.__name__):
            table, question, truth = kind(rng, 300)
            hits.append(holds(effect(table, **question, adjust_for=known.COVARIATES, level=0.7), truth))
    check_coverage(hits, 0.7)


def test_curves_and_products_of_many_covariates_are_held_fixed(effect):
    errors = []
    for rng in cases(1):
        table, _, truth = known.wide(rng, 1000)
        found = effect(table, adjust_for=list(table)[:-2])
        errors.append(np.abs([found.estimate - truth, known.least_squares(table) - truth]))
    ours, lines = np.mean(errors, axis=0)
    assert ours < lines / 2


def test_under_the_linear_model_a_slope_and_its_robustness_are_those_of_least_squares(effect):
    z, noise, error = np.random.default_rng(0).normal(size=(3, 800))
    table = {"z": z, "x": z + noise, "y": 0.4 * (z + noise) - 3 * z + error}
    found = effect(table, values=(1, 3), adjust_for="z", model="linear", level=0.9)
    design = np.column_stack([table["x"], z, np.ones(800)])
    slopes, (squares,), *_ = np.linalg.lstsq(design, table["y"])
    error = np.sqrt(squares / 797 * np.linalg.inv(design.T @ design)[0, 0])
    assert found.estimate == pytest.approx(2 * slopes[0], abs=error / 2)
    assert np.diff(found.interval) == pytest.approx(2 * 2 * 1.645 * error, rel=0.1)
    f = slopes[0] / error / np.sqrt(797)
    assert found.robustness == pytest.approx((np.sqrt(f**4 + 4 * f**2) - f**2) / 2, rel=0.02)
    assert np.std(found.samples) == pytest.approx(2 * error, rel=0.2)


def test_a_curve_is_followed(effect):
    rng = np.random.default_rng(0)
    x = rng.uniform(-3, 3, 2000)
    found = effect({"x": x, "y": x**2 + rng.normal(size=2000)}, values=(0, 2), dag="[x][y|x]")
    assert found.estimate == pytest.approx(4, abs=0.2) and holds(found, 4)


def test_no_edge_of_a_bin_lies_between_two_near_values(effect):
    x, draws = np.random.default_rng(0).random((2, 10_000))
    found = effect({"x": x, "y": draws < x}, values=(0.49, 0.53), label=True, dag="[x][y|x]")
    assert found.estimate == pytest.approx(0.04, abs=0.015) and holds(found, 0.04)


def test_a_lack_of_overlap_is_said_first(effect):
    rng = np.random.default_rng(0)
    z, noise = rng.random(500), rng.normal(size=500)
    far = effect({"x": z, "y": z + noise}, values=(0, 50), adjust_for=[])
    assert far.overlap == 0 and far.notes[0].startswith("No overlap: no row is near")
    assert str(far).startswith("There is no overlap")
    for x in (z > 0.5, z + 0.001 * noise):
        decided = effect({"z": z, "x": x * 1, "y": z + noise}, adjust_for="z")
        assert decided.overlap < 0.1 and "overlap" in decided.notes[0]
    rare = effect({"z": z, "x": (rng.random(500) < 0.04) * 1, "y": z + noise}, adjust_for="z")
    assert rare.overlap > 0.9 and str(rare).startswith("Setting x to 1 in place of 0")


@pytest.mark.parametrize("is_number", [False, True])
def test_groups_have_their_own_effects(effect, is_number):
    rng = np.random.default_rng(0)
    (z, noise), sex = rng.normal(size=(2, 1500)), rng.choice(["f", "m"], 1500)
    x = z + rng.normal(size=1500) if is_number else (rng.random(1500) < expit(z)) * 1
    table = {"z": z, "sex": [*sex[:-1], "other"], "x": x, "y": x * (1 + 2 * (sex == "m")) + z + noise}
    found = effect(table, adjust_for="z", by="sex", level=0.999)
    assert holds(found, 2) and holds(found.groups["f"], 1) and holds(found.groups["m"], 3)
    assert found.groups["f"].interval[1] < found.groups["m"].interval[0]
    assert found.to_pandas().group.tolist() == ["f", "m"] and found.adjusted_for == ("z", "sex")
    assert any('where sex is "other"' in note for note in found.notes)
    assert len(effect(table, dag="[z][x|z][y|x:z]", by="z").groups) == 4


def test_counts_are_rows(effect):
    rng = np.random.default_rng(0)
    z = rng.integers(3, size=4000)
    x = rng.random(4000) < 0.2 + 0.25 * z
    rows = pd.DataFrame({"z": z, "x": x * 1, "y": (rng.random(4000) < 0.1 + 0.3 * z * x + 0.1 * z) * 1})
    found = effect(rows, label=1, adjust_for="z")
    assert effect(rows.value_counts().reset_index(), label=1, adjust_for="z", weights="count").interval == (
        pytest.approx(found.interval)
    )
    cells = rows.groupby(["x", "z"]).y.mean()
    standardised = ((cells[1] - cells[0]) * rows.z.value_counts(normalize=True)).sum()
    assert found.estimate == pytest.approx(standardised, abs=0.004)
    assert effect(rows, adjust_for="z").estimate == pytest.approx(
        standardised, abs=0.004
    )  # the mean of 0 and 1


@pytest.mark.parametrize(("blanked", "missing"), [*zip("zgxygy", ["state"] * 4 + ["em"] * 2, strict=True)])
def test_gaps_that_depend_on_other_cells_leave_no_bias(effect, blanked, missing):
    rng = np.random.default_rng(0)
    z, g, w = rng.normal(size=3000), rng.integers(2, size=3000), rng.normal(size=3000)
    x = rng.random(3000) < expit(z + 2 * g - 1)
    table = {"z": z, "g": g, "w": w, "x": x * 1, "y": x * (1 + w) + 2 * z + 3 * g + rng.normal(size=3000)}
    table[blanked] = np.where(rng.random(3000) < expit(w - 0.5), np.nan, table[blanked])
    found = effect(table, adjust_for=["z", "g", "w"], missing=missing)
    assert found.estimate == pytest.approx(1, abs=0.2)
    assert any(f'with a gap in "{blanked}"' in note for note in found.notes)


def test_rows_in_which_the_way_was_cut_are_left_out(effect):
    rng = np.random.default_rng(0)
    x, noise, error, set_to = rng.normal(size=(4, 900))
    targets = rng.choice(["", "m", "y"], 900)
    m = np.where(targets == "m", set_to, 2 * x + noise)
    table = {"x": x, "m": m, "y": np.where(targets == "y", set_to, m + error), "set": targets}
    for way in ({"dag": "[x][m|x][y|m]"}, {"adjust_for": []}, {"replicates": 4}):
        assert effect(table, interventions="set", **way).estimate == pytest.approx(2, abs=0.35)


def shop(rng, steps):
    """Demand drives both. Adverts add 0.5 to the next sales, and 0.6 of any sales stay: 0.3 two steps on."""
    demand, adverts, sales = rng.normal(size=(3, steps))
    for t in range(1, steps):
        demand[t] += 0.8 * demand[t - 1]
        adverts[t] += demand[t - 1]
        sales[t] += 0.6 * sales[t - 1] + 0.5 * adverts[t - 1] + demand[t - 1]
    return {"demand": demand, "adverts": adverts, "sales": sales}


def test_a_lagged_cause_is_adjusted_for_what_came_before_it(effect):
    table = shop(np.random.default_rng(0), 3000)
    found = effect(table, "adverts[t-2]", "sales", lags=2, instantaneous=False, replicates=5)
    assert holds(found, 0.3) and np.diff(found.interval) < 0.35
    assert "demand[t-3]" in found.adjusted_for and "sales[t-1]" not in found.adjusted_for
    dag = bn.learn(table, lags=2, continuous=True, instantaneous=False)
    assert holds(effect(table, "adverts[t-2]", "sales", dag=dag), 0.3)
    assert effect(table, "sales", "adverts[t-1]", lags=1).interval == (0, 0)


@pytest.mark.parametrize("series", [1, 25])
def test_intervals_allow_for_time(effect, series):
    """Both ends drift on their own, so rows taken as independent would give intervals half as wide."""
    hits = []
    for rng in cases(12, series):
        ends = rng.normal(size=(2, 500))
        for t in range(1, 500):
            ends[:, t] += 0.85 * ends[:, t - 1]
        table = {"x": ends[0], "y": ends[1], "who": np.arange(500) * series // 500}
        found = effect(table, "x[t-1]", lags=1, series="who", adjust_for=[], level=0.9, model="linear")
        hits.append(holds(found, 0))
    check_coverage(hits, 0.9)


def test_the_smokers_of_the_textbook(effect, shared):
    """Against a doubly robust estimate with splines, made outside the project."""
    rows = pd.read_csv(shared / "data" / "numeric" / "nhefs.csv")
    before = list(rows.columns[:9])
    rows["gain"] = (rows.wt82_71 > 5).where(rows.wt82_71.notna())
    expected = {"wt82_71": (3.13, 2.17, 4.09), "gain": (0.157, 0.097, 0.216), "death": (0.008, -0.034, 0.05)}
    for outcome, (size, low, high) in expected.items():
        table, label = rows[[*before, "qsmk", outcome]], {"gain": True, "death": 1}.get(outcome)
        dag = bn.DAG([("qsmk", outcome), *((name, end) for name in before for end in ("qsmk", outcome))])
        for way in (
            {"adjust_for": before},
            {"dag": dag},
            {"tiers": [before, "qsmk", outcome], "replicates": 4},
        ):
            found = effect(table, "qsmk", outcome, label=label, **way)
            assert found.estimate == pytest.approx(size, abs=(high - low) / 4)
            assert holds(found, size) and np.diff(found.interval) < 1.5 * (high - low)
    women = rows[rows.sex == 1].drop(columns=["gain", "death"])
    found = effect(women, "qsmk", "wt82_71", tiers=[before, "qsmk", "wt82_71"], replicates=4)
    assert found.estimate == pytest.approx(3.19, abs=0.7)


@pytest.mark.parametrize("kind", ["date", "hour"])
def test_intervals_hold_where_a_date_or_an_hour_confounds(effect, kind):
    """Four bins would hold a date only partly fixed, and a curve cannot follow the hours."""
    held = []
    for rng in cases(15, kind):
        days, hours = rng.integers(400, size=2000), rng.integers(24, size=2000)
        cause = days / 60 - 3.3 if kind == "date" else 1.4 * np.sin(hours / 2)
        x = 1 * (rng.logistic(size=2000) < cause / 2)
        when = np.datetime64("2020-01-01") + days if kind == "date" else hours
        table = {"when": when, "x": x, "y": x + 2 * cause + rng.normal(size=2000)}
        given = {"adjust_for": ["when"]} if len(held) % 2 else {"dag": "[when][x|when][y|x:when]"}
        low, high = effect(table, **given).interval
        held.append(low < 1 < high < low + 0.3)
    assert np.mean(held) >= 0.8
