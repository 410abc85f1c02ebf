import math

import numpy as np
import pytest

import fastbn as bn

TABLE = {"Smoking": [0, 1] * 20, "Cough": [0, 1] * 20, "Age": [0, 0, 1, 1] * 10}
TRIANGLE = [("Age", "Cough"), ("Cough", "Smoking"), ("Smoking", "Age")]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"required": [("Smokng", "Age")]}, 'required edge names "Smokng".*Did you mean "Smoking"'),
        ({"forbidden": [("Age", "cough")]}, 'forbidden edge names "cough".*Did you mean "Cough"'),
        ({"tiers": [["Aeg"], ["Cough"]]}, 'tier names "Aeg".*Did you mean "Age"'),
        ({"required": TRIANGLE[:1], "drop": ["Age"]}, '"Age", which is not a column'),
        ({"required": TRIANGLE[:1], "forbidden": TRIANGLE}, "Age -> Cough is both required and forbidden"),
        ({"required": TRIANGLE}, "required edges form a cycle: Age -> Cough -> Smoking -> Age"),
        ({"required": [("Age", "Age")]}, "cycle: Age -> Age"),
        ({"required": [("Age", "Cough"), ("Smoking", "Cough")], "max_parents": 1}, '"Cough" has 2 required'),
        ({"required": TRIANGLE[:1], "tiers": ["Cough", "Age"]}, "from a later tier"),
        ({"tiers": [["Age"], ["Cough", "Age"]]}, "two tiers"),
        ({"tiers": "Age"}, "list of lists"),
        ({"required": ("Age", "Cough")}, "pairs"),
        ({"method": "tabu"}, "exact"),
        ({"score": "mdl"}, "bic"),
        *(({"max_parents": value}, "max_parents") for value in (-1, 1.5, True)),
        *(({"time_limit": value}, "time_limit") for value in (0, -1, math.nan, "soon")),
        *(({"memory_limit": value}, "memory_limit") for value in (0, "lots", math.nan)),
        ({"threads": 0}, "threads"),
        ({"seed": -1}, "seed"),
    ],
)
def test_bad_options_get_one_clear_error(options, message):
    with pytest.raises(ValueError, match=message) as error:
        bn.learn(TABLE, **options)
    assert isinstance(error.value, bn.FastBNError)


def test_the_exhaustive_method_names_its_limit():
    with pytest.raises(bn.FastBNError, match=r'up to 6 variables.*"exact"'):
        bn.learn(np.eye(7, dtype=int), method="exhaustive")


def test_constraints_may_be_iterators():
    result = bn.learn(
        TABLE, required=iter([("Age", "Cough")]), tiers=(iter([name]) for name in TABLE if name != "Age")
    )
    assert {("Age", "Cough"), ("Smoking", "Cough")} == set(result.dag.edges)


def test_a_cap_of_zero_leaves_no_edges():
    result = bn.learn(TABLE, max_parents=0)
    assert (result.dag.edges, result.optimal) == ((), True)
    assert "proved optimal under the constraints" in repr(result)


def test_an_ess_that_has_no_effect_is_noted():
    assert any("ess has no effect" in note for note in bn.learn(TABLE, ess=10).notes)
    assert not any("ess" in note for note in bn.learn(TABLE, score="bdeu", ess=10).notes)


def test_the_network_is_fitted_with_the_defaults():
    result = bn.learn(TABLE, score="bdeu", ess=10)
    assert np.array_equal(
        result.network.cpt("Smoking"), bn.fit(result.dag, bn.read_data(TABLE)).cpt("Smoking")
    )


def test_progress_changes_nothing_and_stays_off_standard_output(capsys):
    assert bn.learn(TABLE, progress=True).dag == bn.learn(TABLE).dag
    assert capsys.readouterr().out == ""


def test_more_useful_parent_sets_than_memory_can_hold_are_refused_with_their_size():
    columns = np.random.default_rng(0).integers(2, size=(13, 20_000))
    table = {f"v{v:02}": column for v, column in enumerate(columns)}
    with pytest.raises(bn.FastBNError, match=r"would need at least [\d.]+ MB"):
        bn.learn(table, score="loglik", max_parents=9, method="exact", memory_limit="5MB")
