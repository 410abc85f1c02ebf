import csv
import math
import re
from functools import cache

import numpy as np
import pytest
from reference import study as reference

from fastbn import FastBNError
from fastbn.experiment import complexities, run
from fastbn.experiment._moments import Moments


def verdicts(study, finding, nodes):
    return [f.verdict for f in study.findings if (f.finding, f.nodes) == (finding, nodes)]


@pytest.mark.parametrize("exact", [False, True])
def test_all_published_exact_values(shared, exact):
    with (shared / "reference/paper_exact.csv").open() as file:
        lines = list(csv.DictReader(file))
    assert len(lines) == 440

    @cache
    def cell(nodes, samples, generator, ties):
        study = run(nodes=nodes, samples=samples, generator=generator, ties=ties, exact=exact, trials=10_000)
        return {row.score: row for row in study.rows}

    for line in lines:
        row = cell(line["nodes"], line["samples"], line["generator"], line["ties"])[line["score"]]
        mean, sd = float(line["mean"]), float(line["sd"])
        if exact:
            assert (abs(row.mean - mean) < 1e-8, abs(row.sd - sd) < 1e-6, row.stderr) == (True, True, 0), line
        else:
            assert abs(row.mean - mean) <= 4.5 * sd / 100 + 1e-9, line


@pytest.mark.parametrize("generator", ["dirichlet", "independent"])
def test_exact_and_simulated_runs_against_brute_force(generator):
    vectors = reference.count_vectors(8, 5)
    weights = [1 if generator == "dirichlet" else 1 / math.prod(map(math.factorial, v)) for v in vectors]
    bayes, bic = (
        np.array([reference.complexity_range((2, 2, 2), v, score)[0] for v in vectors])
        for score in ("k2", "bic")
    )
    exact = run(nodes=3, samples=5, generator=generator, exact=True)
    simulated = run(nodes=3, samples=5, generator=generator, trials=40_000)
    lines = [*exact.rows, *exact.differences], [*simulated.rows, *simulated.differences]
    for values, true, estimate in zip((bayes, bic, bayes - bic), *lines, strict=True):
        mean = np.average(values, weights=weights)
        sd = math.sqrt(np.average((values - mean) ** 2, weights=weights))
        assert (true.trials, true.mean, true.sd) == pytest.approx((len(vectors), mean, sd), abs=1e-12)
        assert abs(estimate.mean - mean) < 4.5 * estimate.stderr
        assert estimate.stderr == pytest.approx(sd / 200, rel=0.05)


def test_exact_run_of_many_blocks():
    (row,) = run(nodes=2, samples=60, scores="aic", exact=True).rows
    values = complexities(reference.count_vectors(4, 60), score="aic")
    assert (row.trials, row.mean, row.sd) == pytest.approx((len(values), values.mean(), values.std()))


def test_moments_of_parts_join_to_those_of_the_whole():
    values = np.random.default_rng(0).normal(5, 2, (1, 1, 50)).cumsum(axis=-1)
    cell = (Moments.of(values[..., :7], None) + Moments.of(values[..., 7:], None)).cell(exact=False)
    assert (cell.mean.item(), cell.sd.item()) == pytest.approx((values.mean(), values.std(ddof=1)))


def test_the_default_is_the_papers_protocol():
    study = run()
    cells = [(n, samples, s) for n in (2, 3, 4) for samples in range(5, 51) for s in ("bayes", "bic")]
    assert [(row.nodes, row.samples, row.score) for row in study.rows] == cells
    assert {(row.generator, row.ties, row.trials) for row in study.rows} == {("dirichlet", "simplest", 1000)}
    assert verdicts(study, 1, 4) == verdicts(study, 2, 4) == ["holds", "holds"]
    assert verdicts(study, 3, 3) == ["holds", "fails"]


def test_finding_one_fails_for_independent_coins():
    assert verdicts(run(nodes=4, generator="independent"), 1, 4) == ["fails", "fails"]


