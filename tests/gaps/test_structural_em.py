import json

import numpy as np
import pytest
from reference.cases import SCORES
from reference.enumeration import make_model

import fastbn as bn
from fastbn._data.coded import CodedTable
from fastbn._data.coding import GAP
from fastbn._data.dataset import Dataset
from fastbn._learning.em import structural
from fastbn._learning.result import Interrupted
from fastbn._learning.settings import Settings
from fastbn._model.inference.discrete.engine import Engine
from fastbn._runtime.workers import Workers


@pytest.mark.parametrize("score", SCORES)
def test_every_score_is_reported_as_score_gives_it(truth, blanked, score):
    data = blanked(truth)
    result = bn.learn(data, score=score)
    assert (result.converged, result.optimal, result.upper_bound, result.method) == (True, False, None, "em")
    assert result.score == bn.score(result.dag, data, score=score)
    assert result.score >= bn.score(truth.dag, data, score=score) - 0.5
    assert result.parameters == result.network.parameters
    assert score != "bic" or result.dag == truth.dag


def test_threads_order_and_weights_change_nothing(truth, blanked):
    data = blanked(truth, 400, 0.5)
    turned = CodedTable(dict(reversed(data.codings.items())), data.codes[::-1, ::-1])
    distinct, counts = np.unique(data.codes, axis=1, return_counts=True)
    weighted = CodedTable(data.codings, distinct, counts.astype(float))
    results = [bn.learn(table, threads=threads) for table, threads in ((data, 1), (turned, 2), (weighted, 3))]
    assert len({(result.dag, result.score) for result in results}) == 1


@pytest.mark.parametrize("weight", [0.7, 1e7])
def test_fractional_and_huge_weights_count_as_rows(truth, blanked, weight):
    data = blanked(truth)
    data = CodedTable(data.codings, data.codes, np.full(1500, weight))
    assert bn.learn(data).score >= bn.score(truth.dag, data) - 1e-3


def test_constraints_hold(truth, blanked):
    limits = {"required": [("E", "A")], "forbidden": [("A", "C")], "tiers": ["D", "C"], "max_parents": 1}
    dag = bn.learn(blanked(truth), **limits).dag
    assert ("E", "A") in dag.edges
    assert len(dag.edges) > 2
    assert not {("A", "C"), ("C", "D")} & set(dag.edges)
    assert max(len(dag.parents(node)) for node in dag.nodes) == 1


def test_heavy_gaps_do_not_breed_edges(blanked):
    independent = bn.Network(make_model({f"v{k}": ([], [0.5, 0.5]) for k in range(10)}))
    assert len(bn.learn(blanked(independent, 2000, 0.7)).dag.edges) <= 1


def test_an_edge_that_only_completed_cells_support_is_pruned(truth, blanked):
    data = blanked(truth)
    data.codes[0, ::2] = data.codes[4, 1::2] = GAP  # A and E are never seen together
    settings = Settings.checked()
    with Workers(1) as workers:
        search = structural.StructuralEM(data, settings, settings.constraints(data), workers, 0)
        search.start()
        assert search._try(bn.DAG([*truth.dag.edges, ("A", "E")]))
        assert search._prune()
    assert search.best.dag == truth.dag


def test_without_gaps_it_is_the_plain_network(truth):
    table = truth.sample(300, seed=0).to_arrow()
    plain, result = bn.learn(table), bn.learn(table, missing="em", method="exact")
    assert (result.dag, result.score, result.optimal, result.converged) == (
        plain.dag,
        plain.score,
        True,
        None,
    )


def test_blank_rows_and_columns_get_notes_and_change_nothing(truth, blanked):
    table = Dataset(blanked(truth, 300)).to_arrow().to_pydict()
    padded = {name: [*cells, "NA", "NA"] for name, cells in table.items()} | {"F": ["NA"] * 302}
    plain, result = bn.learn(table, missing="em"), bn.learn(padded, missing="em")
    assert (result.dag, result.score) == (plain.dag, plain.score)
    assert any('"F"' in note for note in result.notes)
    assert any("with only gaps" in note for note in result.notes)


@pytest.mark.parametrize(
    "table",
    [{"A": ["x", "NA"]}, {"A": ["x", "NA"], "B": ["NA", "y"]}, {"A": ["x", "x", "NA"], "B": [0, 1, 1]}],
)
def test_the_smallest_tables_work(table):
    result = bn.learn(table, missing="em")
    assert (result.dag.edges, result.converged) == ((), True)
    assert result.network.query("A") == {"x": 1}


@pytest.mark.parametrize("method", ["exact", "exhaustive"])
def test_a_proof_is_refused(truth, blanked, method):
    with pytest.raises(bn.FastBNError, match="there is none for gaps"):
        bn.learn(blanked(truth), method=method)


def test_a_memory_limit_caps_the_parents_with_a_note(truth, blanked):
    result = bn.learn(blanked(truth), score="loglik", memory_limit=30_000)
    assert "for want of memory" in result.notes[-1]
    assert result.network.parameters < 47


def test_a_stop_at_any_moment_gives_the_best_so_far(truth, blanked, monkeypatch):
    data, real = blanked(truth), Engine._run
    empty, best = bn.score(bn.DAG(nodes=data.variables), data), bn.learn(data).score
    for moment in range(2, 30, 5):
        calls = iter(range(moment, -1000, -1))

        def run(engine, *arguments, calls=calls):
            if next(calls) == 0:
                engine._workers.deadline = 0
                assert engine._workers.stopped
            return real(engine, *arguments)

        monkeypatch.setattr(Engine, "_run", run)
        result = bn.learn(data)
        monkeypatch.undo()
        assert result.converged == ("time limit" not in result.notes[-1])
        assert empty - 1e-3 <= result.score <= bn.score(result.dag, data) + 1e-3 <= best + 2e-3
    assert bn.learn(data, time_limit=1e-9).converged is False


def test_the_command_reports_convergence_and_answers_ctrl_c(truth, blanked, cli, tmp_path, monkeypatch):
    Dataset(blanked(truth)).save(path := tmp_path / "gaps.csv")
    facts = json.loads(cli("learn", path, "--missing", "em", "--json", "-o", tmp_path / "net.json")[1])
    assert (facts["converged"], facts["optimal"]) == (True, False)
    scored = json.loads(cli("score", path, tmp_path / "net.json", "--missing", "em", "--json")[1])
    assert scored["score"] == pytest.approx(facts["score"])

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(structural.StructuralEM, "_step", interrupt)
    with pytest.raises(Interrupted) as stop:
        bn.learn(path, missing="em", progress=True)
    assert set(truth.dag.edges) <= set(stop.value.result.dag.edges)
    assert "EM did not converge" in stop.value.result._repr_html_()
