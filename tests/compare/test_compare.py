import json
import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure

import fastbn as bn
from fastbn._analysis.compare import refits

CLINIC = Path(__file__).resolve().parents[2] / "examples" / "clinic.csv"


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(3)
    codes = np.cumsum(rng.random((5, 120)) < 0.3, axis=0) % 4
    return {**dict(zip("ABCDE", codes, strict=True)), "x": np.round(codes[0] + rng.normal(size=120), 1)}


@pytest.fixture(scope="module")
def comparison(table):
    return bn.compare_scores(table)


def test_each_network_is_that_of_learn(table, comparison):
    assert [entry.score_name for entry in comparison.scores] == ["k2", "bic"]
    for entry in comparison.scores:
        result = bn.learn(table, score=entry.score_name, continuous=False)  # since K2 needs bins
        assert (entry.edges, entry.parameters, entry.optimal) == (result.dag.edges, result.parameters, True)
    assert comparison["bayes"] is comparison.scores[0]


def test_differences_are_those_of_the_equivalence_classes(table):
    found = bn.compare_scores(table, scores=["loglik", "bic"], folds=2, continuous=False)
    assert len(found.differences) == bn.shd(found["loglik"].result, found["bic"].result) > 0
    assert found.differences["A", "E"] == {"loglik": "--", "bic": None}


def test_leaving_one_out_equals_learning_without_each_row():
    a, b = list("0000000111111"), list("0000011111101")
    expected = 0.0
    for i in range(len(a)):
        network = bn.learn({"A": a[:i] + a[i + 1 :], "B": b[:i] + b[i + 1 :]}, score="bic").network
        expected += network.log_likelihood({"A": [a[i]], "B": [b[i]]}) / len(a)
    (entry,) = bn.compare_scores({"A": a, "B": b}, scores="bic", folds=len(a)).scores
    assert entry.held_out_log_likelihood == pytest.approx(expected)
    assert entry.query_cost == 4 + 2


def test_a_label_that_no_training_row_has_is_unlikely_and_not_free():
    (entry,) = bn.compare_scores({"A": list("aaab")}, scores=["bic"], folds=4).scores
    assert entry.held_out_log_likelihood == pytest.approx((3 * math.log(2.5 / 4) + math.log(0.5 / 4)) / 4)


def test_only_the_rows_and_the_seed_matter(table, comparison):
    def numbers(found):
        return [(entry.edges, entry.by_fold, entry.query_cost) for entry in found.scores], found.curve

    order = np.random.default_rng(0).permutation(120)
    shuffled = {name: table[name][order] for name in reversed(table)}
    rows, counts = np.unique(np.array(list(table.values())), axis=1, return_counts=True)
    frequencies = {**dict(zip(table, rows, strict=True)), "n": counts}
    assert numbers(bn.compare_scores(shuffled, threads=1)) == numbers(comparison)
    assert numbers(bn.compare_scores(frequencies, weights="n")) == numbers(comparison)
    assert numbers(bn.compare_scores(table, seed=1)) != numbers(comparison)


def test_constraints_hold_in_folds_and_subsamples(table):
    found = bn.compare_scores(table, max_parents=0)
    assert found["k2"].by_fold == found["bic"].by_fold
    assert {d for sizes in found.curve.values() for own in sizes.values() for d in own} == {
        found["k2"].parameters
    }
    assert found.reading.startswith("K2 and BIC predict about equally well, with ")


def test_exact_folds_agree_on_a_small_table(table, comparison):
    exact = bn.compare_scores(table, scores=["bic"], method="exact", continuous=False)
    assert exact["bic"].by_fold == pytest.approx(comparison["bic"].by_fold)


@pytest.mark.parametrize(
    ("k2_folds", "k2_parameters", "words"),
    [
        (
            (-1.0, -1.1),
            90,
            "K2 predicts better than BIC, by 0.9500 ± 0.0500 per held-out row, but is larger: 90",
        ),
        (
            (-3.0, -3.1),
            90,
            "BIC predicts better than K2, by 1.0500 ± 0.0500 per held-out row, and is simpler: 10",
        ),
        ((-1.0, -2.8), 90, "BIC and K2 predict about equally well (K2 leads by 0.1000 ± 0.9000"),
        ((-1.0, -2.8), 5, "and K2 is simpler: 5 parameters against 10."),
    ],
)
def test_the_reading(comparison, k2_folds, k2_parameters, words):
    scores = tuple(
        replace(entry, by_fold=by_fold, held_out_log_likelihood=sum(by_fold) / 2, parameters=parameters)
        for entry, by_fold, parameters in zip(
            comparison.scores, [k2_folds, (-2.0, -2.0)], [k2_parameters, 10], strict=True
        )
    )
    assert words in replace(comparison, scores=scores, folds=2).reading


