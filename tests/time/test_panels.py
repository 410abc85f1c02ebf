"""Hundreds of short series whose levels go together, through learning and every use of the result."""

import numpy as np
import pandas as pd
import pytest
from reference.cases import cases
from reference.series import between
from scipy.special import expit

import fastbn as bn

pytestmark = pytest.mark.filterwarnings("ignore::fastbn.Note")

OPTIONS = {"lags": 1, "series": "who", "time": "visit", "threads": 1}
READING = {key: OPTIONS[key] for key in ("lags", "series", "time")}


def panel(rng, subjects=400, visits=12):
    """Only x0[t-1] acts on another, x1, by 0.5. The noise's sd is 1."""
    levels = 1.5 * rng.normal(size=(3, subjects, 1)) + 2 * rng.normal(size=(subjects, 1))
    x = levels + rng.normal(size=(3, subjects, visits + 1))
    x[1, :, 1:] += 0.5 * x[0, :, :-1]
    who, visit = np.indices((subjects, visits)).reshape(2, -1)
    numbers = {f"x{k}": own[:, 1:].ravel() for k, own in enumerate(x)}
    return pd.DataFrame({"who": [f"p{k}" for k in who], "visit": visit, **numbers})


@pytest.fixture(scope="module")
def learned():
    table = panel(np.random.default_rng(0))
    return table, bn.learn(table, **OPTIONS)


@pytest.mark.parametrize("how", [{}, {"model": "linear"}, {"method": "pc", "alpha": 0.001}], ids=str)
def test_levels_make_no_edge_and_hide_none(learned, how):
    dag = bn.learn(learned[0], **OPTIONS, **how).dag
    assert between(dag) == {("x0[t-1]", "x1")}
    assert dag.children("series()") == ("x0", "x1", "x2")
    assert between(bn.learn(learned[0], levels=False, **OPTIONS, **how).dag) > between(dag)


def test_a_label_and_a_point_mass_beside_them():
    rng = np.random.default_rng(0)
    table = panel(rng, 300)
    table["x1"] = np.where(table.x0 + rng.logistic(size=len(table)) > 0, "yes", "no")
    table["x2"] = np.where(rng.random(len(table)) < 0.3, 0, table.x2 + 20)
    result = bn.learn(table, **OPTIONS)
    assert {("x0", "x1"), ("series()", "x0"), ("series()", "x2")} <= set(result.dag.edges)
    assert bn.score(result, table, **READING) == pytest.approx(result.score)
    asked = bn.learn(table, levels=True, **OPTIONS).network
    assert np.isfinite(asked.log_likelihood(table))


def test_a_forecast_allows_for_the_doubt_in_a_level(learned):
    table = learned[0]
    network = bn.fit(bn.DAG([("series()", "x2")], ["x0", "x1"]), table, **READING)
    own = table[table.who == "p7"]
    answer = network.forecast(own, 1)["x2"][0]
    assert answer.mean == pytest.approx(own.x2[1:].mean(), abs=0.05)
    assert answer.sd == pytest.approx((1 + 1 / 11) ** 0.5, abs=0.03)


def test_an_update_moves_each_level_by_its_own_rows(learned):
    table = learned[0]
    network = bn.fit(bn.DAG([("series()", "x2")], ["x0", "x1"]), table, **READING)
    later = table.assign(visit=table.visit + 12, x2=table.x2 + np.where(table.who < "p2", 2, 0))
    moves = (network.update(later).predict(table, "x2") - network.predict(table, "x2"))[table.visit > 0]
    is_raised = (table.who < "p2")[table.visit > 0]
    assert moves[is_raised].mean() == pytest.approx(1, abs=0.15)
    assert abs(moves[~is_raised]).max() < 0.05


def test_tests_with_the_series_keep_their_level():
    given, against = [], []
    for rng in cases(150, "level"):
        table = panel(rng, 100, 5).assign(x1=rng.exponential(size=500))
        given.append(bn.independence(table, "x0", "x2", given=["who"], columns=["who", "x0", "x2"]).p_value)
        against.append(bn.independence(table, "who", "x1", columns=["who", "x1"]).p_value)
    assert [np.mean(np.less(own, 0.1)) for own in (given, against)] == pytest.approx([0.1, 0.1], abs=0.06)
    assert bn.independence(table, "who", "x0", given=["x2"], columns=["who", "x0", "x2"]).p_value < 1e-9


def test_a_lagged_effect_within_subjects(learned):
    table, result = learned
    low, high = bn.effect(table, "x0[t-1]", "x1", values=(0, 1), dag=result.dag, **OPTIONS).interval
    assert 0.43 < low < 0.5 < high < 0.57


@pytest.mark.parametrize(("clinics", "patients"), [(40, 15), (300, 4)])
def test_intervals_hold_where_many_small_clinics_confound(clinics, patients):
    held = []
    for rng in cases(25, clinics):
        quality = rng.normal(size=clinics).repeat(patients)
        treated = rng.random(len(quality)) < expit(quality)
        cured = rng.random(len(quality)) < expit(treated + quality)
        clinic = [f"c{k // patients}" for k in range(len(quality))]
        table = {"clinic": clinic, "treated": 1 * treated, "cured": 1 * cured}
        found = bn.effect(table, "treated", "cured", values=(0, 1), adjust_for=["clinic"], threads=1)
        held.append(found.interval[0] < np.mean(expit(1 + quality) - expit(quality)) < found.interval[1])
    assert np.mean(held) >= 0.84


def test_a_history_may_spell_its_series_in_another_case(learned):
    table = learned[0].assign(who=learned[0].who.str.replace("p", "Patient "))
    dag, own = bn.DAG([("series()", "x2")], ["x0", "x1"]), table[table.who == "Patient 7"]
    network, shouted = bn.fit(dag, table, **READING), own.assign(who="PATIENT 7")
    assert network.forecast(shouted, 1)["x2"][0].mean == network.forecast(own, 1)["x2"][0].mean
    assert bn.fit(dag, table, case="keep", **READING).forecast(shouted, 1)["x2"][0].sd > 2
