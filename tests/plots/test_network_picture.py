import itertools
import random
import subprocess
import sys
from xml.etree import ElementTree

import matplotlib
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch, PathPatch, Polygon

from fastbn._graph.dag import DAG
from fastbn._plots import layout
from fastbn._plots.figures import font_families, literal, save_figure
from fastbn._plots.network import Picture, draw, picture_svg, save_picture
from fastbn._runtime.errors import FileError, InputError, LimitError, Note

ODD = ["$5-$10", r"$\frac{$", "a\\$b", "<b>&amp;</b>", 'say "hi"', "très_bon^2", "_x", "node"]
CHAIN = DAG(itertools.pairwise("ABC"))


def random_dag(size, parents=2):
    chance = random.Random(size)
    names = [f"{'long name ' * chance.choice([0, 0, 1, 5])}{number}" for number in range(size)]
    edges = [(a, b) for n, b in enumerate(names[3:-4], 3) for a in chance.sample(names[:n], parents)]
    return DAG(edges, names)


def drawn(picture, inches=(8, 6)):
    canvas = FigureCanvasAgg(Figure(figsize=inches))
    ax = draw(picture, canvas.figure.add_subplot())
    canvas.draw()
    return ax


def of_kind(ax, kind):
    return [patch for patch in ax.patches if isinstance(patch, kind)]


def svg_texts(svg):
    return [element.text for element in ElementTree.fromstring(svg).findall(".//{*}text")]


@pytest.mark.parametrize(
    ("size", "inches"), [(1, (3, 2)), (9, (3, 2)), (9, (20, 20)), (37, (8, 6)), (70, (16, 12))]
)
def test_names_fit_their_boxes_and_boxes_do_not_overlap(size, inches):
    ax = drawn(Picture(random_dag(size), ()), inches)
    boxes = [box.get_window_extent() for box in of_kind(ax, FancyBboxPatch)]
    assert len(boxes) == size
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))
    for box, text in zip(boxes, ax.texts, strict=True):
        assert all(box.padded(1).contains(*corner) for corner in text.get_window_extent().corners())
        assert all(ax.bbox.contains(*corner) for corner in box.corners())


def test_each_arrow_joins_its_parent_to_its_child():
    dag = random_dag(30)
    ax = drawn(Picture(dag, ()))
    boxes = {
        name: box.get_bbox().padded(2)
        for name, box in zip(sorted(dag.nodes), of_kind(ax, FancyBboxPatch), strict=True)
    }
    for (parent, child), line, head in zip(
        dag.edges, of_kind(ax, PathPatch), of_kind(ax, Polygon), strict=True
    ):
        assert boxes[parent].contains(*line.get_path().vertices[0])
        assert boxes[child].contains(*head.get_xy()[0])


def test_only_undecided_edges_are_dashed_and_explained():
    dag = DAG([("B", "A"), ("B", "C")])
    ax = drawn(Picture(dag, [("A", "B")]))
    assert [line.get_linestyle() == "-" for line in of_kind(ax, PathPatch)] == [False, True]
    assert "could point either way" in [text.get_text() for text in ax.get_legend().get_texts()]
    assert drawn(Picture(dag, ())).get_legend() is None


def test_confidence_is_line_width():
    weak, strong = of_kind(drawn(Picture(CHAIN, (), {("A", "B"): 0.5, ("B", "C"): 1.0})), PathPatch)
    assert strong.get_linewidth() > 2 * weak.get_linewidth() > 0


def test_names_are_drawn_as_typed():
    dag = DAG(itertools.pairwise(ODD), ["bell\x07\ud800", "two\nlines", "日本"])
    expected = [*ODD, "bell  ", "two", "lines", "日本"]
    assert sorted(svg_texts(picture_svg(Picture(dag, ())))) == sorted(expected)


def test_literal_text_in_any_figure(tmp_path):
    figure = Figure()
    for text in ODD:
        figure.text(0.5, 0.5, literal(text))
    save_figure(figure, tmp_path / "f.svg")
    assert svg_texts((tmp_path / "f.svg").read_bytes()) == ODD


def test_other_fonts_fill_in_and_what_none_has_gets_one_note(tmp_path, recwarn):
    assert len(font_families("\N{MATHEMATICAL SCRIPT CAPITAL A}")) == 2
    save_picture(Picture(DAG([], ["\N{MATHEMATICAL SCRIPT CAPITAL A}"]), ()), tmp_path / "p.png")
    assert not recwarn.list
    save_picture(Picture(DAG([("\U000500ff", "\U000500fe")]), ()), tmp_path / "p.png")
    assert [warning.category for warning in recwarn] == [Note]


@pytest.mark.parametrize(("suffix", "start"), [(".png", b"\x89PNG"), (".SVG", b"<?xml"), (".pdf", b"%PDF")])
def test_equal_dags_give_equal_bytes(tmp_path, suffix, start):
    dag = random_dag(12)
    first, second = tmp_path / f"a{suffix}", tmp_path / f"b{suffix}"
    save_picture(Picture(dag, dag.cpdag().undirected), first)
    save_picture(Picture(DAG(dag.edges, dag.nodes[::-1]), dag.cpdag().undirected), second)
    assert first.read_bytes().startswith(start)
    assert first.read_bytes() == second.read_bytes()


def test_an_empty_dag_has_an_empty_picture():
    assert svg_texts(picture_svg(Picture(DAG(), ()))) == []


def test_a_layout_in_another_process_is_the_same(monkeypatch):
    arguments = [(60, 25)] * 5, [(0, 1), (0, 2), (1, 3), (2, 3), (0, 3)]
    here = layout.layered(*arguments)
    monkeypatch.setattr(layout, "_INSTANT", 0)
    assert layout.layered(*arguments) == here


def test_a_tangle_past_the_limit_is_refused():
    with pytest.raises(LimitError, match=r"\.dot"):
        picture_svg(Picture(DAG(itertools.combinations(range(80), 2)), ()))


def test_bad_arguments(tmp_path):
    with pytest.raises(InputError, match=r"\.png, \.svg, \.pdf"):
        save_picture(Picture(CHAIN, ()), tmp_path / "p.jpg")
    with pytest.raises(FileError, match="does not exist"):
        save_picture(Picture(CHAIN, ()), tmp_path / "absent" / "p.png")
    with pytest.raises(InputError, match="Axes, not a Figure"):
        draw(Picture(CHAIN, ()), Figure())
    assert not list(tmp_path.iterdir())


def test_without_axes_the_figure_is_pyplots():
    matplotlib.use("agg")
    from matplotlib import pyplot

    ax = draw(Picture(CHAIN, ()))
    assert pyplot.gcf() is ax.figure
    pyplot.close(ax.figure)


def test_saving_needs_no_pyplot_and_no_program_on_the_path(tmp_path):
    script = (
        "import os, sys; os.environ['PATH'] = ''; import fastbn; from fastbn._plots import network\n"
        "assert 'matplotlib' not in sys.modules\n"
        "network.save_picture(network.Picture(fastbn.DAG([('A', 'B')]), ()), 'p.png')\n"
        "assert 'matplotlib.pyplot' not in sys.modules"
    )
    run = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (0, "")
    assert (tmp_path / "p.png").stat().st_size > 1000
