"""Rows from experiments, and rows in time, against brute force."""

import itertools
import math
from functools import partial

import numpy as np
import pytest
from reference.cases import SCORES, cases, pick, random_constraints
from reference.optimum import every_score, obeys, optimum
from reference.regression import family_score, random_cells

import fastbn as bn
from fastbn._data.read import as_dataset
from fastbn._graph.table import dag_table

pytestmark = pytest.mark.filterwarnings("ignore::fastbn.Note")


def random_kinds(rng, variables, rows):
    """Cells, the names of the continuous ones, and a score that suits them."""
    cells = random_cells(rng, variables, rows, pick(rng, [0, 0.5, 1]), hard_share=0.1)
    if all(name[0] == "d" for name in list(cells)[1:]):
        cells["d0"] = cells.pop("c0") > 0
    continuous = [name for name in cells if name[0] == "c"]
    scores = SCORES if not continuous else ["bic", "aic", "hqc", *["bge"] * (len(continuous) == len(cells))]
    return cells, continuous, pick(rng, scores)


def with_targets(rng, cells):
    names, rows = list(cells), len(next(iter(cells.values())))
    regimes = [[name for name in names if rng.random() < 0.3] for _ in range(rng.integers(1, 4))]
    regimes += [[]] * (rng.random() < 0.8)
    return {**cells, "target": [";".join(regimes[row % len(regimes)]) for row in range(rows)]}


def check_optimal(result, scores):
    masks = [sum(1 << result.dag.nodes.index(u) for u in result.dag.parents(v)) for v in result.dag.nodes]
    assert result.optimal
    assert result.score == pytest.approx(math.fsum(scores[range(len(masks)), masks]), abs=1e-4)
    assert result.score == pytest.approx(optimum(scores), abs=1e-4)


def colliders(edges):
    pairs = {frozenset(edge) for edge in edges}
    parents = itertools.combinations(sorted(edges), 2)
    return {(a, b, v) for (a, v), (b, w) in parents if v == w and {a, b} not in pairs}


def disagreements(dag, data, constraints):
    """Among the allowed DAGs that have the same skeleton and colliders, also with each target cut loose."""
    nodes, masks = dag.nodes, data.interventions
    targets = {frozenset(v for v in masks if masks[v][row]) for row in range(data.codes.shape[1])}

    def signature(edges):
        left = [edges, *({edge for edge in edges if edge[1] not in target} for target in targets)]
        return [({frozenset(edge) for edge in own}, colliders(own)) for own in left]

    found, own = set(), signature(set(dag.edges))
    for row in dag_table(len(nodes)):
        edges = {
            (u, v) for v, mask in zip(nodes, row, strict=True) for i, u in enumerate(nodes) if mask >> i & 1
        }
        if (
            len(edges) == len(dag.edges)
            and signature(edges) == own
            and obeys(bn.DAG(edges, nodes), constraints)
        ):
            found |= {tuple(sorted(edge)) for edge in edges - set(dag.edges)}
    return tuple(sorted(found))


@pytest.mark.usefixtures("linear_model")
def test_proofs_and_undecided_edges_under_interventions():
    undecided = 0
    for rng in cases(40):
        cells, continuous, score = random_kinds(rng, pick(rng, [2, 3, 4, 4]), 120)
        data = as_dataset(with_targets(rng, cells), continuous=continuous, interventions="target")
        constraints = random_constraints(rng, data.variables)
        always = [name for name, is_set in data.interventions.items() if is_set.all()]
        scores = every_score(data.variables, constraints, partial(family_score, data, score=score))
        if (
            any(child in always for _, child in constraints.get("required", ()))
            or optimum(scores) == -math.inf
        ):
            with pytest.raises(bn.InputError, match=r"set in every row|cannot have the parents"):
                bn.learn(data, score=score, **constraints)
            continue
        result = bn.learn(data, score=score, method=pick(rng, ["auto", "exact", "exhaustive"]), **constraints)
        check_optimal(result, scores)
        assert result.score == bn.score(result.dag, data, score=score)
        assert not any(result.dag.parents(name) for name in always)
        assert result.undecided == disagreements(result.dag, data, constraints)
        undecided += len(result.undecided)
    assert undecided


@pytest.mark.usefixtures("linear_model")
def test_wider_tables_under_interventions():
    """These are counted by levels, and searched first."""
    for rng in cases(3):
        cells, continuous, score = random_kinds(rng, 8, 100)
        data = as_dataset(with_targets(rng, cells), continuous=continuous, interventions="target")
        limits = {"max_parents": 2}
        scores = every_score(data.variables, limits, partial(family_score, data, score=score))
        check_optimal(bn.learn(data, score=score, **limits), scores)
        assert bn.learn(data, score=score, method="search", **limits).score > optimum(scores) - 2


