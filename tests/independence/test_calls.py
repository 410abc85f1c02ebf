"""`check`, `learn(method="pc")` and `fci`, as users call them."""

import json
import pickle
from functools import partial
from itertools import combinations

import numpy as np
import pytest
from reference.cases import cases

import fastbn as bn

pytestmark = pytest.mark.filterwarnings("ignore::fastbn.Note")
TRUE = bn.DAG([("a", "c"), ("b", "c"), ("c", "d"), ("d", "e")])


def sample(rows=1000, seed=0):
    a, b, u, v, w = np.random.default_rng(seed).normal(size=(5, rows))
    c = a + b**2 + u
    d = c + v
    return {"a": np.exp(a), "b": b, "c": c, "d": d, "e": np.where(d + w > 1, "high", "low")}


def confounded(rows=2000):
    """a -> b <-> c <- d, and c -> e."""
    a, d, h, u, v, w = np.random.default_rng(0).normal(size=(6, rows))
    return {"a": a, "b": a + h + u, "c": d + h + v, "d": d, "e": d + h + v + w}


def tangled(random, columns=8, rows=150):
    """Its tests conflict, since half of its causes are hidden."""
    causes = random.normal(size=(2 * columns, rows))
    for v in range(1, 2 * columns):
        causes[v] += random.normal(size=v) * (random.random(v) < 0.25) @ causes[:v]
        causes[v] /= causes[v].std()
    return {f"x{v}": own if v % 4 else np.where(own > 0, "y", "n") for v, own in enumerate(causes[::2])}


def dense(columns, rows=300):
    random = np.random.default_rng(0)
    return {
        f"x{v}": own for v, own in enumerate(random.normal(size=rows) + random.normal(size=(columns, rows)))
    }


def test_check_passes_the_truth_and_names_what_is_missing():
    assert not bn.check(TRUE, sample()).rejected
    found = bn.check(bn.DAG(set(TRUE.edges) - {("b", "c")}, ["b"]), sample())
    assert len(found.tests) == 7
    assert (found.rejected[0].a, found.rejected[0].b, found.rejected[0].given) == ("b", "c", ("a",))
    assert "b and c are related given a; an edge or a common cause is missing" in str(found)
    assert pickle.loads(pickle.dumps(found)) == found
    assert list(found.to_pandas()["p_value"]) == [test.p_value for test in found.tests]


def test_check_adjusts_by_holms_method():
    table = sample(60)
    tests = bn.check("[a][b][c][d][e]", table).tests
    raw = [bn.independence(table, own.a, own.b, own.given).p_value for own in tests]
    assert raw == sorted(raw)
    expected = [min(max(p * (10 - i) for i, p in enumerate(raw[: last + 1])), 1) for last in range(10)]
    assert [own.p_value for own in tests] == pytest.approx(expected)


def test_pc_finds_the_class_and_scores_its_dag():
    result = bn.learn(sample(), method="pc")
    assert (result.dag, result.undecided, result.optimal, result.method) == (TRUE, (), False, "pc")
    assert result.score == pytest.approx(bn.score(result, sample()))
    assert pickle.loads(pickle.dumps(result)).network.dag == TRUE


def test_the_order_and_names_of_columns_and_the_threads_change_nothing():
    for random in cases(3, "order"):
        table = tangled(random)
        new = dict(zip(random.permutation(list(table)).tolist(), table, strict=True))
        renamed, old = {new[name]: table[name] for name in new}, {name: name for name in table}
        answers = []
        for data, back, threads in ((table, old, 1), (renamed, {b: a for a, b in new.items()}, 3)):
            options = {"alpha": 0.1, "threads": threads}
            result, pag = bn.learn(data, method="pc", **options), bn.fci(data, **options)
            edges = {
                (back[a], back[b])
                for a, b in result.dag.edges
                if tuple(sorted((a, b))) not in result.undecided
            }
            marks = {(back[e.a], back[e.b], e.mark[-1] == ">", e.mark[0] == "-") for e in pag.edges}
            marks |= {(back[e.b], back[e.a], e.mark[0] == "<", False) for e in pag.edges}
            answers.append(({frozenset(map(back.get, edge)) for edge in result.dag.edges}, edges, marks))
        assert answers[0] == answers[1]


