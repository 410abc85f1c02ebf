import csv
import json
import math
from itertools import combinations, permutations

import numpy as np
import pytest

import fastbn as bn
from fastbn._learning.result import Interrupted
from fastbn._search.exact.prover import Prover


def random_sets(rng, n, most=3):
    """Unsorted and unpruned, with ties, and not always with an empty set or an ordinary score for it."""
    names = [str(v) for v in rng.permutation(n)]
    sets = {}
    for child in names:
        others = [name for name in names if name != child]
        every = [list(own) for size in range(most + 1) for own in combinations(others, size)]
        kept = [own for own in every if rng.random() < (0.5 if own else 0.8)] or [[]]
        scores = rng.normal(-20, 10, len(kept)).round(rng.choice([0, 3])).tolist()
        if not kept[0] and rng.random() < 0.1:
            scores[0] = -1e12
        sets[child] = [(scores[i], kept[i]) for i in rng.permutation(len(kept))]
    return sets


def obeys(child, parents, required=(), forbidden=(), tiers=((), ()), max_parents=None):
    return (
        all(parent in parents for parent, head in required if head == child)
        and not any((parent, child) in forbidden for parent in parents)
        and not (child in tiers[0] and set(parents) & set(tiers[1]))
        and (max_parents is None or len(parents) <= max_parents)
    )


def brute_force(sets, **limits):
    allowed = {
        v: [(s, set(own)) for s, own in listed if obeys(v, own, **limits)] for v, listed in sets.items()
    }
    return max(
        math.fsum(
            max((score for score, own in allowed[v] if own <= set(order[:i])), default=-math.inf)
            for i, v in enumerate(order)
        )
        for order in permutations(sets)
    )


@pytest.mark.parametrize("seed", range(100))
def test_every_method_finds_the_optimum_under_constraints(jkl, seed):
    rng = np.random.default_rng(seed)
    sets = random_sets(rng, rng.integers(1, 6))
    limits = {}
    if len(sets) >= 4:
        a, b, c, d = list(sets)[:4]
        every = {"required": [(a, b)], "forbidden": [(c, d)], "tiers": [[a, c], [d]], "max_parents": 2}
        limits = {name: value for name, value in every.items() if rng.random() < 0.5}
    best, path = brute_force(sets, **limits), jkl(sets)
    for method in ("auto", "exact", "exhaustive", *["search"] * (seed % 10 == 0)):
        if best == -math.inf:
            with pytest.raises(bn.FastBNError, match="No DAG can be made"):
                bn.learn(path, method=method, **limits)
            continue
        result = bn.learn(path, method=method, **limits)
        own = {v: result.dag.parents(v) for v in sets}
        assert result.score == pytest.approx(best, rel=1e-13, abs=1e-9)
        assert result.score == math.fsum(s for v in sets for s, parents in sets[v] if {*parents} == {*own[v]})
        assert all(obeys(v, own[v], **limits) for v in sets)
        assert result.optimal == (method != "search")


def test_the_order_of_lines_and_the_threads_do_not_matter(jkl):
    sets = {
        v: [(round(s), own) for s, own in listed]
        for v, listed in random_sets(np.random.default_rng(1), 9).items()
    }
    backwards = {v: [(score, own[::-1]) for score, own in sets[v][::-1]] for v in reversed(sets)}
    assert bn.learn(jkl(sets), threads=1).dag == bn.learn(jkl(backwards), threads=2).dag


def test_a_run_that_is_cut_off_has_a_network_and_a_valid_bound(jkl, monkeypatch):
    path = jkl(random_sets(np.random.default_rng(2), 10))
    best = bn.learn(path, progress=True).score
    late = bn.learn(path, time_limit=1e-6)
    assert "time limit" in late.notes[-1]

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(Prover, "run", interrupt)
    with pytest.raises(Interrupted) as stop:
        bn.learn(path)
    for result in (late, stop.value.result):
        assert not result.optimal
        assert result.score <= best <= result.upper_bound


@pytest.mark.parametrize("option", [{"score": "k2"}, {"ess": 10}, {"missing": "em"}, {"columns": ["A"]}])
def test_options_of_a_table_are_refused(jkl, option):
    with pytest.raises(bn.FastBNError, match=f'"{next(iter(option))}" cannot apply'):
        bn.learn(jkl("1\nA 1\n-1 0\n"), **option)


def test_limits_are_refused(jkl):
    path = jkl(random_sets(np.random.default_rng(3), 7))
    with pytest.raises(bn.FastBNError, match="takes up to 6"):
        bn.learn(path, method="exhaustive")
    with pytest.raises(bn.FastBNError, match="Raise memory_limit"):
        bn.learn(path, memory_limit=100)


def test_the_command_prints_json_and_has_no_network_to_save(jkl, cli, tmp_path):
    path = jkl("2\n0 1\n-1 0\n1 2\n-2 1 0\n-3 0\n")
    facts = json.loads(cli("learn", path, "--json")[1])
    assert (facts["edges"], facts["score"], facts["rows"], facts["converged"]) == (
        [["0", "1"]],
        -3,
        None,
        None,
    )
    assert cli("learn", path, "-o", tmp_path / "net.bif")[0] == 2


def test_published_files_have_their_known_optima(shared):
    with (shared / "reference" / "optima.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["table"].endswith(".jkl")]
    assert rows
    for row in rows:
        result = bn.learn(shared / "data" / row["table"])
        assert result.optimal
        assert result.score == pytest.approx(float(row["optimum"]), abs=1e-3)