def windows(cells, lags):
    """The rows that have all their lags, found by looking each one up."""
    at = {key: row for row, key in enumerate(zip(cells["who"], cells["when"], strict=True))}
    rows = [[at.get((who, when - lag)) for lag in range(lags + 1)] for who, when in sorted(at)]
    return np.array([own for own in rows if None not in own]).T


@pytest.mark.usefixtures("linear_model")
def test_proofs_of_series_with_holes_and_shuffled_rows():
    for rng in cases(20):
        variables, lags = pick(rng, [(2, 1), (2, 2), (3, 1)])
        cells, continuous, score = random_kinds(rng, variables, 150)
        names = list(cells)
        for name in names:
            if name in continuous:
                cells[name] = cells[name] + np.roll(cells[names[0]], 1)
            else:
                cells[name] = np.where(rng.random(150) < 0.4, np.roll(cells[name], 1), cells[name])
        cells |= {"who": np.repeat(list("abc"), 50), "when": np.tile(np.arange(50), 3)}
        kept = rng.permutation(150)[:135]
        cells = {name: column[kept] for name, column in cells.items()}
        data = as_dataset(
            cells, continuous=continuous, lags=lags, time="when", series="who", trend=False, levels=False
        )
        rows = windows(cells, lags)
        for name, lag in itertools.product(continuous, range(lags + 1)):
            column = data.numbers[f"{name}[t-{lag}]" if lag else name]
            assert sorted(column) == sorted(cells[name][rows[lag]])
        assert data.rows == rows.shape[1]

        instantaneous = bool(rng.integers(2))
        barred = [(u, v) for u in data.variables for v in data.variables if v not in names]
        barred += [] if instantaneous else list(itertools.permutations(names, 2))
        scores = every_score(data.variables, {"forbidden": barred}, partial(family_score, data, score=score))
        result = bn.learn(data, score=score, instantaneous=instantaneous)
        assert bn.score(result, cells, score=score) == result.score
        check_optimal(result, scores)
        assert all(set(pair) <= set(names) for pair in result.undecided)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"instantaneous": False}, "has no lags"),
        ({"lags": 1, "required": [("A", "B[t-1]")]}, r'"B\[t-1\]" is lagged'),
        ({"lags": 1, "instantaneous": False, "required": [("A", "B")]}, "instantaneous is False"),
        ({"roots": ["B"], "required": [("A", "B")]}, '"B" is a root'),
        ({"sinks": "A", "required": [("A", "B")]}, '"A" is a sink'),
        ({"roots": ["AA"]}, 'roots names "AA".*Did you mean "A"'),
        ({"sinks": ["C"]}, "has no values"),
    ],
)
def test_what_cannot_be_asked(options, message):
    with pytest.raises(bn.InputError, match=message):
        bn.learn({"A": list("xyyx") * 5, "B": list("pqqp") * 5, "C": [None] * 20}, **options)


def test_roots_and_sinks_are_forbidden_edges():
    for rng in cases(10):
        cells, continuous, score = random_kinds(rng, 5, 80)
        root, sink = list(cells)[:2][:: pick(rng, [1, -1])]
        barred = [edge for edge in itertools.permutations(cells, 2) if edge[1] == root or edge[0] == sink]
        options = {"continuous": continuous, "score": score}
        named = bn.learn(cells, roots=[root], sinks=[sink], **options)
        listed = bn.learn(cells, forbidden=barred, **options)
        assert (named.dag, named.undecided) == (listed.dag, listed.undecided)


def test_one_tier_is_noted():
    assert any("roots or sinks" in note for note in bn.learn({"A": [0, 1], "B": [0, 1]}, tiers=[["A"]]).notes)


def test_too_many_columns_for_the_memory_are_refused_at_once():
    data = as_dataset(np.random.default_rng(0).integers(2, size=(8, 1500)))
    with pytest.raises(bn.LimitError, match=r"1,500 columns need at least 2\.25 MB"):
        bn.learn(data, memory_limit="1MB")


def test_the_experiments_of_sachs(shared):
    path, truth = (
        shared / "data/real/sachs-interventions.csv",
        bn.load(shared / "data/networks/sachs.bif").dag,
    )
    result = bn.learn(path, interventions="target", score="bdeu")
    assert (result.optimal, result.score) == (True, pytest.approx(-31696.937993, abs=1e-5, rel=0))
    assert set(truth.edges) <= set(result.dag.edges)
    assert len(set(truth.edges) & set(bn.learn(path, drop="target", score="bdeu").dag.edges)) == 7