def test_whatever_the_tests_say_the_constraints_hold():
    for random in cases(5, "obey"):
        table = tangled(random)
        names = random.permutation(list(table)).tolist()
        required, forbidden = (
            [tuple(names[1:3])],
            [e[::-1] for e in combinations(names, 2) if random.random() < 0.2],
        )
        forbidden += [e for e in combinations(names[3:], 2) if random.random() < 0.2]
        options = {
            "required": required,
            "forbidden": forbidden,
            "tiers": [names[:3], names[5:]],
            "alpha": 0.2,
        }
        dag = bn.learn(table, method="pc", max_parents=2, roots=names[0], **options).dag
        causes = [(e.a, e.b) for e in bn.fci(table, **options).edges if e.mark != "<->"]
        assert max(map(len, map(dag.parents, names))) <= 2 and not dag.parents(names[0])
        for edges in (dag.edges, causes):
            assert required[0] in edges and not set(forbidden) & set(edges)
            assert not [(a, b) for a, b in edges if a in names[5:] and b in names[:3]]


def test_a_copy_does_not_cut_a_column_off():
    table = sample()
    dag = bn.learn(table | {"copy": 2 * table["d"]}, method="pc").dag
    assert set(dag.parents("e") + dag.children("e")) == {"copy", "d"}


def test_a_column_that_is_mostly_blank_separates_nothing():
    random = np.random.default_rng(0)
    a, u, v = random.normal(size=(3, 2000))
    table = {"a": a, "b": 0.15 * a + u, "c": np.where(np.arange(2000) < 40, a + 0.1 * v, np.nan)}
    assert ("a", "b") in bn.learn(table, method="pc").undecided


def test_with_lags_the_past_is_given():
    from scipy.signal import lfilter

    u, v = np.random.default_rng(0).normal(size=(2, 800))
    x = lfilter([1], [1, -0.7], u)
    table, options = {"x": x, "y": np.roll(x, 1) + v}, {"lags": 2}
    result = bn.learn(table, method="pc", **options)
    assert result.dag.edges == (("x[t-1]", "x"), ("x[t-1]", "y"))
    assert not bn.check(result, table).rejected
    assert list(map(str, bn.fci(table, **options).edges)) == ["x[t-1] --> x", "x[t-1] --> y"]


def test_rows_in_which_a_variable_was_set_do_not_mislead():
    random = np.random.default_rng(0)
    is_set, (a, u, v) = np.arange(2000) < 800, random.normal(size=(3, 2000))
    table = {"a": a + 3 * is_set, "b": u + 3 * is_set, "c": u + 3 * is_set + v}
    table["set"] = np.where(is_set, "a;b", "")
    assert bn.learn(table, method="pc", interventions="set").undecided == (("b", "c"),)


def test_gaps_for_em_get_the_observed_score():
    random = np.random.default_rng(0)
    table = {name: np.where(sample()[name] > 1, "y", "n") for name in "acd"}
    table = {name: np.where(random.random(1000) < 0.1, "", own) for name, own in table.items()}
    result = bn.learn(table, method="pc", missing="em")
    assert result.dag == bn.learn(table, method="pc").dag
    assert result.score == pytest.approx(bn.score(result, table, missing="em"))


def test_fci_finds_a_hidden_cause_and_says_it():
    pag = bn.fci(confounded())
    assert list(map(str, pag.edges)) == ["a o-> b", "b <-> c", "c --> e", "d o-> c"]
    assert pag.confounded == [("b", "c")]
    assert "b and c share a hidden cause" in str(pag) and "c is a cause of e" in str(pag)
    assert pickle.loads(pickle.dumps(pag)) == pag


def test_a_pag_is_drawn_with_its_marks():
    from matplotlib.figure import Figure
    from matplotlib.patches import Circle, Polygon

    ax = bn.plot(bn.fci(confounded()), ax=Figure().add_subplot())
    kinds = list(map(type, ax.get_children()))
    assert (kinds.count(Circle), kinds.count(Polygon)) == (2, 5)


