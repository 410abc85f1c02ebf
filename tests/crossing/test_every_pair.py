"""Each pair of ways to read a table meets each call, on each kind of table.

test_every_question.py checks a network's answers against a twin. Here, calls must agree with each other.
"""

import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
from reference.cases import cases

import fastbn as bn

pytestmark = pytest.mark.filterwarnings("ignore::fastbn.Note")

ROWS = 80
KINDS = ("binned", "continuous", "mixed")
GAPS = ("state", "drop", "em")
FEATURES = ("weights", *GAPS, "interventions", "lags", "bins_for", "names")
PAIRS = [pair for pair in itertools.combinations(FEATURES, 2) if not set(pair) <= set(GAPS)]
# Names and bins are settled before the kind of a table matters, so for those the kinds take turns.
MEETINGS = [
    (pair, kind)
    for turn, pair in enumerate(PAIRS)
    for kind in ([KINDS[turn % len(KINDS)]] if {"names", "bins_for"} & set(pair) else KINDS)
]
# What a network cannot know of a file of rows. It remembers all the other options.
OF_THE_FILE = ("weights", "interventions", "names")


def write_table(folder, rng, kind, features):
    """Saves the table as all.csv, and its two halves. Gives it, and the options that read it."""
    a = np.convolve(rng.normal(size=ROWS), [1, 0.8, 0.5], "same")
    b = a + rng.normal(0, 0.6, ROWS)
    table = pd.DataFrame({"a": a, "b": b, "c": b + rng.normal(0, 0.6, ROWS)}).round(4)
    options = {"continuous": kind != "binned"}
    if kind != "continuous":
        table["a"] = np.where(a > np.median(a), "high", "low")
    for missing in set(GAPS) & set(features):
        table.loc[3::11, "a"] = table.loc[5::13, "b"] = None
        options["missing"] = missing
    if "weights" in features:
        table["count"], options["weights"] = rng.integers(1, 4, ROWS), "count"
    if "interventions" in features:
        table["set"], options["interventions"] = rng.choice(["", "b", "a;b"], ROWS, p=[0.7, 0.2, 0.1]), "set"
    if "lags" in features:
        table["who"], table["t"] = np.divmod(np.arange(ROWS), ROWS // 2)
        options |= {"lags": 1, "time": "t", "series": "who"}
    if "bins_for" in features:
        options["bins_for"] = "a"
    if "names" in features:
        options["names"] = list(table.columns)
    for name, rows in {"all": table, "first": table[: ROWS // 2], "second": table[ROWS // 2 :]}.items():
        rows.to_csv(folder / f"{name}.csv", index=False, header="names" not in features)
    return table, options


def only(options, *names):
    return {name: options[name] for name in names if name in options}


def unless(word, call, *arguments, **options):
    """The call's answer; or, if there is a `word`, None after a refusal that holds it."""
    if not word:
        return call(*arguments, **options)
    with pytest.raises(bn.InputError, match=word):
        call(*arguments, **options)
    return None


def alike(one, other):
    """Exactly, or within five standard errors where either was sampled."""
    if isinstance(one, bn.Distribution):
        return abs(one.mean - other.mean) <= 1e-9 + 5 * (one.stderr + other.stderr)
    errors = [getattr(answer, "stderr", {}) for answer in (one, other)]
    return all(abs(one[k] - other[k]) <= 1e-9 + 5 * sum(own.get(k, 0) for own in errors) for k in one)


@pytest.mark.parametrize(
    ("features", "kind"), MEETINGS, ids=lambda own: own if own in KINDS else "+".join(own)
)
def test_two_options_meet_every_call(tmp_path, monkeypatch, features, kind):
    monkeypatch.chdir(tmp_path)
    for turn, rng in enumerate(cases(1, *features), PAIRS.index(features)):
        table, options = write_table(tmp_path, rng, kind, features)
        options["model"] = ("linear", "flexible")[(turn + KINDS.index(kind)) % 2]
        search = {"roots": ["a"], "sinks": ["c"], "required": [("b", "c")], "threads": 1}
        result = bn.learn("all.csv", **options, **search)
        check_rows(result, table, options)
        check_questions(result.network, table, options)
        if kind == KINDS[turn % len(KINDS)]:  # these fit many times over, so the kinds take turns
            check_learning(result, options)
            check_analyses(result, table, options, search)
            result.network.save("page.html")
            check_export(result.network, ("n.bif", "n.net", "n.xdsl", "n.xml")[turn % 4])


def check_learning(result, options):
    dag = result.dag
    assert not dag.parents("a")
    assert not dag.children("c")
    assert bn.score(dag, "all.csv", **options) == pytest.approx(result.score, rel=1e-5)
    if "lags" in options:  # a result brings its own lags, times and series
        rest = only(options, "missing", "model", *OF_THE_FILE)
        assert bn.score(result, "all.csv", **rest) == pytest.approx(result.score)
    edge = next(
        edge
        for edge in bn.edge_strength(dag, "all.csv", **options).edges
        if edge.child == "c" and edge.parent == "b"
    )
    without = bn.DAG(set(dag.edges) - {("b", "c")}, dag.nodes)
    assert edge.score_loss == pytest.approx(result.score - bn.score(without, "all.csv", **options), abs=1e-2)


def check_analyses(result, table, options, search):
    compared = bn.compare_scores("all.csv", scores=["bic", "aic"], folds=2, **options, **search)
    assert all(np.isfinite(score.held_out_log_likelihood) for score in compared.scores)
    confidence = bn.edge_confidence("all.csv", replicates=2, **options, **search)
    assert (confidence.probability("b", "c"), confidence.probability("c", "b")) == (1, 0)
    label = result.network.states.get("c", [None])[-1]  # its top bin
    reading = only(options, *options.keys() - {"model"})
    question = {"values": (-1.5, 1.5), "label": label, "replicates": 2, "dag": result.dag}
    effect = bn.effect("all.csv", "b", "c", **question, **reading)
    assert 0.25 < effect.estimate < 1 if label else 2 < effect.estimate < 4.5  # c is b and some noise


def check_export(network, path):
    network.save(path)
    tables = (map(own.cpt, own.dag.nodes) for own in (bn.load(path), network.discretize()))
    assert all(np.sort(a, None) == pytest.approx(np.sort(b, None)) for a, b in zip(*tables, strict=True))


def check_rows(result, table, options):
    network, of_file = result.network, only(options, *OF_THE_FILE)
    of_rows = only(options, "names", "interventions")
    terms = network.row_log_likelihoods("all.csv", **of_rows)

    def is_the_same(other, error=1e-6):
        return np.nanmean(abs(other.row_log_likelihoods("all.csv", **of_rows) - terms)) < error

    total = np.nansum(terms * np.asarray(table.get("count", 1)))
    assert network.log_likelihood("all.csv", **of_file) == pytest.approx(total)
    assert is_the_same(bn.fit(result.dag, "all.csv", **options))
    assert is_the_same(pickle.loads(pickle.dumps(result)).network)
    bn.fit(network, "first.csv", **only(options, "missing"), **of_file).save("half.json")
    whole = (half := bn.load("half.json")).update("second.csv", **of_file)
    has_blank_numbers = options["continuous"] and options.get("missing") == "state"
    if options["model"] == "linear" and not has_blank_numbers:  # an update holds the old rows' gaps fixed
        assert is_the_same(whole, 0.1 if options.get("missing") == "em" else 1e-6)
    else:  # it keeps the forms that the first half chose, and no step for a blank that few rows had
        assert whole.log_likelihood("all.csv", **of_file) > half.log_likelihood("all.csv", **of_file)
    unless(
        "bins_for" in options and "bins_for",
        network.update,
        "second.csv",
        **only(options, "bins_for", *OF_THE_FILE),
    )

    assert np.isfinite(network.predict("all.csv", "c", answer="mean", **of_rows)).sum() == ROWS
    assert network.impute("all.csv", **of_rows).to_pandas().notna().all(axis=None)


def check_questions(network, table, options):
    last = table.iloc[-1]
    past = {f"{name}[t-1]": last[name] for name in "abc" if "lags" in options}
    evidence = past | {"c": 0.3}
    for node, answer in network.marginals(evidence=evidence).items():
        assert alike(answer, network.query(node, evidence=evidence))
    assert network.sample(5, evidence=evidence, seed=0).to_pandas()["c"].nunique() == 1
    if ahead := unless(not past and "lags", network.forecast, "second.csv", 1, **only(options, "names")):
        assert alike(ahead["c"][0], network.query("c", evidence=past))
