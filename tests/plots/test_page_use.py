"""The page in a reader's hands: typing, clicking, sharing and printing."""

import inspect
import json
import re
from pathlib import Path
from urllib.parse import quote

import numpy as np
import pytest

import fastbn as bn
from fastbn._plots.page.notes import for_readers

pytestmark = pytest.mark.filterwarnings("ignore::fastbn.Note")

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
FLATS = (
    "[District][Balcony|District][Built|District][Area|District]"
    "[Heating|Area:Built][Rent|Area:Balcony:District]"
)

# Enters each text as the Enter key does, and gives the findings and the reason for a refusal.
TYPE_EACH = """(input, texts) => texts.map((text) => {
    input.value = text;
    input.dispatchEvent(new KeyboardEvent("keydown", {key: "Enter"}));
    return [document.querySelector("#findings span")?.textContent, input.validationMessage, input.value];
})"""
IS_IN_VIEW = """element => {
    const {left, right, top, bottom} = element.getBoundingClientRect();
    const corners = [[left + 2, top + 2], [right - 2, bottom - 2]];
    return corners.every((corner) => element.contains(document.elementFromPoint(...corner)));
}"""


@pytest.fixture(scope="module")
def flats():
    return bn.fit(FLATS, EXAMPLES / "flats.csv", continuous=["Built", "Area", "Heating", "Rent"])


@pytest.fixture(scope="module")
def clinic():
    return bn.fit("[Age][Smoker][LungDisease|Age:Smoker]", EXAMPLES / "clinic.csv", bins=4)


@pytest.fixture(scope="module")
def wide():
    """Thirty roots with long names, of which the first five are parents of `child`."""
    rng = np.random.default_rng(0)
    table = {f"measurement_{k}": rng.choice(["below_normal", "above_normal"], 50) for k in range(30)}
    edges = [(name, "child") for name in list(table)[:5]]
    table["child"] = rng.choice(["negative", "positive"], 50)
    return bn.fit(bn.DAG(edges, list(table)), table)


def test_numbers_are_read_as_people_write_them_or_kept_with_a_reason(reader, flats):
    numbers = {"80,5": 80.5, "$1200": 1200, "1,200": 1200, "1.200,5": 1200.5, "1 200,50 €": 1200.5}
    numbers |= {"1\u202f200": 1200, "1'200": 1200, "12,34,567": 1234567, "0,125": 0.125, " .5 ": 0.5}
    numbers |= {"\u221212": -12, "(12)": -12, "-$3": -3, "40%": 40, "1e3": 1000, "\uff17\uff10": 70}
    numbers |= {"1,234,567,891": 1234567891, "0.1234567891": 0.1234567891}
    refused = ["eighty", "80 m2", "1,2,3", "1.2.3", "80-90", "8 0", "0x10", "Infinity", "1e999", "$"]
    reader.open(flats)
    outcomes = reader.box("Area").evaluate(TYPE_EACH, [*numbers, *refused])
    assert outcomes[: len(numbers)] == [[f"Area = {x}", "", str(x)] for x in numbers.values()]
    for text, (finding, reason, kept) in zip(refused, outcomes[len(numbers) :], strict=True):
        assert (finding, kept) == (None, text) and reason


def test_a_click_elsewhere_loses_neither_the_text_nor_the_click(reader, flats):
    reader.open(flats)
    reader.box("Area").fill("80,5")
    reader.click("District", "suburb")
    assert reader.findings() == ["Area = 80.5", "District = suburb"]
    expected = flats.query("Rent", evidence={"Area": 80.5, "District": "suburb"})
    assert reader.numbers()["Rent"]["mean"] == pytest.approx(expected.mean)
    reader.box("Area").fill("large")
    reader.click("District", "centre")
    assert (reader.findings(), reader.box("Area").input_value()) == (["District = centre"], "large")
    assert "Type a number" in reader.tab.locator('[data-node="Area"] .reason').inner_text()
    reader.box("Area").fill("60")
    reader.tab.click('[aria-label="Clear District"]')  # which entering the number replaces
    assert reader.findings() == ["Area = 60"]
    reader.box("Area").fill("70")
    reader.tab.click("#clear")
    assert (reader.findings(), reader.box("Area").input_value()) == ([], "")


def test_a_finding_keeps_its_digits_and_is_told_to_lie_outside_the_data(reader, flats):
    reader.open(flats)
    for text, is_outside in [("90,000", True), ("80", False), ("-5", True), ("1,234,567,891", True)]:
        reader.type("Area", text)
        assert ("lies outside the data" in reader.text("#notes")) == is_outside
    assert reader.text('[data-node="Area"] .mean') == "1234567891"
    is_whole = "all => all.every((element) => element.scrollWidth <= element.clientWidth)"
    assert reader.tab.locator(".mean, .interval").evaluate_all(is_whole)


