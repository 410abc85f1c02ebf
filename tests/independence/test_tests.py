"""The statistics against their definitions, and the p-values by how often they reject."""

import numpy as np
import pytest
from reference.cases import cases
from reference.independence import fisher_z, g_squared, permuted_g_squared
from scipy import stats
from scipy.special import expit

import fastbn as bn

pytestmark = pytest.mark.filterwarnings("ignore::fastbn.Note")


def labels(codes):
    return np.char.add("s", np.asarray(codes).astype(str))


def facts(found):
    return pytest.approx((found.statistic, found.df, found.p_value, found.rows), rel=1e-6, abs=1e-12)


def rows_of(table, rows):
    return {name: own[rows] for name, own in table.items()}


def mixed(random, rows):
    c = random.normal(size=rows)
    return {
        "a": np.exp(c + random.normal(size=rows)),
        "b": c**2 + random.normal(size=rows),
        "c": c,
        "k": labels(random.random(rows) < expit(c)),
        "l": labels(random.integers(3, size=rows)),
        "m": labels(random.integers(4, size=rows)),
    }


MIXES = [("a", "b", ["c"]), ("a", "k", ["c", "l"]), ("k", "l", ["c"]), ("k", "l", ["m"]), ("a", "b", ["k"])]


def test_g_squared_is_its_definition_by_both_ways_of_counting():
    for random in cases(30, "g"):
        rows = random.choice([30, 400])
        table = {name: labels(random.integers(random.choice([2, 3, 9, 70]), size=rows)) for name in "abcde"}
        given = list("cde")[: random.integers(4)]
        found = bn.independence(table, "a", "b", given)
        assert found.test == "G²"
        assert found.statistic == pytest.approx(g_squared(table, "a", "b", given), rel=1e-9, abs=1e-9)


@pytest.mark.parametrize("shape", [(2, 2), (3, 2), (4, 5), (12, 12)])
def test_a_well_filled_table_gets_scipys_answer(shape):
    counts = np.random.default_rng(0).poisson(np.linspace(200, 250, np.prod(shape)).reshape(shape))
    a, b = np.indices(shape).reshape(2, -1)
    found = bn.independence({"a": labels(a), "b": labels(b), "n": counts.ravel()}, "a", "b", weights="n")
    true = stats.chi2_contingency(counts, correction=False, lambda_="log-likelihood")
    assert (found.statistic, found.df, found.p_value) == pytest.approx((true[0], true.dof, true[1]), rel=1e-9)


@pytest.mark.parametrize(("a", "b"), [("0000001", "0011122"), ("0001111", "0000011"), ("0011222", "0001122")])
def test_sparse_strata_get_the_mean_of_their_permutations(a, b):
    """Over many strata, G² is about normal. With every arrangement once, it is at its mean."""
    from itertools import permutations

    every = sorted(set(permutations(b)))
    table = {"a": labels(list(a) * len(every)), "b": labels(np.ravel(every))}
    found = bn.independence(table | {"c": labels(np.repeat(range(len(every)), len(a)))}, "a", "b", "c")
    assert found.p_value == pytest.approx(stats.chi2.sf(found.df, found.df), rel=1e-6)
    twin = permuted_g_squared(a, b)
    stretch = max(np.var(twin) / (2 * np.mean(twin)), 1)
    assert found.df == pytest.approx(len(every) * np.var(twin) / (2 * stretch**2), rel=0.35)


def test_fishers_z_is_its_definition():
    for random in cases(20, "z"):
        mixing = random.normal(size=(5, 5)) * 10.0 ** random.integers(-3, 4, size=(5, 1))
        table = dict(zip("abcde", mixing @ random.normal(size=(5, 60)) + 100, strict=True))
        given = list("cde")[: random.integers(4)]
        found = bn.independence(table, "a", "b", given, model="linear", continuous=True)
        z = fisher_z(table, "a", "b", given)
        assert (found.test, found.df) == ("Fisher's z", 57 - len(given))
        assert (found.statistic, found.p_value) == pytest.approx((z, 2 * stats.norm.sf(abs(z))), rel=1e-8)


@pytest.mark.parametrize("model", ["linear", "flexible"])
def test_near_copies_are_told_apart_and_exact_ones_test_nothing(model):
    a, u, v, w = np.random.default_rng(0).normal(size=(4, 1000))
    table = {"a": a, "b": a + 1e-7 * u, "c": u + 0.3 * v, "d": u + 0.3 * w, "e": 2 * a + 1}

    def test(*names):
        return bn.independence(table, *names, model=model, continuous=True)

    assert test("c", "d", ["a"]).p_value < 1e-20
    assert test("c", "d", ["a", "b"]).p_value > 0.01
    assert test("b", "c", ["a"]).p_value < 1e-20
    assert test("c", "d", ["a", "e"]).p_value < 1e-20
    void = test("e", "c", ["a"])
    assert (void.df, void.p_value) == (0, 1) and "Nothing could be tested" in void.notes[-1]


