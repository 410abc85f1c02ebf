"""The paper's three findings, tested on a run. Cells are independent, so their variances add."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from fastbn._runtime.stored import Stored
from fastbn.experiment._settings import Settings
from fastbn.experiment._tables import Difference, Row

CLAIMS = {
    1: "once there are enough samples, complexity rises with N",
    2: "BIC's networks are simpler than the Bayes score's, and the gap widens with the nodes",
    3: "complexity rises more slowly with N under BIC",
}
ENOUGH_SAMPLES = 20

_STANDARD_ERRORS = 3
_ROUNDING = 1e-12  # an exact statistic has no standard error to hide its rounding in

_Point = tuple[int, float, float]  # samples, mean, standard error
_Estimate = tuple[float, float]
_UNKNOWN = (math.nan, math.nan)


@dataclass(frozen=True)
class Finding(Stored):
    """One test of finding 1, 2 or 3. `verdict` is "holds", "fails" or "undecided".

    `estimate` is NaN if the run lacks the cells that the statistic needs.
    """

    finding: int
    nodes: int
    statistic: str
    estimate: float
    stderr: float
    verdict: str


def findings_of(
    settings: Settings, rows: Sequence[Row], differences: Sequence[Difference]
) -> tuple[Finding, ...]:
    late = f"N >= {ENOUGH_SAMPLES}"
    found = []
    previous: tuple[int, _Estimate] | None = None
    for nodes in settings.nodes:
        for score in settings.scores:
            points = [(r.samples, r.mean, r.stderr) for r in rows if (r.nodes, r.score) == (nodes, score)]
            found.append(_judged(1, nodes, f"slope of {score}, {late}", _slope(points, ENOUGH_SAMPLES)))
        gaps = _gaps(settings, differences, nodes)
        gap = _average(gaps)
        found.append(_judged(2, nodes, "gap, Bayes d minus BIC d", gap))
        if previous is not None:
            fewer, before = previous
            growth = gap[0] - before[0], math.hypot(gap[1], before[1])
            found.append(_judged(2, nodes, f"growth of the gap from {fewer} nodes", growth))
        previous = nodes, gap
        found.append(_judged(3, nodes, "Bayes slope minus BIC slope", _slope(gaps, 0)))
        found.append(_judged(3, nodes, f"the same, {late}", _slope(gaps, ENOUGH_SAMPLES)))
    return tuple(sorted(found, key=lambda finding: finding.finding))


def _gaps(settings: Settings, differences: Sequence[Difference], nodes: int) -> list[_Point]:
    """Bayes d minus BIC d, whichever way round and however the two were asked for."""
    for pair in settings.pairs:
        names = [settings.scores[spelt].name for spelt in pair]
        if sorted(names) == ["bic", "k2"]:
            return [
                (d.samples, d.mean if names[0] == "k2" else -d.mean, d.stderr)
                for d in differences
                if (d.nodes, d.measure, (d.score, d.other)) == (nodes, "complexity", pair)
            ]
    return []


def _average(points: list[_Point]) -> _Estimate:
    return _combined(points, [1 / len(points)] * len(points)) if points else _UNKNOWN


def _slope(points: list[_Point], least_samples: int) -> _Estimate:
    """Of the least-squares line of the means on N."""
    points = [point for point in points if point[0] >= least_samples]
    if len(points) < 2:
        return _UNKNOWN
    centre = sum(samples for samples, _, _ in points) / len(points)
    spread = math.fsum((samples - centre) ** 2 for samples, _, _ in points)
    return _combined(points, [(samples - centre) / spread for samples, _, _ in points])


def _combined(points: list[_Point], weights: list[float]) -> _Estimate:
    terms = [
        (weight * mean, weight * error) for (_, mean, error), weight in zip(points, weights, strict=True)
    ]
    return math.fsum(mean for mean, _ in terms), math.hypot(*(error for _, error in terms))


def _judged(finding: int, nodes: int, statistic: str, measured: _Estimate) -> Finding:
    estimate, stderr = measured
    margin = _ROUNDING if stderr == 0 else _STANDARD_ERRORS * stderr
    verdict = "holds" if estimate > margin else "fails" if estimate < -margin else "undecided"
    return Finding(finding, nodes, statistic, estimate, stderr, verdict)
