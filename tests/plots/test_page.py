"""The page, in a real browser."""

import itertools
import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from reference.cases import cases, pick
from reference.enumeration import joint, make_model, margin, random_model

import fastbn as bn
from fastbn._plots import layout
from fastbn._plots.page import content

pytestmark = pytest.mark.filterwarnings("ignore::fastbn.Note")

CLINIC = Path(__file__).resolve().parents[2] / "examples" / "clinic.csv"
HOSTILE = [
    "</script><img src=x onerror=alert(1)>",
    "<!--<script>",
    "say \"hi\" & 'bye'",
    "$x$ ${title} `a` \\",
    "שלום (1)",
    "__proto__",
    "two  spaces\u2028#%",
]


@pytest.fixture(scope="module")
def chest():
    """Part of Lauritzen and Spiegelhalter's Asia network, where `either` is a logical or."""
    families = {
        "smoke": ([], [0.5, 0.5]),
        "tub": ([], [0.0104, 0.9896]),
        "lung": (["smoke"], [[0.1, 0.9], [0.01, 0.99]]),
        "either": (["lung", "tub"], np.eye(2)[[[0, 0], [0, 1]]]),
        "xray": (["either"], [[0.98, 0.02], [0.05, 0.95]]),
    }
    model = make_model(families, dict.fromkeys(families, ("yes", "no")))
    return bn.Network(replace(model, undecided=(("lung", "smoke"),)))


def assert_bars(reader, expected):
    bars = reader.bars()
    assert bars.keys() == expected.keys()
    for node, answer in expected.items():
        assert bars[node] == pytest.approx(answer, abs=1e-9)


def test_clicks_give_the_joint_tables_margins(reader):
    for rng in cases(2, "page"):
        model = random_model(rng, most_nodes=9, zeros=pick(rng, [0, 0.3, 0.6]))
        reader.open(bn.Network(model))
        seen, forced = {}, {}
        for _ in range(6):
            node, sets = pick(rng, model.dag.nodes), rng.random() < 0.35
            state = int(rng.integers(model.tables[node].shape[-1]))
            reader.tab.keyboard.press("i" if sets else "o")
            reader.click(node, f"s{state}")
            if state not in (seen.pop(node, None), forced.pop(node, None)):
                (forced if sets else seen)[node] = state
            table = joint(model, seen, forced)
            assert ("Impossible" in reader.text("#problem")) == (table.sum() == 0)
            if table.sum():
                margins = {v: margin(model, table, [v]) / table.sum() for v in model.dag.nodes}
                assert_bars(
                    reader, {v: {f"s{k}": p for k, p in enumerate(own)} for v, own in margins.items()}
                )


def random_mixed_network(rng):
    """Fitted to correlated columns, of which the continuous ones are far from 0."""
    names = [f"v{k}" for k in range(rng.integers(3, 8))]
    share = pick(rng, [0.4, 0.7, 1])
    continuous = [name for name in names if rng.random() < share] or names[-1:]
    values = rng.normal(size=(400, len(names))) @ rng.normal(size=(len(names), len(names)))
    table = {
        name: 100 + column if name in continuous else [f"s{k}" for k in np.digitize(column, [-1, 1])]
        for name, column in zip(names, values.T, strict=True)
    }
    edges = [edge for edge in itertools.combinations(names, 2) if rng.random() < 0.45]
    return bn.fit(bn.DAG(edges, names), table, continuous=continuous, ess=20)


@pytest.mark.usefixtures("linear_model")
def test_mixed_networks_are_exact_or_within_their_error(reader):
    for rng in cases(1, "mixed page"):
        network = random_mixed_network(rng)
        reader.open(network)
        row, case = network.sample(1, seed=0).to_arrow().to_pylist()[0], {"evidence": {}, "do": {}}
        for node in map(str, rng.permutation(network.dag.nodes)[:2]):
            kind = pick(rng, ["evidence", "evidence", "do"])
            reader.tab.click("#intervene" if kind == "do" else "#observe")
            (reader.type if node in network.continuous else reader.click)(node, row[node])
            case[kind][node] = row[node]
            sampled = reader.cards(':has(.badge:has-text("sampled"))')
            bars, numbers, errors = reader.bars(), reader.numbers(), reader.errors()
            for target, answer in network.marginals(**case).items():
                if target in bars:
                    own = max(answer.stderr.values()) if hasattr(answer, "stderr") else 0
                    error = math.hypot(errors[target], own)
                    assert bars[target] == pytest.approx(answer, abs=5 * error + 1e-9)
                elif target in sampled:
                    error = math.hypot(numbers[target]["stderr"], answer.stderr)
                    assert 0 < abs(numbers[target]["mean"] - answer.mean) < 5 * error
                    # Of the weight, 5% lies above the interval, with the standard error of a share.
                    effective = (answer.sd / error) ** 2
                    spread = 5 * math.sqrt(0.05 * 0.95 / effective)
                    low, high = answer.quantile(np.clip([0.95 - spread, 0.95 + spread], 1e-9, 1 - 1e-9))
                    assert low < numbers[target]["high"] < high
                else:
                    exact = [answer.mean, answer.sd, *answer.quantile([0.05, 0.95]), 0]
                    assert list(numbers[target].values()) == pytest.approx(exact, abs=1e-6)


