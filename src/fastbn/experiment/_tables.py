"""The study's results as rows, and rows as CSV."""

import csv
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from fastbn._runtime.stored import Stored
from fastbn.experiment._moments import Cell
from fastbn.experiment._settings import Settings

Cells = Mapping[tuple[int, int], Cell]  # by nodes and samples


@dataclass(frozen=True)
class Row(Stored):
    """A line of results.csv. `mean`, `sd` and `stderr` are those of d. The rest need a true network."""

    nodes: int
    samples: int
    generator: str
    score: str
    ties: str
    trials: int
    mean: float
    sd: float
    stderr: float
    kl_mean: float | None = None
    kl_sd: float | None = None
    kl_stderr: float | None = None
    shd_mean: float | None = None
    shd_sd: float | None = None
    shd_stderr: float | None = None
    query_cost_mean: float | None = None
    query_cost_sd: float | None = None
    query_cost_stderr: float | None = None

    def __repr__(self) -> str:
        return f"Row({', '.join(f'{name}={value!r}' for name, value in _filled(self).items())})"


@dataclass(frozen=True)
class Difference(Stored):
    """A line of differences.csv: a measure under `score` minus the same under `other`, trial by trial."""

    nodes: int
    samples: int
    measure: str
    score: str
    other: str
    trials: int
    mean: float
    sd: float
    stderr: float


def rows_of(settings: Settings, cells: Cells) -> tuple[Row, ...]:
    rows = []
    for (nodes, samples), cell in sorted(cells.items()):
        for series, score in enumerate(settings.scores):
            numbers = [x for measure in range(len(cell.mean)) for x in _summary(cell, measure, series)]
            rows.append(Row(nodes, samples, settings.generator, score, settings.ties, cell.trials, *numbers))
    return tuple(rows)


def differences_of(settings: Settings, cells: Cells) -> tuple[Difference, ...]:
    return tuple(
        Difference(nodes, samples, name, *pair, cell.trials, *_summary(cell, measure, series))
        for (nodes, samples), cell in sorted(cells.items())
        for measure, name in enumerate(settings.measures)
        for series, pair in enumerate(settings.pairs, len(settings.scores))
    )


def series_of(rows: Sequence[Row], nodes: int, score: str, measure: str) -> tuple[list[float], list[float]]:
    """One score's means and standard errors, in the order of the sample sizes."""
    prefix = "" if measure == "complexity" else f"{measure}_"
    chosen = [row for row in rows if row.nodes == nodes and row.score == score]
    return [getattr(r, f"{prefix}mean") for r in chosen], [getattr(r, f"{prefix}stderr") for r in chosen]


def csv_text(records: Sequence[object]) -> str:
    """Dataclass instances, at least one, without the columns that they leave empty."""
    stream = io.StringIO()
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(_filled(records[0]))
    writer.writerows(_filled(record).values() for record in records)
    return stream.getvalue()


def _filled(record: object) -> dict[str, Any]:
    return {name: value for name, value in vars(record).items() if value is not None}


def _summary(cell: Cell, measure: int, series: int) -> tuple[float, float, float]:
    return cell.mean.item(measure, series), cell.sd.item(measure, series), cell.stderr.item(measure, series)
