"""The choice of engines and budgets, which must follow from the costs alone."""

import math

import pytest

from fastbn._scores.source import Cost
from fastbn._search.incumbent import Incumbent
from fastbn._search.plan import Outlook, SubsetStep, plan_proof
from fastbn._search.tuning import CYCLES_PER_SECOND

GB = 10**9


def outlook(lattice=math.inf, levels=math.inf, variables=20, lattice_bytes=1, level_bytes=1):
    return Outlook(
        Cost(lattice * CYCLES_PER_SECOND, lattice_bytes),
        Cost(levels * CYCLES_PER_SECOND, level_bytes),
        variables,
    )


@pytest.mark.parametrize("is_auto", [False, True])
def test_the_cheaper_count_is_taken_if_it_fits(is_auto):
    assert plan_proof(outlook(0.1, 1), is_auto, 60, GB).by_lattice
    assert not plan_proof(outlook(1, 0.1), is_auto, 60, GB).by_lattice
    assert not plan_proof(outlook(0.1, 1, lattice_bytes=2 * GB), is_auto, 60, GB).by_lattice


@pytest.mark.parametrize("is_auto", [False, True])
def test_a_long_search_goes_first_only_where_counting_is_slow(is_auto):
    assert not plan_proof(outlook(levels=0.01), is_auto, 60, GB).needs_full_search
    assert plan_proof(outlook(levels=1e4), is_auto, 60, GB).needs_full_search


def test_exact_never_gives_up_and_proves_caps_only_under_a_time_limit():
    for levels in (0.01, 20, 1e9):
        for seconds in (1, 60, math.inf):
            plan = plan_proof(outlook(levels=levels, variables=50), False, seconds, GB)
            assert (plan.cycles, plan.may_give_up) == (math.inf, False)
            assert (plan.cap_cycles is None) == (seconds == math.inf)


@pytest.mark.parametrize("costs", [{"levels": 1e6}, {"levels": 1, "level_bytes": 2 * GB}])
def test_auto_spends_little_on_a_proof_that_is_out_of_reach(costs):
    plan = plan_proof(outlook(**costs), True, 60, GB)
    assert plan.may_give_up
    assert 0 < plan.cycles < plan_proof(outlook(levels=1), True, 60, GB).cycles / 4


def test_millions_of_sets_go_straight_to_the_exact_table_if_it_fits():
    assert SubsetStep.choose(25, 2_500_000, 14, 2 * GB).is_exact
    assert not SubsetStep.choose(25, 2_500_000, 14, GB / 5).is_exact
    assert not SubsetStep.choose(50, 2_500_000, 14, math.inf).is_exact


def test_an_infinite_bound_is_none_and_a_far_one_is_loose():
    found = Incumbent([], score=-1000, start_score=-2000)
    found.bound_by(math.inf)
    assert found.upper_bound is None
    found.bound_by(-100)
    assert found.is_bound_loose
    found.bound_by(-999)
    assert not found.is_bound_loose