@pytest.mark.usefixtures("linear_model")
def test_only_what_hangs_on_an_unknown_bin_is_sampled(reader):
    network = bn.fit("[Age][Smoker][LungDisease|Age:Smoker]", bn.read_data(CLINIC, continuous=["Age"]))
    reader.open(network)
    assert reader.cards(':has-text("sampled")') == {"LungDisease"}
    assert "standard error" in reader.text("#notes")
    reader.type("Age", "sixty")
    assert reader.cards(":has(input:invalid)") == {"Age"}
    reader.type("Age", 60)
    assert (reader.cards(':has-text("sampled")'), reader.text("#notes")) == (set(), "")
    reader.type("Age", "")
    reader.tab.select_option("#target", label="LungDisease")
    assert reader.ranking("next").keys() == {"Age", "Smoker"}


def test_a_gaussian_targets_information(reader):
    x, noise = np.random.default_rng(0).normal(size=(2, 50))
    reader.open(bn.fit("[x][y|x][z]", {"x": x, "y": x + noise, "z": noise}, continuous=["x", "y", "z"]))
    reader.tab.select_option("#target", label="y")
    assert reader.ranking("next") == pytest.approx(
        {"x": -math.log(1 - np.corrcoef(x, x + noise)[0, 1] ** 2) / 2}
    )


def test_the_advice_is_explain_and_information(reader, chest):
    evidence = {"smoke": "no", "xray": "yes"}
    reader.open(chest, evidence=evidence)
    reader.tab.select_option("#target", label="lung")
    changes = {node: change["yes"] for node, change in chest.explain("lung", evidence).items()}
    assert reader.ranking("drivers") == pytest.approx(changes)
    information = chest.information("lung", evidence=evidence)
    assert reader.ranking("next") == pytest.approx(information)
    assert list(reader.ranking("next")) == list(information)
    reader.tab.select_option("#state", label="no")
    assert reader.ranking("drivers") == pytest.approx({node: -change for node, change in changes.items()})
    assert "▲" in reader.text('[data-variable="tub"][data-state="yes"]')


def test_impossible_findings_and_doubtful_interventions_are_named(reader, chest):
    reader.open(chest, evidence={"smoke": "yes", "tub": "yes"})
    reader.click("either", "no")
    assert "tub = yes and either = no cannot occur together" in reader.text("#problem")
    assert "smoke" not in reader.text("#problem")
    reader.tab.click("#clear")
    assert reader.text("#problem") == ""
    assert_bars(reader, chest.marginals())
    reader.tab.click("#intervene")
    reader.click("tub", "yes")
    assert reader.text("#notes") == ""
    reader.click("lung", "yes")
    assert "smoke – lung" in reader.text("#notes")


def test_names_appear_as_typed_and_a_link_restores_them(reader):
    table = np.random.default_rng(0).dirichlet(np.ones(len(HOSTILE)), len(HOSTILE))
    families = {HOSTILE[0]: ([], table[0])} | {b: ([a], table) for a, b in itertools.pairwise(HOSTILE)}
    network = bn.Network(make_model(families, dict.fromkeys(HOSTILE, HOSTILE)))
    reader.open(network, edge_labels={(HOSTILE[0], HOSTILE[1]): HOSTILE[0]})
    tab = reader.tab
    assert tab.locator(".name").all_inner_texts() == HOSTILE
    assert tab.locator(".label").all_text_contents() == HOSTILE * len(HOSTILE)
    assert reader.text("#edges") == HOSTILE[0]
    reader.click(HOSTILE[0], HOSTILE[6])
    tab.keyboard.press("i")
    reader.click(HOSTILE[5], HOSTILE[0])
    tab.locator(".name").nth(1).click()
    tab.click("#aim")
    assert reader.ranking("drivers").keys() == {HOSTILE[0], HOSTILE[5]}
    assert tab.locator("#details tbody th").all_text_contents() == HOSTILE
    assert (tab.locator("img").count(), tab.locator("script").count()) == (0, 2)
    link = tab.url
    tab.goto("about:blank")
    tab.goto(link)
    assert_bars(reader, network.marginals(evidence={HOSTILE[0]: HOSTILE[6]}, do={HOSTILE[5]: HOSTILE[0]}))
    assert reader.cards(".target") == {HOSTILE[1]}
    for damaged in (link[:-9], link.replace("__proto__", "absent")):
        tab.goto("about:blank")
        tab.goto(damaged)
        assert "The link" in reader.text("#notes")