@pytest.mark.parametrize("model", ["linear", "flexible"])
@pytest.mark.parametrize("names", MIXES)
def test_weights_count_rows_and_the_order_of_things_is_nothing(names, model):
    random = np.random.default_rng(1)
    table, counts = mixed(random, 300), random.integers(4, size=300)
    options = {"model": model, "continuous": True}
    found = bn.independence(table | {"n": counts}, *names, weights="n", **options)
    rows = rows_of(table, random.permutation(np.repeat(range(300), counts)))
    again = bn.independence(rows, names[1], names[0], names[2][::-1], **options)
    assert (found.statistic, found.df, found.p_value, found.rows) == facts(again)


@pytest.mark.parametrize("missing", ["state", "em"])
@pytest.mark.parametrize("names", MIXES)
def test_a_row_with_a_gap_is_left_out(names, missing):
    random = np.random.default_rng(2)
    table, gappy = mixed(random, 400), {}
    is_blank = {name: random.random(400) < 0.1 for name in table}
    for name, own in table.items():
        gappy[name] = np.where(is_blank[name], np.nan if own.dtype == float else "", own)
    is_whole = ~np.any([is_blank[name] for name in (*names[:2], *names[2])], axis=0)
    options = {"model": "linear", "continuous": True}
    found = bn.independence(gappy, *names, missing=missing, **options)
    whole = bn.independence(rows_of(table, is_whole), *names, **options)
    assert (found.statistic, found.df, found.p_value, found.rows) == facts(whole)


def _sparse(random):
    def draw(states):
        chances = random.dirichlet(np.ones(states), size=(5, 6))[c, d]
        return labels((random.random((len(c), 1)) > chances.cumsum(axis=1)).sum(axis=1))

    c, d = random.integers(5, size=200), random.integers(6, size=200)
    return {"a": draw(4), "b": draw(3), "c": labels(c), "d": labels(d)}


def _numbers(first, second):
    def draw(random):
        c, d = random.normal(size=(2, 400))
        return {"a": first(c, d, random), "b": second(c, d, random), "c": np.exp(c), "d": d}

    return draw


def _logistic(c, d, random):
    return labels(random.logistic(size=len(c)) < 2 * c + 2 * d - 1)


NULLS = {
    "sparse": _sparse,
    "skewed": _numbers(*[lambda c, d, random: np.exp(c + d + random.normal(size=len(c)))] * 2),
    "curved": _numbers(*[lambda c, d, random: c**2 + 2 * np.sin(2 * d) + random.standard_t(3, len(c))] * 2),
    "logistic": _numbers(_logistic, _logistic),
}


@pytest.mark.parametrize("kind", NULLS)
def test_true_independences_are_rejected_as_often_as_the_level_says(kind):
    tables = map(NULLS[kind], cases(30, kind))
    p_values = np.array(
        [bn.independence(own, "a", "b", ["c", "d"], continuous=True).p_value for own in tables]
    )
    for level in (0.05, 0.3):
        assert abs((p_values < level).mean() - level) < 0.3 * level + 2.5 * np.sqrt(level / len(p_values))
    assert p_values.min() * len(p_values) > 1e-3


def test_a_curve_is_found_where_a_line_finds_nothing():
    random = np.random.default_rng(3)
    x = np.linspace(-3, 3, 300)
    table = {"x": x, "y": x**2 + random.normal(size=300)}
    assert bn.independence(table, "x", "y", continuous=True).p_value < 1e-20
    assert bn.independence(table, "x", "y", continuous=True, model="linear").p_value > 0.05


def test_lags_can_be_tested_and_given():
    from scipy.signal import lfilter

    x, y = lfilter([1], [1, -0.9], np.random.default_rng(4).normal(size=(2, 600)))
    table, options = {"x": x, "y": y}, {"lags": 2, "continuous": True}
    assert bn.independence(table, "x", "x[t-2]", **options).p_value < 1e-20
    assert bn.independence(table, "x", "x[t-2]", "x[t-1]", **options).p_value > 0.01


@pytest.mark.parametrize(
    ("names", "words"),
    [
        (("a", "a"), "named twice"),
        (("a", "b", ["a"]), "cannot also be given"),
        (("a", "bb"), 'test names "bb"'),
    ],
)
def test_bad_names_are_explained(names, words):
    with pytest.raises(bn.InputError, match=words):
        bn.independence({"a": [0, 1], "b": [1, 0]}, *names)
