"""Each way to read a table meets each call. A pair gives the right answer, or is refused by name."""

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
# What a network cannot know of a file of rows. It remembers all the other options.
OF_THE_FILE = ("weights", "interventions", "names")


def write_table(folder, rng, kind, features):
    """Saves the table as all.csv, and its two halves. Gives it, and the options that read it."""
    a = np.convolve(rng.normal(size=ROWS), [1, 0.8, 0.5], "same")
    b = a + rng.normal(0, 0.6, ROWS)
    table = pd.DataFrame({"a": a, "b": b, "c": b + rng.normal(0, 0.6, ROWS)}).round(4)
    options = {} if kind == "binned" else {"continuous": True}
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


def numbers(answer):
    return [answer.mean, answer.sd] if isinstance(answer, bn.Distribution) else list(answer.values())


@pytest.mark.parametrize("features", PAIRS, ids="+".join)
def test_two_options_meet_every_call(tmp_path, monkeypatch, features):
    monkeypatch.chdir(tmp_path)
    for turn, rng in enumerate(cases(1, *features), PAIRS.index(features)):
        kind = KINDS[turn % len(KINDS)]
        table, options = write_table(tmp_path, rng, kind, features)
        search = {"penalty": 2, "roots": ["a"], "sinks": ["c"], "threads": 1}
        beyond_em = "em" in features and (kind == "mixed" or {"lags", "interventions"} & set(features))
        if result := unless(beyond_em and 'missing="em"', bn.learn, "all.csv", **options, **search):
            check_learning(result, options, search)
            check_rows(result, table, options)
            check_questions(result.network, table, options)


def check_learning(result, options, search):
    dag, is_em, has_lags = result.dag, options.get("missing") == "em", "lags" in options
    assert not dag.parents("a")
    assert not dag.children("c")
    assert bn.score(dag, "all.csv", penalty=2, **options) == pytest.approx(result.score, rel=1e-5)
    if has_lags:  # a result brings its own lags, times and series
        rest = only(options, "missing", *OF_THE_FILE)
        assert bn.score(result, "all.csv", penalty=2, **rest) == pytest.approx(result.score)
    if strength := unless(is_em and 'missing="em"', bn.edge_strength, dag, "all.csv", penalty=2, **options):
        assert all(edge.score_loss > 0 for edge in strength.edges)

    compared = bn.compare_scores("all.csv", scores=["bic", "aic"], folds=2, **options, **search)
    assert all(np.isfinite(score.held_out_log_likelihood) for score in compared.scores)
    assert bn.edge_confidence("all.csv", replicates=2, **options, **search).probability("c", "b") == 0
    label = result.network.states.get("b", [None])[0]
    question = {"values": (-1, 1), "label": label, "replicates": 2}
    if effect := unless(has_lags and "lags", bn.effect, "all.csv", "c", "b", **question, **options, **search):
        assert (effect.estimate, effect.no_path) == (0, 1)


def check_rows(result, table, options):
    network, of_file = result.network, only(options, *OF_THE_FILE)
    of_rows = only(options, "names", "interventions")
    terms = network.row_log_likelihoods("all.csv", **of_rows)

    def is_the_same(other):
        error = 0.2 if options.get("missing") == "em" else 1e-6  # an update holds the old rows' gaps fixed
        return np.allclose(other.row_log_likelihoods("all.csv", **of_rows), terms, atol=error)

    total = np.sum(terms * np.asarray(table.get("count", 1)))
    assert network.log_likelihood("all.csv", **of_file) == pytest.approx(total)
    assert is_the_same(bn.fit(result.dag, "all.csv", **options))
    assert is_the_same(pickle.loads(pickle.dumps(result)).network)
    bn.fit(network, "first.csv", **only(options, "missing"), **of_file).save("half.json")
    assert is_the_same(bn.load("half.json").update("second.csv", **of_file))
    unless("bins_for" in options and "bins_for", network.update, "second.csv", **options)
    for path in ("n.bif", "n.net", "n.xdsl", "n.xml"):
        unless(refusal := (network.continuous or "lags" in options) and "cannot hold", network.save, path)
        assert refusal or is_the_same(bn.load(path))

    assert np.isfinite(network.predict("all.csv", "c", answer="mean", **of_rows)).sum() == ROWS
    assert network.impute("all.csv", **of_rows).to_pandas().notna().all(axis=None)


def check_questions(network, table, options):
    last = table.iloc[-1]
    past = {f"{name}[t-1]": last[name] for name in "abc" if "lags" in options}
    evidence = past | {"c": 0.3}
    for node, answer in network.marginals(evidence=evidence).items():
        assert numbers(answer) == pytest.approx(numbers(network.query(node, evidence=evidence)), abs=0.05)
    assert network.sample(5, evidence=evidence, seed=0).to_pandas()["c"].nunique() == 1
    network.save("page.html")
    if ahead := unless(not past and "lags", network.forecast, "second.csv", 1, **only(options, "names")):
        assert numbers(ahead["c"][0]) == pytest.approx(numbers(network.query("c", evidence=past)), abs=0.05)
