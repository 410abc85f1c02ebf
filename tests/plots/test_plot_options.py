"""What `plot`, `save` and `convert` add to the bare structure."""

import itertools
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import matplotlib
import numpy as np
import pandas
import pytest
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch, PathPatch
from reference.cases import cases
from reference.enumeration import make_model

import fastbn as bn
from fastbn._model.signs import edge_sign
from fastbn._plots import layout
from fastbn._plots.network import Picture, draw

pytestmark = pytest.mark.filterwarnings("ignore::fastbn.Note")

CLINIC = Path(__file__).resolve().parents[2] / "examples" / "clinic.csv"
STRUCTURE = "[Age][Vaccinated|Age][Flu|Vaccinated][Fever|Flu][Cough|Flu]"
LAGGED = bn.DAG([("A[t-1]", "A"), ("A[t-2]", "A"), ("A[t-2]", "B"), ("B[t-1]", "A"), ("A", "B")], ["B[t-2]"])


@pytest.fixture(scope="module")
def network():
    return bn.fit(STRUCTURE, CLINIC, model="linear")


def plotted(thing, **options):
    return bn.plot(thing, ax=Figure().add_subplot(), **options)


def texts(ax):
    return [text.get_text() for text in ax.texts]


def places(ax):
    return {text.get_text(): text.get_position() for text in ax.texts}


def boxes(ax):
    return [patch for patch in ax.patches if isinstance(patch, FancyBboxPatch)]


def test_bars_show_the_marginals_under_evidence(network):
    case = {"evidence": {"Fever": "yes"}, "do": {"Vaccinated": "no"}}
    shown, answers = texts(plotted(network, **case)), network.marginals(**case)
    for node in ("Flu", "Cough"):
        rows = [text for label, p in answers[node].items() for text in (label, f"{p:.1%}")]
        assert shown[shown.index(node) + 1 :][: len(rows)] == rows
    assert shown[shown.index("Age") + 1].startswith(f"mean {answers['Age'].mean:.1f}\n90%")


def test_a_neighbourhood_names_the_findings_outside_it(network):
    assert texts(plotted(network, around="Vaccinated")) == ["Age", "Flu", "Vaccinated"]
    assert texts(plotted(network.dag, around="Fever", depth=2)) == ["Cough", "Fever", "Flu", "Vaccinated"]
    ax = plotted(network, around=["Age", "Flu"], depth=0, evidence={"Fever": "yes"})
    assert ax.get_legend().get_title().get_text() == "Given Fever = yes"


def test_continuous_and_highlighted_nodes_and_edges_stand_out(network):
    ax = plotted(network, highlight=["Flu", ("Flu", "Fever")])
    age, cough, fever, flu, _ = (box.get_facecolor() for box in boxes(ax))
    assert cough == fever and len({age, cough, flu}) == 3
    lines = [patch.get_linewidth() for patch in ax.patches if isinstance(patch, PathPatch)]
    assert network.dag.edges[np.argmax(lines)] == ("Flu", "Fever")


@pytest.mark.usefixtures("linear_model")
def test_edge_labels(network):
    ax = plotted(network, edge_labels={("Flu", "Fever"): "$x$", ("Flu", "Cough"): 1 / 3})
    assert texts(ax)[5:] == ["0.3333", "$x$"]
    assert places(ax)["Fever"][1] < places(ax)["$x$"][1] < places(ax)["Flu"][1]
    assert texts(plotted(network, edge_labels="sign"))[5:] == ["+", "+", "−"]  # Cough has no order


@pytest.mark.parametrize(
    ("chances", "sign"),
    [([[0.1, 0.5], [0.2, 0.5]], "+"), ([[0.3, 0.5], [0.2, 0.4]], "-"), ([[0.1, 0.5], [0.2, 0.4]], "mixed")],
)
def test_a_sign_holds_whatever_the_other_parents_are(chances, sign):
    table = np.stack([1 - np.array(chances), chances], axis=-1)
    model = make_model({"a": ([], [0.5, 0.5]), "b": ([], [0.5, 0.5]), "c": (["a", "b"], table)})
    assert (edge_sign(model, "a", "c"), edge_sign(model, "b", "c")) == (sign, "+")