def test_a_binned_variable_has_a_box(reader, clinic):
    reader.open(clinic)
    cut = float(clinic.states["Age"][1].split(", ")[1].rstrip("]"))
    for age in (70, cut, cut + 0.5, 250):
        reader.type("Age", age)
        expected = clinic.query("LungDisease", evidence={"Age": age})
        assert reader.bars()["LungDisease"] == pytest.approx(expected)
        assert ("lies outside the data" in reader.text("#notes")) == (age == 250)
    reader.tab.reload()
    assert reader.findings() == ["Age = 250"]
    reader.click("Age", clinic.states["Age"][0])
    assert (reader.box("Age").input_value(), reader.text("#notes")) == ("", "")


def test_binned_dates_and_times_have_boxes(reader):
    days = np.datetime64("2024-01-01") + np.random.default_rng(0).integers(300, size=200)
    clock = [
        f"{minute // 60}:{minute % 60:02}" for minute in np.random.default_rng(1).integers(1440, size=200)
    ]
    network = bn.fit("[day][clock]", {"day": list(map(str, days)), "clock": clock}, bins=3)
    reader.open(network)
    for node, text, wrong in [("day", "2024-05-30", "2024-02-30"), ("clock", "18:30", "25:00")]:
        reader.type(node, text)
        assert reader.bars()[node] == network.marginals(evidence={node: text})[node]
        reader.type(node, wrong)
        assert reader.findings() == [] and node in reader.cards(":has(input:invalid)")


def test_a_parents_range_covers_all_its_states(reader):
    chances = dict.fromkeys((f"s{k}" for k in range(30)), 0.3) | {"s27": 0.025, "s29": 0.954}
    child = bn.Table(["p"], {state: {"no": 1 - p, "yes": p} for state, p in chances.items()})
    reader.open(bn.Network.from_tables({"p": dict.fromkeys(chances, 1 / 30), "c": child}))
    reader.tab.select_option("#target", label="c")
    assert reader.ranking("swings") == pytest.approx({"p": 0.954 - 0.025})
    assert "2.5% to 95.4%" in reader.text("#swings")


def test_what_would_say_more_about_a_number(reader, flats):
    evidence = {"Rent": 1700, "District": "suburb"}
    reader.open(flats, evidence=evidence)
    reader.tab.select_option("#target", label="Area")
    assert list(reader.ranking("next")) == ["Heating", "Balcony"]
    expected = flats.information("Area", evidence=evidence)
    for node, nats in reader.ranking("next").items():
        assert nats == pytest.approx(expected[node], abs=5 * expected.stderr.get(node, 0) + 1e-3)
    assert "Nothing that is left" not in reader.text("#advice")
    reader.click("Balcony", "yes")
    reader.type("Heating", 1300)
    assert list(reader.ranking("next")) == ["Built"]
    reader.type("Built", 1970)
    assert not reader.ranking("next") and "Nothing that is left" in reader.text("#advice")


def test_a_link_holds_the_view_and_no_path(reader, flats):
    tab, sender = reader.tab, reader.open(flats, evidence={"Area": 80.5}, do={"Balcony": "yes"})
    tab.select_option("#target", label="District")
    tab.select_option("#state", label="village")
    view = (reader.findings(), reader.text("#figure"), "village")
    tab.click("#copy")
    link = tab.input_value("#address")
    assert link.startswith("#") and sender.parent.name not in link + sender.read_text("utf-8")
    reader.click("District", "suburb")  # just after the copy
    assert "District = suburb" in reader.findings()

    colleague = reader.open(flats)
    tab.fill("#find", f"Have a look: {link}")
    assert (reader.findings(), reader.text("#figure"), tab.input_value("#state")) == view
    tab.goto("about:blank")
    tab.goto(colleague.as_uri() + link)
    assert (reader.findings(), reader.text("#figure"), tab.input_value("#state")) == view
    tab.goto(f"{colleague.as_uri()}#{quote(json.dumps({'target': 'District', 'state': 'moon'}))}")
    tab.wait_for_selector('#notes:has-text("District = moon")')