def test_statistics_follow_their_definitions():
    samples = np.array([5, 12, 20, 31, 50])
    study = run(nodes="3,4", samples=samples, scores="bic,k2", trials=300)

    def series(lines):
        return np.array([(line.mean, line.stderr) for line in lines]).T

    def slope(lines, least):
        mean, error = series(lines)[:, samples >= least]
        weights = np.polyfit(samples[samples >= least], np.eye(len(mean)), 1)[0]
        return weights @ mean, np.linalg.norm(weights * error)

    gaps = {n: [d for d in study.differences if d.nodes == n] for n in (3, 4)}
    (mean3, error3), (mean4, error4) = series(gaps[3]), series(gaps[4])
    expected = [
        *(slope([r for r in study.rows if (r.nodes, r.score) == (4, s)], 20) for s in ("bic", "k2")),
        (-mean4.mean(), np.linalg.norm(error4) / 5),
        (mean3.mean() - mean4.mean(), np.linalg.norm([error3, error4]) / 5),
        *(np.multiply(slope(gaps[4], least), (-1, 1)) for least in (0, 20)),
    ]
    assert np.allclose([(f.estimate, f.stderr) for f in study.findings if f.nodes == 4], expected)
    for f in study.findings:
        assert (f.verdict == "undecided") == (abs(f.estimate) <= 3 * f.stderr)


def test_findings_without_their_cells_are_undecided():
    study = run(nodes=3, samples="5-20")
    assert verdicts(study, 1, 3) == ["undecided", "undecided"]
    study = run(nodes=3, scores="bic,aic")
    assert {*verdicts(study, 2, 3), *verdicts(study, 3, 3)} == {"undecided"}
    assert "lacks the cells" in str(study)
    assert {f.verdict for f in run(trials=1).findings} == {"undecided"}
    assert {f.verdict for f in run(nodes=1, exact=True).findings} == {"undecided"}


@pytest.mark.parametrize("generator", ["dirichlet", "scaled", "independent", "network"])
def test_a_cell_depends_on_the_seed_and_itself_alone(generator):
    trials = 500 if generator == "network" else 17_000
    options = {"generator": generator, "trials": trials}
    (alone,) = run(nodes=3, samples=9, scores="bic", threads=1, **options).rows
    assert alone in run(nodes="2,3", samples="8,9,300", scores="aic,bic", threads=3, **options).rows
    assert alone in run(nodes=3, samples=9, scores="bic", seed=0, **options).rows
    assert alone not in run(nodes=3, samples=9, scores="bic", seed=1, **options).rows


def test_both_methods_give_one_study():
    assert run(trials=50, method="exhaustive").rows == run(trials=50).rows


def test_twelve_nodes_and_many_samples():
    rows = run(nodes=12, samples=100_000, scores="bic", trials=4, generator="independent").rows
    assert 12 <= rows[0].mean < 13


@pytest.mark.parametrize(
    ("samples", "expected"),
    [
        ("7", [7]),
        (" 9, 5 - 7 ,6,", [5, 6, 7, 9]),
        ("30-1e3:log", [30, 50, 100, 200, 500, 1000]),
        (range(3, 5), [3, 4]),
        (np.int32(4), [4]),
    ],
)
def test_ways_to_write_sample_sizes(samples, expected):
    assert run(nodes=2, samples=samples, trials=2).settings["samples"] == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"samples": 0}, "samples must be a whole number from 1"),
        ({"samples": "0-5"}, "not 0"),
        ({"samples": "-5"}, 'not "-5"'),
        ({"samples": "2.5"}, 'not "2.5"'),
        ({"samples": "50-5"}, "runs backwards"),
        ({"samples": "1-1e9"}, "up to 100,000 numbers"),
        ({"samples": []}, "at least one"),
        ({"nodes": 17}, "from 1 to 16"),
        ({"nodes": 7, "method": "exhaustive"}, "up to 6 nodes"),
        ({"trials": 0}, "trials must be"),
        ({"trials": 1.5}, "trials must be"),
        ({"seed": -1}, "seed must be"),
        ({"scores": "bayes,bix"}, 'Did you mean "bic"'),
        ({"scores": ""}, "scores must be"),
        ({"generator": "dirichlett"}, 'Did you mean "dirichlet"'),
        ({"generator": "scaled", "network": "x.bif"}, "not both"),
        ({"network": 3}, "network must be"),
        ({"network": "no-such-file.bif"}, "no-such-file.bif"),
        ({"max_parents": 2}, "needs it"),
        ({"threads": 0}, "threads must be"),
        ({"scheduler": ""}, "scheduler must be"),
        ({"exact": True}, "207,374,699,821,536 count vectors for 4 nodes and 50 samples"),
        ({"exact": True, "nodes": 16, "samples": 10**9}, "count vectors for 16 nodes"),
        ({"exact": True, "generator": "scaled"}, "probability of each count vector"),
    ],
)
def test_bad_arguments_are_refused_before_anything_is_written(options, message, tmp_path):
    with pytest.raises(FastBNError, match=re.escape(message)):
        run(**options, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()