def test_by_keyboard_alone(reader, chest):
    reader.open(chest)
    keys = reader.tab.keyboard
    keys.press("/")
    keys.type("LUN")
    for key in ("Enter", "Tab", "Space"):
        keys.press(key)
    assert_bars(reader, chest.marginals(evidence={"lung": "yes"}))
    assert reader.tab.locator("#details td").all_inner_texts() == ["0.1", "0.9", "0.01", "0.99"]
    for key in ("Escape", "Tab", "Tab", "Tab", "Enter"):  # past the buttons that clear lung and close it
        keys.press(key)
    assert reader.cards() == {"smoke", "lung", "either"}
    reader.tab.fill("#depth", "2")
    keys.press("Enter")
    assert reader.cards() == set(chest.dag.nodes)


def test_zoom_pan_phone_and_print(reader, chest):
    reader.open(chest)
    tab, card = reader.tab, reader.tab.locator('[data-node="either"]')
    small = card.bounding_box()
    for _ in range(3):
        tab.keyboard.press("+")
    large = card.bounding_box()
    assert large["width"] > 2 * small["width"]
    x, y = large["x"] + 50, large["y"] + large["height"] / 2  # on a state, which a drag must not click
    tab.mouse.move(x, y)
    tab.mouse.down()
    tab.mouse.move(x, y - 60, steps=2)
    tab.mouse.up()
    assert card.bounding_box()["y"] == pytest.approx(large["y"] - 60, abs=1)
    assert reader.text("#findings") == ""
    is_whole = (
        "selector => { const e = document.querySelector(selector); return e.scrollWidth <= e.clientWidth }"
    )
    tab.set_viewport_size({"width": 360, "height": 640})
    assert tab.evaluate(is_whole, "html") and not tab.evaluate(is_whole, "#stage")
    tab.set_viewport_size({"width": 700, "height": 640})
    tab.emulate_media(media="print")
    assert tab.evaluate(is_whole, "html") and not tab.is_visible("nav")


def test_a_network_too_large_is_sampled_or_drawn_with_its_priors(reader, monkeypatch):
    """Each pair of 6 roots has a child, which ties all the roots into one table of 20 ** 6 entries."""
    rng = np.random.default_rng(0)
    families = {root: ([], rng.dirichlet(np.ones(20))) for root in "abcdef"}
    for pair in itertools.combinations("abcdef", 2):
        families["".join(pair)] = (pair, rng.dirichlet([1, 1], (20, 20)))
    network = bn.Network(make_model(families))
    priors = {node: network.query(node) for node in families}
    reader.open(network)
    assert_bars(reader, priors)
    assert reader.text("#notes") == ""
    reader.click("ab", "s0")
    bars, errors = reader.bars(), reader.errors()
    assert reader.cards(':has-text("sampled")') == families.keys() - {*"abcdef", "ab"}
    for node in families.keys() - {"ab"}:
        expected = network.query(node, evidence={"ab": "s0"})
        assert bars[node] == pytest.approx(expected, abs=5 * errors[node] + 1e-9)

    monkeypatch.setattr(content, "MOST_NUMBERS", 10)
    monkeypatch.setattr(layout, "MAX_PIECES", 10)
    reader.open(network)
    reader.click("ab", "s0")
    assert "too large for a page" in reader.text("#notes")
    assert_bars(reader, priors)
    assert reader.tab.locator("#edges path").count() == 30


def test_lagged_variables_are_always_given(reader):
    model = make_model({"X[t-1]": ([], [0, 1]), "X": (["X[t-1]"], [[0.9, 0.1], [0.2, 0.8]])})
    reader.open(bn.Network(replace(model, lagged={"X[t-1]": ("X", 1)})))
    assert "conditional on the past values" in reader.text("#notes")
    for expected in (0.2, 0.9, 0.2):  # at the start; with the other state; and once that is cleared
        assert reader.bars()["X"]["s0"] == pytest.approx(expected)
        reader.click("X[t-1]", "s0")


def test_a_notebook_shows_the_same_page(reader, chest, tmp_path):
    chest.save(tmp_path / "page.html")
    assert chest.explore().html.strip() == (tmp_path / "page.html").read_text("utf-8").strip()
    (tmp_path / "notebook.html").write_text(chest.explore()._repr_html_(), "utf-8")
    reader.tab.goto((tmp_path / "notebook.html").as_uri())
    frame = reader.tab.frame_locator("iframe")
    frame.locator('[data-variable="tub"][data-state="yes"]').click()
    assert (
        frame.locator('[data-variable="either"][data-state="yes"]').get_attribute("data-probability") == "1"
    )
