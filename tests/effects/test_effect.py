"""What is held fixed, what is 0, and how the answer is given."""

import itertools
import json
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from reference import effects as known
from reference.cases import cases

import fastbn as bn
from fastbn._analysis.effects.adjustment import optimal_roles

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
CLINIC = EXAMPLES / "clinic.csv"


def confounded(rows=3000):
    """z drives both x and y. x adds 0.2 to the chance of y, though the two differ by far more."""
    rng = np.random.default_rng(0)
    z = rng.random(rows) < 0.5
    x = rng.random(rows) < 0.2 + 0.6 * z
    return {"z": z * 1, "x": x * 1, "y": (rng.random(rows) < 0.1 + 0.2 * x + 0.6 * z) * 1}


def said(found, words):
    return any(words in note for note in found.notes)


def test_a_dag_s_set_is_valid_and_no_valid_set_errs_less():
    """By least squares on a linear network's own covariances, over every set."""
    names = list("abcdef")
    for rng in cases(40):
        slopes = np.triu(rng.uniform(0.5, 1.5, (6, 6)) * (rng.random((6, 6)) < 0.5), 1)
        dag = bn.DAG([(names[a], names[b]) for a, b in np.argwhere(slopes)], names)
        totals, (x, y) = np.linalg.inv(np.eye(6) - slopes), sorted(rng.choice(6, 2, replace=False))
        if (roles := optimal_roles(dag, names[x], names[y])) is None:
            assert totals[x, y] == pytest.approx(0)
            continue
        variances, others = {}, sorted(set(range(6)) - {x, y})
        for held in (own for size in range(5) for own in itertools.combinations(others, size)):
            inverse = np.linalg.inv((totals.T @ totals)[np.ix_([y, x, *held], [y, x, *held])])
            if -inverse[0, 1] / inverse[0, 0] == pytest.approx(totals[x, y]):
                variance = np.linalg.det(inverse[:2, :2]) / inverse[0, 0] ** 2
                variances[frozenset(names[v] for v in held)] = variance
        assert variances[roles.parents] == pytest.approx(min(variances.values()))


def test_a_learned_network_holds_confounders_fixed_and_no_mediator_or_collider(effect):
    rng = np.random.default_rng(0)
    z, idle, *noise = rng.normal(size=(6, 800))
    x = (z**2 + noise[0] > 1) * 1
    m = x + noise[1]
    y = m + 2 * z**2 + noise[2]
    table = {"z": z, "idle": idle, "x": x, "m": m, "y": y, "c": 2 * x + y + noise[3]}
    found = effect(table, roots=["z", "idle"], forbidden=[("m", "x"), ("y", "x")], replicates=10)
    assert found.adjusted_for == ("z",)
    assert found.estimate == pytest.approx(1, abs=0.3)


def test_intervals_over_learned_networks_hold_the_truth(effect):
    hits = []
    for kind in (known.curved, known.weak_edges, known.continuous_cause):
        for rng in cases(3, kind.__name__):
            table, question, truth = kind(rng, 250)
            low, high = effect(table, **question, tiers=known.TIERS, replicates=3).interval
            hits.append(low < truth < high)
    assert np.mean(hits) >= 0.9 - 0.5 / len(hits) ** 0.5


def test_a_weak_edge_is_a_small_effect(effect):
    x, noise, error = np.random.default_rng(0).normal(size=(3, 400))
    direct = effect({"x": x, "y": 0.03 * x + error}, tiers=["x", "y"], replicates=10)
    assert direct.no_path > 0.8 and said(direct, "no path leads from x to y")
    assert direct.interval[0] < direct.estimate < direct.interval[1] and direct.estimate != 0
    m = 0.03 * x + noise
    table = {"x": x, "m": m, "y": 10 * m + 0.01 * error}
    through = effect(table, tiers=["x", "m", "y"], replicates=10, model="linear")
    assert through.adjusted_for == () and through.estimate == pytest.approx(
        known.least_squares({"x": x, "y": table["y"]}), abs=0.1
    )


@pytest.mark.parametrize(
    "knowledge",
    [
        {"sinks": "x"},
        {"roots": "y"},
        {"tiers": ["y", "x"]},
        {"required": [("y", "z"), ("z", "x")]},
        {"forbidden": [("x", "y"), ("z", "y")]},
        {"dag": "[z][y|z][x|y:z]"},
    ],
)
def test_knowledge_makes_an_effect_zero(effect, knowledge):
    found = effect(confounded(200), label=1, replicates=3, by="z", **knowledge)
    assert (found.estimate, found.interval, found.no_path, found.samples) == (0, (0, 0), 1, (0, 0, 0))
    assert [group.interval for group in found.groups.values()] == [(0, 0)] * 2


