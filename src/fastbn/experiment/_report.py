"""A study as text: a short table for each measure, then the verdicts."""

import math
from collections.abc import Sequence
from itertools import pairwise

from fastbn.experiment._findings import CLAIMS, Finding
from fastbn.experiment._settings import Settings
from fastbn.experiment._tables import Row, series_of

MEASURE_TITLES = {
    "complexity": "Mean complexity d (free parameters)",
    "kl": "Mean KL divergence (nats)",
    "shd": "Mean Hamming distance of the CPDAGs",
    "query_cost": "Mean query cost (table cells)",
}

_MOST_COLUMNS = 8


def data_text(settings: Settings) -> str:
    if settings.truth is not None:
        return f"samples from {settings.truth.name}"
    if settings.max_parents is not None:
        return f"random networks, parent limit {settings.max_parents}"
    return f"{settings.generator} generator"


def trials_text(settings: Settings) -> str:
    if settings.exact:
        return "exact expectations"
    return f"{settings.trials:,} trial{'s' * (settings.trials > 1)} for each N"


def report(settings: Settings, rows: Sequence[Row], findings: Sequence[Finding]) -> str:
    seed = "" if settings.exact else f"; seed {settings.seed}"
    parts = [f"Study: {data_text(settings)}; {trials_text(settings)}; ties go to the {settings.ties}{seed}"]
    shown = _shown_columns(settings.samples)
    for measure in settings.measures:
        style = "#.3g" if measure == "kl" else ".2f"
        table = [["nodes", "score", *(f"N={settings.samples[column]}" for column in shown)]]
        for nodes in settings.nodes:
            for score in settings.scores:
                means, _ = series_of(rows, nodes, score, measure)
                table.append([str(nodes), score, *(format(means[column], style) for column in shown)])
        parts.append(f"{MEASURE_TITLES[measure]}\n{_aligned(table, left={1})}")
    for number, claim in CLAIMS.items():
        table = [
            [
                f"{f.nodes} node{'s' * (f.nodes > 1)}",
                f.verdict,
                f.statistic,
                _estimate_text(f, settings.exact),
            ]
            for f in findings
            if f.finding == number
        ]
        parts.append(f"Finding {number}: {claim}\n{_aligned(table, left={1, 2, 3})}")
    return "\n\n".join(parts)


def _shown_columns(samples: tuple[int, ...]) -> list[int]:
    """The first and the last, and between them the roundest size of each of a few equal stretches."""
    if len(samples) <= _MOST_COLUMNS:
        return list(range(len(samples)))
    edges = [1 + round((stretch + 0.5) * (len(samples) - 2) / 5) for stretch in range(5)]
    roundest = (
        min(range(start, stop), key=lambda column: int(str(samples[column]).rstrip("0")))
        for start, stop in pairwise(edges)
    )
    return [0, *roundest, len(samples) - 1]


def _estimate_text(finding: Finding, exact: bool) -> str:
    if math.isnan(finding.estimate):
        return "(the run lacks the cells for it)"
    return f"{finding.estimate:+#.3g}" + ("" if exact else f" (standard error {finding.stderr:#.2g})")


def _aligned(table: list[list[str]], left: set[int]) -> str:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    lines = (
        "  ".join((str.ljust if i in left else str.rjust)(cell, widths[i]) for i, cell in enumerate(row))
        for row in table
    )
    return "\n".join(f"  {line}".rstrip() for line in lines)
