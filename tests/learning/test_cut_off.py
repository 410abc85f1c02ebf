"""Whenever a run is ended, by the clock, by memory or by Ctrl-C, what it claims is true."""

import itertools
import json
import signal
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest
from reference.cases import cases, pick, random_columns, random_constraints, random_score, table_of
from reference.claims import check_claims, scores_by_kernel

import fastbn as bn
from fastbn._learning.result import Interrupted
from fastbn._runtime.workers import Workers
from fastbn._scores.counting import forecast
from fastbn._search import tuning
from fastbn._search.driver import Driver

METHODS = ["exact", "auto", "search"]


def problem(rng, variables=9):
    columns = random_columns(rng, variables, pick(rng, [60, 600]))
    data, scoring = table_of(rng, columns, gaps=rng.random() < 0.4), random_score(rng)
    constraints = random_constraints(rng, data.variables)
    return data, scoring, constraints, scores_by_kernel(data, scoring, constraints)


def learn(problem, **options):
    data, scoring, constraints, _ = problem
    try:
        result = bn.learn(data, **scoring, **constraints, **options)
    except Interrupted as interruption:
        result = interruption.result
    check_claims(result, *problem)
    return result


@pytest.fixture(params=["own choice", "rising caps"])
def route(request, monkeypatch):
    """Small tables are otherwise proved at once, with no proof under a cap on the way."""
    if request.param == "rising caps":
        monkeypatch.setattr(tuning, "SURE_VARIABLES", 0)
        monkeypatch.setattr(forecast, "lattice_bytes", lambda *_: np.inf)
    return request.param


def test_real_time_limits(route):
    for rng in cases(4, route):
        case = problem(rng, 11)
        for limit in 10 ** rng.uniform(-4, -1, size=10):
            learn(case, method=pick(rng, METHODS), time_limit=limit, threads=pick(rng, [1, 2]))


def test_a_deadline_at_any_look_at_the_clock(route, monkeypatch):
    looks, deadline, claims = itertools.count(), np.inf, set()

    def stopped(workers):
        workers.flag[0] |= next(looks) >= deadline
        return bool(workers.flag[0])

    monkeypatch.setattr(Workers, "stopped", property(stopped))
    for rng in cases(2, route):
        case, options = problem(rng), {"method": pick(rng, METHODS[:2]), "time_limit": 1000, "threads": 1}
        looks, deadline = itertools.count(), np.inf
        assert learn(case, **options).optimal
        total = next(looks)
        for deadline in {*rng.integers(total, size=6), *range(total, max(total - 60, 0), -4)}:  # noqa: B007
            looks = itertools.count()
            result = learn(case, **options)
            assert result.optimal or any("time limit" in note for note in result.notes)
            claims |= {
                name
                for name in ("upper_bound", "proved_max_parents")
                if not result.optimal and getattr(result, name)
            }
    assert claims >= ({"upper_bound", "proved_max_parents"} if route == "rising caps" else {"upper_bound"})


def traced(call, on_line):
    """Run `call`, with `on_line(place)` before each line of the driver and the searches in this thread."""
    root = Path(bn.__file__).parent
    watched = str(root / "_search")

    def trace(frame, event, _):
        if event == "line":
            on_line((frame.f_code.co_filename, frame.f_lineno))
        return trace if frame.f_code.co_filename.startswith(watched) else None

    run = Driver.run

    def run_traced(self, *arguments):
        previous = sys.gettrace()
        sys.settrace(trace)
        try:
            run(self, *arguments)
        finally:
            sys.settrace(previous)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Driver, "run", run_traced)
        return call()


@pytest.mark.parametrize("route", ["rising caps"], indirect=True)
def test_ctrl_c_before_any_line(route):
    """Each line is cut at one of its first visits."""
    for rng in cases(1, route):
        case, visits = problem(rng, 5), []

        def call(case=case):
            return learn(case, method="exact", time_limit=1000, threads=1)

        assert traced(call, visits.append).optimal
        for place in sorted(set(visits)):
            countdown = itertools.count(rng.integers(min(visits.count(place), 3)), -1)

            def interrupt(here, place=place, countdown=countdown):
                if here == place and next(countdown) == 0:
                    print(place)
                    raise KeyboardInterrupt

            assert any("Interrupted" in note for note in traced(call, interrupt).notes)


def test_small_memory_limits_forge_nothing():
    for rng in cases(5):
        case = problem(rng, 10)
        for limit in 10 ** rng.uniform(2, 6, size=5):
            result = learn(case, memory_limit=int(limit))
            assert result.optimal or any("memory" in note for note in result.notes)


def test_exact_past_the_memory_limit_says_what_to_try():
    rng = np.random.default_rng(0)
    data = table_of(rng, random_columns(rng, 24, 500))
    with pytest.raises(bn.FastBNError, match=r"need at least .* limit is 1 MB.*max_parents"):
        bn.learn(data, method="exact", score="k2", memory_limit="1MB")
    result = bn.learn(data, score="k2", memory_limit="1MB")
    assert not result.optimal
    assert result.dag.edges


def test_exact_is_never_silently_unproved():
    """Here the parent sets fit, and it is the search over them that does not."""
    rng = np.random.default_rng(0)
    data = table_of(rng, (rng.random((14, 300)) < 0.2) ^ (rng.random(300) < 0.5))
    for limit in ("30kB", "60kB", "120kB"):
        try:
            assert bn.learn(data, method="exact", max_parents=1, memory_limit=limit).optimal
        except bn.FastBNError as error:
            assert "memory" in str(error)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send SIGINT to one process")
def test_the_command_prints_and_saves_after_ctrl_c(tmp_path):
    rng = np.random.default_rng(0)
    bn.Dataset(table_of(rng, random_columns(rng, 60, 500))).save(tmp_path / "wide.csv")
    announcing = """
        import signal, sys
        from fastbn._cli import main
        from fastbn._scores.counting.levels import LevelCounter

        def count(self, count=LevelCounter.count):
            if self.size == 1:
                print("counting", file=sys.stderr, flush=True)
            return count(self)

        signal.signal(signal.SIGINT, signal.default_int_handler)
        LevelCounter.count = count
        main()
    """
    arguments = ["learn", "wide.csv", "--method", "exact", "--score", "k2", "--json", "-o", "best.json"]
    command = [sys.executable, "-c", textwrap.dedent(announcing), *arguments]
    with subprocess.Popen(
        command, cwd=tmp_path, text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as child:
        try:
            assert child.stderr.readline() == "counting\n"
            child.send_signal(signal.SIGINT)
            output, errors = child.communicate(timeout=120)
        finally:
            child.kill()
    answer, saved = json.loads(output), bn.load(tmp_path / "best.json").dag
    assert (child.returncode, answer["optimal"]) == (130, False)
    assert "Interrupted" in errors
    assert "Traceback" not in errors
    assert [list(edge) for edge in saved.edges] == answer["edges"] != []
    assert answer["score"] == bn.score(saved, bn.read_data(tmp_path / "wide.csv"), score="k2")