def test_an_undecided_direction_stretches_the_interval_to_zero(effect):
    table = confounded()
    free = effect(table, label=1, replicates=40)
    assert 0.3 < free.no_path < 0.7 and free.undecided == 1
    assert free.interval[0] == 0 < 0.15 < free.estimate < free.interval[1]
    assert said(free, "x -- y") and said(free, "y may be what acts on x")
    ordered = effect(table, label=1, replicates=10, tiers=["z", "x", "y"])
    assert 0.1 < ordered.interval[0] < 0.2 < ordered.interval[1] < 0.3
    assert (ordered.no_path, ordered.undecided, said(ordered, "undecided")) == (0, 0, False)
    assert said(effect(table, label=1, dag=bn.learn(table)), "x -- y")


def test_a_common_cause_that_looks_like_a_mediator_gives_no_false_finding(effect):
    """b's two paths to x nearly cancel, so the best network is x -> a <- b, with a -> y."""
    b, *noise = np.random.default_rng(0).normal(size=(4, 800))
    a = b + noise[0]
    table = {"a": a, "b": b, "x": a - 0.95 * b + noise[1], "y": a + noise[2]}
    found = effect(table, replicates=10, level=0.99)
    assert found.interval[0] < 0 < found.interval[1] and said(found, "a on the way from x to y")
    assert effect(table, replicates=3, tiers=["x", "a"]).interval[0] > 0


@pytest.mark.parametrize("seed", range(3))
def test_a_chain_is_read_as_asked_and_a_triangle_as_confounded(effect, seed):
    z, noise, error = np.random.default_rng(seed).normal(size=(3, 800))
    chain = effect({"x": z, "m": z + noise, "y": z + noise + error}, replicates=20)
    triangle = effect({"z": z, "x": z + noise, "y": 3 * z + noise + error}, replicates=20)
    assert (chain.adjusted_for, triangle.adjusted_for) == ((), ("z",))
    assert [chain.estimate, triangle.estimate] == pytest.approx([1, 1], abs=0.2)


def test_an_edge_that_the_data_point_the_other_way_is_estimated_as_asked(effect):
    y, z, noise = np.random.default_rng(0).normal(size=(3, 600))
    found = effect({"y": y, "z": z, "x": y + z + noise}, replicates=10)
    assert found.no_path == 1 and said(found, "y may be what acts on x")
    assert found.interval[0] == 0 and found.estimate == pytest.approx(0.5, abs=0.1)


def test_an_experiment_decides_a_direction(effect):
    table, rng = confounded(), np.random.default_rng(1)
    table["x"][:1000] = rng.integers(2, size=1000)
    table["y"] = (rng.random(3000) < 0.1 + 0.2 * table["x"] + 0.6 * table["z"]) * 1
    table["set"] = ["x"] * 1000 + [""] * 2000
    found = effect(table, label=1, replicates=10, interventions="set")
    assert 0.1 < found.interval[0] < 0.2 < found.interval[1] < 0.3
    assert found.no_path == found.undecided == 0
    assert effect(table, "y", "x", label=1, replicates=10, interventions="set").interval == (0, 0)
    confidence = bn.edge_confidence(table, replicates=5, interventions="set")
    assert confidence.probability("z", "x") == confidence.probability("x", "y") == 1


def test_networks_are_learned_through_gaps(effect):
    rng = np.random.default_rng(2)
    table = {
        name: np.where(rng.random(3000) < 0.2, "", own.astype(str)) for name, own in confounded().items()
    }
    found = effect(table, label=1, missing="em", replicates=3, tiers=["z", "x", "y"])
    assert found.estimate == pytest.approx(0.2, abs=0.06)


def test_one_misspelt_label_costs_one_row():
    flats = pd.read_csv(EXAMPLES / "flats.csv")
    misspelt = flats.assign(District=["subrub", *flats.District[1:]])
    options = {"continuous": True, "roots": "District", "replicates": 4}
    right, wrong = (
        bn.effect(table, "District", "Rent", values=("suburb", "centre"), **options)
        for table in (flats, misspelt)
    )
    assert wrong.estimate == pytest.approx(right.estimate, rel=0.05)
    assert bn.edge_confidence(misspelt, **options).probability("District", "Rent") == 1


def test_a_question_about_bins_gets_bins(effect):
    table = known.continuous_cause(np.random.default_rng(0), 300)[0]
    bins = bn.read_data(table, continuous=False).states
    found = effect(table, values=bins["x"][::3], label=bins["y"][-1], adjust_for="a")
    assert (found.values, found.label) == (bins["x"][::3], bins["y"][-1]) and found.interval[0] > 0


def test_only_the_rows_and_the_seed_matter(effect):
    table = known.varying(np.random.default_rng(0), 120)[0]
    order = np.random.default_rng(0).permutation(120)

    def samples(data, **options):
        return effect(data, replicates=3, roots=known.COVARIATES, **options).samples

    expected = samples(table)
    assert samples({name: table[name][order] for name in reversed(table)}, threads=2) == expected
    assert expected != samples(table, seed=1)
    with joblib.parallel_config(backend="sequential"):
        assert samples(table) == expected