@pytest.mark.parametrize(("ordered", "sign"), [(True, "+"), (False, None)])
def test_a_declared_order_gives_a_sign(tmp_path, ordered, sign):
    levels = ["low", "mid", "high"]
    dose = pandas.Categorical(np.repeat(levels, 4), levels, ordered)
    frame = pandas.DataFrame({"dose": dose, "ill": list("nnnynnyynyyy")})
    frame.to_parquet(tmp_path / "t.parquet")
    for table in (frame, tmp_path / "t.parquet"):
        bn.fit("[dose][ill|dose]", table).save(tmp_path / "n.json")
        assert edge_sign(bn.load(tmp_path / "n.json")._model, "dose", "ill") == sign


def test_signs_of_numbers():
    x, noise = np.random.default_rng(0).normal(size=(2, 400))
    group = np.arange(400) % 2
    table = {"x": x, "g": group, "down": 3 * group - x + noise, "both": x * (2 * group - 1) + noise}
    model = bn.fit("[x][g][down|x:g][both|x:g]", table, continuous=True)._model
    signs = [edge_sign(model, *edge) for edge in [("x", "down"), ("g", "down"), ("x", "both")]]
    assert signs == ["-", "+", "mixed"]


def test_a_learned_network_has_its_tiers_as_rows():
    tiers = [["Smoker", "Age"], ["Flu", "LungDisease"], ["Fever", "Cough", "XRay"]]
    result = bn.learn(CLINIC, tiers=tiers)
    for thing in (result, result.network):
        at = places(plotted(thing))
        (first,), (second,), (third,) = ({at[node][1] for node in tier} for tier in tiers)
        assert first > second > third


def test_tiers_keep_their_order_in_any_graph():
    for rng in cases(6, "tiers"):
        count = int(rng.integers(2, 30))
        edges = [edge for edge in itertools.combinations(range(count), 2) if rng.random() < 3 / count]
        tiers = {node: int(rng.integers(3)) for node in range(count) if not node or rng.random() < 0.8}
        found = layout.tiered([(50, 25)] * count, edges, tiers, False)
        for a, b in itertools.permutations(range(count), 2):
            (ax, ay), (bx, by) = found.centres[a], found.centres[b]
            assert abs(ax - bx) >= 50 or abs(ay - by) >= 25
            assert ay > by or not tiers.get(a, 9) < tiers.get(b, -1)


def test_time_steps_stand_side_by_side():
    at = places(plotted(LAGGED))
    assert at["A[t-2]"][0] == at["B[t-2]"][0] < at["A[t-1]"][0] == at["B[t-1]"][0] < at["A"][0] == at["B"][0]
    assert at["A[t-2]"][1] == at["A[t-1]"][1] == at["A"][1] != at["B"][1]
    assert plotted(bn.DAG([("A[t-1]", "A")])).get_legend() is None  # time decides the direction


def test_a_summary_has_the_lags_on_its_edges():
    assert texts(plotted(LAGGED, summary=True)) == ["A", "B", "1, 2", "0, 2", "1"]


def test_a_forecast_has_its_bands(tmp_path):
    table = {"x": np.random.default_rng(0).normal(size=60).cumsum(), "s": list("aab") * 20}
    forecast = bn.learn(table, lags=1, continuous=["x"]).network.forecast(table, 3)
    ax = plotted({"x": forecast["x"]})
    assert list(ax.lines[0].get_ydata()) == [step.mean for step in forecast["x"]]
    assert ax.collections[0].get_paths()[0].vertices[:, 1].max() == max(
        s.quantile(0.95) for s in forecast["x"]
    )
    bars = plotted({"s": forecast["s"]}).patches[0].get_data().values
    assert list(bars) == [step["a"] for step in forecast["s"]]
    with pytest.raises(bn.InputError, match="One Axes holds one variable"):
        plotted(forecast)