def test_a_limit_says_what_was_left_untested():
    options = {"model": "linear", "alpha": 0.5, "time_limit": 0.4}
    result = bn.learn(dense(60, 3000), method="pc", **options)
    assert max(len(result.dag.parents(node)) for node in result.dag.nodes) <= 10
    for notes in (result.notes, bn.fci(dense(60, 3000), **options).notes):
        assert "Stopped at the time limit of 0.4 s. Left untested: " in " ".join(notes)
    notes = bn.learn(dense(150), method="pc", model="linear", memory_limit="5MB").notes
    assert "Stopped at the memory limit. Left untested: " in " ".join(notes)
    with pytest.raises(bn.LimitError, match="memory_limit"):
        bn.fci(dense(150, 3000), memory_limit="5MB")


@pytest.mark.parametrize("call", [bn.fci, partial(bn.learn, method="pc")], ids=["fci", "pc"])
def test_the_memory_limit_covers_the_curves_of_the_tests_and_of_the_score(call):
    table = bn.read_data(dense(20, 3000))  # each of the two lays out about 6 MB, and a thread takes 4
    with pytest.raises(bn.LimitError, match=r"need 16\.\d MB"):
        call(table, memory_limit="12MB")
    assert call(table, memory_limit="17MB", time_limit=0.3).notes


@pytest.mark.parametrize("rows", [3, 4, 8, 25])
def test_tiny_and_constant_tables_get_an_answer(rows):
    table = sample(rows) | {"same": np.ones(rows), "word": ["w"] * rows}
    assert not bn.check(TRUE, table).rejected
    assert not bn.learn(table, method="pc").dag.markov_blanket("same")
    assert "word" not in {edge.b for edge in bn.fci(table).edges}


@pytest.mark.parametrize("alpha", [0, 1, 5, "0.05", float("nan")])
def test_a_bad_level_is_refused(alpha):
    for call in (bn.fci, lambda data, alpha: bn.check(TRUE, data, alpha=alpha)):
        with pytest.raises(bn.InputError, match="alpha must be a number between 0 and 1"):
            call(sample(9), alpha=alpha)


def test_the_commands(cli, tmp_path):
    path = tmp_path / "table.csv"
    bn.read_data(confounded()).save(path)
    found = json.loads(cli("independence", path, "a", "e", "--given", "b,c", "--json")[1])
    assert found["given"] == ["b", "c"] and found["p_value"] > 0.01
    status, text, _ = cli("check", path, "[a][b|a][c|d][d][e|c]", "-o", tmp_path / "out.csv")
    assert status == 0 and "b and c are related given d" in text
    assert (tmp_path / "out.csv").read_text().startswith("a,b,given,p_value")
    assert json.loads(cli("fci", path, "--json")[1])["confounded"] == [["b", "c"]]
    page = tmp_path / "page.html"
    assert cli("learn", path, "--method", "pc", "--alpha", 0.02, "--report", page)[0] == 0
    assert "an edge or a common cause is missing" in page.read_text() and "level 0.02" in page.read_text()


def test_effect_notes_a_dag_that_fails():
    def notes(dag):
        return " ".join(bn.effect(sample(), "c", "d", dag=dag, values=(0, 1)).notes)

    assert "fails" not in notes(TRUE)
    assert "The worst: b and c are related given a" in notes("[a][b][c|a][d|c]")


def test_ends_that_never_vary_together_are_separated():
    random = np.random.default_rng(0)
    c, (u, v) = np.arange(400) % 2, random.integers(2, size=(2, 400))
    dag = bn.learn({"a": c * u, "b": (1 - c) * v, "c": c}, method="pc").dag
    assert set(map(frozenset, dag.edges)) == {frozenset("ac"), frozenset("bc")}


def test_nothing_causes_a_season():
    u, v = np.random.default_rng(0).normal(size=(2, 600))
    table = {"x": 2 * np.sin(np.arange(600) * np.pi / 6) + u, "y": v}
    edges = bn.fci(table, lags=1, seasons=[12], trend=False).edges
    assert [(edge.a, edge.b, edge.mark[-1]) for edge in edges] == [("season(12)", "x", ">")]
