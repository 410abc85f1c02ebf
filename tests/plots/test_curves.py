"""`plot(network, curves=v)` against the functions that made the rows."""

import numpy as np
import pytest
from matplotlib.figure import Figure

import fastbn as bn

pytestmark = pytest.mark.filterwarnings("ignore::fastbn.Note")

TOWN = "$town$"


@pytest.fixture(scope="module")
def network():
    rng = np.random.default_rng(0)
    x, town = rng.uniform(-3, 3, 3000), rng.random(3000) < 0.3
    table = {
        "x": x,
        TOWN: np.where(town, "$5-$10", "Ash"),
        "y": x**2 + 4 * town + rng.normal(size=3000),
        "ill": np.where(x + town + rng.logistic(size=3000) > 0, "yes", "no"),
    }
    return bn.fit(f"[x][{TOWN}][y|x:{TOWN}][ill|x:{TOWN}]", table)


def panels(network, **options):
    ax = Figure().add_subplot()
    assert bn.plot(network, ax=ax, **options) is ax
    return {own.get_xlabel().replace("\\", ""): own for own in ax.figure.axes}


def band(ax):
    points = ax.collections[0].get_paths()[0].vertices
    return np.array([[f(points[points[:, 0] == x, 1]) for x in ax.lines[0].get_xdata()] for f in (min, max)])


@pytest.mark.parametrize(("evidence", "shift"), [(None, 0), ({TOWN: "$5-$10"}, 4)])
def test_a_number_has_its_curve_in_a_band(network, evidence, shift):
    shown = panels(network, curves="y", evidence=evidence)
    x, y = shown["x"].lines[0].get_data()
    assert [x[0], x[-1]] == pytest.approx([-3, 3], abs=0.3)
    assert y == pytest.approx(x**2 + shift, abs=0.5)
    assert band(shown["x"]) - y == pytest.approx(np.outer([-1.645, 1.645], np.ones(len(x))), abs=0.15)
    assert abs(np.diff(shown[TOWN].lines[0].get_ydata())) == pytest.approx(4, abs=0.2)


def test_a_label_has_its_chance(network):
    ax = panels(network, curves="ill")["x"]
    x, chance = ax.lines[0].get_data()
    assert chance == pytest.approx(1 / (1 + np.exp(-x)), abs=0.04)
    assert band(ax)[1] == pytest.approx(1 / (1 + np.exp(-x - 1)), abs=0.05)


def test_a_table_has_its_entries():
    network = bn.fit("[a][b|a]", {"a": list("xxxxyyyy"), "b": list("pqrrppqr")})
    lines = panels(network, curves="b")["a"].lines
    assert np.transpose([line.get_ydata() for line in lines]) == pytest.approx(network.cpt("b"))


def test_the_command_saves_them_and_a_page_opens_with_them(network, cli, tmp_path):
    network.save(source := tmp_path / "network.json")
    for name in "y.svg", "y.html":
        assert cli("convert", source, tmp_path / name, "--curves", "y")[0] == 0
    assert all(f">{text}<" in (tmp_path / "y.svg").read_text() for text in (TOWN, "$5-$10"))
    assert '"selected":"y"' in (tmp_path / "y.html").read_text()


def test_what_has_no_curves(network):
    for thing, options, message in [
        (network, {"curves": "x"}, 'no parents.*parent of "ill" and "y"'),
        (network, {"curves": "il"}, "Did you mean"),
        (network, {"curves": "y", "around": "x"}, "cannot show around"),
        (network.dag, {"curves": "y"}, "needs a network"),
    ]:
        with pytest.raises(bn.FastBNError, match=message):
            bn.plot(thing, **options)