def odd_column(rng, rows, kind):
    return [
        rng.normal(size=rows) * 10.0 ** rng.integers(-9, 9),
        rng.integers(2, size=rows),
        rng.integers(7, size=rows),
        rng.standard_cauchy(rows) * (rng.random(rows) < 0.5),
        np.where(rng.random(rows) < 0.4, np.nan, rng.normal(size=rows)),
        np.zeros(rows),
    ][kind]


def test_odd_tables_get_an_answer_or_one_error(effect):
    for rng in cases(12):
        rows = rng.choice([4, 9, 14, 40, 90])
        table = {name: odd_column(rng, rows, rng.integers(5 + (name != "x"))) for name in "abxy"}
        table["copy"] = table[rng.choice(list(table))]
        try:
            found = effect(table, adjust_for=["a", "b", "copy"], by="a", continuous=True)
        except bn.InputError:
            continue
        for own in (found, *found.groups.values()):
            assert -np.inf < own.interval[0] <= own.estimate <= own.interval[1] < np.inf
            assert 0 <= own.overlap <= 1 and 0 <= own.robustness <= 1 and str(own)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"cause": "Smokr"}, 'Did you mean "Smoker"'),
        ({"outcome": "Smoker"}, "both the cause and the outcome"),
        ({"values": None}, 'two of "no" and "yes"'),
        ({"values": "no"}, "values must be"),
        ({"values": ("no", "yess")}, 'Did you mean "yes"'),
        ({"label": None}, "label must name"),
        ({"cause": "Age", "values": (19, 20), "bins": 4}, "different bins"),
        ({"cause": "Age", "values": ("old", 20), "continuous": True}, "set to a number"),
        ({"outcome": "Age", "continuous": True}, "Leave out label"),
        ({"level": 95}, "level must"),
        ({"dag": "[Smoker][Flu|Smoker]", "max_parents": 2}, "max_parents belongs to the search"),
        ({"adjust_for": [], "tiers": ["Age"]}, "Leave out it, or adjust_for"),
        ({"dag": "[Smoker]"}, '"Flu" is not a node'),
        ({"dag": "[Smoker][Flu]", "adjust_for": []}, "Leave out one"),
        ({"adjust_for": ["Aeg"]}, 'Did you mean "Age"'),
        ({"adjust_for": ["Flu"]}, "is the outcome"),
        ({"by": "Flu"}, "a third variable"),
        ({"by": "Fever", "dag": "[Smoker][Flu|Smoker][Fever|Flu]"}, "comes after"),
        ({"by": "Fever", "tiers": ["Smoker", "Fever"]}, "comes after"),
        ({"adjust_for": "Age", "time_limit": 1e-9}, "Raise time_limit"),
        ({"adjust_for": "Age", "continuous": True, "memory_limit": "1MB"}, "memory"),
    ],
)
def test_refusals(options, words):
    question = {"cause": "Smoker", "outcome": "Flu", "values": ("no", "yes"), "label": "yes"}
    with pytest.raises(bn.FastBNError, match=words):
        bn.effect(CLINIC, **question | options)


def test_the_picture_has_each_group(effect):
    from matplotlib.figure import Figure

    table = confounded(400)
    found = effect({**table, "z": np.array(["$1-$2", "more"])[table["z"]]}, label=1, adjust_for=[], by="z")
    ax = bn.plot(found, ax=Figure().add_subplot())
    assert [text.get_text() for text in ax.get_yticklabels()] == ["All rows", r"z = \$1-\$2", "z = more"]
    bars = [tuple(bar[:, 0]) for bar in ax.collections[0].get_segments()]
    assert bars == [own.interval for own in (found, *found.groups.values())]


def test_the_command(cli, tmp_path):
    command = ("effect", CLINIC, "Vaccinated", "Flu", "--values", "no", "yes", "--label", "yes")
    status, out, _ = cli(
        *command, "--dag", "[Vaccinated][Flu|Vaccinated]", "--json", "-o", tmp_path / "e.csv"
    )
    answer = json.loads(out)
    assert (status, answer["no_path"], len(answer["interval"]), answer["adjusted_for"]) == (0, 0, 2, [])
    assert answer["estimate"] == pytest.approx(-0.27, abs=0.05)
    assert (tmp_path / "e.csv").read_text().splitlines()[1].startswith("Vaccinated,no,yes,Flu,yes,-0.2")
    _, out, errors = cli(*command, "--forbid", "Flu", "Vaccinated", "--replicates", 3)
    assert "changes P(Flu = yes) by -0.2" in out and "too narrow" in errors
    lines = cli(*command, "--adjust-for", "Age", "--by", "Smoker", "--plot", tmp_path / "e.svg")[
        1
    ].splitlines()
    assert lines[0].endswith("adjusted for Age and Smoker.") and lines[1].startswith("  Smoker = no: -0.")
    assert "Smoker = yes" in (tmp_path / "e.svg").read_text()
    assert json.loads(cli(*command, "--adjust-for", "", "--json")[1])["interval"] == answer["interval"]
    assert cli(*command, "--dag", "[Vaccinated][Flu]", "--tier", "Flu")[0] == 2