def test_no_two_keys_of_the_confidence_legend_look_alike():
    picture = Picture(bn.DAG(itertools.pairwise("ABC")), [("A", "B")], {("A", "B"): 0.3, ("B", "C"): 1.0})
    keys = draw(picture, Figure().add_subplot()).get_legend().get_lines()
    assert len({(round(key.get_linewidth(), 1), key.get_linestyle()) for key in keys}) == len(keys) == 5


def test_threads_save_the_same_bytes_and_leave_the_settings(tmp_path):
    small = bn.Network(make_model({"a": ([], [1]), "b": (["a"], [[1]])}))
    paths, before = [tmp_path / f"{number}.svg" for number in range(6)], dict(matplotlib.rcParams)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(small.save, paths))
    assert len({path.read_bytes() for path in paths}) == 1
    assert dict(matplotlib.rcParams) == before


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("x.svg", {"around": "Flue"}, 'Did you mean "Flu"'),
        ("x.svg", {"depth": 2}, "around"),
        ("x.svg", {"highlight": [("Fever", "Flu")]}, "It has Flu -> Fever"),
        ("x.svg", {"edge_labels": "signs"}, 'Did you mean "sign"'),
        ("x.svg", {"edge_labels": 3}, "edge_labels must be"),
        ("x.svg", {"summary": True}, "network with lags"),
        ("x.html", {"evidence": {"Flu": "maybe"}}, "no state"),
        ("x.html", {"likelihood": {"Flu": {"no": 1, "yes": 2}}}, "likelihood belongs to pictures"),
        ("x.json", {"marginals": True}, "marginals belongs to pictures and pages"),
        ("x.jpg", {}, r"\.html"),
    ],
)
def test_refusals(network, tmp_path, name, options, message):
    with pytest.raises(bn.InputError, match=message):
        network.save(tmp_path / name, **options)
    assert not list(tmp_path.iterdir())


def test_a_structure_has_no_marginals():
    with pytest.raises(bn.InputError, match="marginals needs a network's tables"):
        plotted(LAGGED, marginals=True)


def test_convert_takes_the_same_options(network, cli, tmp_path):
    network.save(stored := tmp_path / "n.json")
    options = {"evidence": {"Age": 60}, "around": "Flu", "depth": 2, "highlight": ["Flu", "Age"]}
    flags = "--given Age 60 --around Flu --depth 2 --highlight Flu,Age --edge-label Flu Fever hot"
    for suffix in ("svg", "html"):
        network.save(tmp_path / f"a.{suffix}", edge_labels={("Flu", "Fever"): "hot"}, **options)
        assert cli("convert", stored, tmp_path / f"b.{suffix}", *flags.split())[0] == 0
        assert (tmp_path / f"a.{suffix}").read_bytes() == (tmp_path / f"b.{suffix}").read_bytes()


def test_a_report_says_what_was_learned_and_holds_no_row(cli, tmp_path):
    a, noise = np.random.default_rng(0).normal(size=(2, 200)).round(5)
    rows = [f"patient{n}x,{x},{x + e:.5f}" for n, (x, e) in enumerate(zip(a, noise, strict=True))]
    (data := tmp_path / "table.csv").write_text("\n".join(["name,<i>a,b", *rows]))
    status, printed, notes = cli("learn", data, "--continuous", "--report", tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text("utf-8")
    loss = bn.edge_strength("[<i>a][b|<i>a]", data, continuous=True).edges[0].score_loss
    assert status == 0 and "Left out" in notes
    for expected in (re.search(r"BIC .*optimal", printed)[0], "Left out", "&lt;i&gt;a – b", f"{loss:.2f}"):
        assert expected in page
    assert not any(text in page for text in ["<i>a", "patient", str(tmp_path), *map(str, a[abs(a) > 0.1])])
    assert cli("learn", data, "--report", tmp_path / "r.png")[0] == 2