def test_a_finding_changes_its_kind_before_it_is_cleared(reader, flats):
    reader.open(flats, evidence={"Balcony": "yes", "Area": 80})
    reader.tab.click("#intervene")
    reader.click("Balcony", "yes")
    reader.box("Area").press("Enter")
    assert sorted(reader.findings()) == ["Area set to 80", "Balcony set to yes"]
    assert reader.bars()["District"] == pytest.approx(flats.query("District"))
    reader.tab.click("#observe")
    for expected in (["Area set to 80", "Balcony = yes"], ["Area set to 80"]):
        reader.click("Balcony", "yes")
        assert sorted(reader.findings()) == expected


def test_a_search_lists_every_hit_and_a_table_opens_with_its_numbers_in_view(reader, wide):
    tab = reader.tab
    reader.open(wide, evidence={f"measurement_{k}": "below_normal" for k in range(5, 30)})
    tab.fill("#find", "measure")
    assert tab.locator("#matches li").count() == 30
    tab.keyboard.press("ArrowUp")
    assert tab.locator("#matches li").last.evaluate(IS_IN_VIEW)
    tab.fill("#find", "child")
    tab.keyboard.press("Enter")
    assert all(cell.evaluate(IS_IN_VIEW) for cell in tab.locator("#details tbody tr:first-child td").all())


def test_the_network_prints_on_one_sheet(reader, wide):
    reader.open(wide, evidence={f"measurement_{k}": "below_normal" for k in range(3, 30)})
    reader.tab.select_option("#target", label="child")
    reader.ranking("next")
    reader.tab.emulate_media(media="print")
    for paper in ({"format": "A4"}, {"format": "Letter", "landscape": True}):
        assert len(re.findall(rb"/Type /Page\b", reader.tab.pdf(**paper))) == 1
    assert all(reader.tab.locator(".card").evaluate_all(f"cards => cards.map({IS_IN_VIEW})"))


def test_a_finger_can_hit_everything(reader, flats, clinic):
    too_small = """all => all.filter((element) => {
        const {width, height} = element.getBoundingClientRect();
        return width && Math.min(width, height) < 23.99;
    }).map((element) => element.outerHTML)"""
    reader.tab.set_viewport_size({"width": 360, "height": 640})
    for network, node in [(flats, "Rent"), (clinic, "LungDisease")]:
        reader.open(network, evidence={"Age": 70} if network is clinic else {"Area": 80})
        reader.tab.click(f'[data-node="{node}"] .name')
        reader.tab.click("#aim")
        reader.ranking("next")
        assert reader.tab.locator("button, input, select").evaluate_all(too_small) == []


def test_a_report_is_in_view_in_a_readers_words_and_quotes_no_cell(reader, cli, tmp_path):
    rng = np.random.default_rng(0)
    salaries = rng.normal(50_000, 9000, 300).round(2)
    cells = [f"{salary:.2f}" for salary in salaries]
    rows = [f"{a},{a},{'uv'[n % 2]},{'' if n % 9 == 0 else 'xy'[n % 2]}" for n, a in enumerate(cells)]
    rows[7] = f"withheld by Ada,{rows[7].partition(',')[2]}"
    (data := tmp_path / "staff.csv").write_text("\n".join(["pay,salary,team,site", *rows]))
    flags = ["--max-parents", "2", "--forbid", "team", "salary", "--continuous-columns", "salary"]
    status, _, notes = cli("learn", data, *flags, "--report", path := tmp_path / "r.html")
    page = path.read_text("utf-8")
    assert status == 0 and "withheld by Ada" in notes
    assert not [text for text in ["Ada", str(tmp_path), *map(str, salaries)] if text in page]
    reader.tab.goto(path.as_uri())
    reader.tab.click("#to-report")
    assert reader.tab.locator("#report h2").evaluate(IS_IN_VIEW)
    assert re.search(r'Gaps in [^.]*"site"', reader.text("#report"))
    assert not re.search(r"--[a-z]|\w=|[a-z]_[a-z]|Set missing", reader.text("#report"))


@pytest.mark.parametrize(
    ("note", "expected"),
    [
        ('Left out "id". To keep one, name it in columns.', 'Left out "id".'),
        ('Binned "age". Change this with bins. Or set continuous=True (--continuous).', 'Binned "age".'),
        ("Many edges will be chance: raise penalty, or set max_parents.", "Many edges will be chance."),
        ('Left out "max_parents. Set x=1".', 'Left out "max_parents. Set x=1".'),
        ("time_limit -- b is undecided. Give what you know in tiers.", "time_limit -- b is undecided."),
        ("More time would buy a stronger proof, and so would a low max_parents.", None),
    ],
)
def test_notes_lose_only_their_advice(note, expected):
    options = inspect.signature(bn.learn).parameters
    assert for_readers([note], options, ["time_limit", "b"]) == ([expected] if expected else [])