def test_the_figure_ends_at_the_whole_table(comparison):
    ax = Figure().add_subplot()
    assert comparison.plot(ax=ax) is ax
    for line, entry in zip(ax.lines, comparison.scores, strict=True):
        assert line.get_xydata()[-1].tolist() == [120, entry.parameters]
        assert len(line.get_xydata()) == 8


@pytest.mark.parametrize("table", [{"A": ["a", "a"]}, {"A": ["a", "b"], "B": ["c", "d"]}])
def test_the_smallest_tables(table, tmp_path):
    found = bn.compare_scores(table, folds=2)
    found._save_plot(tmp_path / "curve.png")
    assert list(found.curve["bic"]) == [2]


def test_notes_name_options_with_no_effect_and_fits_cut_short(table):
    def notes(data, **options):
        return " ".join(bn.compare_scores(data, folds=2, **options).notes)

    assert "ess has no effect" in notes(table, ess=5)
    assert "ess has no effect" not in notes(table, ess=5, scores="bdeu,bic")
    assert 'the Dataset\'s bins of "x"' in notes(bn.read_data(table))
    wide = np.random.default_rng(0).integers(0, 3, (2000, 60))
    assert "cut short 4 of the 4 fits" in notes(wide, time_limit=1e-6)


def test_em_judges_the_observed_cells_only():
    rng = np.random.default_rng(0)
    a = rng.integers(0, 2, 200).astype(str)
    gappy = {"A": a, "B": np.where(rng.random(200) < 0.3, "", a)}
    (entry,) = bn.compare_scores(gappy, scores="bic", folds=2, missing="em").scores
    assert (entry.held_out_log_likelihood, entry.optimal) == (pytest.approx(math.log(0.5), abs=0.05), False)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"scores": []}, "scores is empty"),
        ({"scores": ["k2", "bayes"]}, "K2 twice"),
        ({"scores": ["bicc"]}, 'Did you mean "bic"'),
        ({"score": "bic"}, 'Did you mean "scores"'),
        ({"folds": 1}, "folds must be"),
        ({"folds": 121}, "the table has 120 rows"),
    ],
)
def test_refusals(table, options, words):
    with pytest.raises(bn.FastBNError, match=words):
        bn.compare_scores(table, **options)


def test_the_command(cli, tmp_path):
    status, out, _ = cli(
        "compare", CLINIC, "--scores", "bic,aic", "--bins", 4, "--json", "--plot", tmp_path / "curve.svg"
    )
    keys = {"score_name", "edges", "parameters", "optimal", "held_out_log_likelihood", "query_cost"}
    assert status == 0
    assert [keys <= set(entry) for entry in json.loads(out)["scores"]] == [True, True]
    assert "AIC: d = " in (tmp_path / "curve.svg").read_text()
    assert cli("compare", CLINIC)[1].startswith("clinic.csv: 2,000 rows, 8 variables; 5 folds")
    assert cli("compare", CLINIC, "--plot", tmp_path / "curve.txt")[:2] == (2, "")
    assert "file of scores" in cli("compare", tmp_path / "scores.jkl")[2]


@pytest.mark.parametrize(
    ("finished", "words"), [(0, "too few to rank"), (1, "too few to rank"), (3, "On those")]
)
def test_only_folds_that_every_score_finished_are_compared(table, comparison, monkeypatch, finished, words):
    fits = iter(range(2 * finished + 1, -1, -1))

    def relearn(data, settings, constraints, workers, real=refits.relearn):
        workers.flag[0] = next(fits) == 0
        return real(data, settings, constraints, workers)

    monkeypatch.setattr(refits, "relearn", relearn)
    found = bn.compare_scores(table, time_limit=600)
    assert [entry.by_fold for entry in found.scores] == [
        entry.by_fold[:finished] for entry in comparison.scores
    ]
    assert f"allowed {finished} of 5 folds" in found.reading
    assert words in found.reading
    json.dumps(found._to_json(), allow_nan=False)


def test_a_wild_value_that_decides_the_comparison_gets_a_note():
    values = np.random.default_rng(0).normal(size=100)
    for last, is_noted in ((3, False), (1e4, True)):
        found = bn.compare_scores({"x": [*values, last]}, continuous=["x"])
        assert any("far from their fitted lines" in note for note in found.notes) == is_noted


def test_numbers_are_compared_by_the_scores_that_take_them(table):
    found = bn.compare_scores(table, continuous=["x"], columns=["A", "B", "x"], folds=2, penalty=2)
    assert found.to_pandas()["score_name"].tolist() == ["aic", "bic"]
    expected = bn.learn(table, continuous=["x"], columns=["A", "B", "x"], score="bic", penalty=2)
    assert found["bic"].result.score == expected.score
    assert found.curve["bic"][120] == (expected.parameters,)
    with pytest.raises(bn.FastBNError, match="k2"):
        bn.compare_scores(table, scores="k2,bic", continuous=["x"])
