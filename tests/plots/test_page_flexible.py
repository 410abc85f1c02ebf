"""The page of a network with curves, logistic nodes and point masses, in a real browser."""

import math

import numpy as np
import pytest
from reference.series import shared_series

import fastbn as bn

pytestmark = pytest.mark.filterwarnings("ignore::fastbn.Note")

DAG = "[size][town][price|size:town][swing][bowl|swing][sold|price:town][claims|size][gauge|price]"


@pytest.fixture(scope="module")
def network():
    rng, rows = np.random.default_rng(0), 800
    size, town, swing = rng.lognormal(4, 0.5, rows), rng.integers(2, size=rows), rng.uniform(-3, 3, rows)
    price = np.exp(np.where(town, 1.5 * np.log(size) - 2, 0.5 * np.log(size) + 2) + rng.normal(0, 0.2, rows))
    odds = 2 * np.log(price) - 8 + town + rng.logistic(size=rows)
    table = {
        "size": size,
        "town": np.array(["Ash", "Elm"])[town],
        "price": price,
        "swing": swing,
        "bowl": swing**2 + 0.3 * rng.standard_t(3, rows),
        "sold": np.array(["a: no", "b: late", "c: soon"])[np.digitize(odds, [-0.5, 1])],
        "claims": np.ceil(rng.lognormal(2, 1, rows)) * (rng.random(rows) < size / (size + 100)),
        "gauge": np.log(price) + rng.normal(0, 0.002, rows),
    }
    network = bn.fit(DAG, table)
    kinds = [network.conditional(v).kind for v in ("price", "sold", "claims")]
    assert kinds == ["regression", "logistic", "point-mass"]
    assert "heavy" in network.conditional("bowl").noise
    return network


@pytest.mark.parametrize(
    "case",
    [
        {},
        {"evidence": {"bowl": 4, "sold": "c: soon", "claims": 0}},  # swing has two modes
        {"evidence": {"price": 150, "claims": 12, "swing": 4}},  # beyond the data
        {"evidence": {"sold": "a: no"}, "do": {"size": 900}},
    ],
)
def test_answers_agree_with_python(reader, network, case):
    reader.open(network, **case)
    bars, numbers, errors = reader.bars(), reader.numbers(), reader.errors()
    for target, answer in network.marginals(**case, samples=30_000).items():
        if target in bars:
            error = math.hypot(errors[target], max(getattr(answer, "stderr", {"": 0}).values()))
            assert bars[target] == pytest.approx(answer, abs=5 * error + 1e-9)
        elif answer.sd:
            error = math.hypot(errors[target], answer.stderr or 0)
            assert numbers[target]["mean"] == pytest.approx(answer.mean, abs=5 * error + 1e-9)
            spread = 5 * math.sqrt(0.05 * 0.95 * ((error / answer.sd) ** 2 + 1e-4))
            for end, level in ("low", 0.05), ("high", 0.95):
                low, high = answer.quantile(np.clip([level - spread, level + spread], 1e-9, 1 - 1e-9))
                assert low <= numbers[target][end] <= high, (target, end)


def test_a_finding_that_few_blind_draws_fit(reader, network):
    """The gauge reads the log of the price to within 0.002."""
    evidence = {"gauge": 4.2, "size": 60, "town": "Ash"}
    reader.open(network, evidence=evidence)
    price, expected = reader.numbers()["price"], network.query("price", evidence=evidence)
    assert price["sd"] == pytest.approx(0.002 * math.exp(4.2), rel=0.2)
    assert price["mean"] == pytest.approx(expected.mean, abs=0.05 * price["sd"])
    assert price["stderr"] < price["sd"] / 100  # blind draws would be worth about 500


def test_a_count_stays_a_count_and_shows_its_zeros(reader, network):
    reader.open(network)
    claims = reader.numbers()["claims"]
    assert claims["low"] == 0 < claims["high"] == round(claims["high"])
    zeros = np.mean(np.array(network.sample(20_000, seed=0).to_arrow()["claims"]) == 0)
    share, rest = reader.text('[data-node="claims"] .share').split("%")
    assert (float(share) / 100, rest) == (pytest.approx(zeros, abs=0.025), " are 0")
    outline = reader.tab.get_attribute('[data-node="size"] .now', "d")
    depths = [float(point.split(",")[1]) for point in outline.split("L")[1].removesuffix("V1").split()]
    assert np.argmin(depths) < len(depths) / 3  # the peak of a density with a long right tail


def test_an_exact_answer_keeps_to_the_support(reader):
    rng = np.random.default_rng(0)
    x = rng.normal(size=300)
    table = {"x": x, "y": (60 + 15 * x + rng.normal(0, 8, 300)).round()}
    network = bn.fit("[x][y|x]", table)
    reader.open(network, evidence={"x": -3.8})
    answer = network.query("y", evidence={"x": -3.8})
    expected = [answer.mean, answer.sd, *answer.quantile([0.05, 0.95]), 0]
    assert list(reader.numbers()["y"].values()) == pytest.approx(expected, abs=1e-3)
    assert expected[2] >= 0


def test_the_fit_for_a_blank_parent_is_not_taken(reader):
    rng = np.random.default_rng(0)
    x, noise, other = rng.normal(size=(3, 600))
    table = {"x": np.where(np.arange(600) % 3, x, np.nan), "near": x + 0.3 * other, "y": 3 * x + 0.3 * noise}
    network = bn.fit("[x][near][y|x:near]", table)
    assert network.conditional("y").form.fits.by == ("x",)
    reader.open(network, evidence={"x": 1, "near": -1})
    assert reader.numbers()["y"]["mean"] == pytest.approx(3, abs=0.3)


def test_the_panel_has_a_curve_for_each_parent(reader, network):
    reader.open(network)
    reader.tab.click('[data-node="price"] .name')
    assert reader.text("#words").lower() == f"{network.conditional('price').words()}."
    assert reader.tab.locator(".curves figcaption").all_text_contents() == ["size", "town"]
    reader.tab.click('[data-node="bowl"] .name')
    points = reader.tab.get_attribute(".curves .curve", "d")[1:].split()
    depths = [float(point.split(",")[1]) for point in points]
    assert abs(np.argmax(depths) - len(depths) // 2) <= 1  # the bottom of the bowl
    reader.tab.select_option("#target", label="sold")
    assert next(iter(reader.ranking("next"))) in ("price", "gauge")


def test_a_lagged_count_starts_at_a_count(reader):
    rng, cases = np.random.default_rng(0), [5]
    for _ in range(400):
        cases.append(rng.negative_binomial(2, 2 / (6 + 0.7 * cases[-1])))
    reader.open(bn.learn({"cases": cases}, lags=1).network)
    numbers = reader.numbers()
    assert numbers["cases[t-1]"]["mean"] == pytest.approx(np.median(cases), abs=2)
    assert numbers["cases[t-1]"]["mean"] % 1 == 0 <= numbers["cases"]["low"]
    assert "-" not in reader.text('[data-node="cases[t-1]"] .interval')


def test_a_season_is_given_and_drawn_apart(reader):
    table, options = shared_series("week", np.random.default_rng(0), 1)
    network = bn.learn(table, lags=1, **options).network
    reader.open(network)
    numbers = reader.numbers()
    given = {name: numbers[name]["mean"] for name in ("season(week)", "x0[t-1]")}
    assert given["season(week)"] == network.forecast(table, 1, samples=2).times[0].weekday()
    assert numbers["x0"]["mean"] == pytest.approx(network.query("x0", evidence=given).mean, abs=0.05)
    assert reader.tab.locator("#edges .of-clock").count() == 1 and "given" in reader.text("#bands")
