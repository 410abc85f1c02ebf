from collections import Counter

import numpy as np
import pytest
from reference.cases import cases, random_table
from reference.tables import content

import fastbn as bn
from fastbn._analysis.compare.folds import Rows
from fastbn._analysis.compare.held_out import held_out_log_likelihood
from fastbn._analysis.rows import draw, row_numbers, stream
from fastbn._data.read import read_uncut
from fastbn._runtime.workers import Workers


def rows_of(source, options):
    return Rows(read_uncut(source, options))


def held_out(dag, training, held):
    with Workers(1) as workers:
        return held_out_log_likelihood(training, held, dag, workers)


def test_folds_share_out_every_row_once():
    for rng in cases(40):
        rows = rows_of(random_table(rng, 4, rows=(8, 30, 100)), {})
        whole, seen = content(rows.data)[1], Counter()
        for training, held in rows.folds(3, rng):
            seen.update(content(held)[1])
            assert Counter(content(training)[1]) + Counter(content(held)[1]) == pytest.approx(whole)
        assert seen == pytest.approx(whole)


def test_sizes():
    rows = rows_of({"A": ["a", "b"], "n": [20, 3]}, {"weights": "n"})
    assert [held.rows for _, held in rows.folds(5, stream(0))] == [4, 4, 5, 5, 5]
    assert rows.subsample(7, stream(0)).rows == 7
    assert draw(np.array([10**9, 10**9]), 10**6, stream(0)).sum() == pytest.approx(10**6, rel=0.01)


def test_row_numbers_of_more_columns_than_fit_a_word():
    table = np.random.default_rng(0).integers(0, 900, (30, 40)).repeat(2, axis=1).astype(np.uint16)
    table[:20] = 899
    assert np.array_equal(row_numbers(table, 80), np.unique(table, axis=1, return_inverse=True)[1].ravel())


@pytest.mark.parametrize("options", [{}, {"missing": "drop"}, {"missing": "em", "bins": 3}, {"weights": "n"}])
def test_bins_are_those_of_the_training_rows_alone(tmp_path, options):
    """`id` tells which rows a fold has, so that they can be read afresh."""
    rng = np.random.default_rng(0)
    lines = {
        f"r{i}": f"r{i},{rng.normal():.3f},{'' if i % 9 == 0 else rng.integers(500)},{i % 4 > 0:d}"
        for i in range(90)
    }
    (path := tmp_path / "t.csv").write_text("\n".join(["id,x,y,n", ",,,", *lines.values()]))
    options = {**options, "columns": ["id", "x", "y"], "continuous": False}
    rows, cuts = rows_of(path, options), set()
    for training, held in rows.folds(3, rng):
        for part in (training, held):
            names = [part.states["id"][code] for code in part.codes[0]]
            path.write_text("\n".join(["id,x,y,n", *(lines[name] for name in names)]))
            given = {"bins": {name: training.codings[name].cuts for name in "xy"}} if part is held else {}
            assert content(bn.read_data(path, **options | given))[1] == content(part)[1]
        cuts.add(training.codings["x"].cuts)
    assert len(cuts) == 3


def test_given_cut_points_stay():
    rows = rows_of({"x": np.arange(50) / 7}, {"bins": {"x": [2, 3]}})
    assert {training.codings["x"].cuts for training, _ in rows.folds(3, stream(0))} == {(2, 3)}


def test_the_likelihood_is_that_of_the_fitted_network():
    for rng in cases(30):
        rows = rows_of(random_table(rng, 5, rows=(8, 30, 100)), {})
        names = rows.data.variables
        dag = bn.DAG([(a, b) for a in names for b in names if a < b and rng.random() < 0.5], names)
        training, held = next(rows.folds(2, rng))
        expected = bn.fit(dag, training).log_likelihood(held)
        assert held_out(dag, training, held) == pytest.approx(expected, rel=1e-9, abs=1e-9)


def test_a_table_too_large_to_build_still_has_a_likelihood():
    rows = rows_of(np.random.default_rng(0).integers(0, 2, (50, 71)), {})
    child, *parents = rows.data.variables
    training, held = next(rows.folds(2, stream(0)))
    with_child = held_out(bn.DAG([(parent, child) for parent in parents]), training, held)
    without = held_out(bn.DAG(nodes=parents), training, held)
    assert with_child - without == pytest.approx(25 * np.log(0.5))


@pytest.mark.parametrize(
    "options",
    [{}, {"interventions": "set"}, {"lags": 1, "drop": "set"}, {"columns": ["x", "y"], "missing": "em"}],
)
@pytest.mark.usefixtures("linear_model")
def test_the_likelihood_of_numbers_is_that_of_the_fitted_network(options):
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(2, 200))
    y = np.where(rng.random(200) < 0.2 * ("missing" in options), np.nan, x + y)
    table = {"x": x, "y": y, "g": x > 0.5, "h": y > 0, "set": rng.choice(["", "", "y", "h;x"], 200)}
    training, held = next(rows_of(table, {**options, "continuous": True}).folds(2, rng))
    edges = [("x", "y"), ("g", "y"), ("y", "h"), ("x[t-1]", "x")]
    dag = bn.DAG([edge for edge in edges if set(edge) <= set(training.variables)], training.variables)
    assert held_out(dag, training, held) == pytest.approx(
        bn.fit(dag, training).log_likelihood(held), rel=1e-5
    )


def test_with_lags_each_fold_is_tested_on_later_rows():
    day = np.random.default_rng(0).permutation(62)
    table = {"day": day // 2, "who": day % 2, "x": day // 2 + 0.5}
    options = {"lags": 1, "time": "day", "series": "who", "continuous": ["x"]}
    spans = [
        (training.numbers["x"].max(), held.numbers["x"].min(), held.rows)
        for training, held in rows_of(table, options).folds(2, stream(0))
    ]
    assert spans == [(10.5, 11.5, 20), (20.5, 21.5, 20)]
    with pytest.raises(bn.FastBNError, match="31 different times"):
        bn.compare_scores(table, folds=30, **options)


def test_cuts_for_a_target_are_not_told_the_held_out_labels():
    x = np.arange(200.0) ** 1.5
    rows = rows_of({"x": x, "y": x + np.random.default_rng(0).normal(0, 400, 200) > 1000}, {"bins_for": "y"})
    assert len({training.codings["x"].cuts for training, _ in rows.folds(10, stream(0))}) > 1
